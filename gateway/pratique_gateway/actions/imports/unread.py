"""Stops a case list that has a column which seems to bear on the figures, and was not read."""

import re

from pratique_gateway.actions.imports import cells
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.files.headings import heading_words
from pratique_gateway.vocabulary import case_words
from pratique_gateway.vocabulary.answers import answer

# How the words of a heading begin, by the field that it may be, and what a yes would mean there.
_EVENTS = {
    "died": ("death dead died deceas fatal mortal deces deced fallec defunc verstorb", "they died"),
    "survived": ("surviv alive", "they lived"),
    "evacuated": ("evac medevac", "they were evacuated"),
    "hospitalised": ("admit admission hospital inpatient icu", "they were admitted to hospital"),
    "confirmed": ("confirm bestatig", "a laboratory confirmed the case"),
}
_WHO = re.compile(
    r"case|cas|caso|ill|sick|(?:un|non)?reportable|notifiable|a?symptomatic|definition|criteria"
    r"|duplicate|deleted|discarded|excluded?|ruled|vsp|noncase"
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
    if list(rows.sheet.cells)[: len(_EXPORTED)] == _EXPORTED:
        return  # the rest of an export are people's details
    for heading in rows.unread():
        words = heading_words(heading)
        if not any(map(_ASIDE.fullmatch, words)) and (advice := _advice(rows, heading, words)):
            rows.sheet.check(
                heading,
                rows.sheet[heading].is_not_null(),
                f"seems to bear on the figures, but its heading is not understood. {advice} "
                f"If it is only a detail, give {cells.option('detail', heading)}.",
            )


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
    if (
        any(map(_WHO.fullmatch, words))
        and is_answer
        and not is_numbering
        and not rows.job.options.case_if
    ):
        quoted = f"`{heading}`"
        return (
            f"If yes there means a case, give {mapped('reportable')}, and if it means no case, "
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
    if (is_class or ("case" in words and classes - {None})) and "classification" not in rows.found:
        return f"If it gives each case's class, give {mapped('classification')}."
    if any(map(case_words.outcome, texts)) and "outcome" not in rows.found:
        ends = set(map(case_words.outcome, cells.distinct(rows.sheet[heading])[:_FEW]))
        if "died" in ends and "died" not in rows.found:
            return f"If it says how each illness ended, give {mapped('outcome')}."
    return None
