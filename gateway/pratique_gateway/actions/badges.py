"""The life of a node."""

import secrets
from collections import Counter, defaultdict
from typing import Annotated, Literal

from pydantic import Field

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.moments import When, instant
from pratique_gateway.actions.users import require_free_name
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import codes_of, people_called
from pratique_gateway.ship import Slug
from pratique_gateway.situation.fleet import standing_node
from pratique_gateway.store import badges, fleet
from pratique_gateway.store.database import Database
from pratique_gateway.store.fleet import Holder

Compartment = Annotated[str, Field(min_length=1, max_length=200)]


class Enrol(Action):
    summary = "enrol nodes"
    roles = ("technician",)
    node: Slug
    secret: bytes = Field(
        default_factory=lambda: secrets.token_bytes(16), min_length=16, max_length=32, repr=False
    )
    role: Literal["badge", "bay", "checkpoint"] = "badge"

    def write(self, change: Change) -> None:
        require_free_name(change.ship.db, self.node)
        badges.enrol(change.ship.db, change.id, self.node, self.secret, self.role)


class Assign(Action):
    """From `since` on, each node is worn by this person, fixed in this compartment, or not in use.

    Whoever puts on a badge takes off the one that they had.
    """

    summary = "assign badges"
    roles = ("technician", "medical")
    wearers: dict[Slug, str | None] = {}
    compartments: dict[Slug, Compartment] = {}
    since: When = None

    def write(self, change: Change) -> None:
        ship, since = change.ship, instant(change, self.since)
        worn = {name: code for name, code in self.wearers.items() if code is not None}
        people = dict(zip(worn, people_called(ship, worn.values()), strict=True))
        for person, count in Counter(people.values()).most_common(1):
            if count > 1:
                raise InputError(
                    f"{codes_of(ship, [person])[person]} cannot wear {count} badges at once."
                )
        if both := self.wearers.keys() & self.compartments:
            raise InputError(f"Node {min(both)} cannot both be worn and be in a compartment.")
        merged = defaultdict(list)
        for duplicate, survivor in ship.ledger.survivors().items():
            merged[survivor].append(duplicate)
        for name in [*self.wearers, *self.compartments]:
            holder = Holder(people.get(name), self.compartments.get(name))
            node = _fit_for(ship.db, name, holder)
            _hand_over(change, node, holder, since)
            if holder.person is not None:
                _wear_alone(change, node, [holder.person, *merged[holder.person]], since)


def _fit_for(db: Database, name: str, holder: Holder) -> int:
    node = standing_node(db, name)
    if holder.person is not None and node.role != "badge":
        raise InputError(f"Node {name} is a {node.role}: it takes a compartment, not a person.")
    if holder.compartment is not None and node.role == "badge":
        raise InputError(f"Node {name} is a badge: it takes a person, not a compartment.")
    return node.id


def _hand_over(change: Change, node: int, holder: Holder, since: int) -> None:
    # A new assignment starts the badge's belief afresh, so saying the same again must not make one.
    if fleet.holder(change.ship.db, node, since) != holder:
        badges.assign(change.ship.db, change.id, node, holder.person, since, holder.compartment)


def _wear_alone(change: Change, node: int, person: list[int], since: int) -> None:
    """`person` is every number by which they have been known."""
    for began, other in fleet.worn_from(change.ship.db, person, since):
        if other != node and began <= since:
            _hand_over(change, other, Holder(), since)
        elif other != node and fleet.holder(change.ship.db, node, began).person in person:
            _hand_over(change, node, Holder(), began)


class Revoke(Action):
    """For good. What a node records after `since`, such as when it was lost, is nobody's."""

    summary = "revoke nodes"
    roles = ("technician",)
    nodes: list[Slug] = Field(min_length=1)
    since: When = None

    def write(self, change: Change) -> None:
        db, since = change.ship.db, instant(change, self.since)
        if since > change.now:
            raise InputError("A node is revoked at once, so the time cannot be in the future.")
        for name in dict.fromkeys(self.nodes):
            node = standing_node(db, name).id
            for time in [since, *fleet.handovers_after(db, node, since)]:
                _hand_over(change, node, Holder(), time)
            fleet.revoke(db, change.id, node)
