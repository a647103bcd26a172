"""Where a chart's marks go, in hundredths of its width and height. The template draws them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from math import ceil

import numpy as np

from pratique_gateway.counts.document import Document

_PAST_DAYS = 35
_FEWEST_PAST_DAYS = 7
_GRID_LINES = 4
_SMOOTHING = (0.25, 0.5, 0.25)


@dataclass
class Chart:
    dates: list[str]
    highest: float
    #: Each with its kind, and its `x`, `y`, `width` and `height`.
    bars: list[Document] = field(default_factory=list)
    #: By kind, the points of a polygon or a line.
    bands: dict[str, str] = field(default_factory=dict)
    lines: dict[str, str] = field(default_factory=dict)
    #: Where the past ends.
    now: float | None = None
    #: The longest period that one bar stands for. Its height is the cases of its average day.
    longest_days: int = 1

    def __post_init__(self) -> None:
        steps = (size * 10**power for power in count() for size in (1, 2, 5))
        self._step = next(step for step in steps if step * _GRID_LINES >= self.highest)
        self._top = self._step * max(2, ceil(self.highest / self._step))
        self._places = {date: nth for nth, date in enumerate(self.dates)}
        self.day_width = 100 / len(self.dates)

    def x(self, date: str, within: float = 0.5) -> float:
        return round((self._places[date] + within) * self.day_width, 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * value / self._top, 2)

    @property
    def levels(self) -> range:
        return range(0, self._top + 1, self._step)

    def labelled(self, most: int) -> list[str]:
        """Whole weeks apart, clear of the edges."""
        gap = 7 * ceil(len(self.dates) / 7 / most)
        return self.dates[min(2, len(self.dates) - 1) : -1 : gap]

    def add_bar(self, kind: str, date: str, low: float, high: float, days: int = 1) -> None:
        if (height := round(self.y(low) - self.y(high), 2)) > 0:
            box = {"x": self.x(date, 0.12), "width": round((days - 0.24) * self.day_width, 2)}
            self.bars.append(
                {"kind": kind, "date": date, "y": self.y(high), "height": height} | box
            )

    def add_fan(self, days: list[Document], series: str) -> None:
        for kind, low, high in (
            ("likely", "low", "high"),
            ("likeliest", "lower_quartile", "upper_quartile"),
        ):
            there, back = self.points(days, series, high), self.points(days[::-1], series, low)
            self.bands[kind] = f"{there} {back}"
        self.lines["median"] = self.points(days, series, "median")

    def points(self, days: list[Document], series: str, limit: str) -> str:
        """Smoothed over three days: limits are whole people, and their steps mean nothing."""
        values = np.pad([day[series][limit] for day in days], 1, mode="edge")
        smooth = np.convolve(values, _SMOOTHING, mode="valid").tolist()
        pairs = zip(days, smooth, strict=True)
        return " ".join(f"{self.x(day['date'])},{self.y(value)}" for day, value in pairs)


def epidemic_curve(report: Document) -> Chart:
    """Cases by onset, those thought to have gone unseen on top of them, and the forecast."""
    past = past_periods(report)
    ahead = [d for d in (report["forecast"] or {}).get("days", []) if d["date"] > report["date"]]
    unseen = {d["date"]: d["unseen_onsets"] for d in (report["estimate"] or {}).get("curve", [])}
    stacks = {date: (cases, unseen.get(date, 0), days) for date, days, cases in past}
    tops = [cases + more for cases, more, _ in stacks.values()]
    highest = max([*tops, *(day["new_cases"]["high"] for day in ahead)])
    today, first = (datetime.fromisoformat(day) for day in (report["date"], past[0][0]))
    ago = range(max((today - first).days, _FEWEST_PAST_DAYS - 1), -1, -1)
    dates = [str((today - timedelta(days)).date()) for days in ago]
    chart = Chart([*dates, *(day["date"] for day in ahead)], highest)
    chart.longest_days = max(days for _, days, _ in past)
    for date, (cases, more, days) in stacks.items():
        chart.add_bar("cases", date, 0, cases, days)
        if more >= 0.05:
            chart.add_bar("unseen", date, cases, cases + more, days)
    if ahead:
        chart.add_fan(ahead, "new_cases")
        chart.now = chart.x(report["date"], 1)
    return chart


def past_periods(report: Document) -> list[tuple[str, int, float]]:
    """The latest of the curve: each period's first date, its days so far, and its cases a day."""
    today = datetime.fromisoformat(report["date"])
    return [
        (period["date"], days, (period["cases"] or 0) / days)
        for period in report["curve"][-_PAST_DAYS:]
        for days in [min(period["days"], (today - datetime.fromisoformat(period["date"])).days + 1)]
    ]


def what_if_charts(options: list[Document]) -> list[Chart]:
    """New infections as things are, and then under each option, all to one scale."""
    baseline = options[0]["baseline_forecast"]["days"]
    courses = [baseline, *(option["scenario_forecast"]["days"] for option in options)]
    highest = max(day["new_infections"]["high"] for days in courses for day in days)
    charts = [Chart([day["date"] for day in baseline], highest) for _ in courses]
    for chart, days in zip(charts, courses, strict=True):
        if days is not baseline:
            chart.lines["baseline"] = chart.points(baseline, "new_infections", "median")
        chart.add_fan(days, "new_infections")
    return charts
