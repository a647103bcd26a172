import json

import numpy as np
import pytest

from office import Office
from pratique_gateway.actions.badges import Assign, Revoke
from pratique_gateway.actions.checkpoints import SetGangway, SetStation
from pratique_gateway.actions.orders import OrderPeople
from pratique_gateway.actions.undo import Undo
from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.counts import Counts
from pratique_gateway.estimates.evidence import ShipEvidence
from pratique_gateway.history.history import History
from pratique_gateway.link.inbound import Inbound
from pratique_gateway.store import batches, node_orders, retention
from pratique_gateway.views.sick_bay.passages import breaches, passages
from pratique_gateway.views.sick_bay.timeline import personal_record
from pratique_gateway.views.technician.fleet import list_nodes
from pratique_gateway.watchlist.scores import ScoreTable
from pratique_gateway.watchlist.station import Station
from pratique_tools.bench import watchlist
from pratique_tools.bench.watchlist.door import DOOR, TOPICS, Door
from pratique_tools.bench.watchlist.grading import tap_in_turn, trial

PEOPLE = 60


@pytest.fixture
def door(tmp_path):
    door = Door(tmp_path / "ship", PEOPLE, switched_on=14)
    with door.ship:
        door.do(
            OrderPeople(kind="quarantine", people=["p1"]),
            OrderPeople(kind="isolation", people=["p2"]),
        )
        yield door


def advert(door, n):
    return door.badges[n].advert(door.uptime)


def tap(door, n):
    return door.tap((advert(door, n), -54))


def said(answer):
    return answer["answer"], answer["reason"]


def match(door, phase, person=None, own=8, **more):
    """A matcher's scores of `person` against everyone."""
    scores = np.random.default_rng(phase).standard_normal(PEOPLE).clip(-2, 2)
    scores = {
        name: own if name == person else s for name, s in zip(door.names, scores, strict=True)
    }
    asked = {"passage": "x", "phase": phase, "scores": scores if person else {}, **more}
    door.publish(TOPICS.checkpoint(DOOR, "scores"), json.dumps(asked).encode())
    return door.answers()[0]


def fit(door, matchers=2):
    places = np.arange(PEOPLE)
    tables = [
        ScoreTable(door.names, places, places, watchlist.made_up_scores(PEOPLE, seed))
        for seed in range(matchers)
    ]
    door.do(SetStation(node=DOOR, station=Station.fit(tables, 0.001, 0.01)))


def test_isolation_and_quarantine_get_the_very_same_answer(door):
    quarantined, isolated = ({**tap(door, n), "passage": ""} for n in (1, 2))
    assert quarantined == isolated
    assert (isolated["answer"], isolated["probability"] > 0.99) == ("refer", True)
    assert [breach["id"] for breach in breaches(door.ship, door.now)] == ["p2", "p1"]


def test_a_badge_heard_approaching_and_then_tapped_is_better_evidence(door):
    alone = tap(door, 3)
    door.hear(advert(door, 4), -80)
    assert door.answers()[0]["answer"] == "unknown"  # nobody is cleared before showing an ID
    both = tap(door, 4)
    assert [(a["answer"], a["grade"]) for a in (alone, both)] == [("clear", "F3"), ("clear", "F2")]
    assert 0 < both["probability"] < alone["probability"] < 0.01


def test_someone_on_the_list_who_lingers_warns_the_watch_and_is_one_breach(door):
    for _ in range(3):
        door.hear(advert(door, 1), -80)
        assert door.answers()[0]["answer"] == "refer"
        assert door.checkpoint.warns(door.uptime)
        door.now += 40
        door.door.tick(door.uptime)
    assert [(b["id"], b["phase"]) for b in breaches(door.ship, door.now)] == [("p1", 1)]


def test_an_identifier_clears_once_and_only_while_it_is_on_the_air(door):
    used, unused = advert(door, 3), advert(door, 4)
    assert door.tap((used, -54))["answer"] == "clear"
    door.gateway = Inbound(door.ship)
    assert said(door.tap((used, -54))) == ("unknown", "the identifier has already passed here")
    door.now += 660
    assert said(door.tap((unused, -54))) == ("unknown", "the identifier is out of date")
    assert tap(door, 3)["answer"] == tap(door, 4)["answer"] == "clear"


