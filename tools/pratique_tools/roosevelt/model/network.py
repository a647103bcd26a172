"""The study's network, built from the survey's counts or from many resamplings of them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pratique_gateway.bayes.ensemble import VERSION, versions
from pratique_gateway.bayes.factors import Floats
from pratique_gateway.bayes.network import Network, Variable
from pratique_tools.roosevelt.model import survey
from pratique_tools.roosevelt.model.survey import AGES, GENDERS, MEASURES

NO_YES = ("no", "yes")
# Each state with the number that it stands for. An index is rounded down to its state.
INDEX_STATES = {f"pi_{tenths // 10}_{tenths % 10}": tenths / 10 for tenths in range(8, 24)}
RATE_STATES = {f"pct_{percent}": percent / 100 for percent in range(0, 101, 10)}
RESAMPLES = 500


def build_network() -> Network:
    return Network("roosevelt", _variables(survey.COUNTS, ()))


def build_ensemble(resamples: int = RESAMPLES, seed: int = 0) -> Network:
    """The networks that other surveys of the same size might have given."""
    counts = survey.resample(resamples, seed)
    return Network("roosevelt", [versions(resamples), *_variables(counts, (VERSION,))])


def _variables(counts: Mapping[str, Floats], version: tuple[str, ...]) -> list[Variable]:
    def counted(variable: Variable) -> Variable:
        return replace(variable, parents=version + variable.parents)

    def prior(name: str, states: Iterable[str]) -> Variable:
        return counted(Variable(name, tuple(states), (), _shares(counts[name].sum(axis=-1))))

    def sign(name: str, states: Iterable[str]) -> Variable:
        table = _shares(counts[name].swapaxes(-1, -2))
        return counted(Variable(name, tuple(states), ("has_covid",), table))

    vulnerability = survey.vulnerabilities(counts["gender"], counts["age"])
    any_rate = np.full(len(RATE_STATES), 1 / len(RATE_STATES))
    return [
        *(prior(name, NO_YES) for name in MEASURES),
        counted(_prevention_index(counts)),
        prior("gender", GENDERS),
        prior("age", AGES),
        counted(_yes_no("vulnerable", ("gender", "age"), vulnerability)),
        Variable("infection_rate", tuple(RATE_STATES), (), any_rate),
        _has_covid(),
        sign("symptoms", survey.SYMPTOMS),
        sign("test", survey.TEST_RESULTS),
        # Not in the paper, whose results all carry the survey's own odds of infection.
        counted(_yes_no("in_study", ("has_covid",), _shares(counts["gender"].sum(axis=-2)))),
    ]


def _prevention_index(counts: Mapping[str, Floats]) -> Variable:
    own = np.stack([survey.measure_index(counts[name]) for name in MEASURES], axis=-1)
    taken = np.moveaxis(np.indices((2,) * len(MEASURES)), 0, -1)
    index = np.where(taken, np.expand_dims(own, tuple(range(-taken.ndim, -1))), 1).prod(axis=-1)
    # A resampled index can pass either end of the scale, and then takes the end state.
    state = np.digitize(index, list(INDEX_STATES.values())[1:])
    table = np.eye(len(INDEX_STATES))[state]
    return Variable("prevention_index", tuple(INDEX_STATES), tuple(MEASURES), table)


def _has_covid() -> Variable:
    index, vulnerable, rate = np.ix_(list(INDEX_STATES.values()), [0, 1], [*RATE_STATES.values()])
    # The paper's equation 8 divides by the index alone, but its results need index + 1.
    chance = np.minimum(1, rate * (vulnerable + 1) / (index + 1))
    return _yes_no("has_covid", ("prevention_index", "vulnerable", "infection_rate"), chance)


def _yes_no(name: str, parents: tuple[str, ...], chance_of_yes: ArrayLike) -> Variable:
    yes = np.asarray(chance_of_yes, dtype=np.float64)
    return Variable(name, NO_YES, parents, np.stack([1 - yes, yes], axis=-1))


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
