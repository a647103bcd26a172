"""What a heading says about its column is followed, and a telling column is never passed over."""

import io
import json

import pytest
import xlsxwriter

from pratique_gateway.files.code_keys import key_in

DAY = "2026-03-01"


@pytest.fixture
def clerk(new_clerk):
    return new_clerk(init="--disease norovirus")


def classes(clerk):
    """Of each case, by id."""
    rows = (line.split(",") for line in clerk.lines("cases"))
    return {row[0]: row[4] for row in rows if row[4] != "none"}


@pytest.mark.parametrize(
    "remark",
    [
        "(1=no, 2=yes)",
        "[1 = no; 2 = yes]",
        "(1:no 2:yes)",
        "(1-no/2-yes)",
        "(no=1, yes=2)",
        "(coded 1=no, 2=yes)",
    ],
)
def test_a_key_is_read_however_it_is_written(remark):
    assert key_in(f"Ill {remark}") == {"1": "no", "2": "yes"}


@pytest.mark.parametrize(
    "heading", ["Ill (Y/N)", "Onset (dd-mm-yyyy hh:mm)", "Age (0-4, 5-17)", "Fever (T>=38)", "n=1"]
)
def test_other_remarks_are_no_key(heading):
    assert key_in(heading) == {}


@pytest.mark.parametrize("heading", ["result", "Norovirus PCR"])
def test_a_key_says_which_results_are_positive(clerk, heading):
    text = f"id;date;{heading} (1=neg, 2=pos) / A;{DAY};1 / B;{DAY};1"
    clerk.load("tests", text)
    assert classes(clerk) == {}
    assert clerk.figures()["total_cases"] == 0
    clerk.load("tests", f"{text} / C;{DAY};2")
    assert clerk.figures()["total_cases"] == 1


@pytest.mark.parametrize(
    ("key", "ill", "well"), [("1=no, 2=yes", 2, 1), ("0=yes, 1=no", 0, 1), ("1=yes, 2=no", 1, 2)]
)
@pytest.mark.parametrize("by_code", [False, True])
def test_a_key_says_who_is_ill(clerk, key, ill, well, by_code):
    text = f"id;ill ({key}) / A;{ill} / B;{ill} / C;{well}"
    clerk.load("cases", text, f"--case-if '`ill ({key})` = {ill}'" * by_code)
    assert list(classes(clerk)) == ["A", "B"]


@pytest.mark.parametrize(
    ("heading", "yes", "no"),
    [
        ("Foodhandler (1=no, 2=yes)", 2, 1),
        ("Manipulador de alimentos", "Sí", "No"),
        ("Manipule des aliments (O/N)", "O", "N"),
    ],
)
def test_food_handlers_are_told_from_the_rest(clerk, heading, yes, no):
    report = clerk.load("roster", f"id;{heading} / A;{yes} / B;{no}")
    assert report["columns"][heading] == "food_handler"
    clerk.run("order isolation A B")
    orders = {o["id"]: o for o in json.loads(clerk.run("orders --json"))}
    assert orders["A"]["due"][:10] > orders["B"]["due"][:10]


@pytest.mark.parametrize(
    ("heading", "case", "other"),
    [
        ("Final status", "Confirmed", "Not a case"),
        ("Case/Control", "case", "control"),
        ("meldepflichtig", "ja", "nein"),
        ("Déclarable", "oui", "non"),
        ("Meets AGE case definition (Y/N)", "Y", "N"),
        ("Final Dx", "Gastroenteritis", "Seasickness"),
    ],
)
def test_a_column_that_says_who_is_a_case_is_used(clerk, heading, case, other):
    clerk.load("cases", f"id,onset,{heading} / A,{DAY},{case} / B,{DAY},{other}")
    assert list(classes(clerk)) == ["A"]


@pytest.mark.parametrize(
    ("heading", "first", "second", "field"),
    [
        ("Review", "Accepted", "Ruled out", "classification"),
        ("Include?", "Y", "N", "reportable"),
        ("Assessment", "AGE", "Not AGE", "disease"),
        ("DOD", "2026-03-03", "", "died"),
    ],
)
def test_or_it_stops_the_import(clerk, heading, first, second, field):
    text = f"id,onset,{heading} / A,{DAY},{first} / B,{DAY},{second}"
    assert f"{field}={heading}" in clerk.refuses("cases", text)


@pytest.mark.parametrize(
    "columns",
    [
        "lab confirmed,organism isolated / A,{0},yes,Salmonella / B,{0},yes,Norovirus",
        "classification,stool culture / A,{0},confirmed,Salmonella / B,{0},confirmed,",
    ],
)
def test_another_pathogen_confirms_nothing_under_any_heading(clerk, columns):
    clerk.load("cases", f"id,onset,{columns.format(DAY)}")
    assert classes(clerk) == {"A": "probable", "B": "confirmed"}


