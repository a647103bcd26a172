"""The daily report, as a captain reads it."""

import json

import pytest

from office import Office, march
from pratique_gateway.views.chart import epidemic_curve
from pratique_gateway.views.wording import averted, worth


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path / "ship", "--disease covid19 --disease norovirus")
    made.embark("p", 20)
    made.run(f"record nil --on {march(1)}")
    return made


def report(office, options=""):
    return json.loads(office.run(f"report --json {options}"))


def test_an_old_all_clear_is_not_todays_and_a_healthy_ship_is_advised_no_order(office):
    then, today = report(office, f"--on {march(1)}"), report(office)
    assert (then["warning_level"], then["out_of_date"], then["advice"]) == ("low", None, [])
    assert (today["warning_level"], today["date"]) == ("unknown", march(1))
    assert "days ago" in today["out_of_date"]
    assert office.status("out_of_date") == (today["out_of_date"],)
    assert office.status("out_of_date", options=f"--on {march(1)}") == (None,)


def test_decisions_made_since_the_last_record_are_shown(office):
    office.run(f"record case p1 p2 --on {march(2)}", "order face_cover", "phase response")
    shown = report(office)
    assert shown["phase"] == "response"
    assert [measure["name"] for measure in shown["measures_in_force"]] == ["face_cover"]
    assert "face_cover" not in [order["name"] for order in shown["advice"]]


def test_an_outbreak_of_another_watched_disease_is_at_the_top(office, tmp_path):
    office.run(f"record case p1 p2 p3 p4 p5 p6 --disease norovirus --on {march(1)}")
    assert "Gastroenteritis: HIGH" in office.run("report").split("\n\n")[0]
    office.run(f"report -o {tmp_path}/today.html")
    assert "Gastroenteritis.</b> 6 cases" in (tmp_path / "today.html").read_text()


def test_the_lines_figure_is_squared_with_the_number_of_cases(office):
    office.run("record case p1 p2", "record symptom p3 p4 -s loss_of_smell")
    office.run("record test p5 --result positive --kind pcr")
    shown = office.json("status")
    assert (shown["total_cases"], shown["by_role"][0]["ill"]) == (3, 4)
    assert shown["lines_note"].endswith(
        "4 as ill with COVID-19: the 3 counted as cases, plus 2 only suspected, "
        "less 1 with no symptom."
    )
    assert "not counting 2 suspected" in " ".join(office.run("status").split())


def test_what_is_averted_is_the_difference_that_the_reader_sees():
    runs = {"median": 0, "low": 0, "high": 40}
    order = {"baseline": {"median": 19}, "averted": runs, "worth_its_cost": True}
    assert averted(order | {"scenario": {"median": 9}}) == {"median": 10, "low": 0, "high": 40}
    assert worth(order | {"scenario": {"median": 19}}) == "As a precaution"


def test_a_weeks_count_is_drawn_as_a_week_and_gives_no_trend(tmp_path):
    office = Office(tmp_path / "ship", "--disease influenza")
    rows = [f"{march(1 + 7 * week)},{cases}" for week, cases in enumerate([7, 28, 14])]
    (tmp_path / "weeks.csv").write_text("\n".join(["week starting,new cases", *rows]))
    office.run(f"import counts {tmp_path / 'weeks.csv'} --population 400")
    shown = office.json(f"status --on {march(21)}")
    assert (shown["rt"], shown["growth"]) == (None, None)
    chart = epidemic_curve(shown | {"forecast": None, "estimate": None})
    assert len(chart.dates) == 21
    assert [round(bar["width"] / chart.day_width) for bar in chart.bars] == [7, 7, 7]
    assert [bar["y"] for bar in chart.bars] == [chart.y(daily) for daily in (1, 4, 2)]
