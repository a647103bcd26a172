"""Undoing and redoing the handing out of nodes.

Readings refer to an assignment by its number, so none is ever hidden. A later row for the same time
overrules it instead, just as when a technician corrects one by hand.
"""

from pratique_gateway.store import badges, fleet
from pratique_gateway.store.database import Database

_NODES = "(SELECT node FROM assignments WHERE change = :change)"
_STANDS = "change NOT IN undone AND (SELECT undoes ISNULL FROM changes WHERE changes.id = change)"


def is_only_a_handover(db: Database, change: int) -> bool:
    """A node that was enrolled or revoked stays so, and then so do the assignments."""
    query = """SELECT EXISTS (SELECT 1 FROM assignments WHERE change = ?1)
               AND NOT EXISTS (SELECT 1 FROM nodes WHERE change = ?1)
               AND NOT EXISTS (SELECT 1 FROM revocations WHERE change = ?1)
               AND NOT EXISTS (SELECT 1 FROM erasures WHERE change = ?1)"""
    return bool(db.execute(query, (change,)).fetchone()[0])


def overtaken_by(db: Database, change: int) -> int | None:
    """The last standing change since that one about its nodes, or about anyone who wore them."""
    query = f"""SELECT max(change) FROM (
        SELECT change FROM revocations WHERE change > :change AND node IN {_NODES} UNION ALL
        SELECT change FROM assignments WHERE change > :change AND {_STANDS} AND (node IN {_NODES}
            OR person IN (SELECT person FROM assignments WHERE node IN {_NODES})))"""
    return db.execute(query, {"change": change}).fetchone()[0]


def follow(db: Database, undoing: int, change: int) -> None:
    """Now that `change` is undone or redone, give its nodes to whom the standing changes say."""
    times = f"SELECT DISTINCT node, since FROM assignments WHERE node IN {_NODES} ORDER BY 1, 2"
    meant = f"""SELECT person, compartment FROM assignments
                WHERE node = ? AND since <= ? AND {_STANDS} ORDER BY since DESC, id DESC"""
    for node, since in db.execute(times, {"change": change}).fetchall():
        holder = fleet.Holder(*db.execute(meant, (node, since)).fetchone() or ())
        if fleet.holder(db, node, since) != holder:
            badges.assign(db, undoing, node, holder.person, since, holder.compartment)
