"""One date or one time of day, as people write them."""

import re
from typing import NamedTuple

_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bof\b|(?<=\d)(?:st|nd|rd|th)\b")
_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ t])?"  # a workbook gives a bare time a date
    r"(\d{1,2})(?:[:.h]?([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?)?\s*(?:([ap])\.?m?\.?|h|hrs?|lt)?"
    r"\s*(z|utc|gmt)?\s*(?:([+-])(\d\d?):?(\d\d)?)?\W*"
)
#: Where the time of day begins in a cell that also holds a date.
TIME_PART = (
    r"(?i)^(?<date>.*?)(?:(?:,?\s+(?:at\s+)?|T)"
    r"(?<time>\d{1,2}(?::\d\d|(?:\.\d\d)?\s*[ap]\.?m\b).*))?$"
)


class Written(NamedTuple):
    """Unless `is_settled`, the month and the day are in the order written."""

    year: str | None
    month: int
    day: int
    is_settled: bool


def written_date(text: str, year_first: bool = False) -> Written | None:
    text = _WEEKDAY.sub(" ", text.lower())
    if compact := re.fullmatch(r"([12]\d{3})(\d\d)(\d\d)", text):
        return Written(compact[1], int(compact[2]), int(compact[3]), True)
    figures, names = re.findall(r"[0-9]+", text), re.findall(r"[^\W\d_年月日]+", text)
    if len(names) > 1 or len(figures) + len(names) not in (2, 3):
        return None
    year = None
    if len(figures) + len(names) == 3:
        year_first = year_first or len(figures[0]) == 4
        year = figures.pop(0 if year_first else -1)
    if any(len(figure) > 2 for figure in figures) or (year and len(year) not in (2, 4)):
        return None
    if not names:
        return Written(year, int(figures[0]), int(figures[1]), year_first)
    months = [n for n, name in enumerate(_MONTHS, 1) if name.startswith(names[0])]
    return Written(year, months[0], int(figures[0]), True) if len(months) == 1 else None


def is_date(cell: str) -> bool:
    """Whether it is plainly a date, and could not be a figure or a code such as 10-12."""
    written = written_date(re.sub(r"[ T]\d+:.*", "", cell))
    is_named = re.search("[A-Za-z]{3}", cell)
    return bool(written and (is_named or written.year or "/" in cell))


def month_name(cell: str) -> str | None:
    """From its number, or the start of its name."""
    text = cell.lower()
    names = [
        name
        for number, name in enumerate(_MONTHS, 1)
        if re.fullmatch(rf"0?{number}(\.0)?", text) or name.startswith(text.rstrip("."))
    ]
    return names[0] if len(names) == 1 else None


def time_of_day(text: str) -> tuple[int, int | None] | None:
    """Seconds since midnight, and seconds east of UTC if it names a zone."""
    text = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}.get(text.lower(), text.lower())
    if re.fullmatch(r"0[.,]\d{3,}", text):  # a spreadsheet's share of a day
        return round(float(text.replace(",", ".")) * 86400), None
    if not (found := _CLOCK.fullmatch(text.removesuffix(".0"))):
        return None
    hour, minute, second, half, utc, sign, zone_hours, zone_minutes = found.groups()
    hour = int(hour)
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    seconds = hour * 3600 + int(minute or 0) * 60 + int(second or 0)
    east = int(zone_hours or 0) * 3600 + int(zone_minutes or 0) * 60
    if seconds > 86400 or east > 14 * 3600:
        return None
    return seconds, (-east if sign == "-" else east) if utc or sign else None
