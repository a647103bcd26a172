"""Symptoms and temperatures, in columns of their own or in a sick bay's shorthand."""

import re
from itertools import pairwise

import polars as pl

from pratique_gateway.disease.cases import as_centidegrees
from pratique_gateway.disease.symptoms import BITS, to_bits
from pratique_gateway.files import values
from pratique_gateway.files.headings import without_remark
from pratique_gateway.imports import cells
from pratique_gateway.imports.rows import Rows
from pratique_gateway.views.paperwork.exports import TEMPERATURE_HEADINGS
from pratique_gateway.vocabulary import case_words
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.symptoms import (
    COUNTABLE,
    Complaints,
    by_count,
    read_symptoms,
    symptom_counted,
    symptom_named,
)

#: A sick bay's log has one of these, and lists people whatever ails them.
COMPLAINTS = (
    "complaint complaints chiefcomplaint presentingcomplaint reasonforvisit visitreason "
    "reasonforattendance reasonforconsultation presentingproblem"
)
SYMPTOM_FIELDS = {
    "symptoms": f"symptom symptomlist signsandsymptoms signs {COMPLAINTS} symptomes sintomas "
    "symptome",
    **dict.fromkeys(BITS, ""),
}
# A grade of severity goes no higher than this, so a column that does holds counts.
_HIGHEST_GRADE = 3
_MOST_ITEMS = 20
_TOO_MANY_TO_COUNT = ("tntc", "many", "multiple", "numerous")


def read_signs(rows: Rows) -> pl.DataFrame:
    """For each row of the file, with its `row`.

    `symptoms` is null if it says nothing about them. `centidegrees` is a temperature among them.
    `is_well` says so in words, `is_counted` counts episodes, and `unread` is a text that is not
    understood, of which nothing is in `symptoms`.
    """
    listed = _listed(rows)
    parts, counted = [listed["symptoms"]], []
    named = {heading: field for field, heading in rows.found.items() if field in BITS}
    unread, counts = rows.unread(), set()
    for before, heading in pairwise(["", *rows.sheet.cells]):
        if heading not in unread:
            continue
        # `Episodes` are those of the symptom to their left.
        name = symptom_counted(heading) or (
            before in named
            and before not in counts
            and symptom_counted(f"{named[before]} {heading}")
        )
        counts |= {heading} if name else set()
        name = name or symptom_named(heading.partition("(")[0])
        if name := name or symptom_named(without_remark(heading)):
            named[heading] = name
    columns = {h: _column(rows, h, name, h in counts) for h, name in named.items()}
    episodes = {named[h]: bits for h, (bits, is_count) in columns.items() if is_count}
    for heading, (bits, is_count) in columns.items():
        rows.read_as(heading, "episodes" if is_count else "symptom")
        count = None if is_count else episodes.get(named[heading])
        # Beside a yes, two episodes are still only loose stools.
        parts.append(bits if count is None else count.zip_with(count.fill_null(0) > 0, bits))
        counted += [pl.lit(bits).is_not_null()] * is_count
    said = pl.any_horizontal(pl.lit(part).is_not_null() for part in parts)
    union = pl.reduce(lambda a, b: a | b, [pl.lit(part).fill_null(0) for part in parts])
    return listed.with_columns(
        symptoms=pl.when(said).then(union), is_counted=pl.any_horizontal(False, *counted)
    )


def of_cases(rows: Rows) -> pl.DataFrame:
    """As `read_signs`. A listed case is one whatever its symptoms, so none of them stops it."""
    frame = read_signs(rows)
    taken = [h for h in rows.unread() if without_remark(h) in TEMPERATURE_HEADINGS.split()]
    degrees = pl.max_horizontal("centidegrees", *(as_temperatures(rows.sheet[h]) for h in taken))
    fever = pl.when(is_fever(rows, frame.select(degrees).to_series())).then(BITS["fever"])
    unread = {text: _leading_symptoms(text) for text in cells.distinct(frame["unread"])}
    if unread:
        first = next(iter(unread))
        what = f"Rows whose symptoms are not all understood, such as {first[:60]!r}"
        rows.note(frame.drop_nulls("unread"), f"{what} ({how_to_read(rows, first)})")
    bits = pl.col("symptoms")
    for more in (fever, pl.lit(cells.spread(frame["unread"], unread, pl.Int64))):
        bits = pl.coalesce(bits | more, bits, more)
    return frame.with_columns(symptoms=bits).drop("centidegrees")


