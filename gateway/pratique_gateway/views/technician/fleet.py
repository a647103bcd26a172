"""The nodes as a technician sees them, and what each needs to join. No health data."""

from typing import Any, NamedTuple

from pydantic_core import from_json

from pratique_gateway.broker.access import Account, hash_random_password, node_password
from pratique_gateway.clock import iso_time
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import People, codes_of
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import FOREVER, with_the_ship
from pratique_gateway.ship import Ship
from pratique_gateway.store import fleet, grading, users
from pratique_gateway.store.database import Database, reading
from pratique_gateway.watchlist.grading import Grade

CA_FILE = "ca.der"
_FAULTS = {
    "flash_full": "its flash is full",
    "lost": "records dropped: {}",
    "reboot_loop": "it keeps restarting ({} times)",
    "last_crash": "last crash: {}",
}


class NodeKit(NamedTuple):
    """`settings["ca"]` names the file in which the node expects `ca`."""

    settings: dict[str, Any]
    ca: bytes


def standing_node(db: Database, name: str) -> fleet.Node:
    node = fleet.node(db, name)
    if node is None or node.revoked:
        raise InputError(f"Node {name} {'was revoked' if node else 'is not enrolled'}.")
    return node


def node_kit(ship: Ship, name: str, broker_host: str | None = None) -> NodeKit:
    """Whoever holds this can pass for the node, and read what it is told about its wearer."""
    node, broker = standing_node(ship.db, name), ship.broker
    if not broker.port:
        raise InputError("The broker has no port yet. Run `pratique serve` once, to pick one.")
    settings = {
        "ship": ship.settings.name,
        "node": name,
        "role": node.role,
        "secret": node.secret.hex(),
        "crew_key": broker.crew_key(),
        "password": node_password(node.secret),
        "ca": CA_FILE,
        "broker_host": broker_host or broker.host,
        "broker_port": broker.port,
    }
    return NodeKit(settings, broker.authority_der())


def accounts(db: Database) -> list[Account]:
    """Every user and node that the broker should let in."""
    with reading(db):
        people, nodes = users.everyone(db).values(), fleet.nodes(db)
    return [Account(user.name, user.broker_hash, user.roles) for user in people] + [
        Account(node.name, hash_random_password(node_password(node.secret)), (node.role,))
        for node in nodes
        if not node.revoked
    ]


def list_nodes(ship: Ship, now: int) -> list[dict[str, Any]]:
    db = ship.db
    with reading(db):
        nodes, holders, hails = fleet.nodes(db), fleet.holders(db, now), fleet.hails(db, now)
        survivors = ship.ledger.survivors()
        wearers = (holder.person for _, holder in holders.values() if holder.person is not None)
        codes = codes_of(ship, (survivors.get(person, person) for person in wearers))
        grades, given = grading.grades(db), holders.keys() | fleet.promised(db, now)
    listed, unheld, ungraded = [], (0, fleet.Holder()), Grade(0)
    for node in nodes:
        _, (person, compartment) = holders.get(node.name, unheld)
        time, state, text = hails.get(node.id, (None, "never heard", "{}"))
        hail, grade = from_json(text), grades.get(node.id, ungraded)
        listed.append(
            {
                "node": node.name,
                "role": node.role,
                "person": None if person is None else codes.get(survivors.get(person, person)),
                "compartment": compartment,
                "state": "revoked" if node.revoked else state,
                "last_heard": None if time is None else iso_time(time),
                "battery_mv": hail.get("battery_mv"),
                "backlog": hail.get("backlog"),
                "version": hail.get("version"),
                "grade": grade.letter if node.role == "badge" else None,
                "taps": grade.taps,
                "offset_db": None if grade.offset_db is None else round(grade.offset_db, 1),
                "replace": grade.needs_replacing and not node.revoked,
                "faults": [] if node.revoked else faults(hail),
                "is_spare": node.role == "badge" and not node.revoked and node.name not in given,
            }
        )
    return listed


def faults(hail: dict[str, Any]) -> list[str]:
    """What a node says is wrong with it. The counts are since it was last switched on."""
    return [
        _FAULTS.get(key, "{part}: {}").format(value, part=key.removesuffix("_fault"))
        for key, value in hail.items()
        if value and (key in _FAULTS or key.endswith("_fault"))
    ]


def without_a_badge(ship: Ship, now: int) -> list[str]:
    """The ids of those who are aboard or still to join, in the roster's order."""
    records, survivors = Records.current(ship), ship.ledger.survivors()
    wearers = (holder.person for _, holder in fleet.holders(ship.db, now).values())
    wearing = {survivors.get(person, person) for person in wearers if person is not None}
    waiting = set(with_the_ship(records, ship.clock().day(now), FOREVER)) - wearing
    return [code for person, code in People.of(records).codes.items() if person in waiting]
