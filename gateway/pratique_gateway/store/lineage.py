"""Comparing two copies of one ship's database, which share their changes up to some point."""

from pratique_gateway.store.database import Database


def last_shared_change(one: Database, other: Database) -> int:
    # Only the start of the summary, since an erasure may rewrite a file's name in it.
    query = "SELECT id, time, actor, substr(summary, 1, 6) FROM changes ORDER BY id"
    last = 0
    for ours, theirs in zip(one.execute(query), other.execute(query), strict=False):
        if ours != theirs:
            break
        last = ours[0]
    return last


def erased_ids(before: Database, after: Database, shared: int) -> list[str]:
    """Those whom a shared change put on record and `after` lacks. Only an erasure deletes that."""
    query = "SELECT person, min(change) FROM details WHERE change <= ? GROUP BY person"
    kept = set(after.execute(query, (shared,)))
    gone = {row[0] for row in before.execute(query, (shared,)) if row not in kept}
    return [
        code for person, code in before.execute("SELECT id, code FROM people") if person in gone
    ]


def erasures_after(db: Database, change: int) -> int:
    return int(
        db.execute("SELECT count(*) FROM erasures WHERE change > ?", (change,)).fetchone()[0]
    )


def revoked_since(db: Database, shared: int) -> dict[int, int]:
    """For each revoked node that a shared change enrolled, the time from which it is nobody's."""
    query = """SELECT nodes.id, coalesce(
                   (SELECT min(since) FROM assignments AS freed
                    WHERE freed.node = nodes.id AND coalesce(person, compartment) ISNULL
                    AND freed.change >= revocations.change), time)
               FROM revocations JOIN nodes ON nodes.id = node
               JOIN changes ON changes.id = revocations.change WHERE nodes.change <= ?"""
    return dict(db.execute(query, (shared,)))
