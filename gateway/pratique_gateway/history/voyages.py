"""The ship's voyages. Each ends on the day that the next one starts."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import COUNTS, ILLNESSES, SYMPTOMS, TESTS, VOYAGES
from pratique_gateway.words import plain

#: What the time before the first recorded voyage is called.
FIRST = "earlier"


@dataclass(frozen=True)
class Voyage:
    name: str
    #: None: from the beginning of the records.
    start: int | None
    #: None: it is still under way.
    end: int | None
    #: The changes that started it and the next one. What has no date goes by these.
    started_by: int
    ended_by: int | None

    def covers(self, day: int) -> bool:
        return (self.start is None or self.start <= day) and (self.end is None or day <= self.end)


def voyages(ship: Ship) -> list[Voyage]:
    """In order, beginning with the time before the first. One with no name goes by its date."""

    def find() -> list[Voyage]:
        rows = ship.ledger[VOYAGES].sort("day")
        starts = rows.select("name", "day", pl.coalesce("started_by", "change")).rows()
        marks = [(FIRST, None, 0), *starts, ("", None, None)]
        return [
            Voyage(name or str(to_date(start or 0)), start, end, started_by or 0, ended_by)
            for (name, start, started_by), (_, end, ended_by) in pairwise(marks)
        ]

    return ship.ledger.derive("voyages", find)


def has_findings_before(ship: Ship, day: int) -> bool:
    findings = (ILLNESSES, SYMPTOMS, TESTS, COUNTS)
    return any(ship.ledger.has(table, f"day < {day}") for table in findings)


def voyage_on(ship: Ship, day: int) -> Voyage:
    return next(voyage for voyage in voyages(ship) if voyage.end is None or day < voyage.end)


def voyage_called(ship: Ship, name: str) -> Voyage:
    """By its name, or by the date on which it started."""
    known = voyages(ship)
    for spelling in (str, plain):
        found = [v for v in known if spelling(v.name) == spelling(name)]
        found = found or [v for v in known[1:] if str(to_date(v.start or 0)) == name.strip()]
        if len(found) == 1:
            return found[0]
        if found:
            dates = ", ".join(str(to_date(v.start)) for v in found if v.start is not None)
            raise InputError(f"Several voyages are called {name!r}. Give its start: {dates}.")
    raise InputError(f"There is no voyage {name!r}. See `pratique voyage --list`.")
