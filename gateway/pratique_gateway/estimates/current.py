"""An estimate that covers every fact. The models load only if the stored one does not."""

from typing import get_args

from pratique_gateway.counts.stored_estimate import latest
from pratique_gateway.disease.profile import Profile
from pratique_gateway.ship import Ship
from pratique_gateway.store import estimates
from pratique_gateway.store.estimates import Estimate, Part


def current_estimates(ship: Ship, profile: Profile, day: int, now: int) -> list[Estimate | None]:
    """Both parts: the gateway's if they cover every fact, and else made here and now."""
    stored = [latest(ship, profile, part) for part in get_args(Part)]
    if all(part and part.covers == estimates.facts_so_far(ship.db, day) for part in stored):
        return stored
    from pratique_gateway.estimates.estimate import estimate

    return [part for _, part in estimate(ship, profile, day, now)]
