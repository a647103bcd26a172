"""How the illnesses in a case list ended."""

from dataclasses import replace

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.disease.cases import LONGEST_ILLNESS_DAYS
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way
from pratique_gateway.store import changes
from pratique_gateway.store.tables import OUTCOMES

_MEANINGS = {
    "recovered": "recover recovery resolved well cured discharged released fit returnedtoduty",
    "hospitalised": "hospitalized hospital admitted inhospital icu",
    "evacuated": "medevac medevaced evacuation medicalevacuation disembarked landed transferred",
    "died": "death dead deceased fatal expired",
    "ill": "alive survived sick stillill ongoing active recovering improving stable isolated "
    "inisolation isolation pending open none symptomatic undertreatment",
}
_ADMITTED = "hospitalised hospitalized hospitalisation hospitalization hosp admission admitted"
FIELDS = {
    "outcome": "finaloutcome clinicaloutcome disposition vitalstatus",
    "outcome_date": either_way("outcome", "date day"),
    "recovered": either_way("recovery recovered", "date day on"),
    "last_day_ill": f"{either_way('illness symptoms symptom', 'end')} lastsymptom "
    f"{either_way('lastsymptom resolution', 'date')} resolved",
    "hospitalised": f"{either_way(_ADMITTED, 'date day on')} hospitalized admitted",
    "evacuated": f"{either_way('evacuation evacuated medevac', 'date day on')} medevac",
    "died": f"{either_way('death died', 'date day on')} death dead deceased",
}
#: Columns that hold a date, or only yes or no.
_EVENTS = ("recovered", "last_day_ill", "hospitalised", "evacuated", "died")

day, outcome, onset = pl.col("day"), pl.col("outcome"), pl.col("onset")


def read_outcomes(rows: Rows) -> pl.DataFrame:
    """Columns `row`, `outcome` and `day`."""
    rows.claim("outcome", "status casestatus condition", lambda c: values.as_words(c, _MEANINGS))
    words = rows.text("outcome")
    if "outcome" in rows.found:
        words = values.words(rows.sheet, rows.found["outcome"], _MEANINGS)
    parts = [rows.frame(outcome=words, day=rows.moments("outcome_date")["day"])]
    for field in filter(rows.found.__contains__, _EVENTS):
        heading, column = rows.found[field], rows.text(field)
        answers = values.as_answers(column)
        if (values.as_numbers(column) > 1).any():  # then 0 and 1 are days too
            answers = answers.clear(len(answers))
        dates = column.set(answers.is_not_null(), None)
        days = rows.job.dates.read(replace(rows.sheet, cells={heading: dates}), heading)["day"]
        is_last = field == "last_day_ill"
        events = rows.frame(outcome=pl.lit("recovered" if is_last else field), day=days + is_last)
        parts.append(events.filter(answers.fill_null(False) | days.is_not_null()))
    stated = pl.concat(parts).filter(outcome != "ill")
    return stated.group_by("row", "outcome", maintain_order=True).agg(day.min())


def write_outcomes(rows: Rows, change: Change, cases: pl.DataFrame, stated: pl.DataFrame) -> None:
    """The file corrects what earlier files said, but not what the officer entered."""
    ledger = change.ship.ledger
    cases = cases.select("row", "person", "disease", "classification", onset="day")
    stated = stated.join(cases, on="row", maintain_order="left")
    stated = stated.filter((pl.col("classification") != "none") | (outcome != "recovered"))
    late = stated.filter(day - onset > LONGEST_ILLNESS_DAYS, outcome="died")
    rows.note(late, f"Deaths over {LONGEST_ILLNESS_DAYS} days after onset, not put down to it")
    rows.note(stated.filter(day < onset), "Outcomes dated before the onset, kept with no date")
    stated = stated.with_columns(day=pl.when((day >= onset).fill_null(True)).then(day))
    standing = ledger.of(OUTCOMES, cases["person"])
    if len(standing):
        same = ["person", "outcome", "day"]
        # To say that it happened does not take back when.
        dated = stated.filter(day.is_null()).drop("day").join(standing.select(same), on=same[:2])
        stated = pl.concat([stated.join(dated, ["row", "outcome"], "anti"), dated], how="diagonal")
        imports = [
            c.id for c in changes.log(change.ship.db) if c.summary.startswith("import cases")
        ]
        kinds = [kind for kind in _MEANINGS if {kind, "outcome"} & rows.found.keys()]
        stale = (
            standing.filter(
                pl.col("change").is_in(imports),
                outcome.is_in(kinds + ["recovered"] * ("last_day_ill" in rows.found)),
            )
            .join(stated, on=same, how="anti", nulls_equal=True)
            .join(cases, on=["person", "disease"])
            .filter((day - onset).is_between(0, LONGEST_ILLNESS_DAYS).fill_null(True))
        )
        ledger.retract(change.id, OUTCOMES, stale["id"].unique())
        rows.judge(stale.with_columns(verdict=pl.lit("updated")))
        stated = stated.join(standing, on=same, how="anti", nulls_equal=True)
    died_before = (outcome == "died") & (pl.col("outcome_old") == "died")
    rows.write(change, OUTCOMES, stated, died_before, is_main=False)
