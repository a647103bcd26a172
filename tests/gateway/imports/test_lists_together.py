"""A manifest, a sick list, a lab sheet and head counts, as they meet on one ship."""

import pytest

from office import march
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.quality import quality
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import TESTS


@pytest.fixture
def liner(new_clerk):
    """Passengers 0 to 59, who leave on 8 March, and crew 60 to 99."""
    clerk = new_clerk(init="--disease norovirus --disease covid19")
    lines = (
        f"{n},S{n // 2},{'Pax' if n < 60 else 'Crew'},{march(1)},{march(8) * (n < 60)}"
        for n in range(100)
    )
    clerk.load("roster", " / ".join(["id,Stateroom,Type,Embarked,Disembarked", *lines]))
    return clerk


def tally(clerk, options):
    return {
        g["group"]: (g["total_cases"], g["population"]) for g in clerk.figures(options)["groups"]
    }


def reported(clerk):
    groups = clerk.json("declaration")["diseases"][0]["groups"]
    return {g["group"]: (g["ill"], g["population"]) for g in groups}


def test_a_sick_lists_own_headings_do_not_hide_the_rosters(liner):
    liner.load("cases", f"id,Cabin,Role,onset / 60,S30,Crew,{march(2)}")
    assert reported(liner) == {"crew": (1, 40), "passengers": (0, 60)}
    assert tally(liner, "--by Role") == reported(liner)
    assert tally(liner, "--by Cabin")["S30"] == (1, 2)
    liner.run(f"record details 60 cabin=Ward --since {march(3)}")
    assert tally(liner, f"--by cabin --on {march(3)}")["Ward"] == (1, 1)


def test_those_who_leave_as_a_voyage_starts_are_not_on_it(liner):
    liner.run(f"voyage --on {march(8)}")
    lines = (f"n{n},Pax,{march(8)}" for n in range(50))
    liner.load("roster", " / ".join(["id,Type,Embarked", *lines]))
    liner.run(f"record case n0 --on {march(7)}", f"record case n1 --on {march(9)}")
    assert reported(liner) == {"crew": (0, 40), "passengers": (2, 50)}
    assert liner.status("imported_cases", "cumulative_attack_rate") == (1, 2 / 90)
    assert liner.status("total_cases", options=f"--on {march(7)}") == (0,)


@pytest.mark.parametrize(
    "counts", [f"date,tested,positive / {march(1)},5,0", f"date,passengers,crew / {march(1)},1,0"]
)
def test_head_counts_do_not_hide_a_line_that_listed_cases_cross(liner, counts):
    liner.load("counts", counts)
    liner.run(f"record case 60 --on {march(2)}")
    assert reported(liner) == {"crew": (1, 40), "passengers": (int("crew" in counts), 60)}


def test_stated_populations_fit_groups_however_they_are_spelt(clerk):
    cases = f"id,role,onset / a,Pax,{march(1)} / b,passenger,{march(1)}"
    clerk.load("cases", cases, "--population passengers=200 --population crew=50")
    assert tally(clerk, "--by role") == {"Pax": (2, 200), "crew": (0, 50)}
    assert clerk.status("cumulative_attack_rate", options="--where role=pax") == (0.01,)
    clerk.run(f"voyage --on {march(5)}", "record population 300 --group Passengers")
    assert clerk.status("population") == (350,)


def test_one_person_joining_makes_no_roster_of_a_head_count(clerk):
    clerk.run("record population 200", f"record embark pilot --on {march(1)}")
    assert clerk.status("population") == (200,)


def test_a_test_is_for_the_disease_that_its_name_or_heading_gives(liner):
    names = ["Norovirus GII PCR", "SARS-CoV-2 antigen", "Influenza A PCR", "COVID/flu PCR"]
    lines = (f"{n},{march(2)},{name},Detected" for n, name in enumerate(names))
    report = liner.load("tests", " / ".join(["id,date,test,result", *lines]))
    assert "influenza" in report["skipped"][4]
    assert "several" in report["skipped"][5]
    liner.load("tests", f"id,date,COVID-19,Norovirus PCR,RSV / 5,{march(3)},POS,neg,POS")
    assert sorted(liner.lines("tests")) == [
        f"0,{march(2)},,norovirus,pcr,positive",
        f"1,{march(2)},,covid19,antigen,positive",
        f"5,{march(3)},,covid19,,positive",
        f"5,{march(3)},,norovirus,pcr,negative",
    ]


