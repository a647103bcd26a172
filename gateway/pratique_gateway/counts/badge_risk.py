"""The badges' risk states in aggregate. These are a model's estimates, never counts."""

from dataclasses import dataclass

import numpy as np

from pratique_core.levels import LEVELS, THRESHOLDS
from pratique_gateway.clock import DAY_S
from pratique_gateway.nodes.timeline import Wearers
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, resolved

LATELY_S = DAY_S // 2


@dataclass(frozen=True)
class BadgeSummary:
    worn: int
    heard_lately: int
    # Among those heard lately; None while there is none.
    levels: dict[str, int] | None
    expected_infected: float | None


def wearers(ship: Ship) -> Wearers:
    """Read again only after an assignment."""
    db, last = ship.db, resolved.last_assignment(ship.db)
    return ship.ledger.keep("wearers", last, lambda: Wearers(badges.assignments(db)))


def summarise_badges(ship: Ship, disease: str, day: int, time: int) -> BadgeSummary:
    _, worn, _ = wearers(ship).worn(time)
    states = badges.last_states(ship.db, disease, day, time - LATELY_S)
    risks = np.array([states[assignment] for assignment in worn.tolist() if assignment in states])
    if not len(risks):
        return BadgeSummary(len(worn), len(risks), None, None)
    counts = np.bincount(np.digitize(np.round(risks * 1e6), THRESHOLDS), minlength=len(LEVELS))
    levels = dict(zip(LEVELS, counts.tolist(), strict=True))
    return BadgeSummary(len(worn), len(risks), levels, round(float(risks.sum()), 2))
