import random

import pytest

from harness import DAY, START, TOPICS, Worn, listen, meet
from pratique_core import records
from pratique_gateway.actions.badges import Assign
from pratique_gateway.actions.crew import SetClock
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.nodes.pairs import day_totals
from pratique_gateway.store import resolved

HOUR = 3600


@pytest.fixture
def a():
    return Worn("a", booted=START - 1234).learn_time(START)


@pytest.fixture
def b():
    return Worn("b", booted=START - 77_777).learn_time(START)


def minutes_by_day(bench):
    db = bench.ship.db
    return {day - DAY: day_totals(db, day)[1].sum() / 60 for day in resolved.pair_days(db)}


def test_a_contact_that_both_sides_record_counts_once(bench, a, b):
    meet(a, b, START + HOUR, 45)
    bench.upload(a, b)
    assert (bench.minutes("ann"), bench.minutes("bob")) == ({"bob": 45}, {"ann": 45})
    assert bench.totals()["records_held"] == 0


def test_a_fleet_that_comes_at_once_is_not_held_from_step_to_step(bench, a, b, monkeypatch):
    monkeypatch.setattr("pratique_gateway.nodes.resolver.BATCHES_PER_STEP", 1)
    listen(a, b, START + HOUR, 45)
    for badge in (a, b):
        for batch in badge.take_batches():
            bench.gateway.receive(TOPICS.node(badge.name, "records"), batch, bench.now)
    bench.gateway.commit(bench.now)
    while bench.gateway.derive():
        assert bench.totals()["records_held"] == 0
    assert bench.minutes("ann") == {"bob": 45}


def test_the_side_that_heard_more_is_believed(bench, a, b):
    listen(a, b, START + HOUR, 10)
    listen(b, a, START + HOUR, 30)
    bench.upload(a, b)
    assert bench.minutes("ann") == {"bob": 30}


def test_a_contact_across_midnight_is_split_there(bench, a, b):
    meet(a, b, START + DAY_S - 7 * 60, 20)
    bench.upload(a, b)
    assert minutes_by_day(bench) == {0: 7, 1: 13}


def test_an_identifier_is_held_until_its_owner_is_heard_from(bench, a, b):
    listen(a, b, START + HOUR, 25)
    bench.upload(a)
    assert bench.minutes("ann") == {}
    assert bench.totals()["records_held"] > 0
    bench.restart()
    bench.upload(b)
    assert bench.minutes("ann") == {"bob": 25}
    assert bench.totals()["records_held"] == 0


def test_records_made_before_the_time_was_known_land_on_their_day(bench, b):
    a = Worn("a", booted=START + 100)
    listen(a, b, START + DAY_S + HOUR, 12)
    bench.upload(b, a)
    bench.upload(a.learn_time(START + 3 * DAY_S))
    assert minutes_by_day(bench) == {1: 12}


@pytest.mark.parametrize("seed", range(8))
def test_arrival_order_repeats_and_restarts_change_nothing(bench, a, b, seed):
    traffic = []
    for day in range(3):
        meet(a, b, START + day * DAY_S + HOUR, 30 + day)
        traffic += [(worn.name, batch) for worn in (a, b) for batch in worn.take_batches()]
    rng = random.Random(seed)
    for name, batch in rng.sample(traffic * 2, 2 * len(traffic)):
        bench.deliver(name, [batch])
        if rng.random() < 0.3:
            bench.restart()
    assert minutes_by_day(bench) == {0: 30, 1: 31, 2: 32}


@pytest.mark.parametrize("delay", [HOUR, 3 * DAY_S])
def test_a_replayed_identifier_is_no_contact(bench, a, b, delay):
    a.hear(b.advert(START + HOUR), START + HOUR + delay)
    bench.upload(a, b)
    assert bench.minutes("ann") == {}
    if delay == HOUR:
        assert bench.totals()["records_discarded"] == {"replayed identifier": 1}


def test_a_badge_that_reboots_or_is_reflashed_never_repeats_an_identifier(bench, a):
    lives = [
        Worn("b", START + nth * HOUR, installation, boot)
        for nth, (installation, boot) in enumerate(
            [(b"install1", 1), (b"install1", 2), (b"install2", 1)]
        )
    ]
    assert len({life.advert(life.booted) for life in lives}) == 3
    for life in lives:
        listen(a, life.learn_time(life.booted), life.booted, 5)
    bench.upload(a, *lives)
    assert bench.minutes("ann") == {"bob": 15}


@pytest.mark.parametrize("backdated", [False, True])
def test_a_contact_belongs_to_whoever_wore_the_badge_then(bench, a, b, backdated):
    handover = [
        Assign(wearers={"c": None}, since=to_datetime(START)),
        Assign(wearers={"b": "cat"}, confirmed=True, since=to_datetime(START + DAY_S + 5 * HOUR)),
        Assign(wearers={"b": None}, since=to_datetime(START + 2 * DAY_S)),
    ]
    for start, minutes in ((HOUR, 3), (DAY_S + HOUR, 10), (DAY_S + 6 * HOUR, 20), (3 * DAY_S, 40)):
        meet(a, b, START + start, minutes)
    if backdated:
        bench.upload(a, b)
    bench.do(*handover)
    bench.upload(a, b)
    assert bench.minutes("ann") == {"bob": 13, "cat": 20}


def test_setting_the_clock_afterwards_moves_contacts_to_the_ships_day(bench, a, b):
    meet(a, b, START + 23 * HOUR, 10)
    bench.upload(a, b)
    bench.do(SetClock(since=to_datetime(START), utc_offset_s=2 * HOUR))
    bench.deliver("a", [])
    assert minutes_by_day(bench) == {1: 10}


def test_a_drifting_clock_is_followed(bench, b):
    a = Worn("a").learn_time(START)
    a.booted -= 900  # by day 5 its crystal has gained a quarter of an hour
    a.learn_time(START + 5 * DAY_S)
    meet(a, b, START + 6 * DAY_S - 600, 10)
    bench.upload(a, b)
    assert minutes_by_day(bench) == {5: 10}


def test_reports_reach_their_wearer_and_day(bench, a):
    a.node.report_symptoms(START + DAY_S - a.booted, 0b100)
    bench.upload(a)
    assert resolved.reports(bench.ship.db, records.SYMPTOMS).T.tolist() == [
        [1, DAY + 1, START + DAY_S, 4]
    ]


def test_many_small_uploads_leave_few_chunks(bench, a, b):
    for nth in range(60):
        meet(a, b, START + nth * 600, 1)
        bench.upload(a, b)
    assert bench.minutes("ann") == {"bob": 60}
    assert len(resolved.pair_chunks(bench.ship.db, DAY)) <= 2
