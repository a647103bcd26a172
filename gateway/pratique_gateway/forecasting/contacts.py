"""Who meets whom in a forecast: the last week over again, with what no badge saw made up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.disease.course import Course, Floats
from pratique_gateway.jit import compiled
from pratique_gateway.tracing.evidence import Ints, Mask, Numbers
from pratique_gateway.tracing.pools import mixing_shares
from pratique_gateway.tracing.rates import Route
from pratique_gateway.tracing.window import CONFINED_MIXING, Window

WEEK = 7
#: From this many minutes in a day, somebody is a close contact.
CLOSE_MINUTES = 15
# Assumptions: the mean length of a made-up meeting, and that of shared air, which nobody traces.
MEETING_MINUTES, AIR_MINUTES = 20, 10
# Bounds the memory that made-up meetings take: a very large ship repeats fewer days.
_MOST_PERSON_DAYS = 200_000
_MOST_MEETINGS_EACH = 30

Meetings = tuple[Ints, Ints, Numbers, Route]


@dataclass(frozen=True, eq=False)
class DayOfContacts:
    """Person `i` meets `partner[starts[i] : starts[i + 1]]`."""

    starts: Ints
    partner: Ints
    minutes: NDArray[np.float32]
    route: NDArray[np.uint8]

    @classmethod
    def of(cls, people: int, meetings: Sequence[Meetings]) -> Self:
        a, b, minutes = (np.concatenate([it[n] for it in meetings]) for n in range(3))
        route = np.concatenate([np.full(len(it[0]), it[3], np.uint8) for it in meetings])
        return cls(*_by_person(people, a.astype(int), b.astype(int), minutes.astype(float), route))

    def close_contacts(self, person: Ints) -> tuple[Ints, Ints]:
        """Each close contact of these people: the place in `person`, and the partner."""
        counts = self.starts[person + 1] - self.starts[person]
        place = np.repeat(np.arange(len(person)), counts)
        entry = np.arange(len(place)) + (self.starts[person + 1] - np.cumsum(counts))[place]
        close = self.minutes[entry] >= CLOSE_MINUTES
        return place[close], self.partner[entry[close]]


def recent_contacts(
    course: Course, window: Window, rng: np.random.Generator
) -> list[DayOfContacts]:
    """The last days, oldest first, among those aboard today and as though nobody were confined."""
    evidence, aboard = window.evidence, window.aboard[-1]
    count = min(WEEK, evidence.days, max(_MOST_PERSON_DAYS // evidence.people, 2))
    days = []
    # With under a week on record, days recur, but their made-up meetings are new.
    for back in reversed(range(max(count, min(WEEK, _MOST_PERSON_DAYS // evidence.people)))):
        day = evidence.days - 1 - back % count
        recorded = (window.recorded * (window.mixing == 1))[day - window.origin]
        seen = evidence.contacts.rows(np.flatnonzero(evidence.contacts.day == day))
        seen = seen.rows(aboard[seen.a] & aboard[seen.b] & (seen.a != seen.b))
        trust = window.reliability[seen.a] * window.reliability[seen.b]
        meetings: list[Meetings] = [(seen.a, seen.b, seen.minutes * trust, Route.CONTACT)]
        meetings += _in_groups(course, [*evidence.groups.values()], aboard, recorded, rng)
        stays = evidence.stays.rows((evidence.stays.day == day) & aboard[evidence.stays.person])
        a, b, minutes = _pair_up(stays.person, stays.compartment, stays.minutes, AIR_MINUTES, rng)
        meetings.append((a, b, minutes, Route.COMPARTMENT))
        days.append(DayOfContacts.of(evidence.people, meetings))
    return days


def _in_groups(
    course: Course, groupings: list[Ints], aboard: Mask, recorded: Floats, rng: np.random.Generator
) -> list[Meetings]:
    """The mixing that `tracing.pools.Groups` takes as an average, as meetings."""
    transmission, meetings = course.profile.transmission, list[Meetings]()
    labels = np.array([*groupings, np.zeros(len(aboard), int)])
    for group, share in zip(labels, mixing_shares(labels), strict=True):
        who = np.flatnonzero(aboard & (share > 0))
        usual = share[who] * transmission.contact_minutes
        a, b, minutes = _pair_up(who, group[who], usual, MEETING_MINUTES, rng)
        unseen = np.flatnonzero(rng.random(len(a)) >= recorded[a] * recorded[b])
        lengths = minutes[unseen] * rng.exponential(size=len(unseen))
        meetings.append((a[unseen], b[unseen], lengths, Route.CONTACT))
        air = share[who] * transmission.unrecorded_minutes
        meetings.append((*_pair_up(who, group[who], air, AIR_MINUTES, rng), Route.GROUP))
    return meetings


def _pair_up(
    person: Ints, pool: Ints, minutes: Numbers, length: float, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Meetings at random within pools, which give each member their minutes on average."""
    order = np.argsort(pool, kind="stable")
    person, pool, minutes = person[order], pool[order], minutes[order]
    first = np.searchsorted(pool, pool)
    others = np.searchsorted(pool, pool, side="right") - first - 1
    length = max(length, float(minutes.max(initial=0)) / _MOST_MEETINGS_EACH)
    # Each begins half of their meetings.
    begun = (minutes / length / 2 + rng.random(len(person))).astype(int) * (others > 0)
    host = np.repeat(np.arange(len(person)), begun)
    guest = first[host] + (rng.random(len(host)) * others[host]).astype(int)
    return person[host], person[guest + (guest >= host)], np.full(len(host), length)


