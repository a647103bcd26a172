"""What the ship's command has decided: its preferences, and the phase."""

import json

import polars as pl

from pratique_gateway.clock import LONG_AGO
from pratique_gateway.decisions.phases import PHASES, Phase
from pratique_gateway.decisions.preferences import Preferences
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import PHASE_CHANGES, PREFERENCES


def preferences(ship: Ship) -> Preferences:
    chosen = ship.ledger[PREFERENCES].select("name", "value").rows()
    return Preferences.model_validate({name: json.loads(value) for name, value in chosen})


def first_contact_day(ship: Ship, now: int) -> int | None:
    """The first whose contacts are to be kept. None: all are."""
    days = preferences(ship).contact_days
    return max(ship.clock().day(now) - days, 0) if days else None


def phase_at(ship: Ship, time: int) -> Phase:
    return phase_begun(ship, LONG_AGO, time) or PHASES[0]


def phase_begun(ship: Ship, first: int, last: int) -> Phase | None:
    """The last that began between these times."""
    made = ship.ledger[PHASE_CHANGES].filter(pl.col("since").is_between(first, last))
    return made.sort("since", "id")["phase"][-1] if len(made) else None
