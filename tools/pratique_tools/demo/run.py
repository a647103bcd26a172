"""Sets up a broker and a ship, sails, and shows what the gateway made of it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import RenderableType
from rich.live import Live

from pratique_gateway.broker.mosquitto import HOST, LocalBroker
from pratique_gateway.counts.contacts import contact_totals
from pratique_gateway.counts.status import status
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.store import batches
from pratique_tools.cli.output import notices, print_json, results
from pratique_tools.demo import view
from pratique_tools.demo.interruption import Interruption
from pratique_tools.demo.watch import Watch, open_browser
from pratique_tools.simulator.radio import NOISY, PERFECT
from pratique_tools.simulator.recording import Recording
from pratique_tools.simulator.ship import VirtualShip
from pratique_tools.simulator.voyage import FIRST_DAY, Plan, Voyage

_CREW, _DAYS = 120, 28
_SHIP = Settings(name="demo", diseases=["covid19"])


def make_plan(
    crew: int | None, days: int | None, seed: int, contacts: Path | None, radio: str | None
) -> Plan:
    radios = {"noisy": NOISY, "perfect": PERFECT}
    if contacts is None:
        ship = VirtualShip(crew or _CREW, np.random.default_rng([seed, 1]))
        return Plan(ship, radios[radio or "noisy"], days or _DAYS)
    if crew is not None:
        raise InputError("A recording brings its own people, so leave out --crew.")
    recording = Recording(contacts)
    # It has been through a real radio once already.
    return Plan(recording, radios[radio or "perfect"], days or recording.days)


def run_headless(plan: Plan, seed: int, keep: Path | None, as_json: bool) -> None:
    with Interruption() as interruption, _under_way(plan, seed, keep) as (ship, voyage):
        voyage.on_tick = interruption.check
        infected = _sail(voyage, lambda infected: f"Day {len(infected)} of {plan.days}")
        outcome = _outcome(plan, ship, voyage)
    if as_json:
        print_json({**outcome, "truly_infected": infected})
    else:
        results.print(view.voyage(outcome["days"], infected), view.summary(outcome))


def run_live(plan: Plan, seed: int, keep: Path | None, port: int, in_browser: bool) -> None:
    """It stays up at the end, until Ctrl-C."""
    with (
        suppress(KeyboardInterrupt),
        Interruption() as interruption,
        _under_way(replace(plan, has_strangers=True), seed, keep) as (ship, voyage),
        Watch(ship, voyage, plan.days, port, interruption) as watch,
    ):
        notices.print(view.invitation(watch.address), soft_wrap=True)
        if in_browser:
            open_browser(watch.address)
        infected = _sail(
            voyage,
            lambda told: view.voyage(_days(ship, voyage, len(told)), told, notices.height - 4),
        )
        outcome = _outcome(plan, ship, voyage)
        results.print(view.voyage(outcome["days"], infected), view.summary(outcome))
        notices.print(f"The voyage is over. The page stays at {watch.address} until Ctrl-C.")
        watch.stay()


@contextmanager
def _under_way(plan: Plan, seed: int, keep: Path | None) -> Iterator[tuple[Ship, Voyage]]:
    with ExitStack() as cleanup:
        enter = cleanup.enter_context
        broker = enter(LocalBroker())
        folder = keep or Path(enter(tempfile.TemporaryDirectory(prefix="pratique-demo-")))
        ship = enter(Ship.create(folder, _SHIP))
        voyage = enter(Voyage(plan, ship, (HOST, broker.port), np.random.default_rng(seed)))
        notices.print(view.introduction(plan, ship, broker.port), soft_wrap=True)
        yield ship, voyage


def _sail(voyage: Voyage, show: Callable[[list[int]], RenderableType]) -> list[int]:
    """Returns how many were truly infected on each day."""
    infected: list[int] = []
    with Live(console=notices, auto_refresh=False, transient=True) as screen:
        for _ in voyage.sail():
            infected.append(int(voyage.epidemic.infected_now().sum()))
            screen.update(show(infected), refresh=True)
    return infected


def _days(ship: Ship, voyage: Voyage, count: int) -> list[dict[str, Any]]:
    """Computed afresh, because a late result changes the day on which it was sampled."""
    profile, now = ship.profile(None), voyage.events.now
    return [status(ship, profile, FIRST_DAY + nth, now) for nth in range(count)]


def _outcome(plan: Plan, ship: Ship, voyage: Voyage) -> dict[str, Any]:
    return {
        "crew": len(plan.community.people),
        "micropython_nodes": plan.micropython_nodes,
        "records_sent": voyage.records_sent,
        **batches.totals(ship.db),
        "contacts": asdict(contact_totals(ship)),
        "days": _days(ship, voyage, plan.days),
        "reported": [voyage.sick_bay.tally(FIRST_DAY + nth) for nth in range(plan.days)],
    }
