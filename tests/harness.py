"""Real nodes and the real gateway, joined in memory, so that a test reads as a story."""

import json

from pratique_core.topics import Topics
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.actions.crew import Embark
from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.contacts import contacts_of
from pratique_gateway.history.people import person_called
from pratique_gateway.link.inbound import Inbound
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.store import batches
from pratique_node.node import Node
from pratique_node.outbox import Outbox
from pratique_node.settings import Settings as NodeSettings
from pratique_tools.simulator.flash import MemoryFlash, drain

DAY = 20_454  # 2026-01-01
START = DAY * DAY_S
TOPICS = Topics("test")


def node_settings(name, **more):
    secret = name.encode().ljust(16).hex()
    return {"ship": "test", "node": name, "secret": secret, "crew_key": "test", **more}


class Worn:
    """A node that takes the ship's time, and was switched on at `booted`."""

    def __init__(self, name, booted=START, installation=b"install1", boot=1, **settings):
        self.name, self.booted = name, booted
        outbox = Outbox(MemoryFlash(), installation, boot)
        self.node = Node(NodeSettings(node_settings(name, **settings)), outbox)

    def learn_time(self, time):
        day = time // DAY_S
        self.node.set_clock(time - self.booted, time, day, (day + 1) * DAY_S)
        return self

    def advert(self, time):
        return self.node.advert(time - self.booted)

    def hear(self, advert, time, rssi=-70):
        self.node.sight(time - self.booted, advert, len(advert), rssi)

    def take_batches(self):
        self.node.flush()
        return drain(self.node.outbox)


def listen(hearer, sender, start, minutes):
    for time in range(start + 10, start + minutes * 60, 20):
        hearer.hear(sender.advert(time), time)


def meet(a, b, start, minutes):
    listen(a, b, start, minutes)
    listen(b, a, start, minutes)


class Bench:
    """A ship on which ann, bob and cat wear the badges a, b and c."""

    def __init__(self, folder, disease="covid19"):
        self.ship = Ship.create(folder, Settings(name="test", diseases=[disease]))
        self.now = START
        for person in ("ann", "bob", "cat"):
            self.do(
                Embark(people=[person]),
                Enrol(node=person[0], secret=bytes.fromhex(node_settings(person[0])["secret"])),
                Assign(wearers={person[0]: person}),
            )
        self.now = START + 10 * DAY_S
        self.restart()

    def restart(self):
        self.gateway = Inbound(self.ship)

    def do(self, *actions):
        perform(self.ship, actions, Actor("test"), self.now)

    def deliver(self, name, payloads, channel="records"):
        """Returns the gateway's answers as (topic, document)."""
        for payload in payloads:
            self.gateway.receive(TOPICS.node(name, channel), payload, self.now)
        answers = self.gateway.commit(self.now)
        while self.gateway.derive():
            pass
        return [(answer.topic, json.loads(answer.payload or "null")) for answer in answers]

    def upload(self, *badges):
        for badge in badges:
            self.deliver(badge.name, badge.take_batches())

    def minutes(self, person):
        contacts = contacts_of(self.ship, person_called(self.ship, person))
        return {contact.id: contact.minutes for contact in contacts}

    def totals(self):
        return batches.totals(self.ship.db)
