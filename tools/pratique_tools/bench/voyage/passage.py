"""One ship under way: its nodes, its sick bay and the gateway, an hour at a time."""

import secrets
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from zlib import crc32

import numpy as np

from pratique_gateway.actions.change import ROLES, perform, validated
from pratique_gateway.actions.users import AddUser
from pratique_gateway.broker.mosquitto import LocalBroker
from pratique_gateway.clock import DAY_S, to_date
from pratique_gateway.counts.contacts import day_contacts
from pratique_gateway.counts.document import Document
from pratique_gateway.link.messages import Message
from pratique_gateway.nodes.presence import day_presence
from pratique_gateway.ship import Ship
from pratique_gateway.store import batches, estimates, resolved
from pratique_tools.bench.voyage.crew import HOURS, Company, Day, Outbreak
from pratique_tools.bench.voyage.fleet import HOUR_S, Fleet, Made
from pratique_tools.bench.voyage.gateway import HOST, Served
from pratique_tools.bench.voyage.watch import Watch, cpu_seconds
from pratique_tools.bench.voyage.wire import Relay, Storm
from pratique_tools.simulator.meetings import Integers
from pratique_tools.simulator.sick_bay import SIMULATOR
from pratique_tools.simulator.voyage import FIRST_DAY

_HAIL_EVERY = 12  # reports: a made-up node sends its hails and its state only with these


