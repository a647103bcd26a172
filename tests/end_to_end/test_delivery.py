"""A badge and the gateway through hours and days, on the virtual clock."""

import json
import shutil
from itertools import pairwise
from random import Random

import pytest

from harness import START, TOPICS, node_settings
from pratique_gateway.actions.badges import Assign
from pratique_gateway.actions.change import Actor, NotAllowedError, perform
from pratique_gateway.actions.node_settings import SetNodeSettings
from pratique_gateway.actions.silence import OrderSilence, WithdrawSilence
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.store import batches
from pratique_gateway.views.technician.node_orders import settings_status, silence_status
from pratique_node.config import load_settings
from pratique_tools.simulator.broker import Broker
from pratique_tools.simulator.events import Events
from pratique_tools.simulator.flash import MemoryFlash
from pratique_tools.simulator.stations import GatewayStation, NodeStation

HOUR = 3600
STATE = TOPICS.node("a", "state", "covid19")


class World:
    def __init__(self, bench):
        self.bench, self.events = bench, Events(START + HOUR)
        self.broker = Broker(self.events, Random(0))
        self.broker.log = []
        self.gateway = GatewayStation(bench.ship.folder, self.broker, self.events)
        self.gateway.start()
        self.gateway.refresh()

    def badge(self, name="a", **settings):
        values = node_settings(name, **settings)
        station = NodeStation(values, MemoryFlash(), self.broker, self.events, Random(name))
        station.switch_on()
        self.wait(60)
        return station

    def wait(self, seconds):
        for event in self.events.before(self.events.now + seconds):
            event()

    def do(self, action):
        self.bench.now = self.events.now
        self.bench.do(action)
        self.gateway.refresh()

    def said(self, channel, name="a"):
        return [(t, p) for t, topic, p in self.broker.log if topic == TOPICS.node(name, channel)]

    def heard_since(self, time, name="a"):
        return [t for t, _ in self.said("online", name) if t > time]

    def hail(self):
        state, hail = self.bench.ship.db.execute("SELECT state, hail FROM node_hails").fetchone()
        return {"state": state, **json.loads(hail)}

    def risk(self):
        return json.loads(self.broker.retained[STATE])["probability"]

    def unconfirmed(self):
        return [n["node"] for n in silence_status(self.bench.ship, self.events.now)["unconfirmed"]]

    def configured(self):
        return settings_status(self.bench.ship)[0]["state"]


@pytest.fixture
def world(bench):
    made = World(bench)
    yield made
    made.gateway.stop()


def fall_ill(node, now):
    node.report_symptoms(now, 0xFF)
    node.report_temperature(now, 3900)


def reboot(station):
    station.switch_off()
    station.switch_on()


def test_a_badge_joins_at_jittered_times_and_is_asleep_between_never_lost(world):
    world.badge()
    world.wait(12 * HOUR)
    hails = [(time, json.loads(payload)) for time, payload in world.said("online")]
    assert all(hail["online"] for _, hail in hails)
    waits = [(b[0] - a[0], a[1]["next_report_s"]) for a, b in pairwise(hails) if a[1]["asleep"]]
    assert all(0.75 * HOUR <= wait <= 1.26 * HOUR and abs(wait - told) < 20 for wait, told in waits)
    assert len(set(waits)) > 8
    assert world.hail()["state"] == "asleep"


def test_a_symptom_is_reported_at_once(world):
    badge = world.badge()
    before = world.risk()
    badge.do(fall_ill)
    world.wait(20)
    assert world.risk() > before
    assert (badge.node.outbox.backlog, world.hail()["state"]) == (0, "asleep")


def test_a_change_of_level_is_reported_at_once(world):
    badge = world.badge()
    belief = badge.node.wearer.beliefs["covid19"]
    belief.set_tests([(0, "pcr", True)])
    belief.set_ship(50_000, [])
    time = world.events.now
    world.wait(300)
    assert world.heard_since(time)


def test_a_node_on_mains_stays_and_rejoins_the_wifi_when_pings_go_unanswered(world):
    node = world.badge(mains=True)
    world.wait(3 * HOUR)
    assert world.hail()["state"] == "online"
    assert not any(json.loads(payload)["asleep"] for _, payload in world.said("online"))
    node.set_in_range(False)
    wifi, faults = [], set()
    for _ in range(400):
        world.wait(1)
        wifi.append(node.line.schedule.wants_network(node.uptime))
        faults.add(node.line.fault)
    assert [now for before, now in pairwise(wifi) if before != now][:2] == [False, True]
    assert any("did not answer the ping" in fault for fault in faults)
    assert world.hail()["state"] == "lost"
    node.set_in_range(True)
    world.wait(900)
    assert world.hail()["state"] == "online"


