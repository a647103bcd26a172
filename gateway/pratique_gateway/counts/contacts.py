"""Who was near whom, and for how long, from badges and from files."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from pratique_gateway.clock import to_date
from pratique_gateway.history.people import codes_of, lists_everyone, person_called
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import FOREVER, with_the_ship
from pratique_gateway.nodes import pairs, spells
from pratique_gateway.nodes.timeline import Integers
from pratique_gateway.ship import Ship
from pratique_gateway.store import imported_contacts, resolved
from pratique_gateway.store.database import reading

CLOSE_CONTACT_S = 15 * 60


@dataclass(frozen=True)
class Contact:
    id: str
    minutes: float
    days: int
    last_date: str


@dataclass(frozen=True)
class ContactTotals:
    people: int
    pairs: int
    minutes: float


def contact_days(ship: Ship, first: int | None = None, last: int | None = None) -> list[int]:
    """The days for which badges or files have reported, in order."""
    days = sorted({*resolved.pair_days(ship.db), *imported_contacts.days(ship.db)})
    return [d for d in days if (first is None or d >= first) and (last is None or d <= last)]


def day_contacts(
    ship: Ship, day: int, person: int | None = None
) -> tuple[Integers, Integers, Integers]:
    """People `a` and `b`, in order and with a < b, and their seconds together on one day.

    A file may tell of the same meeting as the badges, so the larger figure stands.
    """
    db = ship.db
    with reading(db):
        survivors = ship.ledger.survivors()
        person = None if person is None else survivors.get(person, person)
        heard = pairs.day_totals(db, day, person, survivors)
        imported = spells.day_totals(db, day, person, survivors)
    keys, seconds = pairs.combine(heard, imported, np.maximum)
    return *pairs.pair_people(keys), seconds


def contact_totals(ship: Ship) -> ContactTotals:
    with reading(ship.db):
        keys, seconds = _add_days(ship, contact_days(ship))
    return ContactTotals(int(np.count_nonzero(_degrees(keys))), len(keys), int(seconds.sum()) / 60)


def contacts_of(
    ship: Ship, person: int, first: int | None = None, last: int | None = None
) -> list[Contact]:
    """Longest first."""
    seconds_with, days_with = Counter[int](), Counter[int]()
    last_met: dict[int, str] = {}
    with reading(ship.db):
        person = ship.ledger.survivors().get(person, person)
        for day in contact_days(ship, first, last):
            a, b, seconds = day_contacts(ship, day, person)
            others = (a + b - person).tolist()
            seconds_with.update(dict(zip(others, seconds.tolist(), strict=True)))
            days_with.update(others)
            last_met |= dict.fromkeys(others, str(to_date(day)))
        codes = codes_of(ship, seconds_with)
    contacts = [
        Contact(codes[other], seconds / 60, days_with[other], last_met[other])
        for other, seconds in seconds_with.items()
    ]
    return sorted(contacts, key=lambda contact: (-contact.minutes, contact.id))


def person_summary(ship: Ship, code: str, first: int | None, last: int | None) -> dict[str, Any]:
    """`people` counts those whom the person met, and so equals `pairs`."""
    with reading(ship.db):
        person = person_called(ship, code)
        contacts = contacts_of(ship, person, first, last)
    return {
        "id": codes_of(ship, [person])[person],
        "people": len(contacts),
        "pairs": len(contacts),
        "minutes": sum(round(contact.minutes * 60) for contact in contacts) / 60,
        "pairs_15_minutes": sum(contact.minutes * 60 >= CLOSE_CONTACT_S for contact in contacts),
        "contacts": [vars(contact) for contact in contacts],
    }


def ship_summary(ship: Ship, first: int | None, last: int | None) -> dict[str, Any]:
    with reading(ship.db):
        days = contact_days(ship, first, last)
        keys, seconds = _add_days(ship, days)
        degrees = _degrees(keys)
        unrecorded = _unrecorded(ship, np.flatnonzero(degrees), days, first, last)
        codes = codes_of(ship, [*np.flatnonzero(degrees).tolist(), *(unrecorded or ())])
    longest = busiest = None
    if len(keys):
        a, b = sorted(codes[int(who)] for who in pairs.pair_people(keys[seconds.argmax()]))
        longest = {"a": a, "b": b, "minutes": int(seconds.max()) / 60}
        busiest = {"id": codes[int(degrees.argmax())], "people": int(degrees.max())}
    return {
        "from": str(to_date(days[0])) if days else None,
        "to": str(to_date(days[-1])) if days else None,
        "people": int(np.count_nonzero(degrees)),
        "pairs": len(keys),
        "minutes": int(seconds.sum()) / 60,
        "pairs_15_minutes": int(np.count_nonzero(seconds >= CLOSE_CONTACT_S)),
        "longest_pair": longest,
        "most_contacts": busiest,
        "no_recorded_contact": None if unrecorded is None else len(unrecorded),
        "unknown_exposure": None if unrecorded is None else sorted(codes[p] for p in unrecorded),
    }


def _add_days(ship: Ship, days: list[int]) -> tuple[Integers, Integers]:
    """One day at a time, so that memory follows the number of pairs and not of days."""
    totals = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
    for day in days:
        a, b, seconds = day_contacts(ship, day)
        totals = pairs.combine(totals, (pairs.pair_keys(a, b), seconds), np.add)
    return totals


def _degrees(keys: Integers) -> Integers:
    """How many others each person met."""
    a, b = pairs.pair_people(keys)
    size = int(b.max(initial=0)) + 1
    return np.bincount(a, minlength=size) + np.bincount(b, minlength=size)


def _unrecorded(
    ship: Ship, in_contact: Integers, days: list[int], first: int | None, last: int | None
) -> list[int] | None:
    """Who was aboard and has no contact on record. None where no list says who was aboard."""
    if not lists_everyone(ship):
        return None
    first = days[0] if first is None and days else first
    last = (days[-1] if days else FOREVER) if last is None else last
    records = Records.since(ship, None if first is None else first - 1)
    return np.setdiff1d(with_the_ship(records, first, last).to_numpy(), in_contact).tolist()
