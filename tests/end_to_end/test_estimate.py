"""From the records to the ranking, the report, the bridge's figures and the badges."""

import json
import time

import numpy as np
import polars as pl
import pytest
from scipy.stats import mannwhitneyu

from office import Office, march
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.clock import DAY_S, to_day
from pratique_gateway.counts.stored_estimate import latest
from pratique_gateway.estimates.estimator import Estimator, refresh
from pratique_gateway.link.outbound import Outbound
from pratique_gateway.ship import Ship
from pratique_node.wearer import Briefing, Wearer
from pratique_tools.simulator.flash import MemoryFlash

TODAY = to_day(np.datetime64(march(8)).item())
NOW = TODAY * DAY_S + 20 * 3600


@pytest.fixture
def office(tmp_path):
    """Forty people in five berths. id-00 fell ill after long hours with id-10."""
    made = Office(tmp_path / "ship")
    roster = [
        "id,name,berth,work centre",
        *(f"id-{n:02},Name{n},B{n // 8},W{n % 4}" for n in range(40)),
    ]
    roster[-1] = "id-39,Name39,Captain's cabin,Command"
    contacts = ["date,a,b,minutes"]
    for day in range(1, 9):
        contacts += [f"{march(day)},id-{n:02},id-{n + 1:02},15" for n in range(39)]
    contacts += [f"{march(day)},id-00,id-10,{minutes}" for day, minutes in ((4, 200), (5, 94))]
    for kind, lines in (("roster", roster), ("contacts", contacts)):
        (tmp_path / f"{kind}.csv").write_text("\n".join(lines))
        made.run(f"import {kind} {tmp_path / kind}.csv")
    made.run(
        f"record symptom id-00 -s cough,fever --on {march(5)}",
        f"record test id-00 --kind pcr --result positive --on {march(6)}",
    )
    return made


def chances(office):
    return {row["id"]: row["probability"] for row in json.loads(office.run("rank --json"))}


def test_one_bad_meal_is_not_forecast_to_take_the_ship(tmp_path):
    office = Office(tmp_path / "ship", "--disease norovirus")
    days = np.repeat(range(1, 8), (1, 0, 2, 31, 44, 12, 6)).tolist()
    for kind, lines in (
        ("roster", ["id,cabin", *(f"P{n},C{n // 2}" for n in range(600))]),
        ("cases", ["id,onset", *(f"P{6 * n},{march(day)}" for n, day in enumerate(days))]),
    ):
        (tmp_path / f"{kind}.csv").write_text("\n".join(lines))
        office.run(f"import {kind} {tmp_path / kind}.csv")
    ranked = {row["id"]: row for row in office.json(f"rank --on {march(7)}")}
    assert any(why.startswith("the shared exposure on") for why in ranked["P120"]["reasons"])
    assert ranked["P570"]["probability"] > 0.95  # they fell ill that day
    report = office.json(f"report --on {march(7)}")
    assert report["forecast"]["totals"]["new_cases"]["median"] < 30


def test_a_close_contact_of_a_case_comes_next_and_is_told_why(office):
    ranked = office.json("rank")
    assert len(ranked) == 40
    assert [row["id"] for row in ranked[:2]] == ["id-00", "id-10"]
    assert "positive pcr test on 6 Mar" in ranked[0]["reasons"]
    assert ranked[1]["reasons"][0] == "200 min with a known case on 4 Mar and 1 other day"
    assert office.json("trace id-00")["onward"][0]["id"] == "id-10"
    assert next(iter(office.json("trace")["cabin"])) == "B0"


def test_the_plan_passes_over_the_confirmed_and_the_isolated(office):
    assert [row["id"] for row in office.json("plan --tests 1")] == ["id-10"]
    office.run(f"order isolation id-10 --on {march(7)}")
    planned = [row["id"] for row in office.json("plan --tests 100")]
    assert len(planned) == 38
    assert not {"id-00", "id-10"} & set(planned)


def test_the_plan_fills_the_places_in_quarantine_but_not_with_the_isolated(office):
    def planned(options):
        return [(row["action"], row["id"]) for row in office.json(f"plan {options}")]

    assert planned("--tests 0 --quarantine 1") == [("quarantine", "id-10")]
    assert [action for action, _ in planned("--tests 1 --quarantine 1")] == ["test", "quarantine"]
    assert f"To quarantine on {march(9)}" in office.run(f"plan --quarantine 1 --on {march(8)}")
    office.run(f"order isolation id-10 --on {march(7)}")
    everybody = {code for _, code in planned("--tests 0 --quarantine 100")}
    assert everybody == set(chances(office)) - {"id-00", "id-10"}


