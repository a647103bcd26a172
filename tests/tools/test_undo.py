"""Undo, redo and the log, from the command line."""

import sqlite3

import pytest

from office import Office, march
from pratique_gateway.actions.badges import Assign
from pratique_gateway.actions.change import Actor, NotAllowedError, perform
from pratique_gateway.actions.command import ChangePhase, SetPreferences
from pratique_gateway.actions.crew import Embark, SetClock
from pratique_gateway.actions.findings import RecordFindings
from pratique_gateway.actions.medical import RecordTest
from pratique_gateway.actions.undo import Redo, Undo
from pratique_gateway.errors import InputError, QuestionError
from pratique_gateway.ship import Ship
from pratique_gateway.store import access_log, changes, departures, fleet, resolved
from pratique_gateway.store.database import MIGRATIONS
from pratique_gateway.views.sick_bay.change_log import log_lines
from pratique_gateway.views.sick_bay.timeline import personal_record
from pratique_tools.cli.options import now


@pytest.fixture
def office(tmp_path):
    """Its first two changes are the clock and the embarkation."""
    made = Office(tmp_path / "ship")
    made.embark("A", 4)
    return made


def standing(office, person):
    with Ship(office.folder) as ship:
        return [e["text"] for e in personal_record(ship, person)["entries"] if e["stands"]][2:]


def by(office, name, role, action):
    with Ship(office.folder) as ship:
        return perform(ship, [action], Actor(name, (role,)), now(ship))


def test_undo_and_redo_say_what_they_did_and_can_alternate(office):
    office.run("record test A0 A1 --result positive")
    what = "change 3 (record tests: covid19 test positive: A0 and A1).\n"
    for _ in range(2):
        assert office.run("undo") == f"Undid {what}"
        assert standing(office, "A0") == []
        assert office.run("redo") == f"Redid {what}"
        assert standing(office, "A0") == ["covid19: test positive"]
    assert "nothing to redo" in office.refusal("redo")
    assert "is an undo or a redo" in office.refusal("undo 4")
    assert "no change 99" in office.refusal("undo 99")


def test_a_redone_departure_takes_them_off_later_voyages_again(office):
    def still_there():
        with Ship(office.folder) as ship:
            return len(departures.still_there(ship.db, 30_000))

    counts = []
    leave = f"record disembark A0 A1 --on {march(1)}"
    for line in (leave, "undo", "redo", "undo 3 --person A1", "redo"):
        office.run(line)
        counts.append(still_there())
    assert counts == [2, 4, 2, 3, 2]


def test_redo_is_refused_where_it_would_double_a_record_or_stand_on_nothing(office):
    office.run("order isolation A0", "undo", "order isolation A0 --reason again")
    assert "Change 5 has since changed the same" in office.refusal("redo")
    office.run("record embark B0", "record case B0", "undo", "undo")
    assert "Change 7 builds on change 6" in office.refusal("redo 7")
    office.run("redo", "redo")
    assert standing(office, "B0") == ["covid19: probable case"]


def test_one_person_is_taken_out_of_a_list_and_gets_back_what_it_replaced(office):
    office.run(f"record case A0 --class suspected --on {march(1)}")
    office.run(f"record case A0 A1 --class confirmed --on {march(1)}")
    assert "Took A0 out of change 4" in office.run("undo 4 --person A0")
    assert standing(office, "A0") == ["covid19: suspected case"]
    assert standing(office, "A1") == ["covid19: confirmed case"]
    assert "so already" in office.run("undo 4 --person A0")
    assert "entered nothing about A2" in office.refusal("undo 4 --person A2")
    assert "taken out of the last change" in office.refusal("undo")
    office.run("undo 4")
    assert standing(office, "A0") == ["covid19: suspected case"]
    assert standing(office, "A1") == []
    office.run("redo 4")
    assert standing(office, "A0") == ["covid19: suspected case"]
    office.run("redo 4")
    assert standing(office, "A0") == ["covid19: confirmed case"]


def test_someone_with_findings_is_not_taken_out_of_the_list_that_brought_them(office):
    office.run("record case A0")
    assert "Change 3 builds on" in office.refusal("undo 2 --person A0")
    office.run("undo 2 --person A1")
    assert office.status("population") == (3,)


@pytest.mark.parametrize(
    "attempt",
    ["record case nobody", "record case A1 --on never", "import cases none.csv", "set hold_days=0"],
)
def test_a_bare_undo_asks_after_an_attempt_that_failed(office, attempt):
    office.run("record case A0")
    office.refusal(attempt)
    assert "Undo change 3 (record cases: covid19: A0)? If so, give --yes" in office.refusal("undo")
    office.run("undo --yes")
    assert standing(office, "A0") == []


def test_a_bare_undo_asks_after_no_change_and_about_another_users(office):
    office.run(*[f"record case A0 --on {march(1)}"] * 2)
    assert "changed nothing" in office.refusal("undo")
    office.run("record case A1", "set", "voyage --list", "undo")
    by(office, "nurse", "medical", RecordTest(people=["A2"], result="negative"))
    assert "The last change was nurse's" in office.refusal("undo")


