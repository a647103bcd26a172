"""The study's four reports, on its own network and on a ship."""

import json
from datetime import date
from itertools import pairwise

import pytest
from typer.testing import CliRunner

from office import Office, march
from pratique_gateway.bayes.inquiry import Answerer, Inquiry
from pratique_gateway.clock import to_day
from pratique_gateway.disease.badge_network import build_network
from pratique_gateway.disease.profile import load_profile
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.estimator import refresh
from pratique_gateway.ship import Ship
from pratique_tools.cli.bridge.scenarios import print_scenario
from pratique_tools.cli.main import app
from pratique_tools.cli.options import now
from pratique_tools.roosevelt.reports.crew_day import CrewDay

COVID = load_profile("covid19")


def without_a_ship(line):
    return CliRunner().invoke(app, ["report", *line.split()], catch_exceptions=False).stdout


def column(report, number, key="value"):
    return [row["cells"][number][key] for row in report["table"]["rows"]]


def percents(report, number, digits=0):
    return [round(100 * value, digits) for value in column(report, number)]


@pytest.fixture(scope="module")
def study():
    return {n: json.loads(without_a_ship(f"--scenario {n} --json")) for n in range(1, 5)}


def test_the_first_three_reports_match_the_published_tables(study):
    assert percents(study[1], 0) == [82, 79, 68, 59, 55, 67]
    assert percents(study[1], 1) == [49, 47, 39, 33, 31, 39]
    assert percents(study[2], 0) == [30, 35, 60, 62, 71, 46]
    assert (percents(study[3], 0)[0], percents(study[3], 1)[0]) == (84, 67)
    assert study[1]["status"].startswith("16 of the 20")
    assert "15 men, and 8 people" in study[3]["status"]
    assert [it["warning_level"] for it in study.values()] == ["high", "high", "high", "medium"]


def test_the_fourth_gives_the_correct_values_beside_the_printed_ones(study):
    assert percents(study[4], 0, 1) == [48.2, 50.4, 59.0, 59.7, 62.3]
    assert percents(study[4], 1, 1) == [49.0, 50.2, 56.5, 57.2, 59.8]
    assert column(study[4], 0, "printed") == [0.49, 0.5, 0.57, 0.57, 0.6]
    assert "differ from the paper's" in study[4]["notes"][0]
    lax, strict = (it["infections"] for it in study[4]["fatality"]["among"])
    assert (lax, strict) == pytest.approx((0.623 / 0.9 * 2000, 0.598 / 2.3 * 2000), abs=1.5)


def test_every_figure_of_the_study_has_limits_and_prints_in_its_layout(study, capsys):
    for report in study.values():
        cells = [cell for row in report["table"]["rows"] for cell in row["cells"]]
        assert all(cell["low"] < cell["value"] < cell["high"] for cell in cells)
        print_scenario(report)
        text = capsys.readouterr().out
        parts = ("Warning level", "Specification", "EMC status", "DSS reasoning", "Advice", "C4")
        assert sorted(parts, key=text.index) == list(parts)


def test_the_hidden_nodes_follow_from_the_counts(study):
    (test,) = study[3]["test_reliability"]
    assert (test["risk_infected"], test["risk_healthy"]) == pytest.approx((2.1957, 1.2177), 1e-4)
    for result, key, truth in (("positive", "positive", "yes"), ("negative", "negative", "no")):
        line = f"model query roosevelt --evidence in_study=yes --evidence test={result} --json"
        posterior = json.loads(CliRunner().invoke(app, line.split()).stdout)["has_covid"]
        assert test[f"{key}_predictive_value"] == pytest.approx(posterior[truth], abs=1e-5)
    assert study[3]["fatality"]["among"][0]["expected_deaths"] == pytest.approx(20 / 1331)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--scenario 0", "no scenario 0"),
        ("--scenario 5", "Choose from 1 to 4"),
        ("--live", "goes with --scenario"),
        ("--scenario 1 --on 2026-03-01", "Add --live"),
        ("--scenario 1 -o report.html", "writes the daily report"),
    ],
)
def test_options_that_would_be_ignored_are_refused(line, cause):
    with pytest.raises(InputError, match=cause):
        without_a_ship(line)


@pytest.mark.parametrize("share", [0.002, 0.05, 0.3])
def test_the_crews_network_holds_the_prevalence_that_it_was_given(share):
    day = CrewDay(COVID, {"value": share, "low": share / 2, "high": share}, [360], 0, [])
    found = day.infected()
    assert (found["value"], found["low"]) == pytest.approx((share, share / 2), rel=0.2)


def test_on_a_point_of_its_grid_the_crews_network_answers_as_a_badge_does():
    network = build_network(COVID)
    seen = {"prevalence": "ppm_10000", "contact_minutes": "min_240", "vaccinated": "no"}
    seen |= {f"measure_{name}": "no" for name in COVID.badge_measures}
    share = network.variables["yesterday"].table[2] @ network.variables["infected_now"].table[:, 1]
    day = CrewDay(COVID, dict.fromkeys(("value", "low", "high"), share), [240], 0, [])
    caught = Answerer(network, Inquiry(["caught"], seen)).posteriors["caught"]["yes"]
    assert day.catching([], False)["value"] == pytest.approx(caught, rel=1e-4)
    assert day.catching(["disinfection"], False)["value"] == pytest.approx(0.97 * caught, rel=1e-4)
    feverish = Answerer(network, Inquiry(["infected_now"], seen | {"fever": "yes"})).posteriors
    assert day.infected(fever="yes")["value"] == pytest.approx(
        feverish["infected_now"]["yes"], abs=1e-5
    )


