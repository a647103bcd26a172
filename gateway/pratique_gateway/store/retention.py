"""Deleting contacts that are older than the ship keeps them, a little at a time."""

from pratique_core import records
from pratique_gateway.store import batches
from pratique_gateway.store.database import Database
from pratique_gateway.store.personal_data import ARRAYS

_BATCHES_PER_STEP = 2048


def first_day(db: Database) -> int:
    """The batches of earlier days are gone, so nothing of those can be worked out again."""
    return int(db.execute("SELECT first_day FROM retention").fetchone()[0])


def oldest_day(db: Database) -> int | None:
    days = " UNION ALL ".join(f"SELECT min(day) AS day FROM {table}" for table in ARRAYS)
    return db.execute(f"SELECT min(day) FROM ({days})").fetchone()[0]


def delete_some(db: Database, before_day: int, received_before: int) -> bool:
    """One short transaction's worth. False if there was nothing left."""
    db.execute("UPDATE retention SET first_day = ?1 WHERE first_day < ?1", (before_day,))
    written = db.total_changes
    for table in ARRAYS:
        oldest = f"SELECT id FROM {table} WHERE day < ? LIMIT 1"
        db.execute(f"DELETE FROM {table} WHERE id = ({oldest})", (before_day,))
    # Without its coverage, a day reads as unknown, and not as a day with no contacts.
    db.execute(
        """DELETE FROM readings WHERE kind IN (?1, ?2)
           AND day = (SELECT min(day) FROM readings WHERE kind IN (?1, ?2) AND day < ?3)""",
        (records.COVERAGE, records.FOLDED, before_day),
    )
    db.execute("DELETE FROM conflicts WHERE received < ?", (received_before,))
    # Who passed a door when says who was with whom.
    db.execute(
        """DELETE FROM passages WHERE time < ?
           AND id IN (SELECT id FROM passages ORDER BY id LIMIT ?)""",
        (received_before, _BATCHES_PER_STEP),
    )
    _delete_batches(db, received_before)
    return db.total_changes != written


def _delete_batches(db: Database, received_before: int) -> None:
    """Only those that are resolved, so that their symptoms and temperatures stay."""
    rows = db.execute(
        """SELECT id, boot, first, records FROM batches INDEXED BY batches_by_arrival, resolution
           WHERE received < ? AND (id < last_batch
                                   OR id = last_batch AND records != zeroblob(length(records)))
           LIMIT ?""",
        (received_before, _BATCHES_PER_STEP),
    ).fetchall()
    db.executemany(
        """INSERT INTO expired_records VALUES (?, ?)
           ON CONFLICT DO UPDATE SET below = max(below, excluded.below)""",
        ((boot, first + records.sequence_span(body)) for _, boot, first, body in rows),
    )
    batches.remove(db, [row[0] for row in rows])
