"""A workbook's sheets as rows of text, as a person sees them."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from pratique_gateway.errors import InputError
from pratique_gateway.words import choose

MAX_SHEET_CELLS = 10_000_000

_CORNER = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_AS_TEXT: dict[type, Callable[[Any], str]] = {
    float: lambda n: str(int(n)) if n.is_integer() else f"{Decimal(f'{n:.15g}'):f}",
    bool: lambda truth: str(truth).lower(),
    date: lambda day: f"{day} 00:00:00",  # the seconds tell it from a date that is text
    CellError: lambda error: error.value,
}

#: The row and column of its first cell, and of its last.
Merge = tuple[tuple[int, int], tuple[int, int]]


def worksheets(
    file: BinaryIO, name: str, only: str | None
) -> dict[str, Callable[[], Iterator[list[str]]]]:
    """The rows of each visible sheet, or of the one that is named."""
    if zipfile.is_zipfile(file):
        _check_extent(name, zipfile.ZipFile(file))
    file.seek(0)
    try:
        book = load_workbook(file)
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        ]
        return {
            title: partial(_rows, *_load(book, title))
            for title in ([choose(only, book.sheet_names, "sheet")] if only else titles)
        }
    except CalamineError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is not a workbook that can be read: {cause}.") from error


def _load(book: CalamineWorkbook, title: str) -> tuple[CalamineSheet, list[Merge]]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(title, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _rows(sheet: CalamineSheet, merges: list[Merge]) -> Iterator[list[str]]:
    """Each cell of a merged range has its value, unless that is a title or a remark."""
    if sheet.start is None:
        return
    margin, beginning = sheet.start[1], defaultdict(list)
    for (top, left), (bottom, right) in merges:
        if 0 <= left - margin < sheet.width:
            beginning[top].append((left - margin, min(right + 1 - margin, sheet.width), bottom))
    spread: list[tuple[int, int, int, str]] = []
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row = [_AS_TEXT.get(type(cell), str)(cell) for cell in cells]
        for left, end, bottom in beginning.get(number, ()):
            if end - left == 1 or spread or sum(map(bool, row)) > 1:
                spread.append((left, end, bottom, row[left]))
        for left, end, _, text in spread:
            row[left:end] = [text] * (end - left)
        spread = [merge for merge in spread if merge[2] > number]
        yield row


def _check_extent(name: str, archive: zipfile.ZipFile) -> None:
    """The library allocates the whole rectangle round a sheet's values, up to 3 GB."""
    for part in archive.namelist():
        if part.startswith("xl/worksheets/"):
            with archive.open(part) as sheet:
                start = sheet.read(4096)
                if 0 < _extent(_CORNER.finditer(start)) <= MAX_SHEET_CELLS:
                    continue
                # The stated corner counts cells that are only formatted, too.
                if _extent(_FILLED_CELL.finditer(start + sheet.read())) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{name} has a sheet that spans more than {MAX_SHEET_CELLS:,} cells. "
                        "Delete any stray value far from the table, or save it as CSV."
                    )


def _extent(cells: Iterator[re.Match[bytes]]) -> int:
    columns, rows = set[bytes](), 0
    for cell in cells:
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    numbers = (sum((c - 64) * 26**n for n, c in enumerate(column[::-1])) for column in columns)
    return rows * max(numbers, default=0)
