"""Tables and dates, as people save them."""

import gzip
from datetime import date, datetime, time

import polars as pl
import pytest
from xlsxwriter import Workbook

from pratique_gateway.clock import ShipClock, to_date, to_day
from pratique_gateway.errors import InputError
from pratique_gateway.files import grids
from pratique_gateway.files.dates import DateReader
from pratique_gateway.files.serial_interval import read_serial_interval
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.tables import open_table

PLAIN = "id,name\n007,Zoë\n8,Wu\n"
CLOCK = ShipClock([(0, 10 * 3600)])


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with open_table(path, lambda heading: heading in ("id", "name"), **options) as table:
        return table.read()


def moments(texts, **options):
    rows = pl.int_range(2, len(texts) + 2, eager=True)
    sheet = Sheet("f.csv", rows, {"d": pl.Series("d", texts)})
    found = DateReader(CLOCK, to_day(date(2026, 6, 1)), **options).read(sheet, "d")
    return [str(to_date(day)) if at is None else CLOCK.text(at) for day, at in found.rows()]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (PLAIN.replace("\n", "\r"), [2, 3]),
        (PLAIN.replace(",", ";").encode("cp1252"), [2, 3]),
        (PLAIN.replace(",", "\t").encode("utf-16"), [2, 3]),
        (gzip.compress(PLAIN.encode("utf-8-sig"), mtime=0), [2, 3]),
        ("```csv\nid,name\n-,(in full)\n007,Zoë\0\n8,Wu\n```", [4, 5]),
        ("Crew list, March\n\nid,name,\n\n007,Zoë,\n,,\n8,Wu\n\nPrinted on 3 March", [5, 7]),
        ('sep=;\n"id"; "name"\n="007"; "Zoë"\nid;name\n8;Wu\nTotal;2', [3, 5]),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, content, rows):
    sheet = read(tmp_path / "f", content)
    assert list(zip(sheet["id"], sheet["name"], strict=True)) == [("007", "Zoë"), ("8", "Wu")]
    assert sheet.rows.to_list() == rows


def test_rows_keep_their_numbers_across_batches_and_quoted_line_ends(tmp_path, monkeypatch):
    for name, size in (("_BLOCK_CELLS", 90), ("_RUN_CELLS", 30), ("_LINE_LETTERS", 300)):
        monkeypatch.setattr(grids, name, size)
    lines = [
        f'{n},"a\nb"' if n % 97 == 0 else "" if n % 5 == 0 else f"{n},x" for n in range(2, 900)
    ]
    sheet = read(tmp_path / "f", "\n".join(["id,name", *lines]))
    assert sheet["id"].cast(int).to_list() == sheet.rows.to_list()
    assert len(sheet) == sum(map(bool, lines))


def test_a_workbook_is_read_from_the_sheet_and_row_that_hold_the_table(tmp_path):
    with Workbook(tmp_path / "f.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["Read me", "first"])
        page = book.add_worksheet()
        page.write_row(2, 1, ["id", "date", "time"])
        page.write(3, 1, 12)
        page.write(3, 2, date(2026, 3, 4), book.add_format({"num_format": "dd/mm/yy"}))
        page.write(3, 3, time(14, 30), book.add_format({"num_format": "hh:mm"}))
    sheet = read(tmp_path / "f.xlsx")
    assert (sheet["id"].to_list(), sheet.rows.to_list()) == (["12"], [4])
    assert CLOCK.text(DateReader(CLOCK, 10**5).read(sheet, "date", "time")["time"][0]) == (
        "2026-03-04 14:30"
    )


def test_a_workbooks_errors_read_as_they_would_in_text(tmp_path):
    with Workbook(tmp_path / "f.xlsx") as book:
        page = book.add_worksheet()
        page.write_column(0, 0, ["id", "a", "b", 't="e"'])
        page.write(0, 1, "date")
        page.write_formula(1, 1, "=NA()", value="#N/A")
        page.write_formula(2, 1, "=1/0", value="#DIV/0!")
    sheet = read(tmp_path / "f.xlsx")
    assert sheet["date"].to_list() == [None, "#DIV/0!", None]
    assert sheet["id"][2] == 't="e"'
    with pytest.raises(InputError, match=r"row 3.*#DIV/0!"):
        DateReader(CLOCK, 10**5).read(sheet, "date")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"id\n" + b"1\n" * 10**6, mtime=0), "more than 1 MB"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "ended"),
        ("id," * 1001 + "\n", "1,000 columns"),
        ("id,name\n1," + "x" * 10_001, "10,000 letters"),
        (b"PK\x03\x04 and no more", "zip"),
        (bytes(range(256)) * 9, "neither text"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_what_is_damaged_or_past_a_limit_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "f", content, max_bytes=10**6)


@pytest.mark.parametrize(
    "text",
    ["2026-03-14", "14/3/26", "3/14/2026", "14.03.2026", "14mar2026", "Sat, 14th March 2026",
     "Mar 14, 2026", "20260314", "46095", "2026-03-14 00:00:00", "2026/3/14"],
)  # fmt: skip
def test_a_date_is_the_same_day_in_any_spelling(text):
    assert moments([text]) == ["2026-03-14"]


@pytest.mark.parametrize(
    "text", ["2026-03-14 00:30", "3/14/26 12:30 AM", "2026-03-13T14:30:00Z", "1773412200"]
)
def test_a_time_lands_on_the_ships_clock(text):
    assert moments([text]) == ["2026-03-14 00:30"]


def test_one_date_settles_the_order_of_the_others():
    assert moments(["3/4/40", "13/4/40"]) == ["1940-04-03", "1940-04-13"]
    assert moments(["3/4/26"], order="mdy") == ["2026-03-04"]


def test_dates_with_no_year_run_on_into_the_next():
    assert moments(["30 Dec", "2 Jan"], year=1861) == ["1861-12-30", "1862-01-02"]


def test_plain_numbers_count_from_the_start():
    assert moments(["0", "2"], start=date(2026, 3, 1)) == ["2026-03-01", "2026-03-03"]
    start = datetime.fromisoformat("2026-03-01 19:00")
    assert moments(["6"], start=start, unit_s=3600) == ["2026-03-02 01:00"]


def test_a_serial_interval_starts_at_day_0_and_sums_to_1(tmp_path):
    path = tmp_path / "si.csv"
    path.write_text("Day;Probability\n1;0,2\n3;0,6\n")
    assert read_serial_interval(path).tolist() == pytest.approx([0, 0.25, 0, 0.75])
    path.write_text("day,probability\n0,0.5\n1,0.5\n")
    with pytest.raises(InputError, match="day 0"):
        read_serial_interval(path)
