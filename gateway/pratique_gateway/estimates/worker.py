"""A process for the models, so that they hold up neither ingest nor the page."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, Self, TypeVar

from pratique_gateway.ship import Ship

T = TypeVar("T")

_NICENESS = 10


class Worker:
    """Runs one job at a time. It starts with the first, and again after it has died."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pool: ProcessPoolExecutor | None = None
        self._pid: Future[int] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool and self._pid:
            # Whatever it is doing can be done again, and SQLite undoes a write that is cut short.
            with suppress(BrokenExecutor, ProcessLookupError):
                os.kill(self._pid.result(), signal.SIGKILL)
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        """`job` is a module's function, and is called there with an open ship and `arguments`."""
        with self._lock:
            if self._pool:
                with suppress(BrokenExecutor):
                    return self._pool.submit(_run, self._folder, job, arguments)
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _settle_in)
            with starting_a_process():
                self._pid = self._pool.submit(os.getpid)
            return self._pool.submit(_run, self._folder, job, arguments)


@contextmanager
def starting_a_process() -> Iterator[None]:
    """Ctrl-C reaches the whole group, but is for the owner. A child keeps the mask from birth."""
    resource_tracker.ensure_running()  # its own start would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _settle_in() -> None:
    def leave_with_the_owner() -> None:
        if owner := multiprocessing.parent_process():
            owner.join()
            os._exit(0)

    os.nice(_NICENESS)
    threading.Thread(target=leave_with_the_owner, daemon=True).start()


def _run(folder: Path, job: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    with Ship(folder) as ship:
        return job(ship, *arguments)