def test_controls_and_the_environment_are_nobodys_tests(clerk):
    kinds = ["stool", "positive control", "galley surface swab", "water", "rice water stool"]
    rows = " / ".join(f"S{n},{DAY},positive,{kind}" for n, kind in enumerate(kinds))
    report = clerk.load("tests", f"id,date,result,sample type / {rows}")
    assert report["skipped"] == dict.fromkeys([3, 4, 5], "is no person's sample")
    assert clerk.figures()["total_cases"] == 2


@pytest.mark.parametrize(
    ("heading", "crew", "passenger", "options"),
    [
        ("Crew (Y/N)", "Y", "N", ""),
        ("Crew (Y/N)", "Y", "N", "--map 'role=Crew (Y/N)'"),
        ("Crew", "x", "", ""),
        ("Is passenger", "N", "Y", ""),
        ("P/C", "C", "P", ""),
        ("Role", "Suite steward", "Suite guest", ""),
        ("Role", "Guest services", "Guest - Balcony", ""),
    ],
)
def test_roles_are_read_from_answers_and_kinds_of_guest(clerk, heading, crew, passenger, options):
    clerk.load("roster", f"id,{heading} / A,{crew} / B,{passenger} / C,{passenger}", options)
    aboard = [
        clerk.figures(f"--where role={role}")["population"] for role in ("crew", "passengers")
    ]
    assert aboard == [1, 2]


def test_a_column_that_names_guests_is_offered_for_the_role(clerk):
    report = clerk.load("roster", "id,Department / A,Guest / B,Galley")
    assert any("--map role=Department" in note for note in report["notes"])


@pytest.mark.parametrize("text", ["id,age,unit / A,18,months", "id,Age in mths / A,18"])
def test_an_infant_is_no_adult(clerk, text):
    clerk.load("roster", text)
    assert clerk.figures("--where age_band=0-4")["population"] == 1


@pytest.mark.parametrize("heading", ["Date de début", "fecha de inicio", "Erkrankungsbeginn"])
def test_onsets_in_other_languages(clerk, heading):
    assert clerk.load("cases", f"id,{heading} / A,{DAY}")["columns"][heading] == "onset"


@pytest.mark.parametrize(
    "text", ["Jahr;KW;Fälle;Todesfälle / 2026;9;5;1", f"Fecha;Casos;Fallecidos / {DAY};5;1"]
)
def test_counts_in_other_languages(clerk, text):
    assert {"new", "deaths"} < {*clerk.load("counts", text)["columns"].values()}
    assert clerk.figures()["total_cases"] == 5


def test_a_case_lists_temperatures_give_fever(clerk):
    clerk.load("cases", f"id,onset,vomiting,Temp / A,{DAY},y,38.6 / B,{DAY},y,98.6 / C,{DAY},y,")
    assert ["fever" in line for line in clerk.lines("cases")] == [True, False, False]


def test_no_sheet_of_a_roster_is_left_out_unasked(clerk):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for title, ids in {"Deck 1": "AB", "Deck 2": "C", "Template": ""}.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate([("id", "cabin"), *((who, title) for who in ids)]):
                sheet.write_row(number, 0, row)
    path = clerk.file(content.getvalue(), "roster.xlsx")
    assert "headings: 'Deck 1', 'Deck 2'. Import each" in clerk.refusal(f"import roster {path}")
    for title in ("Deck 1", "Deck 2"):
        clerk.load("roster", path, f"--sheet '{title}'")
    assert clerk.figures()["population"] == 3


@pytest.mark.parametrize("date", ["date", "sample date"])
def test_a_lab_sheet_makes_no_cases_of_those_who_tested_negative(clerk, date):
    text = f"id,{date},result / A,{DAY},negative / B,{DAY},positive"
    assert "pratique import tests" in clerk.refuses("cases", text)
    assert clerk.load("cases", text, "--case-if all")["added"] == 2


def test_a_sick_list_is_told_from_a_roster(clerk):
    assert clerk.load("roster", f"id,onset / A,{DAY} / B,")["notes"] == []
    assert "import cases" in clerk.load("roster", f"id,onset / A,{DAY}")["notes"][0]


def test_any_dose_in_a_key_is_a_vaccination(clerk):
    heading = "Vaccinated (0=no, 1=one dose, 2=2+ doses)"
    report = clerk.load("roster", f"id;{heading} / A;0 / B;1 / C;2")
    assert report["values"][heading] == {"one dose": "yes", "2+ doses": "yes"}


def test_wide_brackets_are_brackets(clerk):
    clerk.load("cases", "id;Ill \uff081=no, 2=yes\uff09 / A;2 / B;1")
    assert list(classes(clerk)) == ["A"]


def test_a_day_of_leaving_is_not_offered_as_the_onset(clerk):
    text = "id,onset day,disembarkation / A,1,2026-03-09 / B,2,2026-03-09"
    message = clerk.refuses("cases", text)
    assert "--start" in message
    assert "onset=disembarkation" not in message
