"""Logging in and out, and noting who looks at a person's record. None of it is a change of fact."""

import secrets

from pratique_gateway.actions.change import ROLES, Actor
from pratique_gateway.actions.users import verify
from pratique_gateway.clock import DAY_S
from pratique_gateway.history.people import person_called
from pratique_gateway.ship import Ship
from pratique_gateway.store import looks, sessions, users
from pratique_gateway.store.database import writing
from pratique_gateway.store.looks import Look

SESSION_S = 12 * 3600
BRIDGE_SESSION_S = 30 * DAY_S  # a display on the bulkhead, which shows no person
_SAME_LOOK_S = 15 * 60  # a view that is left open refreshes itself


def log_in(ship: Ship, name: str, password: str, now: int) -> tuple[str, int] | None:
    """A session's token and its life in seconds, if that is the user's password."""
    user = users.everyone(ship.db).get(name)  # first, so that a new password meanwhile ends it
    if verify(ship.db, name, password) is None or user is None:
        return None
    token = secrets.token_urlsafe(32)
    life_s = BRIDGE_SESSION_S if user.roles == ("bridge",) else SESSION_S
    with writing(ship.db):
        sessions.start(ship.db, token, user, now, now + life_s)
    return token, life_s


def logged_in(ship: Ship, token: str, now: int) -> Actor | None:
    if (found := sessions.holder(ship.db, token, now)) is None:
        return None
    return Actor(found[0], tuple(role for role in ROLES if role in found[1]))


def log_out(ship: Ship, token: str) -> None:
    with writing(ship.db):
        sessions.end(ship.db, token)


def note_look(ship: Ship, actor: Actor, now: int, what: str, code: str | None = None) -> None:
    """Call it before showing anything, so that what cannot be logged is not shown."""
    actor.require("medical")
    look = Look(now, actor.name, what, None if code is None else person_called(ship, code))
    if not looks.has_like(ship.db, look, _SAME_LOOK_S):
        with writing(ship.db):
            looks.add(ship.db, look)
