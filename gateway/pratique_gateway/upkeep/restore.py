"""Making a ship's folder from a backup. The ship that is there stays until all is verified."""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from pratique_gateway.actions.change import Actor, changing
from pratique_gateway.clock import iso_time
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.ship import DATABASE_FILE, SETTINGS_FILE, Ship, alone_in
from pratique_gateway.store import archive, backups, batches, changes, erasures, sessions
from pratique_gateway.store.backups import UNKNOWN_CHANGE, Backup
from pratique_gateway.store.database import (
    damage,
    is_open_elsewhere,
    open_database,
    writing,
)
from pratique_gateway.store.encryption import is_encrypted
from pratique_gateway.store.unfinished_restore import COMMAND, PLAN, WORKSHOP, require_none
from pratique_gateway.upkeep.backup import DRAFT, stamp, unused
from pratique_gateway.upkeep.carry_over import CarriedOver, Forgotten, carry_over
from pratique_gateway.views.technician.fleet import accounts

# The settings come first: without them the folder holds no ship, whatever else is still in it.
_SHIP = [SETTINGS_FILE, *(DATABASE_FILE + end for end in ("", "-wal", "-shm")), "broker"]
_NEW_SHIP = "ship"


@dataclass
class Restored:
    ship: str
    as_of: str
    kept_aside: str | None = None
    #: Both are None if there is no readable copy of the same ship to compare with.
    carried_over: CarriedOver | None = None
    forgotten: Forgotten | None = None
    warnings: list[str] = field(default_factory=list)


class _Plan(BaseModel):
    """The moves that end a restore. Making them twice does no harm."""

    source: str
    aside: str
    outgoing: list[str]
    incoming: list[str]
    done: Restored


def restore(
    source: Path,
    folder: Path,
    replace: bool,
    actor: Actor,
    now: int,
    passphrase: Callable[[], str] = str,
) -> Restored:
    """`passphrase` is called only if one is needed. The same call ends a run that was killed."""
    is_new, folder = not folder.exists(), folder.resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with alone_in(folder):
            if not (folder / WORKSHOP / PLAN).exists():
                _prepare(source.resolve(), folder, replace, actor, now, passphrase)
            plan = _Plan.model_validate_json((folder / WORKSHOP / PLAN).read_bytes())
            if plan.source != ascii(source.resolve()):
                require_none(folder, holds_ship=False)
            _carry_out(plan, folder)
            return plan.done
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror or 'damaged'}.") from error
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if nothing came of it


def _prepare(
    source: Path, folder: Path, replace: bool, actor: Actor, now: int, passphrase: Callable[[], str]
) -> None:
    """Puts the new ship together in the workshop, and writes the plan there."""
    workshop, zipped, size = folder / WORKSHOP, source, source.stat().st_size
    _in_the_way(_SHIP, folder, replace)
    if is_open_elsewhere(folder / DATABASE_FILE):
        raise InputError(f"Another program has {folder / DATABASE_FILE} open. Stop it first.")
    secret = passphrase() if is_encrypted(source) else None
    shutil.rmtree(workshop, ignore_errors=True)
    try:
        workshop.mkdir(mode=0o700)
        command = ["pratique", "restore", source, "--ship", folder, *["--replace"] * replace]
        _save(workshop / COMMAND, json.dumps(list(map(str, command))))
        if secret is not None:
            _require_room(folder, 2 * size)
            archive.decrypt(source, zipped := workshop / "backup.zip", secret)
        manifest = archive.manifest_of(zipped)
        names = list(dict.fromkeys([*_SHIP, *(name.partition("/")[0] for name in manifest.files)]))
        outgoing = _in_the_way(names, folder, replace)
        _require_room(folder, sum(manifest.files.values()))
        (workshop / _NEW_SHIP).mkdir(mode=0o700)
        archive.verify(zipped, workshop / _NEW_SHIP)
        (workshop / "backup.zip").unlink(missing_ok=True)
        aside = unused(folder, f"replaced-{stamp(now)}")
        with _opened(workshop / _NEW_SHIP, source) as ship:
            copy = Backup(_as_text(source), manifest.time, changes.latest(ship.db))
            done = _bring_up_to_date(ship, copy, folder, aside if outgoing else None, actor, now)
        plan = _Plan(
            source=ascii(source), aside=aside.name, outgoing=outgoing, incoming=names, done=done
        )
        archive.sync(workshop / _NEW_SHIP)
        _save(workshop / PLAN, plan.model_dump_json())
    except BaseException:
        shutil.rmtree(workshop, ignore_errors=True)
        raise


