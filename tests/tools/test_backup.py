"""Backup, restore and doctor, from the command line."""

import errno
import json
import socket
import sqlite3
import stat
import time
import zipfile
from contextlib import closing
from importlib.resources import files

import pytest

from office import Office
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.ship import Ship, alone_in
from pratique_gateway.store import archive, batches, database
from pratique_gateway.upkeep.doctor.checks import check_up


@pytest.fixture
def office(tmp_path):
    profile = tmp_path / "own.toml"
    profile.write_text(
        files("pratique_gateway.disease").joinpath("profiles/generic.toml").read_text()
    )
    office = Office(tmp_path / "ship", f"--disease {profile}")
    with (office.folder / "pratique.toml").open("a") as settings:
        settings.write('[broker]\nlisten = "127.0.0.1"\nport = 0\n')
    office.run("record embark ann bob --on 2026-03-01", "badge enrol a b")
    return office


@pytest.fixture
def saved(office, tmp_path):
    office.run(f"backup {tmp_path}/saved.zip --plain")
    return tmp_path / "saved.zip"


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def states(office, now=None):
    found = check_up(office.folder, now or int(time.time()))
    assert all(bool(finding.mend) == (finding.state != "ok") for finding in found)
    return {finding[:2] for finding in found}


def test_a_restored_ship_has_every_key_profile_and_record_and_is_private(office, saved, tmp_path):
    office.run(f"restore {saved} --ship {tmp_path}/new")
    old, new = contents(office.folder), contents(tmp_path / "new")
    assert old.pop("pratique.db") != new.pop("pratique.db")
    assert old == new
    assert {"broker/ca.key", "generic.disease.toml"} < set(new)
    for path in (saved, tmp_path / "new", *(tmp_path / "new").rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert office.status("population", options=f"--ship {tmp_path}/new") == (2,)
    with Ship(tmp_path / "new") as ship:
        assert batches.resend_request(ship.db)
        assert ship.db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_backup_never_overwrites_and_a_failed_one_leaves_nothing(office, saved, monkeypatch):
    assert "never overwrites" in office.refusal(f"backup {saved}")
    assert "No such file" in office.refusal(f"backup {saved.parent}/absent/b.zip")
    assert "UTF-8" in office.refusal(f"backup {saved.parent}/b\udce9.zip")
    office.run("backup", "backup")
    made = set((office.folder / "backups").iterdir())
    (killed := office.folder / "backups/.pratique-draft-killed").mkdir()
    (killed / "pratique.db").touch()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(archive.os, "fsync", full)
    assert "No space" in office.refusal("backup")
    assert (set((office.folder / "backups").iterdir()), len(made)) == (made, 2)


def repack(saved, more=(), **changed):
    with zipfile.ZipFile(saved) as old:
        members = {name: old.read(name) for name in old.namelist()} | dict(more)
    manifest = json.loads(members[archive.MANIFEST]) | changed
    for name, content in dict(more).items():
        manifest["files"][name] = len(content)
    with zipfile.ZipFile(saved, "w") as new:
        for name, content in (members | {archive.MANIFEST: json.dumps(manifest)}).items():
            new.writestr(name, content)


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at : at + 8] = (byte ^ 0xFF for byte in content[at : at + 8])
    path.write_bytes(content)


