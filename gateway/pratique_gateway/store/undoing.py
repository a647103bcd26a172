"""Which changes can be taken back or put back, and marking them so."""

import json
from collections.abc import Collection

from pratique_gateway.store import changes, departures, reassigning, renames
from pratique_gateway.store.changes import AUTOMATIC, Change
from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import TABLES, Table

PERSONAL = [table for table in TABLES if "person" in table.schema]
_LISTED = "(SELECT value FROM json_each(:people))"
#: A change, together with those that took people out of it.
_FAMILY = """(SELECT :change UNION ALL
              SELECT id FROM changes WHERE trims = :change AND id NOT IN undone)"""
_PLAIN = "undoes ISNULL AND trims ISNULL"


def _open_to(roles: Collection[str]) -> str:
    return f"({' OR '.join(f'instr(roles, {role!r})' for role in roles)})"


def last_standing(db: Database, before: int, roles: Collection[str]) -> Change | None:
    """Of those roles, leaving aside undoings, what they undid, and the gateway's own."""
    where = f"{_PLAIN} AND id NOT IN undone AND id < ? AND actor != ? AND {_open_to(roles)}"
    return next(iter(changes.newest(db, where, before, AUTOMATIC, limit=1)), None)


def last_undoing(db: Database, of: int | None, roles: Collection[str] = ()) -> Change | None:
    """The newest undo that has not been redone, of that change, or else of any by those roles."""
    which = f"> ?1 AND {_open_to(roles)}" if of is None else "= ?1"
    where = f"""id IN (SELECT id FROM changes WHERE undoes {which}
                       UNION ALL SELECT id FROM changes WHERE trims {which})
                AND id NOT IN undone AND (SELECT {_PLAIN} FROM changes AS target
                WHERE target.id = coalesce(changes.undoes, changes.trims))"""
    return next(iter(changes.newest(db, where, of or 0, limit=1)), None)


def wrote(db: Database, change: int, tables: Collection[str]) -> bool:
    query = " UNION ALL ".join(f"SELECT 1 FROM {name} WHERE change = ?1" for name in tables)
    return db.execute(f"{query} LIMIT 1", (change,)).fetchone() is not None


def can_be_undone(db: Database, change: int) -> bool:
    """Whether it wrote facts of the kinds that an undo hides."""
    names = [table.name for table in TABLES]
    kinds = ", ".join(f"'{name}'" for name in names)
    others = [
        "acknowledgements",
        "imported_contacts",
        "renames",
        f"(SELECT change FROM retractions WHERE kind IN ({kinds}))",
        "(SELECT change FROM clock_settings WHERE since >= 0)",  # not the zone that `init` gave
    ]
    return wrote(db, change, [*names, *others]) or reassigning.is_only_a_handover(db, change)


def is_open_to_undo(db: Database, change: Change) -> bool:
    return change.takes_back is None and not change.undone and can_be_undone(db, change.id)


def touched(table: Table, changed: str = "= :change") -> str:
    """A query for the rows of that table which some changes wrote or retracted."""
    return f"""SELECT * FROM {table.name} WHERE change {changed} UNION ALL
        SELECT {table.name}.* FROM retractions CROSS JOIN {table.name} ON id = fact
        WHERE retractions.kind = '{table.name}' AND retractions.change {changed}"""


def concerns(db: Database, change: int, people: Collection[int]) -> bool:
    rows = " UNION ALL ".join(f"SELECT person FROM ({touched(table)})" for table in PERSONAL)
    values = {"change": change, "people": json.dumps(list(people))}
    query = f"SELECT 1 FROM ({rows}) WHERE person IN {_LISTED} LIMIT 1"
    return db.execute(query, values).fetchone() is not None


