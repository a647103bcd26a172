"""How the illnesses in a case list ended."""

import re

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.disease.cases import LONGEST_ILLNESS_DAYS
from pratique_gateway.files.headings import either_way, knows
from pratique_gateway.imports import cells
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store import imports
from pratique_gateway.store.tables import OUTCOMES
from pratique_gateway.vocabulary import case_words

_ADMITTED = (
    "hospitalised hospitalized hospitalisation hospitalization hosp admission admitted admit "
    "hospitaladmission admittedtohospital hospitalizationadmission"
)
#: Columns that hold a date, or only yes or no.
EVENTS = {
    "recovered": either_way("recovery recovered", "date day on"),
    "last_day_ill": f"{either_way('illness symptoms symptom', 'end')} lastsymptom "
    f"{either_way('lastsymptom resolution', 'date')} resolved",
    "hospitalised": f"{either_way(_ADMITTED, 'date day on')} {_ADMITTED} "
    "hospitalizationadmittedtohealthfacility",
    "evacuated": f"{either_way('evacuation evacuated medevac', 'date day on')} medevac evacuation",
    "died": f"{either_way('death died deceased persondeath', 'date day on')} death deaths dead "
    "deceased fatal deces decede datededeces fallecido defuncion fechadedefuncion "
    "todesdatum verstorben sterbedatum",
}
FIELDS = {
    "outcome": "finaloutcome clinicaloutcome disposition vitalstatus outcomeid",
    "outcome_date": either_way("outcome", "date day"),
    **EVENTS,
    "survived": "alive",
}

day, outcome, onset = pl.col("day"), pl.col("outcome"), pl.col("onset")


def claim_columns(rows: Rows) -> None:
    rows.claim(
        "outcome", "status casestatus finalstatus condition evolution evolucion verlauf", _outcomes
    )
    # One plain ending shows what the column is, and its other cells are then asked about.
    endings = ("recovered", "hospitalised", "died")
    rows.claim("outcome", "status casestatus", lambda t: case_words.outcome(t) in endings, False)
    for field, names in EVENTS.items():  # a file may have both `Died` and `Date of death`
        for heading in filter(knows({field: names}), rows.unread()):
            rows.read_as(heading, field)


def _outcomes(text: str) -> list[str] | None:
    parts = [text] if case_words.outcome(text) else re.split("[,;]| then | and ", text)
    said = [case_words.outcome(part) for part in parts if part.strip()]
    return list(filter(None, said)) if said and all(said) else None


def read_outcomes(rows: Rows) -> pl.DataFrame:
    """Columns `row`, `outcome` and `day`."""
    read: dict[str, list[str]] = {}
    if heading := rows.found.get("outcome"):
        read = cells.understood(rows, heading, _outcomes, cells.one_of(case_words.outcome.meanings))
        cells.show(rows, heading, {text: ", ".join(said) for text, said in read.items()})
    words = cells.spread(rows.text("outcome"), {t: " ".join(s) for t, s in read.items()}, pl.String)
    said = rows.frame(outcome=words.str.split(" "), day=rows.moments("outcome_date")["day"])
    dead = rows.frame(outcome=pl.lit("died"), day=pl.lit(None, pl.Int64))
    parts = [said.explode("outcome"), dead.filter(~cells.answers(rows, "survived"))]
    for heading, field in rows.job.report.columns.items():
        if field in EVENTS:
            events, is_last = cells.events(rows, heading), field == "last_day_ill"
            name = pl.lit("recovered" if is_last else field)
            parts.append(
                rows.frame(outcome=name, day=events["day"] + is_last).filter(events["happened"])
            )
    stated = pl.concat(parts).filter(outcome != "ill")
    return stated.group_by("row", "outcome", maintain_order=True).agg(day.min())


def write_outcomes(rows: Rows, change: Change, cases: pl.DataFrame, stated: pl.DataFrame) -> None:
    known = cases.filter(pl.col("who") > 0)["person"]
    cases = cases.select("row", "person", "disease", "is_case", onset="day")
    stated = stated.join(cases, on="row", maintain_order="left")
    stated = stated.filter(pl.col("is_case") | (outcome != "recovered"))
    late = stated.filter(day - onset > LONGEST_ILLNESS_DAYS, outcome="died")
    rows.note(late, f"Deaths over {LONGEST_ILLNESS_DAYS} days after onset, not put down to it")
    rows.note(stated.filter(day < onset), "Outcomes dated before the onset, kept with no date")
    stated = stated.with_columns(day=pl.when((day >= onset).fill_null(True)).then(day))
    # Of an episode's rows, the last recovery holds, and the first of anything else.
    key = ["person", "disease", "onset", "outcome"]
    holds = pl.when(outcome="recovered").then(day.max().over(key)).otherwise(day.min().over(key))
    stated = stated.filter(day.eq_missing(holds)).unique(
        OUTCOMES.key, keep="first", maintain_order=True
    )
    standing = change.ship.ledger.of(OUTCOMES, known)
    if len(standing):
        stated = _beside_those_on_record(rows, change, cases, stated, standing)
    died_before = (outcome == "died") & (pl.col("outcome_old") == "died")
    rows.write(change, OUTCOMES, stated, died_before, is_main=False)


def _beside_those_on_record(
    rows: Rows, change: Change, cases: pl.DataFrame, stated: pl.DataFrame, standing: pl.DataFrame
) -> pl.DataFrame:
    """The outcomes that are new. A file corrects an earlier file's dates, but not the officer's."""
    same = ["person", "outcome", "day"]
    # To say that it happened does not take back when.
    dated = stated.filter(day.is_null()).drop("day").join(standing.select(same), on=same[:2])
    stated = pl.concat([stated.join(dated, ["row", "outcome"], "anti"), dated], how="diagonal")
    fields = set(rows.job.report.columns.values())
    kinds = [kind for kind in EVENTS if {kind, "outcome"} & fields]
    kinds += ["recovered"] * ("last_day_ill" in fields) + ["died"] * ("survived" in fields)
    earlier = list(imports.files(change.ship.db, "cases"))
    unstated = (
        standing.filter(pl.col("change").is_in(earlier), outcome.is_in(kinds))
        .join(stated, on=same, how="anti", nulls_equal=True)
        .join(cases, on=["person", "disease"])
        .filter((day - onset).is_between(0, LONGEST_ILLNESS_DAYS).fill_null(True))
    )
    stale = unstated
    if not rows.job.options.replace:
        stale = unstated.join(stated, ["person", "outcome"], "semi")
        what = "Rows that lack an outcome which is on record, and stays unless you give --replace"
        rows.note(unstated.join(stale, "id", "anti").sort("row"), what)
    change.ship.ledger.retract(change.id, OUTCOMES, stale["id"].unique())
    rows.judge(stale.with_columns(verdict=pl.lit("updated")))
    return stated.join(standing, on=same, how="anti", nulls_equal=True)
