"""Everywhere that the store can hold something of a person, and taking it out."""

import json
from collections.abc import Callable, Collection, Iterator

from pratique_gateway.store.batches import Batch
from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import TABLES, FreeText

_FACTS = [table.name for table in TABLES if "person" in table.schema]
_WEARINGS = "(SELECT id FROM assignments WHERE person IN {people})"

#: The rows that go with a person, besides those of every table that has a column `person`.
_ALSO_OF_PEOPLE = {
    "merges": "duplicate IN {people} OR survivor IN {people}",
    "readings": f"assignment IN {_WEARINGS}",
    "risk_states": f"assignment IN {_WEARINGS}",
    "estimates": "TRUE",
    "people": "id IN {people}",
}
#: The rows that go with a badge that they wore, and the column that names it.
OF_BADGES = {
    "node_hails": "node",
    "node_settings": "node",
    "taps": "badge",
    "badge_grades": "badge",
}
#: Those that go too if nobody else wore it.
OF_BOOTS = ("clock_anchors", "boot_spans", "expired_records", "kept_identifiers")
#: Arrays in which each pair has a row.
ARRAYS = {"pair_chunks": "pairs", "presence_chunks": "pairs", "imported_contacts": "spells"}
#: Text that someone typed, which may mention anyone.
FREE_TEXT = [
    *((table.name, column) for table in TABLES for column in table.columns_of(FreeText)),
    ("imported_contacts", "file"),
    ("looks", "what"),
]


def of_people(db: Database) -> dict[str, str]:
    """By table, which rows go with a person. The schema is asked, so that none is left out."""
    query = """SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS c
               WHERE tables.type = 'table' AND c.name = 'person' AND tables.name != 'assignments'"""
    return {table: "person IN {people}" for (table,) in db.execute(query)} | _ALSO_OF_PEOPLE


def _listed(numbers: Collection[int]) -> str:
    return f"({', '.join(f'{number:d}' for number in numbers)})"


def first_change(db: Database, people: Collection[int]) -> int:
    query = f"SELECT coalesce(min(change), 0) FROM details WHERE person IN {_listed(people)}"
    return int(db.execute(query).fetchone()[0])


def is_stored(db: Database, code: str) -> bool:
    return db.execute("SELECT 1 FROM people WHERE code = ?", (code,)).fetchone() is not None


def all_details(
    db: Database, people: Collection[int] | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Person and details, whether they stand or not."""
    where = "TRUE" if people is None else f"person IN {_listed(people)}"
    rows = db.execute(f"SELECT person, details FROM details WHERE {where}")
    return ((who, json.loads(text)) for who, text in rows)


def delete_people(db: Database, people: Collection[int]) -> None:
    """Their assignments stay, as nobody's: without them the wearer before would wear on."""
    listed = _listed(people)
    conditions = {table: where.format(people=listed) for table, where in of_people(db).items()}
    for table in ("details", "stays"):  # a merge copied these to another, even if it was undone
        conditions[table] += f""" OR (change, person) IN
            (SELECT change, survivor FROM merges WHERE duplicate IN {listed})"""
    for table, where in conditions.items():
        if table in (*_FACTS, "merges"):  # or they would retract the next rows to get these ids
            facts = f"SELECT id FROM {table} WHERE {where}"
            db.execute(f"DELETE FROM retractions WHERE kind = ? AND fact IN ({facts})", (table,))
        db.execute(f"DELETE FROM {table} WHERE {where}")
    db.execute(f"UPDATE assignments SET person = NULL WHERE person IN {listed}")


def rewrite(
    db: Database, table: str, column: str, edit: Callable[..., str | bytes], where: str = "TRUE"
) -> None:
    """A row at a time, since one may be large. A row that is left empty is deleted."""
    chosen = f"SELECT rowid FROM {table} WHERE {column} NOTNULL AND {where}"
    for row in db.execute(chosen).fetchall():
        (old,) = db.execute(f"SELECT {column} FROM {table} WHERE rowid = ?", row).fetchone()
        if (new := edit(old)) == b"":
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", row)
        elif new != old:
            db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (new, *row))


def batches_of(db: Database, node: int) -> list[Batch]:
    query = """SELECT batches.id, boot, received, -1, records
               FROM boots JOIN batches ON boot = boots.id WHERE node = ? ORDER BY 1"""
    return db.execute(query, (node,)).fetchall()


def delete_reports(db: Database, records: Collection[int]) -> None:
    query = "DELETE FROM badge_reports WHERE record IN (SELECT value FROM json_each(?))"
    db.execute(query, (json.dumps(list(records)),))


def keep_identifiers(db: Database, boot: int, identifiers: bytes) -> None:
    db.execute("REPLACE INTO kept_identifiers VALUES (?, ?)", (boot, identifiers))


def destroy_key(db: Database, node: int, name: str, was_shared: bool) -> None:
    db.execute("UPDATE nodes SET secret = x'', name = ? WHERE id = ?", (name, node))
    for table, column in OF_BADGES.items():
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (node,))
    for table in ("conflicts", *(() if was_shared else OF_BOOTS)):
        query = f"DELETE FROM {table} WHERE boot IN (SELECT id FROM boots WHERE node = ?)"
        db.execute(query, (node,))


def delete_alerts_naming(db: Database, node: str) -> None:
    named = "SELECT key FROM alerts WHERE instr(text, 'Node ' || ? || ' ')"
    db.execute(f"DELETE FROM acknowledgements WHERE alert IN ({named})", (node,))
    db.execute(f"DELETE FROM alerts WHERE key IN ({named})", (node,))
