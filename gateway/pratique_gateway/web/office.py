"""Where requests are worked on. A `Ship` is for one thread, so each kind of work has a desk."""

import asyncio
import json
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from pratique_gateway.errors import UnavailableError
from pratique_gateway.estimates.worker import Worker
from pratique_gateway.health import Health
from pratique_gateway.ship import Ship
from pratique_gateway.web.part import Site
from pratique_gateway.web.repeats import Repeats
from pratique_gateway.web.throttle import Throttle

T = TypeVar("T")
P = ParamSpec("P")

SILENT_S = 10
_MOST_QUESTIONS = 4
_MODELS_IDLE_S = 120  # their process takes hundreds of megabytes, and seconds to start again


class Desk:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._thread = ThreadPoolExecutor(1)

    @cached_property
    def _ship(self) -> Ship:
        return Ship(self._folder)

    async def __call__(
        self, job: Callable[Concatenate[Ship, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        future = self._thread.submit(lambda: job(self._ship, *arguments, **named))
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        self._thread.submit(lambda: self._ship.db.close())
        self._thread.shutdown()


class Office:
    def __init__(self, site: Site, first_word: bytes) -> None:
        self.site = site
        self.setup_token = site.setup_token
        self.throttle = Throttle()
        self.repeats = Repeats()
        self.is_closing = False
        # `glance` is for what takes no time, and `file` for what may take minutes.
        self._desks = [Desk(site.folder) for _ in range(4)]
        self.glance, self.read, self.write, self.file = self._desks
        self._worker = Worker(site.folder)
        self._questions = 0
        self._dismissal: asyncio.TimerHandle | None = None
        self.hear(first_word)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.__exit__()
        for desk in self._desks:
            desk.close()

    def hear(self, word: bytes) -> None:
        said_at, fields = json.loads(word)
        self._heard: tuple[float, Health] = said_at, Health(**fields)

    @property
    def health(self) -> Health:
        return self._heard[1]

    @property
    def silent_s(self) -> int:
        """For how long the gateway has said nothing, once that is too long."""
        silent_s = int(time.monotonic() - self._heard[0])
        return silent_s if silent_s >= SILENT_S else 0

    @property
    def now(self) -> int:
        return self.health.time + self.silent_s

    @property
    def problems(self) -> list[str]:
        return ["the gateway is not responding"] if self.silent_s else self.health.problems

    async def ask(self, job: Callable[..., T], *arguments: object) -> T:
        """Run the models, in a process that yields to everything else."""
        if self._questions >= _MOST_QUESTIONS:
            raise UnavailableError("The models are busy with other questions. Try again shortly.")
        self._questions += 1
        if self._dismissal:
            self._dismissal.cancel()
        try:
            return await asyncio.wrap_future(self._worker.submit(job, *arguments))
        except BrokenExecutor as error:
            raise UnavailableError("The models stopped before they had an answer.") from error
        finally:
            self._questions -= 1
            if not self._questions:
                loop = asyncio.get_running_loop()
                self._dismissal = loop.call_later(_MODELS_IDLE_S, self._worker.__exit__)
