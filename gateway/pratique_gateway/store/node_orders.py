"""Nodes' settings, and orders for radio silence."""

import json
from typing import NamedTuple

from pratique_gateway.store import status_reports
from pratique_gateway.store.database import Database

Values = dict[str, bool | int | str]


class Silence(NamedTuple):
    order: int
    since: int
    until: int


def settings(db: Database) -> dict[int, tuple[int, Values]]:
    """By node, the version and the values."""
    rows = db.execute("SELECT node, max(change), settings FROM node_settings GROUP BY node")
    return {node: (version, json.loads(values)) for node, version, values in rows}


def to_build_on(db: Database) -> dict[int, Values]:
    """By node, its latest settings; or, if it rolled those back, the ones that it went back to.

    Built upon, the setting that cut it off would sink every later change too.
    """
    found, heard = {}, status_reports.last(db)
    for node, (version, values) in settings(db).items():
        _, hail = heard.get(node, (None, {}))
        is_rolled_back = hail.get("config_rejected") == version
        found[node] = _settings_at(db, node, hail["config"]) if is_rolled_back else values
    return found


def _settings_at(db: Database, node: int, version: int) -> Values:
    query = "SELECT settings FROM node_settings WHERE node = ? AND change = ?"
    row = db.execute(query, (node, version)).fetchone()
    return json.loads(row[0]) if row else {}


def set_settings(db: Database, change: int, node: int, values: Values) -> None:
    db.execute("REPLACE INTO node_settings VALUES (?, ?, ?)", (node, change, json.dumps(values)))


def silence(db: Database, now: int) -> Silence | None:
    """The order that stands, until it has run out."""
    row = db.execute("SELECT * FROM silences ORDER BY change DESC LIMIT 1").fetchone()
    return Silence(*row) if row and max(now, row[1]) < row[2] else None


def set_silence(db: Database, change: int, since: int, until: int) -> None:
    db.execute("REPLACE INTO silences VALUES (?, ?, ?)", (change, since, until))
