"""The day, week or month that each row of counts covers."""

import re
from dataclasses import replace
from datetime import date

import polars as pl

from pratique_gateway.clock import to_day
from pratique_gateway.files.dates import UNIT_SECONDS, DateReader
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.spellings import month_name, written_date
from pratique_gateway.files.values import as_numbers, each_distinct
from pratique_gateway.words import plain

#: The fields that say when, the finest first.
PERIODS = ("date", "week", "week_ending", "month")
YEAR_HEADINGS = ("year", "jahr", "annee", "ano", "anno")

_W, _N, _YEAR = r"(?:w|wk|week|kw)\.? ?", r"(?P<n>\d\d?)", r"(?P<year>(?:1[7-9]|2[01])\d\d)"
_WEEKS = (rf"{_YEAR}\W*{_W}{_N}", rf"{_W}{_N}(?:\W+{_YEAR})?")
#: Only under a heading that says that they are weeks.
_BARE_WEEKS = (rf"{_YEAR}[-/ _]?{_N}", rf"{_N}(?:[-/ ]{_YEAR})?")
_MONTHS = (rf"{_YEAR}[-/]{_N}", rf"(?P<n>\d\d?|[a-z]+)[-/ ]{_YEAR}")


def read_periods(dates: DateReader, sheet: Sheet, heading: str, field: str) -> pl.DataFrame:
    """Columns `day`, on which each period begins, and `days`, which is null for one day."""
    column, are_weeks = sheet[heading], field.startswith("week")
    first = str(column.drop_nulls().first())
    is_counted = dates.start is not None and as_numbers(column).count() == column.count()
    weeks = _WEEKS + _BARE_WEEKS * (are_weeks and not is_counted)
    if _match(weeks, first):
        periods = _numbered_weeks(dates, sheet, heading, weeks)
    elif field == "month" or (not are_weeks and _month(first)):
        months = each_distinct(column, _month, pl.Date)
        sheet.check(
            heading, column.is_not_null() & months.is_null(), "is not a month. Write it as 2026-03."
        )
        periods = pl.DataFrame({"day": months.to_physical(), "days": months.dt.days_in_month()})
    elif are_weeks or (is_counted and dates.unit_s == UNIT_SECONDS["weeks"]):
        reader = replace(
            dates, unit_s=dates.unit_s or UNIT_SECONDS["weeks"] if is_counted else None
        )
        days = reader.read(sheet, heading, may_be_ahead=True)["day"]
        periods = (days - 6 * (field == "week_ending")).to_frame().with_columns(days=7)
    else:
        return dates.read(sheet, heading).select("day", days=pl.lit(None, pl.Int64))
    sheet.check(heading, periods["day"] > dates.today + 1, "has not begun yet.")
    return periods.cast(pl.Int64)


def _numbered_weeks(
    dates: DateReader, sheet: Sheet, heading: str, patterns: tuple[str, ...]
) -> pl.DataFrame:
    """ISO weeks, or where the heading says so the CDC's, which begin on Sunday."""
    name, column = plain(heading), sheet[heading]
    beside = (
        sheet[h] for h in sheet.cells if plain(h) in (*YEAR_HEADINGS, name.replace("week", "year"))
    )
    years = next((c for c in beside if c.name != column.name), column.clear(len(column)))
    from_sunday = bool(re.search("mmwr|cdc", name))
    days: list[int | None] = [None] * len(column)
    # Weeks 52 and 1 with nothing between them are a week apart.
    numbers = column.str.extract(r"([0-9]{1,2})$").cast(pl.Int64).drop_nulls().unique().sort()
    first_week = max(numbers.filter(numbers.diff() > 26), default=0)
    for index in column.is_not_null().arg_true():
        if not (found := _match(patterns, column[index])):
            sheet.refuse(heading, index, "is not a week. Write it as 2026-W02.")
        week, year = int(found["n"]), found["year"] or years[index]
        if year is None:
            if dates.year is None:
                why = (
                    "has no year. For weeks of the calendar, give --year. For weeks of a voyage "
                    "or an outbreak, give the day on which week 0 began with --start DATE."
                )
                sheet.refuse(heading, index, why)
            year = dates.year + (week < first_week)
        try:
            days[index] = _first_day(int(year), week, from_sunday)
        except ValueError:
            sheet.refuse(heading, index, f"is not a week of the year {year}.")
    dates.notes.append(f"Weeks were taken to begin on {'Sunday' if from_sunday else 'Monday'}.")
    return pl.DataFrame({"day": pl.Series(days, dtype=pl.Int64)}).with_columns(days=7)


def _first_day(year: int, week: int, from_sunday: bool) -> int:
    """Week 1 is the one with 4 January in it."""
    fourths = (date(year, 1, 4), date(year + 1, 1, 4))
    begins, ends = (to_day(fourth) - (fourth.weekday() + from_sunday) % 7 for fourth in fourths)
    if not begins <= (day := begins + 7 * (week - 1)) < ends:
        raise ValueError(week)
    return day


def _month(text: str) -> date | None:
    found = _match(_MONTHS, text)
    written = found and written_date(f"1 {month_name(found['n'])} {found['year']}")
    return date(int(found["year"]), written.month, 1) if found and written else None


def _match(patterns: tuple[str, ...], text: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, text.lower()) for pattern in patterns)), None)
