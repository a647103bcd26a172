"""What decides a figure is understood whole, or the import stops and asks."""

import csv
import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from pratique_gateway.ship import Ship
from pratique_gateway.store import changes
from pratique_gateway.store.tables import ILLNESSES

DAY = "2026-03-01"
GO_DATA = "LNG_REFERENCE_DATA_CATEGORY_CASE_CLASSIFICATION"


@pytest.fixture
def clerk(new_clerk):
    return new_clerk(init="--disease norovirus")


def column(clerk, kind, *names):
    rows = csv.DictReader(clerk.run(f"export {kind}").splitlines())
    return {row["id"]: " ".join(filter(None, (row[name] for name in names))) for row in rows}


def listed(clerk, *names):
    with Ship(clerk.folder) as ship:
        return ship.ledger[ILLNESSES].sort("person", "day").select(names).rows()


def hint(message, option, word):
    """The option as the message spells it, with `word` for the blank that it leaves."""
    typed = re.search(rf"--{option} ('[^']*'|[^\s,:]+(?::\S+=[A-Z]+)?)", message)[1]
    return f"--{option} " + shlex.quote(
        re.sub(r"=[A-Z]+$", f"={word}", shlex.split(typed)[0].rstrip("."))
    )


def test_a_wording_that_is_not_understood_is_settled_by_the_option_that_is_named(clerk):
    text = f"id,date,Result / A,{DAY},Ct=22 / B,{DAY},None detected"
    message = clerk.refuses("tests", text)
    assert "row 2, column 'Result': 'Ct=22'" in message
    report = clerk.load("tests", text, hint(message, "read", "positive"))
    assert report["values"] == {"Result": {"Ct=22": "positive", "None detected": "negative"}}
    assert column(clerk, "tests", "result") == {"A": "positive", "B": "negative"}


def test_a_test_of_unknown_name_counts_only_once_it_is_said_what_it_is_for(clerk):
    text = f"id,date,test,result / A,{DAY},Acme Quick,positive"
    message = clerk.refuses("tests", text, "--disease norovirus")
    assert clerk.lines("tests") == []
    assert clerk.load("tests", text, hint(message, "test", "other"))["change"] is None
    clerk.load("tests", text, hint(message, "test", "norovirus"))
    assert column(clerk, "tests", "disease", "result") == {"A": "norovirus positive"}
    assert "no known disease" in clerk.refuses("tests", text, "--test 'Acme Quick=norovrus'")


def test_only_a_result_for_the_watched_disease_counts_for_it(clerk):
    said = {
        "A": "Norovirus/rotavirus PCR,Not detected",
        "B": "Norovirus/rotavirus PCR,Detected",
        "C": "GI panel,Norovirus GII detected",
        "D": "PCR,Rotavirus not detected",
        "E": "Stool culture,Positive",
        "F": "Norovirus IgG,Positive",
        "G": "Nasal swab PCR,Positive",
        "H": "Glucose,5.4",
        "Positive control": "PCR,Positive",
    }
    lines = (f"{who},{DAY},{cells}" for who, cells in said.items())
    clerk.load("tests", " / ".join(["id,date,test,result", *lines]))
    assert column(clerk, "tests", "result") == {"A": "negative", "C": "positive"}


def test_a_column_that_names_the_tests_is_found_under_any_heading(clerk):
    text = f"id,date,Looked for,result / A,{DAY},Rotavirus,positive / B,{DAY},Norovirus,positive"
    clerk.load("tests", text)
    assert column(clerk, "tests", "result") == {"B": "positive"}
    text = f"id,date,result,comment / C,{DAY},positive,Salmonella / D,{DAY},positive,"
    assert "--detail comment" in clerk.refuses("tests", text)


def test_a_bare_method_is_asked_about_where_the_file_speaks_of_another_disease(new_clerk):
    clerk = new_clerk("both", "--disease norovirus --disease covid19")
    text = f"id,date,test,result / A,{DAY},PCR,positive"
    assert "norovirus or covid19" in clerk.refuses("tests", f"{text} / B,{DAY},COVID PCR,negative")
    assert "may be about covid19" in clerk.refusal(
        f"import tests {clerk.file(text.replace(' / ', chr(10)), 'covid_swabs.csv')}"
    )
    clerk.load("tests", text, "--disease covid19")
    clerk.load("tests", f"id,date,test,result / B,{DAY},Stool PCR,positive")
    assert column(clerk, "tests", "disease") == {"A": "covid19", "B": "norovirus"}


def test_codes_and_failed_controls_make_no_result(clerk):
    text = f"id,date,result,Internal control / A,{DAY},1,valid / B,{DAY},2,valid / C,{DAY},1,failed"
    assert "'1'" in clerk.refuses("tests", text, "--read 2=positive")
    clerk.load("tests", text, "--read 1=negative --read 2=positive")
    assert column(clerk, "tests", "result") == {
        "A": "negative",
        "B": "positive",
        "C": "inconclusive",
    }


