"""Gathers what the warning rules ask about."""

import numpy as np
import polars as pl

from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.reporting_lines import Crossing
from pratique_gateway.decisions.warning import Signal, Verdict, warning
from pratique_gateway.history.command import preferences
from pratique_gateway.store import resolved

# One badge, broken or lying, must not raise the level by itself.
_FEWEST_UNTESTED = 2
# Where symptoms alone count and other causes of them are this rare, a sick list is a log of
# everybody with them, as for gastroenteritis. Of commoner symptoms it holds only diagnoses.
_RARE_DAILY = 0.001

day = pl.col("day")


def days_since_data(counts: Counts) -> int | None:
    """Badges that report contacts would report symptoms too, so they count."""
    history = counts.history
    undated = history.records.with_entry(counts.cases.filter(day.is_null()))["entry_day"]
    periods = counts.heads.select(day + pl.col("days") - 1)["day"]
    days = pl.concat([undated, periods]).unique()
    known = [history.last_report_day(counts.profile), *days, *resolved.pair_days(counts.ship.db)]
    last = max((each for each in known if each is not None and each <= counts.day), default=None)
    return None if last is None else counts.day - last


def warning_level(counts: Counts, crossed: list[Crossing]) -> Verdict:
    profile, population, new = counts.profile, counts.company, counts.fell_ill_by_day
    suspected = _by_symptoms_alone(counts, new)
    other_illness = np.full_like(
        suspected, (population or 0) * profile.symptoms.other_illness_per_day
    )
    signals = [
        Signal(new - suspected, _false_positives(counts), least=1),
        Signal(suspected, other_illness, least=_FEWEST_UNTESTED),
    ]
    line_crossed = any(c.group.ill >= _FEWEST_UNTESTED and not c.is_past for c in crossed)
    rules = preferences(counts.ship)
    return warning(signals, population, days_since_data(counts), line_crossed, rules)


def _by_symptoms_alone(counts: Counts, new: np.ndarray) -> np.ndarray:
    """Of the `new` cases by day, those that could as well be some other illness."""
    profile, cases = counts.profile, counts.episodes.filter("counted")
    is_rare = profile.symptoms.other_illness_per_day < _RARE_DAILY
    if not (profile.cases.counted_from == "suspected" and is_rare):
        return counts.by_day(cases.filter(classification="suspected")["day"].drop_nulls())
    positive = counts.tests.filter(result="positive")["person"]
    shown = pl.col("person").is_in(positive.implode()) | (pl.col("classification") == "confirmed")
    heads = counts.heads.drop_nulls("positive")
    tested = np.maximum(
        counts.by_day(cases.filter(shown)["day"].drop_nulls()),
        counts.by_day(heads["day"], heads["positive"]),
    )
    return (new - tested).clip(0)


def _false_positives(counts: Counts) -> np.ndarray:
    tests = counts.tests
    chances = {kind: 1 - test.specificity for kind, test in counts.profile.tests.items()}
    usual = next(iter(chances.values()), 0.0)
    expected = tests["kind"].replace_strict(chances, default=usual, return_dtype=pl.Float64)
    heads = counts.heads.drop_nulls("tested")
    return np.maximum(
        counts.by_day(tests["day"], expected), counts.by_day(heads["day"], heads["tested"] * usual)
    )
