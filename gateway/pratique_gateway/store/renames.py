"""Ids that change: one that passes to someone else, or a made-up one that a real one replaces."""

from collections.abc import Iterable

from pratique_gateway.store.database import Database


def rename(db: Database, change: int, people: Iterable[tuple[int, str, int | None]]) -> None:
    """Each is a person, their new id, and the day on which the old one passes to someone else."""
    for person, code, until in people:
        query = "INSERT INTO renames SELECT ?, id, code, ? FROM people WHERE id = ?"
        db.execute(query, (change, until, person))
        _give(db, person, code)


def take_back(db: Database, change: int) -> None:
    query = "SELECT person, former FROM renames WHERE change = ? ORDER BY rowid DESC"
    for person, former in db.execute(query, (change,)).fetchall():
        _give(db, person, former)
    db.execute("DELETE FROM renames WHERE change = ?", (change,))


def passed_on(db: Database, since: int) -> list[tuple[str, int, int]]:
    """Each id that passed to someone else from that day on, who had it, and until which day."""
    query = "SELECT former, person, until FROM renames WHERE until >= ? ORDER BY until"
    return db.execute(query, (since,)).fetchall()


def stamp(db: Database) -> tuple[int, int] | None:
    """It differs whenever an id has changed."""
    query = """SELECT (SELECT change FROM renames ORDER BY rowid DESC LIMIT 1),
                      (SELECT max(id) FROM changes WHERE undoes IS NOT NULL)"""
    return db.execute(query).fetchone()


def _give(db: Database, person: int, code: str) -> None:
    """The id may still be held by someone whose list was undone."""
    aside = "UPDATE people SET code = code || ' (' || id || ')' WHERE code = ? AND id != ?"
    db.execute(aside, (code, person))
    db.execute("UPDATE people SET code = ? WHERE id = ?", (code, person))
