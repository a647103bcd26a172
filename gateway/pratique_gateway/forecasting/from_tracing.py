"""An outlook from what contact inference concluded, or for a drill on a healthy ship."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pratique_gateway.disease.course import Course, Floats
from pratique_gateway.errors import InputError
from pratique_gateway.forecasting.contacts import recent_contacts
from pratique_gateway.forecasting.filtering import Fit, drift_of, fit_counts
from pratique_gateway.forecasting.outlook import LONG_AGO, RUNS, Outlook, affordable_runs
from pratique_gateway.forecasting.practice import (
    daily_cases,
    false_cases,
    practice_of,
    records_of,
    share_reporting,
)
from pratique_gateway.forecasting.runs import Fleet
from pratique_gateway.tracing.evidence import Evidence, Ints, Numbers
from pratique_gateway.tracing.posterior import Posterior
from pratique_gateway.tracing.rates import ABOARD, SCALES, Rates, Route
from pratique_gateway.tracing.window import Window

# What the inference cannot know it has wrong, as standard deviations of logarithms: in the number
# of the unseen, and in the rates, today and with each further day.
LEVEL_ERROR, RATE_ERROR, DRIFT = 0.1, 0.1, 0.04
#: One run in so many takes its numbers from the daily counts.
COUNTED_EVERY = 3
_CELLS_AT_ONCE, _MATCHING_ROUNDS = 2**16, 12


def from_posterior(
    posterior: Posterior,
    in_force: Mapping[str, int] | None = None,
    ashore: Mapping[int, float] | None = None,
    runs: int = RUNS,
    seed: int = 0,
) -> Outlook:
    """`in_force` and `ashore` are as in `Outlook`.

    The evidence's `measures` must hold each day's `hazard_factor`, and its `susceptibility` the
    vaccines that have taken effect. Work centres are its grouping `work_centre`.

    The posterior takes the profile's word for how many infections go unreported, and holds the
    rates steady. So it says who is infected in every run, but how many only in most: the rest take
    that, and their rates, from the daily counts.
    """
    solver, rng = posterior.solver, np.random.default_rng([seed, 2])
    runs = affordable_runs(solver.window.evidence.people, runs)
    errors = _rate_errors(solver.rates, runs, rng)
    tilt = _tilt(posterior, errors, rng)
    errors[:, Route.CONTACT] += rng.normal(0, RATE_ERROR, runs)
    rates = np.exp((solver.rates.logs + errors) @ SCALES.T)
    outlook = _outlook(solver.course, solver.window, rates, seed)
    outlook = replace(outlook, in_force=in_force or {}, ashore=ashore or {})

    # By person, the chance of each fate: never infected, immune from before, then each day.
    incidence = posterior.infection_day
    immune = (posterior.ever - incidence.sum(axis=1)).clip(0)
    fates = np.column_stack([1 - posterior.ever, immune, incidence]).clip(1e-7)
    fates[~outlook.aboard, 1:] = 0
    days = np.append(LONG_AGO, np.arange(posterior.first_day, outlook.today + 1))

    def dealt(outlook: Outlook) -> Outlook:
        infected, fate = _draw_fates(fates.astype(np.float32), tilt.astype(np.float32), rng)
        return replace(outlook, infected=infected, infected_day=days[fate - 1])

    counts = daily_cases(outlook)
    if not counts.any():
        return dealt(outlook)
    fit = fit_counts(outlook, counts, rng, false_cases(outlook))
    counted = np.arange(runs) % COUNTED_EVERY == 1
    tilt[counted] = _matching(
        fates[outlook.aboard], _fates_of(fit, len(days) - 1, outlook)[counted]
    )
    by_counts = fit.per_minute[:, np.newaxis] * outlook.rates / outlook.rates[:, [Route.CONTACT]]
    outlook = replace(
        dealt(outlook),
        noticed=np.where(counted, share_reporting(outlook, fit.noticed), outlook.noticed),
        drift=np.where(counted, drift_of(solver.course), outlook.drift),
    )
    # The filter knows no network and no isolation: scale its rates to give what it expects.
    pilot = Fleet(replace(outlook, rates=by_counts, background=np.zeros(runs), ashore={}), 1)
    by_counts *= (fit.tomorrow[counted].sum() + 10) / (
        pilot.baseline.new_infections[counted].sum() + 10
    )
    return replace(outlook, rates=np.where(counted[:, np.newaxis], by_counts, outlook.rates))


def healthy_ship(
    course: Course,
    evidence: Evidence,
    index_cases: int = 3,
    in_force: Mapping[str, int] | None = None,
    runs: int = RUNS,
    seed: int = 0,
) -> Outlook:
    """For a drill: the ship's own contacts and practice, with so many infected today at random.

    `Evidence(people, days=1)` is enough. Real infections and confinements are left out.
    """
    window, rng = Window.over(course, evidence), np.random.default_rng([seed, 2])
    runs, aboard = affordable_runs(evidence.people, runs), np.flatnonzero(window.aboard[-1])
    if not 1 <= index_cases <= len(aboard):
        raise InputError(f"A drill begins with 1 to {len(aboard):,} cases.")
    prior = Rates(course, evidence.people, found_earlier=0, minutes=window.daily_minutes)
    rates = np.exp((prior.logs + _rate_errors(prior, runs, rng)) @ SCALES.T)
    infected = np.concatenate(
        [run * evidence.people + rng.choice(aboard, index_cases, False) for run in range(runs)]
    )
    days = np.full(len(infected), evidence.days - 1)
    outlook = replace(_outlook(course, window, rates, seed), records=None, in_force=in_force or {})
    return replace(outlook, infected=infected, infected_day=days)


def _outlook(course: Course, window: Window, rates: Floats, seed: int) -> Outlook:
    """With nobody infected yet."""
    evidence, symptoms = window.evidence, course.profile.symptoms
    contacts = recent_contacts(course, window, np.random.default_rng([seed, 3]))
    records = records_of(course, evidence)
    return Outlook(
        course=course,
        today=evidence.days - 1,
        seed=seed,
        contacts=contacts,
        susceptibility=window.susceptibility * window.aboard[-1],
        aboard=window.aboard[-1],
        infected=np.empty(0, int),
        infected_day=np.empty(0, int),
        rates=rates[:, ABOARD],
        background=rates[:, Route.BACKGROUND],
        noticed=np.full(len(rates), symptoms.symptomatic_share * symptoms.reported_share),
        drift=np.full(len(rates), DRIFT),
        practice=practice_of(course, window, records, contacts),
        records=records,
        work_centre=evidence.groups.get("work_centre"),
    )


def _rate_errors(rates: Rates, runs: int, rng: np.random.Generator) -> Floats:
    return rng.multivariate_normal(np.zeros(len(Route)), rates.covariance, runs, method="cholesky")


def _tilt(posterior: Posterior, rate_errors: Floats, rng: np.random.Generator) -> Floats:
    """By run and fate, a factor on its odds. Higher rates, or a superspreader, hide more people."""
    solver, ever = posterior.solver, posterior.infection_day.sum(axis=1)
    renewal, still = solver.renewal(ever), solver.window.by_row(solver.course.still_infected)
    unseen = max(float(posterior.infected_now @ (1 - ever)), 1e-6)
    clustering = max(renewal.variance(still, 0 * solver.rates.covariance) - unseen, 0) / unseen**2
    # With next to nobody unseen, the doubt is whether there is anybody, and the draw has that.
    spread = min(clustering, 1) + LEVEL_ERROR**2
    level = rng.gamma(1 / spread, spread, (len(rate_errors), 1))
    by_day = level * np.exp((rate_errors @ renewal.elasticity.T).clip(-10, 10))
    return np.pad(by_day, ((0, 0), (2, 0)), constant_values=1)


def _fates_of(fit: Fit, days: int, outlook: Outlook) -> Floats:
    """By run, how many people meet each fate."""
    recent = np.pad(fit.infections, ((0, 0), (days, 0)))[:, -days:]
    ever = fit.immune + fit.infections.sum(axis=1)
    # Never quite none, so that a case on record keeps the day that its own evidence gives.
    return np.column_stack([outlook.aboard.sum() - ever, ever - recent.sum(axis=1), recent]) + 0.01


def _matching(fates: Floats, wanted: Floats) -> Floats:
    """The tilts under which so many are expected to meet each fate (proportional fitting)."""
    tilt = np.ones(wanted.shape)
    for _ in range(_MATCHING_ROUNDS):
        tilt = wanted / (1 / (tilt @ fates.T) @ fates)
    return tilt


def _draw_fates(fates: Numbers, tilt: Numbers, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The cells that are infected or immune, and the fate of each."""
    people, caught = len(fates), tilt[:, 1:] @ fates[:, 1:].T
    point = rng.random(caught.shape, np.float32) * (caught + np.outer(tilt[:, 0], fates[:, 0]))
    cells, drawn = np.flatnonzero(point < caught), []
    for some in np.array_split(cells, len(cells) // _CELLS_AT_ONCE + 1):
        below = (fates[some % people, 1:-1] * tilt[some // people, 1:-1]).cumsum(axis=1)
        drawn.append(1 + (below <= point.ravel()[some, np.newaxis]).sum(axis=1))
    return cells, np.concatenate(drawn)
