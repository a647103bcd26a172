"""The sick bay of every run at once: it takes reports, tests, confines, and keeps the tallies.

A *cell* is a person in a run: `run * people + person`. Days count from the first that is run.
"""

from collections.abc import Callable
from zlib import crc32

import numpy as np

from pratique_gateway.disease.course import Floats
from pratique_gateway.disease.stepper import Epidemic
from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.tracing.evidence import Ints, Mask

FOR_GOOD = 30_000
#: Close contacts are traced this many days back.
TRACED_DAYS = 2
_LUCK = 2**20


class Luck:
    """Chance that depends on the cell, the day and the purpose, but not on what was ordered."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._stock = np.random.default_rng([seed, 1]).random(_LUCK, np.float32)

    def source(self, purpose: str, day: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, crc32(f"{purpose} {day}".encode())])

    def happens(self, cells: Ints, chance: Floats | float, purpose: str, day: int = 0) -> Mask:
        start = crc32(f"{self._seed} {purpose} {day}".encode())
        return self._stock[(cells + start) & (_LUCK - 1)] < chance


class Tally:
    """How many people are in some state, by run, day and group."""

    def __init__(self, runs: int, days: int, group: Ints) -> None:
        self._days, self._group = days, group
        self._changes = np.zeros((runs, days + 1, group.max() + 1), np.int32)

    def add(self, cells: Ints, first: Ints | int, until: Ints | int) -> None:
        run, person = np.divmod(cells, len(self._group))
        first = np.clip(first, 0, self._days)
        _, rows, groups = self._changes.shape
        place = run * rows * groups + self._group[person]
        for day, change in ((first, 1), (np.clip(until, first, self._days), -1)):
            np.add.at(self._changes.reshape(-1), place + day * groups, np.int32(change))

    def by_group(self) -> Ints:
        return self._changes[:, :-1].cumsum(axis=1, dtype=np.int32)

    def by_day(self) -> Ints:
        return self._changes[:, :-1].sum(axis=2).cumsum(axis=1)


class Spells(Tally):
    """A state that a person can enter again before it is over, and is then counted once."""

    def __init__(self, runs: int, days: int, group: Ints) -> None:
        super().__init__(runs, days, group)
        self.until = np.zeros(runs * len(group), np.int16)

    def extend(self, cells: Ints, first: int, until: Ints | int) -> None:
        """No cell may be given twice."""
        before = self.until[cells].astype(int)
        self.add(cells, before.clip(min=first), until)
        self.until[cells] = np.maximum(before, np.minimum(until, FOR_GOOD))


class SickBay:
    def __init__(
        self,
        outlook: Outlook,
        epidemic: Epidemic,
        luck: Luck,
        days: int,
        reach: Callable[[str, int], Floats],
    ) -> None:
        """`reach` gives a mechanism's reach on a day, by run: zeros while it is not in force."""
        self._outlook, self._epidemic, self._luck, self._reach = outlook, epidemic, luck, reach
        self._profile, self._first_day = outlook.course.profile, epidemic.day
        runs, people = outlook.runs, outlook.people
        everybody = np.zeros(people, int)
        self.off_duty = Spells(runs, days, outlook.work_centres[1])
        self.confined, self.isolated = (Spells(runs, days, everybody) for _ in range(2))
        self.infected, self.deaths = (Tally(runs, days, everybody) for _ in range(2))
        self.cases, self.tests, self.beds = np.zeros((3, runs, days))
        #: The day on which each evacuee leaves.
        self.leaves = np.full(runs * people, FOR_GOOD, np.int16)
        self._found = np.zeros(runs * people, bool)
        self._aboard = np.flatnonzero(outlook.aboard)
        # Columns of cell, onset and end: of those yet to report, and of the gravely ill.
        self._sickening, self._grave = np.empty((2, 3, 0), int)

    def take_over(self, cells: Ints) -> None:
        """Begin with these infections, which came before the first day."""
        outlook, records = self._outlook, self._outlook.records
        self.learn_of(cells)
        ill, onset, end = self._sickening[:, self._sickening[1] < 0]
        self.off_duty.extend(ill, 0, end)
        if records is None:
            self._found[ill] = True
            share = self._share(ill, outlook.practice.isolated, "isolation", -1)
            held = self._luck.happens(ill, share, "isolation")
            self._isolate(ill[held], 0, onset[held] + 1 + self._profile.isolation_days)
            return
        found = records.found_day < self._first_day
        self._found[:] = np.tile(found, outlook.runs)
        spans = records.confined.rows(records.confined.first <= self._first_day)
        until = np.zeros(outlook.people, int)
        np.maximum.at(until, spans.person, spans.last.clip(max=2**30) + 1 - self._first_day)
        for confine, who in ((self._isolate, found), (self._confine, ~found)):
            chosen = self._in_every_run(np.flatnonzero(who & (until > 0) & outlook.aboard))
            confine(chosen, 0, until[chosen % outlook.people])

    def learn_of(self, cells: Ints) -> None:
        """Enter new infections in the tallies, and their onsets in the diary."""
        onset, end, severity = self._epidemic.courses(cells)
        onset, end = onset - self._first_day, end - self._first_day
        self.infected.add(cells, self._epidemic.infected_day[cells] - self._first_day, end)
        dies = severity < self._profile.case_fatality
        self.deaths.add(cells[dies], end[dies], end[dies] + 1)
        reports = dies | (severity < self._outlook.noticed[cells // self._outlook.people])
        rows = np.array([cells, onset, np.where(dies, FOR_GOOD, end)])
        self._sickening = np.hstack([self._sickening, rows.compress(reports, axis=1)])
        grave = dies | (severity < self._profile.admitted_share)
        self._grave = np.hstack([self._grave, [cells[grave], onset[grave], end[grave]]])

    def live_a_day(self, day: int) -> None:
        """What is found today takes effect tomorrow."""
        ill, _, end = self._sickening.compress(self._sickening[1] == day, axis=1)
        self._sickening = self._sickening.compress(self._sickening[1] > day, axis=1)
        self.off_duty.extend(ill, day, end)
        grave, onset, end = self._grave
        self.beds[:, day] = self._by_run(
            grave[(onset <= day) & (day < end) & (day < self.leaves[grave])]
        )
        by_rota, by_order = self._screen(day), self._test_everybody(day)
        found = _distinct([self._examine(ill, day), by_rota, by_order])
        found = found[~self._found[found]]
        self._found[found] = True
        self.cases[:, day] = self._by_run(found)
        self._act_on(found, day)

    def _examine(self, ill: Ints, day: int) -> Ints:
        practice, luck = self._outlook.practice, self._luck
        ill = np.concatenate([ill, self._at_random(practice.otherwise_ill, "other illness", day)])
        declared = luck.happens(ill, practice.declared, "declared", day)
        tested = ill[~declared & luck.happens(ill, practice.tested, "tested", day)]
        return np.concatenate([ill[declared], self._positive(tested, practice.test, day)])

    def _screen(self, day: int) -> Ints:
        practice = self._outlook.practice
        chosen = self._at_random(practice.screened, "screening", day)
        return self._positive(chosen, practice.screening_test, day)

    def _test_everybody(self, day: int) -> Ints:
        """With the least specific test, as the quick one. The most specific confirms a positive."""
        reach, specificity = self._reach("daily_testing", day), self._outlook.course.specificity
        if not reach.any() or not specificity:
            return np.empty(0, int)
        quick, *others = sorted(specificity, key=specificity.__getitem__)
        false = (1 - specificity[quick]) * (1 - specificity[others[-1]] if others else 1)
        self.tests[:, day] += np.round(reach * len(self._aboard))
        ill, _ = self._epidemic.sources()
        healthy = self._at_random(false, "false positives", day)
        chance = self._epidemic.chance_of_positive(ill, quick, 0)
        chance = np.append(chance, np.ones(len(healthy)))
        cells = np.concatenate([ill, healthy])
        chance *= reach[cells // self._outlook.people]
        return cells[self._luck.happens(cells, chance, "daily test", day)]

    def _positive(self, cells: Ints, kind: str | None, day: int) -> Ints:
        if kind is None:
            return cells[:0]
        self.tests[:, day] += self._by_run(cells)
        false = 1 - self._outlook.course.specificity[kind]
        chance = self._epidemic.chance_of_positive(cells, kind, false)
        return cells[self._luck.happens(cells, chance, kind, day)]

    def _act_on(self, found: Ints, day: int) -> None:
        outlook, profile, luck = self._outlook, self._profile, self._luck
        release = np.full(len(found), day + 1 + profile.isolation_days)
        share = self._share(found, outlook.practice.isolated, "isolation", day)
        share = np.maximum(share, self._share(found, 0, "daily_testing", day))
        held = luck.happens(found, share, "isolation")
        leaving = luck.happens(found, self._share(found, 0, "evacuation", day), "evacuation")
        if leaving.any():
            departure = day + 1 + profile.measures["evacuation"].delay_days
            self.leaves[found[leaving]] = departure
            self.off_duty.extend(found[leaving], day + 1, FOR_GOOD)
            release[leaving] = departure
        self._isolate(found[held | leaving], day + 1, release[held | leaving])

        share = self._share(found, outlook.practice.quarantined, "quarantine", day)
        if share.any():
            person, traced = found % outlook.people, []
            for back in range(TRACED_DAYS):
                met = outlook.contacts_on(self._first_day + day - back)
                place, partner = met.close_contacts(person)
                cells = (found - person)[place] + partner
                traced.append(cells[luck.happens(cells, share[place], "traced", day)])
            cells = _distinct(traced)
            length = profile.quarantine_days or profile.isolation_days
            self._confine(cells[~self._found[cells]], day + 1, day + 1 + length)

    def _share(self, cells: Ints, usual: float, measure: str, day: int) -> Floats:
        """An order never does less than the ship did without it."""
        return self._reach(measure, day).clip(min=usual)[cells // self._outlook.people]

    def _isolate(self, cells: Ints, first: int, until: Ints | int) -> None:
        self.isolated.extend(cells, first, until)
        self._confine(cells, first, until)

    def _confine(self, cells: Ints, first: int, until: Ints | int) -> None:
        self.confined.extend(cells, first, until)
        self.off_duty.extend(cells, first, until)

    def _at_random(self, share: float, purpose: str, day: int) -> Ints:
        rng, everybody = self._luck.source(purpose, day), self._outlook.runs * len(self._aboard)
        chosen = rng.choice(everybody, rng.binomial(everybody, share), False, shuffle=False)
        run, place = np.divmod(chosen, max(len(self._aboard), 1))
        return run * self._outlook.people + self._aboard[place]

    def _in_every_run(self, person: Ints) -> Ints:
        return np.add.outer(np.arange(self._outlook.runs) * self._outlook.people, person).ravel()

    def _by_run(self, cells: Ints) -> Ints:
        return np.bincount(cells // self._outlook.people, minlength=self._outlook.runs)


def _distinct(parts: list[Ints]) -> Ints:
    cells = np.sort(np.concatenate(parts))  # several times quicker than np.unique's hashing
    return cells[np.diff(cells, prepend=-1) > 0]
