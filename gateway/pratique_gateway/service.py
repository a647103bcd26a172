"""Starts, tends and stops everything that runs on a ship."""

import gc
import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Protocol, Self, TypeVar

from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.actions.trust_clock import TrustClock
from pratique_gateway.broker.access import GATEWAY
from pratique_gateway.broker.supervisor import ShipBroker
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.estimates.estimator import Estimator
from pratique_gateway.health import Health
from pratique_gateway.link.admission import Admission
from pratique_gateway.link.gateway import Gateway
from pratique_gateway.link.mqtt import Login
from pratique_gateway.link.steady_clock import SteadyClock
from pratique_gateway.ship import SETTINGS_FILE, Ship, alone_in
from pratique_gateway.store import fleet, status_reports
from pratique_gateway.store.database import require_room, writing
from pratique_gateway.store.newest import time_to_keep
from pratique_gateway.systemd import Notifier
from pratique_gateway.upkeep.retention import Expiry

__all__ = ["Gateway", "Part", "Service"]

log = logging.getLogger(__name__)

_POLL_S = 0.1
_TEND_PERIOD_S = 0.5
_CENSUS_REST_RATIO = 200  # counting a large fleet takes time, and is only for monitoring
_LOCK_WAIT_MS = 2000  # short, so that the broker and the watchdog are not kept waiting
_CLOCK_BEHIND = (
    "The gateway's clock is behind its own records. It counts on from the newest of them, so "
    "times will be early by as long as it was switched off. Set the system's clock. If that is "
    "right and the records are not, start once with `pratique serve --trust-clock`."
)


class Part(Protocol):
    """Runs beside the gateway. One with a thread or a process opens its own `Ship` there.

    Start a process by `spawn`: a fork would keep the folder's lock and the broker alive.
    """

    def __enter__(self) -> object: ...

    def __exit__(self, *_: object) -> None: ...

    def tend(self) -> None:
        """Called twice a second on the gateway's thread, so it must not wait."""


AnyPart = TypeVar("AnyPart", bound=Part)


class Service:
    """Enter it, `start` any further parts, and `run`. Leaving stops them all, last first."""

    broker: ShipBroker | None = None
    broker_address: tuple[str, int]
    clock: SteadyClock
    gateway: Gateway

    def __init__(
        self,
        ship: Ship,
        broker_port: int | None = None,
        clock_trusted_by: Actor | None = None,
        wall: Callable[[], float] = time.time,
    ) -> None:
        self.ship, self._wall = ship, wall
        self.health = Health()
        self._clock_trusted_by = clock_trusted_by
        self._port = ship.settings.broker.port if broker_port is None else broker_port
        self._notifier = Notifier()
        self._running = ExitStack()
        self._parts: list[Part] = []
        self._stopping = False
        self._admission = Admission(ship)
        self._census: dict[str | None, tuple[int, int]] = {}
        self._census_at = 0.0

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException as error:
            self._running.close()
            if isinstance(error, OSError):
                raise UnavailableError(f"{self.ship.folder}: {error.strerror}.") from error
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._notifier.say("STOPPING=1")
        self._running.close()

    def start(self, part: AnyPart) -> AnyPart:
        self._running.enter_context(part)
        self._parts.append(part)
        return part

    def stop(self) -> None:
        """Ends `run`. For a signal handler, or any thread."""
        self._stopping = True

    def run(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """It is ready once it hears its own broker, or at once if the broker is someone else's."""
        # Or each briefing of the fleet has the collector walk the whole heap, libraries and all.
        gc.freeze()
        gc.set_threshold(2000, 10, 100)
        tend_at, is_ready = 0.0, False
        while not self._stopping:
            self.gateway.step(_POLL_S)
            becomes_ready = not is_ready and (self.gateway.link.ready or self.broker is None)
            if becomes_ready or time.monotonic() >= tend_at:
                self._tend()
                tend_at = time.monotonic() + _TEND_PERIOD_S
            if becomes_ready and not self._stopping:
                is_ready = True
                self._notifier.say("READY=1")
                on_ready()

    def _start(self) -> None:
        ship, settings = self.ship, self.ship.settings.broker
        self._running.enter_context(alone_in(ship.folder))
        require_room(ship.db)
        if self._clock_trusted_by:
            perform(ship, [TrustClock()], self._clock_trusted_by, int(self._wall()))
        self.clock = SteadyClock(time_to_keep(ship.db, int(self._wall())), self._wall)
        ship.db.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
        if self._admission.write() and settings.host:
            self._reload_broker()
        if settings.host is None:
            # A new broker has no connections, and no last will of a node that died meanwhile.
            with suppress(sqlite3.OperationalError), writing(ship.db):
                status_reports.set_connected_lost(ship.db)
            self.broker = self.start(ShipBroker(ship.broker, self._port))
            self.broker_address = (settings.dialled, self.broker.process.port)
        elif self._port:
            ship.broker.configure(self._port)
            ship.broker.remember_port(self._port)
            self.broker_address = (settings.host, self._port)
        else:
            raise InputError(f"{SETTINGS_FILE} names a broker's host, so its port cannot be 0.")
        login = Login(GATEWAY, ship.broker.gateway_password(), ship.broker.client_context())
        gateway = Gateway(ship, self.broker_address, self.clock, login)
        self.gateway = self._running.enter_context(gateway)
        self.health = Health(time=self.clock())
        self.start(Estimator(ship, self.clock))
        self.start(Expiry(ship, self.clock))

    def _tend(self) -> None:
        self._admission.tend(self.gateway.take_flooding(), self.clock(), self._reload_broker)
        for part in self._parts:
            if self._stopping:  # its process may have had the signal too, which is no failure
                return
            part.tend()
        before, self.health = self.health, self._examine()
        if self.health.clock_behind_s and not before.clock_behind_s:
            self.gateway.alert("clock_behind", _CLOCK_BEHIND)
        self._notifier.say("WATCHDOG=1", f"STATUS={', '.join(self.health.problems) or 'running'}")

    def _reload_broker(self) -> None:
        if self.broker:
            self.broker.process.reload()
        else:
            log.warning(
                "The accounts in %s have changed: reload the broker.", self.ship.broker.path
            )

    def _examine(self) -> Health:
        if (now := time.monotonic()) >= self._census_at:
            began = time.thread_time()
            self._census = fleet.census(self.ship.db, self.clock())
            self._census_at = now + _CENSUS_REST_RATIO * (time.thread_time() - began)
        gateway, census = self.gateway, self._census
        nodes = {state: count for state, (count, _) in census.items()}
        return Health(
            time=self.clock(),
            broker_connected=gateway.link.ready,
            broker_restarts=self.broker.restarts if self.broker else 0,
            last_commit=gateway.last_commit,
            disk_full=gateway.stall == "full",
            database_locked=gateway.stall == "locked",
            clock_behind_s=self.clock.behind_s,
            messages_received=gateway.received,
            messages_waiting=len(gateway.waiting),
            backlog=sum(backlog for _, backlog in census.values()),
            nodes_enrolled=sum(nodes.values()),
            nodes_online=nodes.get("online", 0),
            nodes_asleep=nodes.get("asleep", 0),
            nodes_lost=nodes.get("lost", 0),
        )
