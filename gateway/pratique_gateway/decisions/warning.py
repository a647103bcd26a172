"""The warning level: stated rules over the last week's cases, slow to fall, and never guessed."""

from dataclasses import dataclass
from math import exp, lgamma, log

import numpy as np

from pratique_gateway.decisions.preferences import Preferences
from pratique_gateway.disease.course import Floats

LEVELS = ("low", "medium", "high")
WEEK = 7
# How rarely chance alone may bring so many. The second is strict as it is asked every day.
_UNUSUAL, _BEYOND_DOUBT = 0.05, 1e-4
_DOUBLING_CASES = 10


@dataclass(frozen=True)
class Signal:
    """Cases by day, and how many a ship with no outbreak would have had all the same."""

    cases: Floats
    background: Floats
    least: int  # fewer than this in a week mean nothing


@dataclass(frozen=True)
class Verdict:
    level: str
    why: str


def warning(
    signals: list[Signal],
    population: int | None,
    days_since_data: int | None,
    line_crossed: bool,
    rules: Preferences,
) -> Verdict:
    """For the day on which the signals end."""
    if not population:
        return Verdict("unknown", "The number of people aboard is not known.")
    if days_since_data is None:
        return Verdict("unknown", "Nothing has been recorded yet.")
    days = len(signals[0].cases)
    recent = [
        _judge(signals, days - ago, population, rules) for ago in range(min(rules.hold_days, days))
    ]
    ago, worst = max(enumerate(recent), key=lambda pair: LEVELS.index(pair[1].level))
    silence = f"Nothing has been recorded for {in_days(days_since_data)}."
    if days_since_data > rules.stale_days:
        # With no records, a fall in cases is no sign that they have eased.
        if worst.level == "low":
            return Verdict("unknown", silence)
        return Verdict(worst.level, f"{silence} The level rests on the cases before that.")
    if ago:
        left = in_days(rules.hold_days - ago)
        return Verdict(worst.level, f"Earlier cases set this level. It holds for {left} more.")
    if worst.level != "low":
        return worst
    if line_crossed:
        return Verdict(
            "medium", "A reporting line has been crossed, and people fell ill this week."
        )
    return worst


def _judge(signals: list[Signal], end: int, population: int, rules: Preferences) -> Verdict:
    week, before = slice(max(end - WEEK, 0), end), slice(max(end - 2 * WEEK, 0), max(end - WEEK, 0))
    found = [(s, round(s.cases[week].sum()), float(s.background[week].sum())) for s in signals]
    cases = sum(count for _, count, _ in found)
    chances = [_chance_of_at_least(n, usual) if n >= s.least else 1.0 for s, n, usual in found]
    certain = [row for row, chance in zip(found, chances, strict=True) if chance < _BEYOND_DOUBT]
    excess = sum(count - usual for _, count, usual in certain)
    earlier = sum(signal.cases[before].sum() for signal, _, _ in certain)
    said = f"{cases:,} {'case' if cases == 1 else 'cases'} in the last week"
    if sum(count for _, count, _ in certain) >= rules.high_cases:
        if excess >= rules.high_share * population:
            return Verdict("high", f"{said}, {cases / population:.1%} of the ship's people.")
        if excess >= max(_DOUBLING_CASES, 2 * earlier):
            return Verdict("high", f"{said}, at least twice as many as in the week before.")
    if min(chances) < _UNUSUAL:
        return Verdict("medium", f"{said}: more than false positives and other illness explain.")
    usual = f"{said}: no more than false positives and other illness explain."
    return Verdict("low", usual if cases else "No case in the last week.")


def _chance_of_at_least(count: int, mean: float) -> float:
    """Poisson's upper tail. At or under the mean, all that matters is that it is large."""
    if count <= mean:
        return 1.0
    if mean == 0:
        return 0.0
    ratios = mean / np.arange(count + 1, count + 1000)
    return exp(count * log(mean) - mean - lgamma(count + 1)) * (1 + float(np.cumprod(ratios).sum()))


def in_days(count: int) -> str:
    return f"{count} {'day' if count == 1 else 'days'}"
