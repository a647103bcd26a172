"""The ship's day. Times are Unix seconds, and days are counted from 1970-01-01."""

import re
from datetime import UTC, date, datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pratique_gateway.errors import InputError

DAY_S = 86400
_EPOCH = date(1970, 1, 1)
#: The time from which a new ship's first zone holds.
LONG_AGO = -(2**33)
_ALWAYS = -(2**62)


def to_date(day: int) -> date:
    return _EPOCH + timedelta(days=int(day))


def date_text(day: int | None) -> str | None:
    return None if day is None else str(to_date(day))


def to_day(when: date) -> int:
    return (when - _EPOCH).days


def to_datetime(time: int) -> datetime:
    return datetime.fromtimestamp(time, UTC)


def iso_time(time: int) -> str:
    return to_datetime(time).isoformat()


def parse_utc_offset(text: str) -> int:
    found = re.fullmatch(r"(?:UTC|GMT)?([+-]?)(\d{1,2})(?::?([0-5]\d))?", text.strip().upper())
    if not found:
        raise InputError(f"{text!r} is not an offset from UTC. Write UTC+10, or UTC-03:30.")
    sign, hours, minutes = found.groups()
    return (int(hours) * 3600 + int(minutes or 0) * 60) * (-1 if sign == "-" else 1)


def utc_offset_text(east_s: int) -> str:
    return f"UTC{'-' if east_s < 0 else '+'}{abs(east_s) // 3600:02}:{abs(east_s) // 60 % 60:02}"


class ShipClock:
    """A clock that changes zone under way. It keeps UTC until it is first set."""

    def __init__(self, settings: list[tuple[int, int]]) -> None:
        """Each setting is (since when, seconds east of UTC), in order."""
        self._since, self._offset = np.array([(_ALWAYS, 0), *settings], dtype=np.int64).T

    def local(self, times: ArrayLike) -> NDArray[np.int64]:
        times = np.asarray(times, dtype=np.int64)
        return times + self._offset[np.searchsorted(self._since, times, side="right") - 1]

    def utc_offset_s(self, time: int) -> int:
        return int(self.local(time)) - time

    def days(self, times: ArrayLike) -> NDArray[np.int64]:
        return self.local(times) // DAY_S

    def day(self, time: int) -> int:
        return int(self.days(time))

    def time_of(self, when: datetime) -> int:
        """A time with no zone is the ship's."""
        if when.tzinfo:
            return int(when.timestamp())
        return int(self.from_local(int(when.replace(tzinfo=UTC).timestamp())))

    def from_local(self, local: ArrayLike) -> NDArray[np.int64]:
        """The inverse of `local`. An hour that the clock lived twice is taken as the second."""
        local = np.asarray(local, dtype=np.int64)
        began = np.maximum.accumulate(self._since + self._offset)
        return local - self._offset[np.searchsorted(began, local, side="right") - 1]

    def text(self, time: int) -> str:
        return f"{to_datetime(int(self.local(time))):%Y-%m-%d %H:%M}"

    def start_of(self, day: int) -> int:
        """The first moment at which the ship's date is `day` or later."""
        midnights = np.maximum(day * DAY_S - self._offset, self._since)
        return int(midnights[self.days(midnights) >= day].min())

    def end_of(self, day: int) -> int:
        """The last moment at which the ship's date is `day` or earlier."""
        ends = np.concatenate([(day + 1) * DAY_S - self._offset, self._since[1:]]) - 1
        return int(ends[self.days(ends) <= day].max())
