"""Why somebody is suspected, and who infected whom. Figures only; others word them."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pratique_gateway.disease.course import Floats
from pratique_gateway.tracing.blame import Blame
from pratique_gateway.tracing.evidence import UNKNOWN, Cases, Ints, Reports, Results
from pratique_gateway.tracing.posterior import Posterior
from pratique_gateway.tracing.window import Window

if TYPE_CHECKING:
    from pratique_gateway.tracing.network import Meetings

# A day is named if it has this share of the weightiest day's chance.
_DAY_WORTH_NAMING = 0.05
# Somebody was there while a case was infectious if they saw this share of its shedding.
_OVERLAP = 0.05


class Kind(StrEnum):
    STATED_CASE = "stated_case"
    POSITIVE_TEST = "positive_test"
    FEVER = "fever"
    SYMPTOMS = "symptoms"
    NEGATIVE_TEST = "negative_test"
    #: They may have caught it from this person, or given it to them.
    SOURCE = "source"
    ONWARD = "onward"
    GROUP = "group"
    COMPARTMENT = "compartment"
    ASHORE = "ashore"
    BACKGROUND = "background"
    #: Before the window, which early in a voyage means before it began.
    EARLIER = "earlier"


@dataclass(frozen=True)
class Reason:
    kind: Kind
    #: That an infection passed this way; None for somebody's own record.
    chance: float | None = None
    #: The other person, the group or the compartment.
    number: int | None = None
    #: The grouping, or the kind of test.
    name: str | None = None
    #: The days that matter, the weightiest first, and the minutes on each where they are known.
    days: tuple[int, ...] = ()
    minutes: tuple[float, ...] = ()


class _Ways(NamedTuple):
    """Of one kind, for one person: an entry for each `number` and day, in order of number."""

    kind: Kind
    number: Ints
    row: Ints
    chance: Floats
    minutes: Floats


class Explanation:
    """Make one, and ask often."""

    def __init__(self, posterior: Posterior) -> None:
        solver = self._solver = posterior.solver
        self.blame = Blame(posterior)
        self._own_records = _own_records(solver.window)
        people, stayer = solver.window.shape[1], solver.compartments.person
        self._meetings = _MeetingsByPerson(solver.network.meetings, people)
        ends = np.bincount(stayer, minlength=people).cumsum()
        self._stays = np.split(stayer.argsort(kind="stable"), ends)
        self._cases = np.flatnonzero(posterior.confirmed)
        self._cases_in: dict[tuple[str, int, bytes], Ints] = {}

    def reasons(self, person: int, most: int = 3) -> list[Reason]:
        """Their own record, then the `most` likeliest ways in which an infection involved them."""
        ways = [*self._partners(person), self._compartments(person)]
        return self._own_records.get(person, []) + self._likeliest(ways, person, most)

    def sources(self, person: int) -> list[Reason]:
        """Recorded contacts, by the chance that they infected this person."""
        return self._likeliest(self._partners(person)[:1])

    def onward(self, person: int) -> list[Reason]:
        """Recorded contacts, by the chance that this person infected them."""
        return self._likeliest(self._partners(person)[1:])

    def places(self, person: int) -> list[Reason]:
        """Every other way of having caught it. With `sources`, the chances sum to the whole."""
        return self._likeliest([self._compartments(person)], person)

    def cases_beside(self, person: int, grouping: str) -> int:
        """The confirmed among the others of their group, if infectious while both were aboard."""
        solver, labels = self._solver, self._solver.window.evidence.groups[grouping]
        if (group := int(labels[person])) == UNKNOWN:
            return 0
        aboard = solver.window.aboard[:, person]
        if (key := (grouping, group, aboard.tobytes())) not in self._cases_in:
            cases = self._cases[labels[self._cases] == group]
            shed = solver.beliefs.shed[:, cases]
            shared = (shed * solver.window.aboard[:, cases])[aboard].sum(axis=0)
            self._cases_in[key] = cases[shared > _OVERLAP * shed.sum(axis=0)]
        return int(np.count_nonzero(self._cases_in[key] != person))

    def _partners(self, person: int) -> list[_Ways]:
        row, entry = self._meetings.of(person)
        met = self._solver.network.meetings
        partner = met.a.take(entry) ^ met.b.take(entry) ^ person  # whichever is the other
        order = partner.argsort(kind="stable")
        row, entry, partner = row.take(order), entry.take(order), partner.take(order)
        sides, blame = self.blame.meetings(row, entry)
        caught, passed = np.where(sides[0] == person, blame, blame[::-1])
        # The solver weighs minutes by the badges' reliability; people are told them as measured.
        trust = self._solver.window.reliability
        minutes = met.minutes.take(entry) / np.maximum(trust[person] * trust.take(partner), 1e-9)
        return [
            _Ways(Kind.SOURCE, partner, row, caught, minutes),
            _Ways(Kind.ONWARD, partner, row, passed, minutes),
        ]

    def _compartments(self, person: int) -> _Ways:
        air, at = self._solver.compartments, self._stays[person]
        chance = self.blame.stays[at]
        return _Ways(Kind.COMPARTMENT, air.compartment[at], air.row[at], chance, air.minutes[at])

    def _likeliest(
        self, kinds: list[_Ways], pools_of: int | None = None, most: int | None = None
    ) -> list[Reason]:
        """Only the winners are spelled out, because a whole crew's reasons may be asked for."""
        totals: list[tuple[float, _Ways | None, int]] = []
        for ways in (ways for ways in kinds if len(ways.number)):
            firsts = np.append(0, (ways.number[1:] != ways.number[:-1]).nonzero()[0] + 1)
            numbers, sums = ways.number[firsts], np.add.reduceat(ways.chance, firsts)
            best = (-sums).argsort()[:most]
            totals += zip(
                sums[best].tolist(), [ways] * len(best), numbers[best].tolist(), strict=True
            )
        if pools_of is not None:
            pooled = self.blame.pooled[:, :, pools_of].sum(axis=1).tolist()
            totals += [(chance, None, nth) for nth, chance in enumerate(pooled)]
        return [
            self._met(ways, number, chance) if ways else self._pool(pools_of or 0, number, chance)
            for chance, ways, number in sorted(totals, key=lambda total: -total[0])[:most]
            if chance > 0
        ]

    def _met(self, ways: _Ways, number: int, chance: float) -> Reason:
        at = np.flatnonzero(ways.number == number)
        at = at[_weightiest(ways.chance[at])]
        days = tuple((ways.row[at] + self._solver.window.origin).tolist())
        return Reason(
            ways.kind, chance, number, None, days, tuple(ways.minutes[at].round(2).tolist())
        )

    def _pool(self, person: int, nth: int, chance: float) -> Reason:
        groups, rows = self._solver.groups, _weightiest(self.blame.pooled[nth, :, person])
        days = tuple((rows + self._solver.window.origin).tolist())
        if nth < len(groups.names):
            number = int(groups.labels[nth, person])
            return Reason(Kind.GROUP, chance, number, groups.names[nth], days)
        kind = (Kind.ASHORE, Kind.BACKGROUND, Kind.EARLIER)[nth - len(groups.names)]
        return Reason(kind, chance, days=days)


