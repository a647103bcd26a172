"""The ship on one day of one voyage."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.disease.profile import Profile
from pratique_gateway.errors import InputError
from pratique_gateway.history import illnesses, orders, whereabouts
from pratique_gateway.history.days import today
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import Voyage, voyage_called, voyage_on
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import (
    COUNTS,
    ILLNESSES,
    NIL_RETURNS,
    OUTCOMES,
    OVERRIDES,
    SYMPTOMS,
    TESTS,
)
from pratique_gateway.words import choose, plain

ABOARD = "aboard"

day, person = pl.col("day"), pl.col("person")


class History:
    """Who was aboard, who was ill and what had been ordered. No figure works that out for itself.

    It holds this voyage's people, with their earlier illnesses. Ask `of` again after a change.
    """

    def __init__(self, ship: Ship, on: int, voyage: Voyage) -> None:
        self.ship, self.day, self.voyage = ship, on, voyage
        self.records = Records.since(ship, voyage.start)
        self.people = People.of(self.records)

    @classmethod
    def of(cls, ship: Ship, on: int, voyage: Voyage | None = None) -> Self:
        """On turnaround day it is of the new voyage, unless the old one is named."""
        chosen = voyage or voyage_on(ship, on)
        return ship.ledger.derive(("history", on, chosen), lambda: cls(ship, on, chosen))

    @classmethod
    def at(cls, ship: Ship, now: int) -> Self:
        return cls.of(ship, today(ship, now))

    @classmethod
    def of_voyage(cls, ship: Ship, name: str | None, now: int) -> Self:
        """As the named voyage ended. With no name, or one that is under way, as it stands."""
        voyage = voyage_called(ship, name) if name else None
        return cls.of(ship, voyage.end, voyage) if voyage and voyage.end else cls.at(ship, now)

    def time(self, now: int) -> int:
        """Now, or the end of the day if that is past."""
        return min(now, self.ship.clock().end_of(self.day))

    @cached_property
    def whereabouts(self) -> pl.DataFrame:
        return whereabouts.whereabouts(self.records, self.voyage, self.day)

    @cached_property
    def sailed(self) -> pl.Series:
        """Everyone who has been on the voyage so far."""
        return self.whereabouts["person"]

    @cached_property
    def aboard(self) -> pl.Series:
        return self.whereabouts.filter("aboard")["person"]

    @cached_property
    def ashore(self) -> pl.Series:
        return self.whereabouts.drop_nulls("place")["person"]

    @cached_property
    def company(self) -> pl.Series:
        """Those aboard, and those ashore who are still the ship's."""
        return pl.concat([self.aboard, self.ashore]).sort()

    @cached_property
    def _beds(self) -> pl.DataFrame:
        return illnesses.beds(self.records, self.day)

    @cached_property
    def in_bed(self) -> pl.Series:
        """Those who are admitted, wherever they are."""
        return self._beds["person"].unique()

    def episodes(self, profile: Profile) -> pl.DataFrame:
        """Of this voyage's people, whenever they began.

        Each is `on_voyage` or earlier, and `is_current` only while its person is the ship's.
        """

        def find() -> pl.DataFrame:
            found = illnesses.episodes_on(self.records, profile, self.voyage, self.day, self._beds)
            return self._placed(self._of_the_company(found))

        return self.records.derive(("placed", profile.name, self.day, self.voyage), find)

    @cached_property
    def other_illnesses(self) -> pl.DataFrame:
        """As `episodes`, for the signs of illness that no watched disease explains."""
        found = illnesses.other_illnesses(self.records, self.voyage, self.day, self.in_bed)
        return self._placed(self._of_the_company(found))

    @cached_property
    def current_cases(self) -> pl.Series:
        """Of any watched disease."""
        found = pl.concat(map(self.episodes, self.ship.profiles.values()))
        return found.filter("counted", "is_current")["person"].unique()

    @cached_property
    def illnesses(self) -> pl.DataFrame:
        """Of every disease or of none: `person`, `on_voyage` and `is_current`."""
        found = (self.other_illnesses, *map(self.episodes, self.ship.profiles.values()))
        return pl.concat(rows.select("person", "on_voyage", "is_current") for rows in found)

    @cached_property
    def ill_aboard(self) -> pl.Series:
        """With anything. On turnaround day, also those whose illness the next voyage counts."""
        views = {self, self.of(self.ship, self.day)}
        current = pl.concat(view.illnesses.filter("is_current")["person"] for view in views)
        return self.aboard.filter(self.aboard.is_in(current.implode()))

    @cached_property
    def ill_on_voyage(self) -> pl.Series:
        """Those who fell ill on it, or have been ill on it with something that began before."""
        start, ill = (
            self.voyage.start,
            self.illnesses.filter(pl.col("on_voyage") | pl.col("is_current")),
        )
        if start is not None:
            ill = pl.concat(
                [ill, self.of(self.ship, start, self.voyage).illnesses.filter("is_current")]
            )
        lingered = (self.episodes(p).filter("lingered") for p in self.ship.profiles.values())
        return pl.concat(rows["person"] for rows in (ill, *lingered)).unique()

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        """This voyage's, of any illness."""
        return self.on_voyage(self.records[OUTCOMES])

    def tests(self, profile: Profile) -> pl.DataFrame:
        """Of this voyage's people, whenever they were taken."""
        return illnesses.samples(self.records, profile).filter(person.is_in(self.sailed.implode()))

    def head_counts(self, profile: Profile) -> pl.DataFrame:
        """Of every day and voyage."""
        return self.records.about(COUNTS, profile)

    def last_report_day(self, profile: Profile) -> int | None:
        """As `reported_days`, the last so far, even if it was about people who have left."""
        days = self.reported_days(profile)
        known = [*days.filter(days <= self.day)[-1:]]
        if self.voyage.start is not None and not (known and known[0] >= self.voyage.start):
            ledger = self.ship.ledger
            known += [
                ledger.greatest(table, "day", self.day, profile.name)
                for table in (ILLNESSES, TESTS)
            ]
            known.append(ledger.greatest(SYMPTOMS, "day", self.day))
        return max(filter(None, known), default=None)

    def chosen(self, where: Mapping[str, str]) -> pl.Series:
        """Of the company, those who have all these values. The column `place` is where they are."""
        ours = self.company
        for column, wanted in where.items():
            if plain(column) == "place" and column not in self.people.details(self.day).columns:
                places = self.whereabouts.with_columns(pl.col("place").fill_null(ABOARD))
                place = choose(wanted, [ABOARD, *places["place"].unique().sort()], "place")
                matching = places.filter(place=place)
            else:
                matching = self.people.matching(column, wanted, self.day)
            ours = ours.filter(ours.is_in(matching["person"].implode()))
        if ours.is_empty():
            raise InputError(f"Nobody like that is with the ship on {to_date(self.day)}.")
        return ours

    def reported_days(self, profile: Profile) -> pl.Series:
        """Each day about which the sick bay or a wearer has said something, in order."""

        def find() -> pl.Series:
            tables = (ILLNESSES, TESTS, OUTCOMES, OVERRIDES, COUNTS)
            frames = [self.records.about(table, profile) for table in tables]
            frames += [self.records.symptoms, self.records[NIL_RETURNS]]
            return pl.concat(frame["day"] for frame in frames).drop_nulls().unique().sort()

        return self.records.derive(("reported days", profile.name), find)

    @property
    def orders(self) -> pl.DataFrame:
        """For the ship and for this voyage's people, the soonest due first."""
        is_ours = person.is_in(self.sailed.implode()).fill_null(True)
        return orders.orders(self.records, self.day).filter(is_ours)

    @property
    def voyage_orders(self) -> pl.DataFrame:
        """Those that were in force at any time on the voyage so far."""
        clock, start = self.ship.clock(), self.voyage.start
        began = pl.lit(None if start is None else clock.start_of(start))
        return self.orders.filter(
            pl.col("since") <= clock.end_of(self.day),
            (pl.col("ended") > began).fill_null(True),
        )

    def standing_orders(self, time: int) -> pl.DataFrame:
        is_ours = person.is_in(self.company.implode()).fill_null(True)
        return self.orders.filter(orders.in_force(time), is_ours)

    def measures(self, profile: Profile, time: int) -> list[str]:
        """Those in force. Each protects against every disease that knows it."""
        kinds = self.orders.filter(orders.in_force(time), person.is_null())["kind"]
        return [name for name in profile.measures if name in kinds]

    def on_voyage(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Of rows with a `person`, a `day` and a `change`, those of this voyage so far."""
        return self._placed(rows).filter("on_voyage").drop("on_voyage")

    def _of_the_company(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Someone still counts as aboard on the day of their death, but is no longer ill."""
        dead = whereabouts.exits(self.records).filter(day=self.day, outcome="died")["person"]
        is_there = person.is_in(self.company.implode()) & ~person.is_in(dead.implode())
        return rows.with_columns(pl.col("is_current") & is_there)

    def _placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows about this voyage's people that are not a later voyage's, with `on_voyage`.

        An illness brought aboard belongs to the voyage that it joins. What happens on turnaround
        day belongs to the old voyage for those who leave, and to the new one for the rest. A row
        with no date belongs to the voyage on which it was entered, or to its person's last.
        """
        voyage, change = self.voyage, pl.col("change")
        rows = rows.filter(person.is_in(self.sailed.implode()))
        when = pl.coalesce("boarded", day) if "boarded" in rows.columns else day
        is_earlier, is_later = pl.lit(False), pl.lit(False)
        if voyage.start is not None:
            is_earlier = (when < voyage.start) | (
                (when == voyage.start) & ~self._sails_on(voyage.start)
            )
            is_earlier = is_earlier.fill_null(change < voyage.started_by)
        if voyage.end is not None:
            goes_on = self._sails_on(voyage.end)
            is_later = (when > voyage.end) | ((when == voyage.end) & goes_on)
            is_later = is_later.fill_null((change >= voyage.ended_by) & goes_on)
        has_happened = day <= self.day
        if rows["day"].has_nulls():
            has_happened = has_happened.fill_null(self._counts_undated())
        return rows.filter(~is_later).with_columns(on_voyage=~is_earlier & has_happened)

    def _sails_on(self, turnaround: int) -> pl.Expr:
        stays = whereabouts.stays(self.records).filter(
            whereabouts.overlaps(turnaround, turnaround), ~whereabouts.leaves_on(turnaround)
        )
        return person.is_in(stays["person"].implode())

    def _counts_undated(self) -> bool:
        """Only once all the voyage's days that such a row could fall on are past."""
        days = pl.concat(map(self.reported_days, self.ship.profiles.values()))
        last = days.filter(days <= (self.voyage.end or whereabouts.FOREVER)).max()
        return last is None or self.day >= int(last)  # type: ignore[arg-type]
