"""What `serve` runs, in a process of its own and on a clock that is set from outside."""

import logging
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from pratique_gateway import service
from pratique_gateway.errors import UnavailableError
from pratique_gateway.health import Health
from pratique_gateway.ship import Ship
from pratique_gateway.web.part import Page

HOST = "127.0.0.1"
PATIENCE_S = 300
_STOP_S = 20
_spawn = multiprocessing.get_context("spawn")


def patiently(what: str, pause_s: float = 0) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        yield
        time.sleep(pause_s)
    raise UnavailableError(f"The voyage waited {PATIENCE_S} s for {what}.")


class Served:
    """With no `broker_port` it runs the ship's own broker."""

    def __init__(self, folder: Path, now: int, broker_port: int | None = None) -> None:
        self._folder, self._given_port = folder, broker_port
        self._base, self._is_running = _spawn.Value("d", now), _spawn.RawValue("b", False)
        self._told = _spawn.RawArray("q", 4)

    def __enter__(self) -> Self:
        process = _spawn.Process(target=self._serve)
        process.start()
        self._process, self.pid = process, process.pid or 0
        try:
            self.wait_for("the gateway to start", lambda: self.page_port)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.join(_STOP_S)
        self._process.kill()
        self._process.join()

    @property
    def page_port(self) -> int:
        return int(self._told[0])

    @property
    def broker_port(self) -> int:
        return int(self._told[1])

    @property
    def pids(self) -> dict[str, int]:
        """0 for one that has not started."""
        return {"gateway": self.pid, "worker": self._told[3], "page": self._told[2]}

    def now(self) -> int:
        with self._base.get_lock():
            return int(self._base.value + self._is_running.value * time.monotonic())

    def set_clock(self, now: int, runs: bool = False) -> None:
        with self._base.get_lock():
            self._base.value, self._is_running.value = now - runs * time.monotonic(), runs

    def patiently(self, what: str, pause_s: float = 0) -> Iterator[None]:
        for _ in patiently(what, pause_s):
            if not self._process.is_alive():
                raise UnavailableError(f"The gateway stopped while the voyage waited for {what}.")
            yield

    def wait_for(self, what: str, has_happened: Callable[[], object]) -> None:
        for _ in self.patiently(what, 0.02):
            if has_happened():
                return

    def _serve(self) -> None:
        owner = multiprocessing.parent_process()
        with Ship(self._folder) as ship:
            if self._given_port:
                # That broker has no accounts to reload.
                logging.getLogger(service.__name__).setLevel("ERROR")
                broker = ship.settings.broker.model_copy(update={"host": HOST})
                ship.settings = ship.settings.model_copy(update={"broker": broker})
            running = service.Service(ship, self._given_port, wall=self.now)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda *_: running.stop())

            def health() -> Health:
                """The page asks at every turn of the service."""
                if owner and not owner.is_alive():
                    running.stop()
                children = {child.pid for child in multiprocessing.active_children()}
                self._told[3] = next(iter(children - {self._told[2]}), 0)
                return running.health

            def say_where() -> None:
                self._told[1], self._told[0] = running.broker_address[1], page.port

            with running:
                page = running.start(Page(ship, health, 0))
                self._told[2] = multiprocessing.active_children()[0].pid
                running.run(say_where)
