"""The table that `export logbook` writes: voyages, the clock, merges, moves and the like."""

import json
from collections import defaultdict
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BaseModel, Field

from pratique_gateway.actions.change import Change, validated
from pratique_gateway.actions.crew import Merge, SetClock
from pratique_gateway.clock import LONG_AGO, parse_utc_offset, to_datetime
from pratique_gateway.decisions.phases import Phase
from pratique_gateway.decisions.preferences import Preferences
from pratique_gateway.decisions.trust import Grade
from pratique_gateway.disease.profile import Classification
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import find_people, find_person
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.ids import find_or_add
from pratique_gateway.store import changes
from pratique_gateway.store.tables import MERGES, PREFERENCES, Day, Table, Time
from pratique_gateway.views.paperwork.logbook import CARRIED, CLOCK, HEADINGS, headings
from pratique_gateway.words import choose

Row = dict[str, Any]
Share = Annotated[float, Field(ge=0, le=1)]

#: For each kind of entry, the cells that may be blank.
_OPTIONAL = {
    "voyages": "name",
    "outcomes": "disease day",
    "moves": "place",
    "populations": "grouping since",
    "phases": "reason",
}


class _Cells(BaseModel):
    """The cells that are not free text, whichever entries have them."""

    outcome: Literal["recovered", "hospitalised", "evacuated", "died"] | None = None
    classification: Literal["none"] | Classification | None = None
    phase: Phase | None = None
    grade: Grade | None = None
    people: int | None = Field(default=None, ge=1, le=10**9)
    prevalence: Share | None = None
    ashore: Share | None = None


def import_logbook(job: Job) -> None:
    with job.open(dict.fromkeys(HEADINGS, ""), "entry", "date", "time", "id") as (table, found):
        sheet = table.read(job.progress)
    days, times = job.dates.read(sheet, found["date"], found["time"], may_be_ahead=True)
    cells = pl.DataFrame({field: sheet.cells[heading] for field, heading in found.items()})
    cells = cells.with_columns(
        row=sheet.rows, day=days, time=times, person=find_people(job.ship, cells["id"])
    )
    facts: dict[Table, list[Row]] = defaultdict(list)
    verdicts: list[str] = []
    with job.changing() as change:
        for row in cells.rows(named=True):
            try:
                entry = choose(row["entry"] or "", [CLOCK, *CARRIED], "entry").lower()
                if entry == CLOCK:
                    verdicts.append(_set_clock(change, row))
                elif (kind := CARRIED[entry]) is MERGES:
                    verdicts.append(_merge(change, row))
                else:
                    facts[kind].append(_fact(change, kind, row))
            except InputError as error:
                raise InputError(f"{sheet.name}, row {row['row']}: {error}") from error
        for kind, rows in facts.items():
            verdicts += job.ship.ledger.write(
                change.id, kind, pl.DataFrame(rows, kind.schema)
            ).to_list()
    report = job.report
    report.added, report.updated, report.unchanged = map(
        verdicts.count, ("added", "updated", "unchanged")
    )


def _set_clock(change: Change, row: Row) -> str:
    since, offset = row["time"] or LONG_AGO, parse_utc_offset(row.get("zone") or "")
    if row["day"] is not None and row["time"] is None:
        raise InputError("A change of zone needs its time.")
    if (before := dict(changes.clock_settings(change.ship.db)).get(since)) == offset:
        return "unchanged"
    validated(SetClock, {"utc_offset_s": offset, "since": to_datetime(since)}).write(change)
    return "added" if before is None else "updated"


def _merge(change: Change, row: Row) -> str:
    """The duplicate is on no exported roster, so it is put on record in order to be merged."""
    merge = validated(Merge, {"duplicate": row["id"] or "", "survivor": row.get("survivor") or ""})
    if row["person"] is not None and row["person"] == find_person(change.ship, merge.survivor):
        return "unchanged"
    for code in (merge.duplicate, merge.survivor):
        if code == merge.duplicate or find_person(change.ship, code) is None:
            find_or_add(change, pl.Series([code]))
    merge.write(change)
    change.ship.ledger.forget(derived_only=True)
    return "added"


def _fact(change: Change, table: Table, row: Row) -> Row:
    if "person" in table.schema and row["person"] is None:
        raise InputError(f"{row['id']!r} is not on record. Import the roster first.")
    cells = row | validated(_Cells, row).model_dump()
    dated = {Day: row["day"], Time: row["time"]}
    fact: Row = {name: dated.get(table.columns[name], cells.get(name)) for name in headings(table)}
    for name, value in fact.items():
        if value is None and name not in _OPTIONAL.get(table.name, "").split():
            raise InputError(f"{table.name} needs a value for {headings(table)[name]}.")
    if fact.get("disease"):
        fact["disease"] = change.ship.profile(fact["disease"]).name
    if table is PREFERENCES:
        try:
            validated(Preferences, {fact["name"]: json.loads(fact["value"])})
        except (ValueError, RecursionError) as error:
            raise InputError(f"{fact['value'][:60]!r} is not a value as exported.") from error
    return fact | {"name": fact.get("name") or ""}
