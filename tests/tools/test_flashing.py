"""`badge flash` and `badge check`: real mpremote, mpy-cross and MicroPython, on a pty."""

import json
import os
import struct
import subprocess
import threading
import tomllib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from typer.testing import CliRunner

from boards import on_a_cable, with_hardware
from pratique_core.adverts import CrewKey
from pratique_gateway.actions.badges import Enrol, Revoke
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.views.technician.fleet import list_nodes
from pratique_node import VERSION
from pratique_node.settings import Settings
from pratique_tools.cli.main import app
from pratique_tools.flashing import image
from pratique_tools.flashing.boards import built_in_boards, load_board
from pratique_tools.flashing.code import architecture_of, compiled_files, source_files
from pratique_tools.micropython import micropython_command
from served import HOST, do, eventually, is_let_in, new_ship, serving

ROOT = Path(__file__).parents[2]
PACKAGE = json.loads((ROOT / "package.json").read_text())
UF2 = b"UF2\nWQ]\x9e" + bytes(20) + struct.pack("<I", 0xE48BFF56) + bytes(480)


def espressif_image(chip_id, offset):
    header = b"\xe9" + bytes(11) + struct.pack("<H", chip_id)
    return header.ljust(0x8000 - offset, b"\xff") + b"\xaa\x50" + bytes(30)


def invoke(*arguments, password="sea and sky"):
    return CliRunner().invoke(app, list(map(str, arguments)), input=password + "\n")


def flash(ship, *arguments, **more):
    done = invoke("badge", "flash", "--ship", ship.folder, *arguments, **more)
    if done.exception:
        raise done.exception


def check(port, seconds):
    done = invoke("badge", "check", "--port", port, "--seconds", seconds, "--json")
    assert done.stdout, done.exception
    report = json.loads(done.stdout)
    failed = {step["step"]: step["detail"] for step in report["steps"] if not step["ok"]}
    assert isinstance(done.exception, UnavailableError) == bool(failed) == (not report["ok"])
    return failed, report


