"""The records as tables that an import reads back."""

from collections.abc import Callable
from importlib import import_module

import polars as pl

from pratique_gateway.clock import ShipClock, utc_offset_text
from pratique_gateway.disease.profile import Profile
from pratique_gateway.disease.symptoms import to_names
from pratique_gateway.errors import InputError
from pratique_gateway.history.history import History
from pratique_gateway.history.illnesses import episodes
from pratique_gateway.history.people import PERSON, People, counted_as, widen
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import voyages
from pratique_gateway.history.whereabouts import FOREVER, stated_populations, stays
from pratique_gateway.ship import Ship
from pratique_gateway.store.database import reading
from pratique_gateway.store.tables import (
    COUNTS,
    DETAILS,
    GRADES,
    ILLNESSES,
    ORDERS,
    OUTCOMES,
    TESTS,
    Table,
)
from pratique_gateway.views.paperwork.logbook import logbook_rows
from pratique_gateway.vocabulary.symptoms import symptom_named
from pratique_gateway.words import plain

#: Marks a detail whose own heading an import would take for something else.
DETAIL_PREFIX = "detail: "
TEMPERATURE_HEADINGS = (
    "temperature temp tempc tempf temperaturec temperaturef bodytemperature bodytemp maxtemp "
    "highesttemperature"
)
OUTCOME_NAMES = ("recovered", "hospitalised", "evacuated", "died")
_MISTAKABLE = {"ill", "sick", "case", "illness", "status", "casestatus", "condition", "outcome"}
_MISTAKABLE |= {"listedby", "detailsfrom", "countedas"}

person, day = pl.col("person"), pl.col("day")


def export_rows(
    ship: Ship, kind: str, disease: str | None = None, only: History | None = None
) -> pl.DataFrame:
    """Of the whole ship's life, or `only` of one voyage."""
    profiles = [ship.profile(disease)] if disease else list(ship.profiles.values())
    with reading(ship.db):
        if kind == "contacts":
            contacts = import_module("pratique_gateway.views.paperwork.contact_export")
            return contacts.contact_rows(ship, *((only.voyage.start, only.day) if only else ()))
        if kind != "logbook":
            records = Records.of(ship, only.sailed) if only else Records.since(ship, None)
            return _KINDS[kind](records, profiles, only)
        if only:
            raise InputError("The logbook is of every voyage. Leave out --voyage.")
        return logbook_rows(Records.since(ship, None))


def not_carried(ship: Ship) -> str:
    """A warning of what bears on the estimates and is in no export. Empty if nothing does."""
    return (
        "Grades are of this ship's own changes, so no export holds them. `pratique backup` does."
    ) * ship.ledger.has(GRADES, "TRUE")


def as_date(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Date)


def as_time(clock: ShipClock, times: pl.Series, form: str = "%H:%M:%S") -> pl.Series:
    """By the ship's clock. An hour that it lived twice says which, by its zone."""
    utc = times.fill_null(0).to_numpy()
    local = clock.local(utc)
    texts = pl.from_epoch(pl.Series(local)).dt.strftime(form)
    for place in (clock.from_local(local) != utc).nonzero()[0].tolist():
        east = int(local[place] - utc[place])
        texts[place] += utc_offset_text(east).removeprefix("UTC")
    return texts.set(times.is_null(), None)


def as_symptoms(bits: pl.Series) -> pl.Series:
    names = {each: "; ".join(to_names(each)) or None for each in bits.drop_nulls().unique()}
    return bits.replace_strict(names, default=None, return_dtype=pl.String).cast(pl.String)