def test_a_log_of_all_complaints_is_sorted_by_diagnosis(liner):
    rows = ["1,Acute gastroenteritis,pos", "2,COVID-19,pos", "3,Sprain,", "4,not covid,neg"]
    text = " / ".join(["id,Diagnosis,COVID PCR,onset", *(f"{r},{march(2)}" for r in rows)])
    assert list(liner.load("cases", text)["skipped"]) == [4, 5]
    found = [line.split(",") for line in liner.lines("cases")]
    assert [(f[1], f[4]) for f in found] == [("norovirus", "probable"), ("covid19", "confirmed")]


def test_a_sick_bays_shorthand_is_read(clerk):
    said = {
        "D&V x3": "vomiting; diarrhoea",
        "vomiting no diarrhoea": "vomiting",
        "loose stools x4": "diarrhoea",
        "loose stools 4 days": "loose_stool",
        "no fever and cough": "none",
        "no fever but abdominal pain x2": "abdominal_pain",
    }
    lines = (f"{n},{march(1)},{text}" for n, text in enumerate(said))
    clerk.load("symptoms", " / ".join(["id,date,complaint", *lines]))
    assert [line.split(",")[3] for line in clerk.lines("symptoms")] == list(said.values())


def test_any_heading_and_any_text_go_in_and_come_out(clerk):
    clerk.load("roster", "id,^a.*$,*,cabin / 007,y,=1,\x1b[31mA / 7,n,0,B")
    clerk.run(f"record case 007 --on {march(1)}", "record details 7 person=x")
    assert tally(clerk, "--by '^a.*$' --exposures") == {"y": (1, 1), "n": (0, 1)}
    assert "\x1b" not in clerk.run("person 007") + clerk.refusal("status --where cabin=Z")
    for kind in ("roster", "cases"):
        path = clerk.folder / f"{kind}.xlsx"
        clerk.run(f"export {kind} -o {path}")
        assert clerk.load(kind, path)["tally"][:2] == (0, 0)
    assert "row 2" in clerk.refuses("cases", "id,* / 7,never", "--map 'onset=*'")


def test_an_earlier_headache_does_not_end_todays_illness(liner):
    liner.run(
        f"record symptom 60 -s headache --on {march(1)}",
        f"record symptom 60 -s diarrhoea --on {march(6)}",
    )
    assert liner.status("new_cases", "active_cases") == (1, 1)


@pytest.mark.parametrize(
    ("day", "named", "deaths"),
    [(28, "", 1), (29, "", 0), (91, "--disease norovirus", 1), (92, "--disease norovirus", 0)],
)
def test_a_late_death_is_declared_but_not_put_down_to_the_illness(liner, day, named, deaths):
    liner.run(
        f"record case 60 --on {march(1)}",
        f"record outcome 60 --outcome died {named} --on {march(day)}",
    )
    assert (liner.status("deaths"), liner.json("declaration")["deaths"]) == ((deaths,), 1)
    assert "dead" in liner.refusal(f"record embark 60 --on {march(100)}")


def test_an_undated_death_is_not_declared_on_every_later_voyage(liner):
    liner.load("cases", f"id,onset,outcome / 1,{march(2)},died")
    assert liner.json("declaration")["deaths"] == 1
    liner.run(f"voyage --on {march(8)}")
    assert liner.json("declaration")["deaths"] == 0


