"""The captain's daily report, as one document that names nobody. Text and HTML only render it."""

from dataclasses import asdict

import numpy as np
import polars as pl

from pratique_gateway.clock import iso_time
from pratique_gateway.counts import privacy
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.places import berthing, manning
from pratique_gateway.counts.quality import quality
from pratique_gateway.counts.status import curve, out_of_date, status, warning
from pratique_gateway.counts.stored_estimate import dated
from pratique_gateway.decisions import phases
from pratique_gateway.decisions.warning import in_days
from pratique_gateway.disease.profile import Profile
from pratique_gateway.forecasting.measures import describe
from pratique_gateway.history.command import phase_at, phase_begun, preferences
from pratique_gateway.history.exposures import port_calls
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.store.database import reading
from pratique_gateway.store.estimates import Estimate
from pratique_gateway.views.bridge.phase_answers import phase_answers, source_advice
from pratique_gateway.views.wording import number

ORDERS_ADVISED = 3
_BUSIEST_PLACES = 10
_FOLLOWED = {
    "warning_level": "The warning level",
    "active_cases": "Current cases",
    "deaths": "Deaths",
    "population": "People aboard",
}
_RAISED = ("high", "medium")
_WORTH_HEEDING = 0.002  # prevalence in a port


def daily_report(
    ship: Ship,
    profile: Profile,
    day: int,
    now: int,
    people: Estimate | None,
    outlook: Estimate | None,
    for_today: bool = False,
) -> Document:
    """`estimate` and `forecast` are null, with a reason, where the models have nothing to say.

    With `for_today`, the day is only the last with records, and the reader will act on it now.
    """
    with reading(ship.db):
        history = History.of(ship, day)
        counts, time = Counts(history, profile), history.time(now)
        today = privacy.public_status(history, profile, now)
        yesterday = status(ship, profile, day - 1, now)
        parts = {"estimate": people, "outlook": outlook}
        reasons = {
            name: part.document["reason"] if part else "It has not been worked out yet."
            for name, part in parts.items()
            if part is None or "reason" in part.document
        }
        estimate, ahead = (
            None if name in reasons or not part else dated(part) | part.document
            for name, part in parts.items()
        )
        decided_by = now if for_today else time
        days_old = max(ship.clock().day(decided_by) - day, 0)
        warnings = {it["disease"]: _aged(ship, it, days_old) for it in privacy.warnings(history)}
        own, ashore = warnings[profile.name], _exposed_ashore(counts, day + days_old)
        in_force = history.measures(profile, decided_by)
        advice = [a for a in (ahead or {}).get("advice", []) if a["name"] not in in_force]
        if own["warning_level"] not in _RAISED and not (today["active_cases"] or ashore):
            # The forecast is then of an outbreak that nothing points to.
            why = f"No order is advised: nobody aboard is known to have {profile.title}."
            advice, reasons["advice"] = [], why
        trusted = quality(counts)
        report = {
            "ship": ship.settings.name,
            "disease": profile.name,
            "title": profile.title,
            "date": today["date"],
            "computed": iso_time(now),
            "out_of_date": out_of_date(days_old),
            "warning_level": own["warning_level"],
            "warning_reason": own["warning_reason"],
            "other_diseases": [other for other in warnings.values() if other is not own],
            "phase": phase_at(ship, decided_by),
            "grade": trusted.pop("grade"),
            "trust": trusted,
            "changes": _changes(history, today, yesterday),
            "reports_due": [
                *today["alerts"],
                *(alert for other in today["other_diseases"] for alert in other["alerts"]),
                *_before_arrival(ship, time),
            ],
            "status": today,
            **privacy.public_curve(history, curve(counts, now)),
            "estimate": estimate and _of_the_whole_ship(estimate),
            "forecast": ahead and ahead["forecast"] | {k: ahead[k] for k in ("date", "computed")},
            "chance_over": ahead and ahead["chance_over"],
            "drill": ahead and ahead["drill"],
            "berthing": _berthing(counts, people if estimate else None),
            "manning": manning(counts, time, ahead and ahead["worst_off_duty"]),
            "beds": _beds(counts, time, ahead),
            "measures_in_force": [
                {"name": name, "title": describe(profile, name).title} for name in in_force
            ],
            "advice_days": ahead and ahead["advice_days"],
            "advice": advice[:ORDERS_ADVISED],
            "source_advice": source_advice(counts),
            "reasons": reasons,
        }
        report["proposed_phase"] = _proposal(counts, decided_by, report, ashore)
        report["question"] = phases.QUESTIONS[report["phase"]]
        return report | {"answers": phase_answers(counts, time, report)}


def _aged(ship: Ship, warned: Document, days_old: int) -> Document:
    """An old warning still stands as one, but an old all-clear does not."""
    if warned["warning_level"] != "low" or days_old <= preferences(ship).stale_days:
        return warned
    why = f"Nothing has been recorded for {in_days(days_old)}."
    return warned | {"warning_level": "unknown", "warning_reason": why}


def _of_the_whole_ship(estimate: Document) -> Document:
    """One that release 0.1.0 stored has `berthing`."""
    places = privacy.public_places(estimate["compartments"])[:_BUSIEST_PLACES]
    kept = {k: v for k, v in estimate.items() if k not in ("berthing", "passed_in_berths")}
    return kept | {"compartments": places}


