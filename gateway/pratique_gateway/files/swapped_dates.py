"""A spreadsheet set for the other order makes 3 October of 10/03, and leaves 13/03 as text."""

import re

import polars as pl

from pratique_gateway.files.spellings import written_date

#: A date that the spreadsheet holds as one, as a workbook gives it.
_CONVERTED = r"^(\d{4})-(\d\d)-(\d\d)( \d\d:\d\d:\d\d.*)$"
_MONTH_DAYS = 30.5


def could_be_swapped(texts: pl.Series) -> bool:
    """A spreadsheet would not have taken a 13 for a month."""
    return bool(days := [day for _, day in _converted(texts)]) and max(days) <= 12


def seem_swapped(texts: pl.Series) -> bool:
    """Whether some cells are dates that read either way, and others text that does not."""
    if not could_be_swapped(texts):
        return False
    typed = (re.sub(r"[ ,].*", "", text) for text in texts.filter(~texts.str.contains(_CONVERTED)))
    figures = (sorted(w[1:3]) for text in typed if (w := written_date(text)) and not w.is_settled)
    left = {month * _MONTH_DAYS + day for month, day in figures if month <= 12 < day}
    converted = {(month, day) for month, day in _converted(texts) if month != day}
    if not (left and converted):
        return False

    def farthest(dates: set[tuple[int, int]]) -> float:
        return max(
            min(min(gap := abs(month * _MONTH_DAYS + day - other), 366 - gap) for other in left)
            for month, day in dates
        )

    # Right dates with one typed as text lie close together, and swapping would scatter them.
    swapped = {(day, month) for month, day in converted}
    return farthest(swapped) <= 2 * farthest(converted) + _MONTH_DAYS


def swapped_back(texts: pl.Series) -> pl.Series:
    return texts.str.replace(_CONVERTED, "${1}-${3}-${2}${4}")


def _converted(texts: pl.Series) -> list[tuple[int, int]]:
    """Each month and day."""
    found = texts.filter(texts.str.contains(_CONVERTED)).str.slice(5, 5).unique()
    return [(int(text[:2]), int(text[3:])) for text in found]
