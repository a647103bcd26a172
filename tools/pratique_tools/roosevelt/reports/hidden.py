"""The two nodes that the study draws and leaves out of its sums: fatality and test reliability."""

from collections.abc import Mapping

from pratique_gateway.counts.document import Document
from pratique_gateway.epi.testing import IMPACTS_IF_HEALTHY, IMPACTS_IF_INFECTED, error_risk


def fatality(rate: float, basis: str, infections: Mapping[str, float]) -> Document:
    """The deaths to expect from each number of infections, by its description."""
    return {
        "rate": rate,
        "basis": basis,
        "among": [
            {
                "who": who,
                "infections": count,
                "expected_deaths": count * rate,
                "chance_of_a_death": 1 - (1 - rate) ** count,
            }
            for who, count in infections.items()
        ],
    }


def reliability(kind: str, sensitivity: float, specificity: float, prevalence: float) -> Document:
    """What a result is worth among people of whom this share are infected."""
    found, cleared = prevalence * sensitivity, (1 - prevalence) * specificity
    missed, accused = prevalence - found, 1 - prevalence - cleared
    risk_infected = error_risk(1 - sensitivity, *IMPACTS_IF_INFECTED)
    risk_healthy = error_risk(1 - specificity, *IMPACTS_IF_HEALTHY)
    return {
        "kind": kind,
        "prevalence": prevalence,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "positive_predictive_value": found / (found + accused),
        "negative_predictive_value": cleared / (cleared + missed),
        "risk_infected": risk_infected,
        "risk_healthy": risk_healthy,
        "risk": prevalence * risk_infected + (1 - prevalence) * risk_healthy,
    }
