"""What every node of a ship would send, made in arrays. A few badges are the real node instead."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from pratique_core import records, topics
from pratique_core.adverts import CrewKey
from pratique_core.identifiers import IDENTIFIER_BYTES, INTERVAL_S
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import perform
from pratique_gateway.link.messages import Message, encode
from pratique_gateway.nodes.columns import RECORD, as_rows
from pratique_gateway.nodes.directory import identifiers
from pratique_gateway.ship import Ship
from pratique_gateway.store import fleet
from pratique_gateway.store.badges import Boot
from pratique_tools.bench.voyage.crew import INTERVALS, PEOPLE_A_SENSOR, SCAN_S, Company, Day
from pratique_tools.simulator.badges import LocalBadge
from pratique_tools.simulator.meetings import Integers
from pratique_tools.simulator.sick_bay import SIMULATOR

HOUR_S = 3600
_BOOT = 1
_NEAR_DBM = -75
_COUGH, _CENTIDEGREES = 1 << records.SYMPTOM_NAMES.index("cough"), 3700

#: Records, and the node that made each.
Made = tuple[Integers, NDArray[np.void]]


class Fleet:
    """Nodes are numbered as their wearers are, and then come the sensors."""

    def __init__(self, ship: Ship, company: Company, rng: np.random.Generator, now: int) -> None:
        self._ship, self._crew = ship, company.size
        self.topics = topics.Topics(ship.settings.name)
        badges = [f"badge-{n + 1}" for n in range(company.size)]
        bays = [f"bay-{n + 1}" for n in range(company.sensors)]
        self.names = badges + bays
        self.boots = [
            Boot(n, rng.bytes(16), rng.bytes(records.INSTALLATION_BYTES), _BOOT, now)
            for n in range(len(self.names))
        ]
        enrol = (
            Enrol(node=name, secret=boot.secret, role="badge" if n < company.size else "bay")
            for n, (name, boot) in enumerate(zip(self.names, self.boots, strict=True))
        )
        wearers = dict[str, str | None](zip(badges, company.people, strict=True))
        assign = Assign(wearers=wearers, compartments={bay: bay for bay in bays})
        perform(ship, [*enrol, assign], SIMULATOR, now)
        holders = fleet.holders(ship.db, now)
        self.assignments = [holders[name][0] for name in self.names]
        # On a whole interval, so that all identifiers change together.
        self._booted = now - INTERVAL_S * rng.integers(INTERVALS, size=len(self.names))
        self._written = np.zeros(len(self.names), dtype=np.int64)
        self._is_real = np.zeros(len(self.names), dtype=np.bool_)
        self._crew_key = CrewKey(ship.broker.crew_key().encode())
        self.real: dict[int, LocalBadge] = {}

    @property
    def records_written(self) -> int:
        return int(self._written.sum()) + sum(badge.records_written for badge in self.real.values())

    def switch_on_real(self, count: int, broker: tuple[str, int], cleanup: ExitStack) -> None:
        for node in range(0, self._crew, self._crew // count)[:count]:
            settings = {
                "ship": self._ship.settings.name,
                "node": self.names[node],
                "secret": self.boots[node].secret.hex(),
                "crew_key": self._ship.broker.crew_key(),
                "broker_host": broker[0],
                "broker_port": broker[1],
                "mains": True,
                "scan_period_s": SCAN_S,
            }
            badge = LocalBadge(settings, self.boots[node].installation, int(self._booted[node]))
            cleanup.callback(badge.close)
            self.real[node], self._is_real[node] = badge, True

    def take_over_real(self) -> None:
        """From here on their records are made like the rest."""
        for node, badge in self.real.items():
            self._written[node], self._is_real[node] = badge.records_written, False
        self.real = {}

    def begin_day(self, midnight: int) -> None:
        firsts = ((midnight - self._booted) // INTERVAL_S).tolist()
        sent = b"".join(
            identifiers(boot, range(first, first + INTERVALS))
            for boot, first in zip(self.boots, firsts, strict=True)
        )
        self._identifiers = np.frombuffer(sent, "<i8").reshape(-1, INTERVALS, IDENTIFIER_BYTES // 8)
        self._midnight = midnight

    def live_hour(self, day: Day, hour: int, coughing: Integers) -> list[Made]:
        began, everyone = self._midnight + hour * HOUR_S, np.arange(len(self.names))
        made = [
            self._make(np.flatnonzero(self._written == 0), records.CLOCK, began, subject=began),
            self._make(everyone, records.COVERAGE, began, amount=HOUR_S),
            self._make(coughing, records.SYMPTOMS, began, amount=_COUGH),
        ]
        for node in self.real.keys() & coughing.tolist():
            self.real[node].report(began, _COUGH, _CENTIDEGREES)
        occupancy = 10 * PEOPLE_A_SENSOR // 3
        for time in range(began, began + HOUR_S, INTERVAL_S):
            made.append(self._contacts(day, time))
            made.append(self._make(everyone[self._crew :], records.OCCUPANCY, time, occupancy))
        return made

    def batches(self, made: list[Made]) -> Iterator[tuple[int, Message]]:
        """Each node's, in sequence."""
        nodes = np.concatenate([nodes for nodes, _ in made])
        order = nodes.astype(np.min_scalar_type(len(self.names))).argsort(kind="stable")
        joined = b"".join(rows.tobytes() for _, rows in made)
        body = np.frombuffer(joined, f"V{records.RECORD_BYTES}").take(order).tobytes()
        counts = np.bincount(nodes, minlength=len(self.names))
        firsts, starts = self._written, np.cumsum(counts) - counts
        self._written = firsts + counts
        for node, (first, start, count) in enumerate(as_rows(firsts, starts, counts)):
            topic = self.topics.node(self.names[node], topics.RECORDS)
            for at in range(0, count, records.MAX_BATCH_RECORDS):
                end = start + min(at + records.MAX_BATCH_RECORDS, count)
                part = body[(start + at) * records.RECORD_BYTES : end * records.RECORD_BYTES]
                batch = records.pack_batch(self.boots[node].installation, _BOOT, first + at, part)
                yield node, Message(topic, batch)

    def hail(self, node: int, now: int, asleep: bool) -> Message:
        uptime = now - int(self._booted[node])
        hail = {"online": True, "asleep": asleep, "boot": _BOOT, "uptime": uptime, "time": now}
        return Message(self.topics.node(self.names[node], topics.ONLINE), encode(hail), True)

    def state(self, node: int, now: int) -> Message:
        state = {"probability": 0.01, "assignment": self.assignments[node], "time": now}
        topic = self.topics.node(self.names[node], topics.STATE, self._ship.profile(None).name)
        return Message(topic, encode(state), True)

    def _contacts(self, day: Day, time: int) -> Made:
        interval = (time - self._midnight) // INTERVAL_S
        met = day.in_interval(interval)
        a, b, seconds = day.a[met], day.b[met], np.tile(day.seconds[met].astype(np.int64), 2)
        hearers, heard = np.append(a, b), np.append(b, a)
        on_air, is_real = self._identifiers[:, interval], self._is_real[hearers]
        sightings = []
        for hearer, other, heard_s in as_rows(hearers[is_real], heard[is_real], seconds[is_real]):
            advert = self._crew_key.build_advert(on_air[other].tobytes(), 0, other >= self._crew)
            sightings += [(at, hearer, advert) for at in range(time, time + heard_s, SCAN_S)]
        for at, hearer, advert in sorted(sightings):
            self.real[hearer].sight(at, advert, _NEAR_DBM)
        hearers, heard, seconds = hearers[~is_real], heard[~is_real], seconds[~is_real]
        near_s, subjects = seconds * (heard < self._crew), on_air[:, 0].copy()[heard]
        nodes, rows = self._make(hearers, records.CONTACT, time, near_s, subjects)
        rows["rssi"], rows["heard_s"], rows["span_s"] = _NEAR_DBM, seconds, seconds - SCAN_S
        return nodes, rows

    def _make(
        self,
        nodes: Integers,
        kind: int,
        time: int,
        amount: Integers | int = 0,
        subject: Integers | int = 0,
    ) -> Made:
        """The real nodes make their own."""
        nodes = nodes[~self._is_real[nodes]]
        rows = np.zeros(len(nodes), RECORD)
        rows["kind"], rows["uptime"] = kind, time - self._booted[nodes]
        rows["amount"], rows["subject"] = amount, subject
        return nodes, rows
