"""Every kind of fact that has no export of its own, and the clock's settings, in one table."""

import polars as pl

from pratique_gateway.clock import LONG_AGO, utc_offset_text
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import voyages
from pratique_gateway.store import changes, tables
from pratique_gateway.store.tables import Day, Person, Table, Time

CLOCK = "clock"
_OWN_EXPORTS = (
    tables.DETAILS, tables.STAYS, tables.ILLNESSES, tables.SYMPTOMS, tables.TESTS, tables.ORDERS,
    tables.COUNTS,
)  # fmt: skip
#: By the name of their entries. A grade is of a change's number, which means nothing elsewhere.
CARRIED = {t.name: t for t in tables.TABLES if t not in (*_OWN_EXPORTS, tables.GRADES)}


def headings(table: Table) -> dict[str, str]:
    """The logbook's heading for each of the table's columns. A `Time` has a `time` too."""
    own = {name: name for name in table.columns if name != "started_by"}
    whose, when = table.columns_of(Person)[:1], table.columns_of(Day, Time)[:1]
    return own | dict.fromkeys(whose, "id") | dict.fromkeys(when, "date")


HEADINGS = list(
    dict.fromkeys(
        ["entry", "date", "time", "id", "zone"]
        + [heading for table in CARRIED.values() for heading in headings(table).values()]
    )
)


def logbook_rows(records: Records) -> pl.DataFrame:
    settings = dict(changes.clock_settings(records.ship.db))  # the last for each time prevails
    clock = pl.DataFrame(
        [(None if t == LONG_AGO else t, utc_offset_text(east)) for t, east in settings.items()],
        {"since": pl.Int64, "zone": pl.String},
        orient="row",
    )
    parts = [
        pl.DataFrame(schema=dict.fromkeys(HEADINGS, pl.String)),
        clock.select("zone", *_in_utc("since"), entry=pl.lit(CLOCK)),
        *(_entries(records, table) for table in CARRIED.values()),
    ]
    return pl.concat((part.cast(pl.String) for part in parts), how="diagonal")


def _entries(records: Records, table: Table) -> pl.DataFrame:
    rows, codes = records[table], dict(records.codes.select("own", "code").rows())
    if "person" in table.schema:
        rows = rows.filter(pl.col("person").is_in(People.of(records).ids["person"].implode()))
    if "day" in table.schema:  # in another ship, an undated row would be the latest voyage's
        latest = voyages(records.ship)[-1]
        rows = rows.filter(pl.col("day").is_not_null() | (pl.col("change") >= latest.started_by))
    cells = [pl.lit(table.name).alias("entry")]
    for name, heading in headings(table).items():
        column, kind = pl.col(name), table.columns[name]
        if kind is Time:
            cells += _in_utc(name)
        elif kind is Person:
            cells.append(column.replace_strict(codes, return_dtype=pl.String).alias(heading))
        else:
            cells.append((column.cast(pl.Date) if kind is Day else column).alias(heading))
    return rows.with_columns(cells).select(cell.meta.output_name() for cell in cells)


def _in_utc(name: str) -> list[pl.Expr]:
    """So that it reads rightly in a ship whose clock is yet to be set."""
    moment = pl.from_epoch(name)
    return [moment.dt.date().alias("date"), moment.dt.strftime("%H:%M:%S UTC").alias("time")]
