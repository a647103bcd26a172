"""A line list of the ill, or a questionnaire that lists the well too."""

import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way, no_column
from pratique_gateway.history.records import Records
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import (
    classes,
    corrections,
    diagnoses,
    illnesses,
    laboratory,
    outcomes,
    signs,
)
from pratique_gateway.imports.findings.unread import check_unread
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.details import DETAIL_FIELDS, ID_FIELD, Details
from pratique_gateway.imports.people.identity import Identities
from pratique_gateway.imports.people.populations import write_populations
from pratique_gateway.imports.people.versions import SOURCES
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store.tables import DETAILS, ILLNESSES, OUTCOMES, TESTS
from pratique_gateway.vocabulary import case_words
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.words import plain

_ONSET = (
    "onset symptomonset symptomsonset illnessonset onsetofsymptoms onsetofillness firstsymptom "
    "firstsymptoms symptomstart symptomsstarted startillness illnessstart startofillness prodrome"
)
_SEEN = "illness symptom symptoms report reported notification visit diagnosis"
FIELDS = {
    **ID_FIELD,
    "onset": f"{either_way(_ONSET, 'date day datetime')} {_ONSET} onsetdateandtime "
    "datededebut debutdessymptomes datededebutdessymptomes datedebutsymptomes fechadeinicio "
    "fechainicio iniciodesintomas fechadeiniciodesintomas fechainiciosintomas symptombeginn "
    "erkrankungsbeginn krankheitsbeginn erkrankungsdatum iniziosintomi datainiziosintomi "
    f"fellill date day {either_way(_SEEN, 'date')} fecha datum",
    "onset_time": f"{either_way(_ONSET, 'time hour')} starthour starttime time",
    **classes.FIELDS,
    "imported": "importedcase travel travelrelated travelassociated infectedashore",
    "test_date": laboratory.SAMPLE_DATES,
    **laboratory.RESULT_FIELDS,
    **outcomes.FIELDS,
    **signs.SYMPTOM_FIELDS,
    **diagnoses.DISEASE_FIELD,
    "listed_by": "",
    **DETAIL_FIELDS,
}
_ANY_DATE = ("date", "day", "fecha", "datum")
_FEW_PEOPLE = 5  # who may well all be ill
_HEAD_COUNTS = {"cases", "newcases", "count", "incidence", "inbed", "active", "new"}


def import_cases(job: Job) -> None:
    rows = Rows(job, FIELDS)
    classes.claim_columns(rows)
    if not corrections.was_guessed(rows):
        rows.claim("id", "uuid", bool)
    diagnoses.claim_diagnoses(rows)
    outcomes.claim_columns(rows)
    named, frame = diagnoses.named(rows), signs.of_cases(rows)
    results = laboratory.results(rows, named)
    named = diagnoses.by_results(rows, named, results)
    _check_is_no_lab_sheet(rows, results)
    _check_kind_of_file(rows)
    rows.learn_dates("onset", "test_date", "confirmed", "outcome_date", *outcomes.EVENTS)
    frame = frame.with_columns(
        **rows.moments("onset", "onset_time").to_dict(),
        imported=_imported(rows),
        disease=diagnoses.counted_as(rows, named),
    )
    check_unread(rows)
    frame = classes.classify(rows, frame, named, results)
    frame = frame.with_columns(source=_source(rows, frame))
    read = dict(job.report.columns)
    tests, endings = _dated_tests(rows, results), outcomes.read_outcomes(rows)
    details, identities = Details(rows), Identities(rows)
    job.report.columns |= read  # a result that stays among the details was used all the same
    listed = identities.attach(frame)
    frame = diagnoses.without_other_complaints(rows, classes.only_cases(rows, listed))
    frame = diagnoses.diseases(rows, frame, named)
    frame, listed = illnesses.added_up(rows, frame), listed.select("row", "person", "day")
    with job.changing() as change:
        frame = identities.register(change, frame)
        identities.withdraw_vanished(change, ILLNESSES, OUTCOMES, TESTS)
        corrections.withdraw_dropped(rows, change, listed, ["person"], ILLNESSES, OUTCOMES, TESTS)
        stated = frame.select("person", "disease")
        corrections.withdraw_misread(rows, change, ILLNESSES, listed, stated)
        if tests is not None:
            sampled = tests.join(listed.drop("day"), "row").select("row", "person", "day", "time")
            tests = tests.drop_nulls("disease").join(frame.select("row", "person"), on="row")
            tests = laboratory.strongest(tests.filter(pl.col("result") != "pending"), [*TESTS.key])
            corrections.withdraw_misread(rows, change, TESTS, sampled, tests.select(TESTS.key))
        news = illnesses.news(rows, frame)
        details.write(change, frame)
        illnesses.write(rows, change, news)
        outcomes.write_outcomes(rows, change, frame, endings)
        if tests is not None:
            rows.write(change, TESTS, tests, is_main=False)
        write_populations(job, change, job.options.population)
        rows.tally(frame)


