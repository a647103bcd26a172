"""Where the ship's people may have met a disease outside it, and how far each record is trusted."""

import polars as pl

from pratique_gateway.decisions import trust
from pratique_gateway.disease.profile import Profile
from pratique_gateway.history.history import History
from pratique_gateway.history.illnesses import episodes
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import stays
from pratique_gateway.store.tables import GRADES, ILLNESSES, INTELLIGENCE, SYMPTOMS, TESTS


def port_calls(records: Records, profile: Profile) -> pl.DataFrame:
    """What is said of the disease in each port, by day."""
    return records.about(INTELLIGENCE, profile).sort("day", "id")


def departed_cases(history: History, profile: Profile, since: int) -> pl.DataFrame:
    """Earlier voyages' people who fell ill from a day on: `person`, `day` and when `departed`."""
    ship = history.ship
    seen = {who for t in (ILLNESSES, SYMPTOMS, TESTS) for who in ship.ledger.people_since(t, since)}
    records = Records.of(ship, seen.difference(history.sailed.to_list()))
    left = stays(records).filter(pl.col("departed") <= history.day)
    cases = episodes(records, profile).filter("counted", pl.col("day") >= since)
    return cases.select("person", "day").join(
        left.group_by("person").agg(pl.max("departed")), on="person"
    )


def weighed(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """Add `weight`. The models allow for errors of tests and reports, so only a grade discounts."""
    weights = {c: trust.weight(grade) for c, grade in records[GRADES]["graded", "grade"].rows()}
    weight = pl.col("change").replace_strict(weights, default=1.0, return_dtype=pl.Float64)
    return rows.with_columns(weight=weight.fill_null(1.0))
