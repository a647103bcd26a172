"""Keeps the page and the estimate in step with a voyage's virtual clock."""

import os
import sys
import threading
import time
import webbrowser
from contextlib import ExitStack
from typing import NoReturn, Self

from pratique_gateway.actions.change import perform
from pratique_gateway.actions.command import SetPreferences
from pratique_gateway.clock import DAY_S
from pratique_gateway.estimates.estimator import Estimator
from pratique_gateway.health import Health
from pratique_gateway.ship import Ship
from pratique_gateway.store import estimates
from pratique_gateway.web.part import Page
from pratique_tools.demo.interruption import Interruption
from pratique_tools.simulator.sick_bay import SIMULATOR
from pratique_tools.simulator.voyage import FIRST_DAY, Voyage

_REAL_S_A_DAY = 3
_REST_S, _IDLE_S = 0.01, 0.5


class Watch:
    def __init__(
        self, ship: Ship, voyage: Voyage, days: int, port: int, interruption: Interruption
    ) -> None:
        self._ship, self._voyage, self._interruption = ship, voyage, interruption
        self._last_moment = (FIRST_DAY + days) * DAY_S - 1
        self._estimator = Estimator(ship, self._now)
        self._page = Page(ship, self._health, port, is_demo=True)
        self._ticked = self._now()
        self._ticked_really = time.monotonic()

    def __enter__(self) -> Self:
        crew = len(self._voyage.badges)
        stores = {
            "contact_days": 0,
            "tests_per_day": max(2, crew // 6),
            "tests_in_stock": 5 * crew,
            "sick_bay_beds": 2 + crew // 100,
            "isolation_beds": 2 + crew // 6,
        }
        perform(self._ship, [SetPreferences(values=stores)], SIMULATOR, self._now())
        with ExitStack() as cleanup:
            cleanup.enter_context(self._estimator)
            cleanup.enter_context(self._page)
            self._cleanup = cleanup.pop_all()
        self._voyage.on_tick = self._keep_pace
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def address(self) -> str:
        return self._page.address

    def stay(self) -> NoReturn:
        while True:
            self._tend()
            self._voyage.gateway.exchange(_IDLE_S)
            self._voyage.gateway.refresh()

    def _now(self) -> int:
        """The page ends on the last day, and not at the first moment of an empty one."""
        return min(self._voyage.events.now, self._last_moment)

    def _health(self) -> Health:
        gateway = self._voyage.gateway
        return Health(
            time=self._now(),
            broker_connected=gateway.link.ready,
            last_commit=gateway.last_commit,
            messages_received=gateway.received,
            nodes_enrolled=len(self._voyage.badges),
            nodes_online=len(self._voyage.badges),
        )

    def _tend(self) -> None:
        self._interruption.check()
        self._page.tend()
        self._estimator.tend()

    def _keep_pace(self) -> None:
        """Slow enough to follow, and never more than a day ahead of the forecast."""
        now = self._now()
        resume_at = self._ticked_really + (now - self._ticked) / DAY_S * _REAL_S_A_DAY
        self._tend()
        while time.monotonic() < resume_at or self._is_ahead(now):
            time.sleep(_REST_S)
            self._tend()
        self._ticked, self._ticked_really = now, time.monotonic()

    def _is_ahead(self, now: int) -> bool:
        made = estimates.made(self._ship.db, self._ship.profile(None).name, "outlook")
        return self._estimator.is_busy and (made is None or now - made[1] > DAY_S)


def open_browser(address: str) -> None:
    """Only on a desktop: a browser in the terminal would take the terminal over."""
    has_desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_desktop and sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
