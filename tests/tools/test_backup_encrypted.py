"""A backup outside the ship's folder is an age file, and one of release 0.1.0 still restores."""

import io
import json
import lzma
import os
import pty
import subprocess
import sys
import termios
import zipfile
from pathlib import Path

import pyrage
import pytest
from age_rt import CHUNK_SIZE

from office import Office
from pratique_gateway.actions.users import verify
from pratique_gateway.ship import Ship
from pratique_gateway.store import archive
from pratique_gateway.store.encryption import Encrypting
from served import eventually

PASSPHRASE = "fünf tall ships"
OLD_BACKUP = Path(__file__).with_name("backups") / "made-by-0.1.0.zip.xz"


@pytest.fixture
def office(tmp_path, monkeypatch):
    monkeypatch.delenv("PRATIQUE_PASSPHRASE", raising=False)
    (tmp_path / "usb").mkdir()
    office = Office(tmp_path / "ship")
    office.run("record embark Zebedee bob --on 2026-03-01")
    return office


def test_with_no_passphrase_only_the_ships_folder_or_plain_will_do(office, tmp_path):
    (office.folder / "link").symlink_to(tmp_path / "usb")
    for target in ("usb", "usb/b.zip", "ship/../usb", "ship/link"):
        said = office.refusal(f"backup {tmp_path}/{target}")
        assert "PRATIQUE_PASSPHRASE" in said
        assert "--plain" in said
    assert list((tmp_path / "usb").iterdir()) == []
    for line in ("backup", f"backup {office.folder}/b.zip", f"backup {tmp_path}/usb --plain"):
        made = json.loads(office.run(f"{line} --json"))
        assert (made["encrypted"], zipfile.is_zipfile(made["path"])) == (False, True)


def test_nothing_clear_reaches_the_target_and_only_the_passphrase_restores_it(
    office, tmp_path, monkeypatch
):
    on_target, write = [], archive.write

    def watched(*arguments):
        write(*arguments)
        on_target.extend(p.read_bytes() for p in (tmp_path / "usb").rglob("*") if p.is_file())

    monkeypatch.setattr(archive, "write", watched)
    monkeypatch.setenv("PRATIQUE_PASSPHRASE", PASSPHRASE)
    office.run(f"backup {tmp_path}/usb")
    (saved,) = (tmp_path / "usb").iterdir()
    assert saved.name.endswith(".zip.age")
    assert on_target == [saved.read_bytes()]
    assert b"Zebedee" not in on_target[0]
    assert not list(office.folder.glob(".pratique-*"))

    again = f"restore {saved} --ship {tmp_path}/new"
    monkeypatch.setenv("PRATIQUE_PASSPHRASE", "another")
    assert "passphrase does not open" in office.refusal(again)
    monkeypatch.setenv("PRATIQUE_PASSPHRASE", "")
    assert "PRATIQUE_PASSPHRASE" in office.refusal(again)
    monkeypatch.setenv("PRATIQUE_PASSPHRASE", PASSPHRASE)
    saved.write_bytes(on_target[0][:-1])
    assert office.refusal(again) == f"{saved} is damaged."
    assert not (tmp_path / "new").exists()
    saved.write_bytes(on_target[0])
    office.run(again)
    assert office.status("population", options=f"--ship {tmp_path}/new") == (2,)


def test_another_implementation_of_age_opens_a_file_that_ends_on_a_whole_chunk():
    file, content = io.BytesIO(), bytes(range(256)) * (2 * CHUNK_SIZE // 256)
    stream = Encrypting(file, PASSPHRASE)
    stream.write(content[:100])
    stream.write(content[100:])
    stream.finish()
    assert pyrage.passphrase.decrypt(file.getvalue(), PASSPHRASE) == content


def test_a_terminal_is_asked_twice_and_a_slip_writes_nothing(office, tmp_path):
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("pratique"), "backup", tmp_path / "usb"]
    with subprocess.Popen(
        command, cwd=office.folder, stdin=theirs, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        said = b""
        for nth, answer in enumerate([b"one\n", b"another\n", None], 1):
            while said.count(b"Passphrase:") + said.count(b"confirmation:") < nth:
                said += (more := process.stderr.read1())
                assert more, said
            # Whatever is typed before the echo goes off is thrown away.
            eventually(lambda: not termios.tcgetattr(theirs)[3] & termios.ECHO)
            os.write(ours, answer or b"\x04")
    os.close(ours)
    os.close(theirs)
    assert b"do not match" in said
    assert list((tmp_path / "usb").iterdir()) == []


def test_a_backup_that_release_0_1_0_made_restores_whole(office, tmp_path):
    (saved := tmp_path / "old.zip").write_bytes(lzma.decompress(OLD_BACKUP.read_bytes()))
    office.folder = tmp_path / "argo"
    office.run(f"restore {saved}")
    assert office.status("population", "total_cases", options="--on 2026-03-02") == (3, 1)
    assert [node["person"] for node in office.json("badge list")] == ["A1", "B2", "C3"]
    with Ship(office.folder) as ship:
        assert verify(ship.db, "doc", "correct horse battery").roles == ("medical",)
    office.run("erase B2 --yes", f"restore {saved} --replace")
    assert b"Okonkwo" not in (office.folder / "pratique.db").read_bytes()