def test_doubtful_evidence_moves_less_and_a_port_visit_moves_everyone(office):
    trusted = chances(office)
    office.run(f"grade {office.json('log')[0]['id']} D4")
    doubted = chances(office)
    assert doubted["id-00"] < trusted["id-00"] / 2
    office.run(f"intelligence Danang --prevalence 5% --grade E5 --on {march(6)}")
    assert chances(office) == pytest.approx(doubted)
    office.run(f"intelligence Danang --prevalence 5% --grade B2 --on {march(6)}")
    assert chances(office)["id-30"] > doubted["id-30"] + 0.005


def test_with_no_contacts_at_all_berth_mates_still_stand_out(office):
    office.run("undo 3")
    found = chances(office)
    assert found["id-05"] > found["id-21"] > 0


def test_with_no_contacts_a_case_and_its_berth_mates_name_each_other(office):
    office.run("undo 3", f"record case id-01 --on {march(7)}")
    why = {row["id"]: row["reasons"] for row in office.json("rank")}
    assert why["id-05"][0] == "shares berthing B0 with 2 known cases"
    assert "shares berthing B0 with a known case" in why["id-01"]
    assert "works in W0 with a known case" in why["id-20"]
    assert all("no known exposure" not in why[code] for code in ("id-01", "id-05", "id-20"))
    mates = office.json("trace id-00")["berth_mates"]
    assert sorted(row["id"] for row in mates) == [f"id-{n:02}" for n in range(1, 8)]


def test_reasons_claim_no_onset_or_meeting_that_is_not_on_record(tmp_path):
    office, on = Office(tmp_path / "ship"), f"--on {march(10)}"
    files = {
        "roster": "id,berth,embarked,disembarked\n"
        f"gone,A,{march(1)},{march(8)}\nlate,A,{march(10)},\nundated,B,{march(1)},",
        "cases": f"id,onset\ngone,{march(7)}\nundated,",
    }
    for kind, text in files.items():
        (tmp_path / "file.csv").write_text(text)
        office.run(f"import {kind} {tmp_path}/file.csv")
    why = {row["id"]: row["reasons"] for row in office.json(f"rank {on}")}
    assert "case" not in str(why["late"])
    [undated] = office.json("rank --on today --top 1")
    assert (undated["id"], undated["reasons"][0]) == ("undated", "diagnosed")


def test_a_healthy_ship_has_no_exposure_and_no_place_to_name(office):
    office.run("undo 5", "undo 4", "undo 3")
    assert {tuple(row["reasons"]) for row in office.json("rank")} == {("no known exposure",)}
    assert office.run("trace").startswith("No infection")


def test_the_rest_are_still_ranked_after_an_erasure(office):
    before = chances(office)
    office.run("erase id-25 --yes")
    after = chances(office)
    assert after.keys() == before.keys() - {"id-25"}
    assert after["id-10"] == pytest.approx(before["id-10"], abs=0.02)


def test_the_report_names_nobody_and_no_small_group(office):
    office.run("set isolation_beds=0 minimum_manning.W0=10 next_port=Guam arrival=2026-03-12T08:00")
    report = office.json("report")
    assert (report["warning_level"], report["phase"]) == ("medium", "mitigation")
    assert report["proposed_phase"]["phase"] == "preparedness"
    assert len(report["advice"]) == 3
    assert any("Guam" in due for due in report["reports_due"])
    assert {"name": "W0", "fit": 9, "minimum": 10}.items() <= report["manning"][0].items()
    for part in ("berthing", "manning"):
        assert min(group["people"] for group in report[part]) >= 5
        assert sum(group["people"] for group in report[part]) == 40
    assert not any(word in json.dumps(report) for word in ("id-", "Name", "Captain", "Command"))


