"""Where a forecast starts: many possible states of the ship, and what the ship is doing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from pratique_gateway.disease.course import Course, Floats
from pratique_gateway.errors import InputError
from pratique_gateway.forecasting.contacts import DayOfContacts
from pratique_gateway.tracing.evidence import UNKNOWN, Ints, Mask, Spans

RUNS = 400
#: After this many days in force, a measure's effect is part of the rates that were learned.
SETTLED_DAYS = 7
#: The day of infection of somebody who is immune from long ago.
LONG_AGO = -10_000
_MOST_PERSON_RUNS, _FEWEST_RUNS, _MOST_RUNS = 2_000_000, 20, 5_000


@dataclass(frozen=True, slots=True)
class Practice:
    """What the sick bay has been doing. Every number is a share."""

    #: Of those who report illness: counted as cases with no test; of the rest, tested.
    declared: float = 1
    tested: float = 0
    test: str | None = None
    #: Of everybody, tested each day for no reason of their own.
    screened: float = 0
    screening_test: str | None = None
    #: Of cases; and of their close contacts.
    isolated: float = 0
    quarantined: float = 0
    #: Of everybody, reporting some other illness each day.
    otherwise_ill: float = 0


@dataclass(frozen=True, eq=False)
class Records:
    """What is on record of each person."""

    #: The day on which they became a case, and their last report of a new illness; or NEVER.
    found_day: Ints
    onset_day: Ints
    confined: Spans


@dataclass(frozen=True, eq=False)
class Outlook:
    """Made by `from_posterior`, `from_counts` or `healthy_ship`. Days keep the caller's numbers."""

    course: Course
    today: int
    seed: int
    #: They repeat, and the last is today's.
    contacts: list[DayOfContacts]
    #: By person, a factor on every hazard: 0 for those who are not aboard.
    susceptibility: Floats
    aboard: Mask
    #: Every infection so far: who, as `run * people + person`, and on what day.
    infected: Ints
    infected_day: Ints
    #: By run and route aboard, the hazard of a minute with no measure in force.
    rates: Floats
    #: By run: the daily hazard from outside, and the share of infections reported as illness.
    background: Floats
    noticed: Floats
    #: By run, the standard deviation of a day's step in the logarithm of the rates.
    drift: Floats
    practice: Practice
    #: None where there are only counts.
    records: Records | None = None
    #: The day from which each measure has been in force.
    in_force: Mapping[str, int] = field(default_factory=dict)
    #: By day, past or to come, each person's chance of being infected in port.
    ashore: Mapping[int, float] = field(default_factory=dict)
    #: By person, or UNKNOWN.
    work_centre: Ints | None = None

    def __post_init__(self) -> None:
        if unknown := self.in_force.keys() - self.course.profile.measures.keys():
            raise InputError(f"{self.course.profile.title} has no measure called {min(unknown)}.")
        if not all(0 <= chance < 1 for chance in self.ashore.values()):
            raise InputError("The chance of being infected in port must be from 0 to under 1.")

    @property
    def people(self) -> int:
        return len(self.susceptibility)

    @property
    def runs(self) -> int:
        return len(self.rates)

    @property
    def work_centres(self) -> tuple[Ints, Ints]:
        """The centres that there are, and each person's place among them."""
        given = np.full(self.people, UNKNOWN) if self.work_centre is None else self.work_centre
        return np.unique(given, return_inverse=True)

    def contacts_on(self, day: int) -> DayOfContacts:
        return self.contacts[(day - self.today - 1) % len(self.contacts)]

    def first_runs(self, runs: int) -> Self:
        kept = self.infected < runs * self.people
        return replace(
            self,
            infected=self.infected[kept],
            infected_day=self.infected_day[kept],
            rates=self.rates[:runs],
            background=self.background[:runs],
            noticed=self.noticed[:runs],
            drift=self.drift[:runs],
        )


def affordable_runs(people: int, runs: int) -> int:
    """A large ship gets fewer runs, which bounds time and memory."""
    if not _FEWEST_RUNS <= runs <= _MOST_RUNS:
        raise InputError(f"A forecast takes {_FEWEST_RUNS} to {_MOST_RUNS:,} runs.")
    return int(np.clip(_MOST_PERSON_RUNS // people, _FEWEST_RUNS, runs))
