"""Denominators, voyages, orders and alerts, through the command line."""

import pytest

from office import Office, march
from pratique_gateway.counts.alerts import raise_due_alerts
from pratique_gateway.disease.profile import BUILT_IN
from pratique_gateway.ship import Ship
from pratique_gateway.store import alerts
from pratique_tools.cli.options import now


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "ship", "--disease norovirus")


def test_denominators_follow_who_was_aboard_and_at_risk(office):
    office.embark("p", 10)
    office.run(
        f"record case p0 p1 --on {march(1)}",
        f"record outcome p0 --outcome evacuated --on {march(1)}",
        f"record disembark p9 --on {march(1)}",
        f"record case p2 --on {march(2)}",
        f"record embark p0 extra --on {march(3)}",
    )
    keys = ("population", "at_risk", "attack_rate", "ipr", "cumulative_attack_rate")
    days = [office.status(*keys, options=f"--on {march(day)}") for day in (1, 2, 3)]
    assert days == [(10, 10, 0.2, 0.2, 0.2), (8, 7, 1 / 7, 2 / 8, 0.3), (10, 7, 0, 0.3, 3 / 11)]


def test_rates_are_withheld_until_the_population_is_known(office):
    office.run(f"record case ann bob --on {march(1)}")
    shown = office.json("status")
    assert (shown["total_cases"], shown["ipr"], shown["warning_level"]) == (2, None, "unknown")
    assert "population" in shown["reasons"]["ipr"]
    office.run("record population 200")
    assert office.status("ipr", "at_risk") == (0.01, 200)


def test_a_move_keeps_the_past_and_a_correction_does_not(office):
    office.embark("p", 2, "Cabin=A1")
    office.run(
        f"record case p0 --on {march(1)}", f"record details p0 cabin=Ward --since {march(2)}"
    )
    office.run("record details p1 cabin=B7")

    def cabins(day):
        return {
            g["group"]: g["total_cases"]
            for g in office.json(f"status --by cabin --on {march(day)}")["groups"]
        }

    assert (cabins(1), cabins(2)) == ({"A1": 1, "B7": 0}, {"Ward": 1, "B7": 0})


def test_two_records_of_one_person_become_one(office):
    office.embark("p", 5)
    office.run("record details p1 deck=4", f"record case p0 p1 --on {march(1)}", "merge p1 p0")
    assert office.status("population", "total_cases") == (4, 1)
    assert office.json("person p1")["details"] == {"deck": "4"}
    assert "already one" in office.refusal("merge p0 p1")
    office.run("undo --yes")
    assert office.status("population", "total_cases") == (5, 2)


def test_lines_are_crossed_by_passengers_and_crew_apart_once_a_voyage(office):
    office.embark("c", 40, "type=C")
    office.embark("p", 60, "type=Passenger")

    def raised():
        with Ship(office.folder) as ship:
            raise_due_alerts(ship, now(ship))
            return [alert.text for alert in alerts.unpublished(ship.db)]

    office.run(f"record symptom p1 -s diarrhoea --on {march(1)}")
    assert raised() == []
    office.run(f"record symptom c1 -s diarrhoea --on {march(1)}")
    [special] = raised()
    assert "1 of 40 crew" in special
    assert raised() == office.json("status --on today")["alerts"] == [special]
    office.run(f"voyage --on {march(10)}")
    assert office.status("total_cases", "alerts") == (0, [])
    office.run(f"record symptom c2 -s diarrhoea --on {march(11)}")
    assert len(raised()) == 2
    declared = office.json("declaration")
    assert (declared["crew"], declared["passengers"], declared["ill_on_voyage"]) == (40, 60, 1)


def test_isolation_ends_from_the_last_symptom_and_later_for_food_handlers(office):
    office.embark("p", 2)
    office.run(
        "record details p1 'Food handler=Y'",
        f"order isolation p0 p1 --on '{march(1)} 08:00'",
        f"record symptom p0 p1 -s vomiting --on '{march(2)} 14:30'",
    )
    due = {order["id"]: order["due"] for order in office.json("orders")}
    heading, *lines = office.run("orders").splitlines()
    assert {line.split()[0]: line[heading.index("due to end") :][:16] for line in lines} == due
    assert due == {"p0": f"{march(3)} 14:30", "p1": f"{march(4)} 14:30"}
    office.run("release p0")
    assert [order["id"] for order in office.json("orders")] == ["p1"]
    assert "No order" in office.refusal("release p0")


def test_a_measure_stands_until_it_is_lifted(office):
    office.run("order hand-wash", "order hand_wash")
    assert [order["kind"] for order in office.json("orders")] == ["hand_wash"]
    office.run("release --measure hand_wash")
    assert office.json("orders") == []


def test_the_ships_day_follows_its_clock(office):
    office.run(f"clock UTC+10 --on {march(1)}", f"record case ann --on {march(4)}T20:00Z")
    assert office.json("status")["curve_by_hour"] == [{"date": march(5), "hour": 6, "cases": 1}]


def test_a_users_own_profile_lives_in_the_ships_folder(tmp_path):
    profile = tmp_path / "mine.toml"
    profile.write_text((BUILT_IN / "generic.toml").read_text().replace('"generic"', '"measles"'))
    office = Office(tmp_path / "ship", f"--disease {profile}")
    profile.unlink()
    assert office.status("disease") == ("measles",)
    assert "already holds" in office.refusal(f"init {office.folder}")
