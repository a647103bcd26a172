"""What each result in a file says."""

import polars as pl

from pratique_gateway.files.headings import either_way, heading_words
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings.result_columns import (
    RESULT_WORDS,
    finding_in,
    is_specimen,
    result_columns,
)
from pratique_gateway.imports.findings.targets import Targets
from pratique_gateway.imports.findings.unread import DOUBTS_RESULT, check_remarks
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.results import Finding, is_control, read_result

RESULT_FIELDS = {
    "result": "results testresult testresults labresult finalresult interpretation resultat "
    "resultado ergebnis testergebnis befund esito risultato uitslag",
    "kind": f"{either_way('test', 'type kind name method')} assay method testperformed "
    "testordered testdescription",
}
SAMPLE_DATES = (
    f"{either_way('sample sampling specimen collection collected swab test', 'date day')} "
    "datedeprelevement dateduprelevement dateprelevement prelevele entnahmedatum abnahmedatum "
    "probendatum testdatum fechadetoma fechademuestra fechadetomademuestra dataprelievo"
)

_CHOICES = "positive, negative, inconclusive or pending"
_SCHEMA = pl.Schema(
    {"target": str, "kind": str, "result": str, "disease": str, "why": str, "is_fault": bool}
)
_INITIALS = {"p": "positive", "n": "negative"}
_CELLS = ["cell", "name", "row_disease"]


def results(rows: Rows, named: pl.Series, vague_headings: str = "") -> pl.DataFrame | None:
    """A line for each finding: its `row`, and the columns of `targets.Placed`.

    `named` is the disease that each row names. A blank cell is a finding that is pending.
    """
    targets = Targets(rows)
    if not (headings := result_columns(rows, targets, vague_headings)):
        return None
    names = _with_specimens(rows, targets)
    said = (text for heading in headings for text in cells.sample(rows.sheet[heading]))
    targets.mention([rows.sheet.name, *headings, *cells.distinct(names), *said])
    targets.mentioned.update(named.drop_nulls().unique())
    has_plus = any((rows.sheet.cells[heading] == "+").any() for heading in headings)
    parts = []
    for heading in headings:
        column, raw = rows.sheet[heading], rows.sheet.cells[heading]
        if has_plus:  # beside a plus, a dash is no blank
            column = raw.zip_with(raw.is_in(["-", "\u2013"]).fill_null(False), column)
        frame = rows.frame(cell=column, name=names, row_disease=named)
        parts.append(_placed(rows, targets, heading, frame))
    found = _voided(rows, pl.concat(parts).sort("row", maintain_order=True))
    decided = found.drop_nulls("disease").filter(pl.col("result").is_in(["positive", "negative"]))
    check_remarks(rows, DOUBTS_RESULT, "the result", decided["row"])
    if "kind" in rows.found:
        counted = found.drop_nulls("disease").filter(pl.col("kind").is_null(), result="positive")
        rows.note(counted, "Positive tests of no known kind, which count as confirmed")
    return found


def _with_specimens(rows: Rows, targets: Targets) -> pl.Series:
    """Each test's name. A bare method takes the specimen too: a nasal swab is not for norovirus."""
    names = rows.text("kind")
    if not (heading := next(filter(is_specimen, rows.unread()), None)):
        return names
    specimens = rows.sheet[heading]
    telling = [t for t in cells.distinct(specimens) if (a := targets.assay(t)).is_known and a.site]
    telling += [t for t in cells.distinct(specimens) if targets.assay(t).targets]
    bare = [t for t in cells.distinct(names) if (a := targets.assay(t)).is_known and not a.targets]
    both = pl.concat_str(pl.lit(specimens), pl.lit(names), separator=" ", ignore_nulls=True)
    is_told = specimens.is_in(telling) & names.is_in(bare).fill_null(True)
    return pl.select(pl.when(is_told).then(both).otherwise(names)).to_series()


