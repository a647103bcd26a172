"""Which rows of a case list are cases, and how sure each is."""

import polars as pl

from pratique_gateway.disease.cases import meets_definition
from pratique_gateway.disease.profile import CLASSIFICATIONS
from pratique_gateway.errors import InputError
from pratique_gateway.files.conditions import rows_where
from pratique_gateway.files.headings import either_way, without_remark
from pratique_gateway.imports import cells
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary import case_words
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.pathogens import GUT_PATHOGENS, PATHOGENS

_CONFIRMATION = "confirmation confirmed labconfirmation labconfirmed laboratoryconfirmation"
FIELDS = {
    "ill": "sick isill wasill illyn iscase illyesno casecontrol caseorcontrol "
    "malade enfermo krank erkrankt",
    "reportable": "reportablecase isreportable reportableyn vspreportable reportableagecase "
    "agecase meetscasedefinition meetsdefinition casedefinitionmet meetsagecasedefinition "
    "meldepflichtig declarable notificable",
    "record_type": "typeofrecord persontype caseorcontact casecontact",
    "classification": "caseclassification caseclass casedefinition casedef epicasedef "
    "finalclassification classificationofcase clasificacion falldefinition klassifikation",
    "confirmed": f"{either_way(_CONFIRMATION, 'date')} labconfirmed laboratoryconfirmed "
    "labconfirmation laboratoryconfirmation confirmedon confirmedcase",
    "symptomless": "asymptomatic nosymptoms",
    "symptomatic": "hassymptoms anysymptoms symptomssymptomatic",
}
SAY_WHO = {"ill", "reportable", "classification", "record_type"}
#: From the weakest.
CLASSES = pl.Enum(["none", *CLASSIFICATIONS])
# With more rows than this that show no sign of illness, the file is no list of the ill.
_SIGNLESS_SHARE, _SIGNLESS_ROWS = 0.2, 10
_WITHOUT_SYMPTOMS = "confirmed, with no symptoms"

stated, ill, tested, day = pl.col("stated"), pl.col("ill"), pl.col("tested"), pl.col("day")
_is_ill = cells.meaning_is(case_words.illness, "ill")


def claim_columns(rows: Rows) -> None:
    vague = "case status casestatus casetype category type"
    for heading in [*rows.unread(), *filter(None, [rows.found.get("role")])]:
        texts = cells.sample(rows.sheet[heading])
        types = {case_words.record_type(text) for text in texts} if len(texts) < 10 else set()
        if {"case", "contact"} <= types and None not in types and "record_type" not in rows.found:
            rows.take(heading, "record_type")
    rows.claim("symptomatic", f"{vague} symptomstatus", case_words.symptoms)
    for heading in rows.unread():
        is_open = without_remark(heading) == "case" and "id" not in rows.found
        if is_open and _holds_ids(rows.sheet[heading].drop_nulls()):
            rows.take(heading, "id")
    rows.claim("ill", "case illness status casestatus", _says_who_is_ill)
    statuses = "status casestatus casetype finalstatus"
    rows.claim("ill", "type casetype category", case_words.illness)
    rows.claim("classification", f"case {statuses}", case_words.classification)
    # One plain class shows what the column is, and its other cells are then asked about.
    rows.claim("classification", statuses, _is_plain_class, every=False)


def _holds_ids(column: pl.Series) -> bool:
    is_worded = all(
        answer(text) is not None or case_words.classification(text) or case_words.illness(text)
        for text in cells.sample(column)
    )
    return not is_worded and not column.is_duplicated().any()


def _says_who_is_ill(text: str) -> bool:
    return answer(text) is not None or _is_ill(text) is not None or text == "2"


def _is_plain_class(text: str) -> bool:
    return len(text) > 1 and case_words.classification(text) in CLASSIFICATIONS


