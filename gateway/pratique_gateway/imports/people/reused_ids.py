"""A folio number or a cabin that serves as an id passes to someone else on the next voyage."""

from collections import defaultdict

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.crew import end_stays
from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.history.listing import Listing
from pratique_gateway.history.people import PERSON, People, stated_roles
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import stays
from pratique_gateway.imports.people.by_name import LATE_DAYS
from pratique_gateway.imports.people.namesakes import Traits, traits_in
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store import renames
from pratique_gateway.vocabulary.names import may_be_same_name

person, embarked, departed = pl.col("person"), pl.col("embarked"), pl.col("departed")


def passing_on(rows: Rows, frame: pl.DataFrame, joined: int | None) -> pl.DataFrame:
    """The `row`, `person`, `code` and `day` of a roster's ids that now mean someone else.

    `frame` has the `Traits`. Within one stay, another name under an id is only a correction.
    """
    frame = frame.drop_nulls("person").filter(
        embarked.is_not_null() | (joined is not None),
        pl.any_horizontal(pl.col("name", "born").is_not_null()),
    )
    records = Records.of(rows.job.ship, frame["person"])
    people = People.of(records)
    last = stays(records).sort("embarked").unique("person", keep="last")
    frame = frame.join(last, on="person", suffix="_old").join(
        people.ids.filter(source="roster"), on="person", how="semi"
    )
    is_later = (embarked >= pl.col("departed_old")) | (
        pl.coalesce(embarked, pl.lit(joined)) >= pl.lit(joined)
    )
    frame = frame.with_columns(day=pl.coalesce(embarked, pl.lit(joined))).filter(
        is_later, (pl.col("embarked_old") < pl.col("day")).fill_null(True)
    )
    holders = traits_in(people.listing(None)).rows() if len(frame) else []
    theirs = dict(zip(people.details(None)[PERSON], holders, strict=False))
    is_another = [
        _is_another(Traits(*traits), Traits(*theirs[who]))
        for who, *traits in frame.select("person", *Traits._fields).rows()
    ]
    frame = frame.filter(pl.Series(is_another, dtype=pl.Boolean)).sort("row")
    _check_roles(rows, frame, people)
    rows.note(
        frame,
        "Ids that have passed to someone else, whose last holders leave and keep their records "
        "(if one is only renamed, `pratique merge` joins the two)",
    )
    return frame.select("row", "person", "code", "day")


def _check_roles(rows: Rows, passing: pl.DataFrame, holders: People) -> None:
    """Guests and crew are often numbered apart, and a guest's number must not land a sailor."""
    passing = passing.filter((pl.col("departed_old") > pl.col("day")).fill_null(True))
    if passing.is_empty():
        return
    sheet = rows.sheet
    listing = Listing({h: sheet[h] for h in sheet.cells}, len(sheet), stated_roles(rows.job.ship))
    roles = rows.beside(passing, role=listing.field("role"))
    clashes = roles.join(holders.field("role", None), on="person").filter(
        pl.col("role") != pl.col("value")
    )
    for row, code, role in clashes.sort("row").select("row", "code", "value").head(1).rows():
        raise InputError(
            f"{sheet.name}, row {row}: the id {code!r} is that of one of the {role}, who has "
            "another name. Give this list ids of its own, or disembark that person first."
        )


def _is_another(new: Traits, old: Traits) -> bool:
    if new.share(old, "born"):
        return False
    if not (new.name and old.name):
        return new.differ(old, "born")
    return not may_be_same_name(new.name, old.name) or new.is_a_generation_from(old)


def pass_on(change: Change, passing: pl.DataFrame) -> None:
    """The last holder of `101` becomes `101 until 2026-03-08`."""
    ledger = change.ship.ledger
    passing = passing.sort("day").unique("person", keep="first")
    for (day,), part in passing.group_by("day"):
        end_stays(change, part["person"].to_list(), day)
    held = ledger.codes(passing["person"]).join(passing, on="person", suffix="_given")
    held = held.filter(pl.col("code").str.to_lowercase() == pl.col("code_given").str.to_lowercase())
    renames.rename(
        change.ship.db,
        change.id,
        (
            (who, f"{code} until {to_date(day)}", day)
            for who, code, day in held["own", "code", "day"].rows()
        ),
    )
    ledger.forget(derived_only=True)


def holders_then(rows: Rows, frame: pl.DataFrame) -> pl.Series:
    """Each row's `person`, who is an earlier holder of its id if its `name` or `day` says so."""
    ship, found = rows.job.ship, frame["person"]
    first = frame.select(pl.min("day")).item()
    earlier, survivors = defaultdict(list), ship.ledger.survivors()
    for code, who, until in renames.passed_on(ship.db, first - LATE_DAYS) if first else ():
        earlier[code.lower()].append((survivors.get(who, who), until))
    asked = frame.with_row_index("place").with_columns(pl.col("code").str.to_lowercase())
    asked = asked.filter(pl.col("code").is_in(list(earlier))).drop_nulls(["person", "day"])
    if asked.is_empty():
        return found
    everyone = [*asked["person"], *(who for code in asked["code"] for who, _ in earlier[code])]
    names, meant = People.of(Records.of(ship, everyone)).names.names, []
    for code, latest, day, name in asked.select("code", "person", "day", "name").rows():
        holders = [who for who, _ in earlier[code] if who in names] + [latest]
        named = [who for who in holders if name and may_be_same_name(name, names.get(who, ""))]
        then = next((who for who, until in earlier[code] if day < until), latest)
        meant.append(named[0] if len(named) == 1 else then)
    rows.note(
        asked.filter(person != pl.Series(meant)),
        "Rows taken, by their name or date, for an earlier voyage's holder of the id",
    )
    return found.clone().scatter(asked["place"], meant)
