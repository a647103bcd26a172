"""Applies the ship's `contact_days`."""

import logging
import sqlite3
import time
from collections.abc import Callable
from typing import Self

from pratique_gateway.clock import DAY_S
from pratique_gateway.history.command import first_contact_day, preferences
from pratique_gateway.nodes.clocks import CLOCK_TOLERANCE_S
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, retention
from pratique_gateway.store.database import empty_log, writing
from pratique_gateway.store.newest import newest_time

log = logging.getLogger(__name__)

_LATE_ARRIVALS_S = 3600  # an old contact that a badge has only now sent goes within this time
_AFTER_FAILURE_S = 60
_LEAP_S = 7 * DAY_S


class Expiry:
    """A part of the service. Each turn is one short transaction."""

    def __init__(
        self, ship: Ship, clock: Callable[[], int], monotonic: Callable[[], float] = time.monotonic
    ) -> None:
        self._ship, self._clock, self._monotonic = ship, clock, monotonic
        self._last_time = newest_time(ship.db) or clock()
        self._resume_at = 0.0
        self._done_for: tuple[int, int] | None = None
        self._has_deleted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """What is left undone is found again at the next start."""

    def tend(self) -> None:
        now = self._clock()
        if now - self._last_time > _LEAP_S:  # a clock that is set wrong must not cost the records
            self._resume_at = self._monotonic() + DAY_S
            if preferences(self._ship).contact_days:
                log.warning("The date has leapt ahead, so no contacts are deleted for a day.")
        self._last_time = now
        basis = changes.latest(self._ship.db), now // _LATE_ARRIVALS_S
        if basis == self._done_for or self._monotonic() < self._resume_at:
            return
        try:
            if not self._step(now):
                self._done_for = basis
        except sqlite3.OperationalError as error:
            log.warning("Old contacts cannot be deleted just now: %s.", error)
            self._resume_at = self._monotonic() + _AFTER_FAILURE_S

    def _step(self, now: int) -> bool:
        """True if more may be waiting."""
        db = self._ship.db
        if (day := first_contact_day(self._ship, now)) is None:
            return False
        # A record may be dated a little after its arrival.
        received_before = self._ship.clock().start_of(day) - CLOCK_TOLERANCE_S
        with writing(db):
            if retention.delete_some(db, day, received_before):
                self._has_deleted = True
                return True
        if self._has_deleted and empty_log(db):
            self._has_deleted = False
            log.info("Deleted the contacts that were older than contact_days.")
        elif self._has_deleted:  # a backup, say, is still reading them
            self._resume_at = self._monotonic() + _AFTER_FAILURE_S
        return self._has_deleted
