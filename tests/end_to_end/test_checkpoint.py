"""A badge, a checkpoint and `pratique serve`, through the ship's own broker and its access list."""

import json
from contextlib import ExitStack

from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.crew import Embark
from pratique_gateway.actions.orders import OrderPeople, ReleasePeople
from pratique_gateway.views.technician.fleet import node_kit
from pratique_node.checkpoint import LISTEN_S, PATIENCE_S
from pratique_node.drivers.network import connect
from pratique_node.node import Node
from pratique_node.outbox import Outbox
from pratique_node.runner import BrokerLine
from pratique_node.settings import Settings
from pratique_tools.simulator.flash import MemoryFlash
from served import HOST, do, eventually, new_ship, serving


def test_quarantine_is_referred_release_is_cleared_and_no_gateway_is_unknown(tmp_path, pratique):
    ship = new_ship(
        tmp_path / "ship",
        Embark(people=["ann", "bob"]),
        Enrol(node="a"),
        Enrol(node="door", role="checkpoint"),
        Assign(wearers={"a": "ann"}, compartments={"door": "Mess"}),
        OrderPeople(kind="quarantine", people=["ann"]),
    )
    lines, now = [], 0

    def start(name):
        values, ca = node_kit(ship, name, HOST)
        (tmp_path / "ca.der").write_bytes(ca)
        values |= {"ca": str(tmp_path / "ca.der"), "mains": True}
        node = Node(Settings(values), Outbox(MemoryFlash(), b"install1", 1))
        lines.append(BrokerLine(node, lambda: connect(values)))
        cleanup.callback(lines[-1].close)
        until(lambda: node.boot_time and not node.outbox.backlog)
        return node

    def until(condition):
        eventually(lambda: [line.poll(now) for line in lines] and condition())

    def hear(signal):
        door.sight(now, badge.advert(now), len(badge.advert(now)), signal)

    def tap():
        door.checkpoint.press(now)
        hear(-54)
        return now + LISTEN_S

    with ship, serving(ship) as gateway, ExitStack() as cleanup:
        badge, door = start("a"), start("door")
        eventually(lambda: ship.db.execute("SELECT count(*) = 2 FROM clock_anchors").fetchone()[0])
        hear(-80)
        until(lambda: door.checkpoint.warns(now))
        now = tap()
        until(lambda: door.checkpoint.shows(now) != "waiting")
        assert door.checkpoint.shows(now) == "refer"
        assert not any(word in str(door.checkpoint.answer) for word in ("quar", "covid", "ann"))

        do(ship, ReleasePeople(people=["ann"], confirmed=True))
        now = tap()
        until(lambda: door.checkpoint.shows(now) != "waiting")
        assert door.checkpoint.shows(now) == "clear"

        gateway.terminate()
        gateway.wait()
        now = tap()
        until(lambda: door.checkpoint.shows(now) == "waiting")
        assert door.checkpoint.shows(now + PATIENCE_S) == "unknown"
    listed = json.loads(pratique("checkpoint", "--ship", ship.folder, "--json").stdout)["breaches"]
    assert [(b["id"], b["place"], b["phase"]) for b in listed] == [
        ("ann", "Mess", 2),
        ("ann", "Mess", 1),
    ]
