"""The health of berths and the strength of work centres, in the groups that `privacy` allows."""

from collections.abc import Mapping

import polars as pl

from pratique_core.levels import LEVELS, level_of
from pratique_gateway.counts import privacy
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.history.command import preferences
from pratique_gateway.history.whereabouts import voyage_stays

person, value = pl.col("person"), pl.col("value")


def berthing(counts: Counts, estimated: pl.DataFrame | None = None) -> list[Document]:
    """The greatest share of current cases first, and among equals the greatest estimated share.

    `estimated` has each `person`'s `probability` of being infected.
    """
    if not counts.is_listed:
        return []
    chances = {} if estimated is None else dict(estimated["person", "probability"].rows())
    chance = person.replace_strict(chances, default=0.0, return_dtype=pl.Float64)
    cases, people = pl.col("active_cases"), pl.col("people")
    places = (
        privacy.berths(counts.history)
        .members.group_by("name")
        .agg(
            deck=pl.when(pl.col("deck").drop_nulls().n_unique() == 1).then(pl.max("deck")),
            people=pl.len(),
            active_cases=person.is_in(counts.current["person"].implode()).sum(),
            expected_infected=chance.sum() if chances else None,
        )
        .with_columns(share=pl.max_horizontal("expected_infected", cases) / people)
        .sort(cases / people, "share", "name", descending=[True, True, False])
    )
    return [
        row | {"level": LEVELS[level_of(round(row["share"] * 1e6))]}
        for row in places.rows(named=True)
    ]


def confined(counts: Counts, time: int) -> pl.Series:
    """Those who are current cases of any watched disease, in a bed or under an order."""
    history = counts.history
    ordered = history.standing_orders(time)["person"].drop_nulls()
    return pl.concat([history.current_cases, history.in_bed, ordered]).unique()


def manning(
    counts: Counts, time: int, worst_off_duty: Mapping[str, float] | None = None
) -> list[Document]:
    """The least margin first. `worst_off_duty` is the forecast's, by work centre.

    Where centres share a row, one's spare hands do not make up for another's lack. The row is then
    short by at least `short_by`, for the exact figure would say how many in one of them are fit.
    """
    if not counts.is_listed:
        return []
    rules, history = preferences(counts.ship), counts.history
    minima = {centre.lower(): fewest for centre, fewest in rules.minimum_manning.items()}
    worst = {centre.lower(): people for centre, people in (worst_off_duty or {}).items()}
    key = value.str.to_lowercase()
    aboard, fit, minimum, short_by = map(pl.col, ("aboard", "fit", "minimum", "short_by"))
    is_aboard = person.is_in(history.aboard.implode())
    is_fit = is_aboard & ~person.is_in(confined(counts, time).implode())
    crew = privacy.work_centres(history).members
    usual = (pl.col("people") * rules.manning_share).ceil()
    least_lacking = pl.max_horizontal(
        minimum.sum() - fit.sum(), (minimum - aboard).clip(0).sum(), (fit < minimum).any()
    )
    off_duty = key.replace_strict(worst, default=0, return_dtype=pl.Float64).fill_null(0).sum()
    at_worst = pl.min_horizontal(fit.sum(), aboard.sum() - off_duty).clip(0).cast(pl.Int64)
    centres = (
        crew.group_by("name", "value")
        .agg(aboard=is_aboard.sum().cast(pl.Int64), fit=is_fit.sum().cast(pl.Int64))
        .join(_complements(counts, crew), on="value", how="left")
        .with_columns(pl.col("people").fill_null(aboard))
        .with_columns(
            minimum=pl.when(value.is_null())
            .then(0)
            .otherwise(key.replace_strict(minima, default=usual, return_dtype=pl.Int64))
        )
        .group_by("name")
        .agg(
            pl.sum("people", "aboard", "fit", "minimum"),
            short_by=least_lacking,
            is_shared=pl.len() > 1,
            # The forecast leaves out those with no work centre.
            fit_at_worst=pl.when(value.null_count() == 0).then(at_worst) if worst else None,
        )
        .with_columns(minimum=pl.when(short_by > 0).then(fit + short_by).otherwise(minimum))
    )
    margin = (fit - minimum) / pl.col("people")
    return centres.sort(margin, "fit_at_worst", "name").rows(named=True)


def _complements(counts: Counts, crew: pl.DataFrame) -> pl.DataFrame:
    """For each `value`, the most `people` that it has had at once on this voyage.

    Someone who leaves on the day that their relief joins is not counted beside them.
    """
    history = counts.history
    stays = voyage_stays(history.records, history.voyage, history.day).join(crew, on="person")
    joins = stays.select("value", day=pl.col("embarked").clip(history.voyage.start), step=1)
    leaves = stays.drop_nulls("departed").select(
        "value", day=pl.max_horizontal("departed", pl.col("embarked") + 1), step=-1
    )
    steps = pl.concat([joins, leaves]).sort("day", "step")
    most = pl.col("step").cum_sum().max().clip(1).cast(pl.Int64)
    return steps.group_by("value").agg(people=most)
