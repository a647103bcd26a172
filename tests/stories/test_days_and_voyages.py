"""Which day and which voyage a figure is about."""

import pytest

from pratique_gateway.actions.change import validated
from pratique_gateway.actions.medical import RecordSymptoms


def pick(document, *keys):
    return tuple(document[key] for key in keys)


def test_a_healthy_voyage_is_declared_as_of_today(liner):
    liner.at("03-08 12:00").turn_round()
    liner.at("03-10 09:00").run("order hand_wash")
    declared = liner.at("03-14 09:00").json("declaration")
    assert pick(declared, "date", "passengers", "crew") == ("2026-03-14", 200, 100)
    assert [measure["kind"] for measure in declared["measures"]] == ["hand_wash"]


def test_only_after_thirty_idle_days_is_the_last_day_with_data_shown(liner):
    liner.at("03-03 09:00").run("record nil")
    assert liner.at("04-02 09:00").status("date") == ("2026-04-02",)
    assert liner.at("04-03 09:00").status("date") == ("2026-03-03",)
    liner.run("phase preparedness")
    assert liner.status("date") == ("2026-04-03",)


def test_word_from_a_port_moves_todays_ranking(liner):
    liner.at("03-02 09:00").run("record nil")
    before = liner.at("03-05 09:00").json("rank --top 1")[0]["probability"]
    liner.run("intelligence Apra --prevalence 20% --grade A1 --on yesterday")
    [first] = liner.json("rank --top 1")
    assert first["probability"] > 10 * before
    assert first["reasons"][0] == "ashore on 4 Mar"


def test_an_entry_under_a_clock_a_year_ahead_changes_nothing_today(liner):
    liner.at("03-04 09:00").fall_ill("P", 20)
    liner.at("03-04 10:00", year=2027).run("record nil")
    liner.at("03-04 11:00").run("record symptom C1 -s diarrhoea")
    assert liner.status("date", "warning_level", "new_cases") == ("2026-03-04", "high", 21)


def test_a_clock_that_is_behind_dates_no_entry(liner):
    liner.at("03-04 09:00").fall_ill("P", 20)
    liner.at("01-01 00:00", year=2000)
    assert "clock --trust" in liner.refusal("record symptom C1 -s diarrhoea")
    liner.run("record symptom C1 -s diarrhoea --on 2026-03-04")
    assert liner.status("date", "new_cases") == ("2026-03-04", 21)


def test_a_clock_that_was_a_little_ahead_is_put_right_by_trusting_it(liner):
    liner.at("03-06 09:00").run("record nil")
    liner.at("03-04 09:00").run("clock --trust", "record symptom C1 -s diarrhoea")
    assert liner.status("date", "new_cases") == ("2026-03-04", 1)


def test_setting_the_zone_back_over_midnight_hides_no_case(liner):
    liner.at("03-04 00:20").fall_ill("P", 20)
    liner.at("03-04 00:30").run("clock UTC-1")
    assert liner.status("total_cases", "active_cases", "warning_level") == (20, 20, "high")


def test_a_bare_date_is_no_midnight(liner):
    entry = validated(RecordSymptoms, {"people": ["C1"], "when": "2026-03-03"})
    assert str(entry.when) == "2026-03-03"
    liner.at("03-04 09:00").run("record symptom C1 -s diarrhoea --on yesterday")
    liner.run("record case C2", "order isolation C1 C3 --on yesterday")
    assert liner.due() == {"C1": "03-05 00:00", "C3": "03-05 00:00"}


def test_those_who_fall_ill_as_they_leave_are_the_old_voyages(liner):
    liner.at("03-08 06:00").fall_ill("P", 20)
    liner.run("record symptom C1 -s diarrhoea", "order isolation P1 C1")
    liner.at("03-08 12:00").turn_round()
    figures = ("population", "total_cases", "active_cases", "alerts", "warning_level")
    assert liner.status(*figures) == (300, 1, 1, [], "low")
    assert liner.json("declaration")["passengers"] == 200
    assert liner.status(*figures[:2], options="--voyage one") == (300, 20)
    assert pick(liner.json("declaration --voyage One"), "passengers", "ill_now") == (200, 21)
    assert list(liner.due()) == ["C1"]
    assert not any(line["id"].startswith("P") for line in liner.json("plan --tests 300"))
    assert liner.json("voyage --list") == [
        {"name": "One", "start": "2026-03-01", "end": "2026-03-08"},
        {"name": "Two", "start": "2026-03-08", "end": None},
    ]


