"""A voyage on a virtual clock: real nodes, a real broker and the real gateway, in lockstep."""

import resource
import tempfile
import time as real_time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from pratique_core.records import INSTALLATION_BYTES, SYMPTOM_NAMES
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Action, perform
from pratique_gateway.actions.crew import Embark
from pratique_gateway.clock import DAY_S, to_date, to_day
from pratique_gateway.disease.stepper import Epidemic
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.forecasting.measures import hazard_factor
from pratique_gateway.history.history import History
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.run import import_file
from pratique_gateway.service import Gateway
from pratique_gateway.ship import Ship
from pratique_gateway.store import fleet
from pratique_node.coverage import SILENCE_S
from pratique_tools.simulator.badges import Badge, LocalBadge, MicroPythonBadge
from pratique_tools.simulator.events import Events
from pratique_tools.simulator.meetings import Community, Integers
from pratique_tools.simulator.radio import Radio
from pratique_tools.simulator.sick_bay import SIMULATOR, SickBay

FIRST_DAY = to_day(date(2026, 3, 2))
_TICK_S = 1800  # how often the virtual clock stands still for the network
_REPORT_PERIOD_S = 3 * 3600
_SILENCE_S = 60  # of real time, after which the broker is taken for dead
_INDEX_CASE_SHARE = 0.01  # infected in the last port
_FEWEST_INDEX_CASES = 6  # most cases infect nobody, so fewer often come to nothing
_STRANGER, _STRANGERS_ADVERT, _STRANGERS_DBM = -1, bytes.fromhex("020106 05ff00000000"), -80
_COUGH, _FEVER = (1 << SYMPTOM_NAMES.index(name) for name in ("cough", "fever"))


@dataclass(frozen=True)
class Plan:
    community: Community
    radio: Radio
    days: int
    micropython_nodes: int = 1
    #: Phones and the like, which prove to a badge that its radio works. They slow the voyage.
    has_strangers: bool = False


