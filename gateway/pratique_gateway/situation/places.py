"""Compartments and work centres as the bridge may see them: never fewer than five people."""

from collections.abc import Mapping

import polars as pl

from pratique_core.levels import LEVELS, level_of
from pratique_gateway.history.whereabouts import voyage_stays
from pratique_gateway.situation.badges import SMALLEST_GROUP
from pratique_gateway.situation.command import preferences
from pratique_gateway.situation.counts import Counts
from pratique_gateway.situation.document import Document

person, value, name = pl.col("person"), pl.col("value"), pl.col("name")


def members(
    counts: Counts, people: pl.Series, field: str, rest: str, within: str | None = None
) -> pl.DataFrame:
    """Columns `person`, `value`, `part` and `name`, for those of `people` who have that field.

    Small groups are named `rest`, within each value of the field `within`. If the rest is still
    small it joins the smallest group that is shown, or subtraction would give it away.
    """
    rows = (
        counts.people.field(field, counts.day).filter(person.is_in(people.implode())).drop_nulls()
    )
    parts = (
        counts.people.field(within, counts.day)
        if within
        else rows.with_columns(value=pl.lit(None, pl.String))
    )
    rows = rows.join(parts.rename({"value": "part"}), on="person").with_columns(
        value.min().over(value.str.to_lowercase())
    )
    rows = rows.with_columns(pl.col("part").min().over("value"))

    def is_small(key: str) -> pl.Expr:
        return pl.len().over(key) < SMALLEST_GROUP

    in_part = pl.format("{}, {} {}", pl.lit(rest), pl.lit(within or ""), "part").fill_null(rest)
    rows = rows.with_columns(name=pl.when(is_small("value")).then(in_part).otherwise(value))
    rows = rows.with_columns(name=pl.when(is_small("name")).then(pl.lit(rest)).otherwise(name))
    if rows.filter(is_small("name")).is_empty():
        return rows
    shown = rows.filter(~is_small("name")).group_by("name").len().sort("len", "name")["name"]
    if shown.is_empty():
        return rows.clear()
    return rows.with_columns(
        name=pl.when(name.is_in([rest, shown[0]])).then(pl.lit(rest)).otherwise(name)
    )


def berthing(counts: Counts, infected: Mapping[int, float] | None = None) -> list[Document]:
    """The worst first. `infected` is each person's estimated chance, kept apart from the cases."""
    chance = person.replace_strict(infected or {}, default=0.0, return_dtype=pl.Float64)
    places = (
        members(counts, counts.aboard, "cabin", "other cabins", within="deck")
        .group_by("name")
        .agg(
            deck=pl.when(pl.col("part").n_unique() == 1).then(pl.first("part")),
            people=pl.len(),
            active_cases=person.is_in(counts.current["person"].implode()).sum(),
            expected_infected=chance.sum() if infected else None,
        )
        .with_columns(share=pl.coalesce("expected_infected", "active_cases") / pl.col("people"))
        .sort("share", "name", descending=[True, False])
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

    Where small centres share a row, one's spare hands do not make up for another's lack.
    """
    rules, history = preferences(counts.ship), counts.history
    minima = {centre.lower(): fewest for centre, fewest in rules.minimum_manning.items()}
    worst = {centre.lower(): people for centre, people in (worst_off_duty or {}).items()}
    key, fit, minimum = value.str.to_lowercase(), pl.col("fit"), pl.col("minimum")
    is_aboard = person.is_in(history.aboard.implode())
    is_fit = is_aboard & ~person.is_in(confined(counts, time).implode())
    crew = members(counts, history.sailed, "work_centre", "other work centres")
    at_worst = pl.col("aboard") - key.replace_strict(worst, default=0, return_dtype=pl.Float64)
    short_by = (minimum - fit).clip(0).sum()
    centres = (
        crew.group_by("name", "value")
        .agg(aboard=is_aboard.sum().cast(pl.Int64), fit=is_fit.sum().cast(pl.Int64))
        .join(_complements(counts, crew), on="value")
        .with_columns(
            minimum=key.replace_strict(
                minima,
                default=(pl.col("people") * rules.manning_share).ceil(),
                return_dtype=pl.Int64,
            )
        )
        .group_by("name")
        .agg(
            pl.sum("people", "aboard", "fit"),
            minimum=pl.when(short_by > 0).then(fit.sum() + short_by).otherwise(minimum.sum()),
            short_by=short_by,
            fit_at_worst=pl.min_horizontal(fit, at_worst).clip(0).sum().cast(pl.Int64)
            if worst
            else None,
        )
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
