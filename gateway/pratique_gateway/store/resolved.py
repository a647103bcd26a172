"""What is derived from the batches: clock anchors, totals per pair and day, wearers' reports."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.store.badges import NOBODY
from pratique_gateway.store.database import Database, integer_columns

Chunks = Literal["pair_chunks", "presence_chunks"]


@dataclass
class Progress:
    last_batch: int
    last_change: int
    latest_time: int


def progress(db: Database) -> Progress:
    return Progress(*db.execute("SELECT * FROM resolution").fetchone())


def save_progress(db: Database, reached: Progress) -> None:
    db.execute(
        "UPDATE resolution SET last_batch = ?, last_change = ?, latest_time = ?", astuple(reached)
    )


def earliest_effect(db: Database, after_change: int) -> int | None:
    """The earliest time for which later changes alter who wore a badge, or what day it was."""
    query = """SELECT min(since) FROM (SELECT change, since FROM assignments
               UNION ALL SELECT coalesce(redo.id, undo.id, change), since FROM clock_settings
                   LEFT JOIN changes AS undo ON undo.undoes = change
                   LEFT JOIN changes AS redo ON redo.undoes = undo.id) WHERE change > ?"""
    time: int | None = db.execute(query, (after_change,)).fetchone()[0]
    return time


def last_assignment(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM assignments").fetchone()[0])


def forget_from(db: Database, day: int) -> None:
    tables = ("pair_chunks", "presence_chunks", "badge_reports", "readings", "discarded_records")
    for table in tables:
        db.execute(f"DELETE FROM {table} WHERE day >= ?", (day,))


def anchors(db: Database) -> NDArray[np.int64]:
    """Columns boot, uptime and time, sorted in that order."""
    return integer_columns(db, "SELECT boot, uptime, time FROM clock_anchors ORDER BY 1, 2")


def add_anchors(db: Database, rows: Iterable[tuple[int, ...]]) -> None:
    db.executemany("INSERT OR IGNORE INTO clock_anchors VALUES (?, ?, ?)", rows)


def boot_spans(db: Database) -> NDArray[np.int64]:
    """Columns boot, last uptime, earliest start and latest start."""
    return integer_columns(db, "SELECT * FROM boot_spans")


def save_boot_spans(db: Database, rows: Iterable[tuple[int, ...]]) -> None:
    db.executemany("REPLACE INTO boot_spans VALUES (?, ?, ?, ?)", rows)


def pair_days(db: Database) -> list[int]:
    return [day for (day,) in db.execute("SELECT DISTINCT day FROM pair_chunks ORDER BY day")]


def presence_days(db: Database, first: int, last: int) -> list[int]:
    query = "SELECT DISTINCT day FROM presence_chunks WHERE day BETWEEN ? AND ? ORDER BY day"
    return [day for (day,) in db.execute(query, (first, last))]


def pair_chunks(db: Database, day: int, table: Chunks = "pair_chunks") -> list[bytes]:
    return [blob for (blob,) in db.execute(f"SELECT pairs FROM {table} WHERE day = ?", (day,))]


def take_small_chunks(
    db: Database, day: int, new_bytes: int, table: Chunks = "pair_chunks"
) -> list[bytes]:
    """Remove the chunks that a new one should absorb, so that their sizes keep halving."""
    taken = []
    query = f"SELECT id, length(pairs) FROM {table} WHERE day = ? ORDER BY id DESC"
    for chunk, size in db.execute(query, (day,)).fetchall():
        if size > 2 * new_bytes:
            break
        [(blob,)] = db.execute(f"DELETE FROM {table} WHERE id = ? RETURNING pairs", (chunk,))
        taken.append(blob)
        new_bytes += size
    return taken


def add_chunk(db: Database, day: int, pairs: bytes, table: Chunks = "pair_chunks") -> None:
    db.execute(f"INSERT INTO {table} (day, pairs) VALUES (?, ?)", (day, pairs))


def add_reports(db: Database, rows: Iterable[tuple[int, ...]]) -> None:
    """Each is record, node, person, day, earliest, time, kind and amount."""
    query = f"REPLACE INTO badge_reports VALUES (NULL, ?, ?, nullif(?, {NOBODY}), ?, ?, ?, ?, ?)"
    db.executemany(query, rows)


def reports(db: Database, kind: int) -> NDArray[np.int64]:
    """Columns person, day, time and amount."""
    query = "SELECT person, day, time, amount FROM badge_reports WHERE kind = ? AND person"
    return integer_columns(db, query, kind)


def last_report_day(db: Database, by: int) -> int | None:
    return db.execute("SELECT max(day) FROM badge_reports WHERE day <= ?", (by,)).fetchone()[0]


def inexact_reports(db: Database) -> NDArray[np.int64]:
    """Columns node, earliest, time, kind and amount, for boots that never learned the time."""
    query = """SELECT node, earliest, time, kind, amount FROM badge_reports
               WHERE earliest < time ORDER BY time, record"""
    return integer_columns(db, query)


def add_readings(db: Database, rows: Iterable[tuple[int, ...]]) -> None:
    """Each has the table's columns."""
    db.executemany(
        """INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
           count = count + excluded.count, total = total + excluded.total,
           peak = max(peak, excluded.peak), last_time = max(last_time, excluded.last_time),
           last = iif((excluded.last_time, excluded.last) > (last_time, last), excluded.last, last)
        """,
        rows,
    )


