"""Head counts by day, week or month, for the whole ship or by group."""

import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.files import values
from pratique_gateway.files.headings import no_column
from pratique_gateway.files.periods import PERIODS, read_periods
from pratique_gateway.files.sheet import map_option
from pratique_gateway.history.voyages import voyage_on
from pratique_gateway.history.whereabouts import stated_populations
from pratique_gateway.imports.counts.columns import (
    COUNTED,
    FIELDS,
    FIGURES,
    RUNNING,
    Columns,
    added_up,
    ask_if_running,
    counted_columns,
    is_chosen,
)
from pratique_gateway.imports.findings import diagnoses
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.populations import write_populations
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store.tables import COUNTS
from pratique_gateway.words import plain

_EVERYONE = ("all", "total", "everyone", "overall")
_LONGEST_DAYS = 366
_SUSPICIOUS_WEEKS = 4
_SERIES = ("disease", "grouping")

day, grouping = pl.col("day"), pl.col("grouping")
end = day + pl.col("days").fill_null(1)


def import_counts(job: Job) -> None:
    rows = Rows(job, FIELDS)
    dated = _periods(rows)
    columns = counted_columns(rows)
    frame = diagnoses.diseases(rows, _long(rows, dated, columns))
    populations = frame.filter(pl.col("population") > 0).sort("day")
    frame = rows.skip(frame, day.is_null(), "has no date")
    has_counts = pl.any_horizontal(pl.col(FIGURES).is_not_null())
    frame = rows.skip(frame, ~has_counts, "has no count")
    frame = rows.skip_rivals(frame, COUNTS.key)
    ask_if_running(rows, columns, frame)
    with job.changing() as change:
        standing = job.ship.ledger[COUNTS]
        if job.options.replace:
            gone = _replaced(frame, standing)
            job.ship.ledger.retract(change.id, COUNTS, gone["id"])
            job.report.withdrawn, standing = len(gone), standing.join(gone, "id", "anti")
        _check_overlaps(rows, frame, standing)
        for field in RUNNING:
            frame = _differenced(rows, columns, field, frame, standing)
        merged = frame.join(standing, COUNTS.key, "left", suffix="_old", nulls_equal=True)
        merged = merged.with_columns(pl.coalesce(name, f"{name}_old") for name in COUNTED)
        rows.write(change, COUNTS, merged)
        stated = dict(populations.select("grouping", "population").rows()) | job.options.population
        before = stated_populations(job.ship, job.dates.today)
        alone = populations.filter(day.is_null(), ~has_counts)
        same = pl.Series([before.get(g) == stated[g] for g in alone["grouping"]], dtype=pl.Boolean)
        rows.judge(alone.filter(~same).with_columns(verdict=pl.lit("added")))
        news = {group: people for group, people in stated.items() if before.get(group) != people}
        write_populations(
            job, change, news and stated, job.ship.ledger[COUNTS]["grouping"].drop_nulls()
        )
        rows.tally(pl.concat([frame, alone]))


def _periods(rows: Rows) -> pl.DataFrame:
    """A frame with `day` and `days`, from the finest of the columns that say when."""
    sheet, found = rows.sheet, rows.found
    fields = sorted((f for f in PERIODS if f in found), key=lambda f: not is_chosen(rows, f))
    if not fields:
        raise no_column(sheet.name, list(sheet.cells), "date")
    heading = found[fields[0]]
    for other in fields[1:]:
        del rows.job.report.columns[found[other]]
    dated = rows.frame(**read_periods(rows.job.dates, sheet, heading, fields[0]).to_dict())
    if "days" in found:
        days = values.counts(sheet, found["days"])
        why = "is not how many days the row covers. If the column means something else, rename it."
        sheet.check(found["days"], ~days.is_between(1, _LONGEST_DAYS), why)
        return dated.with_columns(days=pl.coalesce(days, "days").replace(1, None))
    gaps = dated["day"].drop_nulls().unique().sort().diff().drop_nulls()
    is_weekly = (gaps == 7).all() and len(gaps) + 1 >= (2 if "week" in found else _SUSPICIOUS_WEEKS)
    is_only_active = found.keys() & FIGURES == {"active"}
    if is_weekly and not (dated["days"].count() or is_only_active or is_chosen(rows, "date")):
        raise InputError(
            f"{sheet.name}: the dates are a week apart. If each begins its row's week, give "
            f"{map_option('week', heading)}; if it ends it, {map_option('week_ending', heading)}; "
            f"and if each row is one day's, {map_option('date', heading)}."
        )
    return dated


