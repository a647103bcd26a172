"""Where each person is: aboard, ashore and still the ship's, or gone; and on which voyage."""

import polars as pl

from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import Voyage
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import DETAILS, MOVES, OUTCOMES, POPULATIONS, STAYS
from pratique_gateway.vocabulary.roles import group_key

FOREVER = 2**31

day, embarked, departed = pl.col("day"), pl.col("embarked"), pl.col("departed")


def stays(records: Records) -> pl.DataFrame:
    """Everyone's first and last days as the ship's, with null for an open end.

    Death or evacuation ends the stay that is under way, and `change` is what gave it its end.
    """

    def find() -> pl.DataFrame:
        everyone = records[DETAILS].select("person").unique(maintain_order=True)
        found = everyone.join(records[STAYS], on="person", how="left", maintain_order="left")
        found = found.select("person", "embarked", "departed", "change")
        if exits(records).is_empty():
            return found
        cuts = (
            found.join(exits(records), on="person")
            .filter(overlaps(day, day))
            .group_by("person", "embarked")
            .agg(pl.col("day", "exit").sort_by("day").first())
        )
        return found.join(
            cuts, on=["person", "embarked"], how="left", nulls_equal=True, maintain_order="left"
        ).select(
            "person",
            "embarked",
            departed=pl.coalesce("day", "departed"),
            change=pl.coalesce("exit", "change"),
        )

    return records.derive("stays", find)


def exits(records: Records) -> pl.DataFrame:
    """Deaths and evacuations. One with no date had happened by the day on which it was entered."""

    def find() -> pl.DataFrame:
        found = records[OUTCOMES].filter(pl.col("outcome").is_in(["died", "evacuated"]))
        dated = records.with_entry(found)
        return dated.select("person", "outcome", day.fill_null(pl.col("entry_day")), exit="change")

    return records.derive("exits", find)


def overlaps(first: int | pl.Expr | None, last: int | pl.Expr | None) -> pl.Expr:
    """Whether a stay has a day from `first` to `last`. None is open."""
    first, last = (pl.lit(None) if end is None else end for end in (first, last))
    return (embarked <= last).fill_null(True) & (departed >= first).fill_null(True)


def leaves_on(turnaround: int | pl.Expr) -> pl.Expr:
    """Whether a stay belongs only to the voyage that ends on that day."""
    return ((departed == turnaround) & embarked.ne_missing(departed)).fill_null(False)


def with_the_ship(records: Records, first: int | None, last: int | None = None) -> pl.Series:
    """Who was the ship's on a day, or at any time from `first` (None: the beginning) to `last`."""
    during = overlaps(first, first if last is None else last)
    return stays(records).filter(during)["person"].unique()


def voyage_stays(records: Records, voyage: Voyage, until: int) -> pl.DataFrame:
    """On turnaround day, those who leave are the old voyage's and those who join the new one's."""
    found = stays(records).filter(overlaps(voyage.start, until))
    if voyage.start is not None:
        found = found.filter(~leaves_on(voyage.start))
    return found if voyage.end is None else found.filter((embarked < voyage.end).fill_null(True))


def spells_ashore(records: Records) -> pl.DataFrame:
    """Columns `person`, `place`, `first` and `last`. Leaving the ship ends one."""
    moves = records[MOVES].sort("person", "day", "id").unique(["person", "day"], keep="last")
    moves = moves.sort("person", "day").with_columns(back=day.shift(-1).over("person"))
    return (
        moves.drop_nulls("place")
        .join(stays(records).drop("change"), on="person")
        .filter(overlaps(day, day))
        .select(
            "person",
            "place",
            first="day",
            last=pl.min_horizontal(pl.col("back") - 1, departed, FOREVER),
        )
    )


def whereabouts(records: Records, voyage: Voyage, on: int) -> pl.DataFrame:
    """A row for each `person` who has been on the voyage by that day.

    They are `aboard`, at a `place` ashore, or neither if they have gone. Those who are `leaving`
    have their last day.
    """
    is_ours = (departed >= on).fill_null(True)
    people = (
        voyage_stays(records, voyage, on)
        .group_by("person")
        .agg(is_ours=is_ours.any(), leaving=departed.fill_null(FOREVER).max() == on)
    )
    ashore = spells_ashore(records).filter(pl.lit(on).is_between("first", "last"))
    people = people.join(ashore.unique("person"), on="person", how="left")
    return people.sort("person").select(
        "person",
        "leaving",
        aboard=pl.col("is_ours") & pl.col("place").is_null(),
        place=pl.when("is_ours").then("place"),
    )


def stated_populations(ship: Ship, on: int) -> dict[str | None, int]:
    """By group. They hold on later voyages, until given again or by other groups."""
    rows = ship.ledger[POPULATIONS].filter((pl.col("since") <= on).fill_null(True))
    held: dict[str | None, tuple[str | None, int]] = {}
    for voyage in rows.sort("since", "id").partition_by("since"):
        given = {g and group_key(g): (g, n) for g, n in voyage["grouping", "people"].rows()}
        is_update = None not in given and given.keys() <= held.keys()
        held = {key: was for key, was in held.items() if key and is_update} | given
    return dict(held.values())
