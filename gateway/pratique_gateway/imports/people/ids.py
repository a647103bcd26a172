"""Whom the ids in a file mean."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.files.headings import either_way, without_remark
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.listing import NAME_FIELDS
from pratique_gateway.history.people import People, find_people, is_rostered
from pratique_gateway.history.records import Records
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.rows import Rows
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import DETAILS
from pratique_gateway.vocabulary.names import may_be_same_name

_WHO = "person crew crewmember patient passenger pax guest employee staff sailor service member"
# Under one of these stand names in one list, numbers in another, and yes or no in a third.
_VAGUE = (
    "resident passenger guest crewmember employee sailor client folio folionumber foliono "
    "residentid residentno residentnumber patientennr patientennummer identificacion identifiant"
)
ID_HEADINGS = (
    f"{either_way(f'{_WHO} subject participant student', 'id')} "
    f"{either_way(_WHO, 'number no nr code')} identifier idnumber idno pid mrn "
    f"{either_way('case badge', 'id number no')} person patient code"
)
MAX_ID_LETTERS = 200

code = pl.col("code")


def claim_people(rows: Rows) -> None:
    """A vague heading gives the names or the ids, if its cells look like them."""
    for heading in rows.unread():
        if without_remark(heading) not in _VAGUE.split():
            continue
        texts, names = rows.sheet[heading], [f for f in NAME_FIELDS if f in rows.found]
        if not texts.count():
            continue
        if not names and texts.str.contains(r"^\D+[ ,]\D+$").sum() * 2 > len(texts):
            rows.take(heading, "name")
        elif "id" not in rows.found and texts.str.contains(r"\w\d|\d\w").all():
            # A family may share one folio.
            holders = pl.DataFrame([texts, *map(rows.text, names)]).unique().to_series()
            is_own = holders if names or rows.job.report.kind != "roster" else texts
            if not is_own.is_duplicated().any():
                rows.take(heading, "id")


def read_codes(sheet: Sheet, heading: str) -> pl.Series:
    codes = sheet.codes(heading)
    sheet.check(heading, codes.str.len_bytes() > MAX_ID_LETTERS, "is too long for an id.")
    why = "is an id that a spreadsheet has rounded. Format the column as text and enter it again."
    sheet.check(heading, codes.str.contains(r"^\d[.,]\d+E\+\d+$"), why)
    return codes.rename("code")


def may_add_people(job: Job) -> bool:
    """An unknown id never enlarges a roster unasked."""
    return job.options.add_people or not is_rostered(job.ship)


def why_unknown(ship: Ship, codes: pl.Series, names: pl.Series | None = None) -> pl.Series:
    """For codes that are not on record, the reason to give. `names` are those beside them."""
    bare = code.str.replace(r"\.0$", "").str.strip_chars_start("0").alias("bare")
    records = Records.current(ship)
    likes = records.codes.join(records[DETAILS], on="person", how="semi")
    likes = likes.select(bare, like="code").unique("bare", keep="first")
    asked = codes.rename("code").to_frame().with_columns(bare)
    people = People.of(records)

    def bearers(name: str) -> str | None:
        return people.described(found) if (found := people.names.called(name)) else None

    alike = each_distinct(codes if names is None else names, bearers, pl.String)
    return (
        asked.join(likes, on="bare", how="left", maintain_order="left")
        .select(
            pl.coalesce(
                pl.format(
                    "{} is not on the roster, but {} is: a spreadsheet may have taken the id for a "
                    "number and lost its leading zeros",
                    "code",
                    "like",
                ),
                pl.format(
                    "{} is not on the roster, but the name is that of {}: give the row their id",
                    "code",
                    pl.lit(alike),
                ),
                pl.format("{} is not on the roster (--add-people adds them)", "code"),
            )
        )
        .to_series()
    )


def why_mistaken(ship: Ship, found: pl.DataFrame) -> pl.Series:
    """Null unless a row has one `person`'s id and another's `name`, as a list's own numbers do."""
    people, pairs = People.of(Records.current(ship)), found.select("person", "name")
    reasons = [
        (who, name, f"has the id of {people.described([who])}, but the name of {whom}: correct one")
        for who, name in pairs.drop_nulls().unique().rows()
        if (own := people.names.names.get(who, name)) != name
        and not may_be_same_name(own, name)
        and (others := people.names.called(name))
        and (whom := people.described(others))
    ]
    mistaken = pl.DataFrame(reasons, {**pairs.schema, "why": pl.String}, orient="row")
    return pairs.join(mistaken, pairs.columns, "left", maintain_order="left")["why"]


def find_or_add(change: Change, codes: pl.Series) -> pl.Series:
    """Each code's `person`. Those who are new go on record as merely mentioned."""
    ledger, people = change.ship.ledger, find_people(change.ship, codes)
    new = codes.filter(people.is_null()).drop_nulls().unique(maintain_order=True)
    if new.is_empty():
        return people
    rows = ledger.register(new).to_frame()
    ledger.write(
        change.id, DETAILS, rows.with_columns(source=pl.lit("mention"), details=pl.lit("{}"))
    )
    ledger.forget(derived_only=True)
    return find_people(change.ship, codes)
