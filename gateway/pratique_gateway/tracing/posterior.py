"""What the solver concluded. Arrays are by person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import betaincinv, ndtri

from pratique_gateway.disease.course import Floats
from pratique_gateway.tracing.evidence import UNKNOWN, Mask
from pratique_gateway.tracing.rates import SCALES, Route

if TYPE_CHECKING:
    from pratique_gateway.tracing.solver import Solver

INTERVAL = (0.05, 0.95)
# Assumption: the relative error that a profile's figures put into the number of the unseen.
_PROFILE_ERROR = 0.15
# Assumption: so many outlast the profile's course, and half of them then recover each day.
_OUTLASTING = 0.001


@dataclass(frozen=True)
class Estimate:
    """With its 90% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Posterior:
    converged: bool
    infected_now: Floats
    #: Infected within the window, or immune from an infection before it.
    ever: Floats
    #: By person and day of infection; column 0 is `first_day`, and the last is today.
    infection_day: Floats
    #: It is negative early in a voyage, for those who came aboard infected.
    first_day: int
    #: A positive test or a stated case within the window, true or not.
    confirmed: Mask
    #: By kind of test, false positives included.
    positive_today: Mapping[str, Floats]
    #: Among those aboard today: how many are infected, and how many of them are not confirmed.
    number_infected: Estimate
    number_unseen: Estimate
    #: Hazards, as `Route` describes them; those of groups and compartments are per minute too.
    rates: Mapping[Route, Estimate]
    #: For `reasons`, `planning` and `badges`. It is large: leave it in the process that made it.
    solver: "Solver" = field(repr=False)

    @classmethod
    def of(cls, solver: "Solver", converged: bool) -> Self:
        course, window, incidence = solver.course, solver.window, solver.beliefs.incidence
        evidence, still = window.evidence, window.by_row(course.still_infected)

        def expected(by_row: Floats) -> Floats:
            chances: Floats = np.einsum("t,ti->i", by_row, incidence).clip(0, 1)
            return chances

        now, ever = expected(still), incidence.sum(axis=0)
        # Where the officer has stated an onset, recovery is counted from that, given that they
        # were still ill on the day that they were last seen to be.
        cases = evidence.cases.rows(np.argsort(evidence.cases.day, kind="stable"))
        cases = cases.rows(window.holds(cases.day) & (cases.onset != UNKNOWN) & (cases.weight == 1))
        today = evidence.days - 1
        then = np.where(cases.day > cases.onset, course.still_ill(cases.day - cases.onset), 1)
        outlasting = _OUTLASTING * (cases.day > cases.onset)
        now[cases.person] = (
            ever[cases.person].clip(0, 1)
            * (course.still_ill(today - cases.onset) + outlasting * 0.5 ** (today - cases.day))
            / (then + outlasting)
        )
        confirmed = window.confirmed(window.origin + window.lead_in, evidence.days)

        aboard = window.aboard[-1]
        variance = solver.renewal(ever).variance(still, solver.rates.covariance)
        unseen = _count(now[aboard & ~confirmed], variance)
        seen = float(now[aboard & confirmed].sum())
        covariance = SCALES @ solver.rates.covariance @ SCALES.T
        spread = np.exp(np.outer(np.sqrt(covariance.diagonal()), ndtri((0.5, *INTERVAL))))
        return cls(
            converged=converged,
            infected_now=now,
            ever=(1 - solver.beliefs.susceptible).clip(now, 1),
            infection_day=incidence.T,
            first_day=window.origin,
            confirmed=confirmed,
            positive_today={
                kind: 1 - right + expected(window.by_row(course.sensitivity[kind] - (1 - right)))
                for kind, right in course.specificity.items()
            },
            number_infected=Estimate(unseen.value + seen, unseen.low + seen, unseen.high + seen),
            number_unseen=unseen,
            rates={
                route: Estimate(*(solver.rates.by_route[route] * spread[route]).tolist())
                for route in Route
            },
            solver=solver,
        )


def _count(chances: Floats, variance: float) -> Estimate:
    """Whole people, from a beta distribution, because a ship holds only so many."""
    mean, most = float(chances.sum()), len(chances)
    if not 1e-9 < mean < most - 1e-9:
        return Estimate(mean, float(np.floor(mean)), mean)
    share = mean / most
    variance += (_PROFILE_ERROR * mean) ** 2
    independent = mean * (1 - share)
    weight = max(most * independent / max(variance, independent) - 1, 2)
    low, high = most * betaincinv(share * weight, (1 - share) * weight, INTERVAL)
    return Estimate(mean, float(np.floor(min(low, mean))), float(np.ceil(max(high, mean))))
