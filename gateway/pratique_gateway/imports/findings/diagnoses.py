"""Which disease a row is about."""

import polars as pl

from pratique_gateway.disease.cases import relevant_symptoms
from pratique_gateway.disease.symptoms import to_bits
from pratique_gateway.errors import InputError
from pratique_gateway.files.headings import heading_words, without_remark
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import signs
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.pathogens import GUT_PATHOGENS, PATHOGENS, diagnosed
from pratique_gateway.vocabulary.results import read_result
from pratique_gateway.vocabulary.symptoms import read_symptoms, symptoms_mentioned
from pratique_gateway.words import plain

_CAUSES = "pathogen organism virus erreger"
DISEASE_FIELD = {"disease": f"{_CAUSES} analyte target maladie enfermedad krankheit"}
#: What a user says of a name that means no watched disease.
OTHER = "other"
#: A text that names no disease that is known.
UNKNOWN = "no known disease"

_DIAGNOSES = {"diagnosis", "dx", "diagnostico", "diagnose"}
_FOUND = {*_CAUSES.split(), "culture", "isolate", "agent", "germe", "etiology", "aetiology"}


def disease_named(rows: Rows, text: str) -> str | None:
    """A profile's name, another pathogen's, OTHER or UNKNOWN. None if it is partly understood."""
    profiles = rows.job.ship.profiles
    titles = {plain(said): name for name, p in profiles.items() for said in (p.title, name)}
    if name := (titles | {OTHER: OTHER}).get(plain(text)):
        return name
    if (named := diagnosed(text, tuple(profiles))) is None or len(named & {*profiles}) > 1:
        return None
    if named:
        return min(named & {*profiles} or named)
    # A log may give `D&V` as the diagnosis.
    bits = to_bits(said.names - {"unwell"}) if (said := read_symptoms(text)) else 0
    fitting = [name for name, profile in profiles.items() if bits & relevant_symptoms(profile)]
    return fitting[0] if len(fitting) == 1 else None if fitting else UNKNOWN


def claim_diagnoses(rows: Rows) -> None:
    """A sick bay's log lists every complaint, and tells them apart by the diagnosis."""
    if "disease" in rows.found or rows.job.profile.name == "generic":
        return
    for heading in rows.unread():
        if _is_diagnosis(heading) or _names_causes(rows, heading):
            rows.take(heading, "disease")
            return


def _is_diagnosis(heading: str) -> bool:
    words = {*heading_words(heading)} - {"final", "working", "primary", "main", "clinical"}
    is_plain = without_remark(heading) in {*_DIAGNOSES, "diagnostic"}
    return is_plain or (bool(words) and words <= _DIAGNOSES)


def _names_causes(rows: Rows, heading: str) -> bool:
    """A cell that reads as a result is left to the laboratory's columns."""
    return not _FOUND.isdisjoint(heading_words(heading)) and any(
        (diagnosed(text, ()) or set()) & {*PATHOGENS} and not read_result(text)
        for text in cells.sample(rows.sheet[heading])
    )


def named(rows: Rows) -> pl.Series:
    """What each row's cell names, as `disease_named` gives it."""
    if "disease" not in rows.found:
        return rows.text("disease")
    heading, choices = rows.found["disease"], cells.one_of([*rows.job.ship.profiles, OTHER])
    is_open = rows.job.profile.name == "generic"  # which takes any illness
    if rows.job.report.kind == "cases" and _FOUND.intersection(heading_words(heading)):
        return _causes(rows, heading, choices)
    read = cells.understood(
        rows, heading, lambda t: disease_named(rows, t) or (UNKNOWN if is_open else None), choices
    )
    cells.show(rows, heading, read)
    return cells.spread(rows.text("disease"), read, pl.String)


def _causes(rows: Rows, heading: str, choices: str) -> pl.Series:
    """A listed case in which no pathogen was found is still a case."""

    def read(text: str) -> str | None:
        findings = read_result(text) or []
        if answer(text) is False or (findings and all(f.result != "positive" for f in findings)):
            return ""
        name = disease_named(rows, text)
        return None if name == UNKNOWN and rows.job.profile.name != "generic" else name

    found = cells.understood(rows, heading, read, choices)
    return cells.spread(rows.sheet[heading], found, pl.String).replace("", None)


