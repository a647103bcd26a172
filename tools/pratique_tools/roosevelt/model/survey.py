"""The counts behind the study, and the study's formulas over them.

The survey is by Payne et al. (MMWR 69(23):714, 2020), quoted second-hand from Lai, Yanushkevich
and Shmerko. Where they print only a percentage, the count is the one that gives it back.
"""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

import numpy as np

from pratique_gateway.bayes.factors import Floats


class Group(NamedTuple):
    people: int
    infected: int

    @property
    def infected_share(self) -> float:
        return self.infected / self.people

    @property
    def others(self) -> "Group":
        return Group(EVERYONE.people - self.people, EVERYONE.infected - self.infected)


EVERYONE = Group(382, 238)

# Those who took each protective measure.
MEASURES = {
    "hand_wash": Group(351, 218),
    "hand_sanitizer": Group(356, 219),
    "avoid_common_areas": Group(145, 78),
    "face_cover": Group(283, 158),
    "workspace_cleaning": Group(307, 195),
    "berth_cleaning": Group(252, 156),
    "keeping_distance": Group(192, 105),
}
GENDERS = {"male": Group(289, 190), "female": Group(93, 48)}
AGES = {
    "age_18_24": Group(113, 77),
    "age_25_29": Group(78, 50),
    "age_30_39": Group(148, 87),
    "age_40_59": Group(43, 24),
}
# By how many symptoms were reported, of whatever kind.
SYMPTOMS = {
    "none": Group(98, 44),
    "n_1_3": Group(100, 51),
    "n_4_5": Group(50, 37),
    "n_6_8": Group(66, 50),
    "over_8": Group(68, 56),
}
# By result of the antibody test. Here "infected" means by RT-PCR, so they total 235, not 238.
TEST_RESULTS = {"negative": Group(154, 23), "positive": Group(228, 212)}


def _tally(groups: Iterable[Group]) -> Floats:
    return np.array([(people - infected, infected) for people, infected in groups], dtype=float)


#: By node: a row for each state, of the healthy and the infected.
COUNTS = {name: _tally([took.others, took]) for name, took in MEASURES.items()} | {
    "gender": _tally(GENDERS.values()),
    "age": _tally(AGES.values()),
    "symptoms": _tally(SYMPTOMS.values()),
    "test": _tally(TEST_RESULTS.values()),
}


def resample(times: int, seed: int) -> dict[str, Floats]:
    """`COUNTS` with a new first axis, by the Bayesian bootstrap, which never empties a cell.

    The questions were published one by one, so they share only the number infected.
    """
    rng = np.random.default_rng(seed)
    totals = EVERYONE.people * rng.dirichlet(_tally([EVERYONE])[0], (times, 1))
    return {
        name: totals * np.stack([rng.dirichlet(column, times) for column in counts.T], axis=-1)
        for name, counts in COUNTS.items()
    }


def measure_index(counts: Floats) -> Floats:
    """1 plus the relative fall in infection seen with a measure."""
    shares = _infected_shares(counts)
    return 2 - shares[..., 1] / shares[..., 0]


def prevention_index(measures: Iterable[str]) -> float:
    return prod(float(measure_index(COUNTS[measure])) for measure in measures)


def vulnerabilities(genders: Floats, ages: Floats) -> Floats:
    """By gender and age, the two groups' odds of infection multiplied, as a probability."""
    # The published table follows only from shares rounded to three places.
    shares = (_infected_shares(counts).round(3) for counts in (genders, ages))
    odds = np.einsum("...g,...a->...ga", *(share / (1 - share) for share in shares))
    return odds / (1 + odds)


def vulnerability(gender: str, age: str) -> float:
    table = vulnerabilities(COUNTS["gender"], COUNTS["age"])
    return float(table[list(GENDERS).index(gender), list(AGES).index(age)])


def _infected_shares(counts: Floats) -> Floats:
    return counts[..., 1] / counts.sum(axis=-1)
