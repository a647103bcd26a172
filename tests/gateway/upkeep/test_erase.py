"""Erasure, with real nodes and the real gateway in memory."""

import json
import re

import numpy as np
import pytest

from harness import DAY, START, TOPICS, Worn, listen, meet, node_settings
from office import Office
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Actor, NotAllowedError, perform
from pratique_gateway.actions.crew import Embark, SetClock
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.errors import UnavailableError
from pratique_gateway.history.people import People, find_person, person_called
from pratique_gateway.history.records import Records
from pratique_gateway.imports.people.identity import Identities
from pratique_gateway.link.sweeper import Sweeper
from pratique_gateway.nodes import presence
from pratique_gateway.nodes.clocks import Clocks
from pratique_gateway.nodes.directory import Directory
from pratique_gateway.nodes.timeline import UNKNOWN
from pratique_gateway.ship import Ship
from pratique_gateway.store import (
    access_log,
    badges,
    batches,
    checkpoints,
    erasures,
    estimates,
    grading,
    personal_data,
)
from pratique_gateway.store.database import reading, writing
from pratique_gateway.store.estimates import Estimate
from pratique_gateway.upkeep.doctor.checks import check_up
from pratique_gateway.upkeep.erasure.erase import Erase, consequences, scrub
from pratique_gateway.views.technician.fleet import accounts
from remains import on_disk, telling_records

HOUR = 3600
# Columns that erasure deals with outside the lists in `traces`, or that it may leave.
DEALT_WITH = {"assignments.person", "people.code", "nodes.secret", "batches.boot", "conflicts.boot"}
DEALT_WITH |= {"held_records.batch", "badge_reports.node", "stations.station", "renames.displaced"}
OF_THINGS = {"assignments.node", "boots.node", "revocations.node", "clock_resets.batch"}
OF_THINGS |= {"gangways.node", "stations.node", "passages.node", "taps.checkpoint"}
IMPERSONAL = """acknowledgements alerts backups changes clock_settings counts discarded_records
    dropped_messages erasures grades intelligence nil_returns phases populations preferences
    resend_request resolution retention retractions sessions silences users voyages
    guessed_until role_values""".split()  # noqa: SIM905


def unhandled(db):
    """Columns that can lead to a person, and tables that nobody has thought about."""
    known = DEALT_WITH | OF_THINGS
    known |= {
        f"{table}.{column}"
        for table, column in (personal_data.OF_BADGES | personal_data.ARRAYS).items()
    }
    known |= {f"{table}.boot" for table in personal_data.OF_BOOTS}
    for table, where in personal_data.of_people(db).items():
        known |= {f"{table}.{column}" for column in re.findall(r"(\w+) IN", where)}
    considered = {name.partition(".")[0] for name in known} | {
        *personal_data.of_people(db),
        *IMPERSONAL,
    }
    found = set()
    query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (table,) in db.execute(query).fetchall():
        leads = db.execute(
            """SELECT "from" FROM pragma_foreign_key_list(?1)
               WHERE "table" IN ('people', 'nodes', 'assignments', 'boots', 'batches')
               UNION SELECT name FROM pragma_table_info(?1)
               WHERE name IN ('person', 'code', 'node', 'badge', 'assignment', 'boot', 'batch')""",
            (table,),
        )
        found |= {f"{table}.{column}" for (column,) in leads} - known
        found |= {table} - considered
    return found


def test_every_table_that_can_lead_to_a_person_is_handled(bench):
    db = bench.ship.db
    assert unhandled(db) == set(), "say in store/personal_data.py what an erasure does with these"
    db.execute("CREATE TABLE visits (who INTEGER REFERENCES people)")
    db.execute("ALTER TABLE alerts ADD COLUMN node INTEGER")
    assert unhandled(db) == {"visits", "visits.who", "alerts.node"}


def worn(*names):
    return [Worn(name).learn_time(START) for name in names]


def owner_of(db, badge, time):
    subject = np.frombuffer(badge.advert(time)[-20:-12], "<i8")
    return Directory(Clocks(db)).look_up(subject, np.array([time]))[0][0]


