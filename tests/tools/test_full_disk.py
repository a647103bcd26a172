"""On a disk with no byte free, the ship can still be read and copied to another."""

import errno
import json
import lzma
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import pytest

from office import Office
from pratique_gateway.service import Service
from pratique_gateway.ship import Ship

OLD_BACKUP = Path(__file__).with_name("backups") / "made-by-0.1.0.zip.xz"


@pytest.fixture
def disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=4m tmpfs {disk}"
    if subprocess.run(mount, shell=True, capture_output=True).returncode:
        pytest.skip("only root can mount the small disk that this fills")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk, leaving):
    with pytest.raises(OSError, match=str(errno.ENOSPC)):
        (disk / "filler").write_bytes(bytes(2**22))
    with (disk / "filler").open("r+b") as filler:
        filler.truncate((disk / "filler").stat().st_size - leaving)


# With 32 KiB, SQLite has room for the index of its log, and for nothing more.
@pytest.mark.parametrize(("is_migrated", "leaving"), [(True, 0), (False, 0), (False, 2**15)])
def test_status_export_and_backup_work_and_a_write_says_why_it_cannot(
    disk, tmp_path, monkeypatch, is_migrated, leaving
):
    office = Office(tmp_path / "unused")
    office.folder = disk / "argo"
    with lzma.open(OLD_BACKUP) as old:
        zipfile.ZipFile(old).extractall(office.folder)
    if is_migrated:
        office.run("log")
    fill(disk, leaving)
    before = (office.folder / "pratique.db").read_bytes()

    assert office.status("population", "total_cases", options="--on 2026-03-02") == (3, 1)
    assert "Okonkwo" in office.run("export roster")
    office.run(f"export tests -o {tmp_path}/tests.csv")
    assert "A1" in (tmp_path / "tests.csv").read_text()
    is_encrypted = is_migrated  # once is enough, for a passphrase is slow on purpose
    monkeypatch.setenv("PRATIQUE_PASSPHRASE", "five tall ships")
    made = json.loads(office.run(f"backup {tmp_path} --json" + " --plain" * (not is_encrypted)))
    assert "could not record it" in made["warnings"][0]
    with pytest.raises(sqlite3.OperationalError, match="disk is full"):
        office.run("record embark dan")
    if not leaving:
        with pytest.raises(sqlite3.OperationalError, match="full"), Ship(office.folder) as ship:
            Service(ship).__enter__()
    assert (office.folder / "pratique.db").read_bytes() == before

    (disk / "filler").unlink()
    office.run("record embark dan", f"restore {made['path']} --ship {tmp_path}/new")
    assert "Okonkwo" in office.run(f"export roster --ship {tmp_path}/new")
