"""Who is likeliest to be infected and why, whom to test or quarantine, and who infected whom."""

from functools import cached_property

import numpy as np
import polars as pl

from pratique_core.levels import LEVELS, level_of
from pratique_gateway.clock import to_date
from pratique_gateway.counts.document import Document
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.inference import Inference
from pratique_gateway.tracing.evidence import UNKNOWN, Ints, Mask
from pratique_gateway.tracing.planning import plan_quarantine, plan_tests
from pratique_gateway.tracing.pools import SHIP
from pratique_gateway.tracing.reasons import Explanation, Kind, Reason
from pratique_gateway.words import choose

_WORTH_SAYING = 0.1  # of a person's probability
_SUSPECTED = 0.1
_FAINTEST_LINK = 0.001
_PLACES = {"cabin": "shares berthing", "work_centre": "works in"}
_UNPLACED = (Kind.BACKGROUND, Kind.EARLIER)


class Ranking:
    def __init__(self, inference: Inference) -> None:
        self._counts, self._records = inference.counts, inference.records
        self._posterior = inference.posterior
        self._listed = len(self._records.people)

    @cached_property
    def _explanation(self) -> Explanation:
        return Explanation(self._posterior)

    @cached_property
    def _names(self) -> dict[int, str]:
        return dict(self._counts.people.field("name", self._counts.day).drop_nulls().rows())

    def by_probability(self) -> Ints:
        """Everyone on record and aboard, the likeliest first."""
        aboard = np.searchsorted(self._records.people, self._counts.aboard.sort().to_numpy())
        return aboard[np.argsort(-self._posterior.infected_now[aboard], kind="stable")]

    def to_test(self, tests: int, kind: str | None = None) -> Ints:
        """Not those who are isolated or leaving, or whose sample has been taken today."""
        counts = self._counts
        excluded = self._passed_over(counts.tests.filter(day=counts.day)["person"])
        return plan_tests(self._posterior, tests, self._test_kind(kind), excluded)

    def to_quarantine(self, places: int, to_test: Ints, kind: str | None = None) -> Ints:
        """For tomorrow, should today's tests be negative. Not those who are isolated."""
        tested = (self._test_kind(kind), to_test) if len(to_test) else None
        return plan_quarantine(self._posterior, places, self._passed_over(), tested)

    def describe(self, numbers: Ints) -> list[Document]:
        return [
            self._line(number) | {"reasons": self.reasons(number)} for number in numbers.tolist()
        ]

    def trace(self, who: int) -> Document:
        """From whom they may have caught it, and to whom they may have passed it."""
        if (number := self._records.number(who)) < 0:
            raise InputError("That person has not been aboard lately.")
        sides = {"sources": self._explanation.sources, "onward": self._explanation.onward}
        return self.describe(np.array([number]))[0] | {
            side: [
                self._line(way.number)
                | {
                    "chance": way.chance,
                    "minutes": sum(way.minutes),
                    "dates": [str(to_date(self._records.origin + d)) for d in sorted(way.days)],
                }
                for way in find(number)
                if way.number is not None and (way.chance or 0) >= _FAINTEST_LINK
            ]
            for side, find in sides.items()
        }

    def berth_mates(self, who: int) -> Ints:
        """Those aboard, the likeliest first. With no badges, they are the only named contacts."""
        number, berths = self._records.number(who), self._records.evidence.groups.get("cabin")
        if berths is None or berths[number] == UNKNOWN:
            return np.empty(0, int)
        others = self.by_probability()
        return others[(berths[others] == berths[number]) & (others != number)]

    def transmissions(self) -> dict[str, dict[str, float]]:
        """By grouping, and for compartments: the infections expected to have passed in each."""
        blame = self._explanation.blame
        found = blame.by_group() | {"compartment": blame.by_compartment()}
        return {
            kind: {names[number]: count for number, count in found[kind].items()}
            for kind, names in self._records.names.items()
        }

    def reasons(self, number: int) -> list[str]:
        """Their own record, then where they may have caught it. A case in their berth is named."""
        least = _WORTH_SAYING * self._posterior.infected_now[number]
        ways = self._explanation.reasons(number)
        own = [way for way in ways if way.chance is None]
        routes = [way for way in ways if way.chance is not None]
        routes = [way for nth, way in enumerate(routes) if nth == 0 or (way.chance or 0) >= least]
        berths = self._records.evidence.groups.get("cabin")
        if berths is not None and self._explanation.cases_beside(number, "cabin"):
            routes.append(Reason(Kind.GROUP, number=int(berths[number]), name="cabin"))
        # What holds for everyone aboard is said only where nothing else can be.
        named = [way for way in routes if way.kind not in _UNPLACED and way.name != SHIP]
        said = own + (named or routes[:1] or [Reason(Kind.BACKGROUND)])
        return list(dict.fromkeys(self._word(way, number) for way in said))

    def _test_kind(self, kind: str | None) -> str:
        profile = self._counts.profile
        if not profile.tests:
            raise InputError(f"The profile of {profile.title} has no test.")
        return choose(kind or next(iter(profile.tests)), profile.tests, "kind of test")

    def _passed_over(self, *others: pl.Series) -> Mask:
        """The isolated, those who leave today, those who are only a head count, and `others`."""
        history = self._counts.history
        day_ends = history.ship.clock().start_of(history.day + 1) - 1
        isolated = history.standing_orders(day_ends).filter(kind="isolation")["person"]
        leaving = history.whereabouts.filter("leaving")["person"]
        excluded = np.ones(self._records.size, bool)
        known = pl.concat([isolated, leaving, *others]).drop_nulls()
        excluded[: self._listed] = np.isin(self._records.people, known)
        return excluded

    def _line(self, number: int) -> Document:
        who = int(self._records.people[number])
        probability = float(self._posterior.infected_now[number])
        return {
            "id": self._records.codes[who],
            "name": self._names.get(who),
            "probability": probability,
            "level": LEVELS[level_of(round(probability * 1e6))],
            "is_case": (is_case := bool(self._posterior.confirmed[number])),
            "confirmed": is_case and bool(self._records.proven[number]),
        }

    def _word(self, way: Reason, number: int) -> str:
        date = to_date(self._records.origin + way.days[0]) if way.days else None
        on = f" on {date.day} {date:%b}" if date else ""
        minutes = f"{way.minutes[0]:.0f} min" if way.minutes and way.minutes[0] >= 1 else "a moment"
        more = len(way.days) - 1
        also = f" and {more} other {'day' if more == 1 else 'days'}" if more > 0 else ""
        match way.kind, way.number, way.name:
            case Kind.SOURCE, int(other), _:
                return f"{minutes} with {self._standing(other)}{on}{also}"
            case Kind.ONWARD, int(other), _:
                return (
                    f"{minutes}{on}{also} with {self._standing(other)}, who may have caught it then"
                )
            case Kind.GROUP, int(group), str(name) if name in _PLACES:
                cases = self._explanation.cases_beside(number, name)
                beside = {0: "", 1: " with a known case"}.get(cases, f" with {cases:,} known cases")
                return f"{_PLACES[name]} {self._records.names[name][group]}{beside}"
            case Kind.ASHORE, _, _:
                return f"{self._records.outside_risk(way.days[0])}{on}"
            case kind, _, _ if kind in _UNPLACED:
                return "no known exposure"
            case Kind.COMPARTMENT, int(place), _:
                return f"{minutes} in {self._records.names['compartment'][place]}{on}{also}"
        return {
            Kind.STATED_CASE: f"diagnosed, with onset{on}" if on else "diagnosed",
            Kind.POSITIVE_TEST: f"positive {way.name} test{on}",
            Kind.NEGATIVE_TEST: f"negative {way.name} test{on}",
            Kind.FEVER: f"fever{on}",
            Kind.SYMPTOMS: f"symptoms{on}",
            Kind.GROUP: "unrecorded contact about the ship",
        }[way.kind]

    def _standing(self, other: int) -> str:
        if self._posterior.confirmed[other]:
            return "a known case"
        chance = self._posterior.ever[other]
        return (
            f"a possible case ({chance:.0%})"
            if chance >= _SUSPECTED
            else "someone not known to be ill"
        )
