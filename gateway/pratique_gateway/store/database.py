"""Opening the database, keeping its schema current, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.errors import InputError, UnavailableError

Database = sqlite3.Connection

_SCHEMA = Path(__file__).with_name("schema")
# A folder for each version. Once released it never changes: the next one migrates from it.
MIGRATIONS = [
    "\n".join(script.read_text() for script in sorted(folder.glob("*.sql")))
    for folder in sorted(_SCHEMA.glob("[0-9]*"), key=lambda folder: int(folder.name))
]
_OLDEST_SQLITE = (3, 38)  # for STRICT tables, and JSON in every build
_LOCK_WAIT_S = 30
_LOG_BYTES = 2**25
_DAMAGED = InputError, "Restore it from a backup."
_FORBIDDEN = InputError, "Run this as the owner of the ship's folder, on a disk that is writable."
_REMEDIES: dict[int, tuple[type[InputError | UnavailableError], str]] = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CANTOPEN: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_BUSY: (UnavailableError, "Another program is writing. Try again when it ends."),
    sqlite3.SQLITE_FULL: (UnavailableError, "Free some space, and try again."),
    sqlite3.SQLITE_IOERR: (UnavailableError, "The disk is full or failing. Free some space first."),
}


def explained(error: sqlite3.Error, what: object) -> InputError | UnavailableError | None:
    """With its remedy. None for an error that is a bug."""
    if remedy := _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
        return remedy[0](f"{what}: {error}. {remedy[1]}")
    return None


def _require_sqlite() -> None:
    """An older one calls a sound database malformed."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise UnavailableError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and pratique needs "
            f"{_OLDEST_SQLITE[0]}.{_OLDEST_SQLITE[1]} or later, as in Raspberry Pi OS Bookworm."
        )


def create_database(path: Path) -> None:
    _require_sqlite()
    # SQLite gives its journal the same permissions.
    path.touch(mode=0o600, exist_ok=False)
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA journal_mode = WAL")
    _migrate(db)
    db.close()


def open_database(path: Path) -> Database:
    """A file that is missing, damaged or too new is refused as it is, never replaced.

    On a full disk it can still be read, and `writing` says why it cannot be written.
    """
    _require_sqlite()
    try:
        db = _connect(path)
    except sqlite3.DatabaseError as error:
        if not os.path.lexists(path):
            raise InputError(f"{path} is missing. Restore it from a backup.") from error
        raise explained(error, path) or InputError(f"{path}: {error}.") from error
    if not 0 < (version := _version(db)) <= len(MIGRATIONS):
        db.close()
        raise InputError(
            f"{path} was written by a newer pratique (schema {version}). Upgrade to open it."
            if version
            else f"{path} holds no ship. Restore it from a backup."
        )
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA secure_delete = ON")  # not every build's default
    # Or the log stays as large as the largest import, for as long as `serve` has it open.
    db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
    return _made_current(db) if version < len(MIGRATIONS) else db


class _OnFullDisk(sqlite3.Connection):
    """A connection that is only for reading, because the disk had no room when it was opened."""


def _connect(path: Path) -> Database:
    def connect(uri: str, kind: type[Database]) -> Database:
        db = sqlite3.connect(uri, _LOCK_WAIT_S, uri=True, isolation_level=None, factory=kind)
        try:
            _version(db)
        except sqlite3.Error:
            db.close()
            raise
        return db

    try:
        return connect(_existing(path), Database)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_IOERR_SHMSIZE:
            raise
    # There is no room for the index of the write-ahead log. This way SQLite keeps it in memory.
    return connect(_existing(path, "ro&readonly_shm=1"), _OnFullDisk)


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _made_current(db: Database) -> Database:
    """`db` itself, or a migrated copy of it if its disk has no room for the migration."""
    try:
        require_room(db)
        _migrate(db)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            # With no name, it is a private file in SQLITE_TMPDIR that goes when it is closed.
            copy = sqlite3.connect("", isolation_level=None, factory=_OnFullDisk)
            with closing(db):
                db.backup(copy)
            _migrate(copy)
            return copy
        if _version(db) != len(MIGRATIONS):  # else another program has just migrated it
            raise
    return db


def _migrate(db: Database) -> None:
    steps = "\n".join(MIGRATIONS[_version(db) :])
    with db:
        db.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {len(MIGRATIONS)};")


def require_room(db: Database) -> None:
    """Raises as SQLite does on a full disk, if that is how the disk was when `db` was opened."""
    if isinstance(db, _OnFullDisk):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """All or nothing, and on disk when it returns."""
    require_room(db)
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def reading(db: Database) -> Iterator[None]:
    """Several queries that see one moment, whoever else is writing."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN")
    with db:
        yield


def copy_database(db: Database, path: Path) -> None:
    """As it is at one moment, and without its free pages. Writers are not held up."""
    db.execute("VACUUM INTO ?", (str(path.resolve()),))
    with closing(sqlite3.connect(path)) as copy:
        copy.execute("PRAGMA journal_mode = WAL")


def used_bytes(db: Database) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(db.execute(query).fetchone()[0])


def is_open_elsewhere(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(_existing(path), uri=True, timeout=0)) as db:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False


def _existing(path: Path, mode: str = "rw") -> str:
    return f"{path.resolve().as_uri()}?mode={mode}"


def empty_log(db: Database) -> bool:
    """The write-ahead log keeps old pages. False if a reader still needs them."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def damage(db: Database) -> str | None:
    """The first fault that a reading of every page finds."""
    (found,) = db.execute("PRAGMA quick_check(1)").fetchone()
    return None if found == "ok" else " ".join(found.split())


def integer_columns(db: Database, query: str, *parameters: object) -> NDArray[np.int64]:
    """A query's result as one array for each column."""
    cursor = db.execute(query, parameters)
    return np.array(cursor.fetchall(), dtype=np.int64).reshape(-1, len(cursor.description)).T
