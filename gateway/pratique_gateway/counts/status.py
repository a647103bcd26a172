"""The crew's figures for one day, as the one document that every interface renders."""

from dataclasses import asdict

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pratique_gateway.clock import date_text, to_date
from pratique_gateway.counts.badge_risk import summarise_badges
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import (
    NO_OUTCOMES,
    NO_POPULATION,
    NOT_REPORTED,
    Document,
    document,
    known_or,
    rate,
)
from pratique_gateway.counts.groups import Group, among_cabin_mates
from pratique_gateway.counts.reporting_lines import crossings, lines_note, reportable
from pratique_gateway.counts.stored_estimate import headlines, latest
from pratique_gateway.counts.testing import testing
from pratique_gateway.counts.warning import warning_level
from pratique_gateway.decisions.warning import LEVELS, in_days
from pratique_gateway.disease.course import Course
from pratique_gateway.disease.profile import CLASSIFICATIONS, Profile
from pratique_gateway.epi.fatality import delay_adjusted_fatality
from pratique_gateway.epi.growth import growth
from pratique_gateway.epi.rates import Interval, proportion, share
from pratique_gateway.epi.reproduction import reproduction_number
from pratique_gateway.epi.undefined import Undefined
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.store.database import reading

# Onsets this recent are mostly not on record yet.
INCOMPLETE_DAYS = 2
_TREND_DAYS = 28
_NOT_DAILY = Undefined("It needs cases by the day, and these were counted by longer periods.")
_ONLY_COUNTED = Undefined("The cases were only counted, and not listed.")


def status(ship: Ship, profile: Profile, day: int, now: int) -> Document:
    """For the whole ship. The bridge gets it through `privacy`."""
    with reading(ship.db):
        counted = ship.ledger.derive(
            ("status", profile.name, day), lambda: figures(Counts(History.of(ship, day), profile))
        )
        return counted | model_estimates(ship, profile, day, now)


def warning(history: History, profile: Profile) -> Document:
    """What must be said of a disease even while another is on show."""

    def find() -> Document:
        counts = Counts(history, profile)
        verdict = warning_level(counts, crossed := crossings(counts))
        return {
            "disease": profile.name,
            "title": profile.title,
            "warning_level": verdict.level,
            "warning_reason": verdict.why,
            "active_cases": counts.active_cases,
            "alerts": [crossing.text(profile.title) for crossing in crossed],
        }

    return history.records.derive(("warning", profile.name, history.day, history.voyage), find)


def severity(warned: Document) -> int:
    """A level that is unknown is no alarm, and ranks with low."""
    return LEVELS.index(level) if (level := warned["warning_level"]) in LEVELS else 0


def profile_on_show(history: History, chosen: str | None) -> Profile:
    """The disease that was asked for, or else the one whose level is worst.

    Of two that are raised alike it is the one with more current cases, and otherwise the first.
    """
    watched = history.ship.profiles.values()
    if chosen or len(watched) == 1:
        return history.ship.profile(chosen or None)

    def gravity(profile: Profile) -> tuple[int, int]:
        level = severity(warned := warning(history, profile))
        return level, (warned["active_cases"] or 0) * bool(level)

    return max(watched, key=gravity)


def out_of_date(days_old: int) -> str | None:
    return f"The records end {in_days(days_old)} ago." if days_old > 0 else None


def model_estimates(ship: Ship, profile: Profile, day: int, now: int) -> Document:
    time = min(now, ship.clock().start_of(day + 1) - 1)
    return {
        "badges": asdict(summarise_badges(ship, profile.name, day, time)),
        "estimate": headlines(latest(ship, profile, "people"), day),
    }


