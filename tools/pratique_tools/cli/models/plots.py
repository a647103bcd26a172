"""Points and curves, drawn in the terminal or as SVG."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from math import floor, log10
from pathlib import Path
from statistics import NormalDist

from rich.text import Text

from pratique_gateway.errors import InputError
from pratique_tools.cli.output import printable, results

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#999999", "#d55e00", "#0072b2", "#cc79a7", "#009e73", "#e69f00", "#56b4e9", "#7b3294")
_RATES = (0.00001, 0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.99)
_ROWS, _MOST_COLUMNS = 18, 72
_WIDTH, _HEIGHT, _LEFT, _TOP = 560, 420, 80, 44


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: dict[float, str]  # the first and the last are its ends
    scale: Callable[[float], float] = float

    def place(self, value: float) -> float:
        """From 0 to 1. What lies beyond an end is drawn on it."""
        low, high = min(self.ticks), max(self.ticks)
        start, at, end = map(self.scale, (low, min(max(value, low), high), high))
        return (at - start) / (end - start)


def linear_axis(title: str, values: Sequence[float]) -> Axis:
    low, high = min(values, default=0), max(values, default=0)
    rough = (high - low or abs(high) or 1) / 5
    step = next(s for n in (1, 2, 5, 10) if (s := n * 10.0 ** floor(log10(rough))) >= rough)
    steps = range(floor(low / step), floor(high / step) + 2)
    return Axis(title, {n * step: f"{n * step:.10g}" for n in steps})


def rate_axis(title: str, rates: Sequence[float]) -> Axis:
    """In normal deviates, on which normal scores make a straight DET curve."""
    seen = [rate for rate in rates if rate > 0] or [0.01]
    first = max((n for n, rate in enumerate(_RATES[:-2]) if rate <= min(seen)), default=0)
    last = next((n for n, rate in enumerate(_RATES) if rate >= max(seen)), len(_RATES) - 1)
    ticks = _RATES[first : max(last, first + 1) + 1]
    return Axis(title, {rate: f"{100 * rate:g}%" for rate in ticks}, NormalDist().inv_cdf)


@dataclass(frozen=True)
class Series:
    name: str
    mark: str
    points: Sequence[tuple[float, float]]
    #: For each point, if they stand alone. Without, they are joined.
    labels: Sequence[str] | None = None


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]

    def show(self) -> None:
        """Later series cover earlier ones."""
        labels = {round((1 - self.y.place(v)) * _ROWS): text for v, text in self.y.ticks.items()}
        margin = max(map(len, labels.values()))
        columns = max(min(results.width - margin - 8, _MOST_COLUMNS), 10)
        cells = [[(" ", "")] * (columns + 1) for _ in range(_ROWS + 1)]
        key = Text()
        for series, colour in zip(self.series, _COLOURS, strict=False):
            key.append(f"{series.mark} {series.name}".replace(" ", "\xa0") + "  ", colour)
            for x, y in series.points:
                row, column = (1 - self.y.place(y)) * _ROWS, self.x.place(x) * columns
                cells[round(row)][round(column)] = series.mark, colour
        results.print(self.y.title)
        for row, marks in enumerate(cells):
            results.print(Text.assemble(f"{labels.get(row, ''):>{margin}} |", *marks))
        ruler, scale = ["-"] * (columns + 1), ""
        for value, text in self.x.ticks.items():
            ruler[column := round(self.x.place(value) * columns)] = "+"
            if (start := margin + 2 + column - len(text) // 2) > len(scale):
                scale = scale.ljust(start) + text
        results.print(" " * margin + " +" + "".join(ruler), scale, sep="\n")
        results.print(self.x.title.rjust(margin + columns + 3), key, sep="\n")

    def save(self, path: Path) -> None:
        try:
            path.write_text(self._svg(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error

    def _svg(self) -> str:
        right, bottom = _LEFT + _WIDTH, _TOP + _HEIGHT

        def at(x: float, y: float) -> tuple[float, float]:
            return (
                round(_LEFT + self.x.place(x) * _WIDTH, 1),
                round(bottom - self.y.place(y) * _HEIGHT, 1),
            )

        parts = [
            _text(_LEFT, 26, self.title, "start", 'font-weight="bold"'),
            _text(_LEFT + _WIDTH / 2, bottom + 44, self.x.title),
            _text(-_TOP - _HEIGHT / 2, 20, self.y.title, more='transform="rotate(-90)"'),
        ]
        for value, text in self.x.ticks.items():
            x = at(value, 0)[0]
            parts += [
                f'<path d="M{x} {_TOP}V{bottom}" stroke="#ddd"/>',
                _text(x, bottom + 20, text),
            ]
        for value, text in self.y.ticks.items():
            y = at(0, value)[1]
            parts += [f'<path d="M{_LEFT} {y}H{right}" stroke="#ddd"/>']
            parts += [_text(_LEFT - 8, y + 4, text, "end")]
        for nth, (series, colour) in enumerate(zip(self.series, _COLOURS, strict=False)):
            points, y = [at(*point) for point in series.points], _TOP + 10 + 22 * nth
            parts += [_dot(right + 20, y, colour, series.name)]
            parts += [_text(right + 32, y + 4, series.name, "start")]
            if series.labels is None:
                line = " ".join(f"{x},{y}" for x, y in points)
                parts += [
                    f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
                ]
            else:
                labelled = zip(points, series.labels, strict=True)
                parts += [_dot(x, y, colour, label) for (x, y), label in labelled]
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {right + 220} {bottom + 60}" '
            f'font-family="sans-serif" font-size="13" role="img"><title>{_safe(self.title)}</title>'
            '<rect width="100%" height="100%" fill="white"/>'
        )
        return "\n".join([head, *parts, "</svg>\n"])


def _text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{_safe(words)}</text>'


def _dot(x: float, y: float, colour: str, label: str) -> str:
    return (
        f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"><title>{_safe(label)}</title></circle>'
    )


def _safe(words: str) -> str:
    return escape(printable(words))
