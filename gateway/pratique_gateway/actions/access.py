"""Logging in and out. Neither is a change of fact."""

import secrets

from pratique_gateway.actions.change import ROLES, Actor
from pratique_gateway.actions.users import verify
from pratique_gateway.clock import DAY_S
from pratique_gateway.ship import Ship
from pratique_gateway.store import sessions, users
from pratique_gateway.store.database import writing

SESSION_S = 12 * 3600
BRIDGE_SESSION_S = 30 * DAY_S  # a display on the bulkhead, which shows no person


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
    return Actor(found[0], tuple(role for role in ROLES if role in found[1]), has_logged_in=True)


def log_out(ship: Ship, token: str) -> None:
    with writing(ship.db):
        sessions.end(ship.db, token)
