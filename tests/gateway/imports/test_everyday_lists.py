"""Files as a sick bay has them: the plainest, and those that other tools write."""

import csv

import pytest

DAY = "2026-03-02"
BOTH = "--disease norovirus --disease covid19"
ROSTER = "id,name / 1,Ann Lee / 2,Bo Chan / 3,Cy Dunn / 4,Di Eng / 5,Ed Fox"


@pytest.fixture
def clerk(new_clerk):
    return new_clerk(init="--disease norovirus")


def stored(clerk, kind, *fields):
    lines = csv.DictReader(clerk.run(f"export {kind}").splitlines())
    return {line["id"]: " ".join(line[field] for field in fields) for line in lines}


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("tests", f"id,date,result / 1,{DAY},POS"),
        ("tests", f"id,date,test,result / 1,{DAY},PCR,P / 2,{DAY},PCR,N"),
        ("cases", f"id,onset,result / 1,{DAY},Detected"),
        ("tests", f"Patienten-Nr;Entnahmedatum;Untersuchung;Befund / 101;{DAY};PCR;positiv"),
    ],
)
def test_a_result_that_names_no_disease_is_for_the_ships_first(new_clerk, kind, text):
    clerk = new_clerk("both", BOTH)
    assert "count for norovirus" in " ".join(clerk.load(kind, text)["notes"])
    assert list(stored(clerk, "cases", "disease", "classification").values()) == [
        "norovirus confirmed"
    ]


def test_the_specimen_says_what_a_bare_method_is_for(new_clerk):
    clerk = new_clerk("both", BOTH)
    rows = [f"{n},{DAY},{s},antigen,pos" for n, s in enumerate(["stool", "nasal swab", "urine"])]
    clerk.load("tests", " / ".join(["id,date,specimen,test,result", *rows]))
    assert stored(clerk, "tests", "disease") == {"0": "norovirus", "1": "covid19"}


def test_a_listed_case_has_the_disease_that_it_tested_positive_for(new_clerk):
    clerk = new_clerk("both", BOTH)
    text = f"id,onset,covid test / 1,{DAY},pos / 2,{DAY},neg"
    assert "--disease norovirus or covid19" in clerk.refuses("cases", text)
    clerk.load("cases", f"id,onset,test,result / 1,{DAY},COVID PCR,pos / 2,{DAY},Noro PCR,pos")
    assert stored(clerk, "cases", "disease", "classification") == {
        "1": "covid19 confirmed",
        "2": "norovirus confirmed",
    }


def test_a_control_with_no_id_is_no_case(clerk):
    text = f"Sample,id,date,result / S1,1,{DAY},neg / Positive control,,{DAY},pos / NC,,{DAY},neg"
    assert clerk.load("tests", text)["skipped"] == {3: "is a control", 4: "is a control"}
    assert stored(clerk, "tests", "result") == {"1": "negative"}


def test_a_remark_that_doubts_a_result_stops_the_import(clerk):
    text = f"id,date,result,comment / 1,{DAY},RESULT,contaminated"
    assert "--detail comment" in clerk.refuses("tests", text.replace("RESULT", "positive"))
    assert clerk.load("tests", text.replace("RESULT", "invalid"))["added"] == 1


def test_a_row_of_two_people_is_skipped(clerk):
    clerk.load("roster", ROSTER)
    report = clerk.load("cases", f"id,name,onset / 1,Bo Chan,{DAY} / 3,Mr Dunn,{DAY}")
    assert "but the name of '2'" in report["skipped"][2]
    assert (list(stored(clerk, "cases")), report["notes"]) == (["3"], [])


def test_a_roster_is_not_taken_for_a_list_of_the_ill(clerk):
    clerk.load("roster", ROSTER)
    assert "import roster" in clerk.refuses("cases", ROSTER)
    assert clerk.load("cases", ROSTER, "--case-if all")["added"] == 5


def test_a_sick_bays_other_complaints_are_no_cases(clerk):
    said = ["D&V", "sprained ankle", "vomiting after lunch", "upset stomach", "cough", "nausea"]
    text = " / ".join(["id,date,Reason for visit", *(f"{n},{DAY},{s}" for n, s in enumerate(said))])
    assert list(clerk.load("cases", text)["skipped"]) == [3, 6]
    clerk.load("cases", text, "--read 'Reason for visit:cough=vomiting'")
    assert sorted(stored(clerk, "cases")) == ["0", "2", "3", "4", "5"]


def test_episodes_are_those_of_the_symptom_beside_them(clerk):
    rows = f"1,{DAY},Y,2 / 2,{DAY},Y,TNTC / 3,{DAY},Y,"
    clerk.load("cases", f"id,onset,Diarrhea (Y/N),# of episodes / {rows}")
    assert stored(clerk, "cases", "classification", "symptoms") == {
        "1": "none loose_stool",
        "2": "probable diarrhoea",
        "3": "probable diarrhoea",
    }


@pytest.mark.parametrize("top", ["id,name / PASSENGERS,", "Passengers, / id,name"])
def test_the_parts_of_a_manifest_give_the_roles(clerk, top):
    clerk.load("roster", f"{top} / 1,Ann Lee / 2,Bo Chan / Crew list,Crew list / 3,Cy Dunn")
    roles = {line["group"]: line["population"] for line in clerk.figures()["by_role"]}
    assert roles == {"crew": 1, "passengers": 2}


def test_a_vague_heading_gives_names_or_ids_if_its_cells_do(clerk, new_clerk):
    clerk.load("roster", "Resident,Room / Edith Brown,1 / Sam Kerr,2")
    clerk.load("cases", f"Name,Onset / Lt Cdr Kerr,{DAY}")
    assert list(stored(clerk, "cases")) == ["Sam Kerr #1"]
    for second, field in (("102", "id"), ("101", "detail")):
        text = f"Folio No.,Name,Guest / 101,Ann Lee,yes / {second},Bo Lee,no"
        report = new_clerk(field).load("roster", text)
        assert (report["columns"]["Folio No."], report["added"]) == (field, 2)


def test_the_exports_of_sormas_and_epi_info_go_in(clerk):
    headings = "uuid,person.firstName,symptoms.onsetDate,symptoms.vomiting,Deleted"
    report = clerk.load("cases", f"{headings} / U1,Al,{DAY},YES,FALSE")
    assert report["columns"]["person.firstName"] == "first_name"
    clerk.load("cases", f"id,RecStatus,Ill,Onset,Fever / 1,1,(+),{DAY},(.) / 2,1,(-),,(-)")
    assert stored(clerk, "cases", "classification", "symptoms") == {
        "U1": "probable vomiting",
        "1": "probable ",
        "2": "none ",
    }


def test_a_time_may_follow_a_date_without_its_colon(clerk):
    clerk.load("cases", "id,onset / 1,13/03/2026 0630 / 2,13/03/2026 pm")
    assert stored(clerk, "cases", "onset", "onset_time") == {
        "1": "2026-03-13 06:30:00",
        "2": "2026-03-13 ",
    }


def test_gastroenteritis_may_be_counted_as_age(clerk):
    report = clerk.load("counts", "Week,Year,Pax AGE,Crew AGE / 10,2026,3,1")
    assert report["columns"] == {
        "Week": "week",
        "Year": "year",
        "Pax AGE": "new, for passengers",
        "Crew AGE": "new, for crew",
    }