def test_out_of_range_a_badge_keeps_its_wifi_mostly_off_and_says_why(world):
    badge = world.badge()
    badge.set_in_range(False)
    badge.do(fall_ill)
    on = 0
    for _ in range(0, 6 * HOUR, 15):
        world.wait(15)
        on += 15 * badge.line.schedule.wants_network(badge.uptime)
    assert 0 < on < 0.06 * 6 * HOUR
    assert "no route" in badge.line.fault


@pytest.mark.parametrize("order", ["nbg", "ngb", "bng", "gnb"])
def test_after_a_blackout_node_broker_and_gateway_may_start_in_any_order(world, order):
    world.gateway.stop()
    world.broker.crash()
    badge = world.badge()
    badge.do(fall_ill)
    badge.switch_off()

    def start_broker():
        world.broker.is_up = True
        if world.gateway.ship:
            world.gateway.start()

    for letter in order:
        {"n": badge.switch_on, "b": start_broker, "g": world.gateway.start}[letter]()
        world.wait(200)
    world.wait(HOUR)
    assert world.bench.totals()["records_stored"] >= 3
    assert world.hail()["backlog"] == 0


def test_a_gateway_that_is_away_for_over_1000_messages_misses_no_record(world):
    badge = world.badge()
    world.gateway.stop()
    for _ in range(1100):
        badge.do(lambda node, now: node.report_symptoms(now, 1))
        world.wait(60)
    assert len(world.said("online")) > 1000
    world.gateway.start()
    world.wait(HOUR)
    stored = b"".join(row[-1] for row in batches.everything(world.bench.ship.db))
    assert stored[::20].count(2) == 1100


def test_a_restored_gateway_gets_back_what_it_had_acknowledged(world, tmp_path):
    badge, db = world.badge(), world.bench.ship.db
    db.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
    badge.do(fall_ill)
    world.wait(60)
    before = {row[-1] for row in batches.everything(db)}
    world.gateway.stop()
    db.close()
    shutil.copy(tmp_path / "backup.db", world.bench.ship.folder / "pratique.db")
    world.gateway.start()
    db = world.gateway.ship.db
    badge.do(fall_ill)
    world.wait(60)
    assert [gap.length for gap in batches.gaps(db)] == [2]
    batches.ask_for_resend(db)
    world.wait(2 * HOUR)
    assert before <= {row[-1] for row in batches.everything(db)}
    assert (list(batches.gaps(db)), batches.count_conflicts(db)) == ([], 0)


def test_belief_and_model_survive_a_reboot_out_of_range(world):
    badge = world.badge()
    badge.do(fall_ill)
    world.wait(2 * DAY_S)
    state = badge.node.wearer.state("covid19")
    badge.set_in_range(False)
    reboot(badge)
    assert badge.node.wearer.state("covid19") == state
    assert state["probability"] > 0


def test_days_spent_switched_off_age_the_belief(world):
    badge = world.badge()
    badge.do(fall_ill)
    world.wait(60)
    ill = world.risk()
    badge.switch_off()
    world.wait(40 * DAY_S)
    badge.switch_on()
    world.wait(60)
    assert world.risk() < ill / 5


def test_the_model_is_fetched_once_and_a_bad_one_leaves_the_old_in_place(world):
    badge = world.badge()
    model, fetched = badge.flash.files["model-covid19"], []
    reboot(badge)
    fetch = badge.line.uplink.client.fetch
    badge.line.uplink.client.fetch = lambda *a: fetched.append(fetch(*a))
    world.wait(3 * HOUR)
    assert not fetched
    topic = TOPICS.node("a", "belief", "covid19")
    briefing = json.loads(world.broker.retained[topic]) | {"model": "another"}
    world.broker.publish(topic, json.dumps(briefing).encode(), True)
    world.broker.publish(TOPICS.node("a", "model", "covid19"), model[:-4] + b"rust", True)
    world.wait(2 * HOUR)
    assert fetched
    assert world.hail()["refused"] > 0
    assert badge.flash.files["model-covid19"] == model
    assert "covid19" in badge.node.wearer.beliefs


@pytest.mark.parametrize("heir", ["bob", None])
def test_the_next_wearer_inherits_nothing_on_the_badge_or_the_broker(world, heir):
    badge = world.badge()
    well = world.risk()
    badge.do(fall_ill)
    world.wait(60)
    assert b"3900" in badge.flash.files["wearer"]
    badge.switch_off()
    world.do(Assign(wearers={"b": None, "a": heir}, confirmed=True))
    assert STATE not in world.broker.retained
    badge.switch_on()
    world.wait(60)
    assert b"3900" not in badge.flash.files["wearer"]
    assert world.risk() == well if heir else STATE not in world.broker.retained


