"""The ship's records as the arrays that contact inference reads."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.compartments import presence
from pratique_gateway.counts.contacts import contact_days, day_contacts
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.coverage import coverage
from pratique_gateway.decisions import trust
from pratique_gateway.decisions.point_source import PointSource, point_source
from pratique_gateway.disease.symptoms import BITS
from pratique_gateway.forecasting.measures import hazard_factor
from pratique_gateway.history.exposures import departed_cases, port_calls, weighed
from pratique_gateway.history.illnesses import episodes, listed_cases, samples, symptom_days
from pratique_gateway.history.orders import in_force, orders
from pratique_gateway.history.people import People
from pratique_gateway.history.whereabouts import spells_ashore, stays, with_the_ship
from pratique_gateway.store import fleet, grading, imported_contacts
from pratique_gateway.tracing import evidence as arrays
from pratique_gateway.tracing.evidence import MOST_PEOPLE, UNKNOWN, Evidence, number_type
from pratique_gateway.tracing.pools import GROUP_SHARE
from pratique_gateway.tracing.window import Window, share_on_record
from pratique_gateway.watchlist.grading import UNGRADED

GROUPINGS = ("cabin", "work_centre")
# What lies further back only says who is immune.
_HISTORY_DAYS = 120

day, person = pl.col("day"), pl.col("person")


class ShipEvidence:
    """Numbers people and days from 0, and remembers how.

    People who are counted aboard but not listed take the numbers after those on record.
    """

    def __init__(self, counts: Counts) -> None:
        self.counts, self._ship, self._profile = counts, counts.ship, counts.profile
        self._contact_days = contact_days(counts.ship, last=counts.day)
        self._port_calls = port_calls(counts.history.records, counts.profile)
        self._shared = _shared_exposure(counts)
        firsts = [*self._contact_days[:1], *self._port_calls["day"][:1], *self._shared]
        first = min([counts.first_day, *firsts])
        self.origin: int = max(first, counts.day - _HISTORY_DAYS)
        self.days = counts.day - self.origin + 1
        window = Window.over(self._ship.course(self._profile), Evidence(1, self.days))
        self._recent = self.origin + window.origin + window.lead_in
        self._departed = self._departed_cases()
        linked = self._departed.filter("has_contacts")["person"]
        self._records = counts.history.records.plus(linked)
        lately = with_the_ship(counts.history.records, self._recent, counts.day)
        ours = lately.filter(lately.is_in(counts.history.sailed.implode()))
        self.people: NDArray[np.int64] = pl.concat([ours, linked]).unique().sort().to_numpy()
        unlisted = max((counts.population or 0) - len(counts.aboard), 0)
        self.size = max(len(self.people), min(len(self.people) + unlisted, MOST_PEOPLE))
        self._number_of = np.full(self._ship.ledger.last_person() + 1, UNKNOWN, np.int32)
        self._number_of[self.people] = np.arange(len(self.people))
        #: By grouping, and for compartments, the name of each number.
        self.names: dict[str, list[str]] = {}

    def _departed_cases(self) -> pl.DataFrame:
        """Earlier voyages' people would make the solver's work grow with the ship's age.

        So only their cases are kept: in person if they have recorded contacts, and else as a risk
        to everyone who was aboard with them.
        """
        counts = self.counts
        since = self.origin + self.days if counts.voyage_start is None else self._recent
        cases = departed_cases(counts.history, self._profile, since)
        met: set[int] = set()
        for known in (known for known in self._contact_days if len(cases) and known >= since):
            for side in day_contacts(self._ship, known)[:2]:
                met.update(np.intersect1d(side, cases["person"]).tolist())
        return cases.with_columns(has_contacts=person.is_in(list(met)))

    @cached_property
    def _left_behind(self) -> dict[int, float]:
        """By day, the share of those aboard who were infected and have since left."""
        course, transmission = self._ship.course(self._profile), self._profile.transmission
        incubation_days = round(self._profile.timing.incubation.mean_days)
        each = (1 + transmission.unseen_per_confirmed) / (self.counts.population or 1)
        shares: dict[int, float] = defaultdict(float)
        for onset, left in self._departed.filter(~pl.col("has_contacts"))["day", "departed"].rows():
            for date, chance in enumerate(course.still_infected, onset - incubation_days):
                if date <= left:
                    shares[date] += each * chance
        return shares

    @property
    def _episodes(self) -> pl.DataFrame:
        return episodes(self._records, self._profile, self.counts.history.voyage)

    @cached_property
    def codes(self) -> dict[int, str]:
        return People.of(self._records).codes

    @cached_property
    def proven(self) -> NDArray[np.bool_]:
        """By number, whether their latest episode is of the class `confirmed`."""
        cases = self._episodes.filter((day <= self.counts.day).fill_null(True))
        latest = cases.unique("person", keep="last").filter(classification="confirmed")
        return np.isin(self.people, latest["person"])

    def number(self, who: int) -> int:
        return int(self._number_of[who])

    def outside_risk(self, day_number: int) -> str:
        """What it was on that day, in words."""
        if (date := self.origin + day_number) in self._shared:
            return "the shared exposure"
        was_in_port = date in self._port_calls["day"]
        return "ashore" if was_in_port else "aboard with an earlier voyage's cases"

    @cached_property
    def evidence(self) -> Evidence:
        recent = self._recent
        contacts = self._contacts(recent)
        return Evidence(
            people=self.size,
            days=self.days,
            contacts=contacts,
            tests=self._tests(),
            reports=self._reports(),
            cases=self._cases(),
            stays=self._stays(recent),
            outside=self._outside(),
            confined=self._confined(),
            groups=self._groups(),
            aboard=self._aboard,
            coverage=self._coverage(recent, contacts),
            reliability=self._reliability(),
            susceptibility=self._susceptibility(),
            immune=self._immune(),
            measures=np.array([hazard_factor(self._profile, names) for names in self._measures]),
        )

    @cached_property
    def measures_since(self) -> dict[str, int]:
        """For each measure in force, the day since which it has been without a break."""
        return {
            name: max(
                (n + 1 for n, names in enumerate(self._measures) if name not in names), default=0
            )
            for name in self._measures[-1]
        }

    @cached_property
    def _measures(self) -> list[list[str]]:
        """By day, those in force as it ended."""
        given, clock = self.counts.history.orders.filter(person.is_null()), self._ship.clock()
        if given.is_empty():
            return [[]] * self.days
        ends = (clock.start_of(self.origin + n + 1) - 1 for n in range(self.days))
        kinds = (set(given.filter(in_force(time))["kind"]) for time in ends)
        return [[name for name in self._profile.measures if name in found] for found in kinds]

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Those about our people and days, in our numbers."""
        rows = rows.with_columns(person=self._number_of[rows["person"].to_numpy()]).filter(
            person >= 0
        )
        if "day" not in rows.columns:
            return rows
        return rows.with_columns(day - self.origin).filter(day.is_between(0, self.days - 1))

    def _contacts(self, first: int) -> arrays.Contacts:
        """The columns grow in place: joining a month of days would hold them all twice."""
        narrow = number_type(self.size)
        types: list[DTypeLike] = [np.int16, narrow, narrow, np.float32]
        columns = [bytearray() for _ in types]
        for known in (known for known in self._contact_days if known >= first):
            *people, seconds = day_contacts(self._ship, known)
            a, b = (self._number_of[side] for side in people)
            found: list[NDArray[Any]] = [np.full(len(a), known - self.origin), a, b, seconds / 60]
            for column, values, dtype in zip(columns, found, types, strict=True):
                column.extend(values[(a >= 0) & (b >= 0)].astype(dtype).data)
        return arrays.Contacts(*(np.frombuffer(c, t) for c, t in zip(columns, types, strict=True)))

    def _tests(self) -> arrays.Results:
        kinds = list(self._profile.tests)
        rows = (
            weighed(self._records, samples(self._records, self._profile))
            .with_columns(pl.col("kind").fill_null(kinds[0] if kinds else ""))
            .filter(pl.col("kind").is_in(kinds), pl.col("result") != "inconclusive")
        )
        rows = self._numbered(rows).with_columns(positive=pl.col("result") == "positive")
        found = _columns(rows, "person", "day", "positive", "weight")
        return arrays.Results(kind=np.array(rows["kind"].to_list(), dtype=str), **found)

    def _reports(self) -> arrays.Reports:
        graded = (
            weighed(self._records, self._records.symptoms.drop_nulls("change"))
            .group_by("person", "day")
            .agg(pl.max("weight"))
        )
        rows = (
            symptom_days(self._records, self._profile)
            .join(graded, on=["person", "day"], how="left")
            .with_columns(
                pl.col("weight").fill_null(1), fever=pl.col("symptoms") & BITS["fever"] > 0
            )
            .sort("person", "day")
        )
        return arrays.Reports(**_columns(self._numbered(rows), "person", "day", "fever", "weight"))

    def _cases(self) -> arrays.Cases:
        """Those that rest on the officer's word. Where a test made the case, the test speaks.

        One with no date was known by the day on which it was entered. One who has had symptoms
        since the onset, or is in a bed, is known to have been ill until then.
        """
        cases = self._records.with_entry(self._episodes).filter(
            "counted", pl.col("classification") != "suspected"
        )
        positives = samples(self._records, self._profile).filter(result="positive")
        cases = cases.join(self._last_seen_ill(cases), on=["person", "day"], how="left")
        by_test = (
            cases.filter(pl.col("seen").is_null())
            .join(positives, on="person", suffix="_test")
            .filter(
                (pl.col("day_test") - day).is_between(0, self._profile.case_days),
                pl.col("kind")
                .is_in(list(self._profile.tests))
                .fill_null(bool(self._profile.tests)),
            )
        )
        listed = weighed(self._records, listed_cases(self._records, self._profile))
        weights = listed.group_by("person").agg(pl.max("weight"))
        tested_only = by_test.join(weights, on="person", how="anti")
        rows = (
            cases.join(tested_only, on=["person", "day"], how="anti")
            .join(weights, on="person", how="left")
            .with_columns(
                pl.col("weight").fill_null(1),
                day=pl.coalesce("seen", "day", "entry_day"),
                onset=(day - self.origin).fill_null(UNKNOWN),
            )
        )
        return arrays.Cases(**_columns(self._numbered(rows), "person", "day", "onset", "weight"))

    def _last_seen_ill(self, cases: pl.DataFrame) -> pl.DataFrame:
        today, seen = self.counts.day, pl.col("seen")
        spells = cases.select("person", "day", seen="first").explode("seen")
        felt = symptom_days(self._records, self._profile).select("person", seen="day")
        in_bed = self.counts.episodes.filter("has_bed", "is_current")
        days = [
            spells.join(felt, on=["person", "seen"], how="semi"),
            in_bed.select("person", "day", seen=pl.lit(today, pl.Int64)),
        ]
        later = pl.concat(days).filter(seen > day, seen <= today)
        return later.group_by("person", "day").agg(seen.max())

    def _stays(self, first: int) -> arrays.Stays:
        found = presence(self._ship, first, self.counts.day)
        names, numbers = np.unique(found.compartment, return_inverse=True)
        self.names["compartment"] = names.tolist()
        people = self._number_of[found.person]
        return arrays.Stays(people, numbers, found.day - self.origin, found.minutes).rows(
            people >= 0
        )

    def _outside(self) -> arrays.OutsideRisks:
        """A day ashore is a day among people of whom that share are infected."""
        course, parts = self._ship.course(self._profile), []
        daily = self._profile.transmission.reproduction_number / course.still_infected.sum()
        risks = list(self._shared.items())
        for date, share in self._left_behind.items():  # they were in nobody's cabin or work centre
            risks.append((date, -np.expm1(-daily * share * (1 - GROUP_SHARE))))
        for word in self._port_calls.rows(named=True):
            hazard = daily * word["prevalence"] * trust.weight(word["grade"])
            risks.append((word["day"], -np.expm1(-hazard) * word["ashore"]))
        for date, chance in risks:
            if 0 <= (when := date - self.origin) < self.days:
                people = np.flatnonzero(self._aboard[:, when])
                ones = np.ones(len(people), int)
                parts.append(arrays.OutsideRisks(people, ones * when, ones * chance))
        return arrays.OutsideRisks.joined(parts)

    def _confined(self) -> arrays.Spans:
        """Whatever the disease that it was ordered for."""
        given = self._numbered(orders(self._records, self.counts.day).drop_nulls("person"))
        clock = self._ship.clock()
        end = clock.start_of(self.counts.day + 1)
        # A forecast takes an order that stands to run its term.
        term = pl.when(in_force(end - 1)).then(pl.col("due").clip(end))
        given = given.with_columns(ended=pl.coalesce(term, "ended", end))
        # A day counts as confined if the order stood at its noon.
        first, last = (clock.days(given[c].to_numpy() + DAY_S // 2) for c in ("since", "ended"))
        return arrays.Spans(given["person"].to_numpy(), first - self.origin, last - 1 - self.origin)

    def _groups(self) -> dict[str, NDArray[np.int64]]:
        groups = {}
        for field in GROUPINGS:
            rows = self._numbered(
                People.of(self._records).field(field, self.counts.day)
            ).drop_nulls()
            if len(rows):
                keys = rows["value"].str.to_lowercase().to_numpy().astype(str)
                _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
                self.names[field] = rows["value"].gather(first).to_list()
                groups[field] = np.full(self.size, UNKNOWN)
                groups[field][rows["person"].to_numpy()] = numbers
        return groups

    @cached_property
    def _aboard(self) -> NDArray[np.bool_]:
        """By person and day. Today leaves out those who belong to another voyage."""
        aboard = self._days_of(stays(self._records), "embarked", "departed")
        aboard &= ~self._days_of(spells_ashore(self._records), "first", "last")
        aboard[: len(self.people), -1] = np.isin(self.people, self.counts.history.aboard)
        aboard[len(self.people) :] = True
        return aboard

    def _days_of(self, spells: pl.DataFrame, begins: str, ends: str) -> NDArray[np.bool_]:
        spells = self._numbered(spells)
        first = (spells[begins] - self.origin).fill_null(0).clip(0, self.days).to_numpy()
        after = (spells[ends] - self.origin + 1).fill_null(self.days).clip(0, self.days).to_numpy()
        steps, people = np.zeros((self.size, self.days + 1), np.int8), spells["person"].to_numpy()
        np.add.at(steps, (people, first), 1)
        np.add.at(steps, (people, after), -1)
        return steps.cumsum(axis=1, dtype=np.int8)[:, :-1] > 0

    def _coverage(self, first: int, contacts: arrays.Contacts) -> NDArray[np.float32]:
        """As badges report it. A file does not say, so there any contact covers its day."""
        shares = np.zeros((self.size, self.days), np.float32)
        found = coverage(self._ship, first, self.counts.day)
        people = self._number_of[found.person]
        known = people >= 0
        np.maximum.at(shares, (people[known], found.day[known] - self.origin), found.share[known])
        imported = set(imported_contacts.days(self._ship.db))
        usual = self._profile.transmission.contact_minutes
        starts = np.searchsorted(contacts.day, np.arange(self.days + 1, dtype=np.int16))
        for nth, rows in enumerate(pairwise(starts)):
            met = contacts.rows(slice(*rows))
            minutes = np.bincount(np.append(met.a, met.b), np.tile(met.minutes, 2), self.size)
            shares[:, nth] = share_on_record(shares[:, nth], minutes, usual)
            if self.origin + nth in imported:
                shares[minutes > 0, nth] = 1
        return shares

    def _reliability(self) -> NDArray[np.float64]:
        """By the badge that each wears as the day ends. One with no grade is taken at its word."""
        db, weights = self._ship.db, np.ones(self.size)
        time = self._ship.clock().start_of(self.counts.day + 1) - 1
        survivors = self._ship.ledger.survivors()
        grades = {b: grade for b, grade in grading.grades(db).items() if grade.letter != UNGRADED}
        for badge, grade in grades.items():
            wearer = fleet.holder(db, badge, time).person
            if wearer is not None and (number := self.number(survivors.get(wearer, wearer))) >= 0:
                weights[number] = trust.RELIABILITY[grade.letter][1]
        return weights

    def _susceptibility(self) -> NDArray[np.float64]:
        vaccinated = People.of(self._records).having("vaccinated", self.counts.day)
        numbers = self._number_of[vaccinated.to_numpy()]
        factors = np.ones(self.size)
        factors[numbers[numbers >= 0]] = 1 - self._profile.vaccine_efficacy
        return factors

    def _immune(self) -> NDArray[np.float64]:
        old = self.counts.episodes.filter("counted", day < self.origin).select(
            "person", began="day"
        )
        old, immune = self._numbered(old), np.zeros(self.size)
        waned = np.exp((old["began"].to_numpy() - self.counts.day) / self._profile.immunity_days)
        np.maximum.at(immune, old["person"].to_numpy(), waned)
        return immune


def _shared_exposure(counts: Counts) -> dict[int, float]:
    """By day, everyone's chance of having caught it from one meal or tank, where it looks so.

    Without it a burst could only be explained by a contagion that would go on to take the ship.
    """
    found = point_source(counts.ship.course(counts.profile), counts.new_by_day)
    if not (isinstance(found, PointSource) and found.likely and counts.population):
        return {}
    symptoms, likeliest = counts.profile.symptoms, counts.first_day + found.exposure_day
    share = found.cases / (symptoms.symptomatic_share * symptoms.reported_share) / counts.population
    days = (likeliest - 1, likeliest)  # an incubation of hours may or may not cross midnight
    return dict.fromkeys(days, min(share, 1) / len(days))


def _columns(rows: pl.DataFrame, *names: str) -> dict[str, Any]:
    return {name: rows[name].to_numpy() for name in names}
