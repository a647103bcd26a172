"""What is exported comes back as it went."""

import csv
import zipfile

import pytest

KINDS = ("roster", "logbook", "symptoms", "tests", "cases", "orders", "counts")
WATCHED = "--disease covid19 --disease norovirus --utc-offset UTC+10"


@pytest.fixture
def busy(new_clerk):
    clerk = new_clerk(init=WATCHED)
    clerk.load(
        "roster",
        "id,role,cabin,=note,fever,embarked / 007,P,A1,=1+1,no,2026-02-01 / -B,C,A1,'@x,,"
        " / C,C,A2,-1.5,, / D,P,A2,,, / E,P,,,,",
    )
    clerk.load("cases", "id,onset,temp,vomiting / C,2026-03-02 23:30,38.4,y", "--disease norovirus")
    clerk.load("counts", "date,group,new / 2026-03-01,deck 1,0", "--population 50")
    clerk.run(
        "record details 007 cabin=A9 --since 2026-03-03",
        "record symptom 007 --symptom cough --on 2026-03-01",
        "record symptom 007 --temperature 38.5 --on 2026-03-01",
        "record test 007 --result positive --kind pcr --on '2026-03-03 00:00'",
        "record case D --on 2026-03-02",
        "record outcome D --outcome died --on 2026-03-04",
        "record outcome E --outcome evacuated --on 2026-03-04",
        "order isolation C --disease norovirus --on '2026-03-03 08:00' --reason =x",
        "release C --on 2026-03-05",
        "order face_cover --on 2026-03-03",
        "clock UTC+9 --on '2026-03-05 12:00'",
        "record embark F G H --on 2026-02-20",
        "record symptom G -s diarrhoea --on 2026-03-01",
        "merge G F",
        "voyage '=Leg 2' --on 2026-03-02",
        "record test H --result positive --disease norovirus --on 2026-03-02",
        "record symptom -s diarrhoea --on 2026-03-02 -- -B",
        "record override --class none --reason seasick --disease norovirus --on 2026-03-02 -- -B",
        "record move 007 C --to 'Hotel Mar' --on 2026-03-04",
        "record move C --to aboard --on 2026-03-05 --yes",
        "record outcome F --outcome hospitalised --on 2026-03-02",
        "record outcome F --outcome recovered --on 2026-03-04",
        "record nil --on 2026-03-05",
        "set sick_bay_beds=3 next_port=Guam high_cases=2",
        "intelligence Apra --prevalence 1% --on 2026-03-01",
    )
    return clerk


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_exports_change_nothing_at_home_and_give_a_new_ship_the_same_figures(
    busy, new_clerk, tmp_path, suffix
):
    fresh = new_clerk("fresh", WATCHED.replace("+10", "-3"))
    for kind in KINDS:
        path = tmp_path / f"{kind}.{suffix}"
        busy.run(f"export {kind} -o {path}")
        assert path.stat().st_mode & 0o077 == 0
        report = busy.load(kind, path)
        assert (report["unchanged"], report["change"]) == (report["rows"], None), kind
        assert fresh.load(kind, path)["skipped"] == {}
    for options in (
        "--by cabin",
        "--by cabin --on 2026-03-02",
        "--disease norovirus --on 2026-03-05",
        "--disease norovirus --on 2026-03-02",
        "--disease norovirus --voyage earlier",
    ):
        assert fresh.figures(options) == busy.figures(options)
    for command in ("declaration", "orders", "set", "voyage --list"):
        assert fresh.json(command) == busy.json(command)
    assert fresh.json("person G")["id"] == "F"
    assert [fresh.lines(kind) for kind in KINDS] == [busy.lines(kind) for kind in KINDS]


def test_a_questionnaire_alone_comes_back_with_its_denominator(clerk, new_clerk, tmp_path):
    clerk.load("cases", "ill,onset,ham / y,2026-03-01,y / n,,n / n,,y")
    clerk.run(f"export cases -o {tmp_path / 'out.csv.gz'}")
    fresh = new_clerk("fresh")
    fresh.load("cases", tmp_path / "out.csv.gz")
    assert fresh.figures("--exposures") == clerk.figures("--exposures")
    assert clerk.load("cases", tmp_path / "out.csv.gz")["change"] is None


def test_an_empty_ship_exports_what_it_reads_back(clerk, tmp_path):
    for kind in KINDS:
        clerk.run(f"export {kind} -o {tmp_path / 'out.csv'}")
        assert clerk.load(kind, tmp_path / "out.csv")["change"] is None


def test_no_cell_runs_as_a_formula(busy, tmp_path):
    cells = {cell for row in csv.reader(busy.run("export roster").splitlines()) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1.5"}
    assert {"'=1+1", "'=note", "'-B"} <= cells
    busy.run(f"export roster -o {tmp_path / 'out.xlsx'}")
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


def test_the_gastroenteritis_log_has_a_line_for_each_case(busy, new_clerk):
    (line,) = csv.DictReader(busy.run("export gi-log").splitlines())
    assert {name: value for name, value in line.items() if value} == {
        "id": "C", "role": "crew", "cabin": "A2", "onset": "2026-03-02", "onset_time": "23:30",
        "classification": "probable", "symptoms": "fever; vomiting", "temperature": "38.4",
        "isolated": "2026-03-03 08:00", "released": "2026-03-05 00:00",
    }  # fmt: skip
    assert "norovirus" in new_clerk("other").refusal("export gi-log")
    assert new_clerk("empty", WATCHED).lines("gi-log") == []


def test_an_export_says_that_it_holds_no_grades(busy, pratique):
    busy.run("grade 3 C4")
    assert "Grades" in pratique("export", "tests", "--ship", busy.folder).stderr


def test_an_export_of_one_voyage_has_only_its_records(busy):
    def ids(kind, voyage):
        return [line.split(",")[0] for line in busy.lines(f"{kind} --voyage {voyage}")]

    assert ids("symptoms", "earlier") == ["007", "F"]
    assert ids("symptoms", "2026-03-02") == ["'-B"]
    assert (ids("tests", "earlier"), ids("orders", "earlier")) == ([], [])
    assert (ids("gi-log", "earlier"), ids("gi-log", "leg2")) == (["F"], ["C"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("moves,2026-03-01,,nobody,", "Import the roster first"),
        ("voyages,,,,", "needs a value for date"),
        ("outcomes,2026-03-01,,C,better", "outcome"),
        ("parties,2026-03-01,,,", "no entry 'parties'"),
    ],
)
def test_an_edited_logbook_is_checked(busy, row, cause):
    refusal = busy.refuses("logbook", f"entry,date,time,id,outcome / {row}")
    assert "row 2" in refusal
    assert cause in refusal
