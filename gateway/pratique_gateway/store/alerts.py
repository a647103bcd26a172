"""Alerts: each is raised once, and published once. Another alert can withdraw it."""

from dataclasses import astuple, dataclass

from pratique_gateway.store.database import Database

_COLUMNS = "key, kind, text, time, voyage, line, withdraws"


@dataclass(frozen=True)
class Alert:
    #: What makes it the same alert.
    key: str
    kind: str
    text: str
    time: int
    #: For a reporting line: the change that started its voyage, and which line it is.
    voyage: int | None = None
    line: str | None = None
    #: The key of the alert that this one takes back.
    withdraws: str | None = None


def known_keys(db: Database) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM alerts")}


def add(db: Database, alert: Alert) -> None:
    query = f"INSERT OR IGNORE INTO alerts ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.execute(query, astuple(alert))


def next_number(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM alerts").fetchone()[0])


def standing_lines(db: Database) -> list[Alert]:
    query = f"SELECT {_COLUMNS} FROM standing_alerts WHERE line NOTNULL ORDER BY id"
    return [Alert(*row) for row in db.execute(query)]


def withdrawals(db: Database, limit: int) -> list[Alert]:
    query = f"SELECT {_COLUMNS} FROM alerts WHERE withdraws NOTNULL ORDER BY id DESC LIMIT ?"
    return [Alert(*row) for row in db.execute(query, (limit,))]


def unpublished(db: Database) -> list[Alert]:
    query = f"SELECT {_COLUMNS} FROM alerts WHERE NOT published ORDER BY id"
    return [Alert(*row) for row in db.execute(query)]


def set_published(db: Database, key: str) -> None:
    db.execute("UPDATE alerts SET published = TRUE WHERE key = ?", (key,))
