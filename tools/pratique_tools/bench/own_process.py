"""Each benchmark runs in its own process: none is slowed by another's heap, or lost with it."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from math import isfinite
from multiprocessing import get_context

from pratique_gateway.errors import UnavailableError
from pratique_tools.bench.result import Result

PEERS = {
    "inference": "pyagrum",
    "records": "pandas",
    "forecast": "covasim",
    "calibration": "covasim",
    "watchlist": "pandas",
}


def run_apart(name: str, *arguments: object) -> list[Result]:
    if name in PEERS and not find_spec(PEERS[name]):
        raise UnavailableError(f"It needs {PEERS[name]}, which comes with the extra `bench`.")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_run, name, *arguments).result()


def _run(name: str, *arguments: object) -> list[Result]:
    # Some peers print, and standard output is for the results alone.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    lines: list[Result] = import_module(f"pratique_tools.bench.{name}").run(*arguments)
    for line in lines:
        if not all(map(isfinite, (line.ours, line.peer, line.ratio))):
            raise ArithmeticError(f"{line.name}: a figure is not finite")
    return lines