def _in_the_way(names: list[str], folder: Path, replace: bool) -> list[str]:
    found = [name for name in names if os.path.lexists(folder / name)]
    if found and not replace:
        held = "a ship" if SETTINGS_FILE in found else found[0]
        raise InputError(f"{folder} already holds {held}. --replace restores, and keeps it aside.")
    return found


def _require_room(folder: Path, size: int) -> None:
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"{folder} has no room for the {size / 1e6:,.0f} MB that this needs.")


def _opened(draft: Path, source: Path) -> Ship:
    try:
        with closing(open_database(draft / DATABASE_FILE)) as db:
            if fault := damage(db):
                raise InputError(fault)
            batches.resend_request(db)  # any SQLite file has a version, but not a ship's tables
        return Ship(draft)
    except (InputError, sqlite3.DatabaseError) as error:
        raise InputError(f"{source} holds no sound ship.") from error


def _bring_up_to_date(
    ship: Ship, source: Backup, folder: Path, aside: Path | None, actor: Actor, now: int
) -> Restored:
    done = Restored(ship.settings.name, iso_time(source.time), _as_text(aside) if aside else None)
    with changing(ship, actor, now, f"restore the backup of {done.as_of}"):
        batches.ask_for_resend(ship.db)
        sessions.end_all(ship.db)
        backups.add(ship.db, source)
    if not (done.kept_aside and (folder / DATABASE_FILE).exists()):
        return done
    if _has_other_keys(ship, folder):
        done.warnings.append("The ship that was here had other keys: its nodes cannot join.")
    else:
        try:
            with (
                closing(open_database(folder / DATABASE_FILE)) as old,
                changing(ship, actor, now, "carry over from the ship that was replaced") as change,
            ):
                done.carried_over, done.forgotten = carry_over(change, old, source)
        except (InputError, UnavailableError, sqlite3.DatabaseError):
            done.warnings.append("The ship that was here cannot be read: nothing is carried over.")
    with writing(ship.db):
        backups.add(ship.db, Backup(done.kept_aside, now, UNKNOWN_CHANGE))
    if done.carried_over and done.carried_over != CarriedOver():
        with suppress(InputError):  # a profile is missing, and `serve` will say so
            ship.broker.admit(ship.profiles, accounts(ship.db))
    if not erasures.are_scrubbed(ship.db):
        erasures.scrub(ship.db)
    return done


def _has_other_keys(ship: Ship, folder: Path) -> bool:
    with suppress(OSError):
        ours, theirs = ((place / "broker/ca.pem").read_bytes() for place in (ship.folder, folder))
        return ours != theirs
    return False


def _carry_out(plan: _Plan, folder: Path) -> None:
    workshop, aside = folder / WORKSHOP, folder / plan.aside
    new = workshop / _NEW_SHIP
    # Nothing comes in before all has gone out, and the database comes in first.
    if plan.outgoing and (new / DATABASE_FILE).exists():
        aside.mkdir(mode=0o700, exist_ok=True)
        _move([*plan.outgoing, *_SHIP], folder, aside)
    _move([DATABASE_FILE, *reversed(plan.incoming)], new, folder)
    # In one step, so that the plan and the command go together.
    shutil.rmtree(workshop.rename(unused(folder, f"{DRAFT}restored")))
    archive.sync(folder)


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        if os.path.lexists(source / name):  # closing a database takes its log away
            (source / name).rename(target / name)
    archive.sync(target)


def _save(path: Path, text: str) -> None:
    """All or nothing."""
    with archive.new_file(draft := path.with_suffix(".new")) as file:
        file.write(text.encode())
    draft.rename(path)
    archive.sync(path.parent)


def _as_text(path: Path) -> str:
    """SQLite and JSON take only Unicode."""
    return os.fsencode(path).decode(errors="replace")
