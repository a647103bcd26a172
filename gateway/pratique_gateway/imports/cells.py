"""Columns of words. Each different text is read once, and is understood whole or asked about."""

import shlex
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import polars as pl

from pratique_gateway.files import values
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary import case_words
from pratique_gateway.vocabulary.answers import answer, column_answers, is_not_known
from pratique_gateway.vocabulary.phrases import Choices
from pratique_gateway.words import folded

T = TypeVar("T")
Reader = Callable[[str], T | None]

_MOST_SHOWN, _MOST_ASKED, _SAMPLE = 100, 5, 200
_MOST_DAYS = 999  # a larger number is a spreadsheet's date
_CODED = {"1", "2", "9", "99"}


def distinct(column: pl.Series) -> list[str]:
    texts = column.unique(maintain_order=True).drop_nulls()
    return [text for text in texts if not is_not_known(text)]


def sample(column: pl.Series) -> list[str]:
    """Enough different texts to tell what a column holds."""
    return distinct(column.drop_nulls().head(_SAMPLE))


def option(name: str, value: str) -> str:
    """As it would be typed."""
    return f"--{name} {shlex.quote(value)}"


def read_option(heading: str, text: str, meaning: str = "MEANING") -> str:
    return option("read", f"{heading}:{text}={meaning}")


def meanings(
    rows: Rows, heading: str, read: Reader[T], column: pl.Series | None = None
) -> dict[str, T | None]:
    """What each text means, with the help of `--read`. Those that mean no value are left out."""
    told = {folded(text): meaning.strip() for text, meaning in rows.job.options.read.items()}
    found: dict[str, T | None] = {}
    for text in distinct(rows.sheet[heading] if column is None else column):
        # Without its column, an option only fills in: `2=no` must not change what else is 2.
        said = told.get(folded(f"{heading}:{text}"))
        if said is None and (own := read(text)) is not None:
            found[text] = own
        elif (said := told.get(folded(text)) if said is None else said) != "":
            found[text] = None if said is None else read(said)
    return found


def understood(
    rows: Rows, heading: str, read: Reader[T], choices: str, column: pl.Series | None = None
) -> dict[str, T]:
    """As `meanings`, but a text that is not understood refuses the file."""
    found = meanings(rows, heading, read, column)
    if unread := [text for text, meaning in found.items() if meaning is None]:
        others = ", ".join(repr(text[:60]) for text in unread[1:_MOST_ASKED])
        others += f" and {len(unread) - _MOST_ASKED:,} more" * (len(unread) > _MOST_ASKED)
        rows.sheet.check(
            heading,
            rows.sheet.cells[heading] == unread[0],
            f"is not understood. Correct it, or say what it means with "
            f"{read_option(heading, unread[0])}, where MEANING is {choices}, or is left empty for "
            "no value." + f" The same goes for {others}." * bool(others),
        )
    return {text: meaning for text, meaning in found.items() if meaning is not None}


def spread(column: pl.Series, read: Mapping[str, Any], dtype: Any) -> pl.Series:
    """Each cell's meaning, or null."""
    if not read:
        return pl.Series(column.name, dtype=dtype).clear(len(column))
    values = pl.Series(list(read.values()), dtype=dtype)
    return column.replace_strict(list(read), values, default=None, return_dtype=dtype)


def show(rows: Rows, heading: str, readings: Mapping[str, str]) -> None:
    """Report how values were read, except those that are their own reading."""
    shown = [(text, said) for text, said in readings.items() if folded(text) != said]
    if shown:
        rows.job.report.values.setdefault(heading, {}).update(shown[:_MOST_SHOWN])


def chosen(rows: Rows, field: str, choices: Choices) -> pl.Series:
    """Null throughout if the file lacks the field."""
    if field not in rows.found:
        return rows.text(field)
    heading = rows.found[field]
    read = understood(rows, heading, choices, one_of(choices.meanings))
    show(rows, heading, read)
    return spread(rows.text(field), read, pl.String)


def one_of(names: Collection[str]) -> str:
    *first, last = (name for name in names if "," not in name)
    return f"{', '.join(first)} or {last}" if first else last


def is_coded(texts: Collection[str]) -> bool:
    """Whether 1 and 2 may stand for yes and no, so that neither can be taken at its word."""
    return "2" in texts and _CODED.issuperset(texts)


def has_coding(rows: Rows) -> bool:
    """A questionnaire that says who is ill by 1 and 2 answers its other questions so too."""
    is_overruled = any(text.rpartition(":")[2] in ("1", "2") for text in rows.job.options.read)
    return not is_overruled and is_coded(sample(rows.text("ill")))


def yes_or_no(
    rows: Rows,
    heading: str,
    otherwise: Reader[bool] = lambda text: None,
    choices: str = "yes or no",
) -> pl.Series:
    column = rows.sheet[heading]
    texts = distinct(column)
    whole = column_answers(texts) or {}
    if is_coded(texts):
        whole = {"1": True, "2": False} if has_coding(rows) else {}
        column = column.replace(["9", "99"], None) if whole else column

    def read(text: str) -> bool | None:
        if text in whole or (is_coded(texts) and text in _CODED):
            return whole.get(text)
        return otherwise(text) if (said := answer(text)) is None else said

    found = understood(rows, heading, read, choices, column)
    if is_coded(texts):
        show(rows, heading, {text: "yes" if said else "no" for text, said in found.items()})
    return spread(column, found, pl.Boolean)


def answers(rows: Rows, field: str, otherwise: Reader[bool] = lambda text: None) -> pl.Series:
    """Null throughout if the file lacks the field."""
    if field not in rows.found:
        return rows.text(field).cast(pl.Int8).cast(pl.Boolean)
    return yes_or_no(rows, rows.found[field], otherwise)


def events(rows: Rows, heading: str) -> pl.DataFrame:
    """Columns `happened` and `day`, from one that holds dates, or only yes or no."""
    column = rows.sheet[heading]
    texts = distinct(column)
    if not any(letter.isdecimal() for text in texts for letter in text) or is_coded(texts):
        said = yes_or_no(rows, heading, meaning_is(case_words.happening, "yes")).fill_null(False)
        return said.to_frame("happened").with_columns(day=pl.lit(None, pl.Int64))
    has_day_numbers = (values.as_numbers(column) > 1).any()  # then 0 and 1 are days too
    if not rows.job.options.start:  # which would make a date of a count of days in hospital
        why = f"is no date, nor yes or no. If it is a detail, give {option('detail', heading)}."
        rows.sheet.check(heading, values.as_numbers(column).is_between(2, _MOST_DAYS), why)
    found = meanings(
        rows, heading, lambda t: None if has_day_numbers and t.isdecimal() else answer(t)
    )
    said = spread(column, found, pl.Boolean)
    dates = spread(column, {text: text for text in found if found[text] is None}, pl.String)
    days = rows.job.dates.read(replace(rows.sheet, cells={heading: dates}), heading)["day"]
    return pl.DataFrame({"happened": said.fill_null(False) | days.is_not_null(), "day": days})


def meaning_is(choices: Choices, meaning: str) -> Reader[bool]:
    return lambda text: None if (found := choices(text)) is None else found == meaning
