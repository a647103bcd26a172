"""Whether a ship's installation is sound, and how to mend what is not. It changes nothing."""

import json
import os
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pratique_gateway.clock import DAY_S, iso_time, to_date
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.history.command import first_contact_day
from pratique_gateway.ship import DATABASE_FILE, SETTINGS_FILE, Ship, read_settings
from pratique_gateway.store import backups, badges, batches, erasures, fleet, retention
from pratique_gateway.store.database import Database, damage, explained, writing
from pratique_gateway.store.newest import newest_time
from pratique_gateway.upkeep.doctor.broker import check_broker
from pratique_gateway.upkeep.doctor.findings import Finding, fault, fine, some, warning
from pratique_gateway.views.technician.fleet import faults

_LEAST_FREE_BYTES = 100_000_000
_CLOCK_SLACK_S = 60
_LONG_IDLE_S = 365 * DAY_S
_BACKUP_AGE_S = 7 * DAY_S  # what a busy badge can send again
_LOCK_WAIT_MS = 3000


def check_up(folder: Path, now: int) -> list[Finding]:
    settings = read_settings(folder / SETTINGS_FILE)
    found = [*check_broker(folder, settings), *_disk(folder)]
    try:
        with Ship(folder) as ship:
            if flaw := damage(ship.db):
                return [*found, fault("database", f"It is damaged: {flaw}", "Restore a backup.")]
            found += [_writable(ship.db), _clock(ship.db, now), *_backups(ship.db, now)]
            found += [
                _ailing(ship.db, now),
                *_nodes(ship.db),
                *_deletions(ship, now),
                _profiles(ship),
            ]
    except (InputError, UnavailableError) as error:
        found.append(fault("database", "It cannot be opened.", str(error)))
    except sqlite3.DatabaseError as error:
        mend = explained(error, DATABASE_FILE) or f"{error}. Restore a backup."
        found.append(fault("database", "It cannot be used.", str(mend)))
    return found


def _disk(folder: Path) -> Iterator[Finding]:
    free = shutil.disk_usage(folder).free
    stored = sum(path.stat().st_size for path in folder.glob(DATABASE_FILE))
    said = f"{free / 1e6:,.0f} MB are free, and the database takes {stored / 1e6:,.1f} MB."
    mend = "Free some space, move backups off the disk, or `pratique set contact_days=N`."
    if free < _LEAST_FREE_BYTES:
        yield fault("disk", said, mend)
    elif free < 2 * stored:
        yield warning("disk", f"{said} An erasure needs twice that.", mend)
    else:
        yield fine("disk", said)
    private = [*folder.glob(DATABASE_FILE), *folder.glob("broker")]
    if folder.stat().st_mode & 0o011 and any(path.stat().st_mode & 0o077 for path in private):
        said = "Other users of this machine may read the records or the keys."
        yield fault("disk", said, f"chmod -R go= {folder.resolve()}")


def _writable(db: Database) -> Finding:
    db.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
    try:
        with writing(db):
            return fine("database", "Every page is sound.")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        mend = "Wait for the import or erasure to end. Nodes keep their records meanwhile."
        return warning("database", "Another program has it locked.", mend)


def _clock(db: Database, now: int) -> Finding:
    newest = newest_time(db)
    said = f"It is {iso_time(now)}, and the newest record is of {iso_time(newest)}."
    if newest - now > _CLOCK_SLACK_S:
        mend = "Set the system's clock. If it is right, start once with `serve --trust-clock`."
        return fault("clock", said, mend)
    if newest and now - newest > _LONG_IDLE_S:
        return warning("clock", said, "If that date is wrong, set it before starting `serve`.")
    return fine("clock", f"It is {iso_time(now)}, and no record is later.")


def _backups(db: Database, now: int) -> Iterator[Finding]:
    copies, mend = backups.since(db), "Run `pratique backup FOLDER`, to another disk."
    made = [copy for copy in copies if not os.path.isdir(copy.path)]  # not a ship set aside
    if not made:
        yield warning("backups", "None has been made.", mend)
        return
    said = f"The last is of {iso_time(made[-1].time)}: {made[-1].path}"
    if now - made[-1].time > _BACKUP_AGE_S:
        yield warning("backups", said, mend)
    elif not os.path.exists(made[-1].path):
        yield warning("backups", f"{said} is not there.", f"Unless it is in safe keeping: {mend}")
    else:
        yield fine("backups", said)
    if held := [b.path for b in copies if b.holds_erased and os.path.exists(b.path)]:
        said = f"These hold someone who was erased: {', '.join(held)}"
        yield warning("backups", said, "Make a new backup, and delete these.")


def _ailing(db: Database, now: int) -> Finding:
    names = badges.node_names(db)
    if ailing := sorted(
        names[node]
        for node, (_, state, hail) in fleet.hails(db, now).items()
        if node in names and (state == "lost" or faults(json.loads(hail)))
    ):
        said = f"These are lost or faulty: {some(ailing)}."
        return warning("nodes", said, "`pratique badge list` says what is wrong with each.")
    return fine("nodes", "None is lost, and none reports a fault.")


def _nodes(db: Database) -> Iterator[Finding]:
    missing = Counter[str]()
    for gap in batches.gaps(db):
        missing[gap.node] += gap.length
    if missing:
        nodes = some([f"{node} ({count:,})" for node, count in missing.most_common()])
        mend = "Bring these nodes in range. What is missing once their backlog is 0 is lost."
        yield warning("gaps", f"{missing.total():,} records are missing: {nodes}.", mend)
    else:
        yield fine("gaps", "No node's records have a gap.")
    if cloned := batches.nodes_in_conflict(db):
        said = f"These sent different records under one number: {some(cloned)}."
        yield fault("conflicts", said, "Each is cloned or broken: `pratique badge revoke NODE`.")
    else:
        yield fine("conflicts", "No node in use has contradicted itself.")


def _deletions(ship: Ship, now: int) -> Iterator[Finding]:
    if not erasures.are_scrubbed(ship.db):
        said = "An erasure was cut short, and the files may hold traces of the person."
        yield fault("erasure", said, "Run `pratique erase --finish`.")
    kept, oldest = first_contact_day(ship, now), retention.oldest_day(ship.db)
    if kept and oldest is not None and oldest < kept - 1:
        said = f"Contacts from {to_date(oldest)} are older than contact_days."
        yield warning("retention", said, "`pratique serve` deletes them while it runs.")


def _profiles(ship: Ship) -> Finding:
    try:
        return fine("diseases", f"Watching {', '.join(ship.profiles)}.")
    except InputError as error:
        return fault("diseases", str(error), "Correct the profile, or take it from a backup.")
