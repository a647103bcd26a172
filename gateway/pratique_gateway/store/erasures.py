"""That people were erased, and never who."""

from pratique_gateway.store.database import Database, empty_log, require_room, writing


def add(db: Database, change: int) -> None:
    db.execute("INSERT OR IGNORE INTO erasures (change) VALUES (?)", (change,))


def latest(db: Database) -> int:
    """Whatever was read under another value may hold someone who is now erased."""
    return int(db.execute("SELECT coalesce(max(change), 0) FROM erasures").fetchone()[0])


def keyless_nodes(db: Database) -> set[int]:
    return {node for (node,) in db.execute("SELECT id FROM keyless_nodes")}


def are_scrubbed(db: Database) -> bool:
    return db.execute("SELECT 1 FROM erasures WHERE NOT is_scrubbed").fetchone() is None


def scrub(db: Database) -> bool:
    """Write the files afresh. False if a reader of the old ones would not let go.

    Zeroing what is deleted is not enough: a row that once moved left a copy in its old page.
    """
    last = latest(db)
    require_room(db)
    db.execute("VACUUM")
    if not empty_log(db):
        return False
    with writing(db):
        db.execute("UPDATE erasures SET is_scrubbed = TRUE WHERE change <= ?", (last,))
    return True
