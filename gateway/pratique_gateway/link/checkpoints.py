"""The gateway's side of a checkpoint's conversation. It has no socket and no clock."""

from collections import defaultdict
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pratique_core import topics
from pratique_core.identifiers import INTERVAL_S
from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.actions.checkpoints import FollowGangways
from pratique_gateway.actions.grading import regrade
from pratique_gateway.counts.document import Document
from pratique_gateway.estimates.checkpoint_answers import Assessment, Heard, Question
from pratique_gateway.link.messages import Message, encode
from pratique_gateway.nodes.allowance import Allowance
from pratique_gateway.nodes.resolver import Resolver
from pratique_gateway.nodes.timeline import UNKNOWN
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, checkpoints, fleet, grading
from pratique_gateway.store.checkpoints import Passage
from pratique_gateway.store.database import writing
from pratique_gateway.views.sick_bay.passages import crossing
from pratique_gateway.watchlist.scores import MAX_SCORE
from pratique_gateway.watchlist.verdict import Finding

_QUESTIONS_A_DAY = 200_000  # a busy node asks twice a second
_QUESTIONS_AT_ONCE = 200  # each takes a millisecond or more, and other nodes wait meanwhile
_WALK_UP_S = 60  # for how long phase 1's scores wait for phase 2
_MOST_WALKING_UP = 32
# Each change has every badge's briefing worked out again, so crossings are gathered.
_GANGWAY_PERIOD_S = 60
_GRADING_PERIOD_S = 600
_GATEWAY = Actor(changes.AUTOMATIC)
_NOTES = {
    "goat": "This person often fails to match.",
    "wolf_lamb": "This person often matches others.",
}

Identifier = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Code = Annotated[str, Field(min_length=1, max_length=200)]


class Tap(BaseModel):
    identifier: Identifier
    signal: int = Field(ge=-200, le=100)


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    passage: str = Field(min_length=1, max_length=64)
    phase: Literal[1, 2]
    approaching: list[Identifier] = Field([], max_length=64)
    tap: Tap | None = None
    claimed: Code | None = None
    scores: dict[Code, Annotated[float, Field(ge=-MAX_SCORE, le=MAX_SCORE)] | None] = {}

    @model_validator(mode="after")
    def _shows_an_id_only_in_phase_two(self) -> Self:
        if (self.tap is not None) + (self.claimed is not None) >= self.phase:
            raise ValueError("phase 1 has no ID, and phase 2 at most one")
        return self


class Checkpoints:
    def __init__(self, ship: Ship, resolver: Resolver) -> None:
        self._ship, self._resolver = ship, resolver
        self._topics = topics.Topics(ship.settings.name)
        self.subscription = self._topics.checkpoint("+", topics.SCORES)
        self._prefix = self.subscription.partition("+")[0]
        self._allowance = Allowance(_QUESTIONS_A_DAY, _QUESTIONS_AT_ONCE)
        self._asked: list[tuple[fleet.Node, Asked, int]] = []
        self._walking_up: dict[int, dict[str, tuple[int, dict[str, float]]]] = defaultdict(dict)
        self._followed_at = self._graded_at = self._graded_tap = 0

    def receive(self, topic: str, payload: bytes, now: int) -> bool:
        """False for a topic that is not a checkpoint's. ValueError for a message of no use."""
        if not topic.startswith(self._prefix):
            return False
        node = fleet.node(self._ship.db, topic.split("/")[-2])
        if node is None or node.revoked or node.role != "checkpoint":
            raise ValueError("node is not a checkpoint")
        if not self._allowance.take(node.id, now):
            raise ValueError("node sends too many messages")
        self._asked.append((node, Asked.model_validate_json(payload), now))
        return True

    def commit(self) -> list[Message]:
        """The answers. Each passage is stored before it is answered."""
        waiting, self._asked = self._asked, []
        if not waiting:
            return []
        with writing(self._ship.db):
            return [
                Message(
                    self._topics.checkpoint(node.name, topics.ANSWER),
                    encode(self._answer(node.id, asked, time)),
                )
                for node, asked, time in waiting
            ]

    def tend(self, now: int) -> None:
        """Bring the list of who is aboard, and the badges' grades, up to date."""
        ship = self._ship
        if abs(now - self._followed_at) >= _GANGWAY_PERIOD_S and checkpoints.unfiled(ship.db):
            perform(ship, [FollowGangways()], _GATEWAY, now)
            self._followed_at = now
        is_due = abs(now - self._graded_at) >= _GRADING_PERIOD_S
        if is_due and (last_tap := grading.last_tap(ship.db)) != self._graded_tap:
            regrade(ship, _GATEWAY, now)
            self._graded_at, self._graded_tap = now, last_tap

    def _answer(self, node: int, asked: Asked, time: int) -> Document:
        heard = self._identify(asked.approaching, time)
        tap = self._identify([asked.tap.identifier], time)[0] if asked.tap else None
        scores = self._both_phases(node, asked, time)
        question = Question(node, time, asked.phase, heard, tap, asked.claimed, *scores)
        found = Assessment(self._ship, question)
        self._store(question, found)
        # One tap for each identifier, so that neither a nervous hand nor a replay weighs more.
        if asked.tap and tap and tap.badge and found.is_new_tap:
            grading.add_tap(self._ship.db, tap.badge, node, asked.tap.signal)
        answer: Document = {
            "passage": asked.passage,
            "phase": asked.phase,
            "answer": found.finding.answer,
            "reason": found.finding.reason,
            "probability": float(f"{found.probability:.3g}"),
            "grade": found.grade,
        }
        if chances := found.categories:
            answer["categories"] = {kind: round(chance, 4) for kind, chance in chances.items()}
            if note := _NOTES.get(max(chances, key=chances.__getitem__)):
                answer["note"] = note
        return answer

    def _identify(self, texts: list[str], time: int) -> list[Heard]:
        subjects = np.frombuffer(bytes.fromhex("".join(texts)), "<i8")
        nodes, is_current = self._resolver.identify(subjects, time)
        return [
            Heard(subject, None if node == UNKNOWN else node, current)
            for subject, node, current in zip(
                subjects.tolist(), nodes.tolist(), is_current.tolist(), strict=True
            )
        ]

    def _both_phases(
        self, node: int, asked: Asked, time: int
    ) -> tuple[dict[str, float], dict[str, float]]:
        scores = {code: score for code, score in asked.scores.items() if score is not None}
        walking_up = self._walking_up[node]
        began, earlier = walking_up.pop(asked.passage, (time, {}))
        if asked.phase == 2:
            return earlier if time - began <= _WALK_UP_S else {}, scores
        walking_up[asked.passage] = time, scores
        if len(walking_up) > _MOST_WALKING_UP:
            del walking_up[next(iter(walking_up))]
        return scores, {}

    def _store(self, question: Question, found: Assessment) -> None:
        db, node, time = self._ship.db, question.node, question.time
        finding, tap = found.finding, question.tap
        for person in found.people:
            if question.phase == 1 and (person is None or self._was_referred(question, person)):
                continue
            way = None
            if person and finding is Finding.CLEAR:
                way = crossing(self._ship, node, person, time)
            told = finding.answer, finding.reason, found.probability, found.grade
            identifier = tap.identifier if tap and tap.is_current else None
            checkpoints.add(db, Passage(node, time, question.phase, person, *told, identifier, way))

    def _was_referred(self, question: Question, person: int) -> bool:
        """Someone who lingers at a door is one breach in ten minutes."""
        recent = checkpoints.of_person(self._ship.db, person, question.time - INTERVAL_S)
        return any((old.node, old.answer) == (question.node, "refer") for old in recent)
