"""What people do through the API."""

import asyncio
import json
import multiprocessing
import time
from pathlib import Path

import pytest

from office import Office as CommandLine
from page import FORMULA, NOON, SCRIPT
from pratique_gateway.actions.crew import Embark
from pratique_gateway.actions.findings import RecordFindings
from pratique_gateway.errors import InputError
from pratique_gateway.views.sick_bay import lists
from pratique_gateway.views.sick_bay.timeline import personal_record
from pratique_gateway.views.wording import percent
from pratique_gateway.web.office import SILENT_S, Office
from pratique_gateway.web.part import Site
from served import do, new_ship


def test_a_result_takes_someone_off_the_test_list_at_once_and_undo_puts_them_back(callers):
    doctor, captain = callers["medical"], callers["bridge"]

    def look():
        listed = [person["id"] for person in doctor.read("/api/today")["to_test"]["rows"]]
        return listed, captain.read("/api/report")["status"]["active_cases"]

    listed, cases = look()
    done = doctor.act("record-findings", people=listed[:1], findings="pos")
    assert look() == (listed[1:], cases + 1)
    doctor.act("undo", change=done["change"])
    assert look() == (listed, cases)


def test_a_question_is_a_409_that_changes_nothing_until_it_is_confirmed(callers):
    doctor = callers["medical"]
    doctor.act("order-people", people=["zq21"], kind="quarantine")
    assert "is not due to end" in doctor.act("release-people", 409, people=["zq21"])["error"]
    done = doctor.act("release-people", people=["zq21"], confirmed=True)
    assert done["said"] == ["Released from quarantine for COVID-19: zq21."]


def test_the_log_says_who_looked_and_who_changed_by_whatever_way(site, callers):
    doctor = callers["medical"]
    do(site.ship, RecordFindings(people=["zq20"], findings="headache"), now=NOON + 1)
    doctor.get("/sick-bay/people/one", params={"id": "zq20"})
    told = [(it["actor"], it["what"]) for it in doctor.read("/api/person", id="zq20")["access"]]
    assert told[0] == ("test", "changed: record findings")
    assert told.count(("doctor", "looked at the record")) == 1
    doctor.get("/api/exports/roster")
    looks = [(it["what"], it["id"]) for it in doctor.read("/api/log/looks")["rows"]]
    assert {("the record", "zq20"), ("an export of roster", None)} <= set(looks)


def test_a_printout_counts_contacts_and_names_none(callers):
    doctor = callers["medical"]
    met = doctor.read("/api/person", id="zq03")["contacts"]["rows"]
    assert [(it["id"], it["minutes"]) for it in met] == [("zq04", 95), ("zqlast", 40)]
    printout = doctor.get("/sick-bay/people/printout", params={"id": "zq03"}).text
    assert "near 2 people, for 135 minutes" in printout
    assert "zq04" not in printout


def test_an_export_disarms_formulas_and_reads_back_unchanged(callers):
    doctor = callers["medical"]
    assert f",'{FORMULA}," in doctor.get("/api/exports/roster").text
    for ending in ("csv", "xlsx"):
        table = doctor.get("/api/exports/roster", params={"format": ending}).content
        back = doctor.post("/api/imports/roster", params={"name": f"r.{ending}"}, content=table)
        assert (back.json()["unchanged"], back.json()["change"]) == (31, None)


def test_an_alert_is_acknowledged_once_under_a_name(callers):
    captain = callers["bridge"]
    (alert,) = captain.read("/api/situation")["alerts"]
    assert alert["acknowledged_by"] is None
    captain.act("acknowledge", alerts=[alert["key"]])
    assert callers["medical"].act("acknowledge", alerts=[alert["key"]])["change"] is None
    assert captain.read("/api/situation")["alerts"][0]["acknowledged_by"] == "captain"
    captain.act("acknowledge", 400, alerts=["no such alert"])


def test_the_technician_is_told_of_quiet_sensors_before_bare_cabins(callers):
    uncovered = callers["technician"].read("/api/fleet")["uncovered"]
    assert uncovered[0] == {"name": "bay 2", "has_sensor": True}
    assert [it["has_sensor"] for it in uncovered[1:]] == [False] * 5


