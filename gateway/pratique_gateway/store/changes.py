"""Who changed what, and when."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from pratique_gateway.store.database import Database

#: The actor of what no person did. No login has a space in it.
AUTOMATIC = "the gateway"
_OF_ROLE = "roles != 'medical' AND instr(roles, ?)"  # the first half is an index's


@dataclass(frozen=True)
class Change:
    id: int
    time: int
    actor: str
    summary: str
    undone: bool
    #: Those that could have made it.
    roles: list[str]
    #: For an undo, the change that it hid or took people out of. For a redo, that undo.
    takes_back: int | None
    #: It is an undo that only took people out.
    is_partial: bool


def add(db: Database, time: int, actor: str, summary: str, roles: Iterable[str]) -> int:
    query = "INSERT INTO changes (time, actor, summary, roles) VALUES (?, ?, ?, ?) RETURNING id"
    return int(db.execute(query, (time, actor, summary, " ".join(roles))).fetchone()[0])


def set_user(db: Database, change: int, name: str) -> None:
    db.execute("UPDATE changes SET user = ? WHERE id = ?", (name, change))


def latest(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])


def times(db: Database, changes: Iterable[int]) -> dict[int, int]:
    """When each was made."""
    query = "SELECT id, time FROM changes WHERE id IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (json.dumps(list(changes)),)))


def newest(
    db: Database, where: str, *values: object, limit: int = -1, skip: int = 0
) -> list[Change]:
    """Those that meet an SQL condition, newest first."""
    query = f"""SELECT id, time, actor, summary, id IN undone, roles, undoes, trims
                FROM changes WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?"""
    rows = db.execute(query, (*values, limit, skip))
    return [
        Change(id, time, actor, summary, bool(undone), roles.split(), undoes or trims, bool(trims))
        for id, time, actor, summary, undone, roles, undoes, trims in rows
    ]


def numbered(db: Database, changes: Iterable[int]) -> dict[int, Change]:
    found = newest(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(changes)))
    return {change.id: change for change in found}


def log(db: Database, limit: int = -1, skip: int = 0, role: str | None = None) -> list[Change]:
    """Newest first. With the role of bridge or technician, only what that role could have made."""
    return newest(db, _OF_ROLE if role else "? ISNULL", role, limit=limit, skip=skip)


def count(db: Database, role: str | None = None) -> int:
    if role is None:
        return latest(db)
    return int(db.execute(f"SELECT count(*) FROM changes WHERE {_OF_ROLE}", (role,)).fetchone()[0])


def set_clock(db: Database, change: int, since: int, utc_offset_s: int) -> None:
    db.execute("INSERT INTO clock_settings VALUES (?, ?, ?)", (change, since, utc_offset_s))


def clock_settings(db: Database) -> list[tuple[int, int]]:
    query = """SELECT since, utc_offset_s FROM clock_settings WHERE change NOT IN undone
               ORDER BY 1, rowid"""
    return db.execute(query).fetchall()


def zones_left_since(db: Database, time: int) -> list[int]:
    """The offsets of the clock settings that were replaced or undone since then."""
    query = """SELECT utc_offset_s FROM clock_settings AS old WHERE
               (SELECT max(since, time) FROM clock_settings AS new JOIN changes ON id = change
                WHERE new.rowid > old.rowid ORDER BY new.rowid) > ?1
               OR EXISTS (SELECT 1 FROM changes WHERE undoes = old.change AND time > ?1)"""
    return [offset for (offset,) in db.execute(query, (time,))]
