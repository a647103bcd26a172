"""Keeps the stored estimates current as facts arrive."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Self

from pratique_gateway.estimates.worker import Worker
from pratique_gateway.history.days import today
from pratique_gateway.ship import Ship
from pratique_gateway.store import estimates
from pratique_gateway.store.database import writing

log = logging.getLogger(__name__)

# Contacts trickle in all day, and move the estimate little. What a person enters does not wait.
_CONTACTS_WAIT_S = 600
_OUTLOOK_WAIT_S = 300
_AFTER_FAILURE_S = 60


class Estimator:
    """A part of the service."""

    def __init__(self, ship: Ship, clock: Callable[[], int]) -> None:
        self._ship, self._clock = ship, clock
        self._worker = Worker(ship.folder)
        self._job: Future[None] | None = None
        self._diseases = list(ship.profiles)
        self._resume_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.__exit__()

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def tend(self) -> None:
        if self._job and self._job.done():
            if error := self._job.exception():
                log.error("The estimate failed, and will be tried again.", exc_info=error)
                self._resume_at = time.monotonic() + _AFTER_FAILURE_S
            self._job = None
        if self._job or time.monotonic() < self._resume_at:
            return
        now = self._clock()
        day = today(self._ship, now)
        if disease := next((name for name in self._diseases if self._is_due(name, day, now)), None):
            self._diseases.sort(key=disease.__eq__)  # the others go first next time
            self._job = self._worker.submit(refresh, disease, day, now)

    def _is_due(self, disease: str, day: int, now: int) -> bool:
        db = self._ship.db
        if (made := estimates.made(db, disease, "outlook")) is None:
            return True
        (covers, computed), facts = made, estimates.facts_so_far(db, day)
        if covers[:2] != facts[:2]:
            return True
        has_news = estimates.reports_since(db, computed) or now - computed >= _CONTACTS_WAIT_S
        return covers != facts and has_news


def refresh(ship: Ship, disease: str, day: int, now: int) -> None:
    """Store the people, and then the outlook, unless new facts make the people more urgent."""
    from pratique_gateway.estimates.estimate import estimate

    db = ship.db
    for part, result in estimate(ship, ship.profiles[disease], day, now):
        with writing(db):
            estimates.save(db, disease, part, result)
        outlook = estimates.made(db, disease, "outlook")
        is_recent = outlook is not None and 0 <= now - outlook[1] < _OUTLOOK_WAIT_S
        if is_recent and estimates.facts_so_far(db, day).change != result.covers.change:
            return