def test_a_sheet_that_mostly_awaits_results_or_repeats_itself_goes_in(clerk):
    rows = [f"A,{DAY},positive"] * 3 + [f"B,{DAY},pending", f"C,{DAY},", f"D,{DAY},en attente"]
    assert clerk.load("tests", " / ".join(["id,date,result", *rows]))["added"] == 1


@pytest.mark.parametrize(
    ("headings", "rows", "right"),
    [
        ("caseClassification", ["SUSPECT", "NO_CASE", "CONFIRMED_NO_SYMPTOMS"], "s - c"),
        ("classification", [f"{GO_DATA}_NOT_A_CASE_DISCARDED", "Cas confirmé"], "- c"),
        ("Date of lab confirmation", ["2026-03-02", ""], "c p"),
        ("Reportable case?", ["Oui", "Non-reportable"], "p -"),
        ("Stools per day,Vomiting x,Temp", ["3,0,", "1,0,", "0,2,38.5", "0,2,37"], "p - p -"),
        ("Diagnosis", ["AGE", "D&V", "Salmonella gastroenteritis", "Sprain"], "p p p"),
        ("classification,stool result", ["confirmed,Shigella seen", ",Rota negative"], "p p"),
        ("Lab result,Pathogen", ["pos,Salmonella", "pos,Norovirus", "neg,none"], "p c s"),
        ("Record type", ["Case", "Visit"], "p -"),
        ("PCR positive", ["yes", "no"], "c s"),
        ("Contact with a confirmed case,Hospital,Booking", ["yes,St Mary,Confirmed"], "p"),
    ],
)  # fmt: skip
def test_a_column_that_bears_on_who_is_a_case_is_used(clerk, headings, rows, right):
    lines = (f"P{n},{DAY},{cells}" for n, cells in enumerate(rows))
    clerk.load("cases", " / ".join([f"id,onset,{headings}", *lines]))
    assert (
        " ".join(name[0].replace("n", "-") for (name,) in listed(clerk, "classification")) == right
    )


@pytest.mark.parametrize(
    ("heading", "cell", "option"),
    [
        ("Died on board", "yes", "--map 'died=Died on board'"),
        ("Ward admission", "2026-03-02", "--map 'hospitalised=Ward admission'"),
        ("Counts as case", "no", "--map 'reportable=Counts as case'"),
        ("Duplicate", "yes", "--case-if 'not `Duplicate`'"),
        ("Category B", "probable", "--map 'classification=Category B'"),
        ("End", "deceased", "--map outcome=End"),
        ("PCR", "yes", "--read PCR:yes="),
        ("Notes", "Died 2 March", "a column headed died"),
        ("Comment", "seasick so not a case", "a column headed reportable"),
        ("Deleted", "TRUE", "--case-if 'not `Deleted`'"),
        ("RecStatus", "0", "--map reportable=RecStatus"),
        ("Unwell since dinner?", "no", "--map 'ill=Unwell since dinner?'"),
    ],
)
def test_a_column_that_seems_to_bear_on_it_stops_the_import(clerk, heading, cell, option):
    text = f"id,onset,{heading} / A,{DAY},{cell}"
    assert option in clerk.refuses("cases", text)
    report = clerk.load("cases", text, f"--detail '{heading}'")
    assert (report["columns"][heading], listed(clerk, "classification")) == (
        "detail",
        [("probable",)],
    )


def test_ones_and_twos_are_yes_and_no_only_where_the_onsets_agree(clerk):
    clerk.load("cases", f"id,ill,onset,vomiting,diarrhoea / A,1,{DAY},2,1 / B,2,,2,2")
    assert column(clerk, "cases", "classification", "symptoms") == {
        "A": "probable diarrhoea",
        "B": "none",
    }
    assert "--read ill:1=" in clerk.refuses("cases", f"id,ill,onset / A,2,{DAY} / B,1,")
    assert "--read" in clerk.refuses("cases", f"id,onset,vomiting / A,{DAY},2 / B,{DAY},1")


def test_rows_about_one_episode_add_up_in_any_order(new_clerk):
    rows = [
        "A,2026-03-02,confirmed,vomiting,,",
        "A,2026-03-01,suspected,cramps,hospitalised,2026-03-02",
        "A,2026-03-03,,,died,2026-03-04",
    ]
    for n, lines in enumerate([rows, rows[::-1]]):
        clerk = new_clerk(f"ship{n}", "--disease norovirus")
        text = " / ".join(["id,onset,classification,symptoms,outcome,outcome date", *lines])
        assert clerk.load("cases", text)["skipped"] == {}
        assert column(
            clerk, "cases", "onset", "classification", "symptoms", "hospitalised", "died"
        ) == {"A": "2026-03-01 confirmed vomiting; abdominal_pain 2026-03-02 2026-03-04"}
        assert clerk.load("cases", text)["change"] is None