def _check_is_no_lab_sheet(rows: Rows, results: pl.DataFrame | None) -> None:
    """Taken for a case list, it would make suspected cases of those who tested negative."""
    options, fields = rows.job.options, {*rows.job.report.columns.values()}
    if results is None or "negative" not in results["result"] or options.case_if:
        return
    is_dated = "test_date" in rows.found or "onset" in rows.found
    has_onset = "onset" in options.map or plain(rows.found.get("onset", "date")) not in _ANY_DATE
    tells_of_illness = fields & {*classes.SAY_WHO, "outcome", "symptoms", "symptom", "episodes"}
    if is_dated and not (has_onset or tells_of_illness):
        raise InputError(
            f"{rows.sheet.name} has results but no onsets or symptoms, so it seems to be a lab "
            "sheet. Use: pratique import tests. If all of them are ill, give --case-if all."
        )


def _check_kind_of_file(rows: Rows) -> None:
    sheet, found = rows.sheet, rows.found
    if "id" not in found and (counts := [h for h in rows.unread() if plain(h) in _HEAD_COUNTS]):
        raise InputError(
            f"{sheet.name} has no ids and a column {counts[0]!r}, so it seems to hold counts. "
            "Use: pratique import counts."
        )
    if "onset" in found:
        return
    if "onset_time" in found:
        rows.take(found["onset_time"], "onset")
        return
    has_dates = any(map(rows.holds_dates, rows.unread()))
    says_who = rows.job.options.case_if or rows.found.keys() & {*classes.SAY_WHO, "outcome"}
    if not says_who and (has_dates or "id" not in found):
        raise no_column(sheet.name, list(sheet.cells), "onset")
    is_medical = {"symptoms", "symptom", "result"} & {*rows.job.report.columns.values()}
    if not (says_who or is_medical) and _lists_everyone(rows):
        raise InputError(
            f"{sheet.name} has no onsets or symptoms, and a row for everyone, so it seems to be a "
            "roster. Use: pratique import roster. If all of them are ill, give --case-if all."
        )
    rows.job.report.notes.append("No column gives the onset. If one does: --map onset=COLUMN.")


def _lists_everyone(rows: Rows) -> bool:
    rostered = Records.current(rows.job.ship)[DETAILS].filter(source="roster")["person"]
    return len(rows.sheet) >= rostered.n_unique() >= _FEW_PEOPLE


def _imported(rows: Rows) -> pl.Series:
    is_imported = cells.meaning_is(case_words.origin, "imported")
    names = "origin travelhistory recenttravel"
    rows.claim("imported", names, lambda text: answer(text) is not None or case_words.origin(text))
    return cells.answers(rows, "imported", is_imported)


def _dated_tests(rows: Rows, results: pl.DataFrame | None) -> pl.DataFrame | None:
    """A result with no date of its own only classifies the case, and stays among its details."""
    if results is not None and "test_date" in rows.found:
        dated = results.join(rows.frame(**rows.moments("test_date").to_dict()), on="row")
        return dated.drop_nulls("day")
    for heading, field in rows.job.report.columns.items():
        if field in ("result", "kind", "test_date"):
            rows.read_as(heading, "detail")
    return None


def _source(rows: Rows, frame: pl.DataFrame) -> pl.Series:
    """A file that lists the well is its own denominator, unless another is stated."""
    is_survey = frame["is_survey"].any() and not rows.job.options.population
    return values.as_words(rows.text("listed_by"), SOURCES).fill_null(
        "survey" if is_survey else "mention"
    )
