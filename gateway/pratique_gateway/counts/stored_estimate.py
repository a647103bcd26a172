"""Reading the estimate that the gateway last made."""

from pratique_gateway.clock import iso_time, to_date
from pratique_gateway.counts.document import Document
from pratique_gateway.disease.profile import Profile
from pratique_gateway.ship import Ship
from pratique_gateway.store import estimates
from pratique_gateway.store.estimates import Estimate, Part

_HEADLINES = ("converged", "infected", "unseen", "prevalence")


def latest(ship: Ship, profile: Profile, part: Part) -> Estimate | None:
    covers = estimates.made(ship.db, profile.name, part)
    return ship.ledger.keep(
        (part, profile.name), covers, lambda: estimates.load(ship.db, profile.name, part)
    )


def dated(estimate: Estimate) -> Document:
    day, change, batch = estimate.covers
    return {
        "date": str(to_date(day)),
        "computed": iso_time(estimate.computed),
        "covers": {"change": change, "batch": batch},
    }


def headlines(estimate: Estimate | None, day: int) -> Document | None:
    """To stand beside the counted figures of `day`, if it is that day's or the day before's."""
    if estimate is None or "reason" in estimate.document or not 0 <= day - estimate.covers.day <= 1:
        return None
    return dated(estimate) | {name: estimate.document[name] for name in _HEADLINES}
