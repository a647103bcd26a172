"""Coverage, strangers and bay sensors, from the node's radio to the gateway's figures."""

import random
import struct

import pytest

from harness import DAY, START, Worn, listen, meet, node_settings
from office import Office
from pratique_core import records
from pratique_core.adverts import CrewKey
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.crew import SetClock
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.counts.compartments import bay_briefings, compartments, presence
from pratique_gateway.counts.coverage import coverage, folded
from pratique_gateway.store import resolved
from pratique_node.wearer import Briefing

HOUR = 3600
NOON = START + 12 * HOUR


def worn(name, **settings):
    return Worn(name, **settings).learn_time(START)


def table(columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))


def hours_covered(bench):
    found = coverage(bench.ship, DAY, DAY + 9)
    return {(who, day - DAY): round(24 * share, 2) for who, day, share in table(found)}


def hear_phones(badge, start, hours, every_s=60):
    for time in range(start, start + hours * HOUR, every_s):
        badge.node.tick(time - badge.booted)
        badge.hear(b"\x02\x01\x06", time)


def hang(bench, name, compartment):
    secret = bytes.fromhex(node_settings(name)["secret"])
    now, bench.now = bench.now, START
    bench.do(Enrol(node=name, secret=secret, role="bay"), Assign(compartments={name: compartment}))
    bench.now = now
    return worn(name, role="bay")


def test_a_day_is_covered_only_while_the_radio_is_seen_to_work(bench):
    a = worn("a")
    hear_phones(a, START, 6, every_s=20)
    hear_phones(a, START + 8 * HOUR, 2, every_s=20)  # after two deaf hours
    for flag, start in (("is_paused", 10), ("is_silent", 12)):
        setattr(a.node, flag, True)
        hear_phones(a, START + start * HOUR, 2)
        setattr(a.node, flag, False)
    hear_phones(a, START + 23 * HOUR, 4, every_s=20)
    bench.upload(a)
    assert hours_covered(bench) == {(1, 0): 9, (1, 1): 3}


def test_a_whole_day_takes_few_records_and_covers_a_day_of_any_length(bench):
    bench.do(SetClock(since=to_datetime(NOON), utc_offset_s=2 * HOUR))
    a = worn("a")
    hear_phones(a, START, 22, every_s=100)
    bench.upload(a)
    assert bench.totals()["records_stored"] <= 1 + 22
    assert coverage(bench.ship, DAY, DAY).share == pytest.approx([1], abs=0.002)


def test_coverage_follows_a_backdated_handover(bench):
    a = worn("a")
    hear_phones(a, START, 4, every_s=20)
    bench.upload(a)
    bench.do(
        Assign(wearers={"c": None, "a": "cat"}, confirmed=True, since=to_datetime(START + HOUR))
    )
    bench.deliver("a", [])
    assert hours_covered(bench) == {(1, 0): 1, (3, 0): 3}


def test_folded_minutes_are_reported_by_person_and_day(bench):
    bench.upload(worn("a"))
    body = b"".join(
        struct.pack(records.RECORD_FORMAT, records.FOLDED, 0, 10, 30, 0, uptime, b"\x01")
        for uptime in (HOUR, 2 * HOUR, DAY_S + HOUR)
    )
    bench.deliver("a", [records.pack_batch(b"install1", 1, 1, body)])
    assert table(folded(bench.ship, DAY, DAY + 1)) == [(1, DAY, 21), (1, DAY + 1, 10.5)]


def flood(bench, key):
    """Ann meets bob for 20 minutes among 400 new identifiers in each scan."""
    a, b, rng = worn("a", crew_key="ours"), worn("b", crew_key="ours"), random.Random(0)
    crowd = CrewKey(key)
    for time in range(NOON, NOON + 1200, 20):
        for _ in range(400):
            a.hear(crowd.build_advert(rng.randbytes(16), 0, False), time, -40)
        a.hear(b.advert(time), time)
    bench.upload(b, a)
    return bench.totals()["records_stored"], coverage(bench.ship, DAY, DAY).share.sum() * 1440


def test_a_crowd_that_imitates_badges_takes_no_room_at_all(bench):
    stored, minutes_covered = flood(bench, b"test")  # knowing the ship's name does not help
    assert (bench.minutes("ann"), stored, minutes_covered) == ({"bob": 20}, 5, pytest.approx(20))


def test_a_crowd_with_the_ships_key_cannot_flood_the_outbox_and_shows_as_missing_coverage(bench):
    stored, minutes_covered = flood(bench, b"ours")
    assert stored <= 2 * 2 * 256
    assert minutes_covered < 2