def figures(counts: Counts, serial_interval: ArrayLike | None = None) -> Document:
    profile, course = counts.profile, counts.ship.course(counts.profile)
    new, imported = counts.new_by_day, counts.imported_by_day
    weights = course.serial_interval if serial_interval is None else serial_interval
    periods = counts.heads.filter(
        pl.col("period") > 1, pl.col("day") + pl.col("days") > counts.day - _TREND_DAYS
    )
    is_daily = periods.is_empty()
    rt = reproduction_number(new - imported, imported, weights) if is_daily else _NOT_DAILY
    crossed = crossings(counts)
    verdict = warning_level(Counts(counts.history, profile) if counts.where else counts, crossed)
    classes = counts.episodes.filter("on_voyage")["classification"]
    reports = counts.history.on_voyage(counts.among_members(counts.history.records.symptoms))
    unlisted = _ONLY_COUNTED if counts.only_counted and classes.is_empty() else None
    return document(
        {
            "ipr": rate(counts.active_cases, counts.population),
            "attack_rate": rate(counts.new_cases, counts.company and counts.at_risk),
            "cumulative_attack_rate": rate(counts.people_ill, counts.voyage_population),
            **_fatality(counts, course),
        },
        date=str(to_date(counts.day)),
        disease=profile.name,
        case_definition=profile.cases.version,
        voyage=counts.voyage_start and counts.history.voyage.name,
        voyage_start=date_text(counts.voyage_start),
        population=known_or(counts.population, NO_POPULATION),
        at_risk=known_or(
            counts.at_risk, NO_POPULATION if counts.population is None else NOT_REPORTED
        ),
        new_cases=known_or(counts.new_cases, NOT_REPORTED),
        active_cases=known_or(counts.active_cases, NOT_REPORTED),
        total_cases=known_or(counts.total_cases, NOT_REPORTED),
        ashore={"people": len(counts.ashore), "active_cases": counts.active_cases_ashore},
        by_role=as_shares(reportable(counts)),
        undated_cases=counts.cases["day"].null_count(),
        imported_cases=unlisted or int(counts.cases["imported"].sum()),
        classes=unlisted or {name: int((classes == name).sum()) for name in CLASSIFICATIONS},
        deaths=known_or(counts.deaths, NO_OUTCOMES),
        symptom_reports=reports.filter(pl.col("symptoms") > 0, day=counts.day)["person"].n_unique(),
        rt=rt if isinstance(rt, Undefined) else {"mean": rt.value, "low": rt.low, "high": rt.high},
        growth=growth(new) if is_daily else _NOT_DAILY,
        secondary_attack_rate=among_cabin_mates(counts, course),
        testing=testing(counts, course),
        warning_level=verdict.level,
        warning_reason=verdict.why,
        alerts=[crossing.text(profile.title) for crossing in crossed],
        lines_note=lines_note(counts) if crossed else None,
    )


def curve(counts: Counts, now: int) -> Document:
    """This voyage's cases by day of onset, and by hour for those whose hour is known."""
    clock = counts.ship.clock()
    days = np.arange(counts.first_day, counts.day + 1)
    settled = clock.day(now) - INCOMPLETE_DAYS
    daily = np.stack([days, counts.new_by_day, counts.imported_by_day]).T[counts.voyage_days]
    # The days of a week that was counted as a whole make one entry.
    lengths = dict(counts.voyage_heads.filter(pl.col("period") > 1)["day", "period"].rows())
    inside = {day + n for day, length in lengths.items() for n in range(1, length)}
    firsts = [place for place, day in enumerate(daily[:, 0].tolist()) if day not in inside]
    periods = zip(daily[firsts, 0].tolist(), *np.add.reduceat(daily, firsts).T[1:], strict=True)
    times = counts.cases["time"].drop_nulls().to_numpy()
    hours, cases = np.unique(clock.local(times) // 3600, return_counts=True)
    return {
        "curve": [
            {
                "date": str(to_date(day)),
                "days": lengths.get(day, 1),
                "cases": None if np.isnan(new) else int(new),
                "imported": int(imported),
                "incomplete": day + lengths.get(day, 1) - 1 > settled,
            }
            for day, new, imported in periods
        ],
        "curve_by_hour": [
            {"date": str(to_date(hour // 24)), "hour": hour % 24, "cases": n}
            for hour, n in zip(hours.tolist(), cases.tolist(), strict=True)
        ],
    }


def as_shares(groups: list[Group]) -> list[Document]:
    return [
        {
            "group": g.name,
            "population": g.people,
            "ill": g.ill,
            "share": share(g.ill, g.people or 0),
        }
        for g in groups
    ]


def _fatality(counts: Counts, course: Course) -> dict[str, Interval | Undefined]:
    if counts.deaths is None or not counts.total_cases:
        why = NO_OUTCOMES if counts.only_counted else Undefined("There are no cases.")
        return dict.fromkeys(("cfr", "cfr_adjusted"), why)
    if counts.only_counted:
        deaths = min(counts.deaths, counts.total_cases)
        by_day, dated_deaths = np.nan_to_num(counts.new_by_day[counts.voyage_days]), deaths
    else:
        ages = counts.day - counts.cases["day"].drop_nulls().to_numpy()
        by_day, deaths = np.bincount(ages, minlength=1)[::-1].astype(float), counts.deaths
        dated_deaths = counts.listed_deaths["day"].count()
    return {
        "cfr": proportion(deaths, counts.total_cases),
        "cfr_adjusted": delay_adjusted_fatality(by_day, dated_deaths, course.onset_to_death),
    }