def built_on(db: Database, change: int, people: Collection[int] | None = None) -> int | None:
    """The last standing change that corrected this one, or is about someone whom only it lists.

    Given `people`, only what it says of them is considered.
    """
    theirs = "TRUE" if people is None else f"person IN {_LISTED}"
    orphans = f"""SELECT person FROM details AS own WHERE change IN family AND {theirs}
        AND NOT EXISTS (SELECT 1 FROM details WHERE person = own.person
                        AND +change NOT IN family AND +change NOT IN undone)"""
    queries = [
        f"""SELECT change FROM retractions WHERE kind = '{table.name}' AND change > :change
            AND fact IN (SELECT id FROM {table.name} WHERE change IN family AND {theirs})"""
        for table in (TABLES if people is None else PERSONAL)
    ] + [
        f"SELECT change FROM {name} WHERE change > :change AND {column} IN orphans"
        for name, column in [
            ("assignments", "person"),
            ("merges", "survivor"),
            ("merges", "duplicate"),
            *((table.name, "person") for table in PERSONAL),
        ]
    ]
    query = f"""WITH family AS {_FAMILY}, orphans AS ({orphans})
                SELECT max(change) FROM ({" UNION ALL ".join(queries)})
                WHERE +change NOT IN family AND +change NOT IN undone
                AND (SELECT undoes ISNULL FROM changes WHERE id = change)"""
    values = {"change": change, "people": json.dumps(list(people or ()))}
    return db.execute(query, values).fetchone()[0]


def overtaken_by(db: Database, change: int, since: int) -> int | None:
    """The last standing change after `since` to the same kinds of fact about the same people."""
    later = "IN (SELECT id FROM changes WHERE id > :since AND id NOT IN undone)"
    found = [reassigning.overtaken_by(db, change)]
    for table in TABLES:
        whom = "coalesce(person, 0)" if table in PERSONAL else "0"
        ours = f"(SELECT {whom} FROM ({touched(table)}))"
        query = f"""SELECT max(change) FROM (
            SELECT change FROM {table.name} WHERE change {later} AND {whom} IN {ours} UNION ALL
            SELECT retractions.change FROM retractions CROSS JOIN {table.name} ON id = fact
            WHERE retractions.kind = '{table.name}' AND retractions.change {later}
            AND {whom} IN {ours})"""
        found += db.execute(query, {"change": change, "since": since}).fetchone()
    return max(filter(None, found), default=None)


def undone_since(db: Database, change: int) -> list[int]:
    """The earlier changes that stood when this one was made, and are undone now."""
    query = "SELECT undoes FROM undoings WHERE id > ?1 AND undoes < ?1"
    return [earlier for (earlier,) in db.execute(query, (change,))]


def set_undoes(db: Database, change: int, target: Change) -> None:
    """Where `target` is itself an undo, this is a redo."""
    query = "UPDATE changes SET undoes = ?, roles = ? WHERE id = ?"
    db.execute(query, (target.id, " ".join(target.roles), change))
    for affected in filter(None, (target.id, target.takes_back)):
        departures.refresh_after(db, affected)
        renames.swap_back(db, affected)
    reassigning.follow(db, change, target.takes_back or target.id)


def take_out(db: Database, change: int, target: int, people: Collection[int]) -> bool:
    """Retracts what `target` wrote about them, and writes again what that had replaced.

    False if they have been taken out already.
    """
    values = {"change": target, "people": json.dumps(list(people))}
    written = db.total_changes
    for table in PERSONAL:
        name, columns = table.name, ", ".join(table.schema)
        trimmed = "IN (SELECT id FROM changes WHERE trims = :change AND id NOT IN undone)"
        theirs = f"""person IN {_LISTED}
                     AND person NOT IN (SELECT person FROM ({touched(table, trimmed)}))"""
        rows = db.execute(
            f"SELECT id, change FROM ({touched(table)}) WHERE {theirs} ORDER BY id", values
        )
        for fact, written_by in rows.fetchall():
            if written_by == target:
                db.execute("INSERT INTO retractions VALUES (?, ?, ?)", (name, change, fact))
            else:
                copy = f"INSERT INTO {name} (change, {columns}) SELECT ?, {columns} FROM {name}"
                db.execute(f"{copy} WHERE id = ?", (change, fact))
    if db.total_changes == written:
        return False
    db.execute("UPDATE changes SET trims = ? WHERE id = ?", (target, change))
    departures.refresh_after(db, change)
    return True