def _long(rows: Rows, dated: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """A row for each period and group."""
    groups: dict[str | None, dict[str, pl.Series]] = {None: {}}
    for (name, field), headings in columns.items():
        group = None if name and plain(name) in _EVERYONE else name
        groups.setdefault(group, {})[field] = added_up(rows, headings)
    nothing = dict.fromkeys((*FIGURES, "population"), pl.lit(None, pl.Int64))
    parts = [
        dated.with_columns(grouping=pl.lit(name) if name else rows.text("group"), **nothing | said)
        for name, said in groups.items()
    ]
    frame = pl.concat(parts).sort("row", maintain_order=True)
    excess = frame.filter(pl.col("positive") > pl.col("tested"))
    rows.note(excess, "Days with more positive than tested")
    spellings: dict[str, str | None] = dict.fromkeys(_EVERYONE)
    names = pl.concat([rows.job.ship.ledger[COUNTS]["grouping"], frame["grouping"]])
    for name in names.drop_nulls().unique(maintain_order=True):
        spellings.setdefault(plain(name), name)
    return frame.with_columns(
        grouping=values.each_distinct(frame["grouping"], lambda g: spellings[plain(g)], pl.String)
    )


def _replaced(frame: pl.DataFrame, standing: pl.DataFrame) -> pl.DataFrame:
    """What stands for the file's groups, between its first day and its last, and is not in it."""
    first, last = frame.select(day.min(), end.max().alias("end")).row(0)
    within = standing.join(frame, _SERIES, "semi", nulls_equal=True)
    within = within.filter(end > pl.lit(first, pl.Int64), day < pl.lit(last, pl.Int64))
    return within.join(frame, [*COUNTS.key, "days"], "anti", nulls_equal=True)


def _check_overlaps(rows: Rows, frame: pl.DataFrame, standing: pl.DataFrame) -> None:
    """A week and one of its days would count the same people twice."""
    period = [*COUNTS.key, "days"]
    own = frame.select(period)
    for periods, what in (
        (own, "another of its rows."),
        (
            pl.concat([own, standing.select(period)]).unique(),
            "counts on record for other periods. To withdraw those, give --replace.",
        ),
    ):
        clashes = periods.sort("day").filter(day < end.cum_max().shift().over(_SERIES))
        if len(clashes):
            when = to_date(clashes["day"][0])
            raise InputError(f"{rows.sheet.name} covers {when}, and so does {what}")


def _differenced(
    rows: Rows, columns: Columns, field: str, frame: pl.DataFrame, standing: pl.DataFrame
) -> pl.DataFrame:
    """Where a day has only a running total, its own number is the rise since the one before."""
    running = RUNNING[field]
    if not frame[running].count():
        return frame
    headings = {plain(g or ""): hs[0] for (g, f), hs in columns.items() if f == running}
    parts = [frame.clear()]
    voyage = pl.lit(voyage_on(rows.job.ship, frame.select(day.min()).item() or 0).start)
    for (disease, group), part in frame.sort("day").group_by(_SERIES):
        earlier = standing.filter(
            grouping.eq_missing(group),
            day < part["day"][0],
            (day >= voyage).fill_null(True),
            disease=disease,
        )
        total, rises = earlier[field].sum(), []
        for row, stated, so_far in part.select("row", field, running).rows():
            if stated is None and so_far is not None:
                if so_far < total:
                    heading = headings.get(plain(group or "")) or headings[""]
                    why = (
                        f"is less than the total before it, {total:,}. If that was too high, "
                        "correct it. Only if the column holds each day's own number, give "
                        f"{map_option(field, heading)}."
                    )
                    rows.sheet.check(heading, rows.sheet.rows == row, why)
                stated = so_far - total
            total = total + (stated or 0) if so_far is None else so_far
            rises.append(stated)
        parts.append(part.with_columns(pl.Series(field, rises, dtype=pl.Int64)))
    risen = frame.filter(pl.col(field).is_null(), pl.col(running).is_not_null())
    rows.note(
        risen.unique("row").sort("row"),
        f"Days read as the rise in {' and '.join(map(repr, headings.values()))}",
    )
    return pl.concat(parts)
