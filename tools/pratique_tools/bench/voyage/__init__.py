"""A carrier's whole outbreak through the real broker and gateway, and then a far larger ship."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pratique_gateway.broker.settings import BrokerSettings
from pratique_gateway.counts.document import Document
from pratique_gateway.errors import UnavailableError
from pratique_gateway.ship import Settings, Ship
from pratique_tools.bench.voyage import text
from pratique_tools.bench.voyage.gateway import HOST
from pratique_tools.bench.voyage.passage import Run
from pratique_tools.bench.voyage.watch import Watch
from pratique_tools.simulator.voyage import allow_open_files

_REAL_NODES, _PEOPLE_A_REAL_NODE = 50, 48
_LARGE_DAYS = 2
_MOST_MB = 1000
_PROGRESS_S = 45
_NOISE = 1.1  # a figure may be this much above another without having grown
_DISK_BYTES_A_PERSON_DAY = 50_000  # with room for the write-ahead log


def run(crew: int, days: int, large_crew: int, say: Callable[[str], object]) -> Document:
    """`large_crew` may be 0. Everything is written in a temporary folder, and removed.

    `say` is told each figure as soon as it is known, so that a late failure loses none.
    """
    began = time.monotonic()
    _check_machine(max(crew * (days + 1), large_crew * _LARGE_DAYS))
    allow_open_files(2 * crew + 1000)
    say(f"Embarking {crew:,} people.")
    with new_run(crew) as voyage:
        report = _sail(voyage, crew, days, say)
        say("Every node comes back with a day's backlog.")
        storm = voyage.come_back() | {"page": _page(voyage.watches[-1])}
        say("\n".join(text.storm_lines(storm)))
        report |= voyage.audit()
        say("\n".join(text.ship_lines(report)))
    large = None
    if large_crew:
        say(f"Embarking {large_crew:,} people, {time.monotonic() - began:.0f} s from the start.")
        with new_run(large_crew) as voyage:
            large = _sail(voyage, large_crew, _LARGE_DAYS, say) | voyage.audit()
    ships = [ship for ship in (report, large) if ship]
    faults = [fault for ship in ships for fault in ship["faults"]]
    faults += [failure for part in [*ships, storm] for failure in part["page"]["failures"]]
    return {
        "voyage": report,
        "storm": storm,
        "large": large,
        "faults": faults,
        "shortfalls": list(_shortfalls(report, storm, large)),
        "wall_s": time.monotonic() - began,
    }


def _shortfalls(report: Document, storm: Document, large: Document | None) -> Iterator[str]:
    if (peak := max(part["memory_mb"]["together"] for part in [*report["days"], storm])) > _MOST_MB:
        yield f"the processes took {peak:,} MB together, against {_MOST_MB:,}"
    for name in report["days"][0]["memory_mb"]:
        peaks = [day["memory_mb"][name] for day in report["days"]]
        earlier, later = max(peaks[: -len(peaks) // 3], default=0), max(peaks)
        if later > _NOISE * earlier > 0:
            yield f"memory ({name}) grew from {earlier} to {later} MB in the last third of the days"
    if large and (ratio := large["cpu_us_a_record"] / report["cpu_us_a_record_at_first"]) > _NOISE:
        yield f"a record cost {ratio:.2f} times as much on the larger ship"


def _check_machine(person_days: int) -> None:
    if not Path("/proc/self/statm").exists():
        raise UnavailableError(
            "The voyage reads its processes' memory from /proc: run it on Linux."
        )
    folder, needed = tempfile.gettempdir(), person_days * _DISK_BYTES_A_PERSON_DAY
    if shutil.disk_usage(folder).free < needed:
        raise UnavailableError(
            f"The voyage needs {needed / 1e9:.1f} GB free in {folder}. Set TMPDIR to another disk."
        )


@contextmanager
def new_run(crew: int) -> Iterator[Run]:
    broker = BrokerSettings.model_validate({"listen": HOST, "port": 0})
    settings = Settings(name="bench", diseases=["covid19"], broker=broker)
    with (
        tempfile.TemporaryDirectory(prefix="pratique-voyage-") as folder,
        Ship.create(Path(folder), settings) as ship,
    ):
        yield Run(ship, crew, np.random.default_rng(0))


def _sail(voyage: Run, crew: int, days: int, say: Callable[[str], object]) -> Document:
    log: list[Document] = []
    real_nodes = min(_REAL_NODES, -(-crew // _PEOPLE_A_REAL_NODE))
    said_at = time.monotonic()

    def at_hour(hour: int) -> None:
        nonlocal said_at
        if time.monotonic() - said_at >= _PROGRESS_S:
            said_at = time.monotonic()
            say(f"Day {len(log) + 1} of {days}: hour {hour}.")

    for day in voyage.sail(days, real_nodes, at_hour):
        log.append(day)
        say(text.day_line(day, days))
        said_at = time.monotonic()
    return {
        "crew": crew,
        "nodes": len(voyage.fleet.names),
        "real_nodes": real_nodes,
        "tests": voyage.outbreak.tests,
        "confirmed": int(voyage.outbreak.confirmed.sum()),
        "days": log,
        "cpu_us_a_record": _cpu_us_a_record(log),
        "cpu_us_a_record_at_first": _cpu_us_a_record(log[:_LARGE_DAYS]),
        "page": _page(voyage.watches[-1]),
    }


def _cpu_us_a_record(log: list[Document]) -> float:
    return float(1e6 * sum(day["cpu_s"] for day in log) / sum(day["records"] for day in log))


def _page(watch: Watch) -> Document:
    views = {
        view: {"answers": len(took), "median_s": float(np.median(took)), "worst_s": max(took)}
        for view, took in watch.answers.items()
    }
    return {"views": views, "failures": watch.failures}
