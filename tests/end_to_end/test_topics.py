"""Nodes and the gateway through a real Mosquitto."""

import json
import re
import time
from contextlib import ExitStack
from pathlib import Path

import jsonschema
import pytest
import yaml
from paho.mqtt.client import CallbackAPIVersion, Client

from harness import START, TOPICS, Worn, node_settings
from pratique_core.circuit import Circuit
from pratique_core.records import unpack_batch
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.medical import Override
from pratique_gateway.actions.node_settings import SetNodeSettings
from pratique_gateway.actions.silence import OrderSilence
from pratique_gateway.broker.mosquitto import HOST, LocalBroker
from pratique_gateway.service import Gateway
from pratique_node.drivers.network import Connection
from pratique_node.runner import BrokerLine

ASYNCAPI = Path(__file__).parents[2] / "docs/integrating/asyncapi.yaml"
CHANNELS = yaml.safe_load(ASYNCAPI.read_text())["channels"]
PARSERS = {"batch": unpack_batch, "model": Circuit}


class Deck:
    def __init__(self, bench, cleanup):
        self.bench, self.cleanup, self.uptime = bench, cleanup, 0
        self.broker = cleanup.enter_context(LocalBroker())
        self.heard, self.lines = [], []
        self.watcher = Client(CallbackAPIVersion.VERSION2)
        self.watcher.on_message = lambda _, __, m: self.heard.append((m.topic, m.payload))
        self.watcher.connect(HOST, self.broker.port)
        self.watcher.subscribe("#")
        cleanup.callback(self.watcher.disconnect)
        gateway = Gateway(bench.ship, (HOST, self.broker.port), lambda: bench.now + self.uptime)
        self.gateway = cleanup.enter_context(gateway)
        self.until(lambda: self.has("gateway/online") and self.has("c/belief/covid19"))

    def node(self, name, **settings):
        node = Worn(name, **settings).node
        line = BrokerLine(node, lambda: Connection(HOST, self.broker.port))
        self.cleanup.callback(line.close)
        self.lines.append(line)
        self.until(lambda: node.boot_time and not node.outbox.backlog)
        return node, line

    def has(self, ending, words=b""):
        return any(topic.endswith(ending) and words in payload for topic, payload in self.heard)

    def until(self, condition, seconds_a_turn=0):
        give_up = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < give_up, "it never happened"
            self.uptime += seconds_a_turn
            for line in self.lines:
                line.poll(self.uptime)
            self.gateway.exchange(0.002)
            self.gateway.refresh()
            self.watcher.loop(0)


@pytest.fixture
def deck(bench):
    with ExitStack() as cleanup:
        yield Deck(bench, cleanup)


def kind_of(topic, payload):
    """The one documented message that this is."""
    [(name, channel)] = [
        (name, channel)
        for name, channel in CHANNELS.items()
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", channel["address"]), topic)
    ]
    if parser := PARSERS.get(first := next(iter(channel["messages"]))):
        parser(payload)
        return name, first
    matches = [
        (name, kind)
        for kind, message in channel["messages"].items()
        if jsonschema.Draft7Validator(message["payload"]).is_valid(json.loads(payload))
    ]
    assert len(matches) == 1, (topic, payload)
    return matches[0]


def test_real_traffic_is_as_documented_and_all_that_is_documented_occurs(deck, bench):
    bench.do(
        Enrol(node="bay", secret=bytes.fromhex(node_settings("bay")["secret"]), role="bay"),
        Enrol(node="door", role="checkpoint"),
        Assign(wearers={"c": None}, compartments={"bay": "Mess"}),
    )
    deck.node("a")
    deck.until(
        lambda: deck.has("a/online", b'"asleep": true') and deck.has("a/state/covid19", b"low")
    )
    bay, _ = deck.node("bay", role="bay")
    bay.sight(0, Worn("b").advert(START), 28, -60)
    bay.report_co2(0, 1800)
    bay.tick(900)
    deck.until(lambda: deck.has("bay/state/covid19", b"occupancy"))
    door, _ = deck.node("door", role="checkpoint")
    door.sight(deck.uptime, Worn("b").advert(START), 28, -60)
    deck.until(lambda: deck.has("door/answer"))
    _, cut = deck.node("b", mains=True)
    deck.lines.remove(cut)
    cut.close()
    deck.gateway.alert("drill", "This is a drill.")
    bench.do(SetNodeSettings(nodes=["c"], values={"mains": True}), OrderSilence(hours=1))
    deck.until(lambda: deck.has("c/config", b"mains") and deck.has("alerts"))
    deck.until(lambda: deck.has("b/online", b'{"online": false}'))
    assert not deck.has("a/online", b'{"online": false}')
    assert {kind_of(topic, payload) for topic, payload in deck.heard if payload} == {
        (name, kind) for name, channel in CHANNELS.items() for kind in channel["messages"]
    }


def test_an_alert_that_is_withdrawn_is_named_by_its_withdrawal(deck, bench):
    for classification, heard in (("confirmed", b"threshold"), ("none", b"withdraws")):
        bench.do(Override(people=["ann"], classification=classification, reason="a slip"))
        deck.until(lambda heard=heard: deck.has("alerts", heard))
    sent = [(topic, payload) for topic, payload in deck.heard if topic.endswith("alerts")]
    raised, withdrawal = (json.loads(payload) for _, payload in sent)
    assert (withdrawal["kind"], withdrawal["withdraws"]) == ("withdrawn", raised["id"])
    assert kind_of(*sent[1]) == ("alerts", "alert")


def test_after_malformed_messages_the_next_good_one_is_stored(deck, bench):
    for channel in ("records", "online", "state/covid19"):
        deck.watcher.publish(TOPICS.node("a", channel), b"\xff{")
    deck.until(lambda: sum(bench.totals()["messages_dropped"].values()) == 3)
    deck.node("a")
    assert bench.totals()["records_stored"] == 1


def test_after_a_broker_restart_with_no_saved_state_both_ends_receive_again(deck, bench):
    node, _ = deck.node("a", mains=True)
    deck.broker.__exit__()
    node.report_symptoms(deck.uptime, 1)
    deck.until(lambda: not deck.gateway.link.ready)
    deck.cleanup.enter_context(LocalBroker(deck.broker.port))
    deck.until(lambda: deck.gateway.link.ready)
    deck.until(lambda: not node.outbox.backlog, seconds_a_turn=1)
    assert bench.totals()["records_stored"] >= 2
