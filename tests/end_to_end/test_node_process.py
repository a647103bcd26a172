"""Real processes: nodes, Mosquitto with TLS, and `pratique serve`."""

import os
import signal
import struct
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from boards import with_hardware
from pratique_core import records
from pratique_core.adverts import CrewKey
from pratique_gateway.actions.badges import Enrol
from pratique_gateway.errors import InputError
from pratique_gateway.store import batches
from pratique_gateway.views.technician.fleet import list_nodes, node_kit
from pratique_node.flash import Flash
from pratique_node.journal import Journal
from pratique_tools.cli.main import app
from pratique_tools.flashing.install import Folder, install
from pratique_tools.micropython import micropython_command, micropython_environment
from pratique_tools.simulator.audit import audit
from pratique_tools.simulator.esp_at import format_sighting
from served import eventually, new_ship, serving

# Its clock runs fast, so that it soon tries again. It makes records until told to stop.
BUSY_NODE = """
import os
from pratique_node.main import run
def rest(loop):
    outbox = loop.node.outbox
    if "enough" not in os.listdir("..") and outbox.backlog < 100:
        outbox.add_contact(os.urandom(8), loop.now, 20, 20, 20, -70)
        outbox.seal()
    wait(0.01)
    clock.advance(100)
    return True
run(".", rest)
"""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def kit(ship, name, folder, **more):
    settings, ca = node_kit(ship, name)
    install(Folder(folder), settings | more, ca, None)
    return folder


def stored(ship):
    return batches.totals(ship.db)["records_stored"]


def on_flash(folder):
    """Acknowledged records stay there too, as long as there is room."""
    journal = Journal(Flash(str(folder / "data")), 100)
    assert journal.segments[0] == 1
    return Counter(
        ((folder.name, installation, boot), fields)
        for segment in journal.segments
        for _, (installation, boot, _, body) in journal.batches(segment)
        for fields in struct.iter_unpack("<BbHHHIQ", body)
    )


def test_whichever_process_is_killed_every_record_on_flash_is_stored_exactly_once(tmp_path):
    command = [*micropython_command(), "-c", with_hardware(tmp_path) + BUSY_NODE]
    with (
        new_ship(tmp_path / "ship", Enrol(node="a"), Enrol(node="b")) as ship,
        ExitStack() as stack,
    ):

        def start(name):
            process = running(command, cwd=tmp_path / name, env=micropython_environment())
            return stack.enter_context(process)

        def kill_in_mid_stream(pid):
            before = stored(ship)
            eventually(lambda: stored(ship) > before + 20)
            os.kill(pid, signal.SIGKILL)

        gateway = stack.enter_context(serving(ship))
        folders = [kit(ship, name, tmp_path / name, mains=True) for name in "ab"]
        nodes = {name: start(name) for name in "ab"}
        for name in "abab":
            kill_in_mid_stream(nodes[name].pid)
            nodes[name].wait()
            nodes[name] = start(name)
        kill_in_mid_stream(gateway.broker_pid())
        eventually(lambda: "runs again" in gateway.said())
        kill_in_mid_stream(gateway.pid)
        gateway.wait()
        stack.enter_context(serving(ship))
        before = stored(ship)
        eventually(lambda: stored(ship) > before + 20)
        (tmp_path / "enough").touch()

        def account():
            """From a copy, since reading a journal writes its marks."""
            written = Counter()
            for folder in folders:
                copy = tmp_path / "copy" / folder.name / "data"
                copy.mkdir(parents=True, exist_ok=True)
                for segment in (folder / "data").glob("[0-9]*"):
                    (copy / segment.name).write_bytes(segment.read_bytes())
                written += on_flash(copy.parent)
            return written

        def once_delivered():
            written = account()
            return written if audit(written, ship.db).passed else None

        written = eventually(once_delivered)
        assert written.total() > 150
        assert len({boot for boot, _ in written}) >= 4


def test_a_pi_hears_through_its_adapter_and_saves_what_it_has_when_stopped(tmp_path, pratique):
    scanner, device = os.openpty()
    os.set_blocking(scanner, False)
    with new_ship(tmp_path / "ship", Enrol(node="bay", role="bay")) as ship, serving(ship):
        folder = kit(ship, "bay", tmp_path / "bay")
        advert = CrewKey(ship.broker.crew_key().encode()).build_advert(bytes(16), 0, False)
        arguments = ["node", str(folder), "--port", os.ttyname(device), "--radio", "esp-at"]

        def has_begun_to_scan():
            with suppress(BlockingIOError):
                said = os.read(scanner, 100)
                os.write(scanner, b"OK\r\nready\r\n" if b"AT+RST" in said else b"OK\r\n")
                return b"AT+BLESCAN=" in said

        with running([Path(sys.executable).with_name("pratique"), *arguments]) as node:
            eventually(has_begun_to_scan)
            os.write(scanner, format_sighting(advert, -60))
            eventually(lambda: list_nodes(ship, 0)[0]["state"] == "online")
            assert "already running" in pratique(*arguments, exit_code=2).stderr
            node.terminate()
            assert node.wait() == 0
        assert records.CONTACT in {fields[0] for _, fields in on_flash(folder)}
        unit = CliRunner().invoke(app, [*arguments, "--unit"]).stdout
        assert f'"node" "{folder}" "--port"' in unit
        assert "WatchdogSec" in unit
    os.close(scanner)
    os.close(device)


def test_a_folder_with_no_node_says_how_to_make_one(tmp_path):
    with pytest.raises(InputError, match="badge flash NODE --to"):
        raise CliRunner().invoke(app, ["node", str(tmp_path), "--port", "none"]).exception