def test_a_death_counts_under_any_of_its_headings(clerk):
    text = (
        f"id,onset,Died,Date of death,Alive / A,{DAY},yes,, / B,{DAY},,2026-03-03, / C,{DAY},,,no"
    )
    clerk.load("cases", text)
    assert column(clerk, "cases", "died") == {"A": "yes", "B": "2026-03-03", "C": "yes"}


def test_a_case_is_symptomless_only_where_the_file_says_so(clerk):
    rows = ["A,yes,asymptomatic,,", "B,no,,,positive", "C,yes,,no,", "D,yes,no fever,,"]
    clerk.load("cases", " / ".join(["id,ill,symptoms,symptomatic,result", *rows]))
    assert listed(clerk, "symptomless") == [(True,), (True,), (True,), (None,)]


def test_nothing_is_withdrawn_without_replace(clerk):
    clerk.load(
        "cases", f"id,onset,classification,died / A,{DAY},confirmed,yes / B,{DAY},, / C,{DAY},,"
    )
    clerk.load("cases", f"id,onset,reportable,died / A,{DAY},yes,no / B,2026-03-09,no,no")
    assert clerk.status("classes", "deaths") == ({"suspected": 0, "probable": 2, "confirmed": 1}, 1)
    report = clerk.load("cases", f"id,onset,died / A,{DAY},no", "--replace")
    assert (report["withdrawn"], clerk.status("total_cases", "deaths")) == (2, (1, 0))


def as_release_0_1_0_stored(clerk, kind, text):
    """It read its files as this plain one is read now."""
    clerk.load(kind, text)
    (database,) = clerk.folder.glob("*.db")
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE guessed_until SET last_change = ?", (changes.latest(db),))


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        (",None detected", {"A": "negative"}),
        (",Salmonella detected", {}),
        ("Pregnancy test,positive", {}),
        ("Lipase,positive", {}),
        ("Norovirus EIA,positive", {"A": "antigen positive"}),
    ],
)
def test_importing_a_lab_sheet_again_corrects_what_was_guessed(clerk, cells, right):
    as_release_0_1_0_stored(clerk, "tests", f"id,date,result / A,{DAY},positive")
    clerk.load("tests", f"id,date,test,result / A,{DAY},{cells}")
    assert (column(clerk, "tests", "kind", "result"), len(clerk.lines("tests"))) == (
        right,
        len(right),
    )


def test_a_sheet_that_went_in_for_the_second_disease_is_not_moved_to_the_first(new_clerk):
    clerk = new_clerk("both", "--disease norovirus --disease covid19")
    as_release_0_1_0_stored(clerk, "tests", f"id,date,test,result / A,{DAY},COVID PCR,positive")
    assert "may be about covid19" in clerk.refuses("tests", f"id,date,result / A,{DAY},positive")


def test_another_pathogens_result_takes_back_no_sound_test(clerk):
    as_release_0_1_0_stored(clerk, "tests", f"id,date,result / A,{DAY},positive")
    clerk.load("tests", f"id,date,result / B,{DAY},positive")
    other = f"id,date,result\nA,{DAY},Salmonella detected\n"
    assert "--replace" in clerk.load("tests", clerk.file(other, "cultures.csv"))["notes"][0]
    clerk.load("tests", other.replace("A,", "B,"))
    assert column(clerk, "tests", "result") == {"A": "positive", "B": "positive"}


def test_importing_a_case_list_again_corrects_what_was_guessed(clerk):
    row = f"{DAY},2026-03-02"
    as_release_0_1_0_stored(
        clerk, "cases", f"id,onset,sample date,result / A,{row},pos / B,{DAY},,"
    )
    rows = f"A,{row},Salmonella detected,Case / B,{DAY},,,Contact"
    clerk.load("cases", f"id,onset,sample date,result,record type / {rows}")
    assert (column(clerk, "cases", "classification"), clerk.lines("tests")) == (
        {"A": "probable"},
        [],
    )


def test_commands_read_the_same_words_as_files(clerk):
    clerk.embark("P", 2)
    clerk.run(
        f"record symptom P0 -s 'D&V, temp 38.4' --on {DAY}",
        f"record symptom P1 -s 'no fever' --on {DAY}",
        f"record test P0 --result 'Norovirus RNA: none detected' --on {DAY}",
    )
    said = {"P0": "vomiting; diarrhoea 38.4", "P1": "none"}
    assert column(clerk, "symptoms", "symptoms", "temperature") == said
    assert column(clerk, "tests", "kind", "result") == {"P0": "pcr negative"}
    assert "salmonella" in clerk.refusal("record test P1 --result 'Salmonella detected'")
    assert "'wife'" in clerk.refusal("record symptom P1 -s 'wife has D&V'")
