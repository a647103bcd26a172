"""Merged cells, deep headings, captions, a spreadsheet's dates, and the limit on rows."""

from datetime import date

import pytest
from xlsxwriter import Workbook

from pratique_gateway.clock import ShipClock, to_date
from pratique_gateway.errors import InputError
from pratique_gateway.files import tables
from pratique_gateway.files.dates import DateReader
from pratique_gateway.files.headings import knows

KNOWN = knows({"id": "", "name": "", "cabin": "", "onset": "date onsetdate", "at": "onsettime"})


@pytest.fixture
def read(tmp_path):
    def read(rows, merged=()):
        """Text whose lines are parted by ` / `, or a workbook's rows."""
        path = tmp_path / "f"
        if isinstance(rows, str):
            path.write_text(rows.replace(" / ", "\n"))
        else:
            with Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
                page = book.add_worksheet()
                for cells in merged:
                    page.merge_range(cells, "")
                for number, row in enumerate(rows):
                    page.write_row(number, 0, row)
        with tables.open_table(path, KNOWN) as table:
            return table.read()

    return read


def cells(sheet):
    return {heading: column.to_list() for heading, column in sheet.cells.items()}


def days(sheet, *headings, **options):
    reader = DateReader(ShipClock([(0, 0)]), 10**5, **options)
    reader.learn(sheet, list(headings))
    return [str(to_date(day)) for h in headings for day in reader.read(sheet, h)["day"]]


def test_merged_cells_share_their_value_but_a_title_and_a_footnote_stay_what_they_are(read):
    rows = [
        [None, "Sick list"],
        [],
        [None, "id", "cabin", "am", "pm"],
        [None, 1, "A1", "ill"],
        [None, 2, None, "well", "ill"],
        [None, "Signed by the ship's doctor"],
    ]
    sheet = read(rows, ["B1:E2", "C4:C5", "D4:E4", "B6:E6"])
    assert cells(sheet) == {
        "id": ["1", "2"], "cabin": ["A1", "A1"], "am": ["ill", "well"], "pm": ["ill", "ill"]
    }  # fmt: skip
    assert (sheet.rows.to_list(), sheet.aside) == ([4, 5], {6: "is a remark"})


def test_headings_may_be_merged_and_two_deep(read):
    rows = [["ID", "Onset", None, "Signs"], [None, "Date", "Time", "Fever", "Rash"], [*"abcde"]]
    sheet = read(rows, ["A1:A2", "B1:C1", "D1:E1"])
    assert list(sheet.cells) == ["ID", "Onset Date", "Onset Time", "Fever", "Rash"]
    assert sheet.rows.to_list() == [3]


@pytest.mark.parametrize(
    ("top", "headings"),
    [
        ("ID,Onset,,Signs, / ,Date,Time,Fever,Rash", "ID,Onset Date,Onset Time,Fever,Rash"),
        (",,Onset,, / ID,Name,Date,Time,Cabin", "ID,Name,Onset Date,Onset Time,Cabin"),
        ("Patient,,Onset,, / ID,Name,Date,Time,Cabin", "ID,Name,Onset Date,Onset Time,Cabin"),
        ("ID,Onset,Vaccine,,Age / ,,Date,Make,(years)", "ID,Onset,Vaccine Date,Make,Age"),
        ("Date,Crew,,Pax, / ,New,Old,New,Old", "Date,Crew New,Crew Old,Pax New,Pax Old"),
        ("ID,Name,,Cabin,Deck / ,First,Last,,", "ID,First Name,Last Name,Cabin,Deck"),
        ("Sick list,,,, / Date,ID,Name,Cabin,Deck", "Date,ID,Name,Cabin,Deck"),
        ("Ship: Aurora,,Voyage: A,, / ID,Name,Cabin,Date,Deck", "ID,Name,Cabin,Date,Deck"),
    ],
)
def test_headings_two_deep_in_text_are_joined_and_titles_are_not(read, top, headings):
    sheet = read(f"{top} / 1,2,3,4,5")
    assert (",".join(sheet.cells), sheet.rows.to_list()) == (headings, [3])


