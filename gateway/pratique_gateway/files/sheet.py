"""Rows of text under headings, which remember where in the file they stood."""

import shlex
from dataclasses import dataclass, field, replace
from typing import NoReturn, Self

import polars as pl

from pratique_gateway.errors import InputError

#: Spelt out, since `Na` and `Nan` are names.
NO_VALUE = (
    "", "NA", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null",
    "\\N", "unk", "Unk", "UNK", "unknown", "Unknown", "UNKNOWN", "?", "-", "--", "\u2013", "\u2014",
    ".",
)  # fmt: skip
BLANKS = "\0 \t\n\r\xa0\u202f\u200b\ufeff"


def tidied(texts: list[str]) -> pl.Series:
    """Trimmed, and without the `="007"` or `'=x` that keep a cell as text."""
    cells, together = pl.Series(texts, dtype=pl.String), "".join(texts)
    # Searching the text costs next to nothing, and searching every cell a good deal.
    if any(blank in together for blank in BLANKS):
        cells = cells.str.strip_chars(BLANKS)
    if "'" in together or "=" in together:
        cells = cells.str.replace(r'^="([^"]*)"$', "$1").str.replace(r"^'('*[=+@-])", "$1")
    return cells


def map_option(field: str, heading: str) -> str:
    """For a hint, as it would be typed."""
    return f"--map {field}={shlex.quote(heading)}"


def series_name(heading: str) -> str:
    """polars takes `*` and `^...$` for patterns. A heading is trimmed, so a space can be shed."""
    return f"{heading} " if heading == "*" or heading.startswith("^") else heading


@dataclass(frozen=True)
class Sheet:
    name: str
    #: As the user's spreadsheet numbers them.
    rows: pl.Series
    #: Trimmed text by heading, null where empty. Each series is named for its heading.
    cells: dict[str, pl.Series]
    missing: tuple[str, ...] = ()
    #: Rows that hold no data, such as totals: their numbers, and what each is.
    aside: dict[int, str] = field(default_factory=dict)
    #: As they were written, the columns whose codes gave way to the words of their heading's key.
    coded: dict[str, pl.Series] = field(default_factory=dict)
    _cleaned: dict[object, pl.Series] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, heading: str) -> pl.Series:
        """Null wherever the cell means no value."""
        return self._without(heading, (*NO_VALUE, *self.missing))

    def codes(self, heading: str) -> pl.Series:
        """For identifiers: `--missing 99` must not take away person 99."""
        return self._without(heading, NO_VALUE)

    def filter(self, kept: pl.Series) -> Self:
        cells = {heading: column.filter(kept) for heading, column in self.cells.items()}
        coded = {heading: column.filter(kept) for heading, column in self.coded.items()}
        return replace(self, rows=self.rows.filter(kept), cells=cells, coded=coded)

    def check(self, heading: str, faulty: pl.Series, why: str) -> None:
        """Refuse the file at the first row where `faulty` is true."""
        if faulty.any():
            self.refuse(heading, faulty.arg_true()[0], why)

    def refuse(self, heading: str, index: int, why: str) -> NoReturn:
        heading = heading.rstrip()
        value = (self.cells[heading][index] or "")[:60]
        raise InputError(
            f"{self.name}, row {self.rows[index]}, column {heading!r}: {value!r} {why}"
        )

    def _without(self, heading: str, values: tuple[str, ...]) -> pl.Series:
        if (heading, values) not in self._cleaned:
            column = self.cells[heading]
            absent = column.is_in(values).fill_null(False)
            self._cleaned[heading, values] = column.set(absent, None) if absent.any() else column
        return self._cleaned[heading, values]
