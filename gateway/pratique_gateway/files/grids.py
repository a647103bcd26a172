"""The cells of a text file or a workbook, before anyone knows which row holds the headings."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files.sheet import BLANKS, tidied

TOP_ROWS = 40

_BLOCK_CELLS = 750_000
_RUN_CELLS = 24_000  # few enough to stay in the processor's cache
_SAMPLE_BYTES = 4_000_000
_LINE_LETTERS = 400_000
_SEPARATORS = ",;\t|"
_BINARY = re.compile(r"\0[^\0\s,;|\"]")  # a NUL that is not merely padding
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Rows = list[list[str]]


class TooWideError(Exception):
    """Its argument is the number of a row that has more cells than there are headings."""


@dataclass
class Grid:
    name: str
    #: The first rows.
    top: Rows
    #: Every row, from the first.
    rows: Callable[[], Iterator[list[str]]]
    #: What the user should know about how it was read.
    notes: list[str]
    share_read: Callable[[], float] = lambda: 1.0

    def blocks(self, skip: int, width: int) -> Iterator[pl.DataFrame]:
        """The rows after the first `skip`, empty ones too. Cells are trimmed, or null."""
        runs = self._runs(skip, width)
        while block := list(islice(runs, _BLOCK_CELLS // max(_RUN_CELLS, width))):
            cells = pl.concat(block, rechunk=True)
            if (is_empty := cells == "").any():
                cells = cells.set(is_empty, None)
            yield pl.DataFrame({str(n): cells.gather_every(width, n) for n in range(width)})

    def _runs(self, skip: int, width: int) -> Iterator[pl.Series]:
        """Some rows' cells, end to end."""
        rows, before = islice(self.rows(), skip, None), skip
        while True:
            cells: list[str] = []
            try:
                for row in islice(rows, _RUN_CELLS // width or 1):
                    if len(row) != width:
                        if "".join(row[width:]).strip(BLANKS):
                            raise TooWideError(before + len(cells) // width + 1)
                        row = (row + [""] * width)[:width]
                    cells += row
            except csv.Error as error:
                raise InputError(
                    f"{self.name}, row {before + len(cells) // width + 1}: a quotation mark is "
                    f"not closed, or a cell is far too long ({error})."
                ) from error
            if not cells:
                return
            before += len(cells) // width
            yield tidied(cells)


@contextmanager
def open_grid(
    path: Path, name: str, max_bytes: int, fit: Callable[[Rows], int], sheet: str | None
) -> Iterator[Grid]:
    """`fit` says how well some rows suit the import, to choose a separator or a worksheet."""
    try:
        with path.open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read(max_bytes + 1))
            size = file.seek(0, io.SEEK_END)
            _check_size(name, size, max_bytes)
            file.seek(0)
            mark = file.read(4)
            file.seek(0)
            if mark in _WORKBOOK_MARKS:
                if mark.startswith(b"PK"):
                    parts = zipfile.ZipFile(file).infolist()
                    _check_size(name, sum(part.file_size for part in parts), max_bytes)
                yield _workbook(file, name, fit, sheet)
            elif mark[:2] == b"\x1f\x8b":
                unpacked = gzip.GzipFile(fileobj=file)
                _check_size(name, unpacked.seek(max_bytes + 1), max_bytes)
                unpacked.seek(0)
                yield _text(cast(BinaryIO, unpacked), name, fit, lambda: file.tell() / size)
            else:
                yield _text(file, name, fit, lambda: file.tell() / max(size, 1))
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not text throughout. Save it as CSV UTF-8.") from error


def _check_size(name: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(f"{name} holds more than {max_bytes // 10**6:,} MB. Split it.")


def _workbook(file: BinaryIO, name: str, fit: Callable[[Rows], int], sheet: str | None) -> Grid:
    from pratique_gateway.files.workbooks import worksheets

    sheets = worksheets(file, name, sheet)
    tops = {title: top for title, rows in sheets.items() if (top := list(islice(rows(), TOP_ROWS)))}
    if not tops:
        raise InputError(f"{name} is empty.")
    title = max(tops, key=lambda title: fit(tops[title]))
    headings = max(tops[title], key=lambda row: fit([row]))
    alike = [t for t, top in tops.items() if fit([headings]) and headings in top[:-1]]
    if len(alike) > 1:
        raise InputError(
            f"{name} has sheets with the same headings: {', '.join(map(repr, alike))}. Import each "
            "that you want, with --sheet NAME."
        )
    others = ", ".join(repr(other) for other in tops if other != title)
    notes = [f"Read the sheet {title!r}, not {others}: --sheet chooses."] * bool(others)
    return Grid(name, tops[title], sheets[title], notes)


def _text(
    file: BinaryIO, name: str, fit: Callable[[Rows], int], share_read: Callable[[], float]
) -> Grid:
    from charset_normalizer import from_bytes

    sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # so as not to end in the middle of a letter
        sample = sample.rpartition(b"\n")[0] or sample
    found = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None or _BINARY.search(str(found)):
        raise InputError(f"{name} is neither text nor a workbook. Save it as CSV UTF-8.")
    text = io.TextIOWrapper(file, found.encoding.replace("utf_8", "utf_8_sig"))

    def pieces() -> Iterator[str]:
        text.seek(0)
        return iter(lambda: text.read(_LINE_LETTERS) + text.readline(_SAMPLE_BYTES), "")

    lines = next(pieces(), "")[:_LINE_LETTERS].split("\n")[:TOP_ROWS]
    # Under the wrong separator, a whole line is one cell.
    start = "\n".join(line[: csv.field_size_limit() * 3 // 4] for line in lines)
    tops = {mark: _top(start, mark) for mark in (" " if _is_spaced(lines) else _SEPARATORS)}
    mark = max(tops, key=lambda mark: (fit(tops[mark]), _regularity(tops[mark])))
    notes = ["The text was read as Windows-1252."] * (found.encoding == "cp1252")
    return Grid(name, tops[mark], lambda: _split(pieces(), mark), notes, share_read)


def _split(pieces: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    """The rows of some pieces of text, each of which holds whole lines."""
    if separator == " ":
        pieces = (piece.replace("\t", " ") for piece in pieces)
    lines = chain.from_iterable(map(io.StringIO, pieces))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _top(start: str, separator: str) -> Rows:
    try:
        return list(_split([start], separator, strict=False))
    except csv.Error:
        return []


def _is_spaced(lines: list[str]) -> bool:
    """Whether only spaces part the columns. A single column of names has spaces too."""
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    return (
        not any(mark in lines[len(lines) // 2] or mark in lines[0] for mark in _SEPARATORS)
        and len({len(row) for row in rows}) == 1
        and len(rows[0]) > 1
        and bool(re.search(r"\d", "".join(rows[-1])))
        and (len(rows[0]) > 2 or rows[-1][0][0].isdigit())
    )


def _regularity(rows: Rows) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
