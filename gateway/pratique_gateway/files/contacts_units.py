"""Durations and distances, in whatever unit the heading or the cell names."""

import re
from typing import Any

import polars as pl

from pratique_gateway.files.dates import UNIT_SECONDS
from pratique_gateway.files.sheet import Sheet, map_option
from pratique_gateway.files.values import as_numbers, checked, each_distinct, numbers

_UNITS = {3600: "h|hrs?|hours?", 60: "m|mins?|minutes?", 1: "s|secs?|seconds?"}
_SPELT = re.compile("".join(rf"(?:(\d+(?:\.\d+)?) ?(?:{u})\.? ?)?" for u in _UNITS.values()))
_CLOCK = re.compile(r"(?:1899-12-3\d |(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_METRES = {"ft|feet": 0.3048, "cm": 0.01}
# A mark between thousands, and the decimal point that shows it to be one.
_GROUPINGS = [(r"[\s'\u2019]", "[.,]"), (",", r"\."), (r"\.", ",")]
_MAX_SECONDS = 2**31 - 1


def durations(sheet: Sheet, heading: str, field: str, given_unit_s: int | None) -> pl.Series:
    """In whole seconds."""
    named = (seconds for seconds, unit in _UNITS.items() if _names(heading, unit))
    unit = UNIT_SECONDS.get(field) or next(named, given_unit_s)
    column = ungrouped(sheet[heading], is_whole=unit == 1)
    plain = as_numbers(column)
    if unit is None:
        why = f"has no unit. {how_to_name_a_duration(heading)}"
        if "time" in heading.lower():
            why += f" If it is a running clock, give {map_option('time', heading)}."
        sheet.check(heading, plain.is_not_null(), why)
    elif unit == 60:
        why = "could be thousands or a decimal. Write 1234 or 1.23."
        sheet.check(heading, _may_be_thousands(column), why)
    seconds = plain * (unit or 1)
    if seconds.null_count() > column.null_count():
        seconds = seconds.fill_null(each_distinct(column, _spelt_seconds, pl.Float64))
        checked(sheet, column, seconds, "a duration, such as 15, 15 min or 0:15:00")
    sheet.check(heading, ~seconds.is_between(0, _MAX_SECONDS), "is not a possible duration.")
    return seconds.round().cast(pl.Int64)


def how_to_name_a_duration(heading: str) -> str:
    """Not by `--time-unit`, which would change what the file's times mean as well."""
    *ways, last = (map_option(unit, heading) for unit in ("seconds", "minutes", "hours"))
    return f"If it is how long the contact lasted, give {', '.join(ways)} or {last}."


def metres(sheet: Sheet, heading: str) -> pl.Series:
    distances = numbers(sheet, heading)
    sheet.check(
        heading, distances < 0, "is not a distance. If it means none, give --missing VALUE."
    )
    return distances * next((m for unit, m in _METRES.items() if _names(heading, unit)), 1)


def ungrouped(column: pl.Series, is_whole: bool) -> pl.Series:
    """Without the marks between thousands. `1,234` loses its own only if it should be whole."""
    if column.cast(pl.Int64, strict=False).count() == column.count():
        return column
    if not column.str.contains(r"\d\D\d{3}").any():
        return column
    text = pl.lit(column)
    bare: Any = pl.when(_may_be_thousands(column) & is_whole).then(text.str.replace_all(r"\D", ""))
    for mark, point in _GROUPINGS:
        # `12.5` in one cell shows that `1,250` in another is whole.
        is_shown = point == "[.,]" or column.str.contains(rf"{point}(?:\d\d?|\d{{4,}})$").any()
        fraction = rf"(?:{point}\d+){'?' * is_shown}"
        is_grouped = text.str.contains(rf"^[1-9]\d{{0,2}}(?:{mark}\d{{3}})+{fraction}$")
        bare = bare.when(is_grouped).then(text.str.replace_all(mark, ""))
    return pl.select(bare.otherwise(text)).to_series().rename(column.name)


def _names(heading: str, unit: str) -> bool:
    return any(re.fullmatch(unit, word) for word in re.findall("[a-z]+", heading.lower()))


def _may_be_thousands(column: pl.Series) -> pl.Series:
    """`1,234` among whole numbers under a thousand, where nothing shows it to be a decimal."""
    grouped = column.str.contains(r"^[1-9]\d{0,2}(?:\D\d{3})+$")
    if not grouped.any():
        return grouped
    others = column.filter(~grouped)
    if others.is_empty():
        return grouped & ~column.str.contains(".", literal=True)
    return grouped & others.str.contains(r"^\d{1,3}$").all()


def _spelt_seconds(text: str) -> float | None:
    text = text.lower()
    if found := _CLOCK.fullmatch(text):
        units = [UNIT_SECONDS["days"], *_UNITS]
    elif found := _SPELT.fullmatch(text.replace(",", ".")):
        units = list(_UNITS)
    else:
        return None
    return sum(float(part or 0) * unit for part, unit in zip(found.groups(), units, strict=True))
