"""Who is on record, and whom an id or a name means."""

import io
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Self

import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.listing import FIELDS, Listing, distinct, field_answers, field_of
from pratique_gateway.history.records import Records
from pratique_gateway.prose import listed
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import DETAILS, ROLE_VALUES
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.names import NameIndex, is_spelt_alike
from pratique_gateway.vocabulary.roles import ROLES, group_key, named_role, value_key
from pratique_gateway.words import choose, plain

#: The column of person numbers in `details`. No heading can be this, as headings are trimmed.
PERSON = " person"
#: The id of someone whose list gave none: their name and a number, or a digest of their row.
MADE_UP = r" #\d+$|^[a-z]+\d+-[0-9a-f]{12}-\d+$"
_MAY_BE_A_NAME = r"^\D+$|\p{L}.* | .*\p{L}"

person, since = pl.col("person"), pl.col("since")


def find_by_id(ship: Ship, codes: pl.Series) -> pl.Series:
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


def find_people(ship: Ship, texts: pl.Series) -> pl.Series:
    """Whom each id means or, failing that, each whole name that leaves no doubt. Else null."""
    found = find_by_id(ship, texts)
    if not found.has_nulls() or not ship.ledger.last_person():
        return found
    names = texts.set(found.is_not_null() | ~may_be_names(texts), None)
    if not names.count():
        return found
    people = People.of(Records.current(ship))
    bearers = {name: people.called(name) for name in distinct(names)}
    meant = {name: whose[0] for name, whose in bearers.items() if len(whose) == 1}
    # Those of earlier voyages are found by the id that was made from their name.
    gone = pl.Series([name for name, whose in bearers.items() if not whose], dtype=pl.String)
    firsts, seconds = (find_by_id(ship, gone + f" #{nth}") for nth in (1, 2))
    meant |= {name: one for name, one, two in zip(gone, firsts, seconds, strict=True) if not two}
    return found.fill_null(each_distinct(names, meant.get, pl.Int64))


def may_be_names(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.String).str.contains(_MAY_BE_A_NAME).fill_null(False)


def find_person(ship: Ship, text: str) -> int | None:
    return find_people(ship, pl.Series([text])).item()


def people_called(ship: Ship, texts: Iterable[str]) -> list[int]:
    """As `find_people`, but a part of a name will do, and each must mean one person."""
    asked = pl.Series(list(texts), dtype=pl.String)
    found = zip(asked, find_people(ship, asked), strict=True)
    return [who or _only_one_called(ship, text) for text, who in found]


def _only_one_called(ship: Ship, text: str) -> int:
    people = People.of(Records.current(ship))
    check_no_namesakes(ship, [text])
    found = people.names.partly_called(text) if " #" not in text else []
    if len(found) > 1:
        raise InputError(f"{text!r} could be {people.described(found)}. Give the id.")
    if not found:
        what = "id or name" if people.names.names else "id"
        raise InputError(f"Nobody on record has the {what} {text!r}. If they are new, embark them.")
    return found[0]


def check_no_namesakes(ship: Ship, texts: list[str]) -> None:
    """Call it before taking texts that find nobody for the ids of new people."""
    asked = pl.Series(texts, dtype=pl.String)
    for text in asked.filter(may_be_names(asked)):
        people = People.of(Records.current(ship))
        if len(found := people.called(text)) > 1:
            raise InputError(f"{text!r} could be {people.described(found)}. Give the id.")


def person_called(ship: Ship, text: str) -> int:
    return people_called(ship, [text])[0]


def codes_of(ship: Ship, people: Iterable[int]) -> dict[int, str]:
    """Each one's id, even where the list that brought them has since been undone."""
    return dict(ship.ledger.codes(people).select("own", "code").rows())


def labels_of(ship: Ship, codes: Iterable[str]) -> dict[str, str]:
    """Each id as a list should show it: a name takes the place of a digest of their row."""
    labels = {code: code for code in codes}
    digests = pl.Series(
        [c for c in labels if re.search(MADE_UP, c) and "#" not in c], dtype=pl.String
    )
    found = find_by_id(ship, digests)
    names = People.of(Records.of(ship, found.drop_nulls())).names.names
    return labels | {c: names[who] for c, who in zip(digests, found, strict=True) if who in names}


def is_rostered(ship: Ship) -> bool:
    return ship.ledger.derive("is rostered", lambda: ship.ledger.has(DETAILS, "source = 'roster'"))


def lists_everyone(ship: Ship) -> bool:
    """Whether the people on record can serve as a denominator."""
    return ship.ledger.derive("lists all", lambda: ship.ledger.has(DETAILS, "source != 'mention'"))


def stated_roles(ship: Ship) -> dict[str, str]:
    return dict(ship.ledger[ROLE_VALUES].select("value", "role").rows())