def test_a_damaged_foreign_newer_or_escaping_archive_changes_nothing(office, saved, tmp_path):
    office.run("log")  # each refusal reads the log, and the first look at it is recorded
    sound, before = saved.read_bytes(), contents(office.folder)
    harms = [
        (lambda: saved.write_bytes(sound[:-200]), "damaged"),
        (lambda: flip(saved, len(sound) // 2), "damaged"),
        (lambda: zipfile.ZipFile(saved, "w").close(), "not a backup"),
        (lambda: saved.write_text("id,name\n"), "not a backup"),
        (lambda: repack(saved, format=2, files=None), "newer"),
        (lambda: repack(saved, schema_version=99), "newer"),
        (lambda: repack(saved, {"pratique.db": b"not a database" * 99}), "no sound ship"),
        (lambda: repack(saved, files={}), "no sound ship"),
        (lambda: repack(saved, {"../../out": b"x"}), "damaged"),
        (lambda: repack(saved, {f"{tmp_path}/out": b"x"}), "damaged"),
        (lambda: repack(saved, {".profile": b"x"}), "damaged"),
        (saved.unlink, "No such file"),
    ]
    for harm, message in harms:
        saved.write_bytes(sound)
        harm()
        assert message in office.refusal(f"restore {saved} --replace")
        assert message in office.refusal(f"restore {saved} --ship {tmp_path}/new")
    assert contents(office.folder) == before
    assert {path.name for path in tmp_path.iterdir()} == {"ship", "own.toml"}


def test_a_ship_is_replaced_only_when_told_and_idle_and_what_is_forgotten_is_said(office, saved):
    office.run("badge revoke a", "badge enrol late", "erase bob --yes")
    assert ("backups", "warning") in states(office)
    assert "already holds a ship" in office.refusal(f"restore {saved}")
    with alone_in(office.folder):
        assert "already running" in office.refusal(f"restore {saved} --replace")
    with Ship(office.folder):
        assert "Another program" in office.refusal(f"restore {saved} --replace")
    done = json.loads(office.run(f"restore {saved} --replace --json"))
    assert done["forgotten"] == {"erasures": 0, "revoked": [], "enrolled": ["late"]}
    assert office.status("population", options=f"--ship {done['kept_aside']}") == (1,)
    named = json.loads(office.run("erase ann --yes --json"))["backups"]
    assert named == [str(saved), done["kept_aside"]]


def test_a_damaged_database_is_found_is_not_backed_up_and_can_be_replaced(office, saved, pratique):
    with Ship(office.folder) as ship:
        query = "SELECT rootpage FROM sqlite_schema WHERE name = 'taps'"
        (page,) = ship.db.execute(query).fetchone()
    flip(office.folder / "pratique.db", (page - 1) * 4096)
    report = json.loads(pratique("doctor", "--json", "--ship", office.folder, exit_code=1).stdout)
    assert [c["check"] for c in report["checks"] if c["state"] == "fault"] == ["database"]
    assert "Restore" in pratique("backup", "--ship", office.folder, exit_code=2).stderr
    assert list((office.folder / "backups").iterdir()) == []
    assert "kept in" in office.run(f"restore {saved} --replace")
    assert office.json("doctor")["ok"]


def test_doctor_finds_each_fault(office):
    assert ("backups", "warning") in states(office)
    office.run("backup")
    assert {found for found in states(office) if found[1] != "ok"} == {("broker", "warning")}
    assert ("clock", "fault") in states(office, now=1000)
    assert ("backups", "warning") in states(office, now=int(time.time()) + 30 * 86400)
    with Ship(office.folder) as ship:
        boot = batches.add_boot(ship.db, 1, b"install1", 1)
        batches.add(ship.db, boot, 5, 0, bytes(20))
        batches.add_conflict(ship.db, boot, 5, 0, bytes(20))
    assert {("gaps", "warning"), ("conflicts", "fault")} < states(office)
    office.run("badge revoke a")
    assert ("conflicts", "ok") in states(office)
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        settings = office.folder / "pratique.toml"
        port = squatter.getsockname()[1]
        settings.write_text(settings.read_text().replace("port = 0", f"port = {port}"))
        assert ("broker", "fault") in states(office)
    for path in (office.folder, office.folder / "pratique.db"):
        path.chmod(0o755)
    (office.folder / "broker/ca.key").write_text("lost")
    (office.folder / "generic.disease.toml").unlink()
    assert {("disk", "fault"), ("certificates", "fault"), ("diseases", "fault")} < states(office)


def test_a_locked_or_full_database_is_not_called_damaged(office, monkeypatch):
    path = office.folder / "pratique.db"
    monkeypatch.setattr(database, "_LOCK_WAIT_S", 0)
    with closing(database.open_database(path)) as db:
        db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.OperationalError) as full:
            batches.add(db, 1, 0, 0, bytes(10**6))
        assert "Free some space" in str(database.explained(full.value, path))
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        with pytest.raises(UnavailableError, match="Another program"):
            database.open_database(path)
    path.unlink()
    with pytest.raises(InputError, match="missing"):
        database.open_database(path)
