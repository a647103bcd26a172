"""Importing a case list against pandas, and how `status` grows with the crew.

Times are CPU-seconds, the least of three runs. The import is timed twice: the work alone (our
`import_file` against `read_csv` and `to_sql`, libraries already loaded), and the whole process
(our command against a script of those two calls).
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from pratique_gateway.actions.change import Actor
from pratique_gateway.counts.status import status
from pratique_gateway.history.days import default_day
from pratique_gateway.imports.options import ImportOptions, Kind
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Settings, Ship
from pratique_tools.bench.commands import run_command, run_python
from pratique_tools.bench.records import ageing, contacts
from pratique_tools.bench.result import Result

_CASE_ROWS, _SMALL_CREW, _LARGE_CREW, _RUNS = 100_000, 5_000, 50_000, 3
_TIME_ALLOWED, _MEGABYTES_ALLOWED, _GROWTH_ALLOWED, _STATUS_SECONDS = 1.5, 500, 12, 1.0
_FIRST_DAY, _DAYS = 18_322, 60

_PEER = """
import pandas, sqlite3, sys, time
db, began = sqlite3.connect(sys.argv[2]), time.process_time()
pandas.read_csv(sys.argv[1]).to_sql("cases", db, index=False)
print(time.process_time() - began, time.process_time())
"""


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        ours = [*case_import(Path(folder)), *status_cost(Path(folder))]
    return [*ours, *ageing.run(), *contacts.run()]


def case_import(folder: Path, rows: int = _CASE_ROWS) -> list[Result]:
    path = folder / "cases.csv"
    _cases(_people(rows)).write_csv(path)
    runs = []
    for n in range(_RUNS):
        with _ship(folder / f"work{n}") as ship:
            began = time.process_time()
            added = _import(ship, "cases", path)
            work = time.process_time() - began
        with _ship(folder / f"whole{n}") as ship:
            whole = run_command("import", "cases", path, "--ship", ship.folder, "--json")
        if (added, json.loads(whole.printed)["added"]) != (rows, rows):
            raise AssertionError("the import did not add every row")
        peer = map(float, run_python(_PEER, path, folder / f"peer{n}.db").split())
        runs.append((work, whole.cpu_seconds, *peer, -whole.megabytes))
    work, command, calls, script, megabytes = np.abs(np.min(runs, axis=0)).tolist()
    name = f"import {rows:,} cases"
    return [
        Result(f"{name}, the work", work, calls, "CPU-seconds", _TIME_ALLOWED * calls / work, 1),
        Result(
            f"{name}, the process",
            command,
            script,
            "CPU-seconds",
            _TIME_ALLOWED * script / command,
            1,
        ),
        _within(name, megabytes, _MEGABYTES_ALLOWED, "MB at peak"),
    ]


def status_cost(folder: Path, small: int = _SMALL_CREW, large: int = _LARGE_CREW) -> list[Result]:
    """A tenth of the crew is ill, and everyone has had a test."""
    seconds = []
    for size in (small, large):
        people = _people(size)
        tables: dict[Kind, pl.DataFrame] = {
            "roster": people,
            "cases": _cases(people.gather_every(10)),
            "tests": people.select("id", date=_dates(size), result=pl.lit("negative")),
        }
        with _ship(folder / f"crew{size}") as ship:
            for kind, table in tables.items():
                table.write_csv(folder / "table.csv")
                _import(ship, kind, folder / "table.csv")
        seconds.append(min(_status_seconds(ship.folder, size) for _ in range(_RUNS)))
    command = min(
        run_command("status", "--ship", folder / f"crew{small}").cpu_seconds for _ in range(_RUNS)
    )
    growth = seconds[1] / seconds[0]
    return [
        _within(f"status for {large:,} against {small:,}", growth, _GROWTH_ALLOWED, "times"),
        _within(f"status for {small:,}, the process", command, _STATUS_SECONDS, "CPU-seconds"),
    ]


def _status_seconds(folder: Path, size: int) -> float:
    """From opening the ship, so that nothing is remembered."""
    began, now = time.process_time(), int(time.time())
    with Ship(folder) as ship:
        profile = ship.profile(None)
        shown = status(ship, profile, default_day(ship, now), now)
    if shown["total_cases"] != size // 10:
        raise AssertionError("status did not count every case")
    return time.process_time() - began


def _within(name: str, ours: float, budget: float, unit: str) -> Result:
    return Result(name, ours, budget, unit, budget / ours, 1)


def _ship(folder: Path) -> Ship:
    return Ship.create(folder, Settings(name="bench", diseases=["covid19"]))


def _import(ship: Ship, kind: Kind, path: Path) -> int:
    return import_file(ship, kind, path, ImportOptions(), Actor("bench"), int(time.time())).added


def _people(count: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": [f"P{n:06}" for n in rng.permutation(count)],
            "role": rng.choice(["passenger", "crew"], count),
            "cabin": [f"C{n // 2}" for n in range(count)],
            "age": rng.integers(1, 90, count),
            "sex": rng.choice(["F", "M"], count),
        }
    )


def _cases(people: pl.DataFrame) -> pl.DataFrame:
    rng, count = np.random.default_rng(1), len(people)
    answers = {name: rng.choice(["yes", "no"], count) for name in ("fever", "cough", "headache")}
    outcomes = rng.choice(["", "Recovered", "Died"], count, p=[0.5, 0.49, 0.01])
    return people.with_columns(
        onset_date=_dates(count), **answers, outcome=pl.Series(outcomes).replace("", None)
    )


def _dates(count: int) -> pl.Series:
    return pl.Series(_FIRST_DAY + np.random.default_rng(2).integers(_DAYS, size=count)).cast(
        pl.Date
    )