def test_a_state_left_on_the_broker_while_the_gateway_was_away_is_cleared(world):
    world.badge().switch_off()
    world.gateway.stop()
    world.bench.now = world.events.now
    world.bench.do(Assign(wearers={"a": None}))
    world.gateway.start()
    world.gateway.refresh()
    assert STATE not in world.broker.retained


def test_silence_is_confirmed_kept_and_only_lengthened_by_reboots(world):
    badge, bay = world.badge(), world.badge("b", mains=True)
    world.do(OrderSilence(hours=10))
    until = world.events.now + 10 * HOUR
    world.wait(30)
    assert world.unconfirmed() == ["a", "c"]
    world.wait(2 * HOUR)
    assert world.unconfirmed() == ["c"]
    quiet = world.events.now
    for _ in range(5):
        badge.do(fall_ill)
        world.wait(1000)
        reboot(badge)
        assert badge.line.schedule.is_silent(badge.uptime)
    assert bay.line.schedule.is_silent(bay.uptime)
    world.wait(12 * HOUR)
    assert until < world.heard_since(quiet)[0] < until + 2 * HOUR
    assert until < world.heard_since(quiet, "b")[0] < until + 600
    assert world.hail()["backlog"] == 0


def test_silence_ordered_ahead_begins_on_time_unless_it_is_withdrawn(world):
    badge, since = world.badge(), world.events.now + 4 * HOUR
    world.do(OrderSilence(hours=1, since=to_datetime(since)))
    world.wait(4 * HOUR - 60)
    assert "a" not in world.unconfirmed()
    assert not badge.line.schedule.is_silent(badge.uptime)
    assert badge.line.schedule.is_silent(badge.uptime + 60)
    world.do(OrderSilence(hours=1, since=to_datetime(since + 8 * HOUR)))
    world.wait(4 * HOUR)
    assert "a" not in world.unconfirmed()
    world.do(WithdrawSilence())
    world.wait(4 * HOUR + 600)
    assert not badge.line.schedule.is_silent(badge.uptime)


def test_a_silence_that_cannot_be_saved_is_kept_but_not_confirmed(world):
    badge = world.badge(mains=True)
    badge.flash.blocks = 0
    world.do(OrderSilence(hours=1))
    world.wait(300)
    assert badge.line.schedule.is_silent(badge.uptime)
    assert "a" in world.unconfirmed()


def test_only_the_bridge_orders_silence(bench):
    with pytest.raises(NotAllowedError):
        perform(bench.ship, [OrderSilence(hours=1)], Actor("doc", ("medical",)), bench.now)


@pytest.mark.parametrize("mains", [False, True])
def test_settings_take_effect_and_one_that_cuts_the_node_off_is_rolled_back(world, mains):
    badge = world.badge(mains=mains)
    world.do(SetNodeSettings(nodes=["a"], values={"report_period_s": 600}))
    assert world.configured() == "waiting"
    world.wait(2 * HOUR)
    assert (world.configured(), badge.node.settings.report_period_s) == ("in force", 600)
    world.do(SetNodeSettings(nodes=["a"], values={"broker_port": 1}))
    world.wait(900)
    assert badge.node.settings.broker_port == 1
    world.wait(HOUR)
    assert (world.configured(), badge.node.settings.report_period_s) == ("rolled back", 600)
    world.do(SetNodeSettings(nodes=["a"], values={"signal_offset_db": 3}))
    world.wait(HOUR)
    assert (world.configured(), badge.node.settings.broker_port) == ("in force", 1883)


def test_settings_that_keep_a_node_from_starting_are_given_up(world):
    badge = world.badge(mains=True)
    badge.line.uplink.config.offer(9, {"scan_period_s": 5})
    periods = [load_settings(badge.flash, badge.values).scan_period_s for _ in range(5)]
    assert periods == [5, 5, 5, 20, 20]


@pytest.mark.parametrize("values", [{"secret": "00"}, {"broker_port": "1"}, {"mains": 1}, []])
def test_a_node_checks_settings_for_itself(world, values):
    badge = world.badge(mains=True)
    config = json.dumps({"version": 9, "values": values}).encode()
    world.broker.publish(TOPICS.node("a", "config"), config)
    world.wait(60)
    assert (badge.line.uplink.refused, badge.node.outbox.boot) == (1, 1)
