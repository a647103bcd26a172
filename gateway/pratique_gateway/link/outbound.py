"""The retained messages that should stand on the broker, and which of them need sending."""

import logging
from collections.abc import Iterator
from functools import cache
from itertools import islice

from pratique_core import topics
from pratique_gateway.clock import iso_time
from pratique_gateway.counts.alerts import raise_due_alerts
from pratique_gateway.counts.compartments import bay_briefings
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.privacy import public_status
from pratique_gateway.disease.badge_network import compile_badge_model
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.briefings import briefings, wearer_beliefs
from pratique_gateway.history.history import History
from pratique_gateway.link.messages import Message, encode
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, changes, node_orders

log = logging.getLogger(__name__)

_HEARTBEAT_S = 60  # unchanged figures are dated afresh this often, so that readers can trust them
_BRIEFING_S = 300  # new estimates, and assignments that were dated ahead, go out this often


class Outbound:
    def __init__(self, ship: Ship) -> None:
        self._ship = ship
        self._topics = topics.Topics(ship.settings.name)
        self._model = cache(self._compile)
        self._beliefs: dict[str, dict[int, Document]] = {}
        self._believed_on: tuple[int, int] | None = None
        self._prevalences: dict[str, float] = {}
        self._figured_on = (0, 0)
        self.forget()

    def forget(self) -> None:
        """The broker may have lost everything."""
        self._standing: dict[str, object] = {}
        self._briefed_on: tuple[int, ...] | None = None
        self._unsent: Iterator[Message] = iter(())
        #: The last refresh reached its limit.
        self.is_behind = False

    def refresh(self, now: int, limit: int | None = None) -> Iterator[Message]:
        """The ship's figures, and then up to `limit` messages for nodes. The rest wait."""
        yield from self.figures(now)
        yield from self.for_nodes(now, limit)

    def figures(self, now: int) -> Iterator[Message]:
        ship = self._ship
        # While a fleet is briefed in slices, once a second is enough.
        if (basis := (changes.latest(ship.db), now)) == self._figured_on and self.is_behind:
            return
        raise_due_alerts(ship, now)  # first, for it writes, and so may meet a lock
        self._figured_on, history = basis, History.at(ship, now)
        for disease, profile in ship.profiles.items():
            figures = public_status(history, profile, now)
            self._prevalences[disease] = figures["ipr"] or 0
            if self._is_news(topic := self._topics.crew(disease), (figures, now // _HEARTBEAT_S)):
                yield Message(topic, encode({**figures, "computed": iso_time(now)}), True)

    def for_nodes(self, now: int, limit: int | None) -> list[Message]:
        """Call `figures` first."""
        day = self._ship.clock().day(now)
        basis = (changes.latest(self._ship.db), day, now // _BRIEFING_S)
        if basis != self._briefed_on:
            self._briefed_on, self._unsent = basis, self._all_for_nodes(day, now)
        due = list(islice(self._unsent, limit))
        self.is_behind = 0 < len(due) == limit
        return due

    def _all_for_nodes(self, day: int, now: int) -> Iterator[Message]:
        ship = self._ship
        # Every entry moves everyone's estimate a little, and is not worth a message to each.
        if (beat := (day, now // _BRIEFING_S)) != self._believed_on:
            self._beliefs = {n: wearer_beliefs(ship, p, day) for n, p in ship.profiles.items()}
            self._believed_on = beat
        yield from self._configs(now)  # before the briefings, for it may order silence
        for disease, prevalence in self._prevalences.items():
            told = briefings(ship, ship.profiles[disease], prevalence, self._beliefs[disease], now)
            told |= bay_briefings(ship, disease, prevalence, now)
            for node, briefing in told.items():
                yield from self._brief(node, disease, briefing, now)

    def _compile(self, disease: str, vaccinated: bool) -> tuple[bytes, str]:
        try:
            model = compile_badge_model(self._ship.profiles[disease], vaccinated).blob
        except InputError as error:
            log.error("Badges will record, but show no risk: %s.", error)
            return b"", ""
        return model, topics.model_name(model)

    def _brief(
        self, node: str, disease: str, briefing: Document | None, now: int
    ) -> Iterator[Message]:
        # Not an empty message, which a badge that is asleep would never see.
        briefing, model = briefing or {"assignment": None}, b""
        if "vaccinated" in briefing:
            model, name = self._model(disease, briefing["vaccinated"])
            briefing = {**briefing, "model": name}
        state = self._topics.node(node, topics.STATE, disease)
        was_known = state in self._standing
        if self._is_news(state, briefing["assignment"]) and was_known:
            yield Message(state, b"", True)  # the badge may be switched off, and unable to
        if self._is_news(topic := self._topics.node(node, topics.MODEL, disease), model):
            yield Message(topic, model, True)
        if self._is_news(topic := self._topics.node(node, topics.BELIEF, disease), briefing):
            yield Message(topic, encode({**briefing, "time": now}), True)

    def _configs(self, now: int) -> Iterator[Message]:
        db = self._ship.db
        silence, settings = node_orders.silence(db, now), node_orders.settings(db)
        for node, name in badges.node_names(db).items():
            config: Document = {"silence": silence._asdict() if silence else None}
            if node in settings:
                config["version"], config["values"] = settings[node]
            if self._is_news(topic := self._topics.node(name, topics.CONFIG), config):
                yield Message(topic, encode(config), True)

    def _is_news(self, topic: str, content: object) -> bool:
        if topic in self._standing and self._standing[topic] == content:
            return False
        self._standing[topic] = content
        return True
