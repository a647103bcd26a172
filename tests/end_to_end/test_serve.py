"""`pratique serve` as a process, with its own TLS broker on loopback."""

import json
import os
import re
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from pratique_core import records
from pratique_gateway.actions.badges import Assign, Enrol, Revoke
from pratique_gateway.actions.crew import Embark
from pratique_gateway.actions.users import AddUser, RemoveUser, SetPassword
from pratique_gateway.broker.programs import find_program
from pratique_gateway.ship import Ship
from pratique_gateway.store import alerts, batches, fleet
from pratique_gateway.store.database import writing
from pratique_gateway.views.technician.fleet import list_nodes, node_kit
from served import (
    HOST,
    PASSWORD,
    PATIENCE_S,
    Visitor,
    broker_of,
    do,
    eventually,
    is_let_in,
    new_ship,
    retained,
    serving,
)

MANUAL = (Path(__file__).parents[2] / "docs/integrating/mqtt.md").read_text()
HAIL = b'{"online":true,"boot":1,"uptime":5,"backlog":7,"battery_mv":3900,"version":"0.1.0"}'


def crewed(folder):
    return new_ship(
        folder,
        AddUser(name="captain", granted=["bridge"], password=PASSWORD),
        Embark(people=["ann", "bob"]),
        *(Enrol(node=name) for name in "abc"),
        Assign(wearers={"a": "ann", "b": "bob"}),
    )


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with crewed(tmp_path_factory.mktemp("ship")) as ship, serving(ship) as process:
        yield ship, process


def send_record(badge, node, sequence):
    record = struct.pack(records.RECORD_FORMAT, records.SYMPTOMS, 0, 1, 0, 0, sequence, bytes(8))
    assert badge.say(f"node/{node}/records", records.pack_batch(b"install1", 1, sequence, record))


def stored(ship):
    return batches.totals(ship.db)["records_stored"]


def tell_risk(ship, badge, node):
    assignment, _ = fleet.holders(ship.db, 2**40)[node]
    state = {"probability": 0.9, "assignment": assignment, "time": int(time.time())}
    assert badge.say(f"node/{node}/state/covid19", json.dumps(state), retain=True)


def test_it_says_where_it_listens_and_refuses_to_run_twice(running, pratique):
    ship, process = running
    assert f"listens on {HOST}:{ship.broker.port}" in process.said()
    assert "already running" in pratique("serve", "--ship", ship.folder, exit_code=2).stderr
    assert is_let_in(ship, "captain")


def first_line(ship, program, source, **environment):
    command = [program, "-c", source.replace("8883", str(ship.broker.port))]
    environment = os.environ | {"PASSWORD": PASSWORD} | environment
    with subprocess.Popen(
        command, cwd=ship.folder, env=environment, stdout=subprocess.PIPE
    ) as subscriber:
        try:
            return json.loads(subscriber.stdout.readline())
        finally:
            subscriber.kill()


def test_the_manuals_mosquitto_sub_works(running):
    path = f"{find_program('mosquitto').parents[1] / 'bin'}:{os.environ['PATH']}"
    if not shutil.which("mosquitto_sub", path=path):
        pytest.skip("Mosquitto is installed without its clients (Debian's mosquitto-clients)")
    (line,) = re.findall(r"^mosquitto_sub .*", MANUAL, re.MULTILINE)
    assert first_line(running[0], "sh", f"exec {line} -C 1", PATH=path)["population"] == 2


