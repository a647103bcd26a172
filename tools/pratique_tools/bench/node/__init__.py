"""A badge's day among 200 neighbours: what `badge flash` installs, on 32-bit MicroPython."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from subprocess import PIPE, STDOUT
from typing import Any

from pratique_core.adverts import CrewKey
from pratique_core.identifiers import IDENTIFIER_BYTES, INTERVAL_S
from pratique_core.records import RECORD_BYTES, sequence_span
from pratique_core.topics import model_name
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Action, Actor, perform
from pratique_gateway.actions.crew import Embark, SetDetails
from pratique_gateway.actions.medical import RecordTest
from pratique_gateway.broker.access import GATEWAY
from pratique_gateway.broker.mosquitto import HOST
from pratique_gateway.broker.settings import BrokerSettings
from pratique_gateway.broker.supervisor import ShipBroker
from pratique_gateway.clock import DAY_S
from pratique_gateway.disease.badge_network import compile_badge_model
from pratique_gateway.errors import UnavailableError
from pratique_gateway.estimates import estimator
from pratique_gateway.link.gateway import Gateway
from pratique_gateway.link.mqtt import Login
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.views.technician.fleet import accounts, node_kit
from pratique_tools.bench.result import Result
from pratique_tools.flashing.boards import load_board
from pratique_tools.flashing.code import architecture_of, compile_module, machine_code_bytes
from pratique_tools.flashing.install import Folder, install
from pratique_tools.simulator import hardware

HEAP_KB = 96
_NEIGHBOURS = 200
_NEAR = 12  # outside meals, which makes the records of a busy badge
_START = 20_454 * DAY_S + DAY_S // 2  # at noon, so that a midnight passes
_PATIENCE_S = 900
_ASKS = b"news?\n"
# An ESP32-C3 awake with its radio off, and any ESP32 with it on. See docs/installing/hardware.md.
_IDLE_MA, _RADIO_MA = 20, 100


class OutOfHeap(Exception):
    """The message is the badge's last words."""


def run() -> list[Result]:
    command = micropython32()
    for heap_kb in range(HEAP_KB, 2 * HEAP_KB, 4):
        try:
            day = live(command, heap_kb)
            break
        except OutOfHeap as error:
            trouble = error
    else:
        raise UnavailableError(f"The badge did not get through its day: {trouble}")
    radio_h = (day["listened_s"] + day["wifi_s"]) / 3600
    hours = 1000 * 24 / (_RADIO_MA * radio_h + _IDLE_MA * (24 - radio_h))
    budgets = [
        ("heap in which a day ran, code and model included", heap_kb, HEAP_KB, "KB"),
        ("most heap held between turns", day["held"] / 1024, HEAP_KB, "KB"),
        # The unix port and an ESP32 keep it outside the heap. A Pico W does not.
        ("machine code, apart", machine_code_bytes("rv32imc") / 1024, 8, "KB"),
        ("TLS buffers, apart", day["tls"] / 1024, 64, "KB"),
        (f"allocated in {day['sightings']:,} sightings", day["allocated"], 0, "bytes"),
        (f"sent for {day['records']:,} records, with TLS", day["sent"] / 1024, 256, "KB a day"),
        # 128 blocks of 100,000 cycles, over ten years.
        ("flash erases", day["erases"], 3500, "blocks a day"),
        ("Bluetooth listening", day["listened_s"] / 60, 180, "minutes a day"),
        ("Wi-Fi on", day["wifi_s"] / 60, 30, "minutes a day"),
    ]
    return [
        Result(f"node: {name}", ours, most, unit, most / ours if ours else 1, 1)
        for name, ours, most, unit in budgets
    ] + [Result("node: ESP32-C3 on 1,000 mAh, estimated", hours, 24, "hours", hours / 24, 1)]


def micropython32() -> list[str]:
    for place in (Path(sys.prefix) / "micropython32" / "micropython", shutil.which("micropython")):
        if place and Path(place).exists() and _ask([str(place)], "sys.maxsize") < 2**32:
            return [str(place)]
    raise UnavailableError(
        "The node benchmark needs a 32-bit MicroPython, and there is none on PATH or in this "
        "environment. A 64-bit heap says nothing about a board's, so nothing was measured. "
        "On Debian x86-64, .ci/install-micropython32 installs one."
    )


def _ask(command: list[str], expression: str) -> int:
    return int(subprocess.check_output([*command, "-c", f"import sys; print({expression})"]))