def test_a_wearers_records_and_key_are_gone_and_the_others_stay(bench):
    db, secret = bench.ship.db, bytes.fromhex(node_settings("bay")["secret"])
    bench.do(
        Enrol(node="bay", secret=secret, role="bay"),
        Assign(compartments={"bay": "mess"}, since=to_datetime(START)),
    )
    a, b, c = worn("a", "b", "c")
    bay = Worn("bay", role="bay").learn_time(START)
    for hour, pair in enumerate([(a, b), (b, c), (a, bay), (c, bay)], 1):
        meet(*pair, START + hour * HOUR, 20)
    a.node.report_temperature(6 * HOUR, 3937)
    theirs = a.take_batches()
    bench.deliver("a", theirs)
    bench.upload(b, c, bay)
    traces_of_ann = [*telling_records(theirs), bytes.fromhex(node_settings("a")["secret"])]
    assert all(trace in on_disk(bench.ship.folder) for trace in traces_of_ann)
    assert owner_of(db, a, START + HOUR) != UNKNOWN
    assert len(presence.day_presence(db, DAY)[1]) == 2

    bench.do(Erase(person="ann"))
    left = on_disk(bench.ship.folder)
    assert [trace for trace in traces_of_ann if trace in left] == []
    assert owner_of(db, a, START + HOUR) == UNKNOWN
    assert bench.minutes("bob") == {"cat": 20}
    assert presence.day_presence(db, DAY)[1].tolist() == [person_called(bench.ship, "cat")]
    assert db.execute("SELECT count(*) FROM badge_reports").fetchone() == (0,)
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []

    assert bench.deliver("a", theirs) == []  # the badge still has them, and sends them again
    meet(b, c, START + 7 * HOUR, 10)
    bench.upload(b, c)
    assert bench.minutes("bob") == {"cat": 30}
    assert not any(trace in on_disk(bench.ship.folder) for trace in traces_of_ann)
    assert list(batches.gaps(db)) == []


@pytest.mark.parametrize("is_resolved", [True, False])
def test_those_who_wore_the_badge_before_and_after_lose_nothing(bench, is_resolved):
    db = bench.ship.db
    bench.do(Embark(people=["dan", "eve"]))
    for hour, wearer in ((3, "dan"), (6, "eve")):
        bench.do(
            Assign(wearers={"a": wearer}, confirmed=True, since=to_datetime(START + hour * HOUR))
        )
    a, b = worn("a", "b")
    for hour, minutes in ((1, 10), (4, 20), (7, 30)):
        listen(b, a, START + hour * HOUR, minutes)  # so only the identifiers tell who it was
        a.node.report_temperature(hour * HOUR, 3800 + hour)
    sent = a.take_batches()
    for name, payload in [*(("a", p) for p in sent), *(("b", p) for p in b.take_batches())]:
        bench.gateway.receive(TOPICS.node(name, "records"), payload, bench.now)
    bench.gateway.commit(bench.now)
    if is_resolved:
        bench.deliver("a", [])
    assert consequences(bench.ship, "dan", bench.now).badges == {"a": "eve"}

    bench.do(Erase(person="dan"))
    bench.do(SetClock(utc_offset_s=60, since=to_datetime(START)))  # all is worked out again
    bench.deliver("b", [])
    assert bench.minutes("bob") == {"ann": 10, "eve": 30}
    assert db.execute("SELECT amount FROM badge_reports ORDER BY 1").fetchall() == [
        (3801,),
        (3807,),
    ]
    left = on_disk(bench.ship.folder)
    assert [record in left for record in telling_records(sent)] == [True, False, True]
    assert [owner_of(db, a, START + h * HOUR) != UNKNOWN for h in (1, 4, 7)] == [True, False, True]
    assert db.execute("SELECT kind FROM alerts").fetchall() == [("badge_lost",)]

    bench.do(Erase(person="eve"), Erase(person="cat"))
    assert [owner_of(db, a, START + h * HOUR) != UNKNOWN for h in (1, 4, 7)] == [True, False, False]


def test_a_badge_that_was_only_promised_to_them_keeps_its_key(bench):
    bench.do(Assign(wearers={"b": "ann"}, confirmed=True, since=to_datetime(bench.now + DAY_S)))
    bench.do(Erase(person="ann"))
    assert set(badges.node_names(bench.ship.db).values()) == {"b", "c"}


def test_work_that_was_under_way_does_not_bring_them_back(bench):
    db = bench.ship.db
    a, b = worn("a", "b")
    meet(a, b, START + HOUR, 20)
    bench.upload(a)
    a.node.report_temperature(2 * HOUR, 3937)
    state = {"probability": 0.9, "assignment": 1, "time": START + HOUR}
    bench.gateway.receive(TOPICS.node("a", "state", "covid19"), json.dumps(state), bench.now)
    bench.gateway.receive(TOPICS.node("a", "records"), a.take_batches()[0], bench.now)
    begun = Estimate(estimates.facts_so_far(db, DAY), bench.now, {})
    with Ship(bench.ship.folder) as page:
        assert find_person(page, "ann")
        bench.do(Erase(person="ann"))
        assert list(People.of(Records.current(page)).codes.values()) == ["bob", "cat"]
    bench.upload(b)
    with writing(db):
        estimates.save(db, "covid19", "people", begun)
    for table in ("estimates", "risk_states", "badge_reports", "pair_chunks"):
        assert db.execute(f"SELECT * FROM {table}").fetchall() == []