def test_the_manuals_python_subscriber_works(running):
    (script,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    assert first_line(running[0], sys.executable, script) == 0
    assert len(script.splitlines()) <= 10


def test_accounts_follow_the_commands_while_it_runs(running):
    ship, _ = running
    do(ship, Enrol(node="late"), AddUser(name="mate", granted=["bridge"], password=PASSWORD))
    eventually(lambda: is_let_in(ship, "late"))
    with Visitor(ship, "mate") as mate, Visitor(ship, "late") as bystander:
        do(ship, SetPassword(name="mate", password="another long one"))
        eventually(lambda: mate.dropped)
        with Visitor(ship, "mate", "another long one") as again:
            assert again.refusal is None
            do(ship, RemoveUser(name="mate"))
            eventually(lambda: again.dropped)
        assert not is_let_in(ship, "mate", "another long one")
        assert bystander.say("node/late/online", HAIL)
    eventually(lambda: [n for n in list_nodes(ship, 0) if n["node"] == "late" and n["last_heard"]])
    (late,) = (node for node in list_nodes(ship, 0) if node["node"] == "late")
    assert (late["battery_mv"], late["backlog"], late["version"]) == (3900, 7, "0.1.0")


def test_the_broker_forgets_a_wearers_risk_when_the_badge_is_handed_in(running):
    ship, _ = running
    do(ship, AddUser(name="doc", granted=["medical", "technician"], password=PASSWORD))
    eventually(lambda: is_let_in(ship, "doc"))
    for node in "ab":
        with Visitor(ship, node) as badge:
            tell_risk(ship, badge, node)
    eventually(lambda: ship.db.execute("SELECT count(*) FROM risk_states").fetchone() == (2,))
    do(ship, Assign(wearers={"a": None}))
    eventually(lambda: "node/a/state/covid19" not in retained(ship, "doc"))
    assert "node/b/state/covid19" in retained(ship, "doc")


def test_a_revoked_node_is_thrown_off_and_not_even_its_last_will_remains(running):
    ship, _ = running
    do(ship, Enrol(node="lost"), AddUser(name="tech", granted=["technician"], password=PASSWORD))
    eventually(lambda: is_let_in(ship, "lost"))
    password = node_kit(ship, "lost").settings["password"]
    with Visitor(ship, "lost", will="node/lost/online") as badge:
        badge.say("node/lost/online", HAIL, retain=True)
        do(ship, Revoke(nodes=["lost"]))
        eventually(lambda: badge.dropped)
    eventually(lambda: "node/lost/online" not in retained(ship, "tech"))
    assert not is_let_in(ship, "lost", password)


def test_a_node_that_floods_is_thrown_off_and_named_and_the_others_are_heard(running):
    ship, _ = running
    do(ship, Enrol(node="loud"), Enrol(node="sound"))
    eventually(lambda: is_let_in(ship, "loud"))
    with Visitor(ship, "sound").listen() as bystander, Visitor(ship, "loud") as broken:
        broken.flood("node/loud/records", bytes(250_000), 40)
        eventually(lambda: broken.dropped)
        assert not is_let_in(ship, "loud")
        send_record(bystander, "sound", 0)
        eventually(lambda: bystander.payloads("node/sound/ack"))
        assert any(key.startswith("over-limit/loud/") for key in alerts.known_keys(ship.db))


def test_a_locked_database_is_waited_out_with_nothing_acknowledged(running):
    ship, process = running
    before = stored(ship)
    with Visitor(ship, "a").listen() as badge:
        with writing(ship.db):
            send_record(badge, "a", 0)
            eventually(lambda: "database is locked" in process.said())
            assert not badge.payloads("node/a/ack")
        eventually(lambda: badge.payloads("node/a/ack"))
    assert stored(ship) == before + 1


def test_a_full_disk_is_announced_and_ridden_out(running):
    ship, process = running
    before, limits = stored(ship), resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    with Visitor(ship, "b").listen() as badge, Visitor(ship, "captain").listen() as captain:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1024, limits[1]))
        send_record(badge, "b", 0)
        eventually(captain.alerts)
        send_record(badge, "b", 1)
        assert "disk is full" in process.said()
        assert (stored(ship), badge.payloads("node/b/ack")) == (before, [])
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
        eventually(lambda: "disk_recovered" in captain.alerts())
        assert captain.alerts() == ["disk_full", "disk_recovered"]
        eventually(lambda: len(badge.payloads("node/b/ack")) == 2)
        assert stored(ship) == before + 2
    assert any(key.startswith("disk_full/") for key in alerts.known_keys(ship.db))