class _MeetingsByPerson:
    """A day's meetings are in order of `a` already, so only `b` needs an index."""

    def __init__(self, meetings: "Meetings", people: int) -> None:
        days, everyone = meetings.days(), np.arange(people + 1)
        self._by_b = np.empty(len(meetings.b), np.int32)
        #: By person, side and row.
        self._starts = np.empty((people + 1, 2, len(days)), np.int32)
        for row, day in enumerate(days):
            self._by_b[day] = day.start + np.argsort(meetings.b[day], kind="stable")
            for side, column in enumerate((meetings.a[day], meetings.b[self._by_b[day]])):
                self._starts[:, side, row] = day.start + np.searchsorted(column, everyone)
        self._rows = np.tile(np.arange(len(days)), 2)

    def of(self, person: int) -> tuple[Ints, Ints]:
        """The rows and the entries."""
        firsts, lasts = self._starts[person : person + 2].reshape(2, -1)
        counts = lasts - firsts
        ends = counts.cumsum()
        entry = np.arange(ends[-1]) + (lasts - ends).repeat(counts)
        as_b = entry[ends[len(ends) // 2 - 1] :]
        as_b[:] = self._by_b[as_b]
        return self._rows.repeat(counts), entry


def _weightiest(chances: Floats) -> Ints:
    order = np.argsort(-chances, kind="stable")
    return order[: np.count_nonzero(chances > _DAY_WORTH_NAMING * chances[order[0]])]


def _own_records(window: Window) -> dict[int, list[Reason]]:
    cases, tests, reports = window.evidence.cases, window.evidence.tests, window.evidence.reports
    names = np.unique(tests.kind).tolist()
    tables: list[tuple[Kind, str | None, Cases | Results | Reports]] = [
        (Kind.STATED_CASE, None, cases),
        *(
            (Kind.POSITIVE_TEST, it, tests.rows((tests.kind == it) & tests.positive))
            for it in names
        ),
        (Kind.FEVER, None, reports.rows(reports.fever)),
        (Kind.SYMPTOMS, None, reports.rows(~reports.fever)),
        *(
            (Kind.NEGATIVE_TEST, it, tests.rows((tests.kind == it) & ~tests.positive))
            for it in names
        ),
    ]
    records = defaultdict(list)
    for kind, name, table in tables:
        kept, days_of = table.rows(window.holds(table.day) & (table.weight > 0)), defaultdict(set)
        dates = kept.onset if isinstance(kept, Cases) else kept.day
        for person, day in zip(kept.person.tolist(), dates.tolist(), strict=True):
            days_of[person].add(day)
        for person, days in days_of.items():
            known = days - {UNKNOWN}
            records[person].append(Reason(kind, name=name, days=tuple(sorted(known, reverse=True))))
    return records