def test_each_role_undoes_what_it_may_do_and_learns_nothing_of_the_rest(office):
    phase = by(office, "captain", "bridge", ChangePhase(phase="response")).change
    office.run("record case A0")
    for role, number in (("bridge", 4), ("medical", 3)):
        with pytest.raises(NotAllowedError, match=r"^Change \d needs the role \w+\.$"):
            by(office, "someone", role, Undo(change=number))
    assert by(office, "mate", "bridge", Undo(change=phase)).said == [
        "Undid change 3 (change the phase: response)."
    ]
    assert "mitigation" in office.run("phase")
    office.run("undo 4")  # the sick bay's, so the bridge's bare redo passes over it
    by(office, "mate", "bridge", Redo())
    assert "Undid change 3" in by(office, "captain", "bridge", Undo()).said[0]
    by(office, "captain", "bridge", Redo())
    with Ship(office.folder) as ship:
        assert [line["id"] for line in log_lines(ship, 9, role="bridge")] == [9, 8, 7, 5, 3, 1]


def test_handovers_and_settings_say_all_that_they_did_and_a_time_of_loss_is_undone(office):
    office.run("badge enrol b1 b2", f"badge assign b1 A0 --on {march(1)}")
    assert "A0 wears b2 and b1 is not in use" in office.run(f"badge assign b2 A0 --on {march(2)}")
    office.run("badge revoke b2", f"badge revoke b2 --on {march(3)}", "undo", "set hold_days=7")
    with Ship(office.folder) as ship:
        assert log_lines(ship, 1)[0]["about"] == "hold days 7"
        assert "b1: A0" in [line["about"] for line in log_lines(ship, 9, role="technician")]
        assert fleet.holder(ship.db, fleet.node(ship.db, "b2").id, now(ship) - 86400).person
        assert fleet.revoked(ship.db) == {"b2"}


def test_a_finding_after_a_death_or_in_the_wrong_year_asks_first(office):
    office.run(
        f"record case A0 --on {march(1)}", f"record outcome A0 --outcome died --on {march(3)}"
    )
    for late in ("symptom A0 -s cough", "case A0", "outcome A0 --outcome recovered"):
        assert "A0 died before 2026-03-05" in office.refusal(f"record {late} --on {march(5)}")
    office.run(f"record test A0 --result pos --on {march(5)}")
    assert "Is the year right?" in office.refusal("record case A1 --on 2025-03-02")
    office.run("record case A1 --on 2025-03-02 --yes")
    choices = office.refusal("record override A1 --class not_case --reason x")
    assert "none, suspected, probable or confirmed" in choices


def test_a_login_is_asked_before_a_setting_deletes_contacts(office, tmp_path):
    (path := tmp_path / "met.csv").write_text(f"date,a,b,minutes\n{march(1)},A0,A1,30\n")
    office.run(f"import contacts {path}")
    captain, shorter = (
        Actor("captain", ("bridge",), True),
        SetPreferences(values={"contact_days": 3}),
    )
    with Ship(office.folder) as ship, pytest.raises(QuestionError, match="cannot be undone"):
        perform(ship, [shorter], captain, now(ship))
    assert "deletes the contacts from before" in office.run("set contact_days=3")


def test_a_case_of_the_second_disease_is_isolated_for_it_and_not_released_unasked(tmp_path):
    office = Office(tmp_path / "ship", "--disease norovirus --disease covid19")
    office.embark("A", 3)
    office.run(f"record test A0 A1 --result pos --kind pcr --disease covid19 --on {march(1)}")
    office.run(f"order isolation A0 A2 --on {march(1)}")
    office.run(f"order isolation A1 --disease norovirus --on {march(1)}")
    given = {order["id"]: order["disease"] for order in office.json("orders")}
    assert given == {"A0": "covid19", "A1": "norovirus", "A2": "norovirus"}
    question = office.refusal(f"release A1 A2 --on {march(4)}")
    assert question.startswith("A1 is a current case of COVID-19, and not in isolation for it.")
    with pytest.raises(InputError, match="No order for Gastroenteritis stands for A0"):
        by(
            office,
            "nurse",
            "medical",
            RecordFindings(people=["A0"], findings="release", disease="norovirus"),
        )
    assert office.run("release A0 --on 2099-01-01").startswith("To be released at 2099-01-01")


def test_a_clock_setting_is_undone_and_the_resolver_hears_of_it(office):
    by(office, "sparks", "technician", SetClock(utc_offset_s=7200, since=march(1)))
    for action, offset in ((Undo(), 0), (Redo(), 7200)):
        change = by(office, "sparks", "technician", action).change
        with Ship(office.folder) as ship:
            assert ship.clock().utc_offset_s(now(ship)) == offset
            assert resolved.earliest_effect(ship.db, change - 1) == 1_772_323_200  # 1 March
            assert resolved.earliest_effect(ship.db, change) is None
    assert "cannot be undone" in office.refusal("undo 1")