@pytest.mark.parametrize(
    "caption",
    ["##Fall-ID,Name,Beginn", "#id,,#date+onset", "Kennung,Nachname,Beginn", "ID,Nom,Début"],
)
def test_a_caption_under_the_headings_is_passed_over(read, caption):
    sheet = read(f"id,name,onset / {caption} / A1,Wu,13.03.2026")
    assert cells(sheet) == {"id": ["A1"], "name": ["Wu"], "onset": ["13.03.2026"]}


@pytest.mark.parametrize(
    "text",
    [
        "name,onset / Lee,yesterday / Wu,2026-03-01",
        "name,age,cabin / Lee,infant,Bridge / Wu,40,A1",
        "id,cabin,onset / lee,Bridge,unknown / 2,A1,2026-03-01",
        "name,,cabin / Lee,Ann, / Wu,Bo,A1",
    ],
)
def test_a_first_person_with_no_figures_is_neither_caption_nor_heading(read, text):
    assert read(text).rows.to_list() == [2, 3]


@pytest.mark.parametrize(("text", "order"), [("13/03/2026", "dmy"), ("03/13/2026", "mdy")])
def test_dates_that_a_spreadsheet_swapped_are_asked_about_and_put_back(read, text, order):
    sheet = read(
        [["onset", "well"], [date(2026, 10, 3), date(2026, 12, 3)], [text, date(2026, 3, 3)]]
    )
    with pytest.raises(InputError, match=r"row 2.*swapped.*--date-order"):
        days(sheet, "onset", "well")
    assert days(sheet, "onset", "well", order=order) == [
        "2026-03-10", "2026-03-13", "2026-03-12", "2026-03-03"
    ]  # fmt: skip


@pytest.mark.parametrize("right", [[(3, 10), (3, 11)], [(10, 3), (10, 13)]])
@pytest.mark.parametrize("order", [None, "dmy"])
def test_right_dates_beside_one_typed_as_text_are_left_alone(read, right, order):
    dates = [date(2026, *day) for day in right]
    sheet = read([["onset"], *([day] for day in dates), ["13/03/2026"]])
    assert days(sheet, "onset", order=order) == [*map(str, dates), "2026-03-13"]


def test_a_date_may_be_in_three_columns(read):
    sheet = read("id,Year,Month,Day / a,2025,12,31 / b,2026,Jan,2")
    assert days(sheet, "Day") == ["2025-12-31", "2026-01-02"]
    assert days(read("id,onset_month,onset_day / a,3,9"), "onset_day", year=2026) == ["2026-03-09"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("year,month,day,seen on / 2026,1,5,16/01/2026", "--map onset='seen on'"),
        ("id,day,seen / a,5,16 Jan", "--map onset=seen"),
        ("year,month,day / 2026,1,5 / 2026,3,2", "day of the week"),
        ("id,day,dob / a,5,16/01/1990", "--start"),
    ],
)
def test_plain_numbers_get_only_the_advice_that_suits_them(read, text, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        days(read(text), "day", fields={"day": "onset"})
    assert ("--start" in str(refusal.value)) == (advice == "--start")


def test_a_stray_quotation_mark_is_text_and_a_row_too_long_is_refused(read):
    assert cells(read('id,name / 1,5" scar / 2, "Wu, Bo",, / 3'))["name"] == [
        '5" scar', "Wu, Bo", None
    ]  # fmt: skip
    with pytest.raises(InputError, match="row 3 has more cells"):
        read("id,name / 1,Lee / 2,Wu,Bo")


def test_rows_and_cells_are_limited_and_empty_rows_count_for_little(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    monkeypatch.setattr(tables, "MAX_CELLS", 24)
    assert len(read("id,name" + " / 1,a" * 10 + " / ," * 100)) == 10
    with pytest.raises(InputError, match="more than 10 rows"):
        read("id,name" + " / 1,a" * 11)
    with pytest.raises(InputError, match="more than 8 rows of 3 columns"):
        read("id,name,cabin" + " / 1,a,b" * 9)