def only_cases(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that a tracing tool's export has for contacts, places and events."""
    what = pl.col("record_type")
    why = pl.format("is a {}, and no case", what)
    return rows.skip(frame, ~what.is_in(["case", "visit"]), why, is_fault=False)


def classify(
    rows: Rows, frame: pl.DataFrame, named: pl.Series, results: pl.DataFrame | None
) -> pl.DataFrame:
    """Add `is_case`, `symptomless`, and `classification`, which is null if no class is stated.

    `frame` has every row of the file, with its onset, its signs and its `disease`. `is_survey` is
    added too, and is true of those who are listed as well.
    """
    job = rows.job
    said = cells.chosen(rows, "classification", case_words.classification)
    frame = frame.with_columns(
        stated=said.replace({"unstated": None, _WITHOUT_SYMPTOMS: "confirmed"}),
        symptomless=_symptomless(rows, said),
        ill=_who_is_ill(rows, frame),
        record_type=cells.chosen(rows, "record_type", case_words.record_type),
        is_confirmed=_is_confirmed(rows),
        other_cause=named.is_in([*{*GUT_PATHOGENS} - {*job.ship.profiles}]).fill_null(False),
    ).join(_by_tests(rows, frame, results), on="row", how="left", maintain_order="left")
    says_who = rows.found.keys() & SAY_WHO
    if not (says_who or job.options.case_if or results is not None) and "onset" in rows.found:
        _check_all_are_ill(rows, frame)
    is_positive = tested.is_in(["probable", "confirmed"]).fill_null(False)
    has_other_cause = (
        pl.col("other_cause") | pl.col("other_positive").fill_null(False)
    ) & ~is_positive
    has_other_cause &= pl.col("disease") != "generic"
    is_confirmed = pl.col("is_confirmed") & ~has_other_cause & tested.ne_missing("suspected")
    is_proven = is_positive | is_confirmed
    is_doubted = has_other_cause & (stated == "confirmed")
    rows.note(frame.filter(is_doubted), "Cases confirmed as another disease, and so only probable")
    is_well = (~ill | (ill.is_null() & pl.col("symptomless") & (tested == "suspected"))) & ~(
        is_proven & (not job.options.case_if)
    )
    is_visit = _is_visit(rows, frame, is_proven)
    by_evidence = pl.max_horizontal(
        pl.when(is_positive | ill.is_null()).then(tested).cast(CLASSES),
        pl.when(is_confirmed).then(pl.lit("confirmed", CLASSES)),
    )
    classification = (
        pl.when(is_well | is_visit)
        .then(pl.lit("none"))
        .when(is_doubted)
        .then(pl.lit("probable"))
        .otherwise(pl.coalesce(stated, by_evidence.cast(pl.String)))
    )
    is_case = classification.ne_missing("none")
    return frame.with_columns(
        classification=classification,
        is_case=is_case,
        is_survey=(~ill).fill_null(False),
        symptomless=pl.when(is_case).then(pl.coalesce("symptomless", pl.when(~ill).then(True))),
    ).drop("stated", "tested", "ill", "is_confirmed", "other_cause", "other_positive")


def _symptomless(rows: Rows, classes: pl.Series) -> pl.Expr:
    return pl.coalesce(
        cells.answers(rows, "symptomless", cells.meaning_is(case_words.symptoms, "none")),
        ~cells.answers(rows, "symptomatic", cells.meaning_is(case_words.symptoms, "some")),
        pl.when(pl.lit(classes == _WITHOUT_SYMPTOMS) | pl.col("is_well")).then(True),
    )


def _is_confirmed(rows: Rows) -> pl.Series | pl.Expr:
    if "confirmed" not in rows.found:
        return pl.lit(False)
    return cells.events(rows, rows.found["confirmed"])["happened"]


def _who_is_ill(rows: Rows, frame: pl.DataFrame) -> pl.Series:
    """Null unless the file says who is."""
    if rows.job.options.case_if:
        return rows_where(rows.job.options.case_if, rows.sheet, rows.job.dates)
    answers, has_onset = cells.answers(rows, "ill", _is_ill), frame["day"].is_not_null()
    if "ill" not in rows.found:
        return answers
    if cells.has_coding(rows) and (has_onset & ~answers).sum() > (has_onset & answers).sum():
        heading = rows.found["ill"]
        raise InputError(
            f"{rows.sheet.name}: under {heading!r}, 1 would mean ill, but more of the onsets are "
            f"beside a 2. Say what each means with {cells.read_option(heading, '1')} and "
            f"{cells.read_option(heading, '2')}, where MEANING is yes or no."
        )
    rows.note(frame.filter(answers.is_null()), "Rows taken as ill only if they have an onset")
    return answers.fill_null(has_onset)


def _is_visit(rows: Rows, frame: pl.DataFrame, is_proven: pl.Expr) -> pl.Expr:
    """No case, by the file's word, or else by the case definition where episodes are counted."""
    if rows.job.options.case_if:
        return pl.lit(False)
    reportable = pl.lit(cells.answers(rows, "reportable", _is_ill))
    reportable = pl.when(record_type="visit").then(False).otherwise(reportable)
    falls_short = pl.lit(False)
    if frame["is_counted"].any():
        bits = pl.col("symptoms").fill_null(0)
        meets = pl.any_horizontal(
            (pl.col("disease") == name) & meets_definition(profile, bits)
            for name, profile in rows.job.ship.profiles.items()
        )
        is_unsaid = reportable.is_null() & stated.is_null() & ill.is_null() & ~is_proven
        falls_short = is_unsaid & pl.col("is_counted") & pl.col("unread").is_null() & ~meets
        rows.note(
            frame.filter(falls_short),
            "Visits that are no case, as their episodes do not meet the case definition "
            "(--case-if all counts them)",
        )
    if "reportable" in rows.found:
        unsaid = frame.filter(reportable.is_null(), ~falls_short)
        rows.note(unsaid, "Rows that do not say whether they are reportable, taken as cases")
    return (~reportable).fill_null(False) | falls_short.fill_null(False)


def _by_tests(rows: Rows, frame: pl.DataFrame, results: pl.DataFrame | None) -> pl.DataFrame:
    """Someone listed whose tests are all negative is only suspected."""
    if results is None:
        return pl.DataFrame(schema={"row": int, "tested": str, "other_positive": bool})
    results = results.join(frame.select("row", own="disease"), "row", maintain_order="left")
    is_own, result = pl.col("disease") == pl.col("own"), pl.col("result")
    is_other = (result == "positive") & ~is_own.fill_null(False) & pl.col("target").is_not_null()
    rows.note(results.filter(is_other), "Positive tests for something else, which confirm nothing")
    for (why,), part in results.filter("is_fault").group_by("why", maintain_order=True):
        rows.note(part, f"Results that count for nothing, as each {why}")
    makes = {
        f"{name} {kind}": made
        for name, profile in rows.job.ship.profiles.items()
        for kind, made in profile.cases.positive_tests.items()
    }
    by_kind = pl.format("{} {}", "disease", "kind").replace_strict(
        makes, default="confirmed", return_dtype=pl.String
    )
    made = pl.when(result="positive").then(by_kind).when(result="negative").then(pl.lit("none"))
    results = results.with_columns(
        tested=pl.when(is_own).then(made.replace("none", "suspected")).cast(CLASSES),
        other_positive=is_other & pl.col("target").is_in(list(PATHOGENS)),
    )
    return results.group_by("row").agg(tested.max().cast(pl.String), pl.any("other_positive"))


def _check_all_are_ill(rows: Rows, frame: pl.DataFrame) -> None:
    has_no_onset = day.is_null() | pl.lit(rows.text("onset") == "0")
    has_no_sign = (pl.col("symptoms").fill_null(0) == 0) & ~pl.col("is_counted")
    signless = frame.filter(has_no_onset, has_no_sign, ~pl.col("is_confirmed"))
    if len(signless) >= max(_SIGNLESS_ROWS, _SIGNLESS_SHARE * len(frame)):
        raise InputError(
            f"{rows.sheet.name}: {len(signless):,} of {len(frame):,} rows, from row "
            f"{signless['row'][0]}, have no symptom and an onset that is blank or 0, so it seems "
            "to list the well too. Say who is a case, as in --case-if 'diarrhoea or vomiting' or "
            "--case-if 'onset > 0', or give --case-if all."
        )
