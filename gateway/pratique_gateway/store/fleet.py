"""Nodes as their keeper sees them: credentials, who holds each, and when it was last heard."""

from collections.abc import Collection
from typing import NamedTuple

from pratique_gateway.store.database import Database

_ASSIGNMENT_AT = """(SELECT id FROM assignments AS later WHERE later.node = {node}
                     AND later.since <= {time} ORDER BY later.since DESC, later.id DESC LIMIT 1)"""

# A badge may spend a few reports out of range. A node that stays connected has no such excuse.
_GRACE_S, _CONNECTED_GRACE_S = 3 * 3600, 15 * 60
# One that dies in its sleep, or while the broker is down, leaves no last will: it is only overdue.
_STATE = f"""iif(
    :now - time - json_extract(hail, '$.next_report_s') > iif(
        state = 'online' AND json_extract(hail, '$.next_report_s'), {_CONNECTED_GRACE_S}, {_GRACE_S}
    ), 'lost', state)"""


class Node(NamedTuple):
    id: int
    name: str
    role: str
    secret: bytes
    revoked: bool


class Holder(NamedTuple):
    person: int | None = None
    compartment: str | None = None


_NODES = "SELECT id, name, role, secret, id IN (SELECT node FROM revocations) FROM nodes"


def nodes(db: Database) -> list[Node]:
    return [Node(*row) for row in db.execute(f"{_NODES} ORDER BY name")]


def node(db: Database, name: str) -> Node | None:
    row = db.execute(f"{_NODES} WHERE name = ?", (name,)).fetchone()
    return Node(*row) if row else None


def revoke(db: Database, change: int, node: int) -> None:
    db.execute("INSERT INTO revocations VALUES (?, ?)", (node, change))


def revoked(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM revocations JOIN nodes ON id = node")}


def holder(db: Database, node: int, time: int) -> Holder:
    query = "SELECT person, compartment FROM assignments WHERE id = " + _ASSIGNMENT_AT
    return Holder(*db.execute(query.format(node="?", time="?"), (node, time)).fetchone() or ())


def holders(db: Database, time: int) -> dict[str, tuple[int, Holder]]:
    """By name, the assignment and holder of every node that is in use."""
    rows = db.execute(
        f"""SELECT name, assignments.id, person, compartment FROM nodes JOIN assignments
            ON assignments.id = {_ASSIGNMENT_AT.format(node="nodes.id", time="?")}
            WHERE coalesce(person, compartment) NOTNULL""",
        (time,),
    )
    return {name: (assignment, Holder(*held)) for name, assignment, *held in rows}


def promised(db: Database, time: int) -> set[str]:
    """The badges that someone is to put on after `time`."""
    query = """SELECT name FROM assignments JOIN nodes ON nodes.id = node
               WHERE since > ? AND person NOTNULL"""
    return {name for (name,) in db.execute(query, (time,))}


def handovers_after(db: Database, node: int, time: int) -> list[int]:
    query = "SELECT DISTINCT since FROM assignments WHERE node = ? AND since > ? ORDER BY since"
    return [since for (since,) in db.execute(query, (node, time))]


def worn_from(db: Database, people: Collection[int], time: int) -> list[tuple[int, int]]:
    """Since when, and which node, for what these people wear at `time` or later. Earliest first."""
    in_force = _ASSIGNMENT_AT.format(node="worn.node", time="max(worn.since, ?)")
    query = f"""SELECT since, node FROM assignments AS worn
                WHERE person IN ({",".join("?" * len(people))}) AND id = {in_force} ORDER BY 1"""
    return db.execute(query, (*people, time)).fetchall()


def hails(db: Database, now: int) -> dict[int, tuple[int, str, str]]:
    """By node: time, state and the hail's JSON."""
    rows = db.execute(f"SELECT node, time, {_STATE}, hail FROM node_hails", {"now": now})
    return {row[0]: row[1:] for row in rows}


def census(db: Database, now: int) -> dict[str | None, tuple[int, int]]:
    """By state (None: never heard), the number of nodes and their backlog."""
    rows = db.execute(
        f"""SELECT {_STATE}, count(*), total(json_extract(hail, '$.backlog'))
            FROM standing_nodes LEFT JOIN node_hails ON node = id GROUP BY 1""",
        {"now": now},
    )
    return {state: (count, int(backlog)) for state, count, backlog in rows}
