"""Do the forecasts' limits hold? Voyages run by Covasim, with parameters that ours is not told."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from pratique_gateway.decisions.forecast import forecast
from pratique_gateway.decisions.forecast_counts import from_counts
from pratique_gateway.disease.course import Course, Floats
from pratique_gateway.disease.profile import load_profile
from pratique_gateway.forecasting.from_tracing import from_posterior
from pratique_gateway.tracing.evidence import Evidence
from pratique_gateway.tracing.inference import infer
from pratique_tools.bench.forecast_scores import AHEAD, Call, extrapolate, scores
from pratique_tools.bench.result import Result
from pratique_tools.bench.voyages import Sailing

# The forecaster's constants were chosen on voyages of seed 1.
VOYAGES, SEED = 200, 2
#: A forecast is asked for on a ship with so many cases in the last fortnight.
FEWEST_CASES = 10
COVERAGE, SCORE_SAVED = (0.85, 0.95), 0.3


@dataclass(frozen=True, eq=False)
class Trial:
    evidence: Evidence
    #: New cases by day: up to the evidence's last, and in the week after.
    counts: Floats
    came: Floats


def trials(seed: int) -> Iterator[Trial]:
    """Outbreaks of every pace, met while they rise, peak or fade. Their future selects none."""
    for number in count():
        rng = np.random.default_rng([seed, number, 1])
        people, rate = np.exp(rng.uniform(np.log([400, 0.6]), np.log([3_000, 2.2])))
        sailing = Sailing(int(people), int(rng.integers(2, 13)), rate, (seed, number))
        sailing.crew_state.symp_prob[:] = rng.uniform(0.4, 0.8)
        for stage in ("exp2inf", "inf2sym", "asym2rec", "mild2rec"):
            sailing.crew_state.pars["dur"][stage]["par1"] *= rng.uniform(0.7, 1.3)
        counts = _cases(sailing, int(rng.integers(14, 46)))
        if counts[-14:].sum() >= FEWEST_CASES:
            yield Trial(sailing.voyage().evidence, counts, _cases(sailing, AHEAD))


def _cases(sailing: Sailing, days: int) -> Floats:
    found = [sailing.found.sum()]
    for _ in range(days):
        sailing.live_a_day()
        found.append(sailing.found.sum())
    return np.diff(found).astype(float)


def calls(course: Course, trial: Trial) -> tuple[Call, Call, Call]:
    """Ours from contacts, ours from counts alone, and the extrapolation."""
    traced = from_posterior(infer(course, trial.evidence))
    counted = from_counts(course, trial.counts, trial.evidence.people)
    return (
        Call.of(forecast(traced, AHEAD), trial.came),
        Call.of(forecast(counted, AHEAD), trial.came),
        extrapolate(trial.counts, trial.evidence.people, trial.came),
    )


def run(voyages: int = VOYAGES, seed: int = SEED) -> list[Result]:
    course = Course.from_profile(load_profile("covid19"))
    made = [calls(course, trial) for trial in islice(trials(seed), voyages)]
    traced, counted, peer = (scores(list(column)) for column in zip(*made, strict=True))
    lines = []
    for source, ours in (("contacts", traced), ("counts", counted)):
        for target, (held, score), (peer_held, peer_score) in zip(
            ("the week's cases", "cases on day 7"), ours, peer, strict=True
        ):
            name, within = f"{target}, from {source}", min(held / COVERAGE[0], COVERAGE[1] / held)
            lines += [
                Result(name, 100 * held, 100 * peer_held, "% in the 90% limits", within, 1),
                Result(
                    name,
                    score,
                    peer_score,
                    "weighted interval score",
                    peer_score / score,
                    round(1 / (1 - SCORE_SAVED), 2),
                ),
            ]
    return lines
