"""Which changes were imports, and of which files."""

from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import Table


def summary(kind: str, file: str) -> str:
    return f"import {kind} from {file}"


def files(db: Database, kind: str) -> dict[int, str]:
    """The name of the file of each standing import of this kind, by change, the oldest first."""
    query = """SELECT id, substr(summary, length(:start) + 1) FROM changes
               WHERE instr(summary, :start) = 1 AND id NOT IN undone ORDER BY id"""
    return dict(db.execute(query, {"start": summary(kind, "")}))


def guessed_until(db: Database) -> int:
    """The last change that release 0.1.0 made, or 0."""
    return int(db.execute("SELECT last_change FROM guessed_until").fetchone()[0])


def people_in(db: Database, table: Table, changes: list[int]) -> list[int]:
    """Those about whom these changes wrote rows of the table."""
    listed = ", ".join(str(int(change)) for change in changes)
    query = f"SELECT DISTINCT person FROM {table.name} WHERE change IN ({listed})"
    return [person for (person,) in db.execute(query)]
