"""The gastroenteritis log: a line for each case of this voyage."""

import polars as pl

from pratique_gateway.counts.counts import Counts
from pratique_gateway.disease.cases import as_centidegrees
from pratique_gateway.files.headings import without_remark
from pratique_gateway.files.values import as_numbers
from pratique_gateway.history.history import History
from pratique_gateway.history.people import PERSON, People
from pratique_gateway.store.database import reading
from pratique_gateway.views.paperwork import exports

_FIELDS = ("name", "role", "cabin", "work_centre", "food_handler", "age", "sex")

day, onset = pl.col("day"), pl.col("onset")


def gi_log(history: History, disease: str | None) -> pl.DataFrame:
    ship = history.ship
    # Another disease's cases must never pass for gastroenteritis unasked.
    profile = ship.profile(disease or "norovirus")
    with reading(ship.db):
        crew, clock = history.people, ship.clock()
        counts = Counts(history, profile)
        cases = exports.with_outcomes(history.records, profile, counts.cases.filter("was_ill"))
        cases = exports.with_ids(history.records, cases)
        for field in _FIELDS:
            column = crew.field(field, counts.day).rename({"value": field})
            cases = cases.join(column, on="person", how="left")
        spans = cases.select("episode", "person", onset="day")
        during = (day - onset).is_between(-1, profile.episode_days - 1).fill_null(True)
        reports = (
            spans.join(history.records.symptoms, on="person").filter(during).group_by("episode")
        )
        orders = history.orders.filter(kind="isolation", disease=profile.name).sort("since")
        orders = orders.with_columns(day=clock.days(orders["since"].to_numpy()))
        isolations = orders.join(spans, on="person").filter(during).group_by("episode")
        for part in (
            reports.agg(pl.max("centidegrees"), reported=pl.col("symptoms").bitwise_or()),
            isolations.agg(pl.min("since"), pl.col("released").sort_by("since").last()),
        ):
            cases = cases.join(part, on="episode", how="left")
        cases = cases.join(_listed_temperatures(crew), on="person", how="left")
        cases = cases.sort("day", "time", "code", nulls_last=True)
    return cases.select(
        pl.col("code").alias("id"),
        *_FIELDS,
        exports.as_date("day").alias("onset"),
        exports.as_time(clock, cases["time"], "%H:%M").alias("onset_time"),
        "classification",
        exports.as_symptoms(cases["symptoms"] | cases["reported"].fill_null(0)).alias("symptoms"),
        (pl.max_horizontal("centidegrees", "listed") / 100).round(2).alias("temperature"),
        exports.as_time(clock, cases["since"], "%Y-%m-%d %H:%M").alias("isolated"),
        exports.as_time(clock, cases["released"], "%Y-%m-%d %H:%M").alias("released"),
        *exports.OUTCOME_NAMES,
    )


def _listed_temperatures(crew: People) -> pl.DataFrame:
    """A case list's temperature has no date, so it is kept among the details."""
    details = crew.details(None)
    columns = (c for c in details if without_remark(c.name) in exports.TEMPERATURE_HEADINGS.split())
    degrees = next((pl.lit(as_numbers(column)) for column in columns), pl.lit(None, pl.Float64))
    return details.select(person=PERSON, listed=as_centidegrees(degrees))
