"""Daily head counts, for the whole ship or by group."""

import re

import polars as pl

from pratique_gateway.actions.imports import diagnoses
from pratique_gateway.actions.imports.job import Job
from pratique_gateway.actions.imports.populations import write_populations
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.errors import InputError
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way
from pratique_gateway.history.people import as_role
from pratique_gateway.history.voyages import voyage_on
from pratique_gateway.history.whereabouts import stated_populations
from pratique_gateway.store.tables import COUNTS
from pratique_gateway.words import choose, plain

FIELDS = {
    "date": f"{either_way('onset report reporting test', 'date day')} dates day onset",
    "new": "newcases casesnew dailycases dailynewcases cases incidence onsets newonsets newill "
    "numberofcases noofcases casecount ncases confirmed confirmedcases count n i",
    "active": "activecases current currentcases inbed confinedtobed prevalence sicklist",
    "tested": "tests newtests testsdone testsperformed numbertested peopletested ntests samples",
    "positive": "pos positives positivetests testspositive newpositives testedpositive npositive",
    "cumulative": "cumulativecases casescumulative cumcases runningtotal totalcases casestotal "
    "casestodate totaltodate cumulativetotal",
    "population": "aboard onboard peopleaboard pob crewsize",
    "group": "grouping role category type department",
    **diagnoses.DISEASE_FIELD,
}
_COUNTED = ("new", "active", "tested", "positive")
_RUNNING = re.compile(r"(?i)(?<![a-z])cum|running|to.?date")
_EVERYONE = ("all", "total", "everyone", "overall")
_SUSPICIOUS_RISES = 7

day, grouping, new = pl.col("day"), pl.col("grouping"), pl.col("new")


def import_counts(job: Job) -> None:
    rows = Rows(job, FIELDS, "date")
    _set_running_totals_apart(rows)
    wide = _group_columns(rows)
    if not (wide or rows.found.keys() & {*_COUNTED, "cumulative"}):
        raise InputError(
            f"{rows.sheet.name} has no column that reads as {', '.join(_COUNTED)} or cumulative. "
            "Name one with --map new=COLUMN, or each group's new cases with --group NAME=COLUMN. "
            f"The headings left are: {', '.join(rows.unread()[:40]) or 'none'}."
        )
    for heading in rows.unread():
        rows.read_as(heading, "not used")
    frame = diagnoses.diseases(rows, _long(rows, wide))
    populations = frame.filter(pl.col("population") > 0).sort("day")
    frame = rows.skip(frame, day.is_null(), "has no date")
    has_counts = pl.any_horizontal(pl.col(*_COUNTED, "cumulative").is_not_null())
    frame = rows.skip(frame, ~has_counts, "has no count")
    frame = rows.skip_rivals(frame, COUNTS.key)
    standing = job.ship.ledger[COUNTS]
    if "cumulative" in rows.found:
        frame = _differenced(rows, frame, standing)
    merged = frame.join(standing, COUNTS.key, "left", suffix="_old", nulls_equal=True)
    merged = merged.with_columns(pl.coalesce(name, f"{name}_old") for name in _COUNTED)
    with job.changing() as change:
        rows.write(change, COUNTS, merged)
        stated = dict(populations.select("grouping", "population").rows()) | job.options.population
        before = stated_populations(job.ship, job.dates.today)
        alone = populations.filter(day.is_null(), ~has_counts)
        same = pl.Series([before.get(g) == stated[g] for g in alone["grouping"]], dtype=pl.Boolean)
        rows.judge(alone.filter(~same).with_columns(verdict=pl.lit("added")))
        write_populations(job, change, stated, job.ship.ledger[COUNTS]["grouping"].drop_nulls())
        rows.tally(pl.concat([frame, alone]))


def _set_running_totals_apart(rows: Rows) -> None:
    """`Cases (cumulative)` is not `cases`."""
    for field in _COUNTED:
        if _RUNNING.search(heading := rows.found.get(field, "")):
            del rows.found[field], rows.job.report.columns[heading]
            if field == "new" and rows.found.setdefault("cumulative", heading) == heading:
                rows.read_as(heading, "cumulative")