@compiled
def _by_person(people: int, a: Ints, b: Ints, minutes: Floats, route: Ints) -> tuple[Any, ...]:
    starts = np.zeros(people + 1, np.int64)
    for n in range(len(a)):
        starts[a[n] + 1] += 1
        starts[b[n] + 1] += 1
    starts = np.cumsum(starts)
    free, size = starts.copy(), 2 * len(a)
    partner, lengths = np.empty(size, np.uint32), np.empty(size, np.float32)
    routes = np.empty(size, np.uint8)
    for n in range(len(a)):
        for one, other in ((a[n], b[n]), (b[n], a[n])):
            at = free[one]
            partner[at], lengths[at], routes[at] = other, minutes[n], route[n]
            free[one] += 1
    return starts, partner, lengths, routes


@compiled
def fill_hazards(
    hazard: NDArray[np.float32],
    sources: Ints,
    infectiousness: Floats,
    rates: Floats,
    from_outside: Floats,
    susceptibility: NDArray[np.float32],
    confined_until: Ints,
    leaves: Ints,
    day: int,
    starts: Ints,
    partner: Ints,
    minutes: NDArray[np.float32],
    route: NDArray[np.uint8],
) -> Floats:
    """Work out a day's hazard by run and person, from sources that are in order of cell.

    Returns each run's infectiousness: what was left free, and all of it.
    """
    runs, people = hazard.shape
    shed, dose, n = np.zeros((2, runs)), np.empty(rates.shape[1], np.float32), 0
    for run in range(runs):
        first = run * people
        mine, confined = hazard[run], confined_until[first : first + people]
        mine[:] = from_outside[run]
        while n < len(sources) and sources[n] < first + people:
            person, whole = sources[n] - first, infectiousness[n]
            free = whole * (CONFINED_MIXING if confined[person] > day else 1)
            free *= leaves[sources[n]] > day
            shed[0, run] += free
            shed[1, run] += whole
            n += 1
            if free > 0:
                for kind in range(len(dose)):
                    dose[kind] = free * rates[run, kind]
                for at in range(np.uint64(starts[person]), np.uint64(starts[person + 1])):
                    mine[partner[at]] += dose[route[at]] * minutes[at]
        factor = susceptibility[run % len(susceptibility)]
        for i in range(people):
            mine[i] *= factor[i] * np.float32(CONFINED_MIXING if confined[i] > day else 1)
    return shed
