"""Who may log in. One password serves the page and the broker."""

import secrets
from dataclasses import replace
from functools import cache
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import AfterValidator, ConfigDict, Field

from pratique_gateway.actions.change import ROLES, Action, Actor, Change, Role
from pratique_gateway.broker.access import GATEWAY, hash_chosen_password
from pratique_gateway.errors import InputError
from pratique_gateway.prose import listed
from pratique_gateway.ship import Slug
from pratique_gateway.store import changes, fleet, users
from pratique_gateway.store.database import Database
from pratique_gateway.store.users import User

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 200
_hasher = PasswordHasher()


def _checked(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise ValueError(f"it must have from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
    if not password.isprintable():
        raise ValueError("it must have no tab or control character")
    return password


Password = Annotated[str, AfterValidator(_checked), Field(repr=False)]


class _UserAction(Action):
    model_config = ConfigDict(str_strip_whitespace=False, hide_input_in_errors=True)
    # Whoever can make users can make one who sees health data.
    roles = ("medical",)
    name: Slug

    def user(self, db: Database) -> User:
        if (found := users.everyone(db).get(self.name)) is None:
            raise InputError(f"There is no user {self.name}. See `pratique user list`.")
        return found


class AddUser(_UserAction):
    summary = "add a user"
    granted: list[Role] = Field(min_length=1)
    password: Password

    def write(self, change: Change) -> None:
        require_free_name(change.ship.db, self.name)
        roles = tuple(role for role in ROLES if role in self.granted)
        _save(change, User(self.name, roles, "", "", change.id), self.password)
        change.say(f"Added {self.name}, as {listed(roles)}.")


class SetPassword(_UserAction):
    summary = "change a password"
    password: Password

    def write(self, change: Change) -> None:
        if change.actor.has_logged_in and change.actor.name == self.name:
            raise InputError("Your own needs the old one. Use Change password, at the page's foot.")
        _save(change, self.user(change.ship.db), self.password)
        change.say(f"{self.name} has a new password, and is logged out everywhere.")


class ChangePassword(Action):
    """One's own. It ends every login of theirs."""

    model_config = _UserAction.model_config
    summary = SetPassword.summary
    roles = ROLES
    old_password: str = Field(repr=False)
    password: Password

    def write(self, change: Change) -> None:
        db, name = change.ship.db, change.actor.name
        if verify(db, name, self.old_password) is None:
            raise InputError("That is not your old password.")
        _save(change, users.everyone(db)[name], self.password)


class RemoveUser(_UserAction):
    summary = "remove a user"

    def write(self, change: Change) -> None:
        users.remove(change.ship.db, self.user(change.ship.db).name)
        changes.set_user(change.ship.db, change.id, self.name)
        change.say(f"Removed {self.name}, who is logged out everywhere.")


def _save(change: Change, user: User, password: str) -> None:
    page, broker = _hasher.hash(password), hash_chosen_password(password)
    users.save(change.ship.db, replace(user, page_hash=page, broker_hash=broker, change=change.id))
    changes.set_user(change.ship.db, change.id, user.name)


def require_free_name(db: Database, name: str) -> None:
    """Users, nodes and the gateway log in to one broker."""
    if name == GATEWAY:
        raise InputError(f"The name {GATEWAY} is the gateway's own. Choose another.")
    if users.exists(db, name):
        raise InputError(f"There is already a user {name}.")
    if node := fleet.node(db, name):
        raise InputError(
            f"Node {name} was revoked, and a name is never used twice. Choose another."
            if node.revoked
            else f"Node {name} is already enrolled."
        )


def verify(db: Database, name: str, password: str) -> Actor | None:
    """The user, if that is their password. An unknown name takes as long as a known one."""
    user = users.everyone(db).get(name)
    try:
        _hasher.verify(user.page_hash if user else _decoy(), password.encode(errors="replace"))
    except VerificationError:
        return None
    return Actor(name, tuple(role for role in ROLES if role in user.roles)) if user else None


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_bytes(16))
