"""Everything on record about one person, in words."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from pratique_core import records
from pratique_gateway.clock import ShipClock, date_text, to_date
from pratique_gateway.counts.coverage import report_text, undated_reports
from pratique_gateway.counts.document import Document
from pratique_gateway.disease.symptoms import symptoms_text
from pratique_gateway.history.illnesses import episodes
from pratique_gateway.history.listing import field_of
from pratique_gateway.history.people import PERSON, People, person_called
from pratique_gateway.history.records import Records
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, checkpoints, fleet, resolved, tables, undoing
from pratique_gateway.store.database import reading

Row = dict[str, Any]
_WITHHELD = "on record; ask the sick bay"


def personal_record(ship: Ship, code: str, to_hand_over: bool = False) -> Document:
    """What is `to_hand_over` to that person leaves out free text, which may name someone else."""
    with reading(ship.db):
        person = person_called(ship, code)
        own = Records.of(ship, [person])
        details = People.of(own).details(None).drop(PERSON).rows(named=True)
        selves = [person, *(old for old, now in ship.ledger.survivors().items() if now == person)]
        return {
            "id": People.of(own).codes[person],
            "details": _details(details[0] if details else {}, to_hand_over),
            "episodes": [
                {"disease": name, "onset": date_text(day), "classification": kind}
                for name, profile in ship.profiles.items()
                for day, kind in episodes(own, profile)["day", "classification"].rows()
            ],
            "entries": sorted(
                _entries(ship, selves, to_hand_over),
                key=lambda e: (e["date"] or "", e["change"] or 0),
            ),
        }


def _details(details: Row, to_hand_over: bool) -> dict[str, str]:
    """A column whose meaning we do not know may be notes, a cabin mate or a next of kin."""
    return {
        name: _WITHHELD if to_hand_over and not field_of(name) else text
        for name, text in details.items()
        if text
    }


def _entries(ship: Ship, selves: list[int], to_hand_over: bool) -> Iterator[Document]:
    wording = _wording(ship.clock(), to_hand_over)
    rows = [
        (table, row)
        for table in sorted(undoing.PERSONAL, key=list(wording).index)
        for who in selves
        for row in ship.ledger.history(table, who).rows(named=True)
    ]
    made = changes.numbered(ship.db, {row["change"] for _, row in rows})
    for table, row in rows:
        typed = (name for name in table.columns_of(tables.FreeText) if to_hand_over and row[name])
        day, *words = wording[table](row | dict.fromkeys(typed, ""))
        yield {
            "date": date_text(day),
            "text": " ".join(word for word in words if word).rstrip(":"),
            "stands": row["stands"],
            "change": row["change"],
            "by": made[row["change"]].actor,
        }
    yield from _from_badges(ship, selves)
    yield from _from_checkpoints(ship, selves)


def _from_checkpoints(ship: Ship, selves: list[int]) -> Iterator[Document]:
    clock = ship.clock()
    passages = sorted(
        (passage for who in selves for passage in checkpoints.of_person(ship.db, who, 0)),
        key=lambda passage: passage.time,
    )
    names = {node.id: node.name for node in fleet.nodes(ship.db)} if passages else {}
    for passage in passages:
        where = f"{'near' if passage.phase == 1 else 'at'} {names[passage.node]}"
        text = f"{where}, {clock.text(passage.time)}: {passage.answer} ({passage.reason})"
        date = date_text(clock.day(passage.time))
        yield {"date": date, "text": text, "stands": True, "change": None, "by": "checkpoint"}


def _from_badges(ship: Ship, selves: list[int]) -> Iterator[Document]:
    """A badge that never learned the time knows only the latest that a report can have been."""
    clock = ship.clock()
    undated = [report for report in undated_reports(ship) if selves[0] in report.wearers]
    said = []
    for report in undated:
        doubt = f"at or before {clock.text(report.at_or_before)}"
        doubt += ", perhaps by another wearer of the badge" * (len(report.wearers) > 1)
        text = f"{report_text(report.kind, report.amount)} ({doubt})"
        said.append((clock.day(report.at_or_before), text))
    told = {(report.kind, report.at_or_before, report.amount) for report in undated}
    for kind in (records.SYMPTOMS, records.TEMPERATURE):
        said += [
            (day, report_text(kind, amount))
            for who, day, time, amount in resolved.reports(ship.db, kind).T.tolist()
            if who in selves and (kind, time, amount) not in told
        ]
    for day, text in said:
        yield {"date": date_text(day), "text": text, "stands": True, "change": None, "by": "badge"}


def _wording(
    clock: ShipClock, to_hand_over: bool
) -> dict[tables.Table, Callable[[Row], tuple[Any, ...]]]:
    """For each table: a row's day, then its words."""
    return {
        tables.DETAILS: lambda r: (
            r["since"],
            ", ".join(
                f"{name} {text}"
                for name, text in _details(json.loads(r["details"]), to_hand_over).items()
                if text != _WITHHELD
            )
            or "listed",
        ),
        tables.STAYS: lambda r: (
            r["embarked"],
            "aboard",
            r["departed"] and f"until {to_date(r['departed'])}",
        ),
        tables.MOVES: lambda r: (
            r["day"],
            "back aboard" if r["place"] is None else "ashore:",
            r["place"],
        ),
        tables.ILLNESSES: lambda r: (
            r["day"],
            f"{r['disease']}:",
            "not ill" if r["classification"] == "none" else f"{r['classification']} case",
            r["symptoms"] and f"({symptoms_text(r['symptoms'])})",
        ),
        tables.SYMPTOMS: lambda r: (r["day"], symptoms_text(r["symptoms"], r["centidegrees"])),
        tables.TESTS: lambda r: (r["day"], f"{r['disease']}:", r["kind"], "test", r["result"]),
        tables.OUTCOMES: lambda r: (r["day"], r["outcome"], r["disease"] and f"({r['disease']})"),
        tables.OVERRIDES: lambda r: (
            r["day"],
            f"{r['disease']}: ruled {r['classification']}:",
            r["reason"],
        ),
        tables.ORDERS: lambda r: (
            clock.day(r["since"]),
            f"{r['disease']}: {r['kind']}",
            r["released"] and f"until {clock.text(r['released'])}",
            r["reason"] and f"({r['reason']})",
        ),
    }
