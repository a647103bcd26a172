"""Whom each row is about, whether or not it has an id."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.errors import InputError
from pratique_gateway.history.listing import NAME_FIELDS, Listing
from pratique_gateway.history.people import MADE_UP, People, find_by_id, is_rostered, may_be_names
from pratique_gateway.history.records import Records
from pratique_gateway.imports.people import ids, reused_ids
from pratique_gateway.imports.people.by_name import by_name
from pratique_gateway.imports.people.nameless import made_up_ids
from pratique_gateway.imports.people.namesakes import Traits, traits_in
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store import imports, renames
from pratique_gateway.store.tables import DETAILS, TABLES, Table

code, person, name = pl.col("code"), pl.col("person"), pl.col("name")


class Identities:
    """A row goes by its id, else by its name, and else it is a person of its own.

    `joined` is the day on which those who are new to a roster came aboard.
    """

    def __init__(self, rows: Rows, is_roster: bool = False, joined: int | None = None) -> None:
        self._rows, self._job, self._is_roster, self._joined = rows, rows.job, is_roster, joined
        self._may_add = is_roster or ids.may_add_people(rows.job)
        self._vanished = self._listed = self._named = pl.Series("person", [], pl.Int64)
        self._passing, self._given_ids = pl.DataFrame(), pl.DataFrame()

    def attach(self, frame: pl.DataFrame, blank_is_nobody: bool = False) -> pl.DataFrame:
        """Add `code`, `person` (null for someone new) and `who`, which tells people apart."""
        rows, ship = self._rows, self._job.ship
        codes = self._given(blank_is_nobody)
        found = rows.frame(code=codes, person=find_by_id(ship, codes), why=pl.lit(None, pl.String))
        # With nobody on record and an id in every row, there is nothing to tell apart.
        if ship.ledger.last_person() or codes.has_nulls():
            found = self._identified(self._with_traits(found, frame))
        if self._may_add and not blank_is_nobody:
            found = self._with_made_up_ids(found)
        self._listed = found["person"].drop_nulls()
        frame = rows.beside(frame, code=found["code"], person=found["person"], fault=found["why"])
        frame = rows.skip(frame, pl.col("fault").is_not_null(), pl.col("fault")).drop("fault")
        if not blank_is_nobody:
            frame = rows.skip(frame, code.is_null(), "has no id (--add-people takes it as new)")
        return frame.with_columns(who=pl.coalesce(person, -pl.col("row").first().over(code)))

    def register(self, change: Change, frame: pl.DataFrame) -> pl.DataFrame:
        """Give a `person` to those who are new. Their details are yet to be written."""
        if len(self._passing):
            reused_ids.pass_on(change, self._passing.join(frame, on="row", how="semi"))
        if len(self._given_ids):
            given = self._given_ids.rows()
            renames.rename(change.ship.db, change.id, ((who, text, None) for who, text in given))
            change.ship.ledger.forget(derived_only=True)
            self._job.report.notes.append(f"Known by name, and now given an id: {len(given):,}.")
        new = frame.select(person.is_null() & code.is_not_null()).to_series()
        if not new.any():
            return frame
        numbers = change.ship.ledger.register(frame["code"].filter(new))
        return frame.with_columns(frame["person"].clone().scatter(new.arg_true(), numbers))

    def withdraw_vanished(self, change: Change, *tables: Table) -> None:
        """With `--replace`, withdraw those with no id whom the earlier file had and this lacks.

        `tables` are those that this kind of file writes. Anything else keeps a person.
        """
        ledger, report = change.ship.ledger, self._job.report
        if not self._job.options.replace:
            if len(self._vanished) and not self._is_roster:
                report.notes.append(
                    f"Rows with no id or name that an earlier file had and this one lacks still "
                    f"count: {len(self._vanished):,}. If all were slips, or have been edited, "
                    "import this again with --replace."
                )
            return
        gone = dropped = pl.concat([self._vanished, self._dropped(change)]).unique()
        if gone.is_empty():
            return
        own = (DETAILS, *tables)
        for table in TABLES:
            if table not in own and "person" in table.schema:
                gone = gone.filter(~gone.is_in(ledger.of(table, gone)["person"].implode()))
        for table in own:
            ledger.retract(change.id, table, ledger.of(table, gone)["id"])
        ledger.forget(derived_only=True)
        report.withdrawn += len(gone)
        kept = len(dropped) - len(gone)
        report.notes.append(
            f"This corrects an earlier file. Rows with no id that it no longer has were withdrawn: "
            f"{len(gone):,}." + f" Kept, as more is on record about them: {kept:,}." * bool(kept)
        )

    def _dropped(self, change: Change) -> pl.Series:
        """Those with a made-up id whom only an earlier version of this file has listed."""
        ship, report = change.ship, self._job.report
        if self._named.is_empty():
            return self._named
        records = Records.current(ship)
        files, details = imports.files(ship.db, report.kind), records[DETAILS]
        earlier = {*details.filter(person.is_in(self._named.implode()))["change"]} & files.keys()
        # Last week's passengers are no slip of this week's roster.
        rows = details.filter(pl.col("change").is_in(list(earlier)))
        if self._is_roster and self._joined is not None:
            rows = rows.clear()
        made_up = People.of(records).ids.filter(code.str.contains(MADE_UP))
        return made_up.join(rows, "person", "semi").filter(~person.is_in(self._listed.implode()))[
            "person"
        ]

    def _given(self, is_optional: bool) -> pl.Series:
        rows = self._rows
        if "id" in rows.found:
            return ids.read_codes(rows.sheet, rows.found["id"])
        has_names = bool(rows.found.keys() & NAME_FIELDS)
        if self._may_add or (is_optional and not has_names):
            return rows.text("id")
        if not (has_names and People.of(Records.current(self._job.ship)).names.names):
            raise InputError(
                f"{rows.sheet.name} has no column of ids to find people on the roster by. Name one "
                "with --map id=COLUMN, or give --add-people if they are not on the roster."
            )
        return rows.text("id")

    def _with_traits(self, found: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the `Traits`, the `day` that each row is about, and a roster's `embarked`."""
        rows = self._rows
        fields = (*NAME_FIELDS, "cabin", "birth_date", "sex")
        columns = {field: rows.text(field) for field in fields}
        if "age" in rows.found and "age_unit" not in rows.found:
            columns[rows.found["age"]] = rows.text("age")
        dates = ("departed", "embarked") if self._is_roster else ("day",)
        days = frame.select("row", *(c for c in dates if c in frame.columns)).unique("row")
        found = found.join(days, on="row", how="left", maintain_order="left")
        if "day" not in found.columns:
            last = pl.col("departed") - 1 if self._is_roster else pl.lit(None, pl.Int64)
            found = found.with_columns(day=last)
        return found.hstack(traits_in(Listing(columns, len(rows.sheet), {})))

    def _identified(self, found: pl.DataFrame) -> pl.DataFrame:
        rows, ship = self._rows, self._job.ship
        found = found.with_columns(person=reused_ids.holders_then(rows, found))
        by_id = found["person"].drop_nulls()
        is_name = pl.lit(False)
        if is_rostered(ship) and not self._is_roster and len(by_id) < len(found):
            # A name will do in the column of ids.
            is_name = person.is_null() & name.is_null() & pl.lit(may_be_names(found["code"]))
            is_name &= bool(People.of(Records.current(ship)).names.names)
            if self._may_add:
                is_name &= code.str.contains(" ")
        found = found.with_columns(
            name=pl.when(is_name).then(code).otherwise(name), code=pl.when(~is_name).then(code)
        )
        if self._is_roster and len(by_id):
            self._passing = reused_ids.passing_on(rows, found, self._joined)
        elif len(by_id) and found["name"].count() and is_rostered(ship):
            found = found.with_columns(why=ids.why_mistaken(ship, found))
        asked = found.filter(person.is_null(), name.is_not_null())
        if len(asked):
            named = by_name(
                rows, asked.select("row", "day", "code", *Traits._fields), by_id, self._may_add
            )
            found = self._with_named(found, named)
        if len(self._passing):
            is_passing = pl.col("row").is_in(self._passing["row"].implode())
            found = found.with_columns(person=pl.when(~is_passing).then(person))
        is_unknown = person.is_null() & code.is_not_null() & pl.col("why").is_null()
        if not self._may_add and found.select(is_unknown.any()).item():
            why = ids.why_unknown(ship, found["code"], found["name"])
            found = found.with_columns(why=pl.when(is_unknown).then(why).otherwise("why"))
        return found

    def _with_named(self, found: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
        ship, self._named = self._job.ship, named["person"].drop_nulls()
        # A sick list's own numbers are no ids for people on a roster.
        if self._is_roster or not is_rostered(ship):
            given = named.drop("code").join(found.select("row", "code"), on="row").sort("row")
            given = given.select("person", "code").drop_nulls()
            self._given_ids = given.unique("person", keep="first").unique("code", keep="first")
        codes = ship.ledger.codes(self._named).select(person="own", own_code="code")
        named = named.join(codes, on="person", how="left")
        named = named.select("row", "person", "why", code=pl.coalesce("code", "own_code"))
        return found.update(named, on="row")

    def _with_made_up_ids(self, found: pl.DataFrame) -> pl.DataFrame:
        blank = found.select(code.is_null() & pl.col("why").is_null()).to_series()
        if not blank.any():
            return found
        codes, self._vanished = made_up_ids(self._rows, blank)
        places = blank.arg_true()
        return found.with_columns(
            found["code"].clone().scatter(places, codes),
            found["person"].clone().scatter(places, find_by_id(self._job.ship, codes)),
        )
