"""`released/` is a ship that release 0.1.0 made, with the answers that it gave there."""

import json
import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from office import Office

RELEASED = Path(__file__).with_name("released")


def stored(path, columns=None):
    with closing(sqlite3.connect(path)) as db:
        tables = [n for (n,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        columns = columns or {
            table: ", ".join(row[1] for row in db.execute(f"PRAGMA table_info({table})"))
            for table in tables
        }
        rows = {t: set(db.execute(f"SELECT {names} FROM {t}")) for t, names in columns.items()}
        return columns, rows, db.execute("PRAGMA user_version").fetchone()[0]


def test_a_released_ship_keeps_every_row_and_gives_its_old_answers(tmp_path):
    office = Office(tmp_path / "argo")
    database = office.folder / "pratique.db"
    database.write_bytes(lzma.decompress((RELEASED / "pratique.db.xz").read_bytes()))
    shutil.copy(RELEASED / "pratique.toml", office.folder)
    columns, before, version = stored(database)
    assert (version, len(before["people"])) == (1, 70)

    assert [voyage["name"] for voyage in office.json("voyage --list")] == ["Alpha", "Beta"]
    _, after, version = stored(database, columns)
    assert (version, after) == (2, before)
    for command, then in json.loads((RELEASED / "answers.json").read_text()).items():
        answer = office.json(command + " --disease norovirus" * command.startswith("status"))
        pairs = zip(answer, then, strict=True) if isinstance(then, list) else [(answer, then)]
        for new, old in pairs:
            assert {key: new[key] for key in old} == old, command
    assert office.status("population", "total_cases", options="--voyage Alpha") == (40, 1)
    office.run("record move B5 --to Hotel --on 2026-03-11", "record embark A1 --on 2026-03-11")
    assert office.status("population", "ashore") == (47, {"people": 1, "active_cases": 0})
