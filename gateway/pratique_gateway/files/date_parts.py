"""Dates that a column of plain numbers only seems to hold, or holds with its neighbours."""

import re

import polars as pl

from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.spellings import is_date, month_name
from pratique_gateway.files.values import as_numbers, each_distinct
from pratique_gateway.words import plain

_BIRTH = re.compile(r"birth|born|^dob|naiss|geburt|nacim")
_DAY_MONTH_YEAR = (("day", "month", "year"), ("dd", "mm", "yyyy"), ("dd", "mm", "yy"))
_ROWS_LOOKED_AT = 50


def columns_of_dates(sheet: Sheet) -> list[str]:
    """Those whose cells are written as dates, other than dates of birth."""
    return [
        heading
        for heading in sheet.cells
        if not _BIRTH.search(plain(heading))
        and len(cells := sheet[heading].drop_nulls().head(_ROWS_LOOKED_AT))
        and sum(map(is_date, cells)) * 2 > len(cells)
    ]


def from_parts(sheet: Sheet, heading: str) -> pl.Series | None:
    """Dates as text, if `heading` is a day of the month and its month has a column too."""
    name, headings = plain(heading), {plain(other): other for other in sheet.cells}
    for day, month, years in _DAY_MONTH_YEAR:
        month, years = name.replace(day, month), name.replace(day, years)
        if day in name and month in headings:
            days = as_numbers(sheet[heading])
            months = each_distinct(sheet[headings[month]], month_name, pl.String)
            if not days.is_in([float(n) for n in range(1, 32)]).all():
                return None
            sheet.check(headings[month], days.is_not_null() & months.is_null(), "is not a month.")
            dates = days.cast(pl.Int64).cast(pl.String) + " " + months
            if years := headings.get(years, headings.get("year", "")):
                dates = dates + (" " + sheet[years].str.strip_suffix(".0")).fill_null("")
            return dates.rename(sheet[heading].name)
    return None


def may_be_weekdays(days: pl.Series, dates: pl.Series) -> bool:
    """Days that never pass 7, although the months change."""
    return (days <= 7).all() and dates.str.replace(r"^\d+", "").drop_nulls().n_unique() > 1
