"""Reading a table: CSV, TSV, gzip or a workbook, with whatever stands above and below it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files.grids import Grid, Rows, TooWideError, open_grid
from pratique_gateway.files.heading_rows import (
    FIGURE,
    MAX_COLUMNS,
    find_headings,
    is_caption,
    tidy,
)
from pratique_gateway.files.sheet import Sheet, series_name

#: For a table that is read whole. One that is read in batches may set its own.
MAX_BYTES, MAX_ROWS, MAX_CELLS = 100_000_000, 500_000, 5_000_000
MAX_CELL_LETTERS = 10_000

# A spreadsheet may save a million empty rows under a table. They count for this much less.
_EMPTY_ROWS_TO_ONE = 20

_TOTAL = r"(?i)^(?:(?:grand |sub-?)?totals?|sum)(?:\s*[:(].*| \w+:?)?$"
_REMARK = r"(?i)^(?:#\D|\*|```|(?:notes?|source)\b)|\S+ \S+ \S+ \S|: "


class Table:
    def __init__(
        self,
        grid: Grid,
        name: str,
        is_known: Callable[[str], bool],
        headings: Sequence[str],
        missing: Sequence[str],
    ) -> None:
        self.name, self.notes = name, grid.notes
        self._grid, self._missing, self._rows_read = grid, tuple(missing), 0
        top = [[tidy(cell) for cell in row] for row in grid.top]
        if not any(map(any, top)):
            raise InputError(f"{name} is empty, or does not begin with a table.")
        header, places = find_headings(top, is_known)
        self._heading_rows, self._skip = [top[place] for place in places], places.stop
        if headings:
            # The file's own headings, if it has them after all, are not data.
            is_data = any(map(FIGURE.fullmatch, header)) or not any(map(is_known, header))
            self._skip = 0 if is_data else self._skip
            header = [tidy(heading) for heading in headings]
            self._heading_rows = [header]
        elif len(places) > 1:
            self.notes.append(f"Rows {places.stop - 1} and {places.stop} were read as headings.")
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns.")
        self.headings = _distinct(header)
        while 0 < self._skip < len(top) and is_caption(header, top[self._skip :], is_known):
            self._skip += 1
            self.notes.append(f"Row {self._skip} was taken for units or captions, not for data.")

    def batches(self, progress: Callable[[float], None] = lambda share: None) -> Iterator[Sheet]:
        """A few megabytes at a time. Empty rows are left out."""
        first = self._skip + 1
        try:
            for block in self._grid.blocks(self._skip, len(self.headings)):
                yield self._sheet(block, first)
                first += len(block)
                self._rows_read += len(block)
                progress(self._grid.share_read())
        except TooWideError as error:
            raise InputError(
                f"{self.name}, row {error.args[0]} has more cells than the {len(self.headings)} "
                "headings. Put quotation marks round a value that holds the separator, or give "
                "every column a heading."
            ) from None

    def read(self, progress: Callable[[float], None] = lambda share: None) -> Sheet:
        most, parts, rows = min(MAX_ROWS, MAX_CELLS // len(self.headings)), [], 0
        for part in self.batches(progress):
            parts.append(part)
            rows += len(part) + len(part.aside)
            if max(rows, self._rows_read // _EMPTY_ROWS_TO_ONE) > most:
                wide = f" of {len(self.headings):,} columns" * (most < MAX_ROWS)
                raise InputError(f"{self.name} has more than {most:,} rows{wide}. Split it.")
        if not parts:
            cells = {
                heading: pl.Series(series_name(heading), [], pl.String) for heading in self.headings
            }
            return Sheet(self.name, pl.Series("row", [], pl.Int64), cells)
        return Sheet(
            self.name,
            pl.concat([part.rows for part in parts], rechunk=True),
            {h: pl.concat([part.cells[h] for part in parts], rechunk=True) for h in self.headings},
            self._missing,
            {row: what for part in parts for row, what in part.aside.items()},
        )

    def _sheet(self, block: pl.DataFrame, first: int) -> Sheet:
        cells = pl.all()
        rows = pl.int_range(first, first + len(block), eager=True).rename("row")
        filled = block.select(pl.sum_horizontal(cells.is_not_null())).to_series()
        what = self._not_data(block, filled)
        is_aside = what.is_not_null()
        sheet = Sheet(
            self.name,
            rows,
            {
                h: column.rename(series_name(h))
                for h, column in zip(self.headings, block, strict=True)
            },
            self._missing,
            dict(zip(rows.filter(is_aside), what.drop_nulls(), strict=True)),
        )
        for heading, column in sheet.cells.items():
            if (column.str.len_bytes() > MAX_CELL_LETTERS).any():
                too_long = column.str.len_chars() > MAX_CELL_LETTERS
                sheet.check(heading, too_long, f"is longer than {MAX_CELL_LETTERS:,} letters.")
        kept = (filled > 0) & ~is_aside
        return sheet if kept.all() else sheet.filter(kept)

    def _not_data(self, block: pl.DataFrame, filled: pl.Series) -> pl.Series:
        lead = pl.coalesce(pl.all())
        repeats = (
            pl.all_horizontal(
                True,
                *(pl.col(c) == name for c, name in zip(block.columns, row, strict=False) if name),
            )
            for row in self._heading_rows
        )
        alone = pl.lit(filled == 1) & (block.width > 1)
        return block.select(
            pl.when(pl.any_horizontal(repeats))
            .then(pl.lit("repeats the headings"))
            .when(lead.str.contains(_TOTAL))
            .then(pl.lit("is a total"))
            .when(alone & pl.when(alone).then(lead).str.contains(_REMARK))
            .then(pl.lit("is a remark"))
        ).to_series()


@contextmanager
def open_table(
    path: Path,
    is_known: Callable[[str], bool],
    *,
    name: str | None = None,
    headings: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> Iterator[Table]:
    """`is_known` recognises a heading. `headings` are for a file that has none."""

    is_known = cache(is_known)
    with open_grid(path, name or path.name, max_bytes, fit_of(is_known), sheet) as grid:
        yield Table(grid, name or path.name, is_known, headings, missing)


def fit_of(is_known: Callable[[str], bool]) -> Callable[[Rows], int]:
    """The most headings that any of some rows has."""
    return lambda rows: max(
        (sum(is_known(tidy(cell)) for cell in row[:MAX_COLUMNS]) for row in rows), default=0
    )


def _distinct(header: list[str]) -> list[str]:
    headings: list[str] = []
    for place, cell in enumerate(header, 1):
        heading, copies = cell or f"column {place}", 1
        while heading in headings:
            copies += 1
            heading = f"{cell or 'column'} ({copies})"
        headings.append(heading)
    return headings
