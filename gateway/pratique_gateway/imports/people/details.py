"""The columns that are not the import's own business are kept as each person's details."""

import json
from functools import partial

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.files import values
from pratique_gateway.files.sheet import map_option
from pratique_gateway.history import ages
from pratique_gateway.history.listing import (
    FIELDS,
    NAME_FIELDS,
    YES_OR_NO_FIELDS,
    age_in_years,
    distinct,
    field_answers,
    field_of,
)
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import corrections
from pratique_gateway.imports.people.ids import ID_HEADINGS, claim_people
from pratique_gateway.imports.people.roles import Roles
from pratique_gateway.imports.people.versions import Revision
from pratique_gateway.imports.rows import Rows
from pratique_gateway.imports.sections import role_asked
from pratique_gateway.store.tables import DETAILS, ROLE_VALUES
from pratique_gateway.views.paperwork.exports import DETAIL_PREFIX
from pratique_gateway.vocabulary.answers import is_not_known
from pratique_gateway.vocabulary.roles import CREW, PASSENGERS, says_passenger
from pratique_gateway.words import plain

ID_FIELD = {"id": ID_HEADINGS}
DETAIL_FIELDS = {**FIELDS, "age_unit": "ageunits agetype approximateagetype"}

_NEEDS_ESCAPE = r'["\\\x00-\x1f]'
_ANSWERS = {True: "yes", False: "no", None: "not known"}

person = pl.col("person")


def _claim_columns(rows: Rows) -> None:
    for heading in filter(role_asked, rows.unread()):
        if set(cells.sample(rows.sheet[heading])) in ({CREW}, {PASSENGERS}, {CREW, PASSENGERS}):
            rows.take(heading, "role")
    if "age" in rows.found:
        spelt = {word for word in ages.UNIT_OF if len(word) > 1}  # a ward may be called A or D
        rows.claim("age_unit", "unit units", lambda text: plain(text) in spelt)


class Details:
    """Make it once every other column has been claimed."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        _claim_columns(rows)
        if not corrections.was_guessed(rows):
            claim_people(rows)
        self._on_record = People.of(Records.current(rows.job.ship)).listing(None)
        self._headings = self._names()
        self._columns = {name: rows.sheet[heading] for name, heading in self._headings.items()}
        self._roles = Roles(rows, dict(self._columns), self._on_record)
        for name, heading in self._headings.items():
            self._read(name, heading)
        if self._roles.blank:
            self._columns[self._roles.names[0]] = self._roles.filled()
        if rows.job.report.kind == "roster" and not self._roles.names:
            self._offer_roles()

    def _offer_roles(self) -> None:
        for heading in self._headings.values():
            texts = cells.sample(self._rows.sheet[heading])
            if field_of(heading) not in NAME_FIELDS and any(map(says_passenger, texts)):
                self._rows.job.report.notes.append(
                    f"No column gives the role. If {heading!r} does, import it again with "
                    f"{map_option('role', heading)}."
                )

    def _names(self) -> dict[str, str]:
        """Each column's heading, by what to keep it as: the spelling on record, if there is one."""
        rows, options = self._rows, self._rows.job.options
        mapped = {plain(field) for field in options.map}
        fields = {h: field for field, h in rows.found.items() if field in FIELDS}
        own = {h: field for h, field in fields.items() if plain(field) in mapped}
        own |= {h: f for h, f in fields.items() if f in ("name", "role") and not field_of(h)}
        read, only_details = rows.job.report.columns, set(map(plain, options.detail))
        for heading in rows.sheet.cells:
            if plain(heading) in only_details and field_of(heading):
                own[heading] = f"other {heading}"  # or the figures would go by its heading
            elif heading in fields or read.get(heading, "detail") == "detail":
                own.setdefault(heading, heading.removeprefix(DETAIL_PREFIX))
        on_record = self._on_record.columns
        spellings = {plain(name): name for name in on_record}
        names: dict[str, str] = {}
        for heading, name in own.items():
            name = name if name in on_record else spellings.get(plain(name), name)
            while name in names:
                name += " (2)"
            names[name] = heading
        return names

    def _read(self, name: str, heading: str) -> None:
        """Report a column as the figures will read it."""
        rows, field, column = self._rows, field_of(name), self._columns[name]
        if field == "role" and name not in self._roles.names:
            field = None
        rows.read_as(heading, field or "detail")
        if field == "role":
            cells.show(rows, heading, self._roles.readings(name))
        elif field in YES_OR_NO_FIELDS:
            meanings = field_answers(column)
            cells.show(rows, heading, {text: _ANSWERS[yes] for text, yes in meanings.items()})
            # It decides how long someone is isolated. What is on record has been asked about.
            known = distinct(self._on_record.field(field)) if field == "food_handler" else meanings
            unread = [t for t, yes in meanings.items() if yes is None and not is_not_known(t)]
            why = f"is not yes or no. Correct it, or give {cells.option('detail', heading)}."
            rows.sheet.check(heading, column.is_in([t for t in unread if t not in known]), why)
        elif field == "age":
            self._columns[name] = column = self._ages(name, heading)
            unread = [t for t in distinct(column) if not ages.read_age(t, ages.unit_in(name))]
            flagged = rows.frame().filter(column.is_in(unread))
            rows.note(flagged, f"Under {heading}, ages that are not understood, and in no band")

    def _ages(self, name: str, heading: str) -> pl.Series:
        """In years, unless the name that they are kept under gives their unit."""
        rows, column, unit = self._rows, self._columns[name], ages.unit_in(heading)
        if "age_unit" in rows.found and heading == rows.found.get("age"):
            units = values.words(rows.sheet, rows.found["age_unit"], ages.UNITS).fill_null("years")
            for unit in distinct(units):
                years = values.each_distinct(column, partial(age_in_years, unit=unit), pl.String)
                column = years.zip_with(units == unit, column)
        elif unit != ages.unit_in(name):
            column = values.each_distinct(column, partial(age_in_years, unit=unit), pl.String)
        return column

    def write(self, change: Change, frame: pl.DataFrame, is_main: bool = False) -> None:
        """`frame` has `row`, `person` and `source`. Someone's last row with a value gives it.

        Or, with a column `since`, each row is how things stood from that day (null: as they
        stand). With `from_the_first` true, it is how they stood at the beginning.
        """
        ledger, rows = change.ship.ledger, self._rows
        columns = {str(place): column for place, column in enumerate(self._columns.values())}
        frame = frame.select(pl.col("^(row|person|source|since|from_the_first)$"))
        frame = rows.beside(frame.drop_nulls("person"), **columns)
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
            Revision(rows, self._headings, self._on_record).write(change, rest, standing, is_main)
        if corrected := self._roles.corrected:
            facts = pl.DataFrame(list(corrected.items()), ROLE_VALUES.schema, orient="row")
            ledger.write(change.id, ROLE_VALUES, facts)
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
