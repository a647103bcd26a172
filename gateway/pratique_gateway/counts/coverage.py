"""How much of what happened the badges can have recorded, and what is known to be missing."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pratique_core import records
from pratique_gateway.clock import DAY_S, to_date
from pratique_gateway.counts.document import Document
from pratique_gateway.disease.symptoms import symptoms_text
from pratique_gateway.history.history import History
from pratique_gateway.nodes.clocks import Clocks
from pratique_gateway.nodes.columns import Records, as_rows
from pratique_gateway.nodes.filing import Setting
from pratique_gateway.nodes.resolver import BATCHES_PER_STEP, NEVER_DATED
from pratique_gateway.nodes.timeline import Integers
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, batches, resolved
from pratique_gateway.store.database import reading


class Coverage(NamedTuple):
    person: Integers
    day: Integers
    share: NDArray[np.float64]


class Folded(NamedTuple):
    person: Integers
    day: Integers
    minutes: NDArray[np.float64]


@dataclass(frozen=True)
class UndatedReport:
    wearers: list[int]  # everyone who may have made it
    at_or_before: int
    kind: int
    amount: int


def coverage(ship: Ship, first_day: int, last_day: int) -> Coverage:
    """The share of each day for which a person's badge was at work. No row means none of it."""
    people, days, seconds = _by_person_and_day(ship, records.COVERAGE, first_day, last_day)
    clock = ship.clock()
    known, which = np.unique(days, return_inverse=True)
    # A day on which the ship changes zone is longer or shorter.
    lengths = [clock.start_of(day + 1) - clock.start_of(day) or DAY_S for day in known.tolist()]
    return Coverage(people, days, np.minimum(seconds / np.array(lengths)[which], 1))


def folded(ship: Ship, first_day: int, last_day: int) -> Folded:
    """Minutes of contact with nobody knows whom, because a full badge had to make room."""
    people, days, seconds = _by_person_and_day(ship, records.FOLDED, first_day, last_day)
    return Folded(people, days, seconds / 60)


def undated_records(ship: Ship) -> int:
    """How many records cannot be put on a day, for a wearer."""
    db = ship.db
    with reading(db):
        clocks, setting = Clocks(db), Setting(db)
        count = resolved.discarded(db, NEVER_DATED)
        for found in map(Records, batches.held_since(db, 0, BATCHES_PER_STEP)):
            count += int(setting.is_undated(clocks.node[found.boot], *clocks.window(found)).sum())
    return count


def undated_reports(ship: Ship) -> list[UndatedReport]:
    """Symptoms and temperatures whose day or wearer is not known."""
    with reading(ship.db):
        setting, survivors = Setting(ship.db), ship.ledger.survivors()
        columns = resolved.inexact_reports(ship.db)
        nodes, since, _, people = badges.assignments(ship.db)
    until = np.where(np.append(nodes[1:], 0) == nodes, np.append(since[1:], 0), 2**62)
    reports = []
    for node, earliest, time, *what in as_rows(*columns[:, setting.is_undated(*columns[:3])]):
        wearers = people[(nodes == node) & (since <= time) & (until > earliest) & (people > 0)]
        if len(wearers):
            who = sorted({survivors.get(person, person) for person in wearers.tolist()})
            reports.append(UndatedReport(who, time, *what))
    return reports


def report_text(kind: int, amount: int) -> str:
    return symptoms_text(amount) if kind == records.SYMPTOMS else symptoms_text(0, amount)


def day_summary(ship: Ship, day: int) -> Document:
    """Everyone aboard, least covered first. It names people, so it is not for the bridge."""
    with reading(ship.db):
        covered, lost = coverage(ship, day, day), folded(ship, day, day)
        aboard, clock = History.of(ship, day).aboard, ship.clock()
        codes = dict(ship.ledger.codes().select("own", "code").rows())
        undated, reports = undated_records(ship), undated_reports(ship)
    shares = dict.fromkeys(aboard, 0.0) | dict(
        zip(covered.person.tolist(), covered.share.tolist(), strict=True)
    )
    minutes = dict(zip(lost.person.tolist(), lost.minutes.tolist(), strict=True))
    return {
        "date": str(to_date(day)),
        "mean_share": sum(shares.values()) / len(shares) if shares else None,
        "people": [
            {"id": codes[person], "share": shares[person], "folded_minutes": minutes.get(person, 0)}
            for person in sorted(shares, key=lambda person: (shares[person], codes[person]))
        ],
        "undated_records": undated,
        "undated_reports": [
            {
                "ids": [codes[person] for person in report.wearers],
                "at_or_before": clock.text(report.at_or_before),
                "text": report_text(report.kind, report.amount),
            }
            for report in reports
        ],
    }


def as_merged(ship: Ship, people: Integers) -> Integers:
    """Who each person is now."""
    survivors = ship.ledger.survivors()
    known, which = np.unique(people, return_inverse=True)
    return np.array([survivors.get(who, who) for who in known.tolist()], dtype=np.int64)[which]


def _by_person_and_day(
    ship: Ship, kind: int, first_day: int, last_day: int
) -> tuple[Integers, Integers, NDArray[np.float64]]:
    with reading(ship.db):
        people, days, totals = resolved.wearer_totals(ship.db, kind, first_day, last_day)
        keys, which = np.unique(as_merged(ship, people) << 32 | days, return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, np.bincount(which, totals).astype(np.float64)
