"""Boots that never learned the time, and nodes that lie about it."""

import random
import struct
from itertools import permutations

import pytest

from harness import DAY, START, Worn, listen, meet
from pratique_core import records
from pratique_gateway.actions.badges import Assign
from pratique_gateway.actions.crew import SetClock
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.counts.coverage import coverage, day_summary, undated_records
from pratique_gateway.history.records import Records
from pratique_gateway.nodes import directory, resolver
from pratique_gateway.nodes.pairs import day_totals
from pratique_gateway.store import alerts, resolved
from pratique_gateway.views.sick_bay.timeline import personal_record

HOUR = 3600
COUGH = 0b100


def minutes_by_day(bench):
    db = bench.ship.db
    return {day - DAY: day_totals(db, day)[1].sum() / 60 for day in resolved.pair_days(db)}


def symptoms(bench):
    return [
        (who, day - DAY)
        for who, day in Records.current(bench.ship).symptoms["person", "day"].rows()
    ]


def undated(bench):
    return day_summary(bench.ship, DAY)["undated_reports"]


def from_the_badge(bench, code):
    return [e["text"] for e in personal_record(bench.ship, code)["entries"] if e["by"] == "badge"]


def cough(worn, time):
    worn.node.report_symptoms(time - worn.booted, COUGH)
    return worn


def life(boot, booted):
    """A boot of ann's badge that learned the time."""
    return Worn("a", booted, boot=boot).learn_time(booted)


def forged(*fields, first=0, boot=1):
    """Each is kind, amount, uptime and subject."""
    body = b"".join(
        struct.pack(
            records.RECORD_FORMAT, kind, 0, amount, 0, 0, uptime, struct.pack("<q", subject)
        )
        for kind, amount, uptime, subject in fields
    )
    return records.pack_batch(b"install1", boot, first, body)


@pytest.fixture
def lost():
    return Worn("a", booted=START + 2 * DAY_S + 777)


@pytest.fixture
def b():
    return Worn("b", booted=START - 77_777).learn_time(START)


@pytest.mark.parametrize("first", ["a", "b"])
@pytest.mark.parametrize("hearer", ["a", "b"])
def test_one_meeting_dates_a_boot_whoever_heard_and_whoever_came_first(
    bench, lost, b, hearer, first
):
    listen(*((lost, b) if hearer == "a" else (b, lost)), START + 3 * DAY_S + HOUR, 12)
    cough(lost, START + 4 * DAY_S + HOUR)
    for worn in (lost, b) if first == "a" else (b, lost):
        bench.upload(worn)
        bench.restart()
    assert (minutes_by_day(bench), symptoms(bench)) == ({3: 12}, [(1, 4)])
    assert (bench.totals()["records_held"], undated(bench)) == (0, [])


def test_a_replay_beside_a_true_sighting_does_not_misdate_a_boot(bench, lost, b):
    listen(lost, b, START + 3 * DAY_S + HOUR, 1)
    for nth in range(5):
        lost.hear(b.advert(START + 3 * DAY_S + 600 * nth), START + 3 * DAY_S + 23 * HOUR)
    cough(lost, START + 4 * DAY_S + HOUR)
    bench.upload(b, lost)
    assert (minutes_by_day(bench), symptoms(bench)) == ({3: 1}, [(1, 4)])


def test_the_boots_before_and_after_pin_a_day_in_any_order(bench):
    for nth, order in enumerate(permutations(range(3))):
        noon, boot = START + (1 + nth) * DAY_S + 12 * HOUR, 10 * nth
        between = cough(Worn("a", noon, boot=boot + 2), noon + HOUR)
        lives = [life(boot + 1, noon - 5 * HOUR), between, life(boot + 3, noon + 6 * HOUR)]
        bench.upload(*(lives[which] for which in order))
        assert (symptoms(bench)[-1], undated(bench)) == ((1, 1 + nth), [])


def test_what_may_lie_on_either_side_of_midnight_is_undated_and_never_guessed(bench):
    evening = START + DAY_S + 20 * HOUR
    between = cough(Worn("a", evening, boot=2), evening + HOUR)
    between.hear(b"a phone", evening + HOUR)
    bench.upload(life(1, evening - HOUR), between, life(3, evening + 12 * HOUR))
    assert (undated_records(bench.ship), len(coverage(bench.ship, DAY, DAY + 10).day)) == (2, 0)
    assert undated(bench) == [{"ids": ["ann"], "at_or_before": "2026-01-03 08:01", "text": "cough"}]
    bench.do(SetClock(since=to_datetime(START), utc_offset_s=-10 * HOUR))
    bench.deliver("a", [])
    assert (undated_records(bench.ship), coverage(bench.ship, DAY, DAY + 10).day) == (0, [DAY + 1])


