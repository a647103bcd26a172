"""Numbers and words in cells. A cell that cannot be read refuses the file."""

from collections.abc import Callable, Mapping
from typing import Any
from unicodedata import normalize

import polars as pl

from pratique_gateway.files.sheet import Sheet
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.case_words import degree
from pratique_gateway.words import plain

MAX_COUNT = 10**9
_OR_MISSING = "Correct it, or give --missing VALUE if it means no value."
_GROUPED = r"^[1-9]\d{0,2}(?:[,.' \u2019\xa0\u202f]\d{3})+$"


def each_distinct(column: pl.Series, read: Callable[[str], Any], dtype: Any) -> pl.Series:
    """Call `read` once for each different text."""
    if not column.count():
        return pl.Series(column.name, dtype=dtype).clear(len(column))
    texts = column.unique().drop_nulls()
    values = pl.Series([read(text) for text in texts], dtype=dtype)
    return column.replace_strict(texts, values, default=None, return_dtype=dtype)


def as_numbers(column: pl.Series) -> pl.Series:
    """With a decimal point or comma. Null where it is no finite number."""
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count():
        numbers = column.str.normalize("NFKC").str.replace(",", ".").cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def checked(sheet: Sheet, column: pl.Series, values: pl.Series, what: str) -> pl.Series:
    """`values` were read from `column`, and are null where it could not be."""
    if values.null_count() > column.null_count():
        unread = column.is_not_null() & values.is_null()
        sheet.check(column.name, unread, f"is not {what}. {_OR_MISSING}")
    return values


def numbers(sheet: Sheet, heading: str) -> pl.Series:
    column = sheet[heading]
    return checked(sheet, column, as_numbers(column), "a number")


def counts(sheet: Sheet, heading: str) -> pl.Series:
    """Whole numbers of people, so that `1,234` and `1.234` can only be thousands."""
    column = sheet[heading]
    text = pl.lit(column)
    has_three_decimals = column.str.contains(r"^\d+\.000$").all()
    grouped = text.str.contains(_GROUPED) & (not has_three_decimals)
    bare = pl.select(pl.when(grouped).then(text.str.replace_all(r"\D", "")).otherwise(text))
    number = pl.lit(as_numbers(bare.to_series()))
    whole = pl.when(number.is_between(0, MAX_COUNT), number == number.floor()).then(number)
    return checked(sheet, column, pl.select(whole.cast(pl.Int64)).to_series(), "a count of people")


def as_answers(column: pl.Series) -> pl.Series:
    return each_distinct(column, answer, pl.Boolean)


def presence(sheet: Sheet, heading: str) -> pl.Series:
    """Yes or no, where `severe` and 3 (times a day) are ways to say yes."""
    column = sheet[heading]
    if set(column.unique().drop_nulls()) - {"9"} == {"1", "2"}:
        why = f"may be a code for no, or a count. Compare it, as in {heading}=1 or {heading}>0."
        sheet.check(heading, column == "2", why)

    def read(text: str) -> bool | None:
        if text.isdecimal():
            return bool(text.strip("0"))
        return degree(text) == "present" if degree(text) else answer(text)

    return checked(sheet, column, each_distinct(column, read, pl.Boolean), "yes or no")


def as_words(column: pl.Series, meanings: Mapping[str, str]) -> pl.Series:
    """`meanings` gives each word its other spellings, parted by spaces."""
    known = {
        spelling: word
        for word, others in meanings.items()
        for spelling in (plain(word), *others.split())
    }

    def read(text: str) -> str | None:
        return known.get(text.lower(), known.get(plain(normalize("NFKC", text))))

    return each_distinct(column, read, pl.String)


def words(sheet: Sheet, heading: str, meanings: Mapping[str, str]) -> pl.Series:
    column = sheet[heading]
    return checked(sheet, column, as_words(column, meanings), f"one of: {', '.join(meanings)}")
