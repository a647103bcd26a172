"""Erasing a person: the one change that removes facts, and that cannot be undone."""

import secrets
import sqlite3
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from pratique_gateway.actions.badges import withdraw
from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.crew import Code
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.history.people import People, find_person
from pratique_gateway.history.records import Records
from pratique_gateway.nodes import erasing
from pratique_gateway.ship import InUseError, Ship, alone_in
from pratique_gateway.store import alerts, backups, erasures, fleet, personal_data
from pratique_gateway.store.database import reading
from pratique_gateway.store.newest import newest_time
from pratique_gateway.upkeep.backup import remove_unfinished_copies
from pratique_gateway.upkeep.erasure.mentions import Mentions
from pratique_gateway.upkeep.erasure.names import Name, bearers
from pratique_gateway.views.technician.fleet import accounts

_BADGE_LOST = (
    "An erasure destroyed the key of a badge that someone else was wearing. They record nothing "
    "until they have a new one: `pratique badge enrol --roster` makes it."
)


@dataclass(frozen=True)
class Consequences:
    """To show beforehand: afterwards, nothing can say."""

    #: Every id by which they have been known.
    ids: list[str]
    #: Others on record under the same name, who may be the same person. They are not erased.
    namesakes: list[str]
    #: Each badge that they wore is revoked. By name, who else wears it now, if anyone.
    badges: dict[str, str | None]
    #: The copies that will still hold them.
    backups: list[str]


def consequences(ship: Ship, code: str, now: int) -> Consequences:
    db = ship.db
    with reading(db):
        (selves, namesakes), now = _selves(ship, code, bearers(db)), max(now, newest_time(db))
        names = {node.id: node.name for node in fleet.nodes(db)}
        codes = dict(ship.ledger.codes().select("own", "code").rows())
        wearers = {
            names[wearing.node]: _other_wearer(ship, wearing.node, selves, now)
            for wearing in erasing.wearings(db, list(selves), now)
        }
        return Consequences(
            list(selves.values()),
            namesakes,
            {name: codes.get(wearer) for name, wearer in wearers.items()},
            [backup.path for backup in backups.since(db, personal_data.first_change(db, selves))],
        )


class Erase(Action):
    summary = "erase a person"
    person: Code

    def write(self, change: Change) -> None:
        ship, db, now = change.ship, change.ship.db, newest_time(change.ship.db)
        names = bearers(db)
        selves, _ = _selves(ship, self.person, names)
        people, mentions = list(selves), Mentions(db, selves, names)
        nodes = {node.id: node for node in fleet.nodes(db)}
        for wearing in erasing.wearings(db, people, now):
            node = nodes[wearing.node]
            if _other_wearer(ship, node.id, selves, now):
                alerts.add(db, alerts.Alert(f"erasure/{change.id}", "badge_lost", _BADGE_LOST, now))
            erasing.erase_records(db, wearing, now)
            if not node.revoked:
                withdraw(change, node, now)
            name = node.name
            if mentions.are_in(name):
                personal_data.delete_alerts_naming(db, name)
                name = f"erased-{secrets.token_hex(4)}"
            personal_data.destroy_key(db, node.id, name, wearing.was_shared)
        erasing.erase_contacts(db, people)
        backups.set_holds_erased(db, personal_data.first_change(db, people))
        personal_data.delete_people(db, people)
        mentions.strike_out()
        erasures.add(db, change.id)
        ship.ledger.forget()

    def finish(self, ship: Ship) -> None:
        scrub(ship)


def scrub(ship: Ship) -> None:
    """Clear the ship's files of what erasures have deleted."""
    try:
        with suppress(InUseError), alone_in(ship.folder):  # else `serve` does it, and reloads
            if (ship.folder / "broker").exists():
                ship.broker.admit(ship.profiles, accounts(ship.db))
        remove_unfinished_copies(ship)
        if erasures.scrub(ship.db):
            return
        cause = "another program is still reading the database"
    except (sqlite3.OperationalError, OSError) as error:
        cause = str(error)
    raise UnavailableError(
        f"The person is off the record, but traces remain in the ship's files: {cause}. "
        "Clearing them needs twice the database's size free, and once in SQLITE_TMPDIR (else "
        "TMPDIR or /var/tmp). Run `pratique erase --finish`."
    )


def _selves(ship: Ship, code: str, names: dict[Name, set[int]]) -> tuple[dict[int, str], list[str]]:
    """Each of their numbers and ids; and the ids of their namesakes who are on record.

    Rows that were undone or withdrawn are off the lists but still stored, perhaps under another id.
    """
    codes, crew = ship.ledger.codes(), People.of(Records.since(ship, None))
    exact = codes.filter(code=code)["person"]
    if (person := exact[0] if len(exact) else find_person(ship, code)) is None:
        raise InputError(f"Nobody on record has the id {code!r}.")
    own = codes.filter(person=person)
    numbers, ids = set(own["own"]), own["code"].str.to_lowercase().implode()
    named = (whose for name, whose in names.items() if len(name) > 1 and whose & numbers)
    alike = codes.filter(
        pl.col("own").is_in(numbers.union(*named)) | pl.col("code").str.to_lowercase().is_in(ids)
    )
    others = set(alike["person"]) - {person}
    selves = codes.filter(pl.col("person").is_in({person} | others.difference(crew.codes)))
    namesakes = sorted(crew.codes[other] for other in others if other in crew.codes)
    return dict(selves.select("own", "code").rows()), namesakes


def _other_wearer(ship: Ship, node: int, selves: dict[int, str], now: int) -> int | None:
    wearer = fleet.holder(ship.db, node, now).person
    return None if wearer in selves else wearer
