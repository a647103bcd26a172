import pytest

from harness import DAY, START, Worn, meet
from pratique_gateway.actions.badges import Assign
from pratique_gateway.actions.command import SetPreferences
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.store import batches, imported_contacts, resolved
from pratique_gateway.upkeep.retention import Expiry
from remains import on_disk, telling_records


class Voyage:
    """Ann and Bob meet for ten minutes a day, and Ann has a temperature."""

    def __init__(self, bench):
        self.bench, self.db, self.sent, self.uptime = bench, bench.ship.db, [], 0
        self.a, self.b = (Worn(name).learn_time(START) for name in "ab")
        bench.now = START
        self.expiry = Expiry(bench.ship, lambda: bench.now, lambda: self.uptime)

    def sail(self, days):
        for _ in range(days):
            noon = START + len(self.sent) * DAY_S + DAY_S // 2
            meet(self.a, self.b, noon, 10)
            self.a.node.report_temperature(noon + 900 - START, 3800)
            self.bench.now = noon + 3600
            self.sent.append(self.a.take_batches())
            self.bench.deliver("a", self.sent[-1])
            self.bench.upload(self.b)
            self.tend()

    def tend(self):
        for _ in range(12):
            self.expiry.tend()

    def keep(self, days):
        self.bench.do(SetPreferences(values={"contact_days": days}))
        self.tend()

    def days(self):
        return [day - DAY for day in resolved.pair_days(self.db)]

    def temperatures(self):
        return self.db.execute("SELECT count(*) FROM badge_reports").fetchone()[0]


@pytest.fixture
def voyage(bench):
    made = Voyage(bench)
    made.sail(6)
    return made


def test_nothing_goes_until_a_period_is_set_and_then_it_leaves_the_files(voyage, bench):
    imported_contacts.add_layer(voyage.db, 1, DAY, "old-contacts.csv", [memoryview(bytes(12))])
    voyage.keep(0)
    assert voyage.days() == [0, 1, 2, 3, 4, 5]
    voyage.keep(2)
    assert (voyage.days(), voyage.temperatures()) == ([3, 4, 5], 6)
    left = on_disk(bench.ship.folder)
    kept = [{record in left for record in telling_records(sent)} for sent in voyage.sent]
    assert kept == [{False}] * 3 + [{True}] * 3
    assert b"old-contacts" not in left
    voyage.sail(1)
    assert voyage.days() == [4, 5, 6]


def test_what_expired_is_no_gap_and_is_acknowledged_but_not_stored_again(voyage, bench):
    voyage.keep(2)
    before = bench.totals()
    bench.restart()
    for sent in voyage.sent:
        assert len(bench.deliver("a", sent)) == len(sent)
    assert (bench.totals(), list(batches.gaps(voyage.db))) == (before, [])


def test_a_backdated_handover_does_not_cost_the_reports_whose_batches_are_gone(voyage, bench):
    voyage.keep(2)
    bench.do(Assign(wearers={"b": "cat"}, confirmed=True, since=to_datetime(START + 60)))
    bench.deliver("a", [])
    assert (bench.minutes("ann"), voyage.temperatures()) == ({"cat": 30}, 6)


def test_records_are_still_resolved_after_every_batch_has_expired(voyage, bench):
    voyage.keep(1)
    voyage.sent += [[]] * 4
    bench.now += 4 * DAY_S
    voyage.tend()
    assert voyage.days() == []
    voyage.sail(1)
    assert bench.minutes("ann") == {"bob": 10}


def test_a_clock_that_leaps_ahead_deletes_nothing_for_a_day(voyage, bench):
    voyage.keep(30)
    bench.now += 400 * DAY_S
    voyage.tend()
    assert len(voyage.days()) == 6
    voyage.uptime += DAY_S
    voyage.tend()
    assert voyage.days() == []


def test_the_space_is_used_again(voyage):
    def store_a_day():
        for _ in range(3):
            resolved.add_chunk(voyage.db, DAY, bytes(160_000))
        pages = voyage.db.execute("PRAGMA page_count").fetchone()
        voyage.bench.now += 3600
        voyage.tend()
        return pages

    voyage.keep(2)
    assert store_a_day() == store_a_day()
