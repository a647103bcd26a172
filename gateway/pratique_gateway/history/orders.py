"""Every order: for whom, since when, when it is due to end, and when it did."""

import polars as pl

from pratique_gateway.clock import DAY_S, ShipClock
from pratique_gateway.disease.profile import Profile
from pratique_gateway.history.illnesses import listed_cases, samples, symptom_days
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import voyages
from pratique_gateway.history.whereabouts import stays
from pratique_gateway.store.tables import ORDERS, OUTCOMES

PERSONAL_ORDERS = ("isolation", "quarantine")
# Where the profile does not say, nobody is due for release sooner after a symptom than this.
_SYMPTOM_FREE_HOURS = 24

day, person, since, due = pl.col("day"), pl.col("person"), pl.col("since"), pl.col("due")
last_symptom = pl.col("last_symptom")


def in_force(time: int) -> pl.Expr:
    """An order that is overdue still stands, until someone releases it or its person leaves."""
    return (since <= time) & (pl.col("ended") > time).fill_null(True)


def orders(records: Records, on: int) -> pl.DataFrame:
    """The stored rows, with `due` worked out from what was known by that day.

    `ended` is the release, or when its person left. One who comes back before it `lapses` is
    still under it.
    """

    def find() -> pl.DataFrame:
        given, clock = records[ORDERS], records.ship.clock()
        by_disease = (
            _with_due(records, clock, profile, given.filter(disease=name), on)
            for name, profile in records.ship.profiles.items()
        )
        return _with_ends(records, clock, pl.concat(by_disease)).sort("due", "id", nulls_last=True)

    return records.derive(("orders", on), find)


def _with_due(
    records: Records, clock: ShipClock, profile: Profile, given: pl.DataFrame, on: int
) -> pl.DataFrame:
    if not given["person"].count():  # a measure for the whole ship has no term of its own
        return given
    hours = pl.lit(_SYMPTOM_FREE_HOURS)
    isolation_ends = since + profile.isolation_days * DAY_S
    if free := profile.symptom_free:
        handles_food = person.is_in(People.of(records).having("food_handler", on).implode())
        hours = pl.when(handles_food).then(free.food_handler_hours).otherwise(free.hours)
        # With no symptom near the order, the order itself is the last sign of illness. One that
        # begins at midnight was given a date and no hour.
        days = pl.Series(clock.days(given["since"].to_numpy()))
        is_bare = given["since"] == _starts(clock, days)
        ordered = pl.when(is_bare).then(_starts(clock, days + 1)).otherwise(since)
        recent = pl.when(last_symptom > since - DAY_S).then(last_symptom).otherwise(ordered)
        isolation_ends = recent + hours * 3600
    quarantine_ends = since + (profile.quarantine_days or profile.isolation_days) * DAY_S
    usual = pl.when(kind="isolation").then(isolation_ends).otherwise(quarantine_ends)
    is_entered_later = (last_symptom == since) & (pl.col("last_change") > pl.col("change"))
    after_new_symptoms = pl.when((last_symptom > since) | is_entered_later).then(
        last_symptom + hours * 3600
    )
    term = pl.max_horizontal(pl.coalesce(due, usual), after_new_symptoms, "after_positive")
    last = _last_symptoms(records, clock, profile, on)
    return (
        given.join(last, on="person", how="left", maintain_order="left")
        .join(_after_positives(records, clock, profile, given, on), on="id", how="left")
        .with_columns(due=pl.when(person.is_null()).then(due).otherwise(term))
        .drop("last_symptom", "last_change", "after_positive")
    )


def _after_positives(
    records: Records, clock: ShipClock, profile: Profile, given: pl.DataFrame, on: int
) -> pl.DataFrame:
    """Someone who tests positive in quarantine has an isolation's days to serve from then."""
    past = [kind for kind, makes in profile.cases.positive_tests.items() if makes == "none"]
    positives = samples(records, profile).filter(
        day <= on, ~pl.col("kind").is_in(past).fill_null(False), result="positive"
    )
    taken = pl.col("time").fill_null(_starts(clock, positives["day"] + 1))
    return (
        given.filter(kind="quarantine")
        .join(positives.select("person", taken=taken), on="person")
        .filter(pl.col("taken") >= since)
        .group_by("id")
        .agg(after_positive=pl.min("taken") + profile.isolation_days * DAY_S)
    )


def _last_symptoms(records: Records, clock: ShipClock, profile: Profile, on: int) -> pl.DataFrame:
    """An onset is a symptom too, and the day before a recovery was the last of the illness."""
    listed = listed_cases(records, profile).filter(~pl.col("symptomless").fill_null(False))
    recoveries = records.about(OUTCOMES, profile).filter(outcome="recovered")
    signs = [
        symptom_days(records, profile).select("person", "day", "last_change", time="last_time"),
        listed.select("person", "day", "time"),
        recoveries.select("person", day - 1),
    ]
    known = pl.concat(signs, how="diagonal").filter(day <= on)
    # A symptom with no hour may have lasted until the end of its day.
    times = known.with_columns(pl.col("time").fill_null(_starts(clock, known["day"] + 1)))
    return times.group_by("person").agg(pl.max("last_change"), last_symptom=pl.max("time"))


def _with_ends(records: Records, clock: ShipClock, given: pl.DataFrame) -> pl.DataFrame:
    """A departure that is entered on its own day ends an order at once, and else at midnight.

    On turnaround day it is midnight, so that the old voyage shows its orders as it arrived.
    """
    spells = stays(records).filter(person.is_in(given["person"].implode())).sort("embarked")
    spells = spells.with_columns(back=pl.col("embarked").shift(-1).over("person"))
    left = records.with_entry(spells.drop_nulls("departed")).drop("change")
    left = given.join(left, on="person")
    due_days = pl.Series(clock.days(left["due"].to_numpy()))
    left = left.with_columns(last_return=pl.max_horizontal(due_days, pl.col("departed") + 1))
    left = left.with_columns(
        midnight=_starts(clock, left["departed"] + 1),
        lapses=_starts(clock, left["last_return"] + 1),
    )
    is_at_once = (pl.col("entry_day") == pl.col("departed")) & (pl.col("entered") >= since)
    is_at_once &= ~pl.col("departed").is_in([voyage.start for voyage in voyages(records.ship)[1:]])
    ends = (
        left.filter(
            pl.col("midnight") > since, (pl.col("back") > pl.col("last_return")).fill_null(True)
        )
        .group_by("id")
        .agg(pl.min("lapses"), left=pl.when(is_at_once).then("entered").otherwise("midnight").min())
    )
    return (
        given.join(ends, on="id", how="left")
        .with_columns(
            ended=pl.min_horizontal("released", "left"),
            lapses=pl.min_horizontal("released", "lapses"),
        )
        .drop("left")
    )


def _starts(clock: ShipClock, days: pl.Series) -> pl.Series:
    starts = {each: clock.start_of(each) for each in days.unique()}
    return days.replace_strict(starts, default=None, return_dtype=pl.Int64).cast(pl.Int64)
