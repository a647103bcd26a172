"""Who is on record, and what the ship's lists say about them."""

import io
from collections.abc import Iterable
from functools import cached_property
from typing import Self
from unicodedata import normalize

import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files.values import as_numbers
from pratique_gateway.history.records import Records
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import DETAILS
from pratique_gateway.words import NO, YES, choose, plain

#: The column of person numbers in `details`. No heading can be this, as headings are trimmed.
PERSON = " person"

# The headings under which rosters give what the product itself uses.
FIELDS = {
    "cabin": "cabin cabinno cabinnumber stateroom room berth berthing bay compartment "
    "familyid household",
    "work_centre": "workcentre workcenter department dept division cohort team class",
    "role": "role type category passengerorcrew passengercrew paxcrew crewpax persontype",
    "deck": "deck deckno decknumber",
    "age": "age ageyears",
    "sex": "sex gender",
    "vaccinated": "vaccinated vaccination vaccine vaccinationstatus fullyvaccinated",
    "food_handler": "foodhandler foodworker foodemployee",
    "name": "name fullname surname lastname",
}
ROLES = ("crew", "passengers")
_ROLES = dict.fromkeys(["p", "pax", "passenger", "passengers", "guest"], "passengers") | (
    dict.fromkeys(["c", "crew", "crewmember", "crew member", "staff", "officer"], "crew")
)
_AGE_BANDS = {
    0: "0-4", 5: "5-17", 18: "18-29", 30: "30-39", 40: "40-49", 50: "50-59", 60: "60-69",
    70: "70-79", 80: "80+",
}  # fmt: skip

person, since = pl.col("person"), pl.col("since")


def as_role(text: pl.Expr) -> pl.Expr:
    word = text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    return word.replace_strict(_ROLES, default=None, return_dtype=pl.String)


def group_key(name: str) -> str:
    """`Pax`, `passenger` and `PASSENGERS` are one group."""
    name = normalize("NFKC", name).lower()
    return _ROLES.get(name.removesuffix("."), name)


def as_yes_or_no(text: pl.Expr) -> pl.Expr:
    answers = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    return text.str.to_lowercase().replace_strict(answers, default=None, return_dtype=pl.Boolean)


def find_people(ship: Ship, codes: pl.Series) -> pl.Series:
    """Whom each id means, however long ago they left, or null.

    It is taken as spelt, or else in any letter case if that leaves no doubt.
    """
    known = ship.ledger.codes_like(codes)
    known = known.join(ship.ledger.of(DETAILS, known["person"]), on="person", how="semi")
    known, asked = known.select("code", "person"), codes.rename("code").to_frame()
    found = asked.join(known, on="code", how="left", maintain_order="left")["person"]
    if known.is_empty() or not found.has_nulls():
        return found
    lower = pl.col("code").str.to_lowercase()
    folded = known.with_columns(lower).unique().unique("code", keep="none")
    loosely = asked.select(lower).join(folded, on="code", how="left", maintain_order="left")
    return found.fill_null(loosely["person"])


def find_person(ship: Ship, code: str) -> int | None:
    return find_people(ship, pl.Series([code])).item()


def people_called(ship: Ship, codes: Iterable[str]) -> list[int]:
    """As `find_people`, but an id that is not on record is an error."""
    asked = pl.Series(list(codes), dtype=pl.String)
    found = find_people(ship, asked)
    for code in asked.filter(found.is_null()):
        raise InputError(f"Nobody on record has the id {code!r}. If they are new, embark them.")
    return found.to_list()


def person_called(ship: Ship, code: str) -> int:
    return people_called(ship, [code])[0]


def codes_of(ship: Ship, people: Iterable[int]) -> dict[int, str]:
    """Each one's id, even where the list that brought them has since been undone."""
    return dict(ship.ledger.codes(people).select("own", "code").rows())


def is_rostered(ship: Ship) -> bool:
    return ship.ledger.derive("is rostered", lambda: ship.ledger.has(DETAILS, "source = 'roster'"))


def lists_everyone(ship: Ship) -> bool:
    """Whether the people on record can serve as a denominator."""
    return ship.ledger.derive("lists all", lambda: ship.ledger.has(DETAILS, "source != 'mention'"))


