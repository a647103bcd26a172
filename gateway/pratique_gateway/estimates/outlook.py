"""What lies ahead, and what orders would change, as documents that name nobody."""

from collections.abc import Sequence
from dataclasses import asdict

from pratique_gateway.clock import to_date
from pratique_gateway.counts.document import NO_POPULATION, Document
from pratique_gateway.decisions.end_of_outbreak import chance_over
from pratique_gateway.decisions.forecast import DAYS, Forecast, forecast
from pratique_gateway.decisions.whatif import RANKING_DAYS, Comparison, rank_measures, what_if
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.inference import Inference
from pratique_gateway.forecasting.from_tracing import healthy_ship
from pratique_gateway.tracing.evidence import MOST_PEOPLE, Evidence

DRILL_CASES, DRILL_DAYS = 3, 28


def outlook(inference: Inference) -> Document:
    """Raises InputError where there is too little to forecast from."""
    start = inference.outlook
    ahead = forecast(start)
    centres = inference.records.names.get("work_centre", [])
    return {
        "forecast": _forecast(inference, ahead),
        "worst_off_duty": {
            centres[number]: max(day.high for day in days)
            for number, days in ahead.off_duty_by_work_centre.items()
        },
        "advice_days": RANKING_DAYS,
        "advice": ranked(inference, RANKING_DAYS),
        "chance_over": chance_over(
            inference.course,
            inference.new_by_day,
            inference.counts.population or 1,
            inference.records.measures_since,
        ),
        "drill": drill(inference),
    }


def ranked(inference: Inference, days: int) -> list[Document]:
    """The measures that are not in force, the best first."""
    return [
        asdict(advice.measure)
        | _comparison(advice.comparison)
        | {"worth_its_cost": advice.worth > 0}
        for advice in rank_measures(inference.outlook, days)
    ]


def compare(
    inference: Inference, measures: Sequence[str], days: int = DAYS, since: int | None = None
) -> Document:
    """Infections with and without these measures, from tomorrow or from the past day `since`."""
    origin, today = inference.records.origin, inference.counts.day
    if since is not None and not origin <= since <= today:
        raise InputError(
            f"The records run from {to_date(origin)} to {to_date(today)}. Name a day among them."
        )
    found = what_if(inference.outlook, measures, days, None if since is None else since - origin)
    baseline = _forecast(inference, found.baseline)
    return {
        "date": str(to_date(today)),
        "from": baseline["days"][0]["date"],
        "to": baseline["days"][-1]["date"],
        "measures": [asdict(measure) for measure in found.comparison.measures],
        **_comparison(found.comparison),
        "baseline_forecast": baseline,
        "scenario_forecast": _forecast(inference, found.scenario),
    }


def drill(inference: Inference, cases: int = DRILL_CASES, days: int = DRILL_DAYS) -> Document:
    """What the ship would need if so many were infected today, and it did as it does now."""
    if not inference.counts.population:
        raise InputError(NO_POPULATION.reason)
    records, people = inference.records, min(inference.counts.population, MOST_PEOPLE)
    evidence = records.evidence if inference.is_by_person else Evidence(people, records.days)
    start = healthy_ship(inference.course, evidence, min(cases, people), records.measures_since)
    found = _forecast(inference, forecast(start, days))
    return {
        "index_cases": min(cases, people),
        "days": days,
        "totals": found["totals"],
        "peaks": found["peaks"],
    }


def _comparison(comparison: Comparison) -> Document:
    names = ("baseline", "scenario", "averted", "person_days_lost", "chance_of_helping")
    return {name: figure for name, figure in asdict(comparison).items() if name in names}


def _forecast(inference: Inference, ahead: Forecast) -> Document:
    first = inference.records.origin + ahead.first_day
    return {
        "runs": ahead.runs,
        "days": [
            {"date": str(to_date(first + n))}
            | {name: asdict(days[n]) for name, days in ahead.by_day.items()}
            for n in range(ahead.days)
        ],
        "totals": {name: asdict(limits) for name, limits in ahead.totals.items()},
        "peaks": {name: asdict(limits) for name, limits in ahead.peaks.items()},
    }
