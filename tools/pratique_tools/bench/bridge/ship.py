"""A large ship some weeks into a voyage, and badges that report to it."""

import time
from ipaddress import IPv4Address
from pathlib import Path

import numpy as np
import polars as pl

from pratique_core.identifiers import INTERVAL_S
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Action, Actor, perform
from pratique_gateway.actions.medical import RecordCase, RecordTest
from pratique_gateway.actions.orders import OrderPeople
from pratique_gateway.broker.settings import BrokerSettings
from pratique_gateway.clock import DAY_S, to_date
from pratique_gateway.imports.options import ImportOptions, Kind
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.views.technician.fleet import node_kit
from pratique_node.node import Node
from pratique_node.outbox import Outbox
from pratique_node.settings import Settings as NodeSettings
from pratique_tools.bench.crew import Crew
from pratique_tools.simulator.flash import MemoryFlash, drain

HOST, DISEASE, BENCH = "127.0.0.1", "norovirus", Actor("bench")
_ILL_DAILY, _TESTED_DAILY = 0.003, 0.02
_UPTIME_S, _HEARD_EACH_INTERVAL = 12 * 3600, 7


def make(folder: Path, people: int, days: int, kept_well: int, rng: np.random.Generator) -> Ship:
    """Person Pn wears badge bn. The first `kept_well` have not been ill."""
    broker = BrokerSettings(listen=IPv4Address(HOST), port=0)
    ship = Ship.create(folder / "ship", Settings(name="bench", diseases=[DISEASE], broker=broker))
    now, crew, ids = (
        int(time.time()),
        Crew(people, rng),
        np.char.add("P", np.arange(people).astype(str)),
    )
    dates = [to_date(now // DAY_S - ago) for ago in range(days, 0, -1)]
    berths = crew.groups["berth"]
    tables: dict[Kind, pl.DataFrame] = {
        "roster": pl.DataFrame({"id": ids, "deck": berths % 8 + 1} | crew.groups),
        "contacts": pl.concat(
            pl.DataFrame({"date": date, "a": ids[met.a], "b": ids[met.b], "minutes": met.minutes})
            for nth, date in enumerate(dates)
            for met in [crew.record(crew.meet(nth))]
        ),
    }
    for kind, table in tables.items():
        table.write_csv(path := folder / f"{kind}.csv")
        import_file(ship, kind, path, ImportOptions(), BENCH, now)
    wearers: dict[str, str | None] = {f"b{n}": code for n, code in enumerate(ids.tolist())}
    actions: list[Action] = [Enrol(node=name) for name in wearers]
    actions.append(Assign(wearers=wearers, since=dates[0]))
    for date in dates:
        ill, tested = (
            rng.choice(ids[kept_well:], max(1, round(share * people)), replace=False).tolist()
            for share in (_ILL_DAILY, _TESTED_DAILY)
        )
        actions.append(RecordCase(people=ill, when=date))
        actions.append(RecordTest(people=tested, result="negative", when=date))
        if date in dates[-3:]:
            actions.append(OrderPeople(people=ill, kind="isolation", when=date))
    perform(ship, actions, BENCH, now)
    return ship


class Badge:
    """The real node, switched on half a day ago."""

    def __init__(self, ship: Ship, number: int) -> None:
        self.kit = node_kit(ship, f"b{number}").settings
        self.authority = str(ship.broker.path / "ca.pem")
        self.node = Node(NodeSettings(self.kit), Outbox(MemoryFlash(), b"install1", 1))
        self._booted = booted = int(time.time()) - _UPTIME_S
        self.node.set_clock(0, booted, booted // DAY_S, (booted // DAY_S + 1) * DAY_S)

    def report(self, symptoms: int) -> list[bytes]:
        self.node.report_symptoms(int(time.time()) - self._booted, symptoms)
        self.node.flush()
        return drain(self.node.outbox)


def hourly_reports(
    badges: list[Badge], rng: np.random.Generator
) -> list[tuple[Badge, list[bytes]]]:
    """Of their contacts with each other since they were switched on."""
    reports = []
    for now in range(0, _UPTIME_S - INTERVAL_S, INTERVAL_S):
        adverts = [badge.node.advert(now) for badge in badges]
        for nth, badge in enumerate(badges):
            for step in rng.choice(len(badges) - 1, _HEARD_EACH_INTERVAL, replace=False).tolist():
                advert = adverts[(nth + step + 1) % len(badges)]
                badge.node.sight(now, advert, len(advert), -70)
            if now and now % 3600 == 0:
                badge.node.flush()
                reports.append((badge, drain(badge.node.outbox)))
    return reports
