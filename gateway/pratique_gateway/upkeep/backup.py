"""Copying a ship, running or not, into one file."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pratique_gateway.clock import to_datetime
from pratique_gateway.disease.profile import built_in_names
from pratique_gateway.errors import InputError
from pratique_gateway.ship import DATABASE_FILE, SETTINGS_FILE, InUseError, Ship, alone_in
from pratique_gateway.store import archive, backups, changes, erasures
from pratique_gateway.store.backups import Backup
from pratique_gateway.store.database import (
    copy_database,
    damage,
    open_database,
    used_bytes,
    writing,
)
from pratique_gateway.store.unfinished_restore import WORKSHOP

USUAL_FOLDER = "backups"
DRAFT = ".pratique-draft-"
_SPARE_BYTES = 2**24  # so that `serve` can go on writing meanwhile


@dataclass(frozen=True)
class Made:
    path: str
    bytes: int
    encrypted: bool
    files: list[str]
    warnings: list[str]


def back_up(
    ship: Ship, target: Path | None, now: int, passphrase: Callable[[], str] | None = None
) -> Made:
    """`target` is a new file, or a folder. The file has its name only once it is verified.

    One outside the ship's folder is encrypted, if there is a `passphrase` to ask for.
    """
    try:
        path, must_encrypt = _place(ship, target, now, passphrase is not None)
        if os.fsencode(path).decode(errors="replace") != str(path):  # SQLite takes only Unicode
            raise InputError(f"{str(path)!a} is not a name in UTF-8. Give another name.")
        secret = passphrase() if passphrase and must_encrypt else None
        files, warnings = _files(ship)
        with draft_in(path.parent) as draft, ExitStack() as cleanup:
            scratch = draft if secret is None else cleanup.enter_context(_scratch(ship, draft))
            files[DATABASE_FILE] = scratch / DATABASE_FILE
            last_change = _snapshot(ship, files[DATABASE_FILE])
            archive.write(draft / "archive", files, now, secret)
            _require_new(path)
            (draft / "archive").rename(path)
        archive.sync(path.parent)
    except OSError as error:
        is_telling = error.filename and DRAFT not in str(error.filename)
        where = error.filename if is_telling else target or ship.folder / USUAL_FOLDER
        raise InputError(f"{where}: {error.strerror}. No backup was made.") from error
    try:
        with writing(ship.db):
            is_outdated = erasures.latest(ship.db) > last_change
            backups.add(ship.db, Backup(str(path), now, last_change, is_outdated))
    except sqlite3.OperationalError as error:  # a full disk is a good reason for a backup
        warnings.append(f"The ship could not record it ({error}), so an erasure will not name it.")
    made = path.stat()
    if secret is None and made.st_mode & 0o077:
        warnings.append("That disk keeps no permissions: whoever has it can read the backup.")
    if _share_a_disk(path, ship.folder):
        warnings.append("It is on the ship's own disk, and would be lost with it. Use another too.")
    return Made(str(path), made.st_size, secret is not None, sorted(files), warnings)


def remove_unfinished_copies(ship: Ship) -> None:
    """What a killed backup or restore left holds people's records."""
    for folder in (ship.folder / USUAL_FOLDER, *_scratch_folders(ship)):
        _remove_stale_drafts(folder)
    shutil.rmtree(ship.folder / WORKSHOP, ignore_errors=True)


def _remove_stale_drafts(folder: Path) -> None:
    for stale in folder.glob(f"{DRAFT}*"):
        with suppress(InUseError, OSError), alone_in(stale):
            shutil.rmtree(stale)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A private folder."""
    _remove_stale_drafts(folder)
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=folder) as name, alone_in(Path(name)):
        yield Path(name)


def stamp(time: int) -> str:
    return f"{to_datetime(time):%Y%m%dT%H%M%SZ}"


def unused(folder: Path, stem: str, suffix: str = "") -> Path:
    path, nth = folder / f"{stem}{suffix}", 1
    while os.path.lexists(path):
        nth += 1
        path = folder / f"{stem}-{nth}{suffix}"
    return path


def _place(ship: Ship, target: Path | None, now: int, may_encrypt: bool) -> tuple[Path, bool]:
    """The file, and whether it is to be encrypted."""
    if target is None:
        target = ship.folder / USUAL_FOLDER
        target.mkdir(mode=0o700, exist_ok=True)
    is_folder = target.is_dir()
    if not is_folder:
        _require_new(target)
    folder = target.resolve() if is_folder else target.resolve().parent
    # A stick may be mounted inside the ship's folder, or linked from it.
    is_at_home = _share_a_disk(folder, ship.folder) and folder.is_relative_to(ship.folder.resolve())
    must_encrypt = may_encrypt and not is_at_home
    stem, suffix = f"{ship.settings.name}-{stamp(now)}", ".zip.age" if must_encrypt else ".zip"
    return unused(folder, stem, suffix) if is_folder else target.resolve(), must_encrypt


def _share_a_disk(one: Path, other: Path) -> bool:
    return one.stat().st_dev == other.stat().st_dev


def _scratch_folders(ship: Ship) -> list[Path]:
    """Where the database may be copied before it is encrypted, best first."""
    return [ship.folder, Path("/dev/shm"), Path(os.environ.get("TMPDIR", "/var/tmp"))]


def _scratch(ship: Ship, target: Path) -> AbstractContextManager[Path]:
    """The copy is in the clear, so it goes on the target's disk only if the ship is there too."""
    size = used_bytes(ship.db)
    for folder in _scratch_folders(ship):
        is_allowed = os.access(folder, os.W_OK) and (
            folder == ship.folder or not _share_a_disk(folder, target)
        )
        if is_allowed and shutil.disk_usage(folder).free > size + _SPARE_BYTES:
            return draft_in(folder)
    raise InputError(
        f"There is no room to copy the database ({size / 1e6:,.0f} MB) before it is encrypted. "
        "Free some space, or set TMPDIR to a folder on a third disk. No backup was made."
    )


def _require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and a backup never overwrites. Give another name.")


def _files(ship: Ship) -> tuple[dict[str, Path], list[str]]:
    """By name within the folder; and what has to be left out."""
    settings, built_in = ship.settings, built_in_names()
    names = [SETTINGS_FILE, *(name for name in settings.diseases if name not in built_in)]
    if settings.shore:
        names += [settings.shore.ca, settings.shore.password_file]
    keys = (path for path in ship.broker.path.iterdir() if path.is_file() and path.suffix != ".new")
    names = [*map(os.path.normpath, names), *(f"broker/{path.name}" for path in keys)]
    return {name: ship.folder / name for name in names if archive.is_safe(name)}, [
        f"{name} is left out: it is hidden, or outside the ship's folder."
        for name in names
        if not archive.is_safe(name)
    ]


def _snapshot(ship: Ship, path: Path) -> int:
    """Returns the last change in it."""
    copy_database(ship.db, path)
    with closing(open_database(path)) as copy:
        if fault := damage(copy):
            raise InputError(f"The database is damaged ({fault}). Restore an earlier backup.")
        return changes.latest(copy)
