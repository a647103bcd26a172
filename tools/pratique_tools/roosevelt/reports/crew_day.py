"""The badge's network, set to describe today for somebody picked at random from those aboard."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pratique_gateway.bayes.ensemble import VERSION, by_version, versions
from pratique_gateway.bayes.network import Network
from pratique_gateway.bayes.query import Question
from pratique_gateway.counts.document import Document
from pratique_gateway.decisions.warning import WEEK
from pratique_gateway.disease.badge_network import CONTACT_MINUTES, NO_YES, build_network
from pratique_gateway.disease.course import Floats
from pratique_gateway.disease.profile import Profile
from pratique_gateway.epi.disclosure import SMALLEST_GROUP
from pratique_gateway.forecasting.measures import hazard_factor
from pratique_gateway.tracing.evidence import Evidence

_FIGURES = ("value", "low", "high")


class CrewDay:
    """Each answer is given at the estimated prevalence, and at both of its limits."""

    def __init__(
        self,
        profile: Profile,
        prevalence: Mapping[str, float],
        minutes: ArrayLike,
        vaccinated: float,
        in_force: Collection[str],
    ) -> None:
        self._profile, self._in_force = profile, in_force
        nodes = dict(build_network(profile).variables)
        # The node stands for counted cases. This is the share truly infected at each state.
        infected = nodes["yesterday"].table @ nodes["infected_now"].table[:, 1]
        self.highest_prevalence = float(infected.max())
        nodes["prevalence"] = replace(
            nodes["prevalence"],
            parents=(VERSION,),
            table=_between(infected, [prevalence[figure] for figure in _FIGURES]),
        )
        for name, table in (
            ("contact_minutes", _between(CONTACT_MINUTES, minutes).mean(axis=0)),
            ("vaccinated", np.array([1 - vaccinated, vaccinated])),
        ):
            nodes[name] = replace(nodes[name], table=table)
        self._network = Network(profile.name, [versions(len(_FIGURES)), *nodes.values()])

    def catching(self, measures: Collection[str], vaccinated: bool) -> Document:
        """The chance that somebody who has not had it is infected today."""
        on_badge = self._profile.badge_measures
        others = hazard_factor(self._profile, (name for name in measures if name not in on_badge))
        settings = self._taking(measures) | {"vaccinated": NO_YES[vaccinated]}
        return self._chance("caught", settings, {}, others)

    def infected(self, **evidence: str) -> Document:
        return self._chance("infected_now", self._taking(self._in_force), evidence)

    def _taking(self, measures: Collection[str]) -> dict[str, str]:
        return {f"measure_{it}": NO_YES[it in measures] for it in self._profile.badge_measures}

    def _chance(
        self, node: str, settings: Mapping[str, str], evidence: Mapping[str, str], factor: float = 1
    ) -> Document:
        found = by_version(self._network.intervene(settings), Question([node], evidence))[node]
        return dict(zip(_FIGURES, (factor * found[:, 1]).tolist(), strict=True))


def daily_minutes(profile: Profile, evidence: Evidence) -> Floats | None:
    """For each person and day recorded in the last week. None if too few people were.

    The part of a day that no badge recorded counts as ordinary, as in contact inference.
    """
    assert evidence.coverage is not None, "a ship's evidence always has it"
    first = max(evidence.days - WEEK, 0)
    covered = evidence.coverage[:, first:].astype(float)
    if covered.any(axis=1).sum() < SMALLEST_GROUP:
        return None
    met = evidence.contacts.rows(evidence.contacts.day >= first)
    minutes = (1 - covered) * profile.transmission.contact_minutes
    for side in (met.a, met.b):
        np.add.at(minutes, (side, met.day - first), met.minutes)
    return minutes[covered > 0]


def _between(grid: ArrayLike, values: ArrayLike) -> Floats:
    """For each value, the weights on the two points of a rising grid that it lies between."""
    points, wanted = np.asarray(grid, dtype=float), np.asarray(values, dtype=float)
    return np.stack([np.interp(wanted, points, unit) for unit in np.eye(len(points))], axis=-1)
