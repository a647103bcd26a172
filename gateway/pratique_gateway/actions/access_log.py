"""Noting who looks at a person's record, on the page or in a command."""

from pratique_gateway.actions.change import Actor
from pratique_gateway.history.people import person_called
from pratique_gateway.ship import Ship
from pratique_gateway.store import access_log
from pratique_gateway.store.access_log import Look
from pratique_gateway.store.database import writing

_SAME_LOOK_S = 15 * 60  # a view that is left open refreshes itself


def note_look(ship: Ship, actor: Actor, now: int, what: str, code: str | None = None) -> None:
    """Call it before showing anything, so that what cannot be logged is not shown."""
    actor.require("medical")
    look = Look(now, actor.name, what, None if code is None else person_called(ship, code))
    if not access_log.has_like(ship.db, look, _SAME_LOOK_S):
        with writing(ship.db):
            access_log.add(ship.db, look)
