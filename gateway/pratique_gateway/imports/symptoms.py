"""Symptoms and temperatures, by person and day."""

import polars as pl

from pratique_gateway.disease.symptoms import BITS
from pratique_gateway.files.headings import either_way
from pratique_gateway.history.records import Records
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import corrections, signs
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.details import DETAIL_FIELDS, ID_FIELD, Details
from pratique_gateway.imports.people.identity import Identities
from pratique_gateway.imports.rows import NO_DATE, Rows
from pratique_gateway.store.tables import SYMPTOMS
from pratique_gateway.views.paperwork.exports import TEMPERATURE_HEADINGS

_WHEN = "onset symptom symptomonset report reported visit"
FIELDS = {
    **ID_FIELD,
    "date": f"{either_way(_WHEN, 'date day')} onset day datetime timestamp when reported",
    "time": either_way(_WHEN, "time"),
    "temperature": TEMPERATURE_HEADINGS,
    **signs.SYMPTOM_FIELDS,
    **DETAIL_FIELDS,
}

symptoms, centidegrees = pl.col("symptoms"), pl.col("centidegrees")


def import_symptoms(job: Job) -> None:
    rows = Rows(job, FIELDS)
    frame, said = rows.dated("date", "time"), signs.read_signs(rows)
    unread = {
        text: f"says {text[:60]!r}, which is not understood ({signs.how_to_read(rows, text)})"
        for text in cells.distinct(said["unread"])
    }
    frame = frame.with_columns(
        said["symptoms"],
        centidegrees=signs.temperatures(rows).fill_null(said["centidegrees"]),
        why=cells.spread(said["unread"], unread, pl.String),
    )
    is_bare = symptoms.is_null() & centidegrees.is_null()
    details, identities = Details(rows), Identities(rows)
    listed = identities.attach(frame)
    frame = rows.skip(listed, pl.col("day").is_null(), NO_DATE)
    frame = rows.skip(frame, pl.col("why").is_not_null(), pl.col("why"))
    if {"symptom", "episodes", "temperature"} & set(job.report.columns.values()):
        frame = rows.skip(frame, is_bare, "has no symptom and no temperature", is_fault=False)
    # A list of who reported sick needs no more than that.
    frame = frame.with_columns(symptoms.fill_null(is_bare.cast(pl.Int64) * BITS["unwell"]))
    frame = rows.skip_rivals(frame, ["who", *SYMPTOMS.schema.names()[1:]])
    with job.changing() as change:
        frame = identities.register(change, frame)
        identities.withdraw_vanished(change, SYMPTOMS)
        corrections.withdraw_dropped(rows, change, listed, ["person", "day"], SYMPTOMS)
        details.write(change, frame.with_columns(source=pl.lit("mention")))
        news = _together(frame).join(
            _together(Records.of(job.ship, frame["person"]).symptoms),
            SYMPTOMS.schema.names(),
            "anti",
            nulls_equal=True,
        )
        facts = news.unique(SYMPTOMS.key, maintain_order=True)
        facts = facts.with_columns(verdict=job.ship.ledger.write(change.id, SYMPTOMS, facts))
        rows.judge(news.join(facts, on=SYMPTOMS.key, nulls_equal=True))
        rows.tally(frame)


def _together(reports: pl.DataFrame) -> pl.DataFrame:
    """Several rows about one moment add up: some files give each symptom a row."""
    return reports.with_columns(
        symptoms.bitwise_or().over(SYMPTOMS.key), centidegrees.max().over(SYMPTOMS.key)
    )
