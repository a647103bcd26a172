"""Whether the outbreak is over."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from pratique_gateway.decisions.forecast_counts import from_counts
from pratique_gateway.disease.course import Course
from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.forecasting.runs import MOST_DAYS, Fleet


def chance_over(
    course: Course,
    new_cases_by_day: ArrayLike,
    population: int,
    in_force: Mapping[str, int] | None = None,
    seed: int = 0,
) -> float:
    """That nobody more catches it or reports it, unless it comes aboard afresh.

    The arguments are those of `from_counts`. The measures in force are taken to stay.
    """
    # On a large ship a fresh introduction is never unlikely, but it would be another outbreak.
    closed = replace(course, background_hazard=0)
    outlook = from_counts(closed, new_cases_by_day, population, in_force, seed=seed)
    # In a live outbreak no run is quiet even for a day, and the long look can be spared.
    return _share_quiet(outlook, 1) and _share_quiet(outlook, min(course.days, MOST_DAYS))


def _share_quiet(outlook: Outlook, days: int) -> float:
    paths = Fleet(outlook, days).baseline
    return float(((paths.new_infections + paths.new_cases).sum(axis=1) == 0).mean())
