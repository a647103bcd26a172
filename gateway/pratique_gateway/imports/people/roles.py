"""How a file's roles are read, and how `--passengers` corrects that for good."""

import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files.headings import without_remark
from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.listing import JOB_HEADINGS, Listing, distinct, field_of
from pratique_gateway.imports import cells
from pratique_gateway.imports.rows import Rows
from pratique_gateway.prose import listed
from pratique_gateway.vocabulary.roles import (
    CREW,
    PASSENGERS,
    named_role,
    says_passenger,
    value_key,
)

BLANK = "(blank)"
_BLANK = value_key(BLANK)


class Roles:
    """`columns` are the file's details, by the names that they are kept under."""

    def __init__(self, rows: Rows, columns: dict[str, pl.Series], on_record: Listing) -> None:
        self._rows, self._columns, self._on_record = rows, columns, on_record
        #: The role of each value that this import corrects.
        self.corrected: dict[str, str] = {}
        if rows.job.options.passengers:
            self._correct({value_key(text): text for text in rows.job.options.passengers})
        elif "counted_as" in rows.found:
            self._follow_export()
        self._listing = self._read(columns)
        self.names = self._names()
        #: What to keep in the first of those columns for someone who has a blank in all of them.
        self.blank = self._blank()

    def readings(self, name: str) -> dict[str, str]:
        """Each value's role. A job title's is that of those who have it."""
        pairs = pl.DataFrame({"text": self._columns[name], "role": self._of_rows()})
        pairs = pairs.drop_nulls().unique(maintain_order=True)
        both = pairs.group_by("text", maintain_order=True).agg(pl.col("role").sort())
        both = both.with_columns(pl.col("role").list.join(" or "))
        # Only so many are shown, and a ship has far more jobs than kinds of passenger.
        found = dict(both.sort(pl.col("role") == CREW, maintain_order=True).rows())
        return ({BLANK: self.blank} if self.blank and name == self.names[0] else {}) | found

    def filled(self) -> pl.Series:
        """The first column of roles, with `blank`."""
        column = pl.lit(self._columns[self.names[0]])
        filled = pl.when(pl.lit(self._of_rows()).is_null()).then(pl.lit(self.blank))
        return pl.select(filled.otherwise(column)).to_series()

    def _read(self, columns: dict[str, pl.Series]) -> Listing:
        stated = {**self._on_record.stated_roles, **self.corrected}
        return Listing(columns, len(self._rows.sheet), stated)

    def _names(self) -> list[str]:
        """A list of the crew may have only job titles under a heading that gave passengers."""
        own = self._listing.headings("role")
        return own + [
            n for n in self._on_record.headings("role") if n in self._columns.keys() - own
        ]

    def _of_rows(self) -> pl.Series:
        role_of = self._listing.role_of
        columns = [each_distinct(self._columns[n], role_of, pl.String) for n in self.names]
        return pl.select(pl.coalesce(*columns, pl.lit(None, pl.String))).to_series()

    def _correct(self, given: dict[str, str]) -> None:
        texts = {n: distinct(c) for n, c in self._columns.items() if field_of(n) == "role"}
        if not texts:
            raise InputError("--passengers needs a column of roles. Name it: --map role=COLUMN.")
        keys = {name: {*map(value_key, values)} for name, values in texts.items()}
        names = [name for name in texts if keys[name] & given.keys()]
        role_of = self._on_record.role_of
        unknown = [
            text
            for key, text in given.items()
            if role_of(text) != PASSENGERS
            and key != _BLANK
            and not any(key in keys[n] for n in names)
        ]
        if unknown:
            values = listed(text for values in texts.values() for text in values)
            raise InputError(f"--passengers: nobody's role is {unknown[0]!r}. There are: {values}.")
        self.corrected = dict.fromkeys(given, PASSENGERS)
        for text in (text for name in names for text in texts[name]):
            if role_of(text) == PASSENGERS and value_key(text) not in given:
                self.corrected[value_key(text)] = CREW
                if says_passenger(text):
                    note = f"{text!r} is now crew. If it is not, add it to --passengers."
                    self._rows.job.report.notes.append(note)
        if names and _BLANK not in given and _BLANK in self._on_record.stated_roles:
            self.corrected[_BLANK] = CREW

    def _follow_export(self) -> None:
        """An exported roster says what each person counts as, where their role would not."""
        counted = each_distinct(self._rows.text("counted_as"), named_role, pl.String)
        for name in (name for name in self._columns if field_of(name) == "role"):
            keys = each_distinct(self._columns[name], value_key, pl.String)
            pairs = pl.DataFrame({"key": keys, "role": counted}).drop_nulls().unique()
            wrong = self._read(self._columns).field("role").ne_missing(counted)
            misread = pairs.filter(pl.col("key").is_in(keys.filter(wrong).implode()))
            self.corrected |= dict(misread.unique("key", keep="none").rows())

    def _blank(self) -> str | None:
        """On a roster it is crew, unless it looks as though only the crew were given roles."""
        rows = self._rows
        if rows.job.report.kind != "roster" or rows.found.keys() & {"counted_as", "listed_by"}:
            return None
        roles = self._of_rows()
        if not (self.names and roles.count() and roles.has_nulls()):
            return None
        if stated := self._listing.stated_roles.get(_BLANK):
            return stated
        is_jobs = without_remark(self.names[0]) in JOB_HEADINGS.split()
        if PASSENGERS in roles or not (is_jobs or roles.null_count() > roles.count()):
            return CREW
        rows.job.report.notes.append(
            f"Left with no role, as the file names no passengers: {roles.null_count():,}. If they "
            f"are the passengers, import it again with {cells.option('passengers', BLANK)}."
        )
        return None
