"""What a cruise ship's commands and views cost in its 52nd week, against its first.

Both ships have the same last week: 1,200 crew, and 3,000 passengers who are new each week. The
older one has had 51 weeks like it before. They take turns, so that a machine whose speed drifts
treats them alike, and each figure is the least of five runs.
"""

import json
import shutil
import tempfile
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.actions.crew import SetClock
from pratique_gateway.actions.voyages import StartVoyage
from pratique_gateway.clock import DAY_S, to_date
from pratique_gateway.imports.options import ImportOptions, Kind
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.views.bridge import situation
from pratique_gateway.views.sick_bay import lists
from pratique_tools.bench.commands import run_command
from pratique_tools.bench.result import Result

_WEEK, _DAYS_OUT, _RUNS, _ALLOWED = 7, 5, 5, 1.5
_CASES_A_WEEK, _TESTS_A_WEEK = 20, 60
_SAME = ("population", "total_cases", "active_cases", "new_cases", "by_role")
_BENCH = Actor("bench")

#: CPU-seconds, and a command's megabytes.
Cost = tuple[float, float]
View = Callable[[Ship, int], object]


def run(weeks: int = 52, crew: int = 1200, passengers: int = 3000) -> list[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), int(time.time()) // DAY_S - _DAYS_OUT
        ships = [sail(folder / f"ship{age}", age, start, crew, passengers) for age in (1, weeks)]
        _week(-1, date.min, crew, passengers)["roster"].write_csv(folder / "next.csv")
        young, old = _least_costs(ships)
    worst = [
        max(young, key=lambda what: old[what][n] / young[what][n] if young[what][n] else 0)
        for n in (0, 1)
    ]
    rows = [("rank", 0), ("rank", 1), *((what, n) for n, what in enumerate(worst))]
    return [
        Result(
            f"week {weeks} against week 1: {'the worst, ' * (place > 1)}{what}",
            old[what][n],
            young[what][n],
            ("CPU-seconds", "MB at peak")[n],
            _ALLOWED * young[what][n] / old[what][n],
            1,
        )
        for place, (what, n) in enumerate(rows)
    ]


def sail(folder: Path, weeks: int, last_start: int, crew: int, passengers: int) -> Path:
    with Ship.create(folder, Settings(name="bench", diseases=["norovirus"])) as ship:
        first_time = (last_start - weeks * _WEEK) * DAY_S
        perform(ship, [SetClock(utc_offset_s=0)], _BENCH, first_time)
        for ago in reversed(range(weeks)):
            start = last_start - ago * _WEEK
            perform(ship, [StartVoyage(name=f"week {ago}")], _BENCH, start * DAY_S)
            for kind, table in _week(ago, to_date(start), crew, passengers).items():
                table.write_csv(path := folder.parent / f"{kind}.csv")
                is_roster = kind == "roster"
                when = (start + _DAYS_OUT * (not is_roster)) * DAY_S
                options = ImportOptions(disembark_absent=is_roster)
                import_file(ship, kind, path, options, _BENCH, when)
    return folder


def _week(ago: int, start: date, crew: int, passengers: int) -> dict[Kind, pl.DataFrame]:
    rng = np.random.default_rng(abs(ago))
    ids = [*(f"C{n}" for n in range(crew)), *(f"P{ago}-{n}" for n in range(passengers))]
    roster = pl.DataFrame(
        {
            "id": ids,
            "name": [f"Person {code}" for code in ids],
            "role": ["crew"] * crew + ["passenger"] * passengers,
            "cabin": [f"{n // 2}" for n in range(len(ids))],
            "department": [f"D{n % 12}" for n in range(crew)] + [None] * passengers,
        }
    )

    def some(count: int, column: str) -> pl.DataFrame:
        # Crew of their own each week, so that no earlier episode swallows one of the last week's.
        chosen = [ids[ago % crew], *rng.choice(ids[crew:], count - 1, replace=False).tolist()]
        days = rng.integers(1, _DAYS_OUT + 1, count) + start.toordinal()
        return pl.DataFrame({"id": chosen, column: list(map(date.fromordinal, days))})

    tests = some(_TESTS_A_WEEK, "date").with_columns(test=pl.lit("PCR"), result=pl.lit("negative"))
    return {"roster": roster, "cases": some(_CASES_A_WEEK, "onset"), "tests": tests}


def _least_costs(ships: list[Path]) -> list[dict[str, Cost]]:
    """For each ship, by command or view."""
    files = ships[0].parent
    commands: dict[str, list[object]] = {
        "status": ["status", "--json"],
        "rank": ["rank"],
        "report": ["report"],
        "declaration": ["declaration"],
        "person": ["person", "C1"],
        "record": ["record", "symptom", "C1", "-s", "cough"],
        "import cases": ["import", "cases", files / "cases.csv"],
        "import roster": ["import", "roster", files / "next.csv", "--disembark-absent"],
    }
    views: dict[str, View] = {
        "Situation": lambda ship, now: situation.situation(ship, None, now),
        "Today": lambda ship, now: lists.today(ship, ship.profile(None), now, 1),
        "People": lambda ship, now: lists.people(ship, ship.profile(None), now, "c1", 1),
    }
    jobs = {what: partial(_command_cost, arguments) for what, arguments in commands.items()}
    jobs |= {f"the page's {title}": partial(_view_cost, view) for title, view in views.items()}
    least = {
        what: np.min([[job(ship) for ship in ships] for _ in range(_RUNS)], axis=0).tolist()
        for what, job in jobs.items()
    }
    return [{what: costs[n] for what, costs in least.items()} for n in range(len(ships))]


def _command_cost(arguments: list[object], folder: Path) -> Cost:
    copy = shutil.copytree(folder, folder.parent / "copy")
    ran = run_command(*arguments, "--ship", copy)
    shutil.rmtree(copy)
    if arguments[0] == "status":
        _check(folder.parent / "answers.json", json.loads(ran.printed))
    return ran.cpu_seconds, ran.megabytes


def _view_cost(view: View, folder: Path) -> Cost:
    """From opening the ship, so that nothing is remembered."""
    began = time.process_time()
    with Ship(folder) as ship:
        view(ship, int(time.time()))
    return time.process_time() - began, 0


def _check(kept: Path, status: dict[str, object]) -> None:
    answers = json.dumps([status[key] for key in _SAME])
    if kept.exists() and kept.read_text() != answers:
        raise AssertionError(f"the older ship's answers differ: {answers}, not {kept.read_text()}")
    kept.write_text(answers)