class Run:
    def __init__(self, ship: Ship, crew: int, rng: np.random.Generator) -> None:
        self.ship, self._now = ship, FIRST_DAY * DAY_S
        self._company = Company(crew, rng)
        self._company.embark(ship, self._now)
        self.fleet = Fleet(ship, self._company, rng, self._now)
        self.outbreak = Outbreak(ship, self._company.people, rng)
        self._user = {"name": "watch", "password": secrets.token_hex(16)}
        perform(ship, [validated(AddUser, {**self._user, "granted": ROLES})], SIMULATOR, self._now)
        self._tally: dict[int, tuple[tuple[int, int, int], ...]] = {}
        self.watches: list[Watch] = []

    def sail(
        self, days: int, real_nodes: int, at_hour: Callable[[int], object] = lambda _: None
    ) -> Iterator[Document]:
        """Yields what each day cost, as it ends."""
        with ExitStack() as cleanup:
            plain_port, tls_port = cleanup.enter_context(self._open_broker())
            served, watch = cleanup.enter_context(self._serve(tls_port))
            self.fleet.switch_on_real(real_nodes, (HOST, plain_port), cleanup)
            relay = cleanup.enter_context(closing(Relay(plain_port, self.fleet)))
            meters = self._meters(served)
            self._hear_real_nodes(served)
            for nth in range(days):
                for hour, (made, coughing) in enumerate(self._live_day()):
                    report = self._reports(made, hour)
                    relay.wait(served)
                    self.outbreak.hold_sick_call(coughing, self._now)
                    served.set_clock(self._now)
                    self._hear_real_nodes(served, flush=hour == HOURS - 1)
                    relay.send(*report)
                    at_hour(hour + 1)
                relay.wait(served)
                if nth == days - 1:
                    self._wait_until_resolved(served)
                before, meters = meters, self._meters(served)
                spent = {key: value - before[key] for key, value in meters.items()}
                yield {"day": nth + 1, **spent, "memory_mb": watch.take_peaks()}
            self.fleet.take_over_real()

    def come_back(self, wait_for_estimate: bool = True) -> Document:
        """The gateway is off for a day. As it starts again, every node dials its own broker."""
        backlogs: list[list[Message]] = [[] for _ in self.fleet.names]
        before = self.fleet.records_written
        for node, batch in self.fleet.batches([m for made, _ in self._live_day() for m in made]):
            backlogs[node].append(batch)
        with self._serve(None) as (served, watch):
            served.set_clock(self._now, runs=True)
            storm = Storm(self.fleet, served, self.ship.broker.client_context())
            began, cpu_s = time.monotonic(), cpu_seconds(served.pid)
            storm.run(backlogs)
            self._wait_until_resolved(served)
            resolved_s, cpu_s = time.monotonic() - began, cpu_seconds(served.pid) - cpu_s
            if wait_for_estimate:
                served.wait_for("an estimate", self._has_estimate)
            return {
                "connections": storm.connections,
                "records": self.fleet.records_written - before,
                "retries": storm.retries,
                "all_connected_s": storm.all_connected_s,
                "all_acknowledged_s": storm.all_acknowledged_s,
                "all_resolved_s": resolved_s,
                "estimated_s": time.monotonic() - began,
                "cpu_s": cpu_s,
                "memory_mb": watch.take_peaks(),
            }

    def audit(self) -> Document:
        """With no gaps, the right count proves that each record is stored once."""
        ship, db = self.ship, self.ship.db
        totals, written = batches.totals(db), self.fleet.records_written
        faults = [
            f"{name.replace('_', ' ')}: {found}"
            for name, found in {**totals, "gaps": sum(1 for _ in batches.gaps(db))}.items()
            if found != (written if name == "records_stored" else type(found)())
        ]
        numbers = {code: n for n, code in enumerate(self._company.people)}
        codes = dict(ship.ledger.codes().select("own", "code").rows())
        person = np.array([numbers.get(codes.get(n, ""), -1) for n in range(max(codes) + 1)])
        node = np.zeros(max(self.fleet.assignments) + 1, dtype=np.int64)
        node[self.fleet.assignments] = np.arange(len(self.fleet.names))
        pair_days = seconds_in_all = 0
        for day, (contacts, presence) in self._tally.items():
            a, b, seconds = day_contacts(ship, day)
            pair_days, seconds_in_all = pair_days + len(a), seconds_in_all + int(seconds.sum())
            if _digest(person[a], person[b], seconds) != contacts:
                faults.append(f"the pairs or minutes of {to_date(day)}")
            sensors, people, seconds = day_presence(db, day)
            if _digest(person[people], node[sensors], seconds) != presence:
                faults.append(f"the time in compartments on {to_date(day)}")
        return {
            "records_written": written,
            "records_stored": totals["records_stored"],
            "pair_days": pair_days,
            "minutes": seconds_in_all / 60,
            "faults": faults,
        }

    def _live_day(self) -> Iterator[tuple[list[Made], Integers]]:
        """As each hour ends: its records, and who reported a cough."""
        day, reporting = self._company.meet(), self.outbreak.reporting_hours()
        self._count(day)
        self.fleet.begin_day(self._now)
        for hour in range(HOURS):
            coughing = np.flatnonzero(reporting == hour)
            self._now += HOUR_S
            yield self.fleet.live_hour(day, hour, coughing), coughing
        self.outbreak.spread(day)

    def _count(self, day: Day) -> None:
        is_contact = day.b < self._company.size
        kinds = (is_contact, ~is_contact)
        self._tally[self._now // DAY_S] = tuple(_digest(*day.totals(kind)) for kind in kinds)

    def _reports(self, made: list[Made], hour: int) -> tuple[list[Message], int]:
        fleet, now = self.fleet, self._now
        sent = [batch for _, batch in fleet.batches(made)]
        hailing = set(range(hour % _HAIL_EVERY, len(fleet.names), _HAIL_EVERY)) - fleet.real.keys()
        hails = [m for n in hailing for m in (fleet.hail(n, now, False), fleet.state(n, now))]
        return [*hails, *sent, *(fleet.hail(n, now, True) for n in hailing)], len(sent)

    def _hear_real_nodes(self, served: Served, flush: bool = False) -> None:
        waiting = list(self.fleet.real.values())
        for badge in waiting:
            badge.tick(self._now, flush)
        for _ in served.patiently("the real nodes' answers", 0.01):
            if not (waiting := [badge for badge in waiting if badge.is_waiting()]):
                return

    def _wait_until_resolved(self, served: Served) -> None:
        db = self.ship.db
        served.set_clock(served.now(), runs=True)
        served.wait_for(
            "the records to be resolved",
            lambda: not batches.after(db, resolved.progress(db).last_batch, 1),
        )

    def _has_estimate(self) -> bool:
        made = estimates.made(self.ship.db, self.ship.profile(None).name, "outlook")
        return made is not None and made[0].day == self._now // DAY_S

    def _meters(self, served: Served) -> dict[str, float]:
        files = self.ship.folder.glob("*.db*")
        return {
            "records": self.fleet.records_written,
            "wall_s": time.monotonic(),
            "cpu_s": cpu_seconds(served.pid),
            "disk_mb": sum(file.stat().st_size for file in files) / 1e6,
        }

    @contextmanager
    def _serve(self, broker_port: int | None) -> Iterator[tuple[Served, Watch]]:
        with (
            Served(self.ship.folder, self._now, broker_port) as served,
            Watch(served, self._user) as watch,
        ):
            self.watches.append(watch)
            yield served, watch

    @contextmanager
    def _open_broker(self) -> Iterator[tuple[int, int]]:
        """A plain port for the nodes, and one with the ship's certificate for the gateway."""
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        self.ship.broker.configure(port)
        keys = Path(self.ship.broker.path, "broker").resolve()
        tls = f"listener {port} {HOST}\ncertfile {keys}.pem\nkeyfile {keys}.key"
        with LocalBroker(settings=tls) as broker:
            yield broker.port, port


def _digest(a: Integers, b: Integers, seconds: Integers) -> tuple[int, int, int]:
    """The number of pairs, their seconds, and a checksum of every pair's own."""
    keys = np.minimum(a, b) << 32 | np.maximum(a, b)
    order = keys.argsort(kind="stable")
    return len(keys), int(seconds.sum()), crc32(np.stack([keys[order], seconds[order]]).tobytes())