def test_a_badge_that_bore_their_name_has_its_topics_cleared_under_that_name(bench):
    bench.do(Enrol(node="badge_Ann"), Assign(wearers={"badge_Ann": "ann"}))
    sweeper = Sweeper(bench.ship)
    bench.do(Erase(person="ann"))
    cleared = {message.topic for message in sweeper.sweep() if message[1:] == (b"", True)}
    assert {TOPICS.node(name, "belief", "covid19") for name in ("a", "badge_Ann")} < cleared
    assert b"badge_Ann" not in on_disk(bench.ship.folder)


def test_it_takes_the_medical_role(bench):
    with pytest.raises(NotAllowedError):
        perform(bench.ship, [Erase(person="ann")], Actor("x", ("bridge", "technician")), bench.now)


def test_a_reader_that_holds_old_pages_leaves_it_unfinished_and_says_so(bench):
    ship = bench.ship
    ship.db.execute("PRAGMA busy_timeout = 0")
    with Ship(ship.folder) as other, reading(other.db):
        person_called(other, "ann")
        with pytest.raises(UnavailableError, match="erase --finish"):
            bench.do(Erase(person="ann"))
    assert ("erasure", "fault") in [found[:2] for found in check_up(ship.folder, bench.now)]
    scrub(ship)
    assert erasures.are_scrubbed(ship.db)


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path / "ship")
    others = "".join(f"N{n},Mate {n},C{n % 9},\n" for n in range(400))
    files = {
        "roster": f"id,name,cabin,notes\nKIN1,Ola Berg,C1,wife of zebulon quixote\n{others}"
        "ZQ7731,Zebulon Quixote,C1,allergic to xylazine\nZQDUP,,C1,\n",
        "contacts": "date,a,b,minutes\n2026-03-02,ZQ7731,N1,30\n2026-03-02,N1,N2,15\n"
        "2026-03-03,ZQDUP,N2,5\n",
        "tests": "id,date,result\nN1,2026-03-02,negative\nZQ7731,2026-03-02,negative\n",
    }
    for kind, text in files.items():
        (path := tmp_path / f"{kind}_ZQ7731.csv").write_text(text)
        office.run(f"import {kind} {path}")
    return office


def test_no_file_has_their_id_name_or_words_and_the_backups_are_named(office, tmp_path):
    office.run(
        "merge ZQ7731 N7",  # a slip, which copied their details
        "undo",
        "merge ZQDUP ZQ7731",
        "record test ZQ7731 --result positive --on 2026-03-02",
        "record override ZQDUP --class confirmed --reason 'quaggaitis' --on 2026-03-03",
        "order quarantine N1 --reason 'met ZQ7731' --on 2026-03-03",
        "badge enrol ZQ7731",
        "badge assign ZQ7731 ZQ7731",
        f"backup {tmp_path}/first.zip --plain",
    )
    words = [b"zq7731", b"zqdup", b"zebulon", b"quixote", b"xylazine", b"quaggaitis"]
    with Ship(office.folder) as serving:  # an open connection keeps the write-ahead log
        serving.broker.admit(serving.profiles, accounts(serving.db))
        assert all(word in on_disk(office.folder).lower() for word in words)
        done = json.loads(office.run("erase ZQDUP --yes --json"))
        left = on_disk(office.folder).lower()
    assert [word for word in words if word in left] == []
    assert done["backups"] == [str(tmp_path / "first.zip")]
    assert b"wife of [erased]" in left
    assert office.status("population", "total_cases", options="--on 2026-03-03") == (401, 0)
    assert [(c["id"], c["minutes"]) for c in office.json("contacts N1")["contacts"]] == [("N2", 15)]
    assert office.json("log")[0]["summary"] == "erase a person"
    assert "cannot be undone" in office.refusal("undo")
    # This row gets the number of one of theirs that had been corrected.
    office.run("record test N3 --result positive --on 2026-03-03")
    assert office.status("total_cases", options="--on 2026-03-03") == (1,)


