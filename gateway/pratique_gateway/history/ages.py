"""Ages and dates of birth, as lists write them."""

import re
from collections.abc import Iterable
from datetime import date
from math import inf
from typing import NamedTuple

from pratique_gateway.files.spellings import Written, written_date
from pratique_gateway.words import folded

#: Each unit's other spellings, parted by spaces.
UNITS = {
    "years": "year y yr yrs yo a an ans ano anos j jahr jahre",
    "months": "month m mo mos mth mths mois mes meses monat monate",
    "weeks": "week w wk wks semaine semaines semana semanas woche wochen",
    "days": "day d jour jours dia dias tag tage",
}
IN_A_YEAR = {"years": 1.0, "months": 12.0, "weeks": 365.25 / 7, "days": 365.25}
UNIT_OF = {word: unit for unit, others in UNITS.items() for word in (unit, *others.split())}
_BANDS = {
    0: "0-4", 5: "5-17", 18: "18-29", 30: "30-39", 40: "40-49", 50: "50-59", 60: "60-69",
    70: "70-79", 80: "80+",
}  # fmt: skip
_OLDEST = 125
_JUST = 1e-6  # of a year
_AMOUNT = rf"(\d{{1,5}}(?:[.,]\d+)?) ?({'|'.join(sorted(UNIT_OF, key=len, reverse=True))})?"
_PADDING = re.compile(r"\b(?:old|aged?|about|approx|of)\b|~|(?<!\d)\.")
_UNDER = re.compile(rf"(?:(<=|≤|up to)|<|under|less than|below) ?{_AMOUNT}")
_OVER = re.compile(
    rf"(?:>=?|≥|over|above) ?{_AMOUNT}|{_AMOUNT} ?(?:\+|plus|(?:and|or|&) (?:over|older|above))"
    r"(?: ?y\w*)?"
)
_RANGE = re.compile(rf"{_AMOUNT} ?(?:-|\u2013|to) ?{_AMOUNT}")
_SUM = re.compile(rf"{_AMOUNT}(?:(?<=[a-z]),? ?{_AMOUNT})?")
_DECADE = re.compile(r"(\d0)'?s")


class Age(NamedTuple):
    """In years, both included."""

    least: float
    most: float

    @property
    def band(self) -> str:
        """A range that spans bands is one of its own."""
        first, last = (max(start for start in _BANDS if start <= years) for years in self)
        if first == last:
            return _BANDS[first]
        return f"{int(self.least)}+" if self.most == inf else f"{int(self.least)}-{int(self.most)}"


def unit_in(heading: str) -> str:
    words = re.findall(r"[a-z]{2,}", folded(heading).replace("agein", "").replace("age", " ", 1))
    return next((UNIT_OF[word] for word in words if word in UNIT_OF), "years")


def read_age(text: str, unit: str = "years") -> Age | None:
    """Such as `40`, `18 months`, `2y 6m`, `90+`, `<1` or `20-29`. Bare numbers are in `unit`."""

    def years(number: str, word: str | None) -> float:
        return float(number.replace(",", ".")) / IN_A_YEAR[UNIT_OF[word] if word else unit]

    text = " ".join(_PADDING.sub(" ", folded(text).replace("y/o", "y").replace("y.o", "y")).split())
    if found := _SUM.fullmatch(text):
        least = most = years(found[1], found[2]) + years(found[3] or "0", found[4] or "m")
    elif found := _RANGE.fullmatch(text):
        least, most = years(found[1], found[2] or found[4]), years(found[3], found[4])
    elif found := _UNDER.fullmatch(text):
        least, most = 0, years(found[2], found[3]) - _JUST * (not found[1])
    elif found := _OVER.fullmatch(text):
        least, most = years(found[1] or found[3], found[2] or found[4]), inf
    elif found := _DECADE.fullmatch(text):
        least, most = int(found[1]), int(found[1]) + 9
    else:
        return None
    return Age(least, most) if least <= min(most, _OLDEST) else None


def _birth(text: str) -> Written | None:
    written = written_date(re.sub(r"[ T]\d+:.*", "", text))
    return written if written and written.year else None


def birth_key(text: str) -> str | None:
    """The same for every spelling of a date, whichever of the day and the month comes first."""
    if not (born := _birth(text)):
        return None
    return f"{str(born.year)[-2:]} {min(born.month, born.day)} {max(born.month, born.day)}"


def ages_on(today: date, births: Iterable[str]) -> dict[str, Age]:
    """Where no date shows whether days or months come first, an age may be either of two."""
    dates = {text: born for text in births if (born := _birth(text))}
    unsettled = [born for born in dates.values() if not born.is_settled]
    as_written = any(born.day > 12 for born in unsettled)
    swapped = any(born.month > 12 for born in unsettled)
    ages = {}
    for text, (written_year, month, day, is_settled) in dates.items():
        year = int(written_year or 0)
        year = year if year > 99 else today.year - (today.year - year) % 100
        orders = [(month, day)] * (is_settled or as_written or not swapped)
        orders += [(day, month)] * (not is_settled and (swapped or not as_written))
        years = [
            today.year - year - ((today.month, today.day) < birthday)
            for birthday in orders
            if 1 <= birthday[0] <= 12 and 1 <= birthday[1] <= 31
        ]
        if years and 0 <= min(years) <= _OLDEST:
            ages[text] = Age(min(years), max(years))
    return ages