def test_an_undated_symptom_is_shown_at_once_and_moves_when_the_time_is_learned(bench, lost):
    bench.upload(cough(lost, START + 3 * DAY_S + HOUR))
    assert (symptoms(bench), undated(bench)[0]["at_or_before"]) == ([(1, 10)], "2026-01-11 00:00")
    assert from_the_badge(bench, "ann") == ["cough (at or before 2026-01-11 00:00)"]
    bench.upload(lost.learn_time(START + 9 * DAY_S))
    assert (symptoms(bench), undated(bench)) == ([(1, 3)], [])
    assert from_the_badge(bench, "ann") == ["cough"]


def test_an_undated_symptom_of_a_badge_that_changed_hands_is_pinned_on_nobody(bench, lost):
    bench.do(
        Assign(
            wearers={"c": None, "a": "cat"}, confirmed=True, since=to_datetime(START + 5 * DAY_S)
        )
    )
    bench.upload(cough(lost, START + 3 * DAY_S))
    assert (symptoms(bench), undated(bench)[0]["ids"]) == ([], ["ann", "cat"])
    assert "another wearer" in from_the_badge(bench, "cat")[0]
    assert [alert.kind for alert in alerts.unpublished(bench.ship.db)] == ["undated_report"]


@pytest.mark.parametrize("seed", range(6))
def test_arrival_order_and_restarts_do_not_change_what_is_dated(bench, lost, b, seed):
    c, traffic = Worn("c", booted=START + 5), []
    for day in (3, 4):
        meet(lost, b, START + day * DAY_S + HOUR, 20)
        meet(c, b, START + day * DAY_S + 2 * HOUR, 5)
        meet(lost, c, START + day * DAY_S + 3 * HOUR, day)
        cough(c, START + day * DAY_S + 4 * HOUR)
        traffic += [(worn.name, batch) for worn in (lost, b, c) for batch in worn.take_batches()]
    rng = random.Random(seed)
    for name, batch in rng.sample(traffic, len(traffic)):
        bench.deliver(name, [batch])
        if rng.random() < 0.3:
            bench.restart()
    assert (minutes_by_day(bench), sorted(symptoms(bench))) == ({3: 28, 4: 29}, [(3, 3), (3, 4)])
    assert bench.totals()["records_held"] == 0


def test_nothing_is_held_for_ever_and_an_undated_symptom_stays(bench, lost, b):
    stranger = Worn("never enrolled")
    listen(b, stranger, START + HOUR, 1)
    bench.upload(b, cough(lost, START + 3 * DAY_S))
    bench.now += 15 * DAY_S
    bench.upload(Worn("c", bench.now).learn_time(bench.now))
    totals = bench.totals()
    assert totals["records_discarded"] == {"never dated": 1, "unknown identifier": 1}
    assert (totals["records_held"], undated_records(bench.ship), len(undated(bench))) == (0, 1, 1)


def test_one_node_cannot_fill_the_hold(bench, b, monkeypatch):
    monkeypatch.setattr(resolver, "HELD_BATCHES_PER_NODE", 8)
    listen(b, Worn("c"), START + HOUR, 1)
    bench.upload(b)
    bench.deliver("a", [forged((records.CONTACT, 20, 5, n), first=n) for n in range(100)])
    assert bench.totals()["records_held"] == 8 + 1


def test_a_node_cannot_make_the_gateway_list_identifiers_for_any_day_it_likes(bench, monkeypatch):
    days, on_air = [], directory._intervals_on_air
    monkeypatch.setattr(
        directory, "_intervals_on_air", lambda day, *more: days.append(day) or on_air(day, *more)
    )
    bench.now = START + 400 * DAY_S
    bench.deliver("a", [forged((records.CLOCK, 0, 0, START))])
    for first in range(1, 800, 40):
        lies = [(records.CONTACT, 20, (first + n) % 400 * DAY_S, 7) for n in range(40)]
        bench.deliver("a", [forged(*lies, first=first)])
    assert sorted(days) == list(range(DAY + 386, DAY + 400))


def test_random_records_never_stop_the_resolver_or_touch_other_peoples_contacts(bench, b):
    c, rng = Worn("c").learn_time(START), random.Random(0)
    for nth in range(120):
        fields = [
            (
                rng.randrange(11),
                rng.choice([1, 600, 3700, 65535]),
                rng.choice([rng.randrange(DAY_S), rng.randrange(2**32)] if nth % 3 else [nth]),
                rng.choice([START + rng.randrange(10 * DAY_S), rng.randrange(-(2**63), 2**63)]),
            )
            for _ in range(3)
        ]
        fields = [f for f in fields if f[0] != records.FOLDED] or [(records.QUIET, 0, 0, 0)]
        bench.deliver("a", [forged(*fields, first=4 * nth, boot=rng.randrange(40))])
    meet(b, c, START + HOUR, 30)
    bench.upload(b, c)
    assert bench.minutes("bob") == {"cat": 30}
    assert day_summary(bench.ship, DAY)["people"][-1]["share"] >= 1800 / DAY_S
