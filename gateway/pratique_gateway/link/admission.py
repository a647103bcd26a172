"""Makes the broker's accounts follow the store's, less the nodes that flood it."""

import logging
from collections.abc import Callable, Iterable

from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, changes, users
from pratique_gateway.views.technician.fleet import accounts

log = logging.getLogger(__name__)

SHUT_OUT_S = 3600


class Admission:
    """Mosquitto has no limit on rate, so taking an account away is the only way to end a flood."""

    def __init__(self, ship: Ship) -> None:
        self._ship = ship
        self._shut_out_until: dict[str, int] = {}
        self._seen: object = None
        self._basis: object = None
        self._has_failed = False

    def write(self) -> bool:
        """True if the broker's files have changed."""
        ship, shut_out = self._ship, set(self._shut_out_until)
        if (seen := (changes.latest(ship.db), shut_out)) == self._seen:
            return False
        # Few changes touch an account, and hashing every node's password is slow.
        basis, is_news = (users.everyone(ship.db), badges.node_names(ship.db), shut_out), False
        if basis != self._basis:
            admitted = (account for account in accounts(ship.db) if account.name not in shut_out)
            is_news = ship.broker.admit(ship.profiles, admitted)
        self._seen, self._basis = seen, basis
        return is_news

    def tend(self, flooding: Iterable[str], now: int, reload: Callable[[], None]) -> None:
        until = {name: time for name, time in self._shut_out_until.items() if time > now}
        for name in set(flooding) - until.keys():
            log.warning("Node %s floods the broker, and is shut out for an hour.", name)
            until[name] = now + SHUT_OUT_S
        self._shut_out_until = until
        try:
            # After a failure the files may be newer than what the broker has read.
            if self.write() or self._has_failed:
                reload()
            self._has_failed = False
        except OSError as error:
            if not self._has_failed:
                log.error("The broker's accounts are out of date: %s. Trying again.", error)
            self._has_failed = True
