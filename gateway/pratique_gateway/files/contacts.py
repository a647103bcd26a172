"""The shapes in which contacts are written down: when each row began, and how long it lasted."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast

import polars as pl

from pratique_gateway.clock import DAY_S
from pratique_gateway.errors import InputError
from pratique_gateway.files.contacts_units import (
    durations,
    how_to_name_a_duration,
    metres,
    ungrouped,
)
from pratique_gateway.files.dates import DateReader
from pratique_gateway.files.headings import either_way, no_column
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.spellings import time_of_day
from pratique_gateway.files.tables import Table
from pratique_gateway.files.values import as_numbers, each_distinct, numbers

_WHO = "id person personid user userid node badge badgeid tag crew crewid participant name"
_LENGTH = "duration total contact exposure time length totalduration contactduration"


def _side(*marks: str) -> str:
    return " ".join(f"{either_way(_WHO, mark)} person{mark}id user{mark}id" for mark in marks)


def _length(units: str) -> str:
    return either_way(_LENGTH, f"{units} {' '.join(f'in{unit}' for unit in units.split())}")


FIELDS = {
    "a": f"i {_side('a', '1', 'i')} p1 source src ego u id person personid caseid case from",
    "b": f"j {_side('b', '2', 'j')} p2 target dst alter v contactid contact other otherid with to",
    "day": f"date {either_way('contact exposure', 'date day')}",
    "time": "t timestamp datetime ts step timestep slot when start "
    f"{either_way('start begin', 'time timestamp datetime t')} begin began started onset from",
    "end": f"{either_way('end stop finish', 'time timestamp datetime t')} "
    "stop finish ended until terminus to",
    "minutes": f"min mins {_length('minutes mins min')}",
    "seconds": f"sec secs {_length('seconds secs sec s')}",
    "hours": f"hrs {_length('hours hrs h')}",
    "duration": "dur length contactduration totalduration contacttime weight",
    "distance": f"metres meters dist {either_way('distance dist', 'm metres meters ft feet cm')}",
}
_LENGTHS = ("seconds", "minutes", "hours", "duration")
_SERIAL_DAYS = (36_526, 73_051)  # this century
_ROWS_LOOKED_AT = 20_000
_HOUR_AS_NUMBER = r"^(?:\d{4}|\d\d?\.\d\d|0[.,]\d{3,})$"
_TIMESTAMP = r"^(?:19[1-9]|2\d\d)\d-"  # a workbook dates a bare time in 1899 or 1904


def headings_for(table: Table, has_distances: bool) -> list[str]:
    """For a file whose first row is data, as SocioPatterns lists are. Empty for any other."""
    cells = table.headings
    if len(cells) < 3 or not re.match(r"-?\d", cells[0]):
        return []
    rest = [f"column {place}" for place in range(4, len(cells) + 1)]
    if has_distances and rest:
        rest[0] = "distance"
    elif len(rest) == 1 and re.match(r"[\d.]", cells[3]):
        raise InputError(
            f"{table.name} has no headings, and a fourth column of numbers. If they are distances, "
            "give --within METRES. Otherwise name the columns with --columns, from day, time, a, "
            "b, seconds, minutes and hours."
        )
    return ["time", "a", "b", *rest]


def clock_step(sheet: Sheet, found: dict[str, str], heading: str) -> int | None:
    """The tick, if the numbers never fall in a day, and many follow their pair's last by one."""
    ticks = sheet[heading].cast(pl.Int64, strict=False)
    days = sheet[found["day"]] if "day" in found else None
    rows = pl.DataFrame(
        {"tick": ticks, "a": sheet[found["a"]], "b": sheet[found["b"]], "day": days}
    )
    rows, rise = rows.head(_ROWS_LOOKED_AT), pl.col("tick").diff()
    if ticks.has_nulls() or rows.select((rise.over("day") < 0).any()).item():
        return None
    rises = rows.select(rise.over("day", "a", "b")).to_series()
    step = rises.filter(rises > 0).min()
    return cast(int, step) if step and (rises == step).sum() >= max(3, len(rows) / 3) else None