def test_calibration_makes_unlike_models_agree(bench):
    loud, keen = worn("a", tx_power_dbm=9), worn("b", signal_offset_db=-5)
    keen.hear(loud.advert(NOON), NOON, -89 + 9 + 5)
    loud.hear(keen.advert(NOON + DAY_S), NOON + DAY_S, -89)
    bench.upload(loud, keen)
    assert bench.minutes("ann") == {"bob": 2 * 10 / 60}


def test_a_bay_sensor_is_presence_and_never_a_contact(bench):
    a, b, bay, other = worn("a"), worn("b"), hang(bench, "m", "mess"), hang(bench, "g", "galley")
    meet(a, bay, NOON, 30)
    meet(bay, other, NOON + HOUR, 10)
    for time in range(NOON, NOON + 600, 20):
        b.hear(other.advert(time), time, -100)
    bench.upload(a, b, bay, other)
    found = table(presence(bench.ship, DAY, DAY))
    assert found == [(1, "mess", DAY, 30), (2, "galley", DAY, 10)]
    assert (resolved.pair_days(bench.ship.db), bench.totals()["records_discarded"]) == ([], {})


def test_two_sensors_in_one_compartment_do_not_double_the_time(bench):
    a, fore, aft = worn("a"), hang(bench, "f", "mess"), hang(bench, "g", "mess")
    for nth in range(30):
        listen(fore, a, NOON + 600 * nth, 2)
        listen(aft, a, NOON + 600 * nth, 1)
        bench.upload(a, fore, aft)
    assert table(presence(bench.ship, DAY, DAY)) == [(1, "mess", DAY, 60)]
    assert len(resolved.pair_chunks(bench.ship.db, DAY, "presence_chunks")) <= 2


def watch(bay, start, badges, ppm):
    bay.node.tick(start - bay.booted)
    for time in range(start, start + 600, 20):
        bay.node.report_co2(time - bay.booted, ppm)
        for badge in badges:
            bay.hear(badge.advert(time), time)
    bay.node.tick(start + 600 - bay.booted)


@pytest.mark.parametrize(("ppm", "air", "level"), [(700, "good", "raised"), (1600, "poor", "high")])
def test_sensor_and_gateway_agree_on_a_compartments_state(bench, ppm, air, level):
    bay, crew = hang(bench, "m", "mess"), [Worn(name, START - 250) for name in "abc"]
    briefing = bay_briefings(bench.ship, "covid19", 0.01, NOON)["m"]
    bay.node.wearer.brief("covid19", Briefing(briefing | {"time": NOON}))
    watch(bay, NOON, crew, ppm)
    bench.upload(bay, *(badge.learn_time(START) for badge in crew))
    [mess], state = compartments(bench.ship, 0.01, NOON + HOUR), bay.node.wearer.state("covid19")
    assert (mess.occupancy, mess.co2_ppm, mess.air, mess.level) == (3, ppm, air, level)
    assert (mess.probability, mess.visitors) == (pytest.approx(1 - 0.99**3), 3)
    assert all(state[key] == getattr(mess, key) for key in ("probability", "level", "air"))


def test_a_sensor_that_is_deaf_or_unheard_never_calls_its_compartment_empty(bench):
    bay = hang(bench, "m", "mess")
    watch(bay, NOON, [worn("a")], 900)
    watch(bay, NOON + 600, [], 850)
    bench.upload(bay)
    [deaf], [unheard] = (compartments(bench.ship, 0.01, NOON + h * HOUR) for h in (1, 4))
    assert (deaf.sensors_heard, deaf.occupancy, deaf.level, deaf.co2_ppm) == (1, None, None, 850)
    assert (unheard.sensors_heard, unheard.co2_ppm, unheard.peak_co2_ppm) == (0, None, 900)


def test_each_role_refuses_the_others_readings():
    with pytest.raises(ValueError, match="only a bay sensor"):
        worn("a").node.report_co2(0, 800)
    with pytest.raises(ValueError, match="no wearer"):
        worn("m", role="bay").node.report_symptoms(0, 1)
    with pytest.raises(ValueError, match="room's air"):
        worn("m", role="bay").node.report_co2(0, 0)


def test_the_commands_show_what_is_unknown_as_unknown(bench, tmp_path):
    office = Office(tmp_path / "empty")
    assert (office.json("compartments"), office.json("coverage")["mean_share"]) == ([], None)
    a, lost = worn("a"), Worn("b")
    hear_phones(a, START, 6, every_s=20)
    lost.node.report_symptoms(5, 1)
    bench.upload(a, lost, hang(bench, "m", "mess"))
    office.folder = bench.ship.folder
    shown = office.json("coverage --on 2026-01-01")
    assert [(p["id"], p["share"]) for p in shown["people"]] == [
        ("bob", 0),
        ("cat", 0),
        ("ann", 0.25),
    ]
    assert shown["undated_reports"][0]["ids"] == ["bob"]
    assert office.json("compartments")[0]["occupancy"] is None
