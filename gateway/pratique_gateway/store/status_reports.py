"""What each node last said of itself."""

import json
from typing import Any

from pratique_gateway.store.database import Database


def save(db: Database, node: int, time: int, state: str, hail: str) -> None:
    """A broker repeats retained hails to a gateway that reconnects, and that is no news."""
    db.execute(
        """INSERT INTO node_hails VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET time = excluded.time, state = excluded.state, hail = excluded.hail
           WHERE hail != excluded.hail""",
        (node, time, state, hail),
    )


def set_lost(db: Database, node: int) -> None:
    db.execute("UPDATE node_hails SET state = 'lost' WHERE node = ?", (node,))


def set_connected_lost(db: Database) -> None:
    db.execute("UPDATE node_hails SET state = 'lost' WHERE state = 'online'")


def last(db: Database) -> dict[int, tuple[int, dict[str, Any]]]:
    """By node, the time and the hail."""
    rows = db.execute("SELECT node, time, hail FROM node_hails")
    return {node: (time, json.loads(hail)) for node, time, hail in rows}