def wearer_totals(db: Database, kind: int, first_day: int, last_day: int) -> NDArray[np.int64]:
    """Columns person, day and total, for each assignment."""
    query = """SELECT person, day, total FROM readings JOIN assignments ON id = assignment
               WHERE day BETWEEN ? AND ? AND kind = ? AND person"""
    return integer_columns(db, query, first_day, last_day, kind)


def sensor_readings(db: Database, first_day: int, last_day: int) -> NDArray[np.int64]:
    """The table's columns, for sensors in compartments."""
    query = """SELECT readings.* FROM readings JOIN assignments ON id = assignment
               WHERE day BETWEEN ? AND ? AND compartment NOTNULL"""
    return integer_columns(db, query, first_day, last_day)


def discarded(db: Database, reason: str) -> int:
    query = "SELECT total(count) FROM discarded_records WHERE reason = ?"
    return int(db.execute(query, (reason,)).fetchone()[0])


def count_discarded(db: Database, rows: Iterable[tuple[int, str, int]]) -> None:
    db.executemany(
        """INSERT INTO discarded_records VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET count = count + excluded.count""",
        rows,
    )


def last_arrival(db: Database) -> int:
    """Of the batches that have been resolved."""
    query = "SELECT received FROM batches WHERE id = (SELECT last_batch FROM resolution)"
    return int((db.execute(query).fetchone() or (0,))[0])


def hold_more(db: Database, masks: Iterable[tuple[int, int]]) -> None:
    db.executemany(
        """INSERT INTO held_records VALUES (?, ?)
           ON CONFLICT DO UPDATE SET mask = mask | excluded.mask""",
        (row for row in masks if row[1]),
    )


def give_up_held(
    db: Database, received_before: int, batches_per_node: int
) -> list[tuple[int, int]]:
    """Stop holding what is too old, and a node's oldest beyond its share. Returns boot and mask."""
    rows = db.execute(
        """SELECT batch, boot, mask FROM (
               SELECT batch, boot, mask, received,
                      row_number() OVER (PARTITION BY node ORDER BY batch DESC) AS nth
               FROM held_records CROSS JOIN batches ON batch = batches.id
               CROSS JOIN boots ON boot = boots.id
           ) WHERE received < ? OR nth > ?""",
        (received_before, batches_per_node),
    ).fetchall()
    db.executemany("DELETE FROM held_records WHERE batch = ?", (row[:1] for row in rows))
    return [row[1:] for row in rows]
