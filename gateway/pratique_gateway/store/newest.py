"""The latest time that the store has seen, which the gateway's clock must not fall behind."""

from pratique_gateway.clock import DAY_S
from pratique_gateway.store.database import Database

_LEAP_S = 30 * DAY_S


def newest_time(db: Database) -> int:
    reset = db.execute("SELECT change, batch FROM clock_resets ORDER BY change DESC").fetchone()
    query = """SELECT max(
        coalesce((SELECT max(time) FROM changes WHERE id >= ?), 0),
        coalesce((SELECT received FROM batches WHERE +id > ? ORDER BY received DESC LIMIT 1), 0))"""
    return int(db.execute(query, reset or (0, 0)).fetchone()[0])


def time_to_keep(db: Database, wall: int) -> int:
    """The time that a system clock which says `wall` must not fall behind.

    Where the records end shortly before `wall` and then leap far beyond it, it was the clock of
    those later entries that was wrong, and they hold nothing back.
    """
    if (newest := newest_time(db)) <= wall:
        return newest
    before, after = (
        db.execute(
            f"""SELECT {end}(time) FROM (
                SELECT {end}(time) AS time FROM changes WHERE time {side} ?1
                UNION ALL SELECT {end}(received) FROM batches WHERE received {side} ?1)""",
            (wall,),
        ).fetchone()[0]
        for end, side in (("max", "<="), ("min", ">"))
    )
    if before is None:
        return newest
    (last,) = db.execute("SELECT time FROM changes ORDER BY id DESC").fetchone()
    # Once work has gone on by the right clock, the wrong entries stay wrong as their date nears.
    has_gone_on = last <= wall < db.execute("SELECT max(time) FROM changes").fetchone()[0]
    return before if has_gone_on or after - wall > max(_LEAP_S, wall - before) else newest


def misdated(db: Database, now: int) -> list[tuple[int, int]]:
    """The standing changes that were made by a clock more than a day ahead, with their times."""
    query = "SELECT id, time FROM changes WHERE time > ? AND undoes IS NULL AND id NOT IN undone"
    return db.execute(query, (now + DAY_S,)).fetchall()


def reset(db: Database, change: int) -> None:
    db.execute("INSERT INTO clock_resets SELECT ?, coalesce(max(id), 0) FROM batches", (change,))
