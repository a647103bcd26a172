"""Real badges, a real checkpoint and the real gateway, joined in memory on a virtual clock."""

import json
from pathlib import Path
from typing import Any, cast

from pratique_core import topics
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Action, Actor, perform
from pratique_gateway.actions.crew import Embark
from pratique_gateway.clock import DAY_S
from pratique_gateway.link.inbound import Inbound
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.store import badges, node_orders
from pratique_node.checkpoint import LISTEN_S
from pratique_node.config import Config, load_settings
from pratique_node.mqtt import Client
from pratique_node.node import Node
from pratique_node.outbox import Outbox
from pratique_tools.simulator.flash import MemoryFlash, drain

START = 20_454 * DAY_S
DOOR = "door"
TOPICS = topics.Topics("trial")


class Door:
    """Person `n` has the id and the badge `p<n>`. The first `switched_on` badges run."""

    def __init__(self, folder: Path, people: int, switched_on: int | None = None) -> None:
        self.ship = Ship.create(folder, Settings(name="trial", diseases=["covid19"]))
        self.now, self.names = START, [f"p{n}" for n in range(people)]
        self.do(
            Embark(people=self.names),
            Enrol(node=DOOR, role="checkpoint"),
            *(Enrol(node=name, secret=_secret(name)) for name in self.names),
            Assign(wearers={name: name for name in self.names}),
        )
        self.gateway = Inbound(self.ship)
        self._boots, self._switched_on = 0, switched_on
        self.restart_nodes()

    def do(self, *actions: Action) -> None:
        perform(self.ship, actions, Actor("trial"), self.now)

    @property
    def uptime(self) -> int:
        return self.now - self._booted

    def restart_nodes(self) -> None:
        """Each takes the gateway's settings, learns the time and reports."""
        self._boots, self._booted = self._boots + 1, self.now
        names, given = badges.node_names(self.ship.db), node_orders.settings(self.ship.db)
        offers = {names[node]: offer for node, offer in given.items()}
        self.badges = [self._start(n, "badge", offers) for n in self.names[: self._switched_on]]
        self.door = self._start(DOOR, "checkpoint", offers)
        assert self.door.checkpoint
        self.checkpoint = self.door.checkpoint
        self.upload()

    def upload(self) -> None:
        for node in self.badges:
            node.flush()
            hail = json.dumps({"online": True, **node.health}).encode()
            self.publish(TOPICS.node(node.settings.node, topics.ONLINE), hail)
            for batch in drain(node.outbox):
                self.publish(TOPICS.node(node.settings.node, topics.RECORDS), batch)
        self.gateway.commit(self.now)
        while self.gateway.derive():
            pass

    def publish(self, topic: str, payload: bytes) -> None:
        self.gateway.receive(topic, payload, self.now)

    def answers(self) -> list[dict[str, Any]]:
        self.checkpoint.ask(self.uptime, cast(Client, self))
        answers = [json.loads(message.payload) for message in self.gateway.commit(self.now)]
        for answer in answers:
            self.checkpoint.receive(self.uptime, answer)
        return answers

    def hear(self, advert: bytes, signal: int) -> None:
        self.door.sight(self.uptime, advert, len(advert), signal)

    def tap(self, *readings: tuple[bytes, int]) -> dict[str, Any]:
        """The gateway's answer to a press of the pad, during which these adverts are heard."""
        self.checkpoint.press(self.uptime)
        for advert, signal in readings:
            self.hear(advert, signal)
        self.now += LISTEN_S
        return next(answer for answer in self.answers() if answer["phase"] == 2)

    def _start(self, name: str, role: str, offers: dict[str, Any]) -> Node:
        flash = MemoryFlash()
        if name in offers:
            Config(flash).offer(*offers[name])
        own = {"ship": "trial", "node": name, "secret": _secret(name).hex(), "crew_key": "trial"}
        settings = load_settings(flash, own | {"role": role})
        node, day = Node(settings, Outbox(flash, b"install1", self._boots)), self.now // DAY_S
        node.set_clock(0, self.now, day, (day + 1) * DAY_S)
        return node


def _secret(name: str) -> bytes:
    return name.encode().ljust(16)
