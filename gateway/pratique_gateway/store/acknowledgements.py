"""Which alerts somebody has answered for."""

from typing import NamedTuple

from pratique_gateway.store.database import Database


class Heeded(NamedTuple):
    key: str
    kind: str
    text: str
    time: int
    acknowledged_by: str | None


def add(db: Database, change: int, key: str) -> None:
    db.execute(
        """INSERT INTO acknowledgements VALUES (?, ?)
           ON CONFLICT DO UPDATE SET change = excluded.change WHERE change IN undone""",
        (key, change),
    )


def alerts(db: Database, limit: int) -> list[Heeded]:
    """Those that stand: the ones that wait come first, and then the newest."""
    rows = db.execute(
        """SELECT key, kind, text, alerts.time, actor FROM standing_alerts AS alerts
           LEFT JOIN acknowledgements ON alert = key AND change NOT IN undone
           LEFT JOIN changes ON changes.id = change
           ORDER BY actor NOTNULL, alerts.id DESC LIMIT ?""",
        (limit,),
    )
    return [Heeded(*row) for row in rows]
