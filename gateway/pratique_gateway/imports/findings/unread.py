"""Stops a file that has a column which seems to bear on the figures, and was not read."""

import re

import polars as pl

from pratique_gateway.files.headings import heading_words
from pratique_gateway.imports import cells
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary import case_words
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.pathogens import diagnosed
from pratique_gateway.words import folded

# How the words of a heading begin, by the field that it may be, and what a yes would mean there.
_EVENTS = {
    "died": (
        "death dead died deceas fatal mortal dod deces deced fallec defunc muert obito verstorb "
        "todes sterbe",
        "they died",
    ),
    "survived": ("surviv alive", "they lived"),
    "evacuated": ("evac medevac", "they were evacuated"),
    "hospitalised": ("admit admission hospital inpatient icu", "they were admitted to hospital"),
    "confirmed": ("confirm bestatig", "a laboratory confirmed the case"),
}
_WHO = re.compile(
    r"case|cas|caso|ill|sick|unwell|(?:un|non)?reportable|notifiable|a?symptomatic|definition|criteria"
    r"|vsp|included?|counted|eligible|melde\w+|declarable|notificable"
)
_STRUCK_OFF = re.compile(r"duplicate|deleted|discarded|excluded?|ruled|noncase")
_REMARKS = re.compile(r"notes?|comments?|remarks?|commentaires?|bemerkung\w*|observaciones")
#: Words in a remark that may overturn what the rest of its row says.
DOUBTS_RESULT = r"false[- ](?:pos|neg)|contaminat|mislabel|wrong patient|in error|disregard|invalid"
_DOUBTS_CASE = r"not an? (?:\w+ )?case|non-?case|not reportable|in error"
_TELLS_OF_DEATH = r"(?:died|deceased|passed away|found dead|rip)\b"
_NO_CASE = re.compile(
    r"not an? case|non-? ?case|ruled out|discarded|not reportable|non-? ?cas|descartado|kein fall"
)
_CLASS = re.compile(r"classif\w*|clasif\w*|klassif\w*|casestatus|casetype")
# With one of these, it is about someone else or some other time.
_ASIDE = re.compile(
    r"contacts?|expos\w+|previous\w*|prior|history|past|before|\w*mates?|household|family|known"
    r"|others?|with|bay|leave|sea|motion|index|primary|secondary|vaccin\w+|booking|insurance|id"
    r"|ref|code"
)
_EXPORTED = ["id", "disease", "onset", "onset_time", "classification"]
_FEW = 20


def check_unread(rows: Rows) -> None:
    if _is_export(rows):
        return
    if not rows.found.keys() & {"died", "survived", "outcome"}:
        check_remarks(rows, _TELLS_OF_DEATH, "the deaths, which need a column headed died")
    if not (
        rows.found.keys() & {"ill", "reportable", "classification"} or rows.job.options.case_if
    ):
        check_remarks(rows, _DOUBTS_CASE, "who is a case, which needs a column headed reportable")
    for heading in rows.unread():
        words = heading_words(heading)
        if not any(map(_ASIDE.fullmatch, words)) and (advice := _advice(rows, heading, words)):
            rows.sheet.check(
                heading,
                rows.sheet[heading].is_not_null(),
                f"seems to bear on the figures, but its heading is not understood. {advice} "
                f"If it is only a detail, give {cells.option('detail', heading)}.",
            )


def check_remarks(rows: Rows, words: str, what: str, among: pl.Series | None = None) -> None:
    """Free text is never read, but it is not passed over if it has one of these `words`."""
    for heading in rows.unread():
        if any(map(_REMARKS.fullmatch, heading_words(heading))) and not _is_export(rows):
            rows.sheet.check(
                heading,
                rows.sheet[heading].str.contains(rf"(?i)\b(?:{words})")
                & (among is None or rows.sheet.rows.is_in(among.implode())),
                f"seems to bear on {what}, but remarks are not read. See that the row's other "
                f"columns say so, and then give {cells.option('detail', heading)}.",
            )


def _is_export(rows: Rows) -> bool:
    """The rest of an export are people's details."""
    return list(rows.sheet.cells)[: len(_EXPORTED)] == _EXPORTED


def _tells_diseases_apart(rows: Rows, words: list[str], texts: list[str]) -> bool:
    """Some cells name the watched disease, and others do not."""
    if any(map(_REMARKS.fullmatch, words)) or rows.job.options.case_if:
        return False
    own = rows.job.profile.name
    is_watched = {diagnosed(text, (own,)) == {own} for text in texts}
    return is_watched == {True, False} and not rows.found.keys() & {"ill", "reportable"}


def _advice(rows: Rows, heading: str, words: list[str]) -> str | None:
    if not (texts := cells.sample(rows.sheet[heading])):
        return None
    is_answer = cells.is_coded(texts) or all(answer(text) is not None for text in texts)

    def mapped(field: str) -> str:
        return cells.option("map", f"{field}={heading}")

    for field, (starts, meaning) in _EVENTS.items():
        if any(word.startswith(tuple(starts.split())) for word in words):
            is_due = is_answer or rows.holds_dates(heading) or "cause" in words
            if is_due and field not in rows.job.report.columns.values():
                if "cause" in words:
                    return "Add a column headed died, with yes or the date."
                return f"If a yes or a date there means that {meaning}, give {mapped(field)}."
            return None
    is_numbering = (
        bool({"number", "no", "nr", "num"} & {*words}) and texts[0].isdecimal()
    )  # as in `Case no`
    said = set(map(answer, cells.distinct(rows.sheet[heading]))) if is_answer else set()
    says_who = (
        any(map(_WHO.fullmatch, words))
        or (any(map(_STRUCK_OFF.fullmatch, words)) and said != {False})
        or ("".join(words) == "recstatus" and False in said)  # Epi Info's deleted records
    )
    if says_who and is_answer and not is_numbering and not rows.job.options.case_if:
        # Those who are not ill are the rest of a survey, and not visits.
        is_survey = {"ill", "sick", "unwell"} & {*words} and "ill" not in rows.found
        quoted, field = f"`{heading}`", "ill" if is_survey else "reportable"
        return (
            f"If yes there means a case, give {mapped(field)}, and if it means no case, "
            f"{cells.option('case-if', f'not {quoted}')}."
        )
    if "episodes" in words and all(text.isdecimal() for text in texts):
        return "If it counts loose stools or vomiting, say so in its heading."
    if len(texts) > _FEW:
        return None
    classes = {case_words.classification(text) for text in texts if len(text) > 1}
    is_class = any(map(_CLASS.fullmatch, words)) or (
        {"suspected", "probable"} & classes and None not in classes
    )
    is_class = is_class or any(map(_NO_CASE.fullmatch, map(folded, texts)))
    if (is_class or ("case" in words and classes - {None})) and "classification" not in rows.found:
        return f"If it gives each case's class, give {mapped('classification')}."
    if "disease" not in rows.found and _tells_diseases_apart(rows, words, texts):
        return f"If it says what each row is about, give {mapped('disease')}."
    if any(map(case_words.outcome, texts)) and "outcome" not in rows.found:
        ends = set(map(case_words.outcome, cells.distinct(rows.sheet[heading])[:_FEW]))
        if "died" in ends and "died" not in rows.found:
            return f"If it says how each illness ended, give {mapped('outcome')}."
    return None
