"""Each phase's own questions, answered in a few sentences that name nobody."""

import numpy as np
import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.groups import exposures
from pratique_gateway.counts.privacy import is_few
from pratique_gateway.decisions.point_source import PointSource, point_source
from pratique_gateway.history.command import preferences
from pratique_gateway.history.exposures import port_calls

_CROWDED = 20
_SIGNIFICANT = 0.05


def phase_answers(counts: Counts, time: int, report: Document) -> dict[str, list[str]]:
    return {
        "mitigation": _exposure(counts, report),
        "preparedness": _readiness(counts, report),
        "response": _orders(report),
        "recovery": _release(counts, time, report),
    }


def source_advice(counts: Counts) -> str | None:
    """Where the curve looks like one meal or one tank of water."""
    found = point_source(counts.ship.course(counts.profile), counts.new_by_day)
    if not (isinstance(found, PointSource) and found.likely):
        return None
    first, last, meal = (
        to_date(counts.first_day + d) for d in (found.first_day, found.last_day, found.exposure_day)
    )
    when = f"on {first}" if first == last else f"from {first} to {last}"
    said = (
        f"This looks like one shared exposure, such as food or water: {found.cases:,} fell ill "
        f"{when}. Check the water, and what was served and who gathered on about "
        f"{meal}."
    )
    for suspect in exposures(counts)[:1]:
        large = not is_few(min(suspect["exposed"], suspect["unexposed"]))
        worse = (suspect["exposed_attack_rate"] or 0) > (suspect["unexposed_attack_rate"] or 0)
        if large and worse and suspect["p_value"] < _SIGNIFICANT:
            said += f" The records point at {suspect['column']}."
    return said


def _exposure(counts: Counts, report: Document) -> list[str]:
    said = [] if counts.is_listed else ["With no roster, berths and work centres are not known."]
    sizes = (
        counts.people.field("cabin", counts.day)
        .filter(pl.col("person").is_in(counts.aboard.implode()))
        .drop_nulls()
    )
    crowded = len(sizes.filter(pl.len().over("value") >= _CROWDED))
    if crowded:
        said.append(f"{crowded:,} people sleep in compartments of {_CROWDED} or more.")
    if counts.profile.vaccine_efficacy and len(counts.aboard):
        vaccinated = np.isin(counts.aboard, counts.people.having("vaccinated", counts.day)).mean()
        known = counts.people.heading("vaccinated")
        said.append(
            f"{vaccinated:.0%} are vaccinated." if known else "Vaccination is not on record."
        )
    tight = sum(centre["aboard"] - centre["minimum"] <= 1 for centre in report["manning"])
    if tight:
        said.append(
            f"{tight:,} of {len(report['manning']):,} work centres can spare one person at most."
        )
    ports = port_calls(counts.history.records, counts.profile).filter(pl.col("day") <= counts.day)
    for word in ports.tail(1).rows(named=True):
        said.append(
            f"{word['place']}, on {to_date(word['day'])}: {word['prevalence']:.1%} infected "
            f"(graded {word['grade']})."
        )
    return said or ["The records show no crowded berth, thin work centre or infected port."]


def _readiness(counts: Counts, report: Document) -> list[str]:
    have, drill = preferences(counts.ship), report["drill"]
    said = [f"Badges cover {report['trust']['badge_coverage']:.0%} of people's time."]
    if drill is None:
        return said
    cases = drill["totals"]["new_infections"]
    said.append(
        f"As a drill: {drill['index_cases']} cases today would infect {cases['median']:,.0f} more "
        f"in {drill['days']} days, and up to {cases['high']:,.0f}."
    )
    for what, needed, there in (
        ("tests", drill["totals"]["tests"], have.tests_in_stock),
        ("isolation beds", drill["peaks"]["isolation_beds"], have.isolation_beds),
        ("sick-bay beds", drill["peaks"]["sick_bay_beds"], have.sick_bay_beds),
    ):
        if needed["high"]:
            stock = "how many there are is not set" if there is None else f"there are {there:,}"
            short = ": too few" * (there is not None and there < needed["high"])
            said.append(f"That needs up to {needed['high']:,.0f} {what}; {stock}{short}.")
    return said


def _orders(report: Document) -> list[str]:
    worthwhile = [advice["title"] for advice in report["advice"] if advice["worth_its_cost"]]
    if worthwhile:
        return [f"Worth its cost in duty: {'; '.join(worthwhile)}."]
    why = report["reasons"]
    return [why.get("outlook") or why.get("advice", "No further order is worth its cost in duty.")]


def _release(counts: Counts, time: int, report: Document) -> list[str]:
    orders = (
        counts.history.standing_orders(time)
        .filter(disease=counts.profile.name)
        .drop_nulls("person")
    )
    due = len(orders.filter(pl.col("due") <= time))
    said = [
        f"{due:,} of the {len(orders):,} in isolation or quarantine are due for release."
    ] * len(orders[:1])
    if (over := report["chance_over"]) is not None:
        chance = "over 99%" if over > 0.99 else "under 1%" if over < 0.01 else f"{over:.0%}"
        said.append(f"The chance that it is over is {chance}.")
    return said or [f"Nobody is in isolation or quarantine for {counts.profile.title}."]
