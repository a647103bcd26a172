"""Who joins and leaves, their details, and the ship's clock."""

import json
from datetime import date
from typing import Annotated, Self

import polars as pl
from pydantic import Field, model_validator

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.moments import When, instant, moment
from pratique_gateway.clock import to_date, utc_offset_text
from pratique_gateway.errors import InputError
from pratique_gateway.history.listing import FIELDS
from pratique_gateway.history.people import (
    People,
    check_no_namesakes,
    find_people,
    is_rostered,
    lists_everyone,
    people_called,
    person_called,
)
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import FOREVER, stays, with_the_ship
from pratique_gateway.prose import listed
from pratique_gateway.store import changes
from pratique_gateway.store.tables import (
    COUNTS,
    DETAILS,
    MERGES,
    OUTCOMES,
    POPULATIONS,
    STAYS,
    VOYAGES,
)
from pratique_gateway.words import plain

Code = Annotated[str, Field(min_length=1, max_length=200)]
person, embarked, departed = pl.col("person"), pl.col("embarked"), pl.col("departed")


def people_for(change: Change, codes: list[str]) -> list[int]:
    """With a roster, an unknown id is a slip. Without one, it is someone new."""
    ship, asked = change.ship, pl.Series(codes, dtype=pl.String)
    if not is_rostered(ship) and len(new := asked.filter(find_people(ship, asked).is_null())):
        _add_people(change, new.to_list(), "mention")
    return people_called(ship, codes)


def _add_people(change: Change, codes: list[str], source: str) -> pl.Series:
    ledger = change.ship.ledger
    check_no_namesakes(change.ship, codes)
    people = ledger.register(pl.Series(codes).unique(maintain_order=True))
    rows = people.to_frame().with_columns(source=pl.lit(source), details=pl.lit("{}"))
    ledger.write(change.id, DETAILS, rows)
    ledger.forget(derived_only=True)
    return people


class Embark(Action):
    """People join the ship, for the first time or again."""

    summary = "embark"
    people: list[Code] = Field(min_length=1)
    when: When = None

    def write(self, change: Change) -> None:
        ship, day = change.ship, moment(change, self.when, may_be_ahead=True).day
        found = dict(zip(self.people, find_people(ship, pl.Series(self.people)), strict=True))
        people = list({who for who in found.values() if who is not None})
        records = Records.of(ship, people)
        aboard = set(with_the_ship(records, day, FOREVER))
        if already := [code for code, who in found.items() if who in aboard]:
            raise InputError(f"{already[0]} is already the ship's on or after {to_date(day)}.")
        ledger = ship.ledger
        deaths = records[OUTCOMES].filter((pl.col("day") <= day).fill_null(True), outcome="died")
        if dead := [code for code, who in found.items() if who and who in deaths["person"]]:
            raise InputError(f"{dead[0]} is on record as dead. If that is a slip, undo it first.")
        if new := [code for code, who in found.items() if who is None]:
            # One person joining does not make a list of the ill, or a head count, into a roster.
            is_bare = not any(ledger.has(table, "TRUE") for table in (DETAILS, POPULATIONS, COUNTS))
            whole = is_rostered(ship) or is_bare
            people += _add_people(change, new, "roster" if whole else "mention").to_list()
        ledger.write(change.id, STAYS, pl.DataFrame({"person": people, "embarked": day}))
        change.say(f"Embarked on {to_date(day)}: {listed(self.people)}.")


class Disembark(Action):
    summary = "disembark"
    people: list[Code] = Field(min_length=1)
    when: When = None

    def write(self, change: Change) -> None:
        day = moment(change, self.when, may_be_ahead=True).day
        people = people_called(change.ship, self.people)
        aboard = set(with_the_ship(Records.of(change.ship, people), day))
        if away := [c for c, who in zip(self.people, people, strict=True) if who not in aboard]:
            raise InputError(f"{away[0]} is not aboard on {to_date(day)}. See `pratique person`.")
        end_stays(change, people, day)
        change.say(f"Last day aboard {to_date(day)}: {listed(self.people)}.")


def end_stays(change: Change, people: list[int], day: int) -> None:
    """`day` is the last aboard, for those of `people` who are aboard then."""
    under_way = stays(Records.of(change.ship, people)).filter(
        (embarked <= day).fill_null(True), (departed > day).fill_null(True)
    )
    change.ship.ledger.write(change.id, STAYS, under_way.with_columns(departed=day))


