"""The columns that are not the import's own business are kept as each person's details."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.crew import details_text
from pratique_gateway.actions.imports.people import ID_HEADINGS
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.files import values
from pratique_gateway.history.people import FIELDS, People
from pratique_gateway.history.records import Records
from pratique_gateway.reports.exports import DETAIL_PREFIX
from pratique_gateway.store.tables import DETAILS, VOYAGES
from pratique_gateway.words import plain

#: The strongest first.
SOURCES = {"roster": "", "survey": "", "mention": ""}
ID_FIELD = {"id": ID_HEADINGS}
DETAIL_FIELDS = {**FIELDS, "age_unit": "ageunits agetype"}

_AGE_UNITS = {
    "years": "year y yr yrs a",
    "months": "month m mo mos mth mths",
    "weeks": "week w wk wks",
    "days": "day d",
}
_NEEDS_ESCAPE = r'["\\\x00-\x1f]'
_IN_A_YEAR = {"years": 1.0, "months": 12.0, "weeks": 365.25 / 7, "days": 365.25}

person = pl.col("person")


class Details:
    """Make it once every other column has been claimed."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._columns = {name: rows.sheet[heading] for heading, name in self._names().items()}
        if "age" in rows.found and "age_unit" in rows.found:
            self._columns[self._names()[rows.found["age"]]] = self._ages_in_years()
        for heading in rows.unread():
            rows.read_as(heading, "detail")

    def _names(self) -> dict[str, str]:
        """What to keep each column as: in the spelling on record, if there is one."""
        rows = self._rows
        mapped = {plain(field) for field in rows.job.options.map}
        fields = {h: field for field, h in rows.found.items() if field in FIELDS}
        own = {h: field for h, field in fields.items() if plain(field) in mapped}
        read = rows.job.report.columns
        for heading in rows.sheet.cells:
            if heading in fields or read.get(heading, "detail") == "detail":
                own.setdefault(heading, heading.removeprefix(DETAIL_PREFIX))
        on_record = People.of(Records.current(rows.job.ship)).details(None).columns[1:]
        spellings = {plain(name): name for name in on_record}
        names: dict[str, str] = {}
        for heading, name in own.items():
            name = name if name in on_record else spellings.get(plain(name), name)
            while name in names.values():
                name += " (2)"
            names[heading] = name
        return names

    def _ages_in_years(self) -> pl.Series:
        rows = self._rows
        units = values.words(rows.sheet, rows.found["age_unit"], _AGE_UNITS).fill_null("years")
        years = values.as_numbers(rows.text("age")) / units.replace_strict(
            _IN_A_YEAR, return_dtype=pl.Float64
        )
        text = years.round(2).cast(pl.String).str.strip_suffix(".0")
        return rows.text("age").zip_with(units == "years", text)

    def write(self, change: Change, frame: pl.DataFrame, is_main: bool = False) -> None:
        """`frame` has `row`, `person` and `source`. Someone's last row with a value gives it.

        Or, with a column `since`, each row is how things stood from that day (null: as they
        stand). With `from_the_first` true, it is how they stood at the beginning.
        """
        ledger, rows = change.ship.ledger, self._rows
        cells = {str(place): column for place, column in enumerate(self._columns.values())}
        frame = frame.select(pl.col("^(row|person|source|since|from_the_first)$"))
        frame = rows.beside(frame.drop_nulls("person"), **cells)
        if "since" not in frame.columns:
            if frame["person"].n_unique() < len(frame):
                latest = pl.exclude("person").drop_nulls().last()
                frame = frame.group_by("person", maintain_order=True).agg(latest)
            frame = frame.with_columns(since=pl.lit(None, pl.Int64), from_the_first=False)
        frame = frame.with_columns(details=self._as_json())
        standing = ledger.of(DETAILS, frame["person"])
        is_known = person.is_in(standing["person"].implode())
        is_simple = ~is_known & person.is_unique()
        rows.write(change, DETAILS, frame.filter(is_simple).drop("since"), is_main=is_main)
        # A bare mention of someone on record says nothing new.
        is_bare = (pl.col("source") == "mention") & (not self._columns)
        if len(rest := frame.filter(~is_simple, ~(is_bare & is_known))):
            self._revise(change, rest, standing, is_main)
        ledger.forget(derived_only=True)

    def _as_json(self) -> pl.Expr:
        pairs: list[pl.Expr] = []
        for place, (name, column) in enumerate(self._columns.items()):
            cell, key = pl.col(str(place)), json.dumps(name, ensure_ascii=False)
            if column.str.contains(_NEEDS_ESCAPE).any():
                text = pl.struct(v=cell).struct.json_encode().str.slice(len('{"v":')).str.head(-1)
                pairs.append(pl.when(cell.is_not_null()).then(pl.lit(f"{key}:") + text))
            else:
                pairs.append(pl.concat_str(pl.lit(f'{key}:"'), cell, pl.lit('"')))
        inner = pl.concat_str(pairs, separator=",", ignore_nulls=True) if pairs else pl.lit("")
        return pl.concat_str(pl.lit("{"), inner, pl.lit("}"))

    def _revise(
        self, change: Change, frame: pl.DataFrame, standing: pl.DataFrame, is_main: bool
    ) -> None:
        ledger = change.ship.ledger
        voyages = ledger[VOYAGES].sort("day")
        voyage = voyages.row(-1, named=True) if len(voyages) else {"change": 0}
        histories: dict[int, list[_Version]] = defaultdict(list)
        for who, *version in (
            standing.sort("since").select("person", "since", "source", "details", "change").rows()
        ):
            histories[who].append(_Version(*version))
        revised: dict[tuple[int, int | None], dict[str, Any]] = {}
        verdicts = []
        wanted = frame.select("row", "person", "since", "from_the_first", "source", "details")
        for row, who, since, from_the_first, source, text in wanted.sort("since").rows():
            history = histories[who]
            verdict = "updated" if history else "added"
            if not history:
                history.append(_Version(None, "mention", "{}", change.id))
                since = None
            earlier = [v for v in history if since is None or v.since is None or v.since <= since]
            old = history[0] if from_the_first or not earlier else earlier[-1]
            details = self._merged(old, text)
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

    def _merged(self, old: "_Version", text: str) -> str:
        """A blank cell erases only in the kind of list that speaks for the whole person."""
        if text == old.details:
            return text
        kind = self._rows.job.report.kind
        erases = kind == "roster" or (kind == "cases" and old.source != "roster")
        before, given = json.loads(old.details), json.loads(text)
        after = details_text(before | dict.fromkeys(self._columns if erases else ()) | given)
        return old.details if json.loads(after) == before else after


@dataclass(slots=True)
class _Version:
    since: int | None
    source: str
    details: str
    change: int
