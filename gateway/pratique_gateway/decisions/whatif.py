"""What an order would change, or would have changed, and which orders are worth most."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from pratique_gateway.decisions.forecast import DAYS, Forecast, Range
from pratique_gateway.forecasting.measures import Description, describe
from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.forecasting.runs import Fleet, Paths
from pratique_gateway.words import choose

#: Infections averted take longer to show than cases take to come.
RANKING_DAYS = 2 * DAYS
_RANKING_PERSON_RUNS, _FEWEST_RANKING_RUNS = 300_000, 20


@dataclass(frozen=True, slots=True)
class Comparison:
    """Differences are taken run by run, so `averted` is not `baseline` less `scenario`."""

    measures: list[Description]
    #: Infections, from the first day to the last.
    baseline: Range
    scenario: Range
    averted: Range
    #: More than in the baseline: to illness, confinement and the measures' own chores.
    person_days_lost: Range
    mean_averted: float
    mean_person_days_lost: float
    #: The share of runs with fewer infections.
    chance_of_helping: float


@dataclass(frozen=True, slots=True)
class WhatIf:
    comparison: Comparison
    baseline: Forecast
    scenario: Forecast


@dataclass(frozen=True, slots=True)
class Advice:
    measure: Description
    comparison: Comparison
    #: In person-days: the infections averted at their price, less the days lost. Both are means.
    worth: float


def what_if(
    outlook: Outlook, measures: Iterable[str], days: int = DAYS, since: int | None = None
) -> WhatIf:
    """These measures from tomorrow, or from the past day `since`, until `days` after today."""
    known = outlook.course.profile.measures
    names = list(dict.fromkeys(choose(name, known, "measure") for name in measures))
    fleet = Fleet(outlook, days, since)
    paths = fleet.sail(dict.fromkeys(names, fleet.first_day)) if names else fleet.baseline
    return WhatIf(
        _compare(outlook, names, fleet.baseline, paths),
        *(Forecast.of(outlook, fleet.first_day, it) for it in (fleet.baseline, paths)),
    )


def rank_measures(
    outlook: Outlook, days: int = RANKING_DAYS, days_per_infection: float | None = None
) -> list[Advice]:
    """Each measure that is not in force, by itself from tomorrow, the best first.

    `days_per_infection` is what averting an infection is worth beyond the duty that it saves.
    Default: the profile's `case_days`.
    """
    profile = outlook.course.profile
    price = profile.case_days if days_per_infection is None else days_per_infection
    # Runs that share their luck need to be far fewer.
    runs = max(_RANKING_PERSON_RUNS // outlook.people, _FEWEST_RANKING_RUNS)
    outlook = replace(outlook.first_runs(runs), work_centre=None)
    fleet, advice = Fleet(outlook, days), []
    for name in profile.measures:
        if name not in outlook.in_force:
            it = _compare(outlook, [name], fleet.baseline, fleet.sail({name: fleet.first_day}))
            worth = price * it.mean_averted - it.mean_person_days_lost
            advice.append(Advice(it.measures[0], it, worth))
    return sorted(advice, key=lambda it: -it.worth)


def _compare(outlook: Outlook, names: list[str], baseline: Paths, scenario: Paths) -> Comparison:
    without, under = baseline.new_infections.sum(axis=1), scenario.new_infections.sum(axis=1)
    lost = (scenario.person_days_lost - baseline.person_days_lost).sum(axis=1)
    return Comparison(
        measures=[describe(outlook.course.profile, name) for name in names],
        baseline=Range.of(without),
        scenario=Range.of(under),
        averted=Range.of(without - under),
        person_days_lost=Range.of(lost),
        mean_averted=float((without - under).mean()),
        mean_person_days_lost=float(lost.mean()),
        chance_of_helping=float((under < without).mean()),
    )