def test_the_last_voyages_cases_still_bear_on_the_crew(liner):
    liner.at("03-07 12:00").fall_ill("P", 30)
    liner.load("contacts", ["date,a,b,minutes", "2026-03-07,P1,C7,600"])
    liner.at("03-08 12:00").turn_round()
    ranked = {line["id"]: line["probability"] for line in liner.json("rank")}
    assert ranked["C7"] > 2 * ranked["C50"]
    assert ranked["C50"] > max(ranked["Q5"], 0.05)


def test_a_voyage_started_on_the_wrong_day_is_corrected_with_its_roster(liner):
    liner.at("03-08 12:00").run("record symptom P1 -s diarrhoea --on 2026-03-07")
    liner.run("voyage Two --on 2026-03-06")
    liner.roster("Q")
    assert "another name" in liner.refusal("voyage two")
    liner.run("voyage Two --on 2026-03-08")
    assert [voyage["start"] for voyage in liner.json("voyage --list")][1:] == ["2026-03-08"]
    assert liner.status("population", "total_cases", options="--on 2026-03-07") == (300, 1)
    assert liner.status("population", "total_cases") == (300, 0)


def test_a_voyage_started_by_mistake_is_cancelled(liner):
    liner.at("03-04 09:00").fall_ill("P", 20)
    liner.at("03-05 09:00").run("voyage", "record nil", "voyage 2026-03-05 --cancel")
    assert liner.status("voyage", "total_cases") == ("One", 20)


def test_an_order_ends_when_its_person_leaves_or_dies(liner):
    liner.at("03-04 09:00").run("order quarantine C1 C2 C3 C4")
    liner.at("03-04 10:00").run("record outcome C1 --outcome died", "record disembark C2 C3")
    assert list(liner.due()) == ["C4"]
    liner.at("03-05 10:00").run("record embark C2")
    liner.at("03-25 10:00").run("record embark C3")
    assert sorted(liner.due()) == ["C2", "C4"]


def test_an_undated_case_is_not_part_of_a_later_voyages_illness(liner):
    liner.at("03-04 09:00").load("cases", ["id,ill", "C1,yes"])
    liner.at("03-08 12:00").turn_round()
    assert liner.status("total_cases") == (0,)
    assert liner.status("total_cases", options="--voyage One") == (1,)


def test_an_illness_that_began_ashore_and_lingers_is_the_voyages_that_it_joins(liner):
    liner.at("03-08 12:00").turn_round()
    liner.run("record test Q1 --result positive", "record symptom Q1 -s vomiting --on 2026-03-04")
    assert liner.status("active_cases", "total_cases", "imported_cases") == (1, 1, 1)


@pytest.mark.parametrize("started", ["03-08 18:00", "03-09 09:00"])
def test_a_roster_that_comes_before_its_voyage_gives_the_same_two_voyages(liner, started):
    liner.at("03-08 06:00").fall_ill("P", 8)
    liner.run("record symptom C1 -s diarrhoea")
    liner.at(started).roster("Q")
    assert "200 joined and 200 left" in liner.run("voyage Two --on 2026-03-08")
    old, new = liner.json("declaration --voyage One"), liner.json("declaration")
    assert pick(old, "passengers", "ill_now") == (200, 9)
    assert pick(old["diseases"][0]["groups"][1], "ill", "population") == (8, 200)
    assert pick(new, "passengers", "ill_on_voyage") == (200, 1)


def test_the_last_voyages_records_keep_the_level_known(liner):
    liner.at("03-07 06:00").fall_ill("P", 8)
    liner.at("03-08 12:00").turn_round()
    assert liner.status("warning_level") == ("low",)


def test_a_crew_members_id_does_not_pass_to_a_guest(liner):
    liner.at("03-02 09:00").load("roster", ["id,name", "C1,Ann Lee"])
    liner.at("03-08 12:00").run("voyage Two")
    (path := liner.folder / "guests.csv").write_text("id,name,role\nC1,Di Fox,Guest")
    assert "crew" in liner.refusal(f"import roster {path}")