def _berthing(counts: Counts, estimate: Estimate | None) -> list[Document]:
    """The groups and their cases are today's, even where the estimate is some minutes old."""
    if estimate is None:
        return berthing(counts)
    passed = estimate.document.get("passed_in_berths", {})
    places = berthing(counts, estimate.people)
    return [place | {"transmissions": passed.get(place["name"])} for place in places]


def _changes(history: History, today: Document, yesterday: Document) -> list[str]:
    ship, day = history.ship, history.day
    said = _went(today, yesterday)
    for other in today["other_diseases"]:
        then = warning(History.of(ship, day - 1), ship.profiles[other["disease"]])
        said += [f"{other['title']}: {it[0].lower()}{it[1:]}" for it in _went(other, then)]
    clock, orders = ship.clock(), history.orders
    span = clock.start_of(day), clock.start_of(day + 1) - 1
    for column, verb in (("since", "Ordered"), ("ended", "Ended")):
        tally = (
            orders.filter(pl.col(column).is_between(*span))
            .group_by("kind")
            .agg(pl.count("person"))
            .sort("kind")
        )
        if named := [
            kind.replace("_", " ") + (f" for {n:,}" if n else "") for kind, n in tally.rows()
        ]:
            said.append(f"{verb}: {', '.join(named)}.")
    phase = phase_begun(ship, *span)
    return said + [f"The phase became {phase}."] * bool(phase)


def _went(today: Document, yesterday: Document) -> list[str]:
    def written(figure: int | str) -> str:
        return figure if isinstance(figure, str) else number(figure)

    return [
        f"{what} went from {written(before)} to {written(after)}."
        for key, what in _FOLLOWED.items()
        for before, after in [(yesterday.get(key), today.get(key))]
        if before is not None and after is not None and before != after
    ]


def _before_arrival(ship: Ship, time: int) -> list[str]:
    plans, clock = preferences(ship), ship.clock()
    if plans.arrival is None or (arrival := clock.time_of(plans.arrival)) < time:
        return []
    port = plans.next_port or "the next port"
    due = {"Maritime Declaration of Health": 0} | {
        r.name: r.hours_before for it in ship.profiles.values() for r in it.arrival_reports
    }
    return [
        f"By {clock.text(arrival - hours * 3600)}, to {port}: {name}."
        for name, hours in sorted(due.items(), key=lambda item: -item[1])
    ]


def _beds(counts: Counts, time: int, ahead: Document | None) -> Document:
    """Those needed now for any disease, at this one's peak, and those that there are."""
    have, history = preferences(counts.ship), counts.history
    aboard, forecast = history.aboard.implode(), ahead and ahead["forecast"]
    # Someone who is in the sick bay for another illness needs no isolation.
    apart = pl.concat([history.current_cases, history.standing_orders(time)["person"]])
    unlisted = (counts.active_cases or 0) - len(counts.current)
    isolating = int(apart.drop_nulls().unique().is_in(aboard).sum()) + unlisted
    limits = ("median", "low", "high")
    return {
        "sick_bay": _bed_figures(
            int(history.in_bed.is_in(aboard).sum()),
            forecast and {k: forecast["peaks"]["sick_bay_beds"][k] for k in limits},
            have.sick_bay_beds,
        ),
        "isolation": _bed_figures(
            isolating,
            forecast and {k: _isolation_peak(counts, forecast, k) for k in limits},
            have.isolation_beds,
        ),
    }


def _bed_figures(now: int, peak: dict[str, float] | None, beds: int | None) -> Document:
    """They are `short` now, likely to be, possibly, or not at all (null)."""
    peak = peak and {limit: max(needed, now) for limit, needed in peak.items()}
    needs = {"now": now} | ({"likely": peak["median"], "possibly": peak["high"]} if peak else {})
    short = (when for when, needed in needs.items() if beds is not None and round(needed) > beds)
    return {"now": now, "peak": peak, "beds": beds, "short": next(short, None)}


def _isolation_peak(counts: Counts, forecast: Document, limit: str) -> float:
    """Every case needs a bed, also on a ship that has not been isolating them."""
    span = counts.profile.isolation_days
    new = [
        *np.nan_to_num(counts.new_by_day[-span:]),
        *(day["new_cases"][limit] for day in forecast["days"]),
    ]
    isolated = max(
        np.convolve(new, np.ones(span)).max(), forecast["peaks"]["isolation_beds"][limit]
    )
    return float(isolated + forecast["peaks"]["quarantined"][limit])


def _exposed_ashore(counts: Counts, until: int) -> bool:
    incubation_days = len(counts.ship.course(counts.profile).incubation.nonzero()[0])
    visits = port_calls(counts.history.records, counts.profile).filter(
        pl.col("day").is_between(counts.day - incubation_days, until),
        pl.col("prevalence") * pl.col("ashore") >= _WORTH_HEEDING,
    )
    return len(visits) > 0


def _proposal(counts: Counts, time: int, report: Document, ashore: bool) -> Document | None:
    orders_stand = len(counts.history.standing_orders(time)) > 0
    # The phase is the whole ship's, so the worst of the watched diseases decides it.
    levels = [it["warning_level"] for it in (report, *report["other_diseases"])]
    level = next((worst for worst in _RAISED if worst in levels), report["warning_level"])
    proposal = phases.propose(report["phase"], level, report["chance_over"], ashore, orders_stand)
    return asdict(proposal) if proposal else None
