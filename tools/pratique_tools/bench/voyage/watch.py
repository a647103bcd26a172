"""Watches a served ship from outside: its processes, and its page as a medic would use it."""

import json
import mmap
import os
import threading
import time
from collections import defaultdict
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path
from typing import Self

from pratique_tools.bench.voyage.gateway import HOST, Served

_VIEWS = ("situation", "today", "people", "person?id=S0001", "isolation", "fleet")
_LOOK_PERIOD_S, _WEIGH_PERIOD_S = 3, 0.1
_READING_RATIO = 4  # on a large ship, looking without pause would take a core of its own
_PAGE_PATIENCE_S = 60
_LOG_INS = 10  # on this clock, a session can be over before it is used
_PAGE_MB = mmap.PAGESIZE / 1e6


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _resident_mb(pid: int) -> tuple[float, float]:
    """In all, and of that what is mapped from files."""
    with suppress(FileNotFoundError, ProcessLookupError):
        _, resident, mapped, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
        return resident * _PAGE_MB, mapped * _PAGE_MB
    return 0, 0


class Watch:
    def __init__(self, served: Served, credentials: dict[str, str]) -> None:
        self._served, self._credentials = served, json.dumps(credentials)
        self._peaks = defaultdict[str, float](float)
        self._cookie = ""
        self._over = threading.Event()
        self._threads = [threading.Thread(target=job) for job in (self._weigh, self._look)]
        #: By view, how many seconds each answer took.
        self.answers = defaultdict[str, list[float]](list)
        self.failures: list[str] = []

    def __enter__(self) -> Self:
        self._ask("GET", "/health")  # the page has started once it answers
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        for thread in self._threads:
            thread.join()

    def take_peaks(self) -> dict[str, int]:
        """Resident megabytes since the last call. `together` counts the libraries once."""
        self._weigh_once()
        peaks, self._peaks = self._peaks, defaultdict(float)
        return {name: round(size) for name, size in peaks.copy().items()}

    def _weigh(self) -> None:
        while not self._over.wait(_WEIGH_PERIOD_S):
            self._weigh_once()

    def _weigh_once(self) -> None:
        pids, peaks = self._served.pids, self._peaks
        resident, mapped = zip(*map(_resident_mb, pids.values()), strict=True)
        together = sum(resident) - sum(mapped) + max(mapped)
        for name, size in [*zip(pids, resident, strict=True), ("together", together)]:
            peaks[name] = max(peaks[name], size)

    def _look(self) -> None:
        for view in cycle(_VIEWS):
            began = time.monotonic()
            try:
                self._time(view)
            except (OSError, HTTPException) as error:
                self.failures.append(f"{view}: {error}")
            if self._over.wait(max(_LOOK_PERIOD_S, _READING_RATIO * (time.monotonic() - began))):
                return

    def _time(self, view: str) -> None:
        for _ in range(_LOG_INS):
            began = time.monotonic()
            if (status := self._ask("GET", f"/api/{view}")) != HTTPStatus.UNAUTHORIZED:
                break
            self._ask("POST", "/api/session", self._credentials)
        if status == HTTPStatus.OK:
            self.answers[view.partition("?")[0]].append(time.monotonic() - began)
        else:
            self.failures.append(f"{view}: status {status}")

    def _ask(self, method: str, path: str, body: str | None = None) -> int:
        page = HTTPConnection(HOST, self._served.page_port, timeout=_PAGE_PATIENCE_S)
        with closing(page):
            headers = {"Cookie": self._cookie, "Content-Type": "application/json"}
            page.request(method, path, body, headers)
            answer = page.getresponse()
            answer.read()
        self._cookie = answer.getheader("Set-Cookie", self._cookie).partition(";")[0]
        return answer.status
