"""Ids that change: one that passes to someone else, or a made-up one that a real one replaces."""

from collections.abc import Iterable

from pratique_gateway.store.database import Database


def rename(db: Database, change: int, people: Iterable[tuple[int, str, int | None]]) -> None:
    """Each is a person, their new id, and the day on which the old one passes to someone else."""
    for person, code, until in people:
        query = "INSERT INTO renames VALUES (?, ?, ?, ?, NULL) RETURNING rowid"
        _swap(db, db.execute(query, (change, person, code, until)).fetchall()[0][0])


def swap_back(db: Database, change: int) -> None:
    """Call it when the change is undone or redone."""
    for (row,) in db.execute("SELECT rowid FROM renames WHERE change = ?", (change,)).fetchall():
        _swap(db, row)


def passed_on(db: Database, since: int) -> list[tuple[str, int, int]]:
    """Each id that passed to someone else from that day on, who had it, and until which day."""
    query = """SELECT other, person, until FROM renames
               WHERE until >= ? AND change NOT IN undone ORDER BY until"""
    return db.execute(query, (since,)).fetchall()


def stamp(db: Database) -> tuple[int, int] | None:
    """It differs whenever an id has changed."""
    query = """SELECT (SELECT change FROM renames ORDER BY rowid DESC LIMIT 1),
                      (SELECT max(id) FROM changes WHERE undoes IS NOT NULL)"""
    return db.execute(query).fetchone()


def _swap(db: Database, row: int) -> None:
    query = """SELECT person, code, other, displaced FROM renames JOIN people ON id = person
               WHERE renames.rowid = ?"""
    person, code, other, displaced = db.execute(query, (row,)).fetchone()
    holder = _give(db, person, other)
    if displaced is not None:
        _give(db, displaced, code)
    db.execute("UPDATE renames SET other = ?, displaced = ? WHERE rowid = ?", (code, holder, row))


def _give(db: Database, person: int, code: str) -> int | None:
    """The id may be held by someone whose list is undone. This returns who had to give it up."""
    aside = "UPDATE people SET code = code || ' (' || id || ')' WHERE code = ? RETURNING id"
    holders = db.execute(aside, (code,)).fetchall()
    db.execute("UPDATE people SET code = ? WHERE id = ?", (code, person))
    return holders[0][0] if holders else None
