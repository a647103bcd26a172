"""What daily counts say of the infections behind them: a particle filter over a renewal process."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, logit

from pratique_gateway.disease.course import Course, Floats
from pratique_gateway.forecasting.measures import hazard_factor
from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.tracing.evidence import Ints
from pratique_gateway.tracing.rates import PRIOR_SD, Route

PARTICLES, FITTED_DAYS = 5_000, 120
# Assumptions. Standard deviations: of the logit of the share of infections that become cases, and
# of the change in the log reproduction number over one serial interval.
NOTICED_SD, DRIFT_PER_GENERATION = 0.8, 0.25
# Assumptions: the daily chance of a shared exposure, and the range of the counts' dispersion.
EXPOSURE_CHANCE, DISPERSIONS = 0.03, (2, 100)
# Keeps any count from being impossible.
_STRAY_CASES = 0.01


@dataclass(frozen=True, eq=False)
class Fit:
    """By run."""

    #: And by day, up to today.
    infections: Ints
    immune: Ints
    noticed: Floats
    #: Today's hazard of a minute, were all mixing at random, with no measure but the mechanisms.
    per_minute: Floats
    #: The infections that it expects aboard tomorrow, under the measures in force.
    tomorrow: Floats


def drift_of(course: Course) -> float:
    return DRIFT_PER_GENERATION / float(np.sqrt(course.profile.timing.serial_interval.mean_days))


def fit_counts(
    outlook: Outlook, counts: Floats, rng: np.random.Generator, false_cases: float = 0
) -> Fit:
    """`counts` end today, with NaN for no report. `false_cases` a day are not this disease."""
    course, profile, people = outlook.course, outlook.course.profile, int(outlook.aboard.sum())
    false_cases += _STRAY_CASES
    recent = counts[-FITTED_DAYS:]
    earlier = np.nansum(counts[:-FITTED_DAYS])
    lead_in = int(np.searchsorted(np.cumsum(course.incubation), 0.75))
    case_days = np.flatnonzero(recent > 0)
    recent = recent[case_days[0] :] if len(case_days) else recent[-course.days :]
    # Before the first case nobody may have been counting.
    observed = np.concatenate([np.full(lead_in, np.nan), recent])
    ahead = np.pad(np.nan_to_num(observed), (0, course.days))
    # The cases that each day's infections may account for: only these days can have an exposure.
    to_explain = np.correlate(ahead, course.incubation / course.incubation.max())[: len(observed)]

    usual = np.clip(
        profile.symptoms.symptomatic_share * profile.symptoms.reported_share, 0.01, 0.99
    )
    least = min(np.nansum(counts) / people, 1)
    noticed = least + (1 - least) * expit(rng.normal(logit(usual), NOTICED_SD, PARTICLES))
    reproduction = profile.transmission.reproduction_number
    log_r = rng.normal(np.log(reproduction), PRIOR_SD[Route.CONTACT], PARTICLES)
    dispersion = np.exp(rng.uniform(np.log(DISPERSIONS[0]), np.log(DISPERSIONS[1]), PARTICLES))
    immune = (earlier / noticed).astype(int).clip(max=people)
    left, weight = people - immune, np.zeros(PARTICLES)
    infections, strength = np.zeros((2, len(observed), PARTICLES), np.float32)
    generation = course.infectiousness / course.infectiousness.sum()
    shape = profile.transmission.dispersion

    for row, count in enumerate(observed):
        day, first = outlook.today + 1 - len(observed) + row, max(row + 1 - course.days, 0)
        ages = row - np.arange(first, row)
        log_r += rng.normal(0, drift_of(course), PARTICLES)
        factor = hazard_factor(profile, [it for it, d in outlook.in_force.items() if d <= day])
        hazard = (
            factor * np.exp(log_r) * np.einsum("t,tp->p", generation[ages], strength[first:row])
        )
        exposed = rng.random(PARTICLES) < (0.5 if row < lead_in else EXPOSURE_CHANCE)
        burst = exposed * to_explain[row] / noticed * np.exp(rng.uniform(-3, 0.5, PARTICLES))
        hazard = (hazard + burst) / people + course.background_hazard
        infections[row] = new = rng.binomial(left, -np.expm1(-hazard))
        strength[row], left = rng.gamma(shape * new, 1 / shape), left - new
        if not np.isnan(count):
            onsets = np.einsum("t,tp->p", course.incubation[ages], infections[first:row])
            weight += _log_chance(count, noticed * onsets + false_cases, dispersion)
        chances = np.exp(weight - weight.max())
        last = row == len(observed) - 1
        if last or chances.sum() ** 2 < (chances**2).sum() * PARTICLES / 2:
            kept = _resample(chances, outlook.runs if last else PARTICLES, rng)
            infections, strength = infections[:, kept], strength[:, kept]
            log_r, left, immune, noticed = log_r[kept], left[kept], immune[kept], noticed[kept]
            # A little noise keeps the constants from collapsing to one value.
            dispersion = (dispersion[kept] * rng.lognormal(0, 0.15, len(kept))).clip(*DISPERSIONS)
            noticed = (noticed * rng.lognormal(0, 0.03, len(kept))).clip(least, 1)
            weight[:] = 0
    minutes = profile.transmission.contact_minutes + profile.transmission.unrecorded_minutes
    latest = infections[: -course.days : -1]
    pressure = np.exp(log_r) * (generation[1 : len(latest) + 1] @ latest) / people
    return Fit(
        infections.T.astype(int),
        immune,
        noticed,
        per_minute=np.exp(log_r) / (minutes * course.infectiousness.sum()),
        tomorrow=left * -np.expm1(-pressure * hazard_factor(profile, outlook.in_force)),
    )


def _log_chance(count: float, mean: Floats, dispersion: Floats) -> Floats:
    """Negative binomial, less a term that is the same for every particle."""
    share = mean / (mean + dispersion)
    ways = gammaln(count + dispersion) - gammaln(dispersion)
    return ways + count * np.log(share) + dispersion * np.log1p(-share)


def _resample(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    points = (np.arange(count) + rng.random()) / count * chances.sum()
    return rng.permutation(np.searchsorted(chances.cumsum()[:-1], points))
