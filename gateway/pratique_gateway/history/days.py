"""Which day it is, and which day a figure is about when nobody says."""

from pratique_gateway.clock import DAY_S
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, imported_contacts, resolved
from pratique_gateway.store.tables import COUNTS, TABLES, Day, Table, Time

#: A ship with no record of any kind for so long is an archive, and shows its last day with data.
IDLE_DAYS = 30


def today(ship: Ship, now: int) -> int:
    """The ship's date. Where its zone was set back over midnight, what was entered still counts."""
    day = ship.clock().day(now)
    left = changes.zones_left_since(ship.db, now - 2 * DAY_S)
    if (reached := max(((now + offset) // DAY_S for offset in left), default=day)) <= day:
        return day
    entries = [table for table in TABLES if table.columns.get("day") is Day]
    later = (
        d
        for d in range(reached, day, -1)
        if any(ship.ledger.has(table, f"day = {d}") for table in entries)
    )
    return ship.ledger.derive(("today", day, reached), lambda: next(later, day))


def default_day(ship: Ship, now: int) -> int:
    """Today, unless the records stop more than `IDLE_DAYS` before it."""
    day = today(ship, now)
    if any(_has_record(ship, table, day - IDLE_DAYS, day) for table in TABLES):
        return day
    sensed = [*resolved.pair_days(ship.db), *imported_contacts.days(ship.db)]
    known = [
        *sensed,
        resolved.last_report_day(ship.db, day),
        *(_last_day(ship, table, day) for table in TABLES),
    ]
    last = max((each for each in known if each is not None and each <= day), default=day)
    return day if last >= day - IDLE_DAYS else last


def _has_record(ship: Ship, table: Table, first: int, last: int) -> bool:
    clock = ship.clock()
    spans = {Day: (first, last), Time: (clock.start_of(first), clock.start_of(last + 1) - 1)}
    return any(
        ship.ledger.has(table, f"{column} BETWEEN {least} AND {most}")
        for kind, (least, most) in spans.items()
        for column in table.columns_of(kind)
    )


def _last_day(ship: Ship, table: Table, by: int) -> int | None:
    clock = ship.clock()
    for column in table.columns_of(Day, Time)[:1]:
        if table.columns[column] is Time:
            time = ship.ledger.greatest(table, column, clock.start_of(by + 1) - 1)
            return None if time is None else clock.day(time)
        period_ends = "day + coalesce(days, 1) - 1"
        return ship.ledger.greatest(table, period_ends if table is COUNTS else column, by)
    return None
