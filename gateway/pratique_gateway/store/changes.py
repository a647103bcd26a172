"""Who changed what, and when."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from pratique_gateway.store import departures
from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import TABLES

#: The actor of what no person did. No login has a space in it.
AUTOMATIC = "the gateway"


@dataclass(frozen=True)
class Change:
    id: int
    time: int
    actor: str
    summary: str
    undone: bool


def add(db: Database, time: int, actor: str, summary: str) -> int:
    query = "INSERT INTO changes (time, actor, summary) VALUES (?, ?, ?) RETURNING id"
    return int(db.execute(query, (time, actor, summary)).fetchone()[0])


def latest(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])


def times(db: Database, changes: Iterable[int]) -> dict[int, int]:
    """When each was made."""
    query = "SELECT id, time FROM changes WHERE id IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (json.dumps(list(changes)),)))


def log(db: Database, limit: int = -1) -> list[Change]:
    """Newest first."""
    query = "SELECT id, time, actor, summary, id IN undone FROM changes ORDER BY id DESC LIMIT ?"
    rows = db.execute(query, (limit,))
    return [Change(id, time, actor, what, bool(undone)) for id, time, actor, what, undone in rows]


def last_standing(db: Database, before: int) -> int | None:
    """Leaving aside undoings, what they undid, and the gateway's own."""
    query = """SELECT max(id) FROM changes
               WHERE undoes IS NULL AND id NOT IN undone AND id < ? AND actor != ?"""
    return db.execute(query, (before, AUTOMATIC)).fetchone()[0]


def can_be_undone(db: Database, change: int) -> bool:
    """Whether it wrote facts of the kinds that an undo hides."""
    names = ["retractions", "imported_contacts", *(table.name for table in TABLES)]
    query = " UNION ALL ".join(f"SELECT 1 FROM {name} WHERE change = :change" for name in names)
    return db.execute(query + " LIMIT 1", {"change": change}).fetchone() is not None


def built_on(db: Database, change: int) -> int | None:
    """The last standing change that corrected this one, or is about someone whom only it lists."""
    orphans = """SELECT person FROM details WHERE change = :change EXCEPT
                 SELECT person FROM details WHERE change != :change AND change NOT IN undone"""
    queries = [
        f"""SELECT change FROM retractions WHERE kind = '{table.name}'
            AND fact IN (SELECT id FROM {table.name} WHERE change = :change)"""
        for table in TABLES
    ] + [
        f"SELECT change FROM {name} WHERE {column} IN orphans"
        for name, column in [
            ("assignments", "person"),
            ("merges", "survivor"),
            ("merges", "duplicate"),
            *((table.name, "person") for table in TABLES if "person" in table.schema),
        ]
    ]
    query = f"""WITH orphans AS ({orphans}) SELECT max(change) FROM ({" UNION ALL ".join(queries)})
                WHERE change > :change AND change NOT IN undone"""
    return db.execute(query, {"change": change}).fetchone()[0]


def set_undoes(db: Database, change: int, undone: int) -> None:
    db.execute("UPDATE changes SET undoes = ? WHERE id = ?", (undone, change))
    departures.refresh_after(db, undone)


def set_clock(db: Database, change: int, since: int, utc_offset_s: int) -> None:
    db.execute("INSERT INTO clock_settings VALUES (?, ?, ?)", (change, since, utc_offset_s))


def clock_settings(db: Database) -> list[tuple[int, int]]:
    return db.execute("SELECT since, utc_offset_s FROM clock_settings ORDER BY 1, rowid").fetchall()


def zones_left_since(db: Database, time: int) -> list[int]:
    """The offsets of the clock settings that a later one replaced, or was entered, since then."""
    query = """SELECT utc_offset_s FROM clock_settings AS old WHERE
               (SELECT max(since, time) FROM clock_settings AS new JOIN changes ON id = change
                WHERE new.rowid > old.rowid ORDER BY new.rowid) > ?"""
    return [offset for (offset,) in db.execute(query, (time,))]