def _group_columns(rows: Rows) -> dict[str, list[str]]:
    named = rows.job.options.group
    unread = pl.Series(rows.unread(), dtype=pl.String)
    roles = pl.select(as_role(pl.lit(unread))).to_series()
    if not named and sorted(roles.drop_nulls()) == ["crew", "passengers"]:
        named = [(role, heading) for role, heading in zip(roles, unread, strict=True) if role]
    groups: dict[str, list[str]] = {}
    for name, column in dict.fromkeys(named):
        heading = choose(column.strip(), rows.sheet.cells, "column")
        if _RUNNING.search(heading):
            raise InputError(f"--group takes new cases, but {heading!r} is a running total.")
        groups.setdefault(name, []).append(heading)
        rows.found = {field: h for field, h in rows.found.items() if h != heading}
        rows.read_as(heading, f"new, for {name}")
    return groups


def _long(rows: Rows, wide: dict[str, list[str]]) -> pl.DataFrame:
    """A row for each day and group."""
    sheet, dated = rows.sheet, rows.frame(day=rows.moments("date")["day"])
    counts = {
        field: values.counts(sheet, rows.found[field]) if field in rows.found else pl.lit(None)
        for field in (*_COUNTED, "cumulative", "population")
    }
    parts = [
        dated.with_columns(grouping=rows.text("group"), **counts).cast(
            dict.fromkeys(counts, pl.Int64)
        )
    ]
    if "positive" in rows.found:
        excess = parts[0]["positive"] > parts[0]["tested"]
        rows.note(dated.filter(excess), "Days with more positive than tested")
    rises = parts[0].sort("day")["new"].drop_nulls().diff()
    if (rises >= 0).all() and (rises > 0).sum() >= _SUSPICIOUS_RISES:
        rows.job.report.notes.append(
            "New cases never fall. For running totals, undo and --map cumulative=COLUMN."
        )
    for name, headings in wide.items():
        columns = [pl.lit(values.counts(sheet, heading)) for heading in headings]
        said = pl.any_horizontal(column.is_not_null() for column in columns)
        total = pl.when(said).then(pl.sum_horizontal(columns))
        parts.append(dated.with_columns(grouping=pl.lit(name), new=total))
    frame = pl.concat(parts, how="diagonal").sort("row", maintain_order=True)
    spellings: dict[str, str | None] = dict.fromkeys(_EVERYONE)
    names = pl.concat([rows.job.ship.ledger[COUNTS]["grouping"], frame["grouping"]])
    for name in names.drop_nulls().unique(maintain_order=True):
        spellings.setdefault(plain(name), name)
    return frame.with_columns(
        grouping=values.each_distinct(frame["grouping"], lambda g: spellings[plain(g)], pl.String)
    )


def _differenced(rows: Rows, frame: pl.DataFrame, standing: pl.DataFrame) -> pl.DataFrame:
    """Where a day has only a running total, its new cases are the rise since the one before."""
    heading, parts = rows.found["cumulative"], [frame.clear()]
    voyage = pl.lit(voyage_on(rows.job.ship, frame.select(day.min()).item() or 0).start)
    for (disease, group), part in frame.sort("day").group_by("disease", "grouping"):
        earlier = standing.filter(
            grouping.eq_missing(group),
            day < part["day"][0],
            (day >= voyage).fill_null(True),
            disease=disease,
        )
        total, news = earlier["new"].sum(), []
        for row, stated, running in part.select("row", "new", "cumulative").rows():
            if stated is None and running is not None:
                if running < total:
                    why = (
                        "is less than the total before it. For daily counts give --map new=COLUMN."
                    )
                    rows.sheet.check(heading, rows.sheet.rows == row, why)
                stated = running - total
            total = total + (stated or 0) if running is None else running
            news.append(stated)
        parts.append(part.with_columns(new=pl.Series(news, dtype=pl.Int64)))
    rows.note(
        frame.filter(new.is_null() & pl.col("cumulative").is_not_null()),
        f"Days whose new cases are the rise in {heading!r}",
    )
    return pl.concat(parts)