def test_isolation_runs_from_a_sick_lists_last_symptom_and_can_end_early(liner):
    liner.run(f"order isolation 60 --on '{march(2)} 08:00'")
    liner.load("cases", f"id,onset,date of last symptom / 60,{march(2)},{march(5)}")
    assert [order["due"] for order in liner.json("orders")] == [f"{march(7)} 00:00"]
    liner.run("release 60 --on tomorrow", "release 60")
    assert liner.json("orders") == []
    assert "left the ship" in liner.refusal(f"order isolation 1 --on {march(9)}")


def test_undo_never_passes_over_the_last_change(liner):
    liner.run(f"record case 1 --on {march(2)}", "silence --hours 2")
    assert "radio silence) cannot be undone" in liner.refusal("undo")


def test_only_tests_of_the_well_are_screening(liner):
    def share():
        with Ship(liner.folder) as ship:
            day = ship.ledger[TESTS]["day"].max()
            return quality(Counts(History.of(ship, day), ship.profile(None)))["share_tested"]

    liner.run(f"record test 0 1 2 3 4 5 --result positive --on {march(2)}")
    assert share() == 0
    liner.run(
        f"record symptom 6 -s vomiting --on {march(2)}",
        f"record test 0 6 --result negative --on {march(3)}",
    )
    assert share() == 0
    liner.run(f"record test 10 11 12 --result negative --on {march(4)}")
    assert share() == 0.09


def test_a_count_of_those_in_bed_can_cross_a_line(clerk):
    clerk.load("counts", f"date,in bed / {march(1)},30 / {march(2)},4", "--population 200")
    assert reported(clerk) == {"people aboard": (30, 200)}


def test_head_counts_of_passengers_and_crew_answer_for_the_role(clerk):
    populations = "--population passengers=200 --population crew=100"
    clerk.load("counts", f"date,passengers,crew / {march(1)},3,1", populations)
    clerk.load("cases", f"id,onset,role / k,{march(2)},crew")
    assert tally(clerk, "--by role") == {"crew": (2, 100), "passengers": (3, 200)}
    assert tally(clerk, "--where role=crew --by group") == {"crew": (2, 100)}
    assert clerk.json("declaration")["crew"] == 100


def test_a_move_entered_late_outlasts_a_later_change_of_another_column(liner):
    liner.run(
        f"record details 60 cabin=Ward --since {march(4)}",
        f"record details 60 deck=2 cabin=S1 --since {march(2)}",
    )
    assert liner.json("person 60")["details"] == {"Stateroom": "Ward", "Type": "Crew", "deck": "2"}


def test_a_laboratorys_other_tests_make_no_cases(new_clerk):
    clerk = new_clerk(init="--disease norovirus --disease covid19")
    names = ["SARS-CoV-2 PCR", "Norovirus EIA", "RT-PCR", "Pregnancy test", "Salmonella PCR"]
    rows = (f"{n},2026-03-02,{name},Positive" for n, name in enumerate(names))
    report = clerk.load("tests", " / ".join(["id,date,Test,Result", *rows]), "--disease norovirus")
    read = ["covid19 pcr", "norovirus antigen", "norovirus pcr"]
    assert [" ".join(line.split(",")[3:5]) for line in clerk.lines("tests")] == read
    assert list(report["values"]["Test"].values()) == [*read, "not counted", "not counted"]
    text = "id,date,Test / 8,2026-03-02,PCR positive / 9,2026-03-02,neg"
    report = clerk.load("tests", text, "--disease covid19")
    assert (report["columns"]["Test"], report["added"]) == ("result", 2)


def test_wide_letters_and_hard_spaces_make_no_second_group_or_person(clerk):
    rows = "1,Tom O'Neil,\uff23rew,A 1,\uff13\uff14 / 2,Bo,crew,A\xa01,35"
    clerk.load("roster", f"id,name,role,cabin,age / {rows}")
    path = clerk.file("name,onset\nTom O\u2019Neil,2026-03-02\n", "li\udce9ste.csv")
    assert clerk.load("cases", path)["added"] == 1
    for column in ("role", "cabin", "age_band"):
        (group,) = clerk.figures(f"--by {column}")["groups"]
        assert (group["population"], group["total_cases"]) == (2, 1)
