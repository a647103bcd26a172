"""The life of a node."""

import secrets
from collections import Counter, defaultdict
from typing import Annotated, Literal

import polars as pl
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.moments import When, instant
from pratique_gateway.actions.users import require_free_name
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import codes_of, find_by_id, people_called
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import FOREVER, with_the_ship
from pratique_gateway.prose import listed
from pratique_gateway.ship import Slug
from pratique_gateway.store import badges, fleet
from pratique_gateway.store.database import Database
from pratique_gateway.store.fleet import Holder
from pratique_gateway.views.technician.fleet import standing_node

Compartment = Annotated[str, Field(min_length=1, max_length=200)]

_SLUG = TypeAdapter(Slug)


def _new_name(name: str) -> str:
    try:
        return _SLUG.validate_python(name)
    except ValidationError:
        raise ValueError(
            f"{name!r} will not do. Use up to 40 letters from a to z, digits, - and _, and begin "
            "with a letter or a digit"
        ) from None


class Enrol(Action):
    summary = "enrol nodes"
    roles = ("technician",)
    node: Annotated[str, AfterValidator(_new_name)]
    secret: bytes = Field(
        default_factory=lambda: secrets.token_bytes(16), min_length=16, max_length=32, repr=False
    )
    role: Literal["badge", "bay", "checkpoint"] = "badge"

    def write(self, change: Change) -> None:
        require_free_name(change.ship.db, self.node)
        badges.enrol(change.ship.db, change.id, self.node, self.secret, self.role)
        change.say(f"Enrolled {self.node}.")


class Assign(Action):
    """From `since` on, each node is worn by this person, fixed in this compartment, or not in use.

    Whoever puts on a badge takes off the one that they had.
    """

    summary = "assign badges"
    roles = ("technician", "medical")
    wearers: dict[str, str | None] = {}
    compartments: dict[str, Compartment] = {}
    since: When = None

    def write(self, change: Change) -> None:
        ship, since = change.ship, instant(change, self.since)
        worn = {name: code for name, code in self.wearers.items() if code is not None}
        people = dict(zip(worn, _wearers(change, list(worn.values())), strict=True))
        for person, count in Counter(people.values()).most_common(1):
            if count > 1:
                raise InputError(
                    f"{codes_of(ship, [person])[person]} cannot wear {count} badges at once."
                )
        if both := self.wearers.keys() & self.compartments:
            raise InputError(f"Node {min(both)} cannot both be worn and be in a compartment.")
        if not (self.wearers or self.compartments):
            raise InputError("Name a node, and who is to wear it or where it is.")
        _ask_before_taking(change, people, since)
        merged, taken_off = defaultdict(list), set()
        for duplicate, survivor in ship.ledger.survivors().items():
            merged[survivor].append(duplicate)
        for name in [*self.wearers, *self.compartments]:
            holder = Holder(people.get(name), self.compartments.get(name))
            node = _fit_for(ship.db, name, holder)
            _hand_over(change, node, holder, since)
            if holder.person is not None:
                selves = [holder.person, *merged[holder.person]]
                taken_off |= _wear_alone(change, node, selves, since)
        others = [it.name for it in fleet.nodes(ship.db) if it.id in taken_off] if taken_off else []
        handed_in = [name for name in dict.fromkeys([*self.wearers, *others]) if name not in worn]
        sentences = [
            *(f"{code} wears {name}" for name, code in worn.items()),
            *(f"{name} is in {place}" for name, place in self.compartments.items()),
            *(f"{name} is not in use" for name in handed_in),
        ]
        change.say(f"From {ship.clock().text(since)}, {listed(sentences)}.")


def _wearers(change: Change, texts: list[str]) -> list[int]:
    """A technician goes by ids alone, for a search by name would tell them names and cabins."""
    if "medical" in change.actor.roles:
        return people_called(change.ship, texts)
    found = find_by_id(change.ship, pl.Series(texts, dtype=pl.String))
    if found.has_nulls():
        raise InputError(f"Nobody on record has the id {texts[found.is_null().arg_true()[0]]!r}.")
    return found.to_list()


def _ask_before_taking(change: Change, people: dict[str, int], since: int) -> None:
    """`people` are to wear these badges. Someone who has left the ship no longer wears one."""
    ship, survivors, losers = change.ship, change.ship.ledger.survivors(), {}
    for name, person in people.items():
        wearer = fleet.holder(ship.db, standing_node(ship.db, name).id, since).person
        if wearer is not None and (wearer := survivors.get(wearer, wearer)) != person:
            losers[name] = wearer
    if not losers:
        return
    records, codes = Records.of(ship, losers.values()), codes_of(ship, losers.values())
    present = set(with_the_ship(records, ship.clock().day(since), FOREVER))
    if taken := [f"{name} from {codes[who]}" for name, who in losers.items() if who in present]:
        change.ask(f"Take {listed(taken)}, and give {'them' if taken[1:] else 'it'} to another?")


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


def _wear_alone(change: Change, node: int, person: list[int], since: int) -> set[int]:
    """`person` is every number by which they have been known. Returns the badges taken off."""
    taken_off = set()
    for began, other in fleet.worn_from(change.ship.db, person, since):
        if other != node and began <= since:
            _hand_over(change, other, Holder(), since)
            taken_off.add(other)
        elif other != node and fleet.holder(change.ship.db, node, began).person in person:
            _hand_over(change, node, Holder(), began)
    return taken_off


class Revoke(Action):
    """For good. What a node records after `since`, such as when it was lost, is nobody's.

    That time may be given later, for a node that is already revoked.
    """

    summary = "revoke nodes"
    roles = ("technician",)
    nodes: list[str] = []
    since: When = None

    def write(self, change: Change) -> None:
        db, since = change.ship.db, instant(change, self.since)
        if not self.nodes:
            raise InputError("Name the node to revoke.")
        if since > change.now:
            raise InputError("A node is revoked at once, so the time cannot be in the future.")
        for name in dict.fromkeys(self.nodes):
            if (node := fleet.node(db, name)) is None:
                raise InputError(f"Node {name} is not enrolled.")
            if node.revoked and self.since is None:
                raise InputError(f"Node {name} was revoked already. You can add when it was lost.")
            if not withdraw(change, node, since):
                raise InputError(
                    f"Node {name} is revoked, and was nobody's by then already. The time of a loss "
                    "can be moved earlier, but not later."
                )
        when = change.ship.clock().text(since)
        change.say(f"Revoked {listed(self.nodes)}. Records from {when} on are nobody's.")


def withdraw(change: Change, node: fleet.Node, since: int) -> bool:
    """Revoke it, and make it nobody's from `since`. False if all that was so already."""
    db = change.ship.db
    written = db.total_changes
    for time in [since, *fleet.handovers_after(db, node.id, since)]:
        _hand_over(change, node.id, Holder(), time)
    if not node.revoked:
        fleet.revoke(db, change.id, node.id)
    return db.total_changes != written
