"""A whole ship's meetings and outbreak, as arrays: the tally that the gateway must match."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from pratique_core.identifiers import INTERVAL_S
from pratique_gateway.actions.change import Action, perform
from pratique_gateway.actions.crew import Embark
from pratique_gateway.actions.medical import RecordTest
from pratique_gateway.actions.orders import OrderPeople
from pratique_gateway.clock import DAY_S, to_date, to_datetime
from pratique_gateway.disease.stepper import Epidemic
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Ship
from pratique_gateway.tracing.evidence import Ints
from pratique_tools.simulator.meetings import Integers
from pratique_tools.simulator.ship import VirtualShip
from pratique_tools.simulator.sick_bay import SIMULATOR

SCAN_S = 60
INTERVALS = DAY_S // INTERVAL_S
HOURS = 24
PEOPLE_A_SENSOR = 24
_SLEEP_INTERVALS = 48
# How many are met on each side in each ordering of the crew, and in how many intervals on average.
# That is 100 people in 928 records, which presence and coverage bring to 1,000.
_CIRCLES = {"bay": (3, 40), "work_centre": (7, 26.3), "ship": (40, 4)}
_ONE_SCAN_SHARE = 0.75

# About 1,300 of 4,800 are then confirmed in 30 days. The Roosevelt had 1,271.
_ATTACK_RATE, _PEAK_DAY, _SPREAD_DAYS = 0.48, 16, 4
_SCREENED_DAILY = 0.1
_SCREENING_HOUR = 9


@dataclass(frozen=True)
class Day:
    """Each pair, `a` < `b`, is together for `seconds` in each of `count` intervals from `first`.

    Sensors are numbered after the people. A run of intervals wraps round to the day's start.
    """

    a: Integers
    b: Integers
    first: Ints
    count: Ints
    seconds: Ints

    def in_interval(self, interval: int) -> Integers:
        end = self.first + self.count
        is_on = (self.first <= interval) & (interval < end) | (interval + INTERVALS < end)
        return np.flatnonzero(is_on)

    def totals(self, chosen: np.typing.NDArray[np.bool_]) -> Integers:
        """Rows `a`, `b` and seconds."""
        return np.stack([self.a, self.b, self.count.astype(np.int64) * self.seconds])[:, chosen]


class Company:
    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self.sensors = size, -(-size // PEOPLE_A_SENSOR)
        self._rng, self._virtual = rng, VirtualShip(size, rng)
        self.people = self._virtual.people

    def embark(self, ship: Ship, now: int) -> None:
        perform(ship, [Embark(people=self.people, when=to_date(now // DAY_S - 1))], SIMULATOR, now)
        with tempfile.TemporaryDirectory() as folder:
            roster = pl.DataFrame({"id": self.people} | self._virtual.roster)
            roster.write_csv(path := Path(folder, "roster.csv"))
            import_file(ship, "roster", path, ImportOptions(), SIMULATOR, now)

    def meet(self) -> Day:
        rng, everyone, parts = self._rng, np.arange(self.size), []
        for place, (each_side, intervals) in _CIRCLES.items():
            rooms = self._virtual.places[place]
            order = rng.permutation(self.size) if place == "ship" else rooms.argsort(kind="stable")
            others = np.concatenate([np.roll(order, n + 1) for n in range(each_side)])
            counts = 1 + rng.poisson(intervals - 1, len(others))
            parts.append([*np.sort([np.tile(order, each_side), others], axis=0), counts])
        nights = np.full(self.size, _SLEEP_INTERVALS)
        parts.append([everyone, self.size + everyone // PEOPLE_A_SENSOR, nights])
        a, b, count = np.concatenate(parts, axis=1)
        once = np.unique(a << 32 | b, return_index=True)[1]
        once = once[a[once] != b[once]]
        first = rng.integers(INTERVALS, size=len(once))
        scans = rng.geometric(_ONE_SCAN_SHARE, len(once)).clip(max=INTERVAL_S // SCAN_S)
        narrow = (column.astype(np.int16) for column in (first, count[once], scans * SCAN_S))
        return Day(a[once], b[once], *narrow)


class Outbreak:
    """It spreads along the day's contacts, as strongly as keeps it to one curve at any size.

    The isolated go on meeting people, so that the load on the gateway never lightens.
    """

    def __init__(self, ship: Ship, people: list[str], rng: np.random.Generator) -> None:
        self._ship, self._people, self._rng = ship, people, rng
        self._profile = ship.profile(None)
        self._epidemic = Epidemic(ship.course(self._profile), len(people), rng)
        first_cases = rng.choice(len(people), self._infected_by(-1), replace=False)
        self._epidemic.infect(first_cases, -rng.integers(1, 6, len(first_cases)))
        self.confirmed = np.zeros(len(people), dtype=np.bool_)
        self.tests = 0

    def reporting_hours(self) -> Integers:
        """For each person, the hour in which they report a cough today, or -1."""
        symptoms, luck = self._profile.symptoms, self._rng.random((2, len(self._people)))
        reports = self._epidemic.onsets_today() & (luck[0] < symptoms.reported_share)
        reports |= luck[1] < symptoms.other_illness_per_day
        return np.where(reports, self._rng.integers(HOURS, size=len(reports)), -1)

    def hold_sick_call(self, reporting: Integers, now: int) -> None:
        """Test these, and each morning some others, and isolate the positives."""
        called = np.zeros_like(self.confirmed)
        if now % DAY_S // 3600 == _SCREENING_HOUR:
            called = self._rng.random(len(called)) < _SCREENED_DAILY
        called[reporting] = True
        tested, kind = np.flatnonzero(called & ~self.confirmed), next(iter(self._profile.tests))
        is_positive = self._epidemic.test(tested, kind)
        self.confirmed[tested[is_positive]] = True
        self.tests += len(tested)
        sick, well = ([self._people[n] for n in tested[hit]] for hit in (is_positive, ~is_positive))
        actions: list[Action] = []
        if well:
            actions.append(RecordTest(people=well, kind=kind, result="negative"))
        if sick:
            until = to_datetime(now + self._profile.isolation_days * DAY_S)
            actions.append(RecordTest(people=sick, kind=kind, result="positive"))
            actions.append(OrderPeople(people=sick, kind="isolation", until=until))
        if actions:
            perform(self._ship, actions, SIMULATOR, now)

    def spread(self, day: Day) -> None:
        epidemic, size = self._epidemic, len(self._people)
        a, b, seconds = day.totals(day.b < size)
        shed = epidemic.infectiousness()
        dose = 1 + np.bincount(a, shed[b] * seconds, size) + np.bincount(b, shed[a] * seconds, size)
        due = self._infected_by(epidemic.day) - self._infected_by(epidemic.day - 1)
        needed = np.sort(epidemic.resistance / dose)
        epidemic.expose(dose * (needed[due - 1] + needed[due]) / 2 if due else 0 * dose)

    def _infected_by(self, day: int) -> int:
        share = _ATTACK_RATE / (1 + np.exp((_PEAK_DAY - day) / _SPREAD_DAYS))
        return int(np.ceil(share * len(self._people)))
