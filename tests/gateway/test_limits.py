"""Input past a limit is refused in words, and one bad node harms nobody else."""

import itertools
import json
import random
import sqlite3
import struct

import pytest
from xlsxwriter import Workbook

from harness import START, TOPICS, Bench, Worn, meet
from pratique_core import records
from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.status import status
from pratique_gateway.disease.profile import load_profile
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.files.tables import open_table
from pratique_gateway.link.messages import MAX_JSON_BYTES
from pratique_gateway.link.outbound import Outbound
from pratique_gateway.nodes.allowance import REPORTS_A_DAY
from pratique_gateway.ship import Ship, read_settings
from pratique_gateway.store import alerts, resolved
from pratique_tools.flashing.boards import load_board

EVERY_SYMPTOM = 2 ** len(records.SYMPTOM_NAMES) - 1


@pytest.mark.parametrize("read", [read_settings, load_profile, lambda path: load_board(str(path))])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[\n" * 10_000, "nested too deeply"),
        ("a" + ".a" * 1000 + " = 1", "a line of more than 2,000 letters"),
        ("#\n" * 32_001, "more than 64 KB"),
        ("a = ", "is not TOML"),
    ],
    ids=["deep", "dotted", "big", "broken"],
)
def test_toml_past_a_limit_is_refused(tmp_path, read, text, cause):
    (tmp_path / "file.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "file.toml")


def test_a_value_in_a_sheets_far_corner_is_refused_and_mere_formatting_is_not(tmp_path):
    def read(corner):
        with Workbook(path := tmp_path / "crew.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["id", "ann"])
            sheet.write("XFD1048576", corner, book.add_format({"bold": True}))
        with open_table(path, lambda heading: heading == "id") as table:
            return table.read().cells["id"].to_list()

    assert read(None) == ["ann"]
    with pytest.raises(InputError, match="spans more than 10,000,000 cells"):
        read("stray")


def test_an_old_sqlite_is_named_and_the_database_is_not_called_damaged(bench, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UnavailableError, match=r"needs 3\.38 or later"):
        Ship(bench.ship.folder)


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b" " * MAX_JSON_BYTES + b"{}", "message is too long"),
        (b'{"online":true,"x":' + b"[" * 490 + b"]" * 490 + b"}", "malformed JSON message"),
    ],
    ids=["long", "deep"],
)
def test_a_message_past_a_limit_is_counted_and_dropped(bench, payload, reason):
    assert bench.deliver("a", [payload], "online") == []
    assert bench.totals()["messages_dropped"] == {reason: 1}


def test_a_disease_too_big_for_a_badge_does_not_stop_the_gateway(bench, monkeypatch, caplog):
    monkeypatch.setattr("pratique_gateway.disease.badge_network.BADGE_RAM_BYTES", 1000)
    sent = {topic: payload for topic, payload, _ in Outbound(bench.ship).refresh(bench.now)}
    assert sent[TOPICS.node("a", "model", "covid19")] == b""
    assert json.loads(sent[TOPICS.node("a", "belief", "covid19")])["model"] == ""
    assert "a badge has 1,000" in caplog.text


def level(bench):
    ship = bench.ship
    return status(ship, ship.profiles["generic"], bench.now // DAY_S, bench.now)["warning_level"]


def test_one_lying_node_neither_raises_the_level_nor_buries_the_gateway(tmp_path):
    bench = Bench(tmp_path / "ship", "generic")  # for which symptoms alone make a case
    a, b, c = (Worn(name).learn_time(START) for name in "abc")
    meet(b, c, bench.now - 3600, 5)
    bench.upload(a, b, c)
    assert level(bench) == "low"

    rng, firsts = random.Random(1), itertools.count(1, 64)

    def lies(kind, amount, subject=bytes(8)):
        body = b"".join(
            struct.pack(records.RECORD_FORMAT, kind, 0, amount, 600, 0, uptime, subject)
            for uptime in rng.sample(range(10 * DAY_S), 64)
        )
        return records.pack_batch(b"install1", 1, next(firsts), body)

    certain = {"probability": 1, "assignment": 1, "time": bench.now}
    bench.gateway.receive(
        TOPICS.node("a", "state", "generic"), json.dumps(certain).encode(), bench.now
    )
    bench.deliver("a", [lies(records.CONTACT, 600, b.advert(START)[8:16]) for _ in range(50)])
    for _ in range(5):
        ill = [(records.SYMPTOMS, EVERY_SYMPTOM), (records.TEMPERATURE, 4100)] * 100
        bench.deliver("a", [lies(*report) for report in ill])

    filed = sum(resolved.reports(bench.ship.db, kind).shape[1] for kind, _ in ill[:2])
    assert 0 < filed <= REPORTS_A_DAY
    assert level(bench) == "low"
    assert [alert.kind for alert in alerts.unpublished(bench.ship.db)] == ["node_over_limit"]

    # The others are still heard, and true illness does raise it.
    b.node.report_symptoms(bench.now - START, EVERY_SYMPTOM)
    c.node.report_symptoms(bench.now - START, EVERY_SYMPTOM)
    bench.upload(b, c)
    assert level(bench) != "low"