def with_outcomes(records: Records, profile: Profile, cases: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each outcome: its date, or `yes` if that is not known."""
    cases = cases.sort("person", "day").with_row_index("episode")
    endings = (
        records.about(OUTCOMES, profile)
        .join(cases.select("episode", "person", onset="day"), on="person")
        .filter((day >= pl.col("onset")).fill_null(True))
        .filter(pl.col("episode") == pl.col("episode").max().over("id"))
        .group_by("episode", "outcome")
        .agg(text=as_date("day").min().cast(pl.String).fill_null("yes"))
    )
    cases = cases.drop("died")
    for name in OUTCOME_NAMES:
        texts = endings.filter(outcome=name).select("episode", pl.col("text").alias(name))
        cases = cases.join(texts, on="episode", how="left", maintain_order="left")
    return cases


def with_ids(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """Add `code` and `source`."""
    people = People.of(records).ids
    return rows.join(people, on="person", how="left", maintain_order="left")


def _with_details(table: pl.DataFrame, details: pl.DataFrame) -> pl.DataFrame:
    taken = _MISTAKABLE | set(map(plain, table.columns))
    return table.hstack(
        [
            column.rename(DETAIL_PREFIX + column.name)
            if plain(column.name) in taken or symptom_named(column.name)
            else column
            for column in details.drop(PERSON)
        ]
    )


def _of(records: Records, table: Table, profiles: list[Profile]) -> pl.DataFrame:
    return records[table].filter(pl.col("disease").is_in([p.name for p in profiles]))


def _during(only: History | None, rows: pl.DataFrame) -> pl.DataFrame:
    return only.on_voyage(rows) if only else rows


def _roster(records: Records, _: list[Profile], __: History | None) -> pl.DataFrame:
    """A row for each stay and each change of details."""
    nth = pl.int_range(pl.len()).over("person")
    versions = records[DETAILS].sort("since").select("person", "since", "details", nth=nth)
    spells = stays(records).drop("change").sort("embarked").with_columns(nth=nth)
    rows = versions.with_columns(version="nth").join(
        spells.with_columns(stay="nth"), on=["person", "nth"], how="full", coalesce=True
    )
    rows = (
        rows.sort("person", "nth")
        .select("person", pl.col("version", "stay").forward_fill())
        .join(versions, left_on=["person", "version"], right_on=["person", "nth"])
        .join(spells, left_on=["person", "stay"], right_on=["person", "nth"])
        .sort("person", "version", "stay")
    )
    rows = with_ids(records, rows)
    table = rows.select(id="code", embarked=as_date("embarked"), disembarked=as_date("departed"))
    if rows["since"].count() or rows["person"].is_duplicated().any():
        table = table.with_columns(details_from=rows["since"].cast(pl.Date))
    if (rows["source"] != "roster").any() or rows["since"].count() or rows["embarked"].count():
        table = table.with_columns(listed_by=rows["source"])
    details = widen(rows)
    return _with_details(table.hstack(counted_as(records.ship, details)), details)


def _cases(records: Records, profiles: list[Profile], only: History | None) -> pl.DataFrame:
    """Every episode, however it came to be known, and those who were asked and are well."""
    voyage = only.voyage if only else voyages(records.ship)[-1]
    known = {p.name: _during(only, episodes(records, p, voyage)) for p in profiles}
    parts, told = [], pl.concat(found["person"] for found in known.values())
    for profile in profiles:
        found, outcomes = known[profile.name], _during(only, records.about(OUTCOMES, profile))
        # Someone may have died or been evacuated without being a case.
        endings = outcomes.filter(~person.is_in(told.implode()))["person"]
        told = pl.concat([told, endings])
        visits = _during(only, records.about(ILLNESSES, profile)).filter(classification="none")
        asked = [visits.select("person", "day", "time", "symptoms"), endings.to_frame()]
        well = (
            pl.concat(asked, how="diagonal")
            .sort("day")
            .unique("person", keep="last")
            .join(found, on="person", how="anti")
            .with_columns(classification=pl.lit("none"))
        )
        both = with_outcomes(records, profile, pl.concat([found, well], how="diagonal"))
        parts.append(both.with_columns(disease=pl.lit(profile.name)))
    rows = with_ids(records, pl.concat(parts).sort("day", "person", nulls_last=True))
    table = rows.select(
        pl.col("code").alias("id"),
        "disease",
        as_date("day").alias("onset"),
        as_time(records.ship.clock(), rows["time"]).alias("onset_time"),
        "classification",
        as_symptoms(rows["symptoms"]).alias("symptoms"),
        pl.when("imported").then(pl.lit("yes")).alias("imported"),
        pl.when(~pl.col("was_ill")).then(pl.lit("yes")).alias("symptomless"),
        *OUTCOME_NAMES,
    )
    if (rows["source"] == "survey").any():
        table = table.with_columns(listed_by=rows["source"].replace("roster", "survey"))
    details = People.of(records).details(None)
    people = rows.select(pl.col("person").alias(PERSON))
    return _with_details(table, people.join(details, on=PERSON, how="left", maintain_order="left"))


def _counts(records: Records, profiles: list[Profile], only: History | None) -> pl.DataFrame:
    rows = _of(records, COUNTS, profiles).sort("disease", "day", "grouping")
    if only:
        first, after = only.voyage.start or -FOREVER, only.voyage.end or FOREVER
        rows = rows.filter(day.is_between(first, after, closed="left"))
    stated = stated_populations(records.ship, after - 1 if only else FOREVER)
    table = rows.select(
        as_date("day").alias("date"),
        "disease",
        pl.col("grouping").alias("group"),
        *COUNTS.schema.names()[3:],
        population=pl.Series([stated.get(group) for group in rows["grouping"]], dtype=pl.Int64),
    )
    # A population that no row of counts can carry gets a row of its own.
    spare = [(g, people) for g, people in stated.items() if g not in set(rows["grouping"])]
    schema = {"group": pl.String, "population": pl.Int64}
    return pl.concat([table, pl.DataFrame(spare, schema, orient="row")], how="diagonal")


def _dated(records: Records, rows: pl.DataFrame, *columns: pl.Expr | str) -> pl.DataFrame:
    rows = with_ids(records, rows).drop_nulls("code").sort("day", "time", "person")
    when = as_date("day").alias("date"), as_time(records.ship.clock(), rows["time"]).alias("time")
    return rows.select(pl.col("code").alias("id"), *when, *columns)


def _symptoms(records: Records, _: list[Profile], only: History | None) -> pl.DataFrame:
    rows = _during(only, records.symptoms).group_by("person", "day", "time")
    merged = rows.agg(pl.col("symptoms").bitwise_or(), temperature=pl.max("centidegrees") / 100)
    named = merged.with_columns(symptoms=as_symptoms(merged["symptoms"]).fill_null("none"))
    return _dated(records, named, "symptoms", pl.col("temperature").round(2))


def _tests(records: Records, profiles: list[Profile], only: History | None) -> pl.DataFrame:
    return _dated(
        records, _during(only, _of(records, TESTS, profiles)), "disease", "kind", "result"
    )


def _orders(records: Records, profiles: list[Profile], only: History | None) -> pl.DataFrame:
    rows = _of(records, ORDERS, profiles).sort("since", "id")
    rows = with_ids(records, rows.join(only.voyage_orders, "id", "semi") if only else rows)
    times = (
        as_time(records.ship.clock(), rows[name], "%Y-%m-%d %H:%M:%S").alias(name)
        for name in ("since", "due", "released")
    )
    return rows.select(pl.col("code").alias("id"), "disease", "kind", *times, "reason")


_KINDS: dict[str, Callable[[Records, list[Profile], History | None], pl.DataFrame]] = {
    "roster": _roster,
    "cases": _cases,
    "counts": _counts,
    "symptoms": _symptoms,
    "tests": _tests,
    "orders": _orders,
}
