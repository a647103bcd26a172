"""Whom each row is about, whether or not it has an id."""

import hashlib

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.imports import people
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.errors import InputError
from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.people import People, find_people
from pratique_gateway.history.records import Records
from pratique_gateway.store.tables import DETAILS, TABLES, Table
from pratique_gateway.words import plain

code, person = pl.col("code"), pl.col("person")


class Identities:
    """A row with no id is a person of its own, with a code such as `cases2-9f3a61c07be4-1`.

    That is the list it came in, a digest of the row, and which of the identical rows it is.
    """

    def __init__(self, rows: Rows, is_roster: bool = False) -> None:
        self._rows, self._job = rows, rows.job
        self._may_add = is_roster or people.may_add_people(rows.job)
        self._vanished = pl.Series("person", [], pl.Int64)

    def attach(self, frame: pl.DataFrame, blank_is_nobody: bool = False) -> pl.DataFrame:
        """Add `code`, `person` (null for someone new) and `who`, which tells people apart."""
        rows, ship = self._rows, self._job.ship
        codes = self._given(blank_is_nobody)
        if self._may_add and not blank_is_nobody:
            codes = self._made_up(codes)
        frame = rows.beside(frame, code=codes, person=find_people(ship, codes))
        if not blank_is_nobody:
            frame = rows.skip(frame, code.is_null(), "has no id (--add-people takes it as new)")
        is_unknown = person.is_null() & code.is_not_null()
        if not self._may_add and frame.select(is_unknown.any()).item():
            frame = frame.with_columns(why=people.why_unknown(ship, frame["code"]))
            frame = rows.skip(frame, is_unknown, pl.col("why")).drop("why")
        return frame.with_columns(who=pl.coalesce(person, -pl.col("row").first().over(code)))

    def register(self, change: Change, frame: pl.DataFrame) -> pl.DataFrame:
        """Give a `person` to those who are new. Their details are yet to be written."""
        new = frame.select(person.is_null() & code.is_not_null()).to_series()
        if not new.any():
            return frame
        numbers = change.ship.ledger.register(frame["code"].filter(new))
        return frame.with_columns(frame["person"].clone().scatter(new.arg_true(), numbers))

    def withdraw_vanished(self, change: Change, *tables: Table) -> None:
        """`tables` are those that this kind of file writes. Anything else keeps a person."""
        ledger, report, gone = change.ship.ledger, self._job.report, self._vanished
        if gone.is_empty():
            return
        own = (DETAILS, *tables)
        for table in TABLES:
            if table not in own and "person" in table.schema:
                gone = gone.filter(~gone.is_in(ledger[table]["person"].implode()))
        for table in own:
            ledger.retract(
                change.id, table, ledger[table].filter(person.is_in(gone.implode()))["id"]
            )
        ledger.forget(derived_only=True)
        report.withdrawn = len(gone)
        kept = len(self._vanished) - len(gone)
        report.notes.append(
            f"This corrects an earlier file. Rows with no id that it no longer has were withdrawn: "
            f"{len(gone):,}." + f" Kept, as more is on record about them: {kept:,}." * bool(kept)
        )

    def _given(self, is_optional: bool) -> pl.Series:
        rows = self._rows
        if "id" in rows.found:
            return people.read_codes(rows.sheet, rows.found["id"])
        if self._may_add or is_optional:
            return rows.text("id")
        crew = People.of(Records.current(self._job.ship))
        if "name" not in rows.found or not crew.heading("name"):
            raise InputError(
                f"{rows.sheet.name} has no column of ids to find people on the roster by. Name one "
                "with --map id=COLUMN, or give --add-people if they are not on the roster."
            )
        named = crew.field("name", None).join(crew.ids, on="person").drop_nulls("value")
        named = named.with_columns(value=each_distinct(named["value"], plain, pl.String))
        codes = dict(named.unique("value", keep="none").select("value", "code").rows())
        return each_distinct(rows.text("name"), lambda n: codes.get(plain(n), n), pl.String)

    def _made_up(self, codes: pl.Series) -> pl.Series:
        if not codes.has_nulls():
            return codes
        report, blank = self._job.report, codes.is_null()
        marks = self._marks(blank)
        lists = People.of(Records.current(self._job.ship)).ids.select(
            "person",
            number=code.str.extract(rf"^{report.kind}(\d{{1,9}})-[0-9a-f]{{12}}-\d+$").cast(
                pl.Int64
            ),
            recurs=code.str.extract("-(.*)").is_in(marks.implode()),
        )
        lists = lists.drop_nulls("number")
        shares = lists.group_by("number").agg(share=pl.mean("recurs"), size=pl.sum("recurs"))
        earlier = shares.filter(pl.col("share") > 0.5).sort("size", "share", "number")
        if len(earlier):
            number = earlier["number"][-1]
            self._vanished = lists.filter(number=number, recurs=False)["person"]
        else:
            number = max(shares["number"], default=0) + 1
            report.notes.append(
                f"Rows with no id, each taken as a new person: {len(marks):,}."
                + " If a column holds ids, undo this and --map id=COLUMN."
                * ("id" not in self._rows.found)
                + " If they replace those of an earlier file, undo both and import this one again."
                * bool(len(lists))
            )
        return codes.clone().scatter(blank.arg_true(), f"{report.kind}{number}-" + marks)

    def _marks(self, blank: pl.Series) -> pl.Series:
        """Neither the order of columns nor the spelling of dates changes a row's mark."""
        rows = self._rows
        cells = (
            pl.lit(f"{plain(heading)}=" + rows.days.get(heading, column).cast(pl.String))
            for heading, column in sorted(rows.sheet.cells.items(), key=lambda cell: plain(cell[0]))
        )
        texts = pl.select(pl.concat_str(cells, separator="\x1f", ignore_nulls=True)).to_series()
        digest = pl.col("digest")
        digests = [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts.filter(blank)]
        marks = pl.format("{}-{}", digest, digest.cum_count().over(digest))
        return pl.DataFrame({"digest": digests}).select(marks).to_series()