def test_a_negative_over_a_positive_asks_unless_it_is_plainly_another_sample(office):
    office.run("record test A0 A1 A2 --result positive --kind antigen --on 'today'")
    office.run("record test A3 --result positive")
    assert "Was the positive a mistake" in office.refusal("record test A3 --result negative")
    assert "Withdrew" in office.run("record test A3 --result negative --yes")
    assert standing(office, "A3") == ["covid19: test negative"]
    today = office.run("clock").split()[3]
    for other in ("A0 --kind pcr", f"A1 --on '{today} 00:01'"):
        assert "still stands" in office.run(f"record test {other} --result negative")
    office.run("record test A2 --result negative --on tomorrow")
    assert office.status("total_cases") == (3,)


def test_each_line_of_the_log_says_whom_or_what_it_concerned(office):
    office.run("order face_cover", "set sick_bay_beds=4", f"voyage Baltic --on {march(1)}")
    office.run("voyage Baltic --cancel", "merge A0 A1", "record symptom A2 A3 -s cough", "undo")
    office.embark("P", 60)
    assert [line["about"] for line in office.json("log")][::-1] == [
        "UTC+0",
        "A0, A1, A2 and A3",
        "face cover for covid19",
        "sick bay beds 4",
        "Baltic from 2026-03-01",
        "Baltic from 2026-03-01",
        "A0 and A1",
        "A2 and A3",
        "change 8 (record symptoms: A2 and A3)",
        "P0, P1, P2 and many more",
    ]
    office.run("erase A2 --yes")
    assert "A2" not in office.run("log --json")


def test_the_lines_of_an_old_log_gain_their_roles_and_users():
    db = sqlite3.connect(":memory:")
    db.executescript(
        f"""{MIGRATIONS[0]} INSERT INTO changes VALUES (1, 0, 'x', 'add a user', NULL),
            (2, 0, 'x', 'change the phase', NULL), (3, 0, 'x', 'undo', 2);
            INSERT INTO users VALUES ('ann', 'bridge', '', '', 1); {MIGRATIONS[1]}"""
    )
    assert [(it.id, it.undone) for it in changes.log(db, role="bridge")] == [(3, False), (2, True)]
    assert db.execute("SELECT user FROM changes WHERE id = 1").fetchone() == ("ann",)


def test_the_log_undo_and_a_timeline_do_no_more_work_on_an_old_ship(office):
    def steps_of_sqlite(ship, people):
        steps = []
        perform(ship, [Embark(people=[f"{people}-{n}" for n in range(people)])], Actor("x"), 10**9)
        filler = "INSERT INTO changes (time, actor, summary) VALUES (0, 'x', 'filler')"
        ship.db.executescript(f"BEGIN; {f'{filler};' * people} COMMIT")
        test = RecordTest(people=["A0", "A1"], result="negative", when=march(people % 7))
        perform(ship, [test], Actor("x"), time := now(ship))
        ship.db.set_progress_handler(lambda: steps.append(1), 100)
        for action in (Undo(), Redo(), Undo(people=["A0"])):
            perform(ship, [action], Actor("x"), time)
        log_lines(ship, 10), personal_record(ship, "A2"), access_log.about(ship.db, [3])
        ship.db.set_progress_handler(None, 0)
        return len(steps)

    with Ship(office.folder) as ship:
        assert steps_of_sqlite(ship, 100) * 2 > steps_of_sqlite(ship, 10_000)


def test_looks_from_the_command_line_are_logged(office):
    office.run("person A0", "orders", "export tests", "contacts A1")
    with Ship(office.folder) as ship:
        assert [(it.what, it.person) for it in access_log.newest(ship.db, 9, 0)] == [
            ("contacts", 2),
            ("an export of tests", None),
            ("the isolation list", None),
            ("the record", 1),
        ]


def test_a_value_that_has_no_effect_is_said_to_have_none(office):
    assert "no effect until its arrival is given" in office.run("set next_port=Guam")
    assert "no effect until the arrival is" in office.run("set arrival=2020-01-01T08:00")
    assert office.run("set arrival=2199-01-01T08:00") == "Set: arrival 2199-01-01 08:00.\n"
    assert "no effect while there is a roster" in office.run("record population 9")
    assert "no records of symptoms" in office.refusal("grade 2 C3")
    for line in ("set next_port=Guam", "phase mitigation", "clock UTC+0"):
        assert "That was so already." in office.run(line)


def test_a_badge_given_to_the_wrong_person_goes_back_to_its_wearer(office):
    def wearers():
        return [node["person"] for node in office.json("badge list")]

    office.run("badge enrol b1 b2")
    for day, pairs in ((1, {"b1": "A0", "b2": "A1"}), (2, {"b1": "A1"}), (3, {"b2": "A2"})):
        by(office, "sparks", "technician", Assign(wearers=pairs, since=march(day), confirmed=True))
    assert "Change 6 builds on change 5" in office.refusal("undo 5")
    seen = [wearers()]
    for action in (Undo(), Undo(), Undo(), Redo(), Redo()):
        by(office, "sparks", "technician", action)
        seen.append(wearers())
    first, second = ["A0", "A1"], ["A1", None]
    assert seen == [["A1", "A2"], second, first, [None, None], first, second]
    office.run("badge revoke b1")
    assert "cannot be undone" in office.refusal("undo")
