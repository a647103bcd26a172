"""What a restore must not forget: whom the ship that it replaces had shut out or erased."""

import os
from dataclasses import dataclass, field, replace

from pratique_gateway.actions.badges import withdraw
from pratique_gateway.actions.change import Change
from pratique_gateway.store import backups, changes, fleet, lineage, personal_data, users
from pratique_gateway.store.backups import UNKNOWN_CHANGE, Backup
from pratique_gateway.store.database import Database
from pratique_gateway.upkeep.erasure.erase import Erase


@dataclass
class CarriedOver:
    revoked: list[str] = field(default_factory=list)
    removed_users: list[str] = field(default_factory=list)
    #: Those who are new, or have another password or other roles.
    changed_users: list[str] = field(default_factory=list)
    #: How many people. Their ids are not repeated anywhere.
    erased: int = 0


@dataclass(frozen=True)
class Forgotten:
    """What the replaced ship knew, and the restored one does not."""

    erasures: int
    revoked: list[str]
    enrolled: list[str]


def carry_over(change: Change, old: Database, source: Backup) -> tuple[CarriedOver, Forgotten]:
    """`change` is on the restored ship. The backup may be older than `old`, or newer."""
    new, carried = change.ship.db, CarriedOver()
    shared = min(lineage.last_shared_change(old, new), source.last_change)
    copies = backups.since(old)
    listed = [copy for copy in copies if _is_record_of(source, copy)]
    if shared < changes.latest(old):  # else the backup knows all that `old` does
        _users(change, old, source.last_change if listed else shared, shared, carried)
        _revocations(change, old, shared, carried)
        _erasures(change, old, shared, carried)
    for copy in copies:
        is_later = copy.last_change > shared and copy not in listed
        backups.add(new, copy._replace(last_change=UNKNOWN_CHANGE) if is_later else copy)
    # Someone whom only the backup's own history put on record cannot be looked for in `old`.
    unmatched = max([lineage.erasures_after(old, shared), *(copy.holds_erased for copy in listed)])
    return carried, _forgotten(old, new, unmatched if shared < source.last_change else 0)


def _is_record_of(source: Backup, copy: Backup) -> bool:
    """By what it holds, since the file may have been moved. A folder is a ship kept aside."""
    is_alike = copy.time == source.time and copy.last_change in (source.last_change, UNKNOWN_CHANGE)
    return is_alike and not os.path.isdir(copy.path)


def _users(change: Change, old: Database, known: int, shared: int, carried: CarriedOver) -> None:
    """`old` has the last word on whatever it knew of: the backup's changes up to `known`."""
    db = change.ship.db
    theirs, ours = users.everyone(old), users.everyone(db)
    for name in sorted(theirs.keys() | ours.keys()):
        their, our = theirs.get(name), ours.get(name)
        if our and our.change > known:
            continue
        if their is None:
            users.remove(db, name)
            carried.removed_users.append(name)
        elif replace(their, change=our.change) != our if our else _is_new(db, their, shared):
            users.save(db, replace(their, change=change.id))
            carried.changed_users.append(name)


def _is_new(db: Database, user: users.User, shared: int) -> bool:
    """One whom a shared change made, and whom the backup lacks, was removed before the backup."""
    return user.change > shared and fleet.node(db, user.name) is None


def _revocations(change: Change, old: Database, shared: int, carried: CarriedOver) -> None:
    """A node that an erasure renamed may bear the person's name here, and is not listed."""
    since, names = lineage.revoked_since(old, shared), {node.name for node in fleet.nodes(old)}
    for node in fleet.nodes(change.ship.db):
        if node.id in since:
            withdraw(change, node, since[node.id])
            if not node.revoked and node.name in names:
                carried.revoked.append(node.name)


def _erasures(change: Change, old: Database, shared: int, carried: CarriedOver) -> None:
    db = change.ship.db
    for code in lineage.erased_ids(db, old, shared):
        if personal_data.is_stored(
            db, code
        ):  # else they went with an id that was merged with theirs
            Erase.model_construct(person=code).write(change)
            carried.erased += 1


def _forgotten(old: Database, new: Database, erasures: int) -> Forgotten:
    before, after = fleet.nodes(old), fleet.nodes(new)
    revoked = {node.name for node in before if node.revoked}
    secrets = {node.secret for node in after}
    return Forgotten(
        erasures,
        [node.name for node in after if node.name in revoked and not node.revoked],
        [node.name for node in before if node.secret not in secrets and not node.revoked],
    )
