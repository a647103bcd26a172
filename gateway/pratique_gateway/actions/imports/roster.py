"""A list of everyone, with their details and perhaps their days aboard."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.crew import end_stays
from pratique_gateway.actions.imports.details import DETAIL_FIELDS, ID_FIELD, SOURCES, Details
from pratique_gateway.actions.imports.identity import Identities
from pratique_gateway.actions.imports.job import Job
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.clock import to_date, to_day
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way, no_column
from pratique_gateway.history.history import History
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import stays as known_stays
from pratique_gateway.history.whereabouts import with_the_ship
from pratique_gateway.store.tables import DETAILS, OUTCOMES, STAYS, VOYAGES

_ON = "embark embarked embarkation boarding boarded signon signedon join joined joining arrival"
_OFF = (
    "disembark disembarked disembarkation debark debarked debarkation signoff signedoff "
    "departure departed left leaving"
)
FIELDS = {
    **ID_FIELD,
    "embarked": f"{either_way(_ON, 'date day on')} {_ON}",
    "disembarked": f"{either_way(_OFF, 'date day on')} {_OFF}",
    "details_from": "",
    "listed_by": "",
    **DETAIL_FIELDS,
}
_FOREVER = 2**31

person, embarked, departed = pl.col("person"), pl.col("embarked"), pl.col("departed")


def import_roster(job: Job) -> None:
    rows = Rows(job, FIELDS)
    if not rows.found:
        raise no_column(rows.sheet.name, list(rows.sheet.cells), "id")
    rows.learn_dates("embarked", "disembarked", "details_from")
    frame = rows.frame(
        embarked=rows.moments("embarked", may_be_ahead=True)["day"],
        departed=rows.moments("disembarked", may_be_ahead=True)["day"],
        since=rows.moments("details_from", may_be_ahead=True)["day"],
        source=values.as_words(rows.text("listed_by"), SOURCES).fill_null("roster"),
    )
    if "disembarked" in rows.found:
        backwards = frame["departed"] < frame["embarked"]
        rows.sheet.check(rows.found["disembarked"], backwards, "is before they embarked.")
    details, identities = Details(rows), Identities(rows, is_roster=True)
    frame = _one_row_a_stay(rows, identities.attach(frame))
    joined = _day_of_joining(job)
    with job.changing() as change:
        is_first_since_voyage = _is_first_since_voyage(job)
        listed = frame.with_columns(is_new=person.is_null())
        frame = identities.register(change, listed)
        identities.withdraw_vanished(change, STAYS)
        details.write(change, _dated(rows, frame), is_main=True)
        _write_stays(rows, change, frame, joined)
        is_dated = job.options.since or is_first_since_voyage
        _absent(job, change, frame, joined if is_dated and joined is not None else job.dates.today)
        rows.tally(frame)


def _one_row_a_stay(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """Someone may leave and return, but cannot be aboard twice at once."""
    frame = frame.with_columns(stay=pl.lit(0))
    if frame["who"].n_unique() < len(frame):
        left = departed.fill_null(_FOREVER).cum_max().shift().over("who")
        is_return = (embarked >= left) & (embarked != embarked.shift().over("who")).fill_null(True)
        frame = frame.sort("embarked", "row").with_columns(stay=is_return.fill_null(False))
        frame = frame.with_columns(pl.col("stay").cum_sum().over("who")).sort("row")
    return rows.skip_rivals(frame, ["who", "stay", "since"])


def _dated(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """The day from which each row's details hold."""
    since, is_return = pl.col("since"), pl.col("stay") > 0
    if "details_from" in rows.found:
        return frame.with_columns(from_the_first=since.is_null())
    given = rows.job.options.since
    since = pl.when(is_return).then(embarked).otherwise(pl.lit(given and to_day(given), pl.Int64))
    return frame.with_columns(since=since, from_the_first=since.is_null() & person.is_duplicated())


def _day_of_joining(job: Job) -> int | None:
    """When those who are new to the roster came aboard. None: they always were."""
    if job.options.since:
        return to_day(job.options.since)
    ledger = job.ship.ledger
    first_roster = ledger[DETAILS].filter(source="roster").select(pl.min("change")).item()
    later = ledger[VOYAGES].filter(pl.col("change") > pl.lit(first_roster))
    return later.select(pl.max("day")).item()


def _is_first_since_voyage(job: Job) -> bool:
    voyage = job.ship.ledger[VOYAGES].select(pl.max("change")).item()
    return job.ship.ledger[STAYS].filter(pl.col("change") > pl.lit(voyage)).is_empty()


def _write_stays(rows: Rows, change: Change, frame: pl.DataFrame, joined: int | None) -> None:
    ledger, records = change.ship.ledger, Records.of(change.ship, frame["person"])
    has_dates = embarked.is_not_null() | departed.is_not_null()
    if joined is not None and "listed_by" not in rows.found:
        dead = records[OUTCOMES].filter(outcome="died")["person"].implode()
        is_back = ~person.is_in(with_the_ship(records, joined, _FOREVER).implode()) & ~person.is_in(
            dead
        )
        joins = (pl.col("is_new") | (is_back & ~has_dates)) & (departed >= joined).fill_null(True)
        frame = frame.with_columns(embarked.fill_null(pl.when(joins).then(joined)))
    stays = frame.filter(has_dates).unique(
        ["person", "embarked"], keep="first", maintain_order=True
    )
    # Those that a death or an evacuation cut short are as good as stated.
    stays = stays.join(known_stays(records), on=STAYS.schema.names(), how="anti", nulls_equal=True)
    overlaps = (
        (embarked < pl.col("departed_old")).fill_null(True)
        & (departed > pl.col("embarked_old")).fill_null(True)
    ) | embarked.eq_missing(pl.col("embarked_old"))
    old = stays.join(records[STAYS], on="person", suffix="_old").filter(overlaps)
    old = old.sort("embarked_old").unique("row", keep="last").select("row", "^.*_old$")
    stays = stays.join(old, on="row", how="left", maintain_order="left")
    for field, column in (("embarked", embarked), ("disembarked", departed)):
        if field not in rows.found:  # a file without a column erases nothing
            stays = stays.with_columns(column.fill_null(pl.col(f"{column.meta.output_name()}_old")))
    rows.write(change, STAYS, stays, overlaps, is_main=False)
    ledger.forget(derived_only=True)


def _absent(job: Job, change: Change, frame: pl.DataFrame, day: int) -> None:
    history = History.of(change.ship, day)
    absent = history.people.ids.filter(
        person.is_in(history.company.implode()), ~person.is_in(frame["person"].implode())
    )
    job.report.absent = absent["code"].to_list()
    if absent.is_empty() or frame.is_empty():
        return
    if not job.options.disembark_absent:
        job.report.notes.append("Those absent stay aboard unless you give --disembark-absent.")
        return
    # They leave on turnaround day itself. Else only those who came that day are aboard on it.
    for last_day in (day,) if day == history.voyage.start else (day - 1, day):
        end_stays(change, absent["person"].to_list(), last_day)
        change.ship.ledger.forget(derived_only=True)
    job.report.notes.append(f"Disembarked as of {to_date(day)}: {len(absent):,}.")
