"""How fast a forecast sails, beside Covasim on the same contacts."""

from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np

from pratique_gateway.decisions.forecast import forecast
from pratique_gateway.decisions.whatif import rank_measures, what_if
from pratique_gateway.disease.course import Course
from pratique_gateway.disease.profile import load_profile
from pratique_gateway.forecasting.from_tracing import healthy_ship
from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.tracing.evidence import Contacts, Evidence
from pratique_tools.bench.crew import Crew
from pratique_tools.bench.result import Result
from pratique_tools.bench.voyages import Sailing

PEOPLE, DAYS, REPEATS, WAIT_SECONDS = 5_000, 28, 3, 5
#: Index cases. Our time grows with the number infected, and the second reaches most of the crew.
OUTBREAKS = {"an outbreak": 10, "a raging outbreak": 100}


def run() -> list[Result]:
    """Ours is timed from the contact table to the quantiles; Covasim over its steps alone."""
    course = Course.from_profile(load_profile("covid19"))
    crew = Crew(PEOPLE, np.random.default_rng(0))
    week = [crew.meet(day) for day in range(7)]
    evidence = Evidence(PEOPLE, len(week), Contacts.joined(week), groups=crew.groups)
    lines = []
    for name, cases in OUTBREAKS.items():
        begin = partial(healthy_ship, course, evidence, cases)
        outlook, work = begin(), PEOPLE * DAYS / 1e6
        ours = outlook.runs * work / min(_our_seconds(begin) for _ in range(REPEATS))
        peer = work / min(_covasim_seconds(week, cases, seed) for seed in range(REPEATS))
        unit = "million person-days/s"
        lines.append(
            Result(f"forecast of {name}, beside Covasim", ours, peer, unit, ours / peer, 10)
        )
    for name, ask in (
        ("a what-if", lambda: what_if(outlook, ["face_cover", "quarantine"])),
        ("ranking every measure", lambda: rank_measures(outlook)),
    ):
        wait = _cpu(ask)
        lines.append(Result(name, wait, WAIT_SECONDS, "s", WAIT_SECONDS / wait, 1))
    return lines


def _our_seconds(begin: Callable[[], Outlook]) -> float:
    return _cpu(lambda: forecast(begin(), DAYS))


def _covasim_seconds(week: list[Contacts], cases: int, seed: int) -> float:
    sailing = Sailing(PEOPLE, cases, 1, (seed, 0))
    layers = [sailing._layer(p1=met.a, p2=met.b, beta=met.minutes) for met in week]
    start = process_time()
    for day in range(DAYS):
        sailing.crew_state.contacts["a"] = layers[day % len(layers)]
        sailing._sim.step()
    return process_time() - start


def _cpu(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start