def test_a_gateway_that_has_stopped_turning_is_a_problem_and_time_goes_on():
    word = [time.monotonic() - 10 * SILENT_S, {"time": NOON, "broker_connected": True}]
    office = Office(Site(Path(), []), json.dumps(word))
    assert office.problems == ["the gateway is not responding"]
    assert office.now >= NOON + 10 * SILENT_S


def test_the_models_process_ends_when_nobody_asks(tmp_path, monkeypatch):
    async def ask_and_rest():
        assert await office.ask(getattr, "folder") == tmp_path
        busy = set(multiprocessing.active_children())
        await asyncio.sleep(0.01)  # timers fire in order
        return busy - set(multiprocessing.active_children())

    monkeypatch.setattr("pratique_gateway.web.office._MODELS_IDLE_S", 0)
    with new_ship(tmp_path), Office(Site(tmp_path, []), json.dumps([0, {}])) as office:
        assert len(asyncio.run(ask_and_rest())) == 1


@pytest.mark.parametrize(
    ("findings", "entries"),
    [
        ("+", ["covid19: test positive"]),
        ("NEG, antigen", ["covid19: antigen test negative"]),
        ("38,4 sore throat,cough", ["cough, sore throat, 38.4 °C"]),
        ("101.3F loss of taste or smell", ["lost taste or smell, 38.5 °C"]),
        ("D&V, loose stools x4 temp 38.4", ["vomiting, diarrhoea, 38.4 °C"]),
        ("no fever, cough, LFT not detected", ["cough", "covid19: antigen test negative"]),
        ("cough - iso", ["cough", "covid19: test negative", "covid19: isolation"]),
    ],
)
def test_findings_are_read_as_a_medic_types_them(tmp_path, findings, entries):
    said = RecordFindings(people=["ann"], findings=findings)
    with new_ship(tmp_path, Embark(people=["ann"]), said) as ship:
        assert [entry["text"] for entry in personal_record(ship, "ann")["entries"]][2:] == entries


@pytest.mark.parametrize(
    "findings",
    [
        "pos neg",
        "pcr",
        "-cough",
        "no isolate",
        "not positive",
        "cough 83",
        "fever?",
        "rotavirus positive",
        "rotavirus +",
    ],
)
def test_findings_that_could_be_misread_are_refused_whole(tmp_path, findings):
    with new_ship(tmp_path, Embark(people=["ann"])) as ship:
        with pytest.raises(InputError):
            do(ship, RecordFindings(people=["ann"], findings=findings))
        assert len(personal_record(ship, "ann")["entries"]) == 2


def test_ten_thousand_people_come_a_page_at_a_time(tmp_path):
    with new_ship(tmp_path) as ship:
        do(ship, Embark(people=[f"p{n:05}" for n in range(10_000)]), now=NOON)
        last = lists.people(ship, ship.profile(None), NOON, "", page=999)
        found = lists.people(ship, ship.profile(None), NOON, "P0999", page=1)
    assert (last["page"], len(last["rows"]), last["rows"][-1]["id"]) == (200, 50, "p09999")
    assert found["total"] == 10


def test_a_little_is_never_shown_as_none():
    shown = [percent(share, 0) for share in (None, 0, 0.001, 0.5, 0.999, 1)]
    assert shown == ["\N{EN DASH}", "0%", "<1%", "50%", ">99%", "100%"]


def test_the_report_is_one_file_that_needs_nothing_else(tmp_path):
    office, path = CommandLine(tmp_path / "ship"), tmp_path / "report.html"
    office.run(f"report -o {path}")
    assert "UNKNOWN" in path.read_text()
    office.run(f"set 'next_port={SCRIPT}' arrival=2199-01-01T00:00", f"report -o {path}")
    assert "to &lt;script&gt;" in path.read_text()
    assert not any(word in path.read_text() for word in ("<script", "<link", "src=", "href="))
    assert "No such file" in office.refusal(f"report -o {tmp_path}/nowhere/report.html")
    assert ".html" in office.refusal(f"report -o {office.folder}/pratique.db")