def test_a_broker_that_dies_is_replaced_and_told_everything_again(running):
    ship, process = running
    os.kill(process.broker_pid(), signal.SIGKILL)
    eventually(lambda: "runs again" in process.said())
    eventually(lambda: "crew/covid19" in retained(ship, "captain"))
    with Visitor(ship, "c").listen() as badge:
        send_record(badge, "c", 0)
        eventually(lambda: badge.payloads("node/c/ack"))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_reports_to_systemd_and_stops_cleanly(tmp_path, stop):
    with ExitStack() as stack:
        systemd = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        systemd.bind(f"\0pratique-test-{os.getpid()}")
        systemd.settimeout(PATIENCE_S)
        ship = stack.enter_context(new_ship(tmp_path))
        process = stack.enter_context(serving(ship, NOTIFY_SOCKET=f"@pratique-test-{os.getpid()}"))
        heard = []
        while "READY=1" not in heard:
            heard += systemd.recv(1000).decode().splitlines()
        assert heard[-3:] == ["WATCHDOG=1", "STATUS=running", "READY=1"]
        process.send_signal(stop)
        while b"STOPPING=1" not in systemd.recv(1000):
            pass
        assert process.wait(PATIENCE_S) == 0
        assert "Traceback" not in process.said()
        with pytest.raises(ProcessLookupError):
            os.kill(process.broker_pid(), 0)


def test_a_signal_to_all_its_processes_at_once_is_no_failure(tmp_path):
    def is_dead(pid):
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()

    with new_ship(tmp_path) as ship, serving(ship) as process:
        eventually(lambda: "There is no user" in process.said())
        before = process.said()
        process.send_signal(signal.SIGSTOP)  # so that the others are gone before it looks
        for child in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
            os.kill(int(child), signal.SIGTERM)
        eventually(lambda: is_dead(process.broker_pid()))
        time.sleep(0.5)  # it is then due to look
        process.terminate()
        process.send_signal(signal.SIGCONT)
        assert process.wait(PATIENCE_S) == 0
        assert process.said().removeprefix(before).strip() == "Stopped."


def test_another_broker_is_swept_of_a_node_revoked_while_the_gateway_was_down(tmp_path):
    """And the gateway comes back with its clock a week behind its records."""
    with crewed(tmp_path) as first, broker_of(first) as broker, Visitor(first, "a") as badge:
        tell_risk(first, badge, "a")
        badge.say("node/a/online", HAIL, retain=True)
        with Visitor(first, "gateway") as earlier:
            earlier.say("node/a/belief/covid19", retain=True)
        do(first, Revoke(nodes=["a"]), now=(newest := int(time.time()) + 7 * 86400))
        with (tmp_path / "pratique.toml").open("a") as settings:
            settings.write(f'host = "{HOST}"\n')
        with (
            Ship(tmp_path) as ship,
            Visitor(ship, "captain").listen() as captain,
            serving(ship, "--broker-port", str(broker.process.port)) as process,
            Visitor(ship, "b").listen() as other,
        ):
            eventually(lambda: "clock_behind" in captain.alerts())
            other.say("node/b/online", HAIL)
            answer, *_ = eventually(lambda: other.payloads("node/b/time"))
            assert json.loads(answer)["time"] >= newest
            send_record(badge, "a", 0)
            send_record(other, "b", 0)
            eventually(lambda: other.payloads("node/b/ack"))
            assert stored(ship) == 1
            assert "reload the broker" in process.said()
            process.terminate()
            eventually(lambda: b'{"online":false}' in captain.payloads("gateway/online"))
        assert retained(first, "gateway", "pratique/test/node/a/#") == set()
        assert badge.listen().listen("nothing").topics() == {"gateway/online"}