def counted_as(rows: Rows, names: pl.Series) -> pl.Series:
    """The watched disease under which each row counts, or null."""
    job = rows.job
    watched = {name: name for name in job.ship.profiles}
    if "norovirus" in watched and job.report.kind == "cases":
        watched = dict.fromkeys(GUT_PATHOGENS, "norovirus") | watched
    rest = "generic" if job.profile.name == "generic" else None
    names = names.fill_null(job.profile.name)
    return names.replace_strict(watched, default=rest, return_dtype=pl.String)


def by_results(rows: Rows, names: pl.Series, results: pl.DataFrame | None) -> pl.Series:
    """A listed case that names no disease has the watched one that it tested positive for."""
    job = rows.job
    if results is None or job.options.disease:
        return names
    positive = results.filter(result="positive").drop_nulls("disease").unique(["row", "disease"])
    others = positive.unique("row", keep="none").filter(pl.col("disease") != job.profile.name)
    found = rows.frame().join(others, "row", "left", maintain_order="left")["disease"]
    if not (names.is_null() & found.is_not_null()).any():
        return names
    names = names.fill_null(found)
    if names.has_nulls() and job.profile.name not in results["disease"]:
        other = others["disease"].min()
        raise InputError(
            f"{rows.sheet.name} has tests for {other!s}, and does not say which disease it is a "
            f"list of. Give --disease {cells.one_of(job.ship.profiles)}, or if it is of several, "
            "add a column headed disease."
        )
    rows.note(others, "Cases of the disease that they tested positive for")
    return names


def without_other_complaints(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """Where only its complaint says what a row is about, a sprained ankle is no case."""
    heading = rows.found.get("symptoms", "")
    is_settled = rows.found.keys() & {"disease", "ill", "reportable"} or rows.job.options.case_if
    if is_settled or without_remark(heading) not in signs.COMPLAINTS.split():
        return frame
    profile, texts = rows.job.profile, rows.sheet[heading]
    # These fit any disease where they are written, but a sprain is also read as unwell.
    vague = to_bits(["unwell", "nausea"])
    relevant = relevant_symptoms(profile) & ~vague

    def is_other(text: str) -> bool:
        is_named = disease_named(rows, text) in (profile.name, None)
        return not (is_named or to_bits(symptoms_mentioned(text)) & (relevant | vague))

    others = texts.is_in(list(filter(is_other, cells.distinct(texts))))
    if profile.name == "generic" or not others.any():
        return frame
    frame = rows.beside(frame, is_other=others, said=texts)
    has_no_sign = pl.col("classification").is_null() & (
        pl.col("symptoms").fill_null(0) & relevant == 0
    )
    told = cells.read_option(heading, "TEXT", "SYMPTOMS")
    why = pl.format(
        "is about '{}', which is no symptom of {} (if it is, give {}, or --case-if all)",
        "said",
        pl.lit(profile.name),
        pl.lit(told),
    )
    frame = rows.skip(frame, pl.col("is_other") & has_no_sign, why, is_fault=others.all())
    return frame.drop("is_other", "said")


def why_unknown(rows: Rows, text: str) -> str:
    told = cells.read_option(rows.found["disease"], text, "DISEASE")
    choices = cells.one_of([*rows.job.ship.profiles, OTHER])
    return f"is about {text!r}, which is no known disease (say which with {told}: {choices})"


def diseases(rows: Rows, frame: pl.DataFrame, names: pl.Series | None = None) -> pl.DataFrame:
    """Add `disease`: each row's own where it names one, or else the import's."""
    names, texts = named(rows) if names is None else names, rows.text("disease")
    if not names.count():
        return frame.with_columns(disease=pl.lit(rows.job.profile.name))
    counted = counted_as(rows, names)
    strange = {
        text: why_unknown(rows, text) for text in cells.distinct(texts.filter(names == UNKNOWN))
    }
    frame = rows.beside(
        frame, disease=counted, said=texts, why=cells.spread(texts, strange, pl.String)
    )
    is_foreign, why = pl.col("disease").is_null(), pl.col("why")
    # Beside rows that name a watched disease, the rest are a sick bay's other complaints.
    is_log = bool((counted.is_not_null() & names.is_not_null()).any())
    frame = rows.skip(frame, is_foreign & why.is_not_null(), why, is_fault=not is_log)
    unwatched = pl.format("is about {}, which the ship does not watch", "said")
    return rows.skip(frame, is_foreign, unwatched, is_fault=False).drop("said", "why")
