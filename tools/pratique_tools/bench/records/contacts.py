"""Importing contacts, against pandas reading the same file into SQLite.

Ours is the whole command, start-up included. The peer is timed for its two calls alone.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from pratique_gateway.counts.contacts import contact_totals
from pratique_gateway.ship import Settings, Ship
from pratique_tools.bench.commands import run_command, run_python
from pratique_tools.bench.result import Result

_ROWS, _PEOPLE, _DAYS = 5_000_000, 5_000, 10
_SLOT_S, _SLOTS_A_DAY = 20, 4320
_TIME_ALLOWED, _MEGABYTES_ALLOWED = 1.5, 500

_PEER = """
import json, pandas, sqlite3, sys, time
db, began = sqlite3.connect(sys.argv[1] + ".db"), time.process_time()
pandas.read_csv(sys.argv[1], **json.loads(sys.argv[2])).to_sql("contacts", db, index=False)
print(time.process_time() - began)
"""

#: One day's rows from its number and its pairs, and their seconds in all.
Shape = Callable[[int, pl.DataFrame, np.random.Generator], tuple[pl.DataFrame, int]]


def run(rows: int = _ROWS) -> list[Result]:
    return [*_measure("slots", _slots, rows, False), *_measure("daily totals", _totals, rows, True)]


def _measure(name: str, shape: Shape, rows: int, has_headings: bool) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path, separator = Path(folder, "contacts.txt"), "," if has_headings else " "
        rng, seconds = np.random.default_rng(0), 0
        with path.open("wb") as file:
            for day in range(_DAYS):
                frame, day_seconds = shape(day, _pairs(rows // _DAYS, rng), rng)
                frame.write_csv(file, separator=separator, include_header=has_headings and not day)
                seconds += day_seconds
        with Ship.create(
            Path(folder, "ship"), Settings(name="bench", diseases=["covid19"])
        ) as ship:
            arguments = ["import", "contacts", path, "--start", "2020-03-01", "--ship", ship.folder]
            ours, megabytes, _ = run_command(*arguments)
            if contact_totals(ship).minutes != seconds / 60:
                raise AssertionError("the import did not keep every second")
        dialect = {"sep": separator, "header": 0 if has_headings else None}
        peer = float(run_python(_PEER, path, json.dumps(dialect)))
    name = f"import {rows:,} contacts, {name}"
    return [
        Result(name, ours, peer, "CPU-seconds", _TIME_ALLOWED * peer / ours, 1),
        Result(
            name, megabytes, _MEGABYTES_ALLOWED, "MB at peak", _MEGABYTES_ALLOWED / megabytes, 1
        ),
    ]


def _pairs(count: int, rng: np.random.Generator) -> pl.DataFrame:
    """All different, so that no two rows run together and every one must be stored."""
    a, step = np.divmod(rng.choice(_PEOPLE * (_PEOPLE // 2 - 1), count, False), _PEOPLE // 2 - 1)
    return pl.DataFrame({"a": a, "b": (a + step + 1) % _PEOPLE})


def _slots(day: int, pairs: pl.DataFrame, rng: np.random.Generator) -> tuple[pl.DataFrame, int]:
    slots = np.sort(rng.integers(_SLOTS_A_DAY, size=len(pairs))) + day * _SLOTS_A_DAY + 1
    return pairs.insert_column(0, pl.Series("t", slots * _SLOT_S)), len(pairs) * _SLOT_S


def _totals(day: int, pairs: pl.DataFrame, rng: np.random.Generator) -> tuple[pl.DataFrame, int]:
    minutes = rng.integers(1, 120, len(pairs))
    return pairs.select(day=day, a="a", b="b", minutes=minutes), int(minutes.sum()) * 60
