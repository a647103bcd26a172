"""An outlook from daily counts alone."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pratique_gateway.disease.course import Course
from pratique_gateway.disease.profile import MECHANISMS
from pratique_gateway.epi.daily import reported
from pratique_gateway.errors import InputError
from pratique_gateway.forecasting.contacts import recent_contacts
from pratique_gateway.forecasting.filtering import Fit, drift_of, fit_counts
from pratique_gateway.forecasting.outlook import (
    LONG_AGO,
    RUNS,
    Outlook,
    Practice,
    affordable_runs,
)
from pratique_gateway.forecasting.runs import Fleet
from pratique_gateway.tracing.evidence import MOST_PEOPLE, Evidence, Ints
from pratique_gateway.tracing.rates import Route
from pratique_gateway.tracing.window import Window

_PILOT_RUNS = 20


def from_counts(
    course: Course,
    new_cases_by_day: ArrayLike,
    population: int,
    in_force: Mapping[str, int] | None = None,
    ashore: Mapping[int, float] | None = None,
    runs: int = RUNS,
    seed: int = 0,
) -> Outlook:
    """The last count is today's, and the first is day 0's. NaN marks a day with no report."""
    counts, known = reported(new_cases_by_day)
    if not 1 <= population <= MOST_PEOPLE:
        raise InputError(f"A forecast needs a population of 1 to {MOST_PEOPLE:,}.")
    if counts.ndim != 1 or not known.any():
        raise InputError("A forecast needs the count of at least one day.")
    if counts.sum() > population:
        raise InputError(f"{counts.sum():,.0f} cases are more than the {population:,} aboard.")
    runs, rng = affordable_runs(population, runs), np.random.default_rng([seed, 4])
    window = Window.over(course, Evidence(population, 1))
    blank = Outlook(
        course=course,
        today=len(counts) - 1,
        seed=seed,
        contacts=recent_contacts(course, window, rng),
        susceptibility=np.ones(population),
        aboard=np.ones(population, bool),
        infected=np.empty(0, int),
        infected_day=np.empty(0, int),
        rates=np.zeros((runs, Route.COMPARTMENT + 1)),
        background=np.full(runs, course.background_hazard),
        noticed=np.zeros(runs),
        drift=np.full(runs, drift_of(course)),
        practice=Practice(),
        in_force=in_force or {},
        ashore=ashore or {},
    )
    fit = fit_counts(blank, np.where(known, counts, np.nan), rng)
    infected, days = _deal_out(fit, population, blank.today, rng)
    rates = blank.rates + fit.per_minute[:, np.newaxis]
    outlook = replace(blank, infected=infected, infected_day=days, rates=rates, noticed=fit.noticed)
    return replace(outlook, rates=rates / _left_by_mechanisms(outlook))


def _deal_out(fit: Fit, people: int, today: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Give each run's infections to people at random."""
    counts = np.column_stack([fit.immune, fit.infections])
    days = np.append(LONG_AGO, np.arange(today + 1 - fit.infections.shape[1], today + 1))
    cells = [
        run * people + rng.choice(people, n, False) for run, n in enumerate(counts.sum(axis=1))
    ]
    return np.concatenate(cells), np.repeat(np.tile(days, len(counts)), counts.ravel())


def _left_by_mechanisms(outlook: Outlook) -> float:
    """The curve already shows what isolation and the like achieve: do not take it off twice."""
    course = outlook.course
    shown = outlook.today - int(np.argmax(course.incubation))
    old = {it: day for it, day in outlook.in_force.items() if it in MECHANISMS and day <= shown}
    if not old:
        return 1
    pilot = Fleet(replace(outlook.first_runs(_PILOT_RUNS), in_force=old), course.days // 2 + 1)
    return float(pilot.baseline.unchecked.mean())
