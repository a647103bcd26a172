"""Every pair's minutes on every day, as a table that `import contacts` reads back."""

import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.counts.contacts import contact_days, day_contacts
from pratique_gateway.ship import Ship
from pratique_gateway.store.database import reading

_SCHEMA = pl.Schema({"date": pl.Date, "a": pl.String, "b": pl.String, "minutes": pl.Float64})


def contact_rows(ship: Ship, first: int | None = None, last: int | None = None) -> pl.DataFrame:
    days = [_SCHEMA.to_frame()]
    with reading(ship.db):
        people = ship.ledger.codes()
        for day in contact_days(ship, first, last):
            a, b, seconds = day_contacts(ship, day)
            rows = pl.DataFrame({"a": a, "b": b, "seconds": seconds}).select(
                pl.lit(to_date(day)).alias("date"),
                pl.col("a", "b").replace_strict(people["own"], people["code"]),
                # Two decimals of a minute give back every second.
                minutes=(pl.col("seconds") / 60).round(2),
            )
            days.append(rows.cast(_SCHEMA))
    return pl.concat(days, rechunk=False)