def live(
    command: list[str],
    heap_kb: int,
    seconds: int = DAY_S,
    diseases: Sequence[str] = ("covid19",),
    is_full: bool = False,
) -> dict[str, Any]:
    """Raises OutOfHeap unless the badge ends on the right models, and no record is missing.

    If `is_full`, it leaves the Wi-Fi's range as the first meal begins, with a full outbox, and is
    back for the second half.
    """
    architecture = architecture_of(_ask(command, "sys.implementation._mpy"))
    broker = BrokerSettings.model_validate({"listen": HOST, "port": 0})
    settings = Settings(name="bench", diseases=list(diseases), broker=broker)
    with (
        tempfile.TemporaryDirectory(prefix="pratique-bench-") as scratch,
        Ship.create(Path(scratch) / "ship", settings) as ship,
    ):
        actions = [Embark(people=["ann"]), Enrol(node="badge-1")]
        perform(ship, [*actions, Assign(wearers={"badge-1": "ann"})], Actor("bench"), _START)
        ship.broker.admit(ship.profiles, accounts(ship.db))
        with ShipBroker(ship.broker, 0):
            folder = Path(scratch) / "board"
            button = _prepare(ship, folder, architecture, seconds)
            plan = (heap_kb * 1024, seconds, _NEIGHBOURS, _NEAR, button, int(is_full))
            start = [*command, "-X", "heapsize=224k", "-c", "import device", *map(str, plan)]
            day = _serve(ship, start, folder)
        bodies = [body for (body,) in ship.db.execute("SELECT records FROM batches")]
        stored = sum(map(sequence_span, bodies))
        day["folded"] = stored - sum(map(len, bodies)) // RECORD_BYTES
        wanted = {model_name(compile_badge_model(p, True).blob) for p in ship.profiles.values()}
    if day["troubles"] or set(day["models"]) != wanted or stored < day["records"]:
        raise OutOfHeap(f"{stored} of {day['records']} records, {day['models']}, {day['troubles']}")
    return day


def _prepare(ship: Ship, folder: Path, architecture: str, seconds: int) -> int:
    """Returns the pin of a symptom's button."""
    board = load_board("esp32-c3")
    settings, ca = node_kit(ship, "badge-1")
    wifi = {"wifi_ssid": hardware.wlan.ssid, "wifi_password": hardware.wlan.password}
    install(Folder(folder), settings | board.settings() | wifi, ca, architecture)
    for script in (Path(hardware.__file__), Path(__file__).with_name("device.py")):
        code = compile_module(script.read_text("utf-8"), script.stem, architecture)
        (folder / "lib" / f"{script.stem}.mpy").write_bytes(code)
    key, rng = CrewKey(settings["crew_key"].encode()), Random(0)
    count = _NEIGHBOURS * (seconds // INTERVAL_S + 2)
    adverts = (key.build_advert(rng.randbytes(IDENTIFIER_BYTES), 0, False) for _ in range(count))
    (folder / "adverts").write_bytes(b"".join(adverts))
    return board.buttons["unwell"]


def _visit_sick_bay(ship: Ship, now: int) -> None:
    """The wearer's briefings grow by a test and an estimate, and name another model."""
    actions: list[Action] = [SetDetails(person="ann", details={"vaccinated": "yes"})]
    actions += [RecordTest(people=["ann"], result="negative", disease=d) for d in ship.profiles]
    perform(ship, actions, Actor("bench"), now)
    for disease in ship.profiles:
        estimator.refresh(ship, disease, ship.clock().day(now), now)


def _serve(ship: Ship, command: list[str], folder: Path) -> dict[str, Any]:
    """The gateway keeps the badge's time, which the badge prints whenever its Wi-Fi is on."""
    now, said = _START, b""
    login = Login(GATEWAY, ship.broker.gateway_password(), ship.broker.client_context())
    environment = os.environ | {"MICROPYPATH": f":{folder / 'lib'}"}
    give_up = time.monotonic() + _PATIENCE_S
    with Gateway(ship, (HOST, ship.broker.port), lambda: now, login) as gateway:
        while not gateway.link.ready and time.monotonic() < give_up:
            gateway.exchange(0.01)
        gateway.refresh()
        gateway.exchange(0.2)
        with subprocess.Popen(
            command, bufsize=0, cwd=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=STDOUT
        ) as badge:
            assert badge.stdin
            assert badge.stdout
            os.set_blocking(badge.stdout.fileno(), False)
            try:
                while badge.poll() is None and time.monotonic() < give_up:
                    said += badge.stdout.read() or b""
                    asks, said = said.endswith(_ASKS), said.removesuffix(_ASKS)
                    last = said[-20:].split()[-1:]
                    now = _START + int(last[0]) if last and last[0].isdigit() else now
                    if asks:
                        _visit_sick_bay(ship, now)
                        gateway.refresh()
                        gateway.exchange(0.2)
                        badge.stdin.write(b"\n")
                    gateway.exchange(0.005)
            finally:
                badge.kill()
            said += badge.stdout.read() or b""
    lines = [line for line in said.decode(errors="replace").splitlines() if not line.isdigit()]
    if badge.returncode:
        raise OutOfHeap(" ".join(lines))
    return json.loads(lines[-1])
