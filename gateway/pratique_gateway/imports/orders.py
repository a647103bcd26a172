"""Isolation and quarantine for people, and measures for the ship."""

import polars as pl

from pratique_gateway.files.headings import either_way, no_column
from pratique_gateway.history.listing import NAME_FIELDS
from pratique_gateway.history.orders import PERSONAL_ORDERS
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import diagnoses
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.details import DETAIL_FIELDS, ID_FIELD, Details
from pratique_gateway.imports.people.identity import Identities
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store.tables import ORDERS
from pratique_gateway.vocabulary.phrases import Choices

_PERSONAL = {
    "isolation": "isolate|isolated|iso|cabin isolation|self-isolation|isolement|aislamiento",
    "quarantine": "quarantined|quar|quarantaine|cuarentena|quarantane",
}
_ORDER = "isolation isolated quarantine quarantined order ordered"
FIELDS = {
    **ID_FIELD,
    "kind": f"order measure {either_way('order', 'type kind')} restriction",
    "since": f"{either_way('start', 'date day')} start from begin started ordered "
    f"{either_way(_ORDER, 'start startdate from since date on')} date day starttime",
    "time": "starttime",
    "due": f"{either_way('due', 'date day')} releasedue duerelease plannedend expectedrelease",
    "released": f"{either_way('release released', 'date day on')} release lifted ended",
    "end": f"{either_way('end', 'date day')} until to {either_way(_ORDER, 'end enddate until to')}",
    "reason": "why note notes comment comments remarks",
    **diagnoses.DISEASE_FIELD,
    **DETAIL_FIELDS,
}

since, end, kind = pl.col("since"), pl.col("end"), pl.col("kind")


def import_orders(job: Job) -> None:
    rows = Rows(job, FIELDS, "since")
    rows.learn_dates("since", "due", "released", "end")
    frame = rows.frame(
        kind=_kinds(rows), reason=rows.text("reason"), since=_instants(rows, "since", "time")
    )
    for field in ("due", "released", "end"):
        frame = frame.with_columns(_ends(rows, field, frame["since"]).alias(field))
    # An end that has passed is a release: otherwise the order would stand for ever.
    frame = frame.with_columns(
        due=pl.coalesce("due", "end"),
        released=pl.coalesce("released", pl.when(end <= job.now).then(end)),
    )
    is_personal = kind.is_in(PERSONAL_ORDERS)
    if not rows.found.keys() & {"id", *NAME_FIELDS} and frame.select(is_personal.any()).item():
        raise no_column(rows.sheet.name, list(rows.sheet.cells), "id")
    details, identities = Details(rows), Identities(rows)
    frame = diagnoses.diseases(rows, identities.attach(frame, blank_is_nobody=True))
    frame = rows.skip(frame, kind.is_null(), "names no order")
    frame = rows.skip(frame, since.is_null(), "has no start (fill it in, or --map since=COLUMN)")
    frame = rows.skip(frame, is_personal & pl.col("code").is_null(), "has no id")
    why = pl.format("names a person, but {} is for the whole ship", kind)
    frame = rows.skip(frame, ~is_personal & pl.col("code").is_not_null(), why)
    frame = rows.skip_rivals(frame, ["who", *ORDERS.key[1:]])
    with job.changing() as change:
        frame = identities.register(change, frame)
        details.write(change, frame.select("row", "person", source=pl.lit("mention")))
        # A sheet that has not caught up with a release does not lock anyone in again.
        merged = frame.join(
            job.ship.ledger.of(ORDERS, frame["person"]),
            ORDERS.key,
            "left",
            suffix="_old",
            nulls_equal=True,
        ).with_columns(pl.coalesce(name, f"{name}_old") for name in ("due", "released", "reason"))
        rows.write(change, ORDERS, merged)
        rows.tally(frame)


def _kinds(rows: Rows) -> pl.Series:
    profiles = rows.job.ship.profiles.values()
    meanings = {name: "" for profile in profiles for name in profile.measures} | _PERSONAL
    kinds = Choices(meanings)
    rows.claim("kind", "type status category action", kinds)
    if "kind" in rows.found:
        return cells.chosen(rows, "kind", kinds)
    for name in PERSONAL_ORDERS:  # as in "Isolated from"
        if name[:6] in rows.found["since"].lower():
            return rows.text("kind").fill_null(name)
    raise no_column(rows.sheet.name, list(rows.sheet.cells), "kind")


def _instants(rows: Rows, field: str, time_field: str = "") -> pl.Series:
    """A date means its first moment."""
    days, times = rows.moments(field, time_field, may_be_ahead=True)
    starts = {day: rows.job.dates.clock.start_of(day) for day in days.drop_nulls().unique()}
    return times.fill_null(days.replace(starts))


def _ends(rows: Rows, field: str, starts: pl.Series) -> pl.Series:
    ends = _instants(rows, field)
    if field not in rows.found:
        return ends
    first_days = rows.days[rows.found["since"]]
    is_early = rows.days[rows.found[field]] < first_days
    rows.sheet.check(rows.found[field], is_early, "is before the order began.")
    return starts.zip_with((ends < starts).fill_null(False), ends)