def test_a_badge_that_is_nobodys_or_in_doubt_is_never_clear(door):
    door.do(Revoke(nodes=["p3"]), Assign(wearers={"p4": None}))
    door.badges[5].outbox.boot += 1  # a boot of which the gateway has not heard
    for n in (3, 4, 5):
        assert said(tap(door, n)) == ("unknown", "the badge or ID is not known")
    for readings in (
        [],
        [(advert(door, 6), -80)],
        [(advert(door, 6), -54), (advert(door, 7), -57)],
    ):
        assert said(door.tap(*readings)) == ("unknown", "nothing shows who this is")


@pytest.mark.parametrize("matchers", [1, 2])
def test_a_matcher_clears_an_owner_and_refers_a_listed_borrower(door, matchers):
    assert said(match(door, 2, "p9", claimed="p9")) == (
        "unknown",
        "the matcher has not been calibrated",
    )
    fit(door, matchers)
    assert match(door, 1, "p9")["answer"] == "unknown"
    owner = match(door, 2, "p9", claimed="p9")
    assert (owner["answer"], owner["grade"]) == ("clear", "B1" if matchers == 2 else "B2")
    assert said(match(door, 1, "p1")) == ("refer", "resembles someone on the list")
    borrower = match(door, 2, "p1", claimed="p9")
    assert (borrower["answer"], borrower["probability"] > 0.99) == ("refer", True)
    assert breaches(door.ship, door.now)[0]["id"] == "p1"
    assert said(match(door, 2, "p8", claimed="p9")) == (
        "unknown",
        "does not match the ID well enough",
    )


def test_an_id_alone_never_clears_but_a_listed_one_always_refers(door):
    fit(door)
    assert [match(door, 2, claimed=who)["answer"] for who in ("p9", "p1", "nobody")] == [
        *("unknown", "refer", "unknown")
    ]
    assert match(door, 2, claimed="p9", scores={"p9": 9})["answer"] == "clear"


def test_a_goat_is_noted_and_gets_no_lower_threshold(door):
    fit(door)
    answer = match(door, 2, "p9", own=0, claimed="p9")
    assert (answer["answer"], answer["note"]) == ("unknown", "This person often fails to match.")


def test_nonsense_is_counted_and_the_next_question_is_answered(door):
    topic = TOPICS.checkpoint(DOOR, "scores")
    for payload in (
        b"\xff{",
        b'{"passage":"x","phase":1,"claimed":"p3"}',
        b'{"passage":"x","phase":2,"scores":{"p3":NaN}}',
    ):
        door.publish(topic, payload)
    door.publish(TOPICS.checkpoint("p3", "scores"), b'{"passage":"x","phase":2}')
    assert tap(door, 3)["answer"] == "clear"
    assert sum(batches.totals(door.ship.db)["messages_dropped"].values()) == 4


def test_passages_are_deleted_with_the_contacts_of_their_time(door):
    tap(door, 3)
    tap(door, 4)
    retention.delete_some(door.ship.db, 0, door.now)
    assert [passage["id"] for passage in passages(door.ship, door.now, 1)] == ["p4"]


def test_a_persons_record_lists_their_passages(door):
    tap(door, 1)
    tap(door, 3)
    (passage,) = [e for e in personal_record(door.ship, "p1")["entries"] if e["by"] == "checkpoint"]
    assert passage["text"].startswith(f"at {DOOR}, ")
    assert passage["text"].endswith(": refer (on the list)")


