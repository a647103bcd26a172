"""Who is ill, what is said of them, and when they may be released."""

import pytest


def test_a_case_who_is_still_vomiting_is_current(liner):
    liner.at("03-06 09:00").run("record case C1 C2 C3 --on 2026-03-02")
    liner.run("record symptom C1 -s vomiting", "record test C2 --result positive --kind pcr")
    assert liner.status("active_cases", "total_cases") == (2, 3)
    [first] = liner.json("rank --top 1")
    assert (first["id"], first["level"]) == ("C1", "very_high")
    assert "onset on 2 Mar" in first["reasons"][0]
    assert liner.at("03-08 09:00").status("active_cases") == (0,)


def test_after_a_recovery_a_symptom_makes_a_case_current_and_a_test_does_not(liner):
    liner.at("03-06 09:00").run("record case C1 C2 --on 2026-03-02")
    liner.run("record outcome C1 C2 --outcome recovered --on 2026-03-04")
    liner.run("record symptom C1 -s diarrhoea", "record test C2 --result positive --kind pcr")
    assert liner.status("active_cases") == (1,)


def test_a_bed_is_taken_until_recovery_and_not_again_by_quarantine(liner):
    liner.at("03-02 09:00").run("record case C1 C2", "record outcome C1 C2 --outcome hospitalised")
    liner.at("03-04 09:00").run("record outcome C2 --outcome recovered")
    report = liner.at("03-12 09:00").report()
    assert (report["beds"]["sick_bay"]["now"], report["status"]["active_cases"]) == (1, 1)
    liner.run("order quarantine C2", "set sick_bay_beds=0")
    assert liner.report()["beds"]["sick_bay"] == {"now": 1, "peak": None, "beds": 0, "short": "now"}


def test_symptoms_on_both_sides_of_midnight_make_a_case(liner):
    liner.at("03-03 23:30").run("record symptom C1 C2 -s vomiting")
    liner.at("03-04 00:30").run("record symptom C1 --temperature 38.4")
    liner.at("03-05 09:00").run("record symptom C2 --temperature 38.4")
    assert [day["cases"] for day in liner.json("status")["curve"]] == [0, 0, 1, 0, 0]


def test_a_positive_with_no_symptom_crosses_no_line(liner):
    liner.at("03-04 09:00").run("record test C0 C1 C2 C3 --result positive --kind pcr")
    liner.run("record symptom C0 -s vomiting")
    total, alerts, (crew, _) = liner.status("total_cases", "alerts", "by_role")
    assert (total, alerts) == (4, [])
    assert crew == {"group": "crew", "population": 100, "ill": 1, "share": 0.01}


def test_an_undated_case_is_not_ill_today_for_ever(liner):
    liner.at("03-02 09:00").load("cases", ["id,ill", *(f"P{n},yes" for n in range(20))])
    assert liner.status("warning_level", "active_cases", "total_cases") == ("high", 0, 20)
    liner.at("03-20 09:00").run("record nil")
    assert liner.status("warning_level", "total_cases") == ("low", 20)
    assert liner.json("rank --top 1")[0]["probability"] < 0.05


def test_the_declaration_is_about_every_illness(liner):
    liner.at("03-04 09:00").run("record symptom P1 -s rash --temperature 39", "record case C1")
    declared = liner.json("declaration")
    assert (declared["ill_on_voyage"], declared["ill_now"]) == (2, 2)
    assert declared["other_illness"] == {"people": 1, "symptoms": ["fever", "rash"]}
    assert liner.at("03-09 09:00").json("declaration")["ill_now"] == 0
    liner.run("record symptom C1 -s rash")
    assert liner.json("declaration")["ill_now"] == 1


def test_an_outbreak_long_past_is_not_said_to_go_on(liner):
    liner.at("03-02 09:00").fall_ill("P", 20)
    assert "this is an outbreak" in liner.run("status")
    said = liner.at("03-20 09:00").run("record nil", "status")
    assert "this is an outbreak" not in said
    assert "passed the 3% line" in " ".join(said.split())


def test_the_lines_are_never_a_cabins(liner):
    liner.at("03-02 09:00").fall_ill("P", 2)
    assert liner.status("total_cases", "alerts", options="--where cabin=0") == (2, [])


