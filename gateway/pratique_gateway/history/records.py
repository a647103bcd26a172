"""The standing facts about the people who matter to a question, and about the ship itself."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, Self, TypeVar

import polars as pl

from pratique_core import records
from pratique_gateway.disease.profile import Profile
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, departures, resolved
from pratique_gateway.store.tables import SYMPTOMS, VOYAGES, Table

T = TypeVar("T")

person = pl.col("person")


class Records:
    """Leaves out those who left before a day, so that cost follows who is aboard.

    It shows one moment's facts. Ask for it again after a change.
    """

    def __init__(self, ship: Ship, people: tuple[int, ...] | None, name: Hashable = None) -> None:
        self.ship, self._people, self._name = ship, people, name
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def since(cls, ship: Ship, day: int | None) -> Self:
        """About those who were still there after `day`. None is everyone."""

        def make() -> Any:
            people = None if day is None else tuple(departures.still_there(ship.db, day))
            return cls(ship, people, day)

        return ship.ledger.derive(("records", day), make)

    @classmethod
    def current(cls, ship: Ship, including: Iterable[int | None] = ()) -> Self:
        """About the latest voyage's people, those who are to come, and any others named."""
        return cls.since(ship, ship.ledger[VOYAGES].select(pl.max("day")).item()).plus(including)

    @classmethod
    def of(cls, ship: Ship, people: Iterable[int]) -> Self:
        """About these people alone."""
        return cls(ship, tuple(sorted(set(people))))

    def plus(self, people: Iterable[int | None]) -> Self:
        """With these people too."""
        if self._people is None:
            return self
        others = {who for who in people if who is not None}.difference(self._people)
        return type(self)(self.ship, (*self._people, *sorted(others))) if others else self

    def __getitem__(self, table: Table) -> pl.DataFrame:
        ledger, people = self.ship.ledger, self._people
        if people is None or "person" not in table.schema:
            return ledger[table]
        return self.derive(table, lambda: ledger.kept_of(table, people, self._name))

    def derive(self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._derived:
            self._derived[name] = compute()
        return self._derived[name]

    def about(self, table: Table, profile: Profile) -> pl.DataFrame:
        """The rows that name this disease, or none."""
        return self[table].filter((pl.col("disease") == profile.name).fill_null(True))

    @cached_property
    def codes(self) -> pl.DataFrame:
        return self.ship.ledger.codes(self._people)

    @cached_property
    def symptoms(self) -> pl.DataFrame:
        """Those that the sick bay recorded, and those that wearers reported on their badges."""
        frames = [self[SYMPTOMS].drop("id")]
        for kind, amount in ((records.SYMPTOMS, "symptoms"), (records.TEMPERATURE, "centidegrees")):
            columns = resolved.reports(self.ship.db, kind)
            frames.append(
                pl.DataFrame(dict(zip(("person", "day", "time", amount), columns, strict=True)))
            )
        reports = pl.concat(frames, how="diagonal").with_columns(
            pl.col("symptoms").fill_null(0), person.replace(self.ship.ledger.survivors())
        )
        return reports if self._people is None else reports.filter(person.is_in(self._people))

    def with_entry(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add `entered` and `entry_day`: when each row's `change` was made."""
        times = changes.times(self.ship.db, rows["change"].drop_nulls().unique())
        days = dict(zip(times, self.ship.clock().days(list(times.values())).tolist(), strict=True))
        return rows.with_columns(
            pl.col("change").replace_strict(by, default=None, return_dtype=pl.Int64).alias(name)
            for name, by in (("entered", times), ("entry_day", days))
        )