def rewrite(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def ship(tmp_path):
    with new_ship(tmp_path / "ship", Enrol(node="a"), Enrol(node="b"), port=8883) as made:
        yield made


def test_a_flashed_board_reaches_the_gateway_and_check_names_each_step_that_fails(tmp_path):
    with new_ship(tmp_path / "ship", Enrol(node="a"), Enrol(node="b")) as ship:
        mate = CrewKey(ship.broker.crew_key().encode()).build_advert(bytes(16), 0, False)
        with serving(ship), on_a_cable(tmp_path, mate) as (port, files):
            with pytest.raises(UnavailableError, match="has no node"):
                raise invoke("badge", "check", "--port", port).exception
            flash(ship, "a", "--port", port, "--wifi", "ship")
            assert eventually(lambda: list_nodes(ship, 2**32)[0]["version"]) == VERSION

            failed, report = check(port, 12)
            assert not failed
            assert [step["step"] for step in report["steps"]][-3:] == ["wifi", "broker", "gateway"]
            assert [(n["dbm"], n["offset_db"]) for n in report["neighbours"]] == [(-70, -12)]

            rewrite(files / "settings.json", wifi_password="wrong", buttons={"temperature": 1})
            rewrite(files / "settings.json", i2c={"sda": 2, "scl": 3})
            failed, _ = check(port, 2)
            assert list(failed) == ["thermometer", "wifi"]
            assert "Check the password" in failed["wifi"]

            rewrite(files / "settings.json", wifi_password="sea and sky", buttons={})
            password = json.loads((files / "settings.json").read_text())["password"]
            do(ship, Revoke(nodes=["a"]))
            eventually(lambda: not is_let_in(ship, "a", password))
            assert "revoked" in check(port, 6)[0]["broker"]

            with pytest.raises(InputError, match="holds node a of ship test"):
                flash(ship, "b", "--port", port, "--wifi", "ship")
            with pytest.raises(InputError, match="is no rp2040"):
                flash(ship, "b", "--port", port, "--wifi", "ship", "--board", "pico-w")
            (files / "lib/pratique_node/check.mpy").unlink()
            assert list(check(port, 1)[0]) == ["firmware"]


def test_a_folder_is_private_and_only_its_own_node_inherits_its_records(ship, tmp_path):
    folder = tmp_path / "kit"
    flash(ship, "a", "--to", folder, "--board", "pico-w", "--wifi", "Señal", password='p"ä\\ss 123')
    settings = json.loads((folder / "settings.json").read_bytes())
    assert (settings["wifi_ssid"], settings["wifi_password"]) == ("Señal", 'p"ä\\ss 123')
    assert settings["buttons"] == load_board("pico-w").buttons
    assert not any(path.stat().st_mode & 0o77 for path in (folder, folder / "settings.json"))
    (folder / "data").mkdir()
    (folder / "data" / "1").write_bytes(b"records")
    flash(ship, "a", "--to", folder)
    assert (folder / "data" / "1").exists()
    flash(ship, "b", "--to", folder, "--erase")
    assert not (folder / "data").exists()


def test_the_crew_key_is_one_secret_for_a_ship_and_has_no_default(ship, tmp_path):
    with new_ship(tmp_path / "namesake", Enrol(node="a"), port=8883) as other:
        kits = []
        for number, (each, node) in enumerate([(ship, "a"), (ship, "b"), (other, "a")]):
            flash(each, node, "--to", tmp_path / str(number))
            kits.append(json.loads((tmp_path / str(number) / "settings.json").read_text()))
    ours, again, theirs = (kit.pop("crew_key") for kit in kits)
    assert ours == again != theirs
    assert len(bytes.fromhex(ours)) == 16
    with pytest.raises(KeyError, match="crew_key"):
        Settings(kits[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a", "--port"),
        ("nobody --to kit", "not enrolled"),
        ("a --to ship", "other files"),
        ("a --port none", "--wifi"),
        ("a --port none --wifi ship", "Cannot open none"),
        (f"a --to kit --wifi {'x' * 33}", "wifi_ssid"),
        ("a --to kit --board esp8266", "esp32-c3"),
        ("a --to kit --board twice.toml", "pin 4 is used twice"),
        ("a --to kit --board sneeze.toml", "no button is called sneeze"),
        ("a --to kit --board fast.toml", "80 or 160 MHz"),
        ("a --port none --wifi ship --image twice.toml", "not a firmware image"),
        ("a --port none --wifi ship --image app.bin", "not a firmware image"),
        ("a --port none --wifi ship --image pico.uf2", "BOOTSEL"),
        ("a --port none --wifi ship --image pico.uf2 --board esp32", "is for the rp2040"),
    ],
)
def test_bad_input_is_refused_by_its_cause(ship, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("twice.toml").write_text("led = 4\nbuttons.cough = 4")
    Path("sneeze.toml").write_text("buttons.sneeze = 4")
    Path("fast.toml").write_text('chip = "esp32c3"\ncpu_mhz = 240')
    Path("pico.uf2").write_bytes(UF2)
    Path("app.bin").write_bytes(espressif_image(5, 0)[:0x100].ljust(0x9000))
    with pytest.raises(InputError, match=cause):
        flash(ship, *arguments.split())
    assert not Path("kit").exists()


def test_a_uf2_image_is_copied_to_the_picos_drive(tmp_path):
    (tmp_path / "pico.uf2").write_bytes(UF2)
    (drive := tmp_path / "RPI-RP2").mkdir()
    (drive / "INFO_UF2.TXT").touch()
    image.write_image(tmp_path / "pico.uf2", "unused", drive)
    assert (drive / "pico.uf2").read_bytes() == UF2


@pytest.mark.parametrize("chip", ["esp32", "esp32c3", "esp32s3"])
def test_an_image_is_recognised_as_esptool_would(tmp_path, chip):
    from esptool.targets import CHIP_DEFS

    theirs = CHIP_DEFS[chip]
    content = espressif_image(theirs.IMAGE_CHIP_ID, theirs.BOOTLOADER_FLASH_OFFSET)
    (tmp_path / "a.bin").write_bytes(content)
    assert image.chip_of(tmp_path / "a.bin") == chip


def test_esptool_takes_our_arguments_and_its_failure_is_passed_on(tmp_path):
    (tmp_path / "a.bin").write_bytes(espressif_image(0, 0x1000))
    with pytest.raises(UnavailableError, match=r"(?i)could not open"):
        image.write_image(tmp_path / "a.bin", str(tmp_path / "unplugged"), None)


@pytest.mark.parametrize("architecture", ["xtensawin", "rv32imc", "armv6m"])
def test_the_firmware_compiles_for_every_board(architecture):
    header = compiled_files(architecture)["pratique_node/model.mpy"]
    assert architecture_of(header[1] | header[2] << 8) == architecture


def test_an_old_micropython_is_refused_in_words():
    with pytest.raises(InputError, match="or later"):
        architecture_of(0x2A06)


def test_every_built_in_board_is_in_the_manual_with_its_pins():
    manual = (ROOT / "docs/installing/hardware.md").read_text()
    for name in set(built_in_boards()) - {"bare"}:
        board = load_board(name)
        pins = [*board.buttons.values(), board.led, board.i2c.sda, board.i2c.scl]
        pins += [board.battery.pin, board.battery.charger_pin]
        assert f"| `{name}` | {' | '.join(map(str, pins))} |" in manual


def test_every_test_that_the_manual_names_for_a_field_failure_exists():
    manual = (ROOT / "docs/developing/field-failures.md").read_text()
    rows = manual.split("|---|---|\n")[1].splitlines()
    assert len(rows) == 20
    for row in rows:
        named = row.split("`tests/")[1:]
        assert named
        for text in named:
            path, test = text.partition("`")[0].split("::")
            assert f"def {test}(" in (ROOT / "tests" / path).read_text()


def test_the_mip_package_is_complete_and_installs(tmp_path):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert PACKAGE["version"] == VERSION == version
    assert {target: ROOT / url for target, url in PACKAGE["urls"]} == source_files()
    names = [path[:-3].removesuffix("/__init__").replace("/", ".") for path in source_files()]
    with HTTPServer((HOST, 0), partial(SimpleHTTPRequestHandler, directory=ROOT)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        script = f"""
import mip
mip.install("http://{HOST}:{server.server_port}/package.json", target="lib")
import hardware
hardware.fit()
for name in {names}:
    __import__(name)
"""
        with_hardware(tmp_path)
        try:
            subprocess.run(
                [*micropython_command(), "-c", script],
                cwd=tmp_path,
                env=os.environ | {"MICROPYPATH": ":.frozen:lib"},
                check=True,
            )
        finally:
            server.shutdown()
