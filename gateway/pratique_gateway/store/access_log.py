"""Who looked at, or changed, a person's record."""

from collections.abc import Collection
from typing import NamedTuple

from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import TABLES


class Look(NamedTuple):
    time: int
    actor: str
    what: str
    person: int | None


def add(db: Database, look: Look) -> None:
    db.execute("INSERT INTO looks (time, actor, what, person) VALUES (?, ?, ?, ?)", look)


def has_like(db: Database, look: Look, within_s: int) -> bool:
    query = """SELECT 1 FROM looks WHERE time BETWEEN ?1 - ?5 AND ?1
               AND actor = ?2 AND what = ?3 AND person IS ?4"""
    return db.execute(query, (*look, within_s)).fetchone() is not None


def count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM looks").fetchone()[0])


def newest(db: Database, limit: int, offset: int) -> list[Look]:
    query = "SELECT time, actor, what, person FROM looks ORDER BY id DESC LIMIT ? OFFSET ?"
    return [Look(*row) for row in db.execute(query, (limit, offset))]


def about(db: Database, selves: Collection[int]) -> list[Look]:
    """Looks, and changes by whatever way they came, newest first."""
    is_theirs = f"person IN ({', '.join(map(str, selves))})"
    names = ["assignments", *(table.name for table in TABLES if "person" in table.schema)]
    changed = " UNION ".join(f"SELECT change FROM {name} WHERE {is_theirs}" for name in names)
    rows = db.execute(
        f"""WITH changed AS ({changed}),
                 undoing AS (SELECT id FROM changes WHERE undoes IN changed)
            SELECT time, actor, 'looked at ' || what, id FROM looks WHERE {is_theirs} UNION ALL
            SELECT time, actor, 'changed: ' || summary, id FROM changes
            WHERE id IN changed OR id IN undoing OR undoes IN undoing ORDER BY 1 DESC, 4 DESC"""
    )
    # The person may be handed this list, and the name of an imported file may be another's.
    return [Look(time, actor, what.partition(" from ")[0], None) for time, actor, what, _ in rows]