class SetDetails(Action):
    """With `since` it is a move, and the past keeps its values. Without, it is a correction."""

    summary = "change details"
    person: Code
    details: dict[Code, str]
    since: date | None = None

    def write(self, change: Change) -> None:
        who, ledger = person_called(change.ship, self.person), change.ship.ledger
        rows = ledger.of(DETAILS, [who]).sort("since")
        people = People.of(Records.current(change.ship, including=[who]))
        since = (
            moment(change, self.since, may_be_ahead=True).day if self.since else rows["since"][-1]
        )
        before = rows.filter((pl.col("since") <= since).fill_null(True)) if self.since else rows
        latest = before.row(-1, named=True)
        details = json.loads(latest["details"])
        headings = {plain(name): name for name in people.details(None).columns[1:]}
        changed: dict[str, str] = {}
        for name, text in self.details.items():
            # `cabin=` moves someone whose list calls it a stateroom.
            alias = name in FIELDS and people.heading(name)
            changed[alias or headings.get(plain(name), name)] = text
        versions = [latest | {"since": since, "details": details_text(details | changed)}]
        # A move entered late holds until that column next changes.
        for later in rows.filter(pl.col("since") > pl.lit(since)).rows(named=True):
            then = json.loads(later["details"])
            changed = {
                name: t for name, t in changed.items() if then.get(name) == details.get(name)
            }
            versions.append(later | {"details": details_text(then | changed)})
        ledger.write(change.id, DETAILS, pl.DataFrame(versions, rows.schema))
        what = ", ".join(f"{name} {text or 'cleared'}" for name, text in self.details.items())
        change.say(f"{self.person}: {what}{f', from {self.since}' if self.since else ''}.")


def details_text(details: dict[str, str | None]) -> str:
    filled = {name: text for name, text in details.items() if text}
    return json.dumps(filled, separators=(",", ":"), ensure_ascii=False)


class Merge(Action):
    """Two ids are one person. Both go on working, and the survivor's details prevail."""

    summary = "merge two people"
    duplicate: Code
    survivor: Code

    def write(self, change: Change) -> None:
        ledger = change.ship.ledger
        duplicate, survivor = people_called(change.ship, [self.duplicate, self.survivor])
        if duplicate == survivor:
            raise InputError(f"{self.duplicate} and {self.survivor} are already one person.")
        lost, kept = (ledger.of(DETAILS, [who]).sort("since") for who in (duplicate, survivor))
        spare = {name: text for name, text in json.loads(lost["details"][-1]).items() if text}
        filled = [
            details_text(spare | json.loads(details_text(json.loads(text))))
            for text in kept["details"]
        ]
        source = min(
            lost["source"][-1], kept["source"][-1], key=["roster", "survey", "mention"].index
        )
        ledger.write(
            change.id, DETAILS, kept.with_columns(details=pl.Series(filled), source=pl.lit(source))
        )
        theirs = ledger.of(STAYS, [duplicate]).with_columns(person=survivor)
        own = ledger.of(STAYS, [survivor])
        if len(own) or kept["source"][-1] == "mention":
            ledger.write(
                change.id, STAYS, theirs.join(own, on="embarked", how="anti", nulls_equal=True)
            )
        ledger.write(
            change.id, MERGES, pl.DataFrame({"duplicate": duplicate, "survivor": survivor})
        )
        change.say(f"{self.duplicate} is now {self.survivor}. Both ids go on working.")


class SetPopulation(Action):
    """For this voyage. A roster, where there is one, prevails."""

    summary = "set the population"
    people: int = Field(ge=1, le=10**9)
    group: Code | None = None

    def write(self, change: Change) -> None:
        ledger = change.ship.ledger
        row = {"grouping": self.group, "since": ledger[VOYAGES]["day"].max(), "people": self.people}
        ledger.write(change.id, POPULATIONS, pl.DataFrame([row], POPULATIONS.schema))
        what = f"{self.people:,} {self.group or 'people'} aboard"
        change.say(
            f"Kept, but with no effect while there is a roster: {what}."
            if lists_everyone(change.ship)
            else f"Recorded: {what}."
        )


class SetClock(Action):
    summary = "set the ship's clock"
    roles = ("bridge", "technician")
    utc_offset_s: int
    since: When = None

    @model_validator(mode="after")
    def _is_a_zone(self) -> Self:
        if not -12 * 3600 <= self.utc_offset_s <= 14 * 3600:
            raise ValueError("the zone must be from UTC-12 to UTC+14")
        return self

    def write(self, change: Change) -> None:
        since, clock = instant(change, self.since), change.ship.clock()
        if (
            changes.clock_settings(change.ship.db)
            and clock.utc_offset_s(since) == self.utc_offset_s
        ):
            return
        changes.set_clock(change.ship.db, change.id, since, self.utc_offset_s)
        start = "now" if self.since is None else change.ship.clock().text(since)
        change.say(f"The ship's zone is {utc_offset_text(self.utc_offset_s)} from {start}.")
