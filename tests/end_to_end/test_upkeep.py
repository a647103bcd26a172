"""Backup, restore, doctor, retention and erasure, with real nodes and with `serve` running."""

import json
import time
from pathlib import Path
from random import Random

import pytest

from harness import START, node_settings
from pratique_core.records import TEMPERATURE
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Actor
from pratique_gateway.actions.command import SetPreferences
from pratique_gateway.actions.crew import Embark
from pratique_gateway.actions.users import AddUser
from pratique_gateway.ship import Ship
from pratique_gateway.store import batches, resolved
from pratique_gateway.upkeep.backup import back_up
from pratique_gateway.upkeep.doctor.checks import check_up
from pratique_gateway.upkeep.erasure.erase import Erase
from pratique_gateway.upkeep.restore import restore
from pratique_gateway.views.technician.fleet import node_kit
from pratique_tools.simulator.broker import Broker
from pratique_tools.simulator.events import Events
from pratique_tools.simulator.flash import MemoryFlash
from pratique_tools.simulator.stations import GatewayStation, NodeStation
from remains import on_disk
from served import (
    PASSWORD,
    Visitor,
    broker_of,
    do,
    eventually,
    is_let_in,
    new_ship,
    retained,
    serving,
)

HOUR = 3600
STATES = "pratique/+/node/+/state/+"


@pytest.mark.parametrize("outbox_blocks", [100, 4])
def test_after_a_restore_nodes_resend_and_what_they_no_longer_hold_is_a_gap(
    bench, tmp_path, outbox_blocks
):
    events = Events(START + HOUR)
    broker = Broker(events, Random(0))
    badge = NodeStation(node_settings("a"), MemoryFlash(), broker, events, Random(1), outbox_blocks)

    def sail(hours, readings_an_hour=0):
        for _ in range(hours):
            for _ in range(readings_an_hour):
                badge.do(lambda node, now: node.outbox.add(TEMPERATURE, now, 3700, urgent=False))
            for event in events.before(events.now + HOUR):
                event()

    def records(db):
        rows = batches.everything(db)
        return {record for *_, first, _, body in rows for record in batches.numbered(first, body)}

    gateway = GatewayStation(bench.ship.folder, broker, events)
    gateway.start()
    badge.switch_on()
    sail(2, 100)
    saved = back_up(bench.ship, tmp_path, events.now).path
    sail(12, 100)
    gateway.stop()
    restore(Path(saved), tmp_path / "new", False, Actor("test"), events.now)
    gateway = GatewayStation(tmp_path / "new", broker, events)
    gateway.start()
    db, before = gateway.ship.db, records(bench.ship.db)
    assert len(before - records(db)) > 1000
    sail(3)
    lost = len(before - records(db))
    (gaps,) = [found for found in check_up(tmp_path / "new", events.now) if found.check == "gaps"]
    assert batches.count_conflicts(db) == 0
    gateway.stop()
    if outbox_blocks == 100:
        assert (lost, gaps.state) == (0, "ok")
    else:
        assert 0 < lost < 1000
        assert f"a ({lost})" in gaps.found


def test_beside_a_running_serve(tmp_path):
    crew = Embark(people=["ZQ7731", "bob"]), Enrol(node="ZQ7731"), Enrol(node="b")
    wearers = Assign(wearers={"ZQ7731": "ZQ7731", "b": "bob"})
    doc = AddUser(name="doc", granted=["medical"], password=PASSWORD)
    with new_ship(tmp_path / "ship", *crew, wearers, doc) as ship, serving(ship):
        password = node_kit(ship, "ZQ7731").settings["password"]
        with Visitor(ship, "ZQ7731") as badge:
            eventually(lambda: badge.listen().payloads("node/ZQ7731/belief/covid19"))
            state = {"probability": 0.9, "assignment": 1, "time": int(time.time())}
            assert badge.say("node/ZQ7731/state/covid19", json.dumps(state), retain=True)
            eventually(lambda: ship.db.execute("SELECT 1 FROM risk_states").fetchall())
            assert retained(ship, "doc", STATES)
            saved = back_up(ship, tmp_path, int(time.time())).path
            assert {found.state for found in check_up(ship.folder, int(time.time()))} == {"ok"}

            do(ship, Erase(person="ZQ7731"))
            eventually(lambda: badge.dropped)
        assert not is_let_in(ship, "ZQ7731", password)
        eventually(lambda: b"ZQ7731" not in on_disk(ship.folder))
        eventually(lambda: not retained(ship, "doc", STATES))

        resolved.add_chunk(ship.db, 20_000, bytes(16))
        do(ship, SetPreferences(values={"contact_days": 30}))
        eventually(lambda: not resolved.pair_days(ship.db))

    restore(Path(saved), tmp_path / "new", False, Actor("test"), int(time.time()))
    with Ship(tmp_path / "new") as new, broker_of(new):
        assert is_let_in(new, "ZQ7731", password)
