"""The gateway's side of every node's conversation. It has no socket and no clock."""

import numpy as np
from pydantic import ValidationError

from pratique_core import topics
from pratique_gateway.link.checkpoints import Checkpoints
from pratique_gateway.link.messages import MAX_JSON_BYTES, Hail, Message, RiskState, encode
from pratique_gateway.nodes.allowance import WASTED_KB_A_DAY, WASTED_KB_AT_ONCE, Allowance
from pratique_gateway.nodes.clocks import CLOCK_TOLERANCE_S
from pratique_gateway.nodes.ingest import Ingest
from pratique_gateway.nodes.resolver import Resolver
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, batches, changes, status_reports
from pratique_gateway.store.database import writing

_ACK = b'{"installation":"%s","boot":%d,"first":%d,"count":%d}'
_NAME_LEVEL = 3  # in pratique/SHIP/node/NAME, and in a checkpoint's topics


class Inbound:
    def __init__(self, ship: Ship) -> None:
        self._ship = ship
        self._topics = topics.Topics(ship.settings.name)
        self._ingest = Ingest(ship.db)
        self.resolver = Resolver(ship.db)
        self.checkpoints = Checkpoints(ship, self.resolver)
        self._node_ids: dict[str, int] = {}
        self._last_change = changes.latest(ship.db)
        self._hails: dict[str, tuple[int, Hail]] = {}
        self._lost: set[int] = set()
        self._stale_states: list[str] = []  # topics that hold an earlier wearer's
        self._state_heard_at = 0
        self._states: list[tuple[int, str, RiskState, str]] = []
        self._waste = Allowance(WASTED_KB_A_DAY, WASTED_KB_AT_ONCE)
        self.flooding: set[str] = set()
        self.subscriptions = [
            self._topics.node("+", topics.RECORDS),
            self._topics.node("+", topics.ONLINE),
            self._topics.node("+", topics.STATE, "+"),
            self.checkpoints.subscription,
        ]

    def receive(self, topic: str, payload: bytes, now: int) -> None:
        """A message that makes no sense is counted and dropped."""
        try:
            if self.checkpoints.receive(topic, payload, now):
                return
            name, channel, disease = self._topics.split_node(topic)
            if not payload and channel != topics.RECORDS:
                return  # a retained message was cleared
            node = self._node_id(name)
            self._ingest.admit(name, node, now)
            if channel == topics.RECORDS:
                self._ingest.receive(name, node, payload, now)
            elif len(payload) > MAX_JSON_BYTES:
                raise ValueError("message is too long")
            elif channel == topics.ONLINE:
                self._on_hail(name, node, Hail.model_validate_json(payload))
            else:
                self._on_state(topic, node, disease, RiskState.model_validate_json(payload), now)
        except ValidationError:
            self._drop(topic, payload, "malformed JSON message", now)
        except ValueError as error:
            self._drop(topic, payload, str(error), now)

    def commit(self, now: int) -> list[Message]:
        """Store what has arrived. Only then are there acknowledgements to send."""
        answers = [
            Message(
                self._topics.node(batch.name, topics.ACK),
                _ACK % (batch.installation.hex().encode(), batch.boot, batch.first, batch.length),
            )
            for batch in self._ingest.commit()
        ]
        stale, self._stale_states = self._stale_states, []
        if (change := changes.latest(self._ship.db)) != self._last_change:
            self._last_change = change
            # One may have been revoked.
            self._node_ids = {name: n for n, name in badges.node_names(self._ship.db).items()}
        answers += self._answer_hails(now)
        return self.checkpoints.commit() + answers + [Message(topic, b"", True) for topic in stale]

    def derive(self) -> bool:
        """Bring contacts and risk states up to date. True if more is waiting."""
        more = self.resolver.step()
        if self._states:
            self._save_states()
        return more

    def _drop(self, topic: str, payload: bytes, reason: str, now: int) -> None:
        self._ingest.dropped[reason] += 1
        name = topic.split("/")[_NAME_LEVEL]
        node = badges.node_id(self._ship.db, name)
        if node is not None and not self._waste.take(node, now, 1 + len(payload) // 1024):
            self.flooding.add(name)
            self._ingest.over_limit[name] = now

    def _node_id(self, name: str) -> int:
        if name not in self._node_ids:
            if (node := badges.node_id(self._ship.db, name)) is None:
                raise ValueError("node is not enrolled")
            self._node_ids[name] = node
        return self._node_ids[name]

    def _on_hail(self, name: str, node: int, hail: Hail) -> None:
        if hail.online:
            self._hails[name] = node, hail
            self._lost.discard(node)
        else:
            self._lost.add(node)

    def _on_state(self, topic: str, node: int, disease: str, state: RiskState, now: int) -> None:
        if disease not in self._ship.profiles:
            raise ValueError("disease is not watched")
        if state.time > now + CLOCK_TOLERANCE_S:
            raise ValueError("state is dated after its arrival")
        self._state_heard_at = now
        self._states.append((node, disease, state, topic))

    def _save_states(self) -> None:
        heard, self._states = self._states, []
        wearers = self.resolver.wearers
        nodes, times = np.array([(node, state.time) for node, _, state, _ in heard]).T
        assignments = wearers.in_force(nodes, times)[0].tolist()
        days = self.resolver.clock.days(times).tolist()
        rows = [
            (disease, day, assignment, state.time, state.probability)
            for (_, disease, state, _), assignment, day in zip(
                heard, assignments, days, strict=True
            )
            if state.assignment == assignment  # else it is about an earlier wearer
        ]
        with writing(self._ship.db):
            badges.save_states(self._ship.db, rows)
        current = wearers.in_force(nodes, np.full_like(nodes, self._state_heard_at))[0].tolist()
        retained = {
            topic: state.assignment == assignment
            for (_, _, state, topic), assignment in zip(heard, current, strict=True)
        }
        self._stale_states += [topic for topic, is_current in retained.items() if not is_current]

    def _answer_hails(self, now: int) -> list[Message]:
        if not (self._hails or self._lost):
            return []
        db, heard, lost = self._ship.db, self._hails, self._lost
        self._hails, self._lost = {}, set()
        with writing(db):
            for node, hail in heard.values():
                # One that the broker kept while we were away is dated by the node.
                time = hail.time if hail.time and hail.time < now - CLOCK_TOLERANCE_S else now
                state = "asleep" if hail.asleep else "online"
                status_reports.save(db, node, time, state, hail.model_dump_json())
            for node in lost:
                status_reports.set_lost(db, node)
        clock = self._ship.clock()
        day = clock.day(now)
        answer = {
            "time": now,
            "day": day,
            "day_ends": clock.start_of(day + 1),
            "resend": batches.resend_request(db),
        }
        return [
            Message(
                self._topics.node(name, topics.TIME),
                encode({"boot": hail.boot, "uptime": hail.uptime, **answer}),
            )
            for name, (_, hail) in heard.items()
            if not hail.asleep
        ]
