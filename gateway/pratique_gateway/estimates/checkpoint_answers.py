"""What a checkpoint is told of someone who walks up (phase 1) or shows an ID (phase 2)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

import polars as pl
from pydantic import TypeAdapter

from pratique_core.identifiers import INTERVAL_S
from pratique_gateway.decisions.trust import RELIABILITY
from pratique_gateway.history.orders import orders
from pratique_gateway.history.people import People, find_people, find_person
from pratique_gateway.history.records import Records
from pratique_gateway.ship import Ship
from pratique_gateway.store import checkpoints, fleet, grading
from pratique_gateway.watchlist.fusion import discounted
from pratique_gateway.watchlist.grading import UNGRADED
from pratique_gateway.watchlist.station import Reading, Scores, Station
from pratique_gateway.watchlist.verdict import Finding, chance_listed, each_entry_rate

STATION = TypeAdapter(Station)

# Design choices: the likelihood ratio of a badge that is heard, and a matcher's reliability.
_HEARD_RATIO = 10
_MATCHER_LETTER = "B"


class Heard(NamedTuple):
    identifier: int
    #: None if it is nobody's that we know.
    badge: int | None
    is_current: bool


@dataclass(frozen=True)
class Question:
    node: int
    time: int
    phase: int
    approaching: Sequence[Heard] = ()
    tap: Heard | None = None
    claimed: str | None = None
    first_scores: Scores = field(default_factory=dict)
    second_scores: Scores = field(default_factory=dict)


class Assessment:
    """`finding`, `probability` (of being on the list) and `grade` are all that may be told."""

    def __init__(self, ship: Ship, question: Question) -> None:
        self._ship, self._question = ship, question
        self._known = People.of(Records.current(ship)).codes
        self._listed = watchlist(ship, question.time)
        self._station = station_at(ship, question.node)
        self._reading: Reading | None = None
        if self._station and (question.first_scores or question.second_scores):
            self._reading = self._station.read(question.first_scores, question.second_scores)
        self.categories = self._reading.categories if self._reading else None
        # By person, the id under which the matcher scored them.
        scored = list(self._reading.evidence) if self._reading else []
        whose = find_people(ship, pl.Series(scored)).to_list() if scored else []
        self._scored = {p: code for p, code in zip(whose, scored, strict=True) if p is not None}
        # By person, their badge's letter.
        self._near = dict(filter(None, map(self._wearer, question.approaching)))
        self._tapped = self._wearer(question.tap) if question.tap else None
        self._claimed = self._tapped[0] if self._tapped else None
        if question.claimed is not None:
            self._claimed = find_person(ship, question.claimed)
        self._said_before = self._answers_to_the_same_identifier()
        self.is_new_tap = bool(self._tapped) and not self._said_before
        self.probability = self._probability()
        finding, people = self._find()
        self.finding: Finding = finding
        #: Whom the finding is about, as far as is known.
        self.people: Sequence[int | None] = people
        self.grade = self._grade()

    def _wearer(self, heard: Heard) -> tuple[int, str] | None:
        if heard.badge is None or not heard.is_current:
            return None
        db = self._ship.db
        if (person := fleet.holder(db, heard.badge, self._question.time).person) is None:
            return None
        survivor = self._ship.ledger.survivors().get(person, person)
        return survivor, grading.grade(db, heard.badge).letter

    def _answers_to_the_same_identifier(self) -> set[str]:
        question = self._question
        if not (self._tapped and question.tap):
            return set()
        recent = checkpoints.of_person(
            self._ship.db, self._tapped[0], question.time - 2 * INTERVAL_S
        )
        same = question.node, question.tap.identifier
        return {old.answer for old in recent if (old.node, old.identifier) == same}

    def _probability(self) -> float:
        matches = self._reading.evidence if self._reading else {}
        evidence = {person: matches[code] for person, code in self._scored.items()}
        for person, letter in self._near.items():
            heard = log(discounted(_HEARD_RATIO, RELIABILITY[letter][1]))
            evidence[person] = evidence.get(person, 0) + heard
        claimed = self._claimed
        if self._question.phase == 1 and not self._scored:  # it is about whoever bears that badge
            claimed = max(self._near, key=self._listed.__contains__, default=None)
        return chance_listed(evidence, self._listed, max(len(self._known), 1), claimed)

    def _find(self) -> tuple[Finding, Sequence[int | None]]:
        if self._claimed in self._listed:
            return Finding.LISTED, [self._claimed]
        if self._station and self._reading:
            codes = [self._scored[person] for person in sorted(self._listed & self._scored.keys())]
            rate = each_entry_rate(self._station.false_alarms, len(codes))
            if (code := self._reading.match(codes, rate)) is not None:
                return Finding.RESEMBLES, [find_person(self._ship, code)]
        if self._question.phase == 1 and (near := self._listed & self._near.keys()):
            return Finding.NEARBY, sorted(near)
        return self._doubt() or Finding.CLEAR, [self._claimed]

    def _doubt(self) -> Finding | None:
        """Why someone who raised no alarm cannot be cleared."""
        question, claimed, tap = self._question, self._claimed, self._question.tap
        if (question.first_scores or question.second_scores) and not self._station:
            return Finding.NOT_FITTED
        if question.phase == 1:
            return Finding.NO_WARNING
        if tap and tap.badge is not None and not tap.is_current:
            return Finding.REPLAYED
        if claimed is None or claimed not in self._known:
            return Finding.STRANGER if tap or question.claimed else Finding.NO_EVIDENCE
        if Finding.CLEAR.answer in self._said_before:
            return Finding.REUSED
        if self._station and self._reading and claimed in self._scored:
            is_owner = self._reading.match([self._scored[claimed]], self._station.false_accepts)
            return None if is_owner and self.probability < 0.5 else Finding.NOT_OWNER
        if not self._tapped:
            return Finding.NO_EVIDENCE
        return None if RELIABILITY[self._tapped[1]][1] else Finding.UNRELIABLE

    def _grade(self) -> str:
        """The letter is the best source's. The digit rises with each look that agrees."""
        person, question = self.people[0], self._question
        letters = [letter for who, letter in self._near.items() if who == person]
        letters += [self._tapped[1]] if self._tapped and self._tapped[0] == person else []
        looks, sources = len(letters), min(len(letters), 1)
        if self._station and person in self._scored:
            phases = bool(question.first_scores) + bool(question.second_scores)
            looks, sources = looks + phases, sources + min(phases, len(self._station.matchers))
            letters.append(_MATCHER_LETTER)
        digit = 1 if sources > 1 else 2 if looks > 1 else 3
        is_judged = looks and self.finding.answer != "unknown"
        return min(letters, default=UNGRADED) + str(digit if is_judged else 6)


def watchlist(ship: Ship, time: int) -> frozenset[int]:
    """Everyone under an order, for any disease. One who is ashore may come back up the gangway."""
    given = orders(Records.current(ship), ship.clock().day(time))
    binding = given.filter(pl.col("since") <= time, (pl.col("lapses") > time).fill_null(True))
    return frozenset(binding["person"].drop_nulls())


def station_at(ship: Ship, node: int) -> Station | None:
    if (version := checkpoints.station_version(ship.db, node)) is None:
        return None
    return ship.ledger.keep(
        ("station", node),
        version,
        lambda: STATION.validate_json(checkpoints.station(ship.db, node, version)),
    )
