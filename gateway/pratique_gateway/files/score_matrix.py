"""A matrix of scores, a row for each probe. Its ids may stand above, beside, both or nowhere."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files.grids import Grid, TooWideError
from pratique_gateway.files.sheet import BLANKS, NO_VALUE
from pratique_gateway.files.values import as_numbers
from pratique_gateway.watchlist.scores import Floats, Mask

MAX_SIDE = 10_000
_SUMMARY = r"(?i)^(?:(?:grand )?total|sum|mean|average|all)$"


def read_matrix(
    grid: Grid, name: str, missing: Sequence[str], notes: list[str]
) -> tuple[pl.Series, pl.Series, Floats]:
    """The ids down, the ids across, and the scores."""
    filled = [sum(bool(cell.strip(BLANKS)) for cell in row) for row in grid.top]
    skip = next(place for place, count in enumerate(filled) if count * 2 > max(filled))
    width = max(map(len, grid.top)) + 1  # R leaves out the corner, so rows may be one longer
    if width > MAX_SIDE + 2:
        raise InputError(f"{name} has more than {MAX_SIDE:,} columns.")
    absent = (*NO_VALUE, *missing)
    cells = _Cells(grid, name, skip, width, absent)
    above, beside, numbers = cells.above, cells.beside, cells.numbers
    rows, columns = numbers.shape
    if above[-1] is None and rows == columns and above[0] is not None:
        above = above.shift(1)
    across, down = above[1:], beside[1:]
    if _are_ids(across, down, above[0]):
        scores = numbers[1:, 1:]
    elif rows == columns and (above[0] in absent or not np.isnan(numbers[0, 0])):
        across = down = pl.int_range(1, rows + 1, eager=True).cast(pl.String)
        scores = numbers
        notes.append("The matrix has no ids, so its people were numbered from 1.")
    elif rows == columns + 1:
        across, down, scores = above, above, numbers[1:]
    elif columns == rows + 1:
        across, down, scores = beside, beside, numbers[:, 1:]
    else:
        raise InputError(
            f"{name} is neither a table with the headings probe, gallery and score, nor a matrix "
            "with the same ids across and down. Name its columns with --map or --columns."
        )
    cells.check(rows - len(scores), columns - scores.shape[1])
    if across.has_nulls() or down.has_nulls():
        raise InputError(f"{name} has a row or a column of scores with no id.")
    # A pivot table ends in a row and a column that are nobody's.
    if down.tail(1).str.contains(_SUMMARY).any():
        down, scores = down[:-1], scores[:-1]
    if across.tail(1).str.contains(_SUMMARY).any():
        across, scores = across[:-1], scores[:, :-1]
    scores = np.array(scores)
    if across.equals(down) and across.is_duplicated().any() and _is_mirrored(scores):
        np.fill_diagonal(scores, np.nan)
        notes.append("The diagonal compares each sample with itself, and was left out.")
    return down, across, scores


def _are_ids(across: pl.Series, down: pl.Series, corner: str | None) -> bool:
    """Scores may repeat from the first row to the first column too, but under a score."""
    has_corner = as_numbers(pl.Series([corner], dtype=pl.String)).has_nulls()
    is_shared = across.is_in(down.implode()).any()
    is_whole = not pl.concat([across, down]).str.contains(r"^-?\d*[.,]\d*[1-9]").any()
    return bool(has_corner and is_shared and is_whole)


def _is_mirrored(scores: Floats) -> bool:
    return bool(np.allclose(scores, scores.T, equal_nan=True))


def _trimmed(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars(BLANKS).replace("", None)


def _parse(texts: pl.Series, absent: Sequence[str]) -> tuple[Floats, Mask, Mask]:
    """Each cell's number, whether it is filled, and whether it is filled with something else."""
    numbers = texts.cast(pl.Float64, strict=False).to_numpy().copy()
    is_filled, is_unread = np.isfinite(numbers), np.zeros(len(texts), dtype=np.bool_)
    rest = _trimmed(texts.gather(odd := np.flatnonzero(~is_filled)))
    numbers[odd], is_filled[odd] = as_numbers(rest).to_numpy(), rest.is_not_null().to_numpy()
    is_unread[odd] = np.isnan(numbers[odd]) & ~rest.is_in(absent).fill_null(True).to_numpy()
    return numbers, is_filled, is_unread


class _Cells:
    """Every cell as a number, and the first row and column as text too. Empty lines are dropped."""

    def __init__(self, grid: Grid, name: str, skip: int, width: int, absent: Sequence[str]) -> None:
        self._name = name
        numbers, beside, kept = [], [], np.zeros(width, dtype=np.bool_)
        #: For cells that hold no number: place among the rows kept, column, row in the file, text.
        self._unread: list[tuple[int, int, int, str]] = []
        above, count = None, 0
        for block, rows in self._blocks(grid, skip, width):
            texts = pl.concat(block.get_columns(), rechunk=True)
            read, is_filled, is_unread = (a.reshape(width, -1).T for a in _parse(texts, absent))
            lines = np.flatnonzero(is_filled.sum(axis=1) > 1)  # a remark is alone on its line
            if above is None and len(lines):
                above = _trimmed(texts.gather_every(len(block), lines[0]))
                self._first = int(is_filled[lines].any(axis=0).argmax())
            if above is not None:
                beside.append(_trimmed(block.to_series(self._first).gather(lines)))
            # Two faults a line are enough: the first may be its id.
            self._unread += [
                (count + nth, column, rows[line], block.item(line, column))
                for nth, line in enumerate(lines.tolist())
                for column in np.flatnonzero(is_unread[line])[:2].tolist()
            ]
            numbers.append(read[lines])
            kept |= is_filled[lines].any(axis=0)
            if (count := count + len(lines)) > MAX_SIDE + 1:
                raise InputError(
                    f"{name} has over {MAX_SIDE:,} rows, and no heading that reads as score. "
                    "Name its columns with --map or --columns."
                )
        if above is None or count < 2:
            raise InputError(f"{name} holds no scores.")
        self.above, self.beside = above.filter(kept), pl.concat(beside)
        self.numbers: Floats = np.concatenate(numbers, dtype=np.float64)[:, kept]

    def check(self, id_rows: int, id_columns: int) -> None:
        for line, column, row, text in self._unread:
            if line >= id_rows and column >= self._first + id_columns:
                raise InputError(
                    f"{self._name}, row {row}, column {column + 1}: {text[:60]!r} is not a number. "
                    "Correct it, or give --missing VALUE if it means no score."
                )

    def _blocks(self, grid: Grid, skip: int, width: int) -> Iterator[tuple[pl.DataFrame, range]]:
        try:
            for block in grid.blocks(skip, width):
                yield block, range(skip + 1, (skip := skip + len(block)) + 1)
        except TooWideError as error:
            raise InputError(
                f"{self._name}, row {error.args[0]} is longer than the rest."
            ) from None