@dataclass
class Shape:
    """What one file's columns and the options say of its rows."""

    found: dict[str, str]
    dates: DateReader
    within: float | None

    def __post_init__(self) -> None:
        self._length = next((field for field in _LENGTHS if field in self.found), None)
        self.is_dated = "day" in self.found or "time" in self.found
        #: Rows say only that a pair was together in one slot of time.
        self.has_slots = not self._length and "end" not in self.found
        #: Whether the times are plain numbers, as far as the file has been read.
        self.is_counted = False
        #: Whether they are a running clock beside a column of days.
        self.is_running = False
        start = self.dates.start
        start = start.date() if isinstance(start, datetime) else start
        self._day_numbers = replace(self.dates, start=start, unit_s=None)

    def check(self, table: Table, has_period: bool) -> None:
        name, found = table.name, self.found
        if not self._length and not self.is_dated:
            raise no_column(name, table.headings, "duration")
        if not self.is_dated and not has_period:
            raise InputError(
                f"{name} has totals but no dates. Give the days that they cover with "
                "--over FROM..TO, or name the column of dates with --map day=COLUMN."
            )
        if self.is_dated and has_period:
            raise InputError(f"{name} has its own dates or times, so leave out --over.")
        if "distance" in found and self.within is None:
            raise InputError(f"{name} gives distances. Say what is a contact with --within METRES.")
        if "distance" not in found and self.within is not None:
            raise no_column(name, table.headings, "distance")

    def read(self, sheet: Sheet) -> pl.DataFrame:
        """Columns `day`, `time` (UTC; null for a day's total), `seconds` and `metres`."""
        nothing = pl.repeat(None, len(sheet), dtype=pl.Int64, eager=True)
        rows = pl.DataFrame(dict.fromkeys(("day", "time", "seconds", "metres"), nothing))
        found = self.found
        for heading in (found[field] for field in ("time", "end") if field in found):
            if _is_number(ungrouped(sheet[heading].drop_nulls().head(1), is_whole=True)):
                times = ungrouped(sheet.cells[heading], is_whole=True)
                sheet = replace(sheet, cells=sheet.cells | {heading: times})
        if self.is_dated:
            rows = rows.with_columns(self._moments(sheet, found.get("time")))
        if self._length:
            lengths = durations(sheet, found[self._length], self._length, self.dates.unit_s)
            rows = rows.with_columns(seconds=lengths)
        elif "end" in found:
            seconds = self._moments(sheet, found["end"])["time"] - rows["time"]
            if self._is_time_of_day(sheet, found["end"]):  # it may have run past midnight
                seconds = seconds.zip_with((seconds >= 0).fill_null(True), seconds + DAY_S)
            rows = rows.with_columns(seconds=seconds)
        if "distance" in found:
            rows = rows.with_columns(metres=metres(sheet, found["distance"]))
        return rows

    def _moments(self, sheet: Sheet, heading: str | None) -> pl.DataFrame:
        day = self.found.get("day")
        if heading and day and self._is_running_clock(sheet, heading):
            return self._on_running_clock(sheet, day, heading)
        if heading and self._is_time_of_day(sheet, heading):
            if day is None:
                raise no_column(sheet.name, list(sheet.cells), "day")
            hours = each_distinct(sheet[heading], lambda t: bool(time_of_day(t)), pl.Boolean)
            sheet.check(heading, ~hours, "is not a time of day. Write it as 14:30.")
            return self._days(sheet, day, heading)
        column = heading or self.found["day"]
        is_number = _is_number(sheet[column])
        if heading and is_number and self._is_serial(sheet[heading]):
            moments = self._day_numbers.read(sheet, heading)
        elif heading:
            self.is_counted = is_number
            moments = self.dates.read(sheet, heading, usual_unit_s=1)
        else:
            moments = self._days(sheet, column)
        if self._length or not moments["time"].has_nulls():
            return moments
        # With no duration the hour is needed, though it may be midnight throughout.
        timeless = moments["time"].is_null() & moments["day"].is_not_null()
        if not (heading and is_number):
            why = "has no time of day, and no column gives a duration: --map duration=COLUMN."
            # A workbook gives every date the hour 00:00, so only a column of times means it.
            means_midnight = sheet[column].str.contains(":") & bool(heading)
            sheet.check(column, timeless & ~means_midnight, why)
        midnights = self.dates.clock.from_local((moments["day"].fill_null(0) * DAY_S).to_numpy())
        return moments.with_columns(
            time=pl.when(timeless).then(pl.Series(midnights)).otherwise("time")
        )

    def _is_running_clock(self, sheet: Sheet, heading: str) -> bool:
        """Beside a date, a number is that only if it has been given a unit."""
        column = sheet[heading]
        self.is_running = self.is_running or bool(
            self.dates.unit_s
            and self.has_slots
            and _is_number(column)
            and not _is_unix_time(column)
            and not column.str.contains(_HOUR_AS_NUMBER).all()
        )
        return self.is_running

    def _on_running_clock(self, sheet: Sheet, day: str, heading: str) -> pl.DataFrame:
        """The day is the file's own. The clock tells only that day's moments apart."""
        self.is_counted = True
        days = self._days(sheet, day)["day"]
        seconds = (numbers(sheet, heading) * self.dates.unit_s).clip(0, 2**40).cast(pl.Int64)
        since_first = pl.DataFrame({"day": days, "s": seconds}).select(
            pl.col("s") - pl.col("s").min().over("day")
        )
        why = "is over a day after that day's first time. Is --time-unit right?"
        sheet.check(heading, since_first.to_series() >= DAY_S, why)
        self.dates.notes.append(
            f"{heading!r} was read as a running clock. Days are from {day!r}, and the hours of the "
            "day are right only if the clock began at midnight."
        )
        local = days * DAY_S + seconds % DAY_S
        times = pl.Series(self.dates.clock.from_local(local.fill_null(0).to_numpy()))
        return pl.select(day=pl.when(local.is_not_null()).then(days), time=times)

    def _days(self, sheet: Sheet, heading: str, hours: str | None = None) -> pl.DataFrame:
        """A number here is in days, whatever unit the durations have."""
        reader = self._day_numbers if _is_number(sheet[heading]) else self.dates
        return reader.read(sheet, heading, hours)

    def _is_serial(self, column: pl.Series) -> bool:
        """Timestamps that lost their format in a spreadsheet: days since 1900, with a fraction."""
        fraction = r"[.,]\d{4}" if self.dates.start else r"[.,]\d*[1-9]"
        return (
            as_numbers(column.head(20)).is_between(*_SERIAL_DAYS).all()
            and column.str.contains(fraction).any()
            and as_numbers(column).is_between(*_SERIAL_DAYS).all()
        )

    def _is_time_of_day(self, sheet: Sheet, heading: str) -> bool:
        texts = sheet[heading].drop_nulls()
        if not _is_number(texts):
            first = texts.first()
            return first is None or bool(
                time_of_day(str(first)) and not re.match(_TIMESTAMP, str(first))
            )
        if "day" not in self.found or _is_unix_time(texts):
            return False
        sheet.check(
            heading,
            ~sheet[heading].str.contains(_HOUR_AS_NUMBER),
            f"beside a date is not a time of day. Write it as 14:30. "
            f"{how_to_name_a_duration(heading)}"
            + " If it is a running clock, say what it counts: --time-unit seconds or minutes."
            * self.has_slots,
        )
        return True


def _is_unix_time(column: pl.Series) -> bool:
    return (as_numbers(column.drop_nulls().head(1)) > 100 * DAY_S).any()


def _is_number(column: pl.Series) -> bool:
    return as_numbers(column.drop_nulls().head(1)).is_not_null().any()