def test_a_bare_undo_takes_back_the_persons_last_change_and_not_the_gangways(door):
    door.do(SetGangway(node=DOOR, direction="out"))
    door.do(OrderPeople(kind="quarantine", people=["p4"]))
    tap(door, 3)
    door.gateway.checkpoints.tend(door.now)
    door.do(Undo())
    assert tap(door, 4)["answer"] == "clear"
    assert len(History.of(door.ship, door.now // DAY_S + 1).aboard) == PEOPLE - 1


def test_a_checkpoint_that_floods_is_cut_off_and_soon_heard_again(door):
    for _ in range(2000):
        door.publish(TOPICS.checkpoint(DOOR, "scores"), b'{"passage":"x","phase":2}')
    assert len(door.answers()) == 200
    assert tap(door, 3)["answer"] == "clear"


def test_a_gangway_keeps_who_is_aboard(door):
    def cross(*people):
        door.now += 700
        for n in people:
            tap(door, n)
        door.gateway.checkpoints.tend(door.now)

    def absent(day):
        history = History.of(door.ship, first + day)
        return sorted(code for p, code in history.people.codes.items() if p not in history.aboard)

    first = door.now // DAY_S
    door.do(SetGangway(node=DOOR, direction="both"))
    cross(1, 3, 4, 5)  # the first is referred, and what became of them is for the watch to record
    assert (absent(0), absent(1)) == ([], ["p3", "p4", "p5"])
    cross(3)
    door.now += 2 * DAY_S
    cross(4)
    assert (absent(1), absent(2)) == (["p4", "p5"], ["p5"])
    assert [p["direction"] for p in passages(door.ship, door.now, 7) if p["id"] == "p4"] == [
        "in",
        "out",
    ]
    door.do(SetGangway(node=DOOR, direction="in"))
    cross(4, 5)
    assert absent(3) == []


def test_a_grade_reaches_inference_and_the_list_and_the_correction_holds_steady(door):
    def reliability():
        counts = Counts(History.at(door.ship, door.now), door.ship.profile(None))
        return ShipEvidence(counts).evidence.reliability

    assert (reliability() == 1).all()
    offsets, rng = np.array([16.0] + [0] * 13), np.random.default_rng(0)
    tap_in_turn(door, offsets, rng)
    nodes = {node["node"]: node for node in list_nodes(door.ship, door.now)}
    assert [name for name, node in nodes.items() if node["replace"]] == ["p0"]
    assert (nodes["p0"]["grade"], nodes["p20"]["grade"], nodes[DOOR]["grade"]) == ("E", "F", None)
    assert (reliability()[0], reliability()[20], reliability()[1:14].min() >= 0.6) == (0, 1, True)
    door.now += 700
    assert said(tap(door, 0)) == ("unknown", "the badge needs replacing")
    sent = node_orders.settings(door.ship.db)
    [(_, values)] = sent.values()
    assert values["signal_trim_db"] == pytest.approx(16, abs=3)
    door.restart_nodes()
    for _ in range(2):
        tap_in_turn(door, offsets, rng)
    [(_, values)] = node_orders.settings(door.ship.db).values()
    assert values["signal_trim_db"] == pytest.approx(16, abs=3)


def test_faulty_badges_are_found_and_their_minutes_improve():
    found = trial(500, 120)
    assert (found.found >= 0.9 * found.faulty, found.false_flags <= 0.02 * found.sound) == (
        True,
        True,
    )
    assert found.faulty_error[1] < 0.75 * found.faulty_error[0]
    assert found.fleet_error[1] < found.fleet_error[0]


def test_the_benchmarks_agree_with_their_peers():
    assert len([*watchlist.detectors(200), *watchlist.decisions(30, 6)]) == 4


def test_a_checkpoint_is_set_up_from_the_command_line(tmp_path):
    office = Office(tmp_path / "ship")
    np.savetxt(tmp_path / "trial.txt", watchlist.made_up_scores(30, 0))
    office.run(
        "badge enrol brow --role checkpoint", "badge enrol b", "checkpoint gangway brow both"
    )
    office.run(f"checkpoint calibrate brow {tmp_path}/trial.txt")
    assert office.json("checkpoint") == {
        "checkpoints": [
            {"checkpoint": "brow", "place": None, "gangway": "both", "has_matcher": True}
        ],
        "breaches": [],
    }
    assert "not a checkpoint" in office.refusal("checkpoint gangway b in")