def test_it_asks_first_and_finds_someone_whose_entry_was_undone(office, tmp_path):
    assert "Nothing was erased" in office.refusal("erase ZQ7731")
    assert "Nobody" in office.refusal("erase nobody --yes")
    office.run(f"backup {tmp_path}/before.zip --plain", "record embark GHOST9", "undo")
    assert json.loads(office.run("erase GHOST9 --yes --json"))["backups"] == []
    assert b"GHOST9" not in on_disk(office.folder)


def test_another_persons_like_name_or_number_is_theirs(tmp_path):
    office = Office(tmp_path / "ship")
    (path := tmp_path / "r.csv").write_text(
        "id,surname,age,notes\n12,Lee,40,\n13,Lee,12,Lee is 12\n"
    )
    office.run(f"import roster {path}", "erase 12 --yes")
    with Ship(office.folder) as ship:
        assert People.of(Records.current(ship)).details(None).rows() == [
            (2, "Lee", "12", "Lee is 12")
        ]


def test_checkpoints_and_the_access_log_forget_them(bench):
    db = bench.ship.db
    station = {"matchers": [{"entries": {"ann": [0, 1], "bob": [0, 2]}}]}
    checkpoints.set_station(db, 1, 3, json.dumps(station))
    for who in (1, 2):
        checkpoints.add(db, checkpoints.Passage(3, START, 2, who, "clear", "", 0.1, "A1"))
        access_log.add(db, access_log.Look(START, "doc", "the record", who))
        grading.add_tap(db, who, 3, -40)
    bench.do(Erase(person="ann"))
    assert json.loads(checkpoints.station(db, 3, 1))["matchers"][0]["entries"] == {"bob": [0, 2]}
    for column in ("person FROM passages", "person FROM looks", "badge FROM taps"):
        assert db.execute(f"SELECT {column}").fetchall() == [(2,)]


def load(office, kind, text, options=""):
    (path := office.folder.parent / "list.csv").write_text(text)
    office.run(f"import {kind} {path} {options}")


def test_their_name_goes_in_any_order_and_from_headings_too(tmp_path):
    office = Office(tmp_path / "ship")
    load(
        office,
        "roster",
        'id,Crew name,met ZQ7731,notes\nZQ7731,"Quixote, Zebulon de la",,\n'
        "N1,Ola Berg,yes,wife of Zebulon Quixote; dolor de la cabeza\nN2,Al Ek,no,\n",
    )
    office.run("voyage 'medevac of ZQ7731' --on 2026-03-01", "erase ZQ7731 --yes")
    assert not re.search(b"zq7731|zebulon|quixote", on_disk(office.folder).lower())
    assert office.json("person N1")["details"] == {
        "Crew name": "Ola Berg",
        "met [erased]": "yes",
        "notes": "wife of [erased]; dolor de la cabeza",
    }


def test_undone_rows_under_another_id_go_too_and_a_namesake_is_named(tmp_path):
    office = Office(tmp_path / "ship")
    listed = "Ref,Name,onset,notes\nZQ7731,Zebulon Quixote,2026-03-02,quaggaitis\n"
    load(office, "cases", listed)
    office.run("undo")  # as the import advises, when it has found no ids
    load(office, "cases", listed, "--map id=Ref")
    load(office, "cases", "id,Name,onset\nA1,Ola Berg,2026-03-02\nA2,Berg Ola,2026-03-03\n")
    office.run("erase ZQ7731 --yes")
    assert not re.search(b"zq7731|zebulon|quaggaitis", on_disk(office.folder).lower())
    assert json.loads(office.run("erase A1 --yes --json"))["namesakes"] == ["A2"]
    assert office.status("total_cases") == (1,)


def test_the_draft_of_a_killed_backup_does_not_keep_them(office):
    (draft := office.folder / "backups" / ".pratique-draft-x").mkdir(parents=True)
    (draft / "pratique.db").write_bytes(on_disk(office.folder))
    office.run("erase ZQ7731 --yes")
    assert not draft.exists()


def test_an_import_that_looked_them_up_before_the_erasure_writes_nothing(office, monkeypatch):
    attach = Identities.attach

    def attach_then_erase(*arguments):
        found = attach(*arguments)
        with Ship(office.folder) as other:
            perform(other, [Erase(person="ZQ7731")], Actor("doc"), START)
        return found

    monkeypatch.setattr(Identities, "attach", attach_then_erase)
    with pytest.raises(UnavailableError, match="again"):
        load(office, "tests", "id,name,date,result\nZQ7731,Zebulon Quixote,2026-03-04,positive\n")
    assert b"Zebulon" not in on_disk(office.folder)