class People:
    """Those whom some `Records` cover. Ask `of` again after a change."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._lists: dict[int | None, tuple[pl.DataFrame, Listing]] = {}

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

    @cached_property
    def names(self) -> NameIndex:
        """An id such as `Ana Reyes` is the name of someone who has no other."""
        code = pl.col("code")
        named = self.field("name", None).join(self.ids, on="person")
        name = pl.coalesce("value", pl.when(code.str.contains(r"^\D+ \D+$")).then(code))
        return NameIndex(named.select("person", name).drop_nulls().rows())

    def called(self, name: str) -> list[int]:
        """Those whose whole name it is. Of several, one who is spelt just so is meant."""
        found = self.names.called(name) if self.names.names else []
        exactly = [who for who in found if is_spelt_alike(self.names.names[who], name)]
        return exactly or found

    def described(self, people: list[int]) -> str:
        """So that someone can tell which of them they mean."""
        return " or ".join(listed(self._descriptions[who] for who in people).rsplit(" and ", 1))

    @cached_property
    def _descriptions(self) -> dict[int, str]:
        fields = (self.listing(None).field(field) for field in ("name", "cabin", "birth_date"))
        found = {}
        for who, name, cabin, born in zip(self.details(None)[PERSON], *fields, strict=True):
            code = self.codes[who]
            said = [name != code.split(" #")[0] and name, cabin and f"cabin {cabin}"]
            shown = ", ".join(filter(None, [*said, born and f"born {born}"]))
            found[who] = f"{code!r} ({shown})" if shown else repr(code)
        return found

    def details(self, day: int | None) -> pl.DataFrame:
        """A text column for each heading, as things stood on `day` (None: at last), and PERSON."""
        return self._on(day)[0]

    def listing(self, day: int | None) -> Listing:
        """What the columns of `details` mean."""
        return self._on(day)[1]

    def _on(self, day: int | None) -> tuple[pl.DataFrame, Listing]:
        rows = self._records[DETAILS]
        if day is not None:  # days between two moves share one frame
            day = rows.filter(since <= day).select(since.max().fill_null(-(2**31))).item()
        if day not in self._lists:
            rows = rows.sort("since")
            if day is not None:
                rows = rows.filter((since <= day).fill_null(True) | person.is_first_distinct())
            wide = widen(rows.unique("person", keep="last").sort("person"))
            self._lists[day] = wide, listing_of(self._records.ship, wide)
        return self._lists[day]

    def column(self, name: str, day: int | None) -> pl.DataFrame:
        """Columns `person` and `value`, for a heading, one of FIELDS, or `age_band`."""
        listing = self.listing(day)
        derived = [field for field in FIELDS if listing.headings(field)]
        derived += ["name"] * ("last_name" in derived)
        bands = ["age_band"] * bool({"age", "birth_date"}.intersection(derived))
        name = choose(name, dict.fromkeys([*listing.columns, *derived, *bands]), "column")
        field = next((field for field in derived if plain(field) == plain(name)), None)
        if name not in listing.columns:
            if field:
                return self.field(field, day)
            return self._beside(listing.age_bands(None if day is None else to_date(day)), day)
        # Under `role`, a roster may hold job titles.
        is_titles = field == "role" and not all(map(named_role, distinct(listing.columns[name])))
        if field and len(listing.headings(field)) > 1 and not is_titles:
            return self.field(field, day)
        return self._beside(listing.columns[name], day)

    def matching(self, column: str, wanted: str, day: int | None) -> pl.DataFrame:
        """As `column`, for those who have this value in any spelling. Somebody must."""
        values, wanted, listing = self.column(column, day), wanted.strip(), self.listing(day)
        columns = [values["value"]]
        if field_of(column) == "role" and listing.headings("role"):
            # `crew` is all of them, whatever their jobs, and `Cook` is the cooks.
            columns += [listing.columns[heading] for heading in listing.headings("role")]
            is_all = wanted.lower() == "crew" or named_role(wanted) == ROLES[1]
            columns.insert(0 if is_all else len(columns), listing.field("role"))
        spellings = sorted({text for texts in columns for text in distinct(texts)})
        keys = (group_key,) if group_key(wanted) == ROLES[1] else (value_key, group_key)
        for key in keys if len(columns) > 1 else (group_key,):
            alike = [text for text in spellings if key(text) == key(wanted)]
            for texts in columns:
                if (matches := texts.is_in(alike)).any():
                    return values.filter(matches)
        said = answer(wanted)
        alike = [text for text, means in field_answers(columns[0]).items() if means is said]
        if said is None or not alike:
            known = ", ".join(map(repr, spellings[:30]))
            raise InputError(f"Nobody has {wanted!r} under {column}. Its values include: {known}.")
        return values.filter(columns[0].is_in(alike))

    def heading(self, field: str, day: int | None = None) -> str | None:
        return next(iter(self.listing(day).headings(field)), None)

    def field(self, field: str, day: int | None) -> pl.DataFrame:
        """Columns `person` and `value`, which is null where no list gives that field."""
        return self._beside(self.listing(day).field(field), day)

    def having(self, field: str, day: int | None) -> pl.Series:
        """Those for whom a yes-or-no field says yes."""
        return self.details(day)[PERSON].filter(self.listing(day).says_yes(field)).rename("person")

    def _beside(self, values: pl.Series, day: int | None) -> pl.DataFrame:
        return pl.DataFrame({"person": self.details(day)[PERSON], "value": values})


def listing_of(ship: Ship, wide: pl.DataFrame) -> Listing:
    columns = {column.name: column for column in wide if column.name != PERSON}
    return Listing(columns, len(wide), stated_roles(ship))


def counted_as(ship: Ship, wide: pl.DataFrame) -> list[pl.Series]:
    """For an export: a column of roles, if the details alone would give a new ship others."""
    listing = listing_of(ship, wide)
    roles = listing.field("role").rename("counted_as")
    return [roles] * bool(roles.count() and (listing.stated_roles or roles.has_nulls()))


def widen(rows: pl.DataFrame) -> pl.DataFrame:
    people = rows["person"].rename(PERSON)
    if (rows["details"] == "{}").all():
        return people.to_frame()
    lines = io.BytesIO(rows["details"].str.join("\n").item().encode())
    wide = pl.read_ndjson(lines, infer_schema_length=None).cast(pl.String)
    return wide.insert_column(0, people)
