"""A date, or a date and time, by the ship's clock."""

import re
from datetime import date, datetime
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from pratique_gateway.actions.change import Change
from pratique_gateway.clock import to_date, to_day
from pratique_gateway.errors import InputError


def _keep_bare_date(given: object) -> object:
    """Left to itself, pydantic reads 2026-03-24 as that day's midnight."""
    is_bare = isinstance(given, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", given.strip())
    return date.fromisoformat(str(given).strip()) if is_bare else given


#: None is now.
When = Annotated[datetime | date | None, BeforeValidator(_keep_bare_date)]


class Moment(NamedTuple):
    """An instant, or a bare day."""

    day: int
    time: int | None  # unknown where only a date was given


def moment(change: Change, when: When, may_be_ahead: bool = False) -> Moment:
    clock = change.ship.clock()
    if isinstance(when, datetime):
        time = clock.time_of(when)
        found = Moment(clock.day(time), time)
    else:
        found = Moment(to_day(when), None) if when else Moment(clock.day(change.now), change.now)
    if found.day > clock.day(change.now) + 1 and not may_be_ahead:
        raise InputError(f"{to_date(found.day)} has not come yet.")
    return found


def instant(change: Change, when: When) -> int:
    """For what holds from a time on, so that a date means the whole of that day."""
    day, time = moment(change, when, may_be_ahead=True)
    return change.ship.clock().start_of(day) if time is None else time
