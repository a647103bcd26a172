"""How long a row lasts, in a file that says only when two people were seen together."""

import math
from collections.abc import Callable
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pratique_gateway.clock import DAY_S, to_day
from pratique_gateway.errors import InputError
from pratique_gateway.files.contacts import Shape
from pratique_gateway.imports.job import Job
from pratique_gateway.nodes.timeline import Integers

SOCIOPATTERNS_S = 20
_LONGEST_S = 15 * 60
_ENOUGH_TIMES = 30  # that they would not all fall on a coarser grid by chance


class Slots:
    def __init__(self) -> None:
        self._earliest: int | None = None
        self._step = self._most_times = self._span = 0
        self._gaps: set[int] = set()

    def see(self, times: Integers, a: NDArray[np.int32], b: NDArray[np.int32]) -> None:
        distinct = np.unique(times)
        earliest = int(distinct[0]) if self._earliest is None else self._earliest
        self._step = math.gcd(self._step, int(np.gcd.reduce(distinct - earliest)))
        self._earliest = min(earliest, int(distinct[0]))
        self._span = max(self._span + earliest, int(distinct[-1])) - self._earliest
        self._most_times = max(self._most_times, len(distinct))
        if self._most_times < _ENOUGH_TIMES:
            rows = pl.DataFrame({"time": times, "a": np.minimum(a, b), "b": np.maximum(a, b)})
            self._gaps.update(
                rows.sort("time").select(pl.col("time").diff().over("a", "b"))["time"]
            )

    def settle(self, job: Job, shape: Shape) -> tuple[int, Callable[[Integers], Integers]]:
        """A slot's seconds, and how to get from the rows' times to when their slots began."""
        is_counted = shape.is_counted
        unit, step, zero = shape.dates.unit_s, self._step, _zero(job)
        since_zero = (self._earliest or 0) - zero
        if is_counted and math.gcd(step, since_zero) % SOCIOPATTERNS_S == 0:
            step = math.gcd(step, since_zero)
        is_shown = step in self._gaps or self._most_times >= _ENOUGH_TIMES
        if unit and (unit > 1 or step == 1):
            slot = step if is_counted and is_shown and unit < step <= _LONGEST_S else unit
        elif is_shown and 1 < step <= _LONGEST_S:
            slot = step
        elif is_counted and step % SOCIOPATTERNS_S == 0:
            slot = SOCIOPATTERNS_S
        else:
            # A unit would multiply numbers that already count seconds from the start.
            are_seconds = is_counted and job.options.start and step > 1
            raise InputError(
                f"{job.report.file} gives no durations, and its times do not show how long a row "
                "lasts. "
                + "Give the step, as in --time-unit 5min. " * (not are_seconds)
                + "If a column has durations, give --map duration=COLUMN, or else add one."
            )
        job.report.notes.append(f"Each row was counted as {slot:,} seconds of contact.")
        if shape.is_running:
            return slot, lambda times: times
        # A number ends its slot, as in SocioPatterns, unless the count begins at 0.
        lead = slot if is_counted and not 0 <= since_zero < slot else 0
        daily_s = (job.options.steps_a_day or 0) * (unit or 0)
        if is_counted and (unit or 1) > 1 and not daily_s:
            last = job.dates.clock.text((self._earliest or 0) + self._span - lead + slot)
            job.report.notes.append(
                f"The steps were taken to run on day and night, and so to end at {last}. If they "
                "skip the nights, the days are wrong: undo this, and give --steps-a-day N and the "
                "hour in --start."
            )

        def beginnings(times: Integers) -> Integers:
            if not daily_s:
                return times - lead
            days, seconds = np.divmod(times - lead - zero, daily_s)
            return zero + days * DAY_S + seconds

        return slot, beginnings


def _zero(job: Job) -> int:
    start, clock = job.options.start, job.dates.clock
    if start is None:
        return 0
    if isinstance(start, datetime):
        return clock.time_of(start)
    return int(clock.from_local(to_day(start) * DAY_S))
