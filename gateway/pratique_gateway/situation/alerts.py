"""Raising each alert once."""

from pratique_gateway.history.days import today
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.situation.counts import Counts
from pratique_gateway.situation.thresholds import crossings
from pratique_gateway.store import alerts
from pratique_gateway.store.alerts import Alert
from pratique_gateway.store.database import reading, writing


def raise_due_alerts(ship: Ship, now: int) -> None:
    """A new voyage has new keys, so it starts afresh."""
    day = today(ship, now)

    def due() -> list[tuple[str, str]]:
        return [
            (
                f"threshold/{counts.voyage_start}/{name}/{crossing.group.name}/{crossing.threshold.share}",
                crossing.text(profile.title),
            )
            for name, profile in ship.profiles.items()
            for counts in [Counts(History.of(ship, day), profile)]
            for crossing in crossings(counts)
        ]

    with reading(ship.db):
        known = alerts.known_keys(ship.db)
        new = [pair for pair in ship.ledger.derive(("alerts", day), due) if pair[0] not in known]
    if new:
        with writing(ship.db):
            for key, text in new:
                alerts.add(ship.db, Alert(key, "threshold", text, now))