class People:
    """Those whom some `Records` cover. Ask `of` again after a change."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._details: dict[int | None, pl.DataFrame] = {}

    @classmethod
    def of(cls, records: Records) -> Self:
        return records.derive("people", lambda: cls(records))

    @cached_property
    def ids(self) -> pl.DataFrame:
        """Columns `person`, `code` and `source`."""
        sources = self._records[DETAILS].sort("since").unique("person", keep="last")
        codes = self._records.codes.filter(person == pl.col("own"))
        return codes.join(sources, on="person", maintain_order="left").select(
            "person", "code", "source"
        )

    @cached_property
    def codes(self) -> dict[int, str]:
        return dict(self.ids.select("person", "code").rows())

    def details(self, day: int | None) -> pl.DataFrame:
        """A text column for each heading, as things stood on `day` (None: at last), and PERSON."""
        rows = self._records[DETAILS]
        if day is not None:  # days between two moves share one frame
            day = rows.filter(since <= day).select(since.max().fill_null(-(2**31))).item()
        if day not in self._details:
            rows = rows.sort("since")
            if day is not None:
                rows = rows.filter((since <= day).fill_null(True) | person.is_first_distinct())
            self._details[day] = widen(rows.unique("person", keep="last").sort("person"))
        return self._details[day]

    def column(self, name: str, day: int | None) -> pl.DataFrame:
        """Columns `person` and `value`, for a heading, one of FIELDS, or `age_band`."""
        details = self.details(day)
        headings = [heading for heading in details.columns if heading != PERSON]
        derived = [field for field in FIELDS if self.heading(field, day)]
        name = choose(
            name, dict.fromkeys([*headings, *derived, *["age_band"] * ("age" in derived)]), "column"
        )
        field = next((field for field in derived if plain(field) == plain(name)), None)
        # Under `role`, a roster may hold job titles.
        is_titles = field == "role" and self.heading(field, day) == name
        if field and len(self._headings(field, day)) > 1 and not is_titles:
            return self.field(field, day)
        if name in headings:
            value = _cells(details, name)
        elif name == "age_band":
            age = pl.lit(as_numbers(self.field("age", day)["value"]))
            value = pl.coalesce(
                pl.when(age >= least).then(pl.lit(band))
                for least, band in reversed(_AGE_BANDS.items())
            )
        else:
            return self.field(name, day)
        return details.select(person=PERSON, value=value)

    def matching(self, column: str, wanted: str, day: int | None) -> pl.DataFrame:
        """As `column`, for those who have this value in any spelling. Somebody must."""
        values, wanted, value = self.column(column, day), wanted.strip(), pl.col("value")
        spellings = values["value"].drop_nulls().unique().sort()
        matches = value.is_in([text for text in spellings if group_key(text) == group_key(wanted)])
        if (answer := wanted.lower()) in YES | NO and values.filter(matches).is_empty():
            matches = as_yes_or_no(value) == (answer in YES)
        if (chosen := values.filter(matches)).is_empty():
            known = ", ".join(map(repr, spellings.head(30)))
            raise InputError(f"Nobody has {wanted!r} under {column}. Its values include: {known}.")
        return chosen

    def heading(self, field: str, day: int | None = None) -> str | None:
        return next(iter(self._headings(field, day)), None)

    def _headings(self, field: str, day: int | None) -> list[str]:
        """A column that only a few have, as from a sick list, comes after the roster's."""
        details = self.details(day)
        spelt = {plain(heading): heading for heading in details.columns}
        headings = [spelt[name] for name in FIELDS[field].split() if name in spelt]
        filled = {heading: details.get_column(heading).count() for heading in headings}
        return sorted(headings, key=lambda heading: filled[heading] * 2 < max(filled.values()))

    def field(self, field: str, day: int | None) -> pl.DataFrame:
        """Columns `person` and `value`, which is null where no list gives that field.

        Lists differ in their headings, so each person's comes from the first that they have.
        """
        details = self.details(day)
        columns = [_cells(details, heading) for heading in self._headings(field, day)]
        values = map(as_role, columns) if field == "role" else columns
        return details.select(person=PERSON, value=pl.coalesce(*values, pl.lit(None, pl.String)))

    def having(self, field: str, day: int | None) -> pl.Series:
        """Those for whom a yes-or-no field says yes."""
        return self.field(field, day).filter(as_yes_or_no(pl.col("value")))["person"]


def _cells(details: pl.DataFrame, heading: str) -> pl.Expr:
    """`pl.col` would take some headings for patterns."""
    return pl.lit(details.get_column(heading).rename("value"))


def widen(rows: pl.DataFrame) -> pl.DataFrame:
    people = rows["person"].rename(PERSON)
    if (rows["details"] == "{}").all():
        return people.to_frame()
    lines = io.BytesIO(rows["details"].str.join("\n").item().encode())
    wide = pl.read_ndjson(lines, infer_schema_length=None).cast(pl.String)
    return wide.insert_column(0, people)
