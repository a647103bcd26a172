"""A list of everyone, with their details and perhaps their days aboard."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.crew import end_stays
from pratique_gateway.clock import to_date, to_day
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way, heading_words, no_column
from pratique_gateway.history.history import History
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import stays as known_stays
from pratique_gateway.history.whereabouts import with_the_ship
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.details import DETAIL_FIELDS, ID_FIELD, Details
from pratique_gateway.imports.people.identity import Identities
from pratique_gateway.imports.people.versions import SOURCES
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store import imports
from pratique_gateway.store.tables import DETAILS, OUTCOMES, STAYS, VOYAGES
from pratique_gateway.vocabulary.roles import PASSENGERS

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
    "counted_as": "",
    **DETAIL_FIELDS,
}
_FOREVER = 2**31

person, embarked, departed = pl.col("person"), pl.col("embarked"), pl.col("departed")


def import_roster(job: Job) -> None:
    rows = Rows(job, FIELDS)
    if not rows.found:
        raise no_column(rows.sheet.name, list(rows.sheet.cells), "id")
    for heading in rows.unread():
        if "onset" in heading_words(heading) and not rows.sheet[heading].has_nulls():
            job.report.notes.append(
                f"Every row has an onset under {heading!r}, but a roster is everyone aboard and "
                "makes no case. If this is a sick list, undo it and use: pratique import cases."
            )
            break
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
    joined = _day_of_joining(job)
    details, identities = Details(rows), Identities(rows, is_roster=True, joined=joined)
    frame = _one_row_a_stay(rows, identities.attach(frame))
    with job.changing() as change:
        is_turnaround = joined is not None and _is_turnaround(job, joined)
        listed = frame.with_columns(is_new=person.is_null())
        frame = identities.register(change, listed)
        identities.withdraw_vanished(change, STAYS)
        details.write(change, _dated(rows, frame), is_main=True)
        _write_stays(rows, change, frame, joined)
        _absent(job, change, frame, joined if is_turnaround and joined else job.dates.today)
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
    for day, change in ledger[VOYAGES].sort("day", descending=True)["day", "change"].rows():
        if ledger.has(DETAILS, f"source = 'roster' AND change < {change}"):
            return int(day)
    return None


def _is_turnaround(job: Job, joined: int) -> bool:
    """Whether those who are absent left on the day that the others joined, and not today."""
    if job.options.since:
        return True
    ledger = job.ship.ledger
    voyage = ledger[VOYAGES].select(pl.max("change")).item()
    since = ", ".join(str(n) for n in imports.files(job.ship.db, "roster") if n > voyage)
    if not (since and ledger.has(STAYS, f"change IN ({since})")):
        return True
    # The voyage's first roster brought people aboard, and only those whose ids passed on left.
    has_joiners = ledger.has(STAYS, f"embarked = {joined}")
    left = f"departed = {joined} AND person NOT IN (SELECT person FROM renames)"
    return has_joiners and not ledger.has(STAYS, left)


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
    # A list of those aboard leaves out the crew who are in hotels, and they have not left.
    guests = history.people.field("role", None).filter(value=PASSENGERS)["person"]
    is_away = person.is_in(history.ashore.implode()) & ~person.is_in(guests.implode())
    if job.options.disembark_absent and (away := len(absent.filter(is_away))):
        job.report.notes.append(f"The crew who are ashore stay the ship's: {away:,}.")
    absent = absent.filter(~is_away)
    absent = _of_the_roles_listed(job, history.people, absent, frame["person"])
    job.report.absent = absent["code"].to_list()
    if absent.is_empty() or frame.is_empty():
        return
    if not job.options.disembark_absent:
        since = f" --since {to_date(day)}" * (day != job.dates.today)
        job.report.notes.append(
            f"Those absent stay aboard unless you give --disembark-absent{since}."
        )
        return
    # They leave on turnaround day itself. Else only those who came that day are aboard on it.
    for last_day in (day,) if day == history.voyage.start else (day - 1, day):
        end_stays(change, absent["person"].to_list(), last_day)
        change.ship.ledger.forget(derived_only=True)
    job.report.notes.append(f"Disembarked as of {to_date(day)}: {len(absent):,}.")


def _of_the_roles_listed(
    job: Job, people: People, absent: pl.DataFrame, listed: pl.Series
) -> pl.DataFrame:
    """A passenger manifest says nothing of the crew, nor a crew list of the passengers."""
    roles = people.field("role", None)
    given = roles.filter(person.is_in(listed.implode()))["value"].unique()
    if len(given) != 1 or given[0] is None:
        return absent
    others = absent.join(roles.filter(pl.col("value") != given[0]), on="person", how="semi")
    if len(others) and job.options.disembark_absent:
        note = f"The file lists only {given[0]}, so the others stay aboard: {len(others):,}."
        job.report.notes.append(note)
    return absent.join(others, on="person", how="anti", maintain_order="left")