def test_only_a_confirmed_case_is_called_confirmed(liner):
    liner.at("03-02 09:00").run("record case C1 C2", "record test C2 --result positive --kind pcr")
    confirmed = {line["id"]: line["confirmed"] for line in liner.json("rank --top 2")}
    assert confirmed == {"C1": False, "C2": True}
    assert "confirmed" not in liner.run("rank")


def test_a_lifted_measure_is_declared_with_its_end(liner):
    liner.at("03-02 09:00").run("order hand_wash", "order isolation C1 C2")
    liner.at("03-04 09:00").run("release --measure hand_wash", "release C1")
    measures = liner.json("declaration")["measures"]
    assert [(m["kind"], m["until"], m["people"], m["standing"]) for m in measures] == [
        ("hand_wash", "2026-03-04", None, None),
        ("isolation", None, 2, 1),
    ]


@pytest.mark.parametrize(("column", "cell", "deaths"), [("", "", None), (",deaths", ",1", 1)])
def test_head_counts_give_deaths_only_if_they_have_them(liner, column, cell, deaths):
    liner.at("03-02 09:00").load("counts", [f"date,new{column}", f"2026-03-02,5{cell}"])
    for shown in (liner.json("status"), liner.json("declaration")):
        assert (shown["deaths"], "deaths" in shown["reasons"]) == (deaths, deaths is None)


def test_a_sitting_is_compared_with_the_other_passengers(liner):
    liner.at("03-02 09:00").fall_ill("P", 10)
    liner.run(f"record case {' '.join(f'P{n}' for n in range(100, 110))}")
    groups = {row["group"]: row for row in liner.json("status --by dining")["groups"]}
    assert groups["early"]["risk_ratio"]["value"] == groups["late"]["risk_ratio"]["value"] == 1


def test_a_new_symptom_puts_off_an_end_that_was_given(liner):
    liner.at("03-02 09:00").run("order isolation C1 C2 --until '2026-03-04 09:00'")
    liner.at("03-04 08:00").run("record symptom C1 C3 -s vomiting")
    liner.run("order isolation C3 C4 --until '2026-03-04 09:00'", "record symptom C4 -s vomiting")
    put_off = {"C1": "03-05 08:00", "C4": "03-05 08:00"}
    assert liner.due() == {"C2": "03-04 09:00", "C3": "03-04 09:00", **put_off}


def test_releasing_a_due_quarantine_leaves_the_other_orders(new_liner):
    liner = new_liner("norovirus", "covid19")
    liner.at("03-02 09:00").run("order quarantine C1")
    liner.at("03-05 08:00").run("order isolation C1", "order isolation C1 --disease covid19")
    assert "Still in isolation" in liner.at("03-05 10:00").run("release C1")
    assert [order["kind"] for order in liner.json("orders")] == ["isolation"] * 2


def test_an_early_release_asks_first_and_so_does_one_of_todays_positives(liner):
    liner.at("03-02 09:00").run("order quarantine C1 C2")
    assert "not due to end until 2026-03-05 09:00" in liner.refusal("release C1")
    liner.at("03-05 10:00").run("record test C2 --result positive")
    assert "C2 tested positive" in liner.refusal("release C1 C2")
    liner.run("release C1 C2 --yes")
    assert liner.due() == {}


def test_the_dead_are_not_ill_on_board(liner):
    liner.at("03-02 09:00").fall_ill("C", 3)
    liner.run("record outcome C0 --outcome died")
    declared = liner.json("declaration")
    assert [declared[key] for key in ("ill_now", "deaths", "ill_on_voyage")] == [2, 1, 3]


def test_an_outcome_is_not_put_down_to_an_illness_that_another_has_followed(new_liner):
    liner = new_liner("norovirus", "covid19")
    liner.at("03-02 09:00").run("record test C1 --result positive --disease covid19")
    liner.at("03-25 09:00").run("record case C1", "record outcome C1 --outcome died")
    deaths = {it["disease"]: it["deaths"] for it in liner.json("declaration")["diseases"]}
    assert deaths == {"norovirus": 1, "covid19": 0}


def test_a_positive_in_quarantine_is_not_due_and_one_after_a_death_counts_it(new_liner):
    liner = new_liner("covid19")
    liner.at("03-02 09:00").run("order quarantine C1", "record outcome C2 --outcome died")
    liner.at("03-10 09:00").run("record test C1 C2 --result positive --kind pcr")
    assert liner.due() == {"C1": "03-20 09:00"}
    assert liner.status("total_cases", "deaths") == (2, 1)
