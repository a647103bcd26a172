"""A lab sheet: one test a row, or a column for each kind of test."""

import polars as pl

from pratique_gateway.files.headings import either_way, no_column
from pratique_gateway.history.people import find_by_id
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import corrections, diagnoses, laboratory
from pratique_gateway.imports.findings.result_columns import is_specimen
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.details import DETAIL_FIELDS, ID_FIELD, Details
from pratique_gateway.imports.people.identity import Identities
from pratique_gateway.imports.rows import NO_DATE, Rows
from pratique_gateway.store.tables import TESTS
from pratique_gateway.vocabulary.assays import is_environmental
from pratique_gateway.vocabulary.results import is_control

_TAKEN = "sample sampling specimen collection collected swab test"
FIELDS = {
    **ID_FIELD,
    "date": f"{laboratory.SAMPLE_DATES} collected collectedon collectedat sampled sampledon "
    "sampledat testedon datetested datetaken day datetime timestamp when resultdate dateofresult "
    "fecha datum",
    "time": either_way(_TAKEN, "time"),
    **laboratory.RESULT_FIELDS,
    **diagnoses.DISEASE_FIELD,
    **DETAIL_FIELDS,
}

result, why = pl.col("result"), pl.col("why")


def import_tests(job: Job) -> None:
    rows = Rows(job, FIELDS)
    frame = rows.dated("date", "time")
    results = laboratory.results(
        rows, diagnoses.named(rows), "outcome status positive detected value"
    )
    if results is None:
        raise no_column(rows.sheet.name, list(rows.sheet.cells), "result")
    details, identities = Details(rows), Identities(rows)
    listed = identities.attach(_only_peoples(rows, _without_controls(rows, frame)))
    frame = _usable(rows, listed.join(results, on="row", maintain_order="left_right"))
    key = ["who", *TESTS.key[1:]]
    frame = laboratory.strongest(rows.skip_rivals(frame, key, prefer=result == "positive"), key)
    with job.changing() as change:
        frame = identities.register(change, frame)
        identities.withdraw_vanished(change, TESTS)
        listed = listed.select("row", "person", "day", "time")
        corrections.withdraw_misread(rows, change, TESTS, listed, frame.select(TESTS.key))
        corrections.withdraw_dropped(rows, change, listed, ["person", "day"], TESTS)
        details.write(change, frame.with_columns(source=pl.lit("mention")))
        rows.write(change, TESTS, frame)
        rows.tally(frame)


def _without_controls(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """A control is named in place of a person's id, or where there is none, in another column."""

    def names_control(column: pl.Series) -> pl.Series:
        texts = cells.distinct(column.filter(~column.str.contains(r"\d")))
        return column.is_in(list(filter(is_control, texts))).fill_null(False)

    ids = rows.text("id")
    controls = names_control(ids)
    if controls.any():
        controls &= find_by_id(rows.job.ship, ids).is_null()
    if ids.has_nulls():
        for heading, field in rows.job.report.columns.items():
            if field == "name" or (field == "detail" and not is_control(heading)):
                is_unnamed = ids.is_null() & (field == "name" or rows.text("name").is_null())
                labels = rows.sheet[heading].set(~is_unnamed, None)
                controls |= names_control(labels)
                if field == "detail":  # elsewhere they may be someone's initials
                    controls |= labels.is_in(["PC", "NC", "PTC"]).fill_null(False)
    return rows.skip(frame, pl.lit(controls), "is a control", is_fault=False)


def _only_peoples(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """A laboratory's sheet also lists its controls, and samples of water, food and surfaces."""
    for heading, field in rows.job.report.columns.items():
        if field == "detail" and is_specimen(heading):
            specimens = rows.sheet[heading]
            others = [t for t in cells.distinct(specimens) if is_control(t) or is_environmental(t)]
            is_other = pl.col("row").is_in(
                rows.sheet.rows.filter(specimens.is_in(others)).implode()
            )
            frame = rows.skip(frame, is_other, "is no person's sample", is_fault=False)
    return frame


def _usable(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """A row with several findings is skipped for the last of these reasons that fits one."""
    left_out = frame.filter(why.is_not_null(), result != "pending")
    frame = rows.skip(frame, result == "pending", "has no result yet", is_fault=False)
    frame = rows.skip(frame, why.is_not_null() & ~pl.col("is_fault"), why, is_fault=False)
    frame = rows.skip(frame, why.is_not_null(), why)
    for (reason,), part in left_out.join(frame, "row", "semi").group_by("why", maintain_order=True):
        rows.note(part, f"Rows of which a part was left out, as it {reason}")
    return rows.skip(frame, pl.col("day").is_null(), NO_DATE)
