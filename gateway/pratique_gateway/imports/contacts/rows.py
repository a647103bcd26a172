"""A contact file's rows as numbers, dealt into the ship's days. A batch of text is soon let go."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pratique_gateway.clock import DAY_S, to_day
from pratique_gateway.errors import InputError
from pratique_gateway.files.contacts import FIELDS, Shape, clock_step, headings_for
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.tables import Table
from pratique_gateway.imports.contacts.slots import SOCIOPATTERNS_S, Slots
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.ids import read_codes
from pratique_gateway.nodes.spells import UNTIMED
from pratique_gateway.nodes.timeline import Integers

MAX_BYTES = 1_000_000_000
READING_SHARE = 0.8  # of the progress bar
_LONGEST_DAYS = 7
_MAY_HAVE_A_CLOCK = ({"duration"}, {"day", "duration"}, {"day", "time"})
_ERA_S = 2**31  # as much of a time as `start` holds

# `a` and `b` are places in the file's list of codes. `rest` is a hash of the columns not read.
ROW = np.dtype(
    [("row", "i4"), ("a", "i4"), ("b", "i4"), ("start", "i4"), ("seconds", "i4"), ("rest", "u2")]
)
Rows = NDArray[np.void]

seconds, time = pl.col("seconds"), pl.col("time")


class ContactRows:
    """Reads the whole file. A row that is too far to count stays, with no seconds, so that it
    withdraws what a wider `--within` once made of it."""

    def __init__(self, job: Job) -> None:
        self._job, self._clock = job, job.dates.clock
        self._start_of = cache(self._clock.start_of)
        self.codes = pl.Series("code", dtype=pl.String)
        self._ids = pl.Enum(self.codes)
        self._slots = Slots()
        self._waiting: list[tuple[Rows, int]] = []
        #: With `--over`, everything is under its first day.
        self.days: dict[int, list[Rows]] = defaultdict(list)
        self.last_row = 0
        with _open(job) as (table, found):
            sheets = table.batches(lambda share: job.progress(share * READING_SHARE))
            first = list(islice(sheets, 1))
            self._shape = _shape(job, found, *first)
            self._shape.check(table, job.options.over is not None)
            for sheet in chain(first, sheets):
                job.report.skipped.update(sheet.aside)
                self._read(sheet)
        if job.options.steps_a_day and not (self._shape.has_slots and self._shape.is_counted):
            raise InputError("--steps-a-day is only for numbered steps that have no durations.")
        if self._waiting:
            self._deal_slots()

    def _read(self, sheet: Sheet) -> None:
        shape, options = self._shape, self._job.options
        a, b = (self._people(sheet, shape.found[side]) for side in ("a", "b"))
        if not (is_named := a.is_not_null() & b.is_not_null()).all():
            self._skip(sheet.rows.filter(~is_named), "does not name two people")
            sheet, a, b = sheet.filter(is_named), a.filter(is_named), b.filter(is_named)
        if not len(sheet):
            return
        self.last_row = sheet.rows[-1]
        unread = {h: c for h, c in sheet.cells.items() if h not in shape.found.values()}
        frame = shape.read(sheet).with_columns(
            row=sheet.rows,
            a=a,
            b=b,
            rest=pl.DataFrame(unread).hash_rows() % 2**16 if unread else 0,
        )
        if options.over:
            frame = frame.with_columns(day=to_day(options.over[0]))
        if shape.has_slots:
            frame = frame.with_columns(seconds=1)
        frame = self._without_faults(frame)
        if shape.within is not None:
            is_far = frame["metres"] > shape.within
            self._skip(frame["row"].filter(is_far), f"is further than {shape.within:g} m")
            frame = frame.with_columns(seconds=seconds * ~is_far)

        rows = np.empty(len(frame), ROW)
        for name in ("row", "a", "b", "seconds", "rest"):
            rows[name] = frame[name].to_numpy()
        rows["start"] = UNTIMED
        is_timed, times = frame["time"].is_not_null().to_numpy(), frame["time"].drop_nulls()
        totals, rows = rows.compress(~is_timed), rows.compress(is_timed)
        for day, places in _grouped(frame["day"].to_numpy()[~is_timed]):
            self.days[day].append(totals.take(places))
        rows["rest"] = 0  # nobody is in two places at once
        if not shape.has_slots:
            self._deal(rows, times.to_numpy())
        elif len(rows):
            self._wait_for_slot(rows, times.to_numpy())

    def _skip(self, rows: pl.Series, why: str) -> None:
        self._job.report.skipped.add(rows, why)

    def _people(self, sheet: Sheet, heading: str) -> pl.Series:
        """Each id's place among the codes. Ids are few and rows many, so each is checked once."""
        cells = sheet.cells[heading]
        places = cells.cast(self._ids, strict=False)
        if places.null_count() > cells.null_count():
            new = read_codes(sheet.filter(places.is_null()), heading).drop_nulls()
            self.codes = pl.concat([self.codes, new.unique(maintain_order=True)])
            self._ids = pl.Enum(self.codes)
            places = cells.cast(self._ids, strict=False)
        return places.to_physical().cast(pl.Int32)

    def _without_faults(self, frame: pl.DataFrame) -> pl.DataFrame:
        faults = {
            "is a contact with oneself": pl.col("a") == pl.col("b"),
            "has no date or time": pl.col("day").is_null(),
            "has no duration": seconds.is_null(),
            "has no distance": pl.col("metres").is_null() & (self._shape.within is not None),
            "ends before it begins": seconds < 0,
            f"lasts over {_LONGEST_DAYS} days": time.is_not_null()
            & (seconds > _LONGEST_DAYS * DAY_S),
        }
        for why, fault in faults.items():
            if (faulty := frame.select(fault).to_series()).any():
                self._skip(frame["row"].filter(faulty), why)
                frame = frame.filter(~faulty)
        return frame

    def _wait_for_slot(self, rows: Rows, times: Integers) -> None:
        """Only the whole file shows how long a slot is, and so on which day one began."""
        self._slots.see(times, rows["a"], rows["b"])
        for era, places in _grouped(times // _ERA_S):
            part = rows.take(places)
            part["start"] = times[places] % _ERA_S
            self._waiting.append((part, era * _ERA_S))

    def _deal_slots(self) -> None:
        slot, beginnings = self._slots.settle(self._job, self._shape)
        while self._waiting:
            rows, origin = self._waiting.pop()
            rows["seconds"] *= slot
            self._deal(rows, beginnings(rows["start"].astype(np.int64) + origin))

    def _deal(self, rows: Rows, times: Integers) -> None:
        """What runs past midnight goes on in the next day."""
        for day, places in _grouped(self._clock.days(times)):
            part, began = rows.take(places), times[places]
            while len(part):
                midnight = self._start_of(day + 1)
                part["start"] = began - self._start_of(day)
                over = (began + part["seconds"] - np.maximum(began, midnight)).clip(min=0)
                part["seconds"] -= over
                self.days[day].append(part)
                part, day = part.compress(over > 0), day + 1
                part["seconds"], began = over[over > 0], np.maximum(began[over > 0], midnight)


def _shape(job: Job, found: dict[str, str], first: Sheet | None = None) -> Shape:
    """`contact_time` is a duration in some logs, and in others the clock."""
    dates, heading = job.dates, found.get("duration", found.get("time", ""))
    is_open = "time" in heading.lower() and "duration" not in job.options.map
    is_open &= found.keys() & {"day", "time", "duration"} in _MAY_HAVE_A_CLOCK
    if first and is_open and (step := clock_step(first, found, heading)):
        found = {field: h for field, h in found.items() if h != heading} | {"time": heading}
        job.report.columns[heading] = "time"
        if step == SOCIOPATTERNS_S and "day" in found and not dates.unit_s:
            dates = replace(dates, unit_s=1)
    return Shape(found, dates, job.options.within)


@contextmanager
def _open(job: Job) -> Iterator[tuple[Table, dict[str, str]]]:
    if not job.options.columns:
        glance = replace(job, report=replace(job.report, columns={}, notes=[]))
        with glance.open(FIELDS, max_bytes=MAX_BYTES) as (table, _):
            columns = headings_for(table, job.options.within is not None)
        job = replace(job, options=job.options.model_copy(update={"columns": columns}))
    with job.open(FIELDS, "a", "b", max_bytes=MAX_BYTES) as opened:
        yield opened


def _grouped(values: Integers) -> Iterator[tuple[int, Integers]]:
    """Each value, and the places that hold it."""
    order = np.argsort(values, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(values[order])) + 1):
        if len(places):
            yield int(values[places[0]]), places
