"""Everything on record about one person, in words."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from pratique_core import records
from pratique_gateway.clock import ShipClock, date_text, to_date
from pratique_gateway.disease.symptoms import symptoms_text
from pratique_gateway.history.illnesses import episodes
from pratique_gateway.history.people import PERSON, People, person_called
from pratique_gateway.history.records import Records
from pratique_gateway.ship import Ship
from pratique_gateway.situation.coverage import report_text, undated_reports
from pratique_gateway.situation.document import Document
from pratique_gateway.store import changes, checkpoints, fleet, resolved, tables
from pratique_gateway.store.database import reading

Row = dict[str, Any]


def personal_record(ship: Ship, code: str) -> Document:
    with reading(ship.db):
        person = person_called(ship, code)
        own = Records.of(ship, [person])
        details = People.of(own).details(None).drop(PERSON).rows(named=True)
        selves = [person, *(old for old, now in ship.ledger.survivors().items() if now == person)]
        return {
            "id": People.of(own).codes[person],
            "details": {name: text for row in details for name, text in row.items() if text},
            "episodes": [
                {"disease": name, "onset": date_text(day), "classification": kind}
                for name, profile in ship.profiles.items()
                for day, kind in episodes(own, profile)["day", "classification"].rows()
            ],
            "entries": sorted(
                _entries(ship, selves), key=lambda e: (e["date"] or "", e["change"] or 0)
            ),
        }


def _entries(ship: Ship, selves: list[int]) -> Iterator[Document]:
    clock, actors = ship.clock(), {change.id: change.actor for change in changes.log(ship.db)}
    wording = _wording(clock)
    personal = (table for table in tables.TABLES if "person" in table.schema)
    for table in sorted(personal, key=list(wording).index):
        for row in (
            row for who in selves for row in ship.ledger.history(table, who).rows(named=True)
        ):
            day, *words = wording[table](row)
            text = " ".join(word for word in words if word)
            change = row["change"]
            yield {
                "date": date_text(day),
                "text": text,
                "stands": row["stands"],
                "change": change,
                "by": actors[change],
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


def _wording(clock: ShipClock) -> dict[tables.Table, Callable[[Row], tuple[Any, ...]]]:
    """For each table: a row's day, then its words."""
    return {
        tables.DETAILS: lambda r: (
            r["since"],
            ", ".join(f"{name} {text}" for name, text in json.loads(r["details"]).items() if text)
            or "listed",
        ),
        tables.STAYS: lambda r: (
            r["embarked"],
            "aboard",
            r["departed"] and f"until {to_date(r['departed'])}",
        ),
        tables.MOVES: lambda r: (
            r["day"],
            f"ashore: {r['place']}" if r["place"] else "back aboard",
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