def _findings(
    rows: Rows, heading: str, column: pl.Series, counts: pl.Series
) -> dict[str, list[Finding]]:
    """Only a cell that `counts` must be understood: a level of glucose need not be."""
    own, asked = tuple(rows.job.ship.profiles), finding_in(heading)
    # In a case list, a yes under `PCR` may say only that one was done. And 1 beside 2 is a code.
    takes_answers = (
        asked or rows.job.report.kind == "tests" or RESULT_WORDS & {*heading_words(heading)}
    ) and not any(text in ("2", "3", "-1") for text in cells.distinct(column))

    # Alone, a P may be a result that is pending.
    initials = _INITIALS if {t.lower() for t in cells.sample(column)} == _INITIALS.keys() else {}

    def read(text: str) -> list[Finding] | None:
        findings = read_result(initials.get(text.lower(), text), own)
        if findings is None and takes_answers and text.lower() not in ("x", "none", "nil"):
            said = answer(text)
            findings = None if said is None else [Finding("positive" if said else "negative")]
        if findings and asked:
            return [Finding(f.result, f.pathogen or asked.pathogen, asked.kind) for f in findings]
        return findings

    found = cells.understood(rows, heading, read, _CHOICES, column.filter(counts))
    readings = {
        text: ", ".join(" ".join(filter(None, (f.pathogen, f.kind, f.result))) for f in findings)
        for text, findings in found.items()
    }
    cells.show(rows, heading, readings)
    others = cells.meanings(rows, heading, read, column.filter(~counts))
    return {text: said or [Finding("inconclusive")] for text, said in others.items()} | found


def _placed(rows: Rows, targets: Targets, heading: str, frame: pl.DataFrame) -> pl.DataFrame:
    # A heading that only says `result` names no test.
    assay = targets.assay(heading)
    is_name = assay.targets or (
        assay.kind or assay.site if heading == rows.found.get("result") else not finding_in(heading)
    )
    label = heading if is_name else None
    tests = frame.select(_CELLS[1:]).unique()
    counts = [targets.may_count(label, *test) for test in tests.rows()]
    tests = tests.with_columns(counts=pl.Series(counts, dtype=pl.Boolean))
    counted = frame.join(tests, _CELLS[1:], nulls_equal=True, maintain_order="left")["counts"]
    findings = _findings(rows, heading, frame["cell"], counted)
    lines = []
    names: dict[str, set[str]] = {}
    for cell, name, row_disease in frame.select(_CELLS).unique(maintain_order=True).rows():
        for finding in findings.get(cell, [Finding("pending")]):
            for placed in targets.place(finding, label, name, row_disease):
                lines.append((cell, name, row_disease, *placed))
                if name and not finding.pathogen and placed.result != "pending":
                    reading = " ".join(filter(None, (placed.disease, placed.kind)))
                    names.setdefault(name, set()).add(reading if placed.disease else "not counted")
    if names and "kind" in rows.found:
        cells.show(rows, rows.found["kind"], {n: ", ".join(sorted(r)) for n, r in names.items()})
    schema = dict.fromkeys(_CELLS, pl.String) | _SCHEMA
    meanings = pl.DataFrame(lines, schema, orient="row")
    return frame.join(meanings, _CELLS, nulls_equal=True, maintain_order="left_right").drop(_CELLS)


def _voided(rows: Rows, found: pl.DataFrame) -> pl.DataFrame:
    """A run gives no answer if a column of its own says that it, or its control, failed."""
    for heading in rows.unread():
        if not (is_control(heading) or "status" in heading_words(heading)):
            continue
        subject = heading if is_control(heading) else ""
        failed = [
            text
            for text in cells.distinct(rows.sheet[heading])
            if read_result(f"{subject} {text}") == [Finding("inconclusive")]
            or text.lower().startswith(("cancel", "entered"))  # in error
        ]
        if failed:
            void = rows.sheet.rows.filter(rows.sheet[heading].is_in(failed))
            is_void = pl.col("row").is_in(void.implode()) & (pl.col("result") != "pending")
            rows.note(
                found.filter(is_void), f"Results taken as inconclusive because of {heading!r}"
            )
            found = found.with_columns(
                result=pl.when(is_void).then(pl.lit("inconclusive")).otherwise("result")
            )
    return found


def strongest(tests: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """One line for each key: a positive if there is one."""
    tests = tests.sort(pl.col("result") != "positive", "row")
    return tests.unique(key, keep="first", maintain_order=True).sort("row", maintain_order=True)