def test_an_order_given_sooner_averts_more(office):
    later, sooner = (
        office.json(f"whatif --measure face_cover --measure keeping-distance --days 20 {since}")
        for since in ("", f"--since {march(2)}")
    )
    assert later["scenario"]["high"] <= later["baseline"]["high"]
    assert 0 < later["averted"]["high"] <= sooner["averted"]["high"]
    assert "face_cover" in office.refusal("whatif --measure prayer")
    assert "records run" in office.refusal("whatif --measure face_cover --since 2020-01-01")
    assert office.json("drill")["totals"]["new_infections"]["high"] > 0


def test_an_empty_ship_reports_that_it_knows_nothing(tmp_path):
    office = Office(tmp_path / "ship")
    report = office.json("report")
    assert (report["warning_level"], report["grade"], report["advice"]) == ("unknown", "F6", [])
    assert "roster" in office.refusal("rank")


def test_a_bad_supper_is_called_food_or_water(tmp_path, reference):
    office = Office(tmp_path / "ship", "--disease norovirus")
    office.run(f"import cases {reference}/data/outbreaks/oswego.csv --year 1940")
    assert "vanilla.ice.cream" in office.json("report")["source_advice"]


def test_head_counts_alone_give_a_forecast(tmp_path, reference):
    office = Office(tmp_path / "ship", "--disease influenza")
    office.run(f"import counts {reference}/data/outbreaks/flu2009_incidence.csv --population 450")
    report = office.json("report --on 2009-05-08")
    assert (report["warning_level"], report["estimate"]) == ("high", None)
    assert report["forecast"]["totals"]["new_cases"]["median"] > 10


def test_a_badge_takes_up_the_gateways_belief(office):
    with Ship(office.folder) as ship:
        issue = [Enrol(node="b", secret=bytes(16)), Assign(wearers={"b": "id-10"})]
        perform(ship, issue, Actor("test"), NOW - 1)
        refresh(ship, "covid19", TODAY, NOW)
        sent = {m.topic.split("/")[-2]: m.payload for m in Outbound(ship).refresh(NOW)}
    wearer, flash = Wearer(), MemoryFlash()
    wearer.restore(flash)
    wearer.set_day(TODAY)
    flash.append("new", sent["model"])
    wearer.adopt_model("covid19", "new")
    wearer.brief("covid19", Briefing(json.loads(sent["belief"])))
    wearer.beliefs["covid19"].add_contact(30 * 60)
    gateways = chances(office)["id-10"]
    assert gateways > 0.1
    assert wearer.state("covid19")["probability"] == pytest.approx(gateways, abs=0.01)
    for _ in range(16):  # the belief outlives the window of evidence in which it arrived
        wearer.next_day()
    assert wearer.beliefs["covid19"].ever() > 0.3e6 * gateways
    figures = json.loads(sent["crew"])
    assert figures["active_cases"] == 1
    assert figures["estimate"]["unseen"]["value"] > 0


def test_the_worker_follows_new_facts(office):
    with Ship(office.folder) as ship, Estimator(ship, lambda: NOW) as estimator:

        def settled():
            estimator.tend()
            while estimator.is_busy:
                time.sleep(0.05)
                estimator.tend()
            return latest(ship, ship.profile(None), "people")

        before = settled()
        office.run(f"record test id-10 --kind pcr --result positive --on {march(8)}")
        after = settled()
    assert after.covers.change == before.covers.change + 1
    assert (before.people["confirmed"].sum(), after.people["confirmed"].sum()) == (1, 2)


def test_the_large_voyages_are_ranked_through_the_commands(tmp_path, reference):
    """The solver's own tests hold its accuracy. This one holds the way in and out."""
    voyage, office = reference / "data/voyages/large-2", Office(tmp_path / "ship")
    office.run(f"import roster {voyage}/roster.csv")
    for name in ("contacts.csv.gz", "symptoms.csv", "tests.csv"):
        office.run(f"import {name.split('.')[0]} {voyage / name} --start {march(1)}")
    ranked = pl.DataFrame(json.loads(office.run("rank --json"))).filter(~pl.col("confirmed"))
    truth = pl.read_csv(voyage / "truth.csv").filter(pl.col("recovered_day") > 19)
    infected = ranked["id"].cast(pl.Int64).is_in(truth["id"].implode())
    sides = [ranked["probability"].filter(side) for side in (infected, ~infected)]
    assert mannwhitneyu(*sides).statistic / (len(sides[0]) * len(sides[1])) > 0.7