def keep_estimate(office, disease, day):
    """As the gateway does, so that each report need not make its own."""
    with Ship(office.folder) as ship:
        refresh(ship, disease, to_day(date.fromisoformat(march(day))), now(ship))


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """Sixty people in a ring, two hours a day with each neighbour. The galley is falling ill."""
    folder = tmp_path_factory.mktemp("scenarios")
    made = Office(folder / "ship")
    centres = ["Galley"] * 10 + ["Deck"] * 29 + ["Engine"] * 18 + ["Command"] * 2 + [""]
    files = {
        "roster": ["id,name,age,sex,work centre"]
        + [f"id-{n},Name{n},{20 + n % 20},{'MF'[n < 3]},{it}" for n, it in enumerate(centres)],
        "contacts": ["date,a,b,minutes"]
        + [f"{march(d)},id-{n},id-{(n + 1) % 60},120" for d in range(1, 9) for n in range(60)],
    }
    for kind, lines in files.items():
        (folder / f"{kind}.csv").write_text("\n".join(lines))
        made.run(f"import {kind} {folder / kind}.csv")
    made.run(
        *(f"record test id-{n} --kind pcr --result positive --on {march(3 + n)}" for n in range(6)),
        f"order face_cover --on {march(7)}",
    )
    keep_estimate(made, "covid19", 8)
    return made


@pytest.fixture(scope="module")
def live(office):
    return {n: json.loads(office.run(f"report --scenario {n} --live --json")) for n in range(1, 5)}


def test_live_reports_agree_with_the_daily_one_and_name_nobody(office, live, capsys):
    daily = json.loads(office.run("report --json"))
    for report in live.values():
        assert all(report[key] == daily[key] for key in ("warning_level", "phase", "grade", "date"))
        assert report["prevalence"] == pytest.approx(daily["estimate"]["prevalence"])
        assert report["advice"] == [it for it in daily["advice"] if it["worth_its_cost"]]
        print_scenario(report)
        shown = capsys.readouterr().out + json.dumps(report)
        assert not any(word in shown for word in ("id-", "Name", "Command"))


def test_prevention_uses_the_ships_own_contacts_and_orders(live):
    chances = {row["label"]: row["cells"] for row in live[1]["table"]["rows"]}
    bare, vaccinated = (cell["value"] for cell in chances["no measure"])
    assert "240 minutes" in live[1]["notes"][0]
    expected = CrewDay(COVID, live[1]["prevalence"], [240], 0, []).catching([], False)
    assert bare == pytest.approx(expected["value"])
    assert vaccinated == pytest.approx(bare * (1 - COVID.vaccine_efficacy))
    assert chances["as ordered now"] == chances["wear face covers"] != chances["no measure"]


def test_symptoms_raise_the_chance_and_a_negative_test_lowers_it(live):
    well, ill, feverish, anyone = column(live[2], 0)
    assert all(less < more for less, more in pairwise((well, anyone, ill, feverish)))
    assert column(live[2], 1)[2] < feverish


def test_the_stricken_group_is_named_and_no_small_one_can_be_worked_out(live):
    rows = {row["label"]: row["cells"] for row in live[3]["table"]["rows"]}
    assert {label: (it[0]["value"], it[1]["value"]) for label, it in rows.items()} == {
        "age: 18-29": (30, 6),
        "age: 30-39": (30, 0),
        # The three others hide among people of their age; the three women leave nothing to show.
        "work centre: Galley": (10, 6),
        "work centre: Deck": (29, 0),
        "work centre: Engine and others": (21, 0),
    }
    assert "Nobody else fell ill" in rows["age: 18-29"][3]["reason"]
    assert "chance explains: work centre: Galley" in live[3]["status"]


def test_the_months_forecast_is_the_what_ifs(office, live):
    baseline = json.loads(office.run("whatif --measure hand_wash --days 30 --json"))["baseline"]
    month = [cell["value"] for cell in live[4]["table"]["rows"][-1]["cells"]]
    assert month[0] == pytest.approx(baseline["median"] / 60)
    assert month[-1] < month[0]


def test_live_hidden_nodes_use_the_ships_prevalence(live):
    share, (pcr, antigen) = live[1]["prevalence"]["value"], live[1]["test_reliability"]
    right = share * pcr["sensitivity"]
    assert pcr["positive_predictive_value"] == pytest.approx(right / (right + (1 - share) / 1000))
    assert antigen["risk"] > pcr["risk"]
    deaths = live[1]["fatality"]["among"][0]["expected_deaths"]
    assert deaths == pytest.approx(60 * share * COVID.case_fatality)


def test_a_ship_with_only_head_counts_gets_answers_and_an_empty_one_a_reason(tmp_path):
    office, counts = Office(tmp_path / "ship", "--disease norovirus"), tmp_path / "counts.csv"
    assert "number of people is not known" in office.refusal("report --scenario 1 --live")
    counts.write_text("\n".join(["date,new", *(f"{march(d)},{d}" for d in range(1, 7))]))
    office.run(f"import counts {counts} --population 200")
    keep_estimate(office, "norovirus", 6)
    assert "too few contacts" in " ".join(office.run("report --scenario 1 --live").split())
    assert "no groups of 5" in " ".join(office.run("report --scenario 3 --live").split())
