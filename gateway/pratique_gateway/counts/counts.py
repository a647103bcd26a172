"""The counted figures of one disease on one day, and the days that led up to it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pratique_gateway.decisions.warning import WEEK
from pratique_gateway.disease.profile import Profile
from pratique_gateway.history.history import History
from pratique_gateway.history.people import lists_everyone
from pratique_gateway.history.whereabouts import stated_populations
from pratique_gateway.vocabulary.roles import ROLES, group_key
from pratique_gateway.words import choose, plain

#: What `--by` and `--where` call the groups of daily head counts.
GROUP = "group"
_FIELDS = ("new", "active", "tested", "positive", "deaths")
_LONGEST_SERIES_DAYS = 3660

day, person, value = pl.col("day"), pl.col("person"), pl.col("value")


class Counts:
    """Cases are dated by onset, so a late result changes the days that it is about.

    Where a day has both listed cases and a head count, the larger stands: they overlap.
    """

    def __init__(
        self, history: History, profile: Profile, where: Mapping[str, str] | None = None
    ) -> None:
        self.history, self.profile, self.where = history, profile, where or {}
        self.ship, self.day, self.people = history.ship, history.day, history.people
        self.voyage_start, end = history.voyage.start, history.voyage.end
        self._heads = history.head_counts(profile).filter(day <= self.day, day.ne_missing(end))
        self.stated_populations = stated_populations(self.ship, self.day - (self.day == end))
        self.members = self.people.ids["person"]
        self._is_part = False
        for column, wanted in self.where.items():
            self._narrow(column, wanted)
            self._is_part = True

    def _narrow(self, column: str, wanted: str) -> None:
        if self.is_by_head_count(column):
            alike = (g for g in self.head_groups if group_key(g) == group_key(wanted))
            group = next(alike, None) or choose(wanted, self.head_groups, GROUP)
            self._heads = self._heads.filter(grouping=group)
            self._keep_population_of(group)
            roles = self.people.field("role", self.day)
            self._keep_members(roles.filter(value=group_key(group)))
            return
        self._keep_members(self.people.matching(column, wanted, self.day))
        self._keep_population_of(wanted.strip())
        self._heads = self._heads.clear()

    def _keep_members(self, chosen: pl.DataFrame) -> None:
        self.members = self.members.filter(self.members.is_in(chosen["person"].implode()))

    def _keep_population_of(self, group: str) -> None:
        """A part of a part has no stated population."""
        stated = self.stated_populations if len(self.where) == 1 else {}
        self.stated_populations = {
            name: n for name, n in stated.items() if name and group_key(name) == group_key(group)
        }

    def is_by_head_count(self, column: str) -> bool:
        if plain(column) == "role":
            return sorted(map(group_key, self.head_groups)) == list(ROLES)
        return plain(column) == GROUP and bool(self.head_groups)

    @cached_property
    def head_groups(self) -> list[str]:
        groups = self.history.head_counts(self.profile)["grouping"]
        return groups.drop_nulls().unique().sort().to_list()

    def among_members(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(person.is_in(self.members.implode())) if self._is_part else rows

    def _members_of(self, people: pl.Series) -> pl.Series:
        return self.among_members(people.to_frame())["person"]

    @cached_property
    def episodes(self) -> pl.DataFrame:
        """Of every class, and earlier voyages' too."""
        return self.among_members(self.history.episodes(self.profile))

    @cached_property
    def cases(self) -> pl.DataFrame:
        """The episodes that count, on this voyage so far."""
        return self.episodes.filter("counted", "on_voyage")

    @cached_property
    def tests(self) -> pl.DataFrame:
        return self.among_members(self.history.tests(self.profile))

    @cached_property
    def aboard(self) -> pl.Series:
        return self._members_of(self.history.aboard)

    @cached_property
    def ashore(self) -> pl.Series:
        return self._members_of(self.history.ashore)

    @cached_property
    def sailed(self) -> pl.Series:
        return self._members_of(self.history.sailed)

    @cached_property
    def is_listed(self) -> bool:
        return lists_everyone(self.ship) and not (self._is_part and self.members.is_empty())

    @cached_property
    def stated_population(self) -> int | None:
        return self.stated_populations.get(None) or sum(self.stated_populations.values()) or None

    @property
    def population(self) -> int | None:
        """Aboard."""
        if self.is_listed:
            return len(self.aboard)
        away = len(self.sailed) - len(self.aboard)
        return None if self.stated_population is None else max(self.stated_population - away, 0)

    @property
    def company(self) -> int | None:
        """Aboard, or ashore and still the ship's. New cases come from among these."""
        return None if self.population is None else self.population + len(self.ashore)

    @property
    def voyage_population(self) -> int | None:
        return len(self.sailed) if self.is_listed else self.stated_population

    @cached_property
    def first_day(self) -> int:
        starts = [] if self.voyage_start is None else [self.voyage_start]
        first = min([*self.history.reported_days(self.profile)[:1], *starts, self.day])
        return max(first, self.day - _LONGEST_SERIES_DAYS)

    @cached_property
    def heads(self) -> pl.DataFrame:
        """The head counts by day, summed over groups. With only tests, a positive is a new case.

        One that is for a longer period has its `days`, as far as they have passed.
        """
        whole = pl.col("grouping").is_null()
        totals = self._heads.group_by("day").agg(
            *(
                pl.coalesce(count.filter(whole).max(), pl.when(count.count() > 0).then(count.sum()))
                for count in map(pl.col, _FIELDS)
            ),
            period=pl.col("days").max().fill_null(1),
        )
        totals = totals.with_columns(days=pl.min_horizontal("period", self.day - day + 1))
        return totals if totals["new"].count() else totals.with_columns(new="positive")

    @cached_property
    def voyage_heads(self) -> pl.DataFrame:
        return self.heads.filter((day >= pl.lit(self.voyage_start)).fill_null(True))

    def by_day(self, days: pl.Series, counts: pl.Series | None = None) -> NDArray[np.float64]:
        index = days.to_numpy() - self.first_day
        weights = np.ones(len(days)) if counts is None else counts.to_numpy()
        kept = (index >= 0) & (index <= self.day - self.first_day)
        return np.bincount(index[kept], weights[kept], self.day - self.first_day + 1).astype(float)

    @cached_property
    def _listed_by_day(self) -> NDArray[np.float64]:
        return self.by_day(self.episodes.filter("counted")["day"].drop_nulls())

    @cached_property
    def new_by_day(self) -> NDArray[np.float64]:
        """From `first_day` on, before this voyage too. NaN where a head count was missed.

        What a week's count has beyond the listed cases is spread evenly over its days.
        """
        listed = self._listed_by_day
        if self.heads.is_empty():
            return listed
        new = listed.copy() if listed.any() else np.full_like(listed, np.nan)
        reported = self.heads.filter(day >= self.first_day).drop_nulls("new").sort("day")
        for first, days, count in reported.select(day - self.first_day, "days", "new").rows():
            span = slice(first, first + days)
            unlisted = max(count - listed[span].sum(), 0)
            new[span] = listed[span] + np.diff(np.linspace(0, unlisted, days + 1).round())
        return new

    @cached_property
    def fell_ill_by_day(self) -> NDArray[np.float64]:
        """The best guess at `new_by_day` with no gaps, for the warning.

        A case with no date is put on the day on which it was entered. Where only the sick list
        was counted, its rise is new cases.
        """
        if np.isnan(self.new_by_day).all():
            active = self.heads.drop_nulls("active").sort("day")
            rise = active["active"].diff().fill_null(active["active"]).clip(0)
            return self.by_day(active["day"], rise)
        undated = self.history.records.with_entry(self.cases.filter(day.is_null()))
        return np.nan_to_num(self.new_by_day) + self.by_day(undated["entry_day"])

    @cached_property
    def anyone_fell_ill_this_week(self) -> bool:
        """Suspected cases count too."""
        onsets = self.episodes.filter("was_ill", day.is_between(self.day - WEEK + 1, self.day))
        return bool(self.fell_ill_by_day[-WEEK:].any() or len(onsets))

    @cached_property
    def imported_by_day(self) -> NDArray[np.float64]:
        return self.by_day(self.episodes.filter("counted", "imported")["day"].drop_nulls())

    @property
    def voyage_days(self) -> slice:
        """The part of the daily series that lies in this voyage."""
        return slice(
            0 if self.voyage_start is None else max(self.voyage_start - self.first_day, 0), None
        )

    @cached_property
    def _unlisted_by_day(self) -> NDArray[np.float64]:
        return np.nan_to_num(self.new_by_day - self._listed_by_day)

    @property
    def is_daily(self) -> bool:
        """Whether the day has a figure of its own, and not a share of a week's."""
        return self.heads.filter(pl.col("period") > 1, day + pl.col("days") > self.day).is_empty()

    @property
    def new_cases(self) -> int | None:
        is_known = self.is_daily and not np.isnan(self.new_by_day[-1])
        return int(self.new_by_day[-1]) if is_known else None

    @property
    def total_cases(self) -> int | None:
        if np.isnan(self.new_by_day).all() and self.cases.is_empty():
            return None
        return len(self.cases) + int(self._unlisted_by_day[self.voyage_days].sum())

    @property
    def people_ill(self) -> int | None:
        """As `total_cases`, but someone who fell ill twice counts once."""
        repeats = len(self.cases) - self.cases["person"].n_unique()
        return None if self.total_cases is None else self.total_cases - repeats

    @property
    def only_counted(self) -> int:
        """The voyage's cases who are on no list. Of a sick list that was only counted, its peak."""
        if self.total_cases is not None:
            return self.total_cases - len(self.cases)
        return self.voyage_heads.select(pl.max("active")).item() or 0

    @property
    def fewest_ill(self) -> int:
        return self.cases["person"].n_unique() + self.only_counted

    @cached_property
    def reportable(self) -> pl.Series:
        """Who counts towards a reporting line: suspected cases too, but not a test by itself."""
        return self.episodes.filter("on_voyage", "was_ill")["person"].unique()

    @cached_property
    def _current(self) -> pl.DataFrame:
        return self.episodes.filter("counted", "is_current").unique("person")

    @cached_property
    def current(self) -> pl.DataFrame:
        """The listed cases who are aboard and not yet over it, from whichever voyage."""
        return self._current.filter(person.is_in(self.aboard.implode()))

    @property
    def active_cases_ashore(self) -> int:
        return len(self._current) - len(self.current)

    @property
    def active_cases(self) -> int | None:
        """Aboard."""
        counted = self.heads.filter(day + pl.col("days") > self.day)["active"].drop_nulls()
        if len(counted):
            return max([*counted, len(self.current)])
        if self.total_cases is None or not self.is_daily:
            return None
        lately = self._unlisted_by_day[-self.profile.case_days :]
        if np.isnan(self.new_by_day[-self.profile.case_days :]).all() and self.current.is_empty():
            return None
        return len(self.current) + int(lately.sum())

    @property
    def at_risk(self) -> int | None:
        """Of the `company`, those who are not in an episode that began before today."""
        if self.company is None or self.total_cases is None:
            return None
        days = self.profile.episode_days
        earlier = self.episodes.filter("counted", day < self.day, day > self.day - days)
        immune = self.history.company.is_in(earlier["person"].implode()).sum()
        return max(self.company - int(immune + self._unlisted_by_day[-days:-1].sum()), 0)

    @property
    def listed_deaths(self) -> pl.DataFrame:
        return self.cases.filter("died", (pl.col("death_day") <= self.day).fill_null(True))

    @property
    def deaths(self) -> int | None:
        """None where there are cases that were only counted, and nothing says how they ended."""
        counted, listed = self.voyage_heads["deaths"].drop_nulls(), len(self.listed_deaths)
        if len(counted):
            return max(int(counted.sum()), listed)
        return listed or (None if self.only_counted else 0)
