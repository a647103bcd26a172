"""Contact inference from a cold start: records in memory to probabilities, with the rates learned.

The peer, sib (github.com/sibyl-team/sib), is not run: its figures were recorded on voyages of the
same size and recipe, on the same kind of machine as ours in docs/developing/performance.md.
"""

import pickle
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

from pratique_gateway.disease.stepper import Epidemic
from pratique_gateway.errors import UnavailableError
from pratique_gateway.tracing.evidence import Evidence
from pratique_gateway.tracing.inference import infer
from pratique_tools.bench.crew import Crew, effective_minutes
from pratique_tools.bench.result import Result
from pratique_tools.bench.voyages import SCREENED_SHARE, SickBay, default_course, true_course

PEOPLE, DAYS, VOYAGES = 5_000, 23, 5
SIB_RECORDED_SECONDS, SIB_RECORDED_MB = 63, 504
MOST_MB = 300
# The casual meetings a day that make five times the contacts.
CROWDING = 90

Value = TypeVar("Value")


def run(people: int = PEOPLE, voyages: int = VOYAGES) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:

        def measure(people: int, crowding: int, seed: int) -> tuple[float, float]:
            path = Path(folder, "evidence")
            _in_a_new_process(_save, path, people, crowding, seed)
            return _in_a_new_process(_measure, path)

        measure(50, 0, 0)  # fills the compiler's cache
        seconds, megabytes = np.array([measure(people, 0, seed) for seed in range(voyages)]).T
        larger, denser = measure(10 * people, 0, 0)[0], measure(people, CROWDING, 0)[0]
    usual, peak = float(seconds.mean()), float(megabytes.max())

    def line(name: str, ours: float, peer: float, unit: str, target: float) -> Result:
        return Result(name, ours, peer, unit, peer / ours, target)

    return [
        line(
            f"{people:,} people, against sib (recorded)", usual, SIB_RECORDED_SECONDS, "CPU s", 100
        ),
        line(
            "peak memory, against sib (recorded)",
            peak,
            SIB_RECORDED_MB,
            "MB",
            SIB_RECORDED_MB / MOST_MB,
        ),
        line("ten times the people, against ten times the cost", larger, 10 * usual, "CPU s", 1),
        line("five times the contacts, against five times the cost", denser, 5 * usual, "CPU s", 1),
    ]


def voyage(people: int, crowding: int, seed: int, days: int = DAYS) -> Evidence:
    """An outbreak that reaches a few per cent, however crowded the ship."""
    rng = np.random.default_rng(seed)
    crew, epidemic = Crew(people, rng, crowding), Epidemic(true_course(), people, rng)
    usual, crowded = (effective_minutes(it.meet(0)).sum() for it in (Crew(people, rng), crew))
    epidemic.infect(range(max(people // 500, 3)))
    bay = SickBay(crew, rng)
    for day in range(days):
        real, age = bay.mingle(day), day - epidemic.infected_day
        bay.test(day, bay.take_reports(day, epidemic.onsets_today()), "pcr", age)
        bay.test(day, np.flatnonzero(rng.random(people) < SCREENED_SHARE), "antigen", age)
        epidemic.step(real.a, real.b, effective_minutes(real), usual / crowded)
    return bay.evidence(days)


def _in_a_new_process(function: Callable[..., Value], *arguments: object) -> Value:
    """So that the peak memory is that of this one job."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _save(path: Path, people: int, crowding: int, seed: int) -> None:
    path.write_bytes(pickle.dumps(voyage(people, crowding, seed)))


def _measure(path: Path) -> tuple[float, float]:
    """CPU seconds, without loading the compiled code; and the whole process's peak megabytes."""
    with path.open("rb") as file:
        evidence = pickle.load(file)
    infer(default_course(), voyage(50, 0, 0, days=3))
    start = time.process_time()
    posterior = infer(default_course(), evidence)
    seconds = time.process_time() - start
    if not posterior.converged:
        raise UnavailableError("the solver did not converge, so its time means nothing")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6
