"""What a file's details do to those that are on record."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.crew import details_text
from pratique_gateway.history.ages import birth_key, read_age, unit_in
from pratique_gateway.history.listing import FIELDS, NAME_FIELDS, Listing, field_of
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store.details import given_by_lists
from pratique_gateway.store.tables import DETAILS, VOYAGES
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.names import is_part_of_name, is_same_name
from pratique_gateway.words import plain

#: The strongest first.
SOURCES = {"roster": "", "survey": "", "mention": ""}
# One roster may have two of these, such as a cabin and a berth, that are not the same thing.
_DISTINCT = {*FIELDS["work_centre"].split(), "berth", "berthing", "bay", "compartment"}
_DISTINCT |= {"familyid", "household", "vaccine", "agegroup", "agerange"}


@dataclass(slots=True)
class _Version:
    since: int | None
    source: str
    details: str
    change: int


class Revision:
    """`headings` gives the file's own heading for each name under which a column is kept."""

    def __init__(self, rows: Rows, headings: dict[str, str], listing: Listing) -> None:
        self._rows, self._headings, self._listing = rows, headings, listing
        self._is_roster = rows.job.report.kind == "roster"
        self._from_lists: dict[int, set[str]] = {}
        self._changed, self._erased = Counter[str](), Counter[str]()
        #: By heading, the rows that differ from the roster, with what each says.
        self._differences: dict[str, list[tuple[int, str, str]]] = defaultdict(list)

    def write(
        self, change: Change, frame: pl.DataFrame, standing: pl.DataFrame, is_main: bool
    ) -> None:
        ledger = change.ship.ledger
        voyages = ledger[VOYAGES].sort("day")
        voyage = voyages.row(-1, named=True) if len(voyages) else {"change": 0}
        if not self._is_roster:
            rostered = standing.filter(source="roster")["person"]
            self._from_lists = given_by_lists(change.ship.db, rostered)
        histories: dict[int, list[_Version]] = defaultdict(list)
        for who, *version in (
            standing.sort("since").select("person", "since", "source", "details", "change").rows()
        ):
            histories[who].append(_Version(*version))
        revised: dict[tuple[int, int | None], dict[str, Any]] = {}
        verdicts = []
        wanted = frame.select("row", "person", "since", "from_the_first", "source", "details")
        for row, who, since, from_the_first, source, text in wanted.sort("since", "row").rows():
            history = histories[who]
            verdict = "updated" if history else "added"
            if not history:
                history.append(_Version(None, "mention", "{}", change.id))
                since = None
            earlier = [v for v in history if since is None or v.since is None or v.since <= since]
            old = history[0] if from_the_first or not earlier else earlier[-1]
            details = self._merged(row, who, old, text, is_counted=old.change != change.id)
            source = min(source, old.source, key=list(SOURCES).index)
            if verdict == "updated" and (details, source) == (old.details, old.source):
                continue
            if since is None and not from_the_first and old.change < voyage["change"]:
                since = voyage["day"] if old.since is None else max(voyage["day"], old.since)
            new = _Version(old.since if since is None else since, source, details, change.id)
            place = history.index(old)
            history[place + (new.since != old.since) : place + 1] = [new]
            revised[who, new.since] = {"source": source, "details": details}
            verdicts.append((row, verdict))
        facts = [{"person": who, "since": since, **rest} for (who, since), rest in revised.items()]
        ledger.write(change.id, DETAILS, pl.DataFrame(facts, DETAILS.schema))
        schema = {"row": pl.Int64, "verdict": pl.String}
        self._rows.judge(pl.DataFrame(verdicts, schema, orient="row"), is_main)
        self._report()

    def _merged(self, row: int, who: int, old: _Version, text: str, is_counted: bool) -> str:
        """A blank cell erases only in the kind of list that speaks for the whole person."""
        if text == old.details:
            return text
        before, given = json.loads(old.details), json.loads(text)
        if old.source == "roster" and not self._is_roster:
            own = {h: v for h, v in before.items() if h not in self._from_lists.get(who, ())}
            given = {h: v for h, v in given.items() if not self._is_given(row, h, v, own)}
        elif self._is_roster or self._rows.job.report.kind == "cases":
            given = dict.fromkeys(self._headings) | given
        # Or an earlier list's `Cabin` would hide this one's `Stateroom`.
        for heading in before.keys() - self._headings.keys():
            if newer := next((h for h in given if given[h] and _is_synonym(h, heading)), None):
                given[heading] = given[newer]
        changed = [h for h, value in given.items() if (value or None) != (before.get(h) or None)]
        for heading in changed if is_counted else ():
            if before.get(heading):
                tally = self._changed if given[heading] else self._erased
                tally[self._headings.get(heading, heading)] += 1
        return details_text(before | given) if changed else old.details

    def _is_given(self, row: int, heading: str, text: str, roster: dict[str, str]) -> bool:
        """Whether the roster gives this already, under any heading. A difference is noted."""
        field = field_of(heading)
        if field == "role":
            rivals = [h for h in self._listing.headings("role") if h in roster]
            rivals = rivals or [heading] * (heading in roster)
        elif field in NAME_FIELDS:
            rivals = [h for h in roster if field_of(h) in NAME_FIELDS]
        else:
            rivals = [h for h in roster if h == heading or _is_synonym(h, heading, any_unit=True)]
        if rivals and not self._agree(heading, text, {h: roster[h] for h in rivals}):
            kept = (" " if field in NAME_FIELDS else ", ").join(roster[h] for h in rivals)
            self._differences[self._headings[heading]].append((row, text, kept))
        return bool(rivals)

    def _agree(self, heading: str, text: str, kept: dict[str, str]) -> bool:
        field, whole = field_of(heading), " ".join(kept.values())
        if plain(text) in map(plain, kept.values()):
            return True
        if field in NAME_FIELDS:
            return is_part_of_name(text, whole) or is_same_name(text, whole)
        first, value = next(iter(kept.items()))
        if field == "role":
            return self._listing.role_of(text) == self._listing.role_of(value)
        if field == "age":
            return read_age(text, unit_in(heading)) == read_age(value, unit_in(first))
        read = birth_key if field == "birth_date" else answer
        return read(text) is not None and read(text) == read(value)

    def _report(self) -> None:
        report = self._rows.job.report
        report.details_changed, report.details_erased = dict(self._changed), dict(self._erased)
        for heading, ((row, text, kept), *others) in self._differences.items():
            report.notes.append(
                f"{heading} differs from the roster, which was kept: {len(others) + 1:,} "
                f"(row {row} has {text[:60]!r}, and the roster {kept[:60]!r})."
            )


def _is_synonym(one: str, other: str, any_unit: bool = False) -> bool:
    field = field_of(one)
    return (
        field not in (None, "role")
        and field == field_of(other)
        and _DISTINCT.isdisjoint((plain(one), plain(other)))
        and (field != "age" or any_unit or unit_in(one) == unit_in(other))
    )
