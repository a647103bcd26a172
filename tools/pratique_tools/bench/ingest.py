"""From the broker until contacts can be queried by person, against the usual design.

The peer has one JSON message and one indexed row for each record, and the same durability and
commit size as ours. It is spared what ours must do besides: its records come with people and
times already named, and it acknowledges nothing.
"""

import json
import socket
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from pratique_core import topics
from pratique_core.identifiers import INTERVAL_S
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Action, Actor, perform
from pratique_gateway.actions.crew import Embark
from pratique_gateway.broker.mosquitto import HOST, LocalBroker
from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.contacts import contact_totals, contacts_of
from pratique_gateway.service import Gateway
from pratique_gateway.ship import Settings, Ship
from pratique_node import mqtt
from pratique_node.node import Node
from pratique_node.outbox import Outbox
from pratique_node.runner import SAVE_PERIOD_S
from pratique_node.settings import Settings as NodeSettings
from pratique_tools.bench.result import Result
from pratique_tools.simulator.flash import MemoryFlash, drain

_BADGES = 500
_HEARD_EACH_INTERVAL = 7  # 1,008 records a day: the quiet end of a busy badge, so small batches
_ACQUAINTANCES = 50  # on each side, so 100 distinct contacts
_PEER_RECORDS = 100_000  # a smaller index than ours would need, which flatters it
_PEER_ROWS_A_COMMIT = 2000
_START = 20_000 * DAY_S
_SHIP = "bench"

Traffic = list[tuple[str, bytes]]


def run(badges: int = _BADGES, peer_records: int = _PEER_RECORDS) -> list[Result]:
    rng = np.random.default_rng(0)
    offsets = np.delete(np.arange(-_ACQUAINTANCES, _ACQUAINTANCES + 1), _ACQUAINTANCES)
    shape = (DAY_S // INTERVAL_S, badges, len(offsets))
    heard = rng.permuted(np.broadcast_to(offsets, shape), axis=2)[..., :_HEARD_EACH_INTERVAL]
    heard = (heard + np.arange(badges)[:, np.newaxis]) % badges
    with tempfile.TemporaryDirectory() as folder, LocalBroker() as broker:
        ours, batch_size = _time_ours(Path(folder), broker.port, heard, rng)
        peer = _time_peer(Path(folder), broker.port, heard, peer_records)
    name = f"ingest, {batch_size:.0f} records a batch"
    return [Result(name, ours, peer, "records per CPU-second", ours / peer, 10)]


def _time_ours(
    folder: Path, port: int, heard: np.ndarray, rng: np.random.Generator
) -> tuple[float, float]:
    shared = {"ship": _SHIP, "crew_key": rng.bytes(16).hex()}
    nodes = [
        Node(
            NodeSettings({**shared, "node": f"n{i}", "secret": rng.bytes(16).hex()}),
            Outbox(MemoryFlash(), rng.bytes(8), 1),
        )
        for i in range(heard.shape[1])
    ]
    traffic = _a_day_of_batches(nodes, heard)
    with Ship.create(folder / "ship", Settings(name=_SHIP, diseases=["covid19"])) as ship:
        perform(ship, _issue(nodes), Actor("bench"), _START)
        with Gateway(ship, (HOST, port), lambda: _START + DAY_S) as gateway:
            while not gateway.link.ready:
                gateway.exchange(0.01)
            gateway.refresh()

            def ingest() -> None:
                received = 0
                while received < len(traffic):
                    received += gateway.exchange(1)
                    while gateway.refresh():
                        pass
                contacts_of(ship, 1)

            seconds = _cpu_seconds(port, traffic, ingest)
        pairs = np.unique(
            np.sort(np.stack([np.indices(heard.shape)[1].ravel(), heard.ravel()]), 0), axis=1
        )
        if contact_totals(ship).pairs != pairs.shape[1]:
            raise AssertionError("the gateway did not recover every pair")
    return heard.size / seconds, heard.size / len(traffic)


def _issue(nodes: list[Node]) -> list[Action]:
    names = [node.settings.node for node in nodes]
    return [
        Embark(people=names),
        *(Enrol(node=node.settings.node, secret=node.settings.secret) for node in nodes),
        Assign(wearers={name: name for name in names}),
    ]


def _a_day_of_batches(nodes: list[Node], heard: np.ndarray) -> Traffic:
    """Made by the real node, which saves to flash as it goes, and empties it at each report."""
    topic, traffic = topics.Topics(_SHIP).node, Traffic()

    def report(node: Node) -> None:
        name = topic(node.settings.node, topics.RECORDS)
        traffic.extend((name, batch) for batch in drain(node.outbox))

    for node in nodes:
        node.set_clock(0, _START, _START // DAY_S, _START + DAY_S)
    for interval, neighbours in enumerate(heard.tolist()):
        now = interval * INTERVAL_S
        adverts = [node.advert(now) for node in nodes]
        for node, others in zip(nodes, neighbours, strict=True):
            for other in others:
                node.sight(now, adverts[other], len(adverts[other]), -70)
            if now % SAVE_PERIOD_S == 0:
                node.outbox.save()
            if now % node.settings.report_period_s == 0:
                report(node)
    for node in nodes:
        node.flush()
        report(node)
    return traffic


def _time_peer(folder: Path, port: int, heard: np.ndarray, records: int) -> float:
    fields = ("node", "boot", "seq", "time", "other", "seconds", "rssi")
    places = np.indices(heard.shape).reshape(3, -1)[:, :records]
    traffic = [
        (f"peer/{node}", json.dumps(dict(zip(fields, row, strict=True))).encode())
        for interval, node, nth, other in zip(
            *places.tolist(), heard.ravel().tolist(), strict=False
        )
        for row in [
            (node, 1, interval * heard.shape[2] + nth, interval * INTERVAL_S, other, 20, -70)
        ]
    ]
    with closing(sqlite3.connect(folder / "peer.db")) as db:
        db.executescript(
            f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE contacts ({", ".join(fields)}, UNIQUE (node, boot, seq))"""
        )
        rows: list[tuple[int, ...]] = []
        left = len(traffic)

        def on_message(client: Client, _: object, message: MQTTMessage) -> None:
            nonlocal left
            rows.append(tuple(json.loads(message.payload).values()))
            left -= 1
            if len(rows) == _PEER_ROWS_A_COMMIT or not left:
                with db:
                    db.executemany(
                        "INSERT OR IGNORE INTO contacts VALUES (?, ?, ?, ?, ?, ?, ?)", rows
                    )
                rows.clear()
            if not left:
                client.disconnect()

        client = Client(CallbackAPIVersion.VERSION2)
        subscribed = []
        client.on_message = on_message
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect(HOST, port)
        client.subscribe("peer/+")
        while not subscribed:
            client.loop()

        def ingest() -> None:
            client.loop_forever()
            db.execute(
                "SELECT other, sum(seconds) FROM contacts WHERE node = 1 GROUP BY 1"
            ).fetchall()

        return len(traffic) / _cpu_seconds(port, traffic, ingest)


def _cpu_seconds(
    port: int, traffic: Iterable[tuple[str, bytes]], ingest: Callable[[], None]
) -> float:
    """Hand the traffic to the broker first, so that only the receiver is timed."""
    publisher = mqtt.Client("publisher", [], ("publisher", b""), 0)
    publisher.open(0)
    for topic, payload in traffic:
        publisher.publish(topic, payload)
    with socket.create_connection((HOST, port)) as connection:
        connection.sendall(publisher.take_output())
        began = time.process_time()
        ingest()
        return time.process_time() - began
