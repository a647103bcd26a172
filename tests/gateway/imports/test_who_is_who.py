"""Names, namesakes, daily lists with no ids, and ids that are used again."""

import time

import pytest

from office import march
from pratique_gateway.ship import Ship
from pratique_gateway.views.sick_bay import lists

ANAS = (
    "id,name,cabin,born / 1,Ana Reyes,A1,1990-02-03 / 2,Ana Reyes,B7,1961-07-21 / 3,Ivo Brandt,C1,"
)
NAMES = "First name,Surname,Cabin / Maria,Santos,K1 / Rui,Santos,M1 / José,Müller,K2"


def ill(clerk):
    return sorted(line.split(",")[0] for line in clerk.lines("cases"))


def cases(clerk, options=""):
    shown = clerk.figures(options)
    return shown["total_cases"], round(shown["total_cases"] / shown["cumulative_attack_rate"])


def test_namesakes_are_settled_by_cabin_or_birth_or_else_reported(clerk):
    clerk.load("roster", ANAS)
    clerk.load("cases", f'name,DOB,onset / "REYES, Ana",21/07/1961,{march(1)}')
    assert ill(clerk) == ["2"]
    text = f"name,cabin,onset / Ana Reyes,ISO,{march(1)} / Mr Ivo Brandt,,{march(1)}"
    for options in ("", "--add-people"):
        why = clerk.load("cases", text, options)["skipped"][2]
        assert "ambiguous" in why
        assert "'2' (Ana Reyes, cabin B7" in why
        assert "--add-people" not in why
    clerk.load("cases", f"name,cabin,onset / ana reyes,a1,{march(1)}")
    assert cases(clerk) == (3, 3)
    for command in ("case", "embark"):
        assert "could be '1'" in clerk.refusal(f"record {command} 'Ana Reyes'")


def test_a_row_that_is_only_like_someone_is_not_advised_into_a_new_person(clerk):
    clerk.load("roster", ANAS)
    why = clerk.refuses("cases", f"id,name,onset / 33,Ivo Brandt,{march(1)}")
    assert "name is that of '3'" in why
    why = clerk.refuses("cases", f"name,cabin,onset / Mrs Brandt,Z9,{march(1)}")
    assert "is like '3'" in why


def test_with_a_roster_of_names_a_name_works_wherever_an_id_does(clerk):
    clerk.load("roster", NAMES)
    assert clerk.load("roster", NAMES)["change"] is None
    clerk.run(f"record case 'SANTOS, Maria' --on {march(1)}", "order isolation mueller")
    assert [order["id"] for order in clerk.json("orders")] == ["José Müller #1"]
    assert "could be" in clerk.refusal("record case santos")
    clerk.load("tests", f"patient,date,result / Jose Muller,{march(2)},positive")
    clerk.load("cases", f"case no,name,onset / 1,Rui Santos,{march(2)}")
    assert ill(clerk) == ["José Müller #1", "Maria Santos #1", "Rui Santos #1"]
    assert clerk.load("orders", f"name,kind,since / Rui Santos,isolation,{march(2)}")["added"] == 1
    contacts = f"a,b,date,minutes / Maria Santos,rui santos,{march(1)},20"
    assert clerk.load("contacts", contacts)["added"] == 1
    assert cases(clerk) == (3, 3)


def test_a_roster_gives_ids_to_those_who_were_known_by_name(clerk):
    clerk.load("cases", f"name,cabin,onset / Ana Reyes,B7,{march(1)}")
    clerk.load("roster", ANAS)
    assert (ill(clerk), cases(clerk)) == (["2"], (1, 3))
    clerk.run("undo")
    assert ill(clerk) == ["Ana Reyes #1"]
    clerk.run("redo")
    assert ill(clerk) == ["2"]


def test_a_daily_list_adds_up_and_an_edited_row_is_the_same_person(clerk):
    head = "name,cabin,age,onset"
    first = f"{head} / Al Fox,1,30,{march(1)} / Mr Lee,2,,{march(1)} / Bo Wu,3,60,{march(1)}"
    second = f'{head} / "FOX, Al",1,31,{march(2)} / Mrs Lee,2,,{march(2)} / Bo Wu,ISO,60,{march(1)}'
    third = f"{head} / Bo Wu,ISO,21,{march(3)} / Al Fox,9,,{march(3)}"
    totals = []
    for text in (first, second, third, third):
        clerk.load("cases", text)
        totals += clerk.status("total_cases")
    assert totals == [3, 4, 6, 6]


