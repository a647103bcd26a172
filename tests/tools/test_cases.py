"""What makes a case, through the commands that a medical officer types."""

import pytest

from office import Office, march


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path / "ship", "--disease covid19 --disease norovirus")
    made.embark("p", 10)
    return made


def positive(person, day, kind="pcr"):
    return f"record test {person} --result positive --kind {kind} --on {march(day)}"


def new_cases(office, options=""):
    return {d["date"]: d["cases"] for d in office.json("status " + options)["curve"] if d["cases"]}


def test_many_tests_are_one_case_and_a_reinfection_is_another(office):
    office.run(
        positive("p1", 1, "antigen"), positive("p1", 2), positive("p1", 20), positive("p1", 120)
    )
    assert new_cases(office) == {march(1): 1, march(120): 1}
    assert office.status("total_cases", "cumulative_attack_rate") == (2, 0.1)


def test_a_late_result_lands_on_the_day_of_onset(office):
    office.run(
        f"record symptom p1 -s cough --on {march(3)}", f"record symptom p2 -s cough --on {march(9)}"
    )
    assert new_cases(office) == {}
    office.run(positive("p1", 5))
    assert new_cases(office) == {march(3): 1}


def test_an_old_cold_is_not_the_onset(office):
    office.run(f"record symptom p1 -s cough,fever --on {march(1)}", positive("p1", 40))
    assert new_cases(office) == {march(40): 1}
    assert office.status("classes") == ({"suspected": 1, "probable": 0, "confirmed": 1},)


def test_antibodies_and_inconclusive_results_make_no_case(office):
    office.run(
        positive("p1", 1, "antibody"), f"record test p2 --result inconclusive --on {march(1)}"
    )
    assert office.status("total_cases") == (0,)


@pytest.mark.parametrize(
    ("reports", "cases"),
    [
        (["-s diarrhea"], 1),
        (["-s vomiting"], 0),
        (["-s vomiting", "-s headache"], 1),
        (["-s vomiting --temperature 100.6"], 1),
        (["-s vomiting --temperature 37.9"], 0),
        (["-s cough,fever"], 0),
    ],
)
def test_gastroenteritis_follows_its_own_definition(office, reports, cases):
    office.run(*(f"record symptom p1 {report} --on {march(1)}" for report in reports))
    assert office.status("total_cases", options="--disease norovirus") == (cases,)
    assert office.status("total_cases") == (0,)


def test_the_officer_can_overrule_and_later_evidence_still_counts(office):
    office.run(
        positive("p1", 1, "antigen"), f"record override p1 --class none --reason x --on {march(2)}"
    )
    assert office.status("total_cases") == (0,)
    office.run(
        f"record override p2 --class probable --reason 'by eye' --on {march(3)}", positive("p1", 9)
    )
    assert new_cases(office) == {march(3): 1, march(9): 1}
    assert "reason" in office.refusal("record override p1 --class none --reason ' '")


def test_a_case_is_current_until_recovery_or_the_profiles_days(office):
    office.run(positive("p1 p2 p3", 1))
    office.run(
        *(
            f"record outcome {p} --outcome recovered --on {march(d)}"
            for p, d in (("p1", 4), ("p2", 20))
        )
    )
    active = [
        office.status("active_cases", options=f"--on {march(d)}")[0] for d in (3, 4, 14, 15, 20)
    ]
    assert active == [3, 2, 2, 1, 0]


def test_a_death_after_recovery_is_not_a_death_from_the_disease(office):
    office.run(positive("p1 p2", 1), f"record outcome p1 --outcome recovered --on {march(9)}")
    office.run(f"record outcome p1 p2 --outcome died --on {march(20)}")
    assert office.status("deaths", "cfr", "population") == (1, 0.5, 10)
    assert office.status("cfr", options=f"--on {march(19)}") == (0,)
    assert office.status("population", options=f"--on {march(21)}") == (8,)
    assert office.json("declaration")["deaths"] == 2


def test_someone_who_boards_ill_is_an_imported_case(office):
    office.run(f"record embark new --on {march(5)}", f"record case new p1 --on {march(4)}")
    assert office.status("total_cases", "imported_cases") == (2, 1)


def test_a_corrected_result_supersedes_and_both_stay_on_record(office):
    office.run(positive("p1", 1), positive("p1", 1).replace("positive", "negative"))
    assert office.status("total_cases") == (0,)
    tests = [
        (e["text"], e["stands"]) for e in office.json("person p1")["entries"] if "test" in e["text"]
    ]
    assert tests == [("covid19: pcr test positive", False), ("covid19: pcr test negative", True)]
    assert "builds on" in office.refusal("undo 3")
    office.run("undo")
    assert office.status("total_cases") == (1,)


def test_one_test_is_judged_against_another(office):
    for people, antigen, pcr in (
        ("p0 p1 p2", "positive", "positive"),
        ("p3", "negative", "positive"),
        ("p4", "positive", "negative"),
        ("p5 p6 p7 p8", "negative", "negative"),
    ):
        office.run(f"record test {people} --kind antigen --result {antigen} --on {march(1)}")
        office.run(f"record test {people} --kind pcr --result {pcr} --on {march(2)}")
    found = office.json("accuracy antigen")
    assert (found["false_negative_rate"], found["false_positive_rate"]) == (0.25, 0.2)
    assert (found["risk_infected"], found["risk_healthy"]) == pytest.approx((2.5, 1.4))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("record test nobody --result positive", "nobody"),
        ("record test p1 --result maybe", "result"),
        ("record test p1 --result positive --kind xray", "pcr"),
        ("record test p1 --result positive --on 03/04/2026", "2026-03-24"),
        ("record test p1 --result positive --on 2126-01-01", "not come yet"),
        ("record test p1 --result positive --disease pox", "norovirus"),
        ("record symptom p1 -s hiccups", "cough"),
        ("record symptom p1 --temperature 61", "body temperature"),
        ("record embark p1", "already the ship's"),
        ("status --by cabin", "no column"),
    ],
)
def test_a_slip_is_refused_with_its_cause(office, line, cause):
    assert cause in office.refusal(line)