def _leading_symptoms(text: str) -> int:
    """Unwell, and whatever is listed before the first item that is not understood."""
    names = {"unwell"}
    for comma in list(re.finditer(r"[,;](?!\d)", text))[:_MOST_ITEMS]:
        if not (said := read_symptoms(text[: comma.start()])):
            break
        names |= said.names
    return to_bits(names)


def _column(rows: Rows, heading: str, name: str, is_count: bool) -> tuple[pl.Series, bool]:
    """One symptom's bits, and whether the column counts its episodes."""
    column = rows.sheet[heading]
    texts = cells.distinct(column)
    if name == "fever" and texts and not as_temperatures(pl.Series(texts)).has_nulls():
        return is_fever(rows, as_temperatures(column)).cast(pl.Int64) * BITS[name], False
    numbers = {int(text[:9]) for text in texts if text.isdecimal()} - {9, 99}
    is_count = name in COUNTABLE and (is_count or max(numbers, default=0) > _HIGHEST_GRADE)
    if is_count:
        read = cells.understood(rows, heading, lambda text: _counted(name, text), "a number")
        return cells.spread(column, read, pl.Int64), True

    def graded(text: str) -> bool | None:
        if text.isdecimal() and len(text) == 1 and text != "9":
            return True
        return cells.meaning_is(case_words.degree, "present")(text)

    return cells.yes_or_no(rows, heading, graded).cast(pl.Int64) * BITS[name], False


def _counted(name: str, text: str) -> int | None:
    """`3`, `x3`, `3+` and `>3` are at least three, and `yes` is the symptom itself."""
    if span := re.fullmatch(r"(\d) ?- ?(\d\d?)", text):  # which must not straddle the line
        low, high = (_counted(name, end) for end in span.groups())
        return low if low == high else None
    number = text.lower().strip("x+>=≥ ").replace(",", ".").removesuffix(".0")
    if number.isdecimal() and len(number) < 3 and number != "99":
        times = int(number) + (text.startswith(">") and "=" not in text)
        return to_bits(filter(None, [by_count(name, times)]))
    said = text.lower() in _TOO_MANY_TO_COUNT or answer(text)
    return None if said is None else BITS[name] * said


def _complaints(text: str) -> Complaints | None:
    if (said := answer(text)) is not None:
        return Complaints(frozenset(["unwell"] * said), is_well=not said)
    return read_symptoms(text)


def _listed(rows: Rows) -> pl.DataFrame:
    column, heading = rows.text("symptoms"), rows.found.get("symptoms")
    found = cells.meanings(rows, heading, _complaints) if heading else {}
    read = {text: said for text, said in found.items() if said}
    degrees = cells.spread(column, {t: said.temperature for t, said in read.items()}, pl.Float64)
    return rows.frame(
        symptoms=cells.spread(column, {t: to_bits(s.names) for t, s in read.items()}, pl.Int64),
        centidegrees=as_centidegrees(pl.lit(degrees)),
        is_well=cells.spread(column, {t: said.is_well for t, said in read.items()}, pl.Boolean),
        unread=cells.spread(column, {t: t for t in found if t not in read}, pl.String),
    )


def how_to_read(rows: Rows, text: str) -> str:
    told = cells.read_option(rows.found["symptoms"], text, "SYMPTOMS")
    return f"say what it means with {told}, in words such as vomiting, fever or unwell"


def is_fever(rows: Rows, centidegrees: pl.Series) -> pl.Series:
    return centidegrees >= round(rows.job.profile.fever_celsius * 100)


def as_temperatures(column: pl.Series) -> pl.Series:
    degrees = values.as_numbers(column.str.replace(r"(?i)\s*(?:[°º]|deg\w*)?\s*[cf]?$", ""))
    return pl.select(as_centidegrees(pl.lit(degrees))).to_series()


def temperatures(rows: Rows) -> pl.Series:
    column = rows.text("temperature")
    what = "a body temperature in °C or °F"
    return values.checked(rows.sheet, column, as_temperatures(column), what)