def test_only_replace_withdraws_rows_with_no_id(clerk):
    for column in ("name", "cabin"):
        rows = [f"{column},onset", *(f"{word},{march(1)}" for word in ("Ann", "Ben", "Cy"))]
        clerk.load("cases", " / ".join(rows))
        assert clerk.load("cases", " / ".join(rows[:2]))["withdrawn"] == 0
        assert clerk.status("total_cases") == (3,)
        assert clerk.load("cases", " / ".join(rows[:3]), "--replace")["withdrawn"] == 1
        assert clerk.status("total_cases") == (2,)
        clerk.run("undo", "undo")


def test_a_list_corrects_its_own_details_and_never_the_rosters(clerk):
    clerk.load("roster", "id,Stateroom,Type,Table / 1,A1,Guest,4 / 2,A2,Guest,4")
    text = f"id,Cabin,Role,Table,soup,onset / 1,ISO,Pax,5,y,{march(1)}"
    notes = [note for note in clerk.load("cases", text)["notes"] if "differs" in note]
    assert [note.split()[0] for note in notes] == ["Cabin", "Table"]
    assert clerk.load("cases", text.replace(",y,", ",n,"))["details_changed"] == {"soup": 1}
    kept = {"Stateroom": "A1", "Type": "Guest", "Table": "4", "soup": "n"}
    assert clerk.json("person 1")["details"] == kept


def test_the_preview_counts_what_would_change_or_be_erased(clerk):
    clerk.load("roster", "id,cabin,deck / 1,A1,1 / 2,A2,1 / 3,A3,")
    text = "id,Stateroom,deck / 1,B1, / 2,B2,2 / 3,A3,3"
    report = clerk.load("roster", text, "--dry-run")
    assert report["details_changed"] == {"cabin": 2, "deck": 1}
    assert report["details_erased"] == {"deck": 1}


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_turnaround_gives_each_voyage_its_own_people(clerk, has_ids):
    def roster(*guests):
        rows = [("id", "name,role"), ("c", "Cy Ng,Cook")]
        rows += [(str(n), f"{name},Guest") for n, name in enumerate(guests, 101)]
        return " / ".join(f"{code},{rest}" if has_ids else rest for code, rest in rows)

    clerk.load("roster", roster("Al Fox", "Bo Wu", "Jon Day", "Di Roy"))
    clerk.run(f"record case 'Al Fox' --on {march(6)}", f"voyage Two --on {march(8)}")
    second = roster("Eve Orr", "Flo Wu", "John Day" if has_ids else "DAY Jon")
    clerk.load("roster", second)
    clerk.load("roster", second, "--disembark-absent")
    assert clerk.load("roster", second, "--disembark-absent")["change"] is None
    assert clerk.status("population", "active_cases", options=f"--on {march(9)}") == (4, 0)
    # Last week's list comes in late, and means last week's people.
    who = ("id", "102", "101") if has_ids else ("name", "Bo Wu", "Eve Orr")
    clerk.load("cases", f"{who[0]},onset / {who[1]},{march(7)} / {who[2]},{march(9)}")
    assert (cases(clerk), cases(clerk, "--voyage earlier")) == ((1, 4), (2, 5))
    assert clerk.json("person 101" if has_ids else "person orr")["details"]["name"] == "Eve Orr"
    clerk.run("undo", "undo", "undo")
    assert clerk.json("person 101" if has_ids else "person fox")["details"]["name"] == "Al Fox"
    clerk.run("redo")
    assert clerk.json("person 101" if has_ids else "person orr")["details"]["name"] == "Eve Orr"


def test_a_passenger_manifest_disembarks_no_crew(clerk):
    clerk.load("roster", "id,role / c,Cook / 1,Guest")
    clerk.run(f"voyage Two --on {march(8)}")
    assert clerk.load("roster", "id,role / 2,Guest", "--disembark-absent")["absent"] == ["1"]
    assert clerk.status("population", options=f"--on {march(9)}") == (2,)


def test_the_page_finds_a_name_however_it_is_typed(clerk):
    clerk.load("roster", f"{NAMES} / Siobhan,O\u2019Neill,A-7")
    asked = ["MUELLER, jose", "Mrs o'neill", "santos", "a-7", "santos k1", "nobody"]
    with Ship(clerk.folder) as ship:
        pages = [lists.people(ship, ship.profile(None), int(time.time()), t, 1) for t in asked]
    cabins = [[row["cabin"] for row in page["rows"]] for page in pages]
    assert cabins == [["K2"], ["A-7"], ["K1", "M1"], ["A-7"], ["K1"], []]