class Voyage:
    def __init__(
        self, plan: Plan, ship: Ship, broker: tuple[str, int], rng: np.random.Generator
    ) -> None:
        self._plan, self._ship, self._broker = plan, ship, broker
        self._rng, self._radio_rng, epidemic_rng, sick_bay_rng = rng.spawn(4)
        people, profile = plan.community.people, ship.profile(None)
        self.events = Events(FIRST_DAY * DAY_S)
        self.epidemic = Epidemic(ship.course(profile), len(people), epidemic_rng)
        self.sick_bay = SickBay(ship, profile, people, self.epidemic, self.events, sick_bay_rng)
        self.badges: list[Badge] = []
        #: Called whenever the clock stands still.
        self.on_tick: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        allow_open_files(len(self._plan.community.people) + 100)
        with ExitStack() as cleanup:
            self._issue_badges(cleanup)
            gateway = Gateway(self._ship, self._broker, lambda: self.events.now)
            self._gateway = cleanup.enter_context(gateway)
            for _ in _patiently():
                gateway.exchange(0.01)
                if gateway.link.ready:
                    break
            gateway.refresh()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def records_sent(self) -> int:
        return sum(badge.records_written for badge in self.badges)

    @property
    def gateway(self) -> Gateway:
        return self._gateway

    def sail(self) -> Iterator[int]:
        """Yields each day as it ends. By the last, every badge has sent all that it had."""
        crew = len(self.badges)
        index_cases = min(max(_FEWEST_INDEX_CASES, round(crew * _INDEX_CASE_SHARE)), crew // 2)
        self.epidemic.infect(self._rng.choice(crew, index_cases, replace=False))
        for nth in range(self._plan.days):
            self._live_day(nth)
            if nth == self._plan.days - 1:
                self._tick(flush=True)
            yield FIRST_DAY + nth

    def _issue_badges(self, cleanup: ExitStack) -> None:
        now = self.events.now
        people = self._plan.community.people
        wearers: dict[str, str | None] = {}
        actions: list[Action] = [Embark(people=people, when=to_date(FIRST_DAY - 1))]
        for number, person in enumerate(people):
            node, secret = _node_name(number), self._rng.bytes(16)
            actions.append(Enrol(node=node, secret=secret))
            wearers[node] = person
            settings = {
                "ship": self._ship.settings.name,
                "node": node,
                "secret": secret.hex(),
                "crew_key": self._ship.broker.crew_key(),
                "broker_host": self._broker[0],
                "broker_port": self._broker[1],
                "mains": True,  # with the clock standing still, no join could be timed
                "keepalive_s": _REPORT_PERIOD_S,
                "report_period_s": _REPORT_PERIOD_S,
                "scan_period_s": self._plan.community.scan_period_s,
            }
            kind = MicroPythonBadge if number < self._plan.micropython_nodes else LocalBadge
            booted = now - int(self._rng.integers(DAY_S))
            self.badges.append(kind(settings, self._rng.bytes(INSTALLATION_BYTES), booted))
            cleanup.callback(self.badges[-1].close)
        perform(self._ship, [*actions, Assign(wearers=wearers)], SIMULATOR, now)
        if details := self._plan.community.roster:
            with tempfile.TemporaryDirectory() as folder:
                pl.DataFrame({"id": people} | details).write_csv(path := Path(folder, "roster.csv"))
                import_file(self._ship, "roster", path, ImportOptions(), SIMULATOR, now)

    def _live_day(self, nth: int) -> None:
        midnight, community = self.events.now, self._plan.community
        meetings = community.meetings(nth, self.sick_bay.isolated)
        for time in range(midnight, midnight + DAY_S, _TICK_S):
            self.events.at(time, self._tick)
        self._schedule_illness()
        self.sick_bay.begin_day()

        sightings = self._plan.radio.sightings(meetings, community.scan_period_s, self._radio_rng)
        if self._plan.has_strangers:
            sightings = _with_strangers(sightings, len(self.badges))
        sightings[0] += midnight
        self.events.at(midnight + DAY_S - 1, lambda: None)  # so that the last of them are heard
        heard, badges = 0, self.badges
        for event in self.events.before(midnight + DAY_S):
            due = int(np.searchsorted(sightings[0], self.events.now, side="right"))
            for time, hearer, sender, rssi in sightings[:, heard:due].T.tolist():
                advert = _STRANGERS_ADVERT if sender == _STRANGER else badges[sender].advert(time)
                badges[hearer].sight(time, advert, rssi)
            heard = due
            event()
        profile = self._ship.profile(None)
        now = self.events.now
        heeded = hazard_factor(profile, History.at(self._ship, now).measures(profile, now))
        self.epidemic.step(meetings.a, meetings.b, meetings.seconds / 60, heeded)

    def _schedule_illness(self) -> None:
        epidemic, now = self.epidemic, self.events.now
        symptoms, luck = epidemic.course.profile.symptoms, self._rng.random((2, len(self.badges)))
        reports = epidemic.onsets_today() & (luck[0] < symptoms.reported_share)
        reports |= luck[1] < symptoms.other_illness_per_day
        fevers = epidemic.fevers_today()
        for person in np.flatnonzero(reports).tolist():
            time = now + int(self._rng.integers(DAY_S))
            self.events.at(time, partial(self._fall_ill, person, bool(fevers[person])))
        for person in np.flatnonzero(epidemic.deaths_today()).tolist():
            self.events.at(now + DAY_S // 2, partial(self.sick_bay.certify_death, person))

    def _fall_ill(self, person: int, fever: bool) -> None:
        if self.sick_bay.is_alive(person):
            symptoms, centidegrees = (_COUGH | _FEVER, 3860) if fever else (_COUGH, 3700)
            self.badges[person].report(self.events.now, symptoms, centidegrees)
            self.sick_bay.see(person)

    def _tick(self, flush: bool = False) -> None:
        """Hold the clock until every node has had its answers, so that none ever times out."""
        revoked = fleet.revoked(self._ship.db)  # at the page. They would wait for ever.
        waiting = [badge for n, badge in enumerate(self.badges) if _node_name(n) not in revoked]
        for badge in waiting:
            badge.tick(self.events.now, flush)
        for _ in _patiently():
            waiting = [badge for badge in waiting if badge.is_waiting()]
            if not waiting:
                break
            self._gateway.exchange(0.001)
        self._gateway.exchange(0)
        while self._gateway.refresh():
            pass
        self.on_tick()


def _node_name(number: int) -> str:
    return f"badge-{number + 1:04}"


def _with_strangers(sightings: Integers, crew: int) -> Integers:
    """Each badge hears one just often enough to count as covered."""
    times, hearers = np.indices((DAY_S // SILENCE_S, crew)).reshape(2, -1)
    heard = np.broadcast_arrays(times * SILENCE_S, hearers, _STRANGER, _STRANGERS_DBM)
    rows = np.concatenate([sightings, heard], axis=1)
    return rows[:, np.argsort(rows[0], kind="stable")]


def _patiently() -> Iterator[None]:
    deadline = real_time.monotonic() + _SILENCE_S
    while real_time.monotonic() < deadline:
        yield
    raise UnavailableError(f"The broker has not answered for {_SILENCE_S} s.")


def allow_open_files(needed: int) -> None:
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if needed > ceiling > 0:
        raise InputError(f"Each badge needs a socket, and this machine allows only {ceiling}.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, needed), ceiling))
