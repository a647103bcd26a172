"""Where the ship's people may have met a disease outside it, and how far each record is trusted."""

import polars as pl

from pratique_gateway.decisions import trust
from pratique_gateway.disease.profile import Profile
from pratique_gateway.history.records import Records
from pratique_gateway.store.tables import GRADES, INTELLIGENCE


def port_calls(records: Records, profile: Profile) -> pl.DataFrame:
    """What is said of the disease in each port, by day."""
    return records.about(INTELLIGENCE, profile).sort("day", "id")


def weighed(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """Add `weight`. The models allow for errors of tests and reports, so only a grade discounts."""
    weights = {c: trust.weight(grade) for c, grade in records[GRADES]["graded", "grade"].rows()}
    weight = pl.col("change").replace_strict(weights, default=1.0, return_dtype=pl.Float64)
    return rows.with_columns(weight=weight.fill_null(1.0))
