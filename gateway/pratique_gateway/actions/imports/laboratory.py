"""The columns of a file that hold tests, and what each result in them says."""

import polars as pl

from pratique_gateway.actions.imports import cells
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.actions.imports.targets import Targets
from pratique_gateway.files.headings import either_way, heading_words, without_remark
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.results import Finding, is_control, read_result

RESULT_FIELDS = {
    "result": "results testresult testresults labresult finalresult interpretation resultat "
    "resultado ergebnis testergebnis befund",
    "kind": f"{either_way('test', 'type kind name method')} assay method testperformed "
    "testordered testdescription",
}
SAMPLE_DATES = either_way("sample sampling specimen collection collected swab test", "date day")

_VAGUE_NAMES = "test tests type analysis investigation exam examination examen analyse prueba"
_RESULT_WORDS = {"result", "results", "resultat", "resultado", "ergebnis"}
_CHOICES = "positive, negative, inconclusive or pending"
_SCHEMA = pl.Schema(
    {"target": str, "kind": str, "result": str, "disease": str, "why": str, "is_fault": bool}
)
_CELLS = ["cell", "name", "row_disease"]


def results(rows: Rows, named: pl.Series, vague_headings: str = "") -> pl.DataFrame | None:
    """A line for each finding: its `row`, and the columns of `targets.Placed`.

    `named` is the disease that each row names. A blank cell is a finding that is pending.
    """
    targets = Targets(rows)
    if not (headings := _result_columns(rows, targets, vague_headings)):
        return None
    has_plus = any((rows.sheet.cells[heading] == "+").any() for heading in headings)
    parts = []
    for heading in headings:
        column, raw = rows.sheet[heading], rows.sheet.cells[heading]
        if has_plus:  # beside a plus, a dash is no blank
            column = raw.zip_with(raw.is_in(["-", "\u2013"]).fill_null(False), column)
        frame = rows.frame(cell=column, name=rows.text("kind"), row_disease=named)
        parts.append(_placed(rows, targets, heading, frame))
    found = _voided(rows, pl.concat(parts).sort("row", maintain_order=True))
    rows.note(
        found.filter(pl.col("kind").is_null(), pl.col("disease").is_not_null(), result="positive"),
        "Positive tests of no stated kind, which count as confirmed",
    )
    return found


def _says_result(text: str) -> bool:
    return any(finding.result != "inconclusive" for finding in read_result(text) or [])


def _result_columns(rows: Rows, targets: Targets, vague_headings: str) -> list[str]:
    is_lab_sheet = bool(vague_headings)
    rows.claim("result", f"test lab {vague_headings}", _says_result)
    if is_lab_sheet:
        rows.claim("result", "positive detected", answer)
    headings, strange = [rows.found["result"]] if "result" in rows.found else [], []
    for heading in rows.unread():
        if without_remark(heading) in _VAGUE_NAMES.split() or is_control(heading):
            continue
        texts, assay = cells.sample(rows.sheet[heading]), targets.assay(heading)
        is_test = bool(assay.kind or assay.targets)
        if (
            targets.is_told(heading)
            or _RESULT_WORDS.intersection(heading_words(heading)[-1:])
            or ((is_test or assay.is_known) and any(map(_says_result, texts)))
            or (
                ((is_test and assay.is_known) or _finding_in(heading))
                and all(answer(text) is not None for text in texts)
            )
        ):
            headings += [heading] * bool(texts or assay.is_known)
        elif texts and all(map(_says_result, texts)):
            strange.append(heading)
    if is_lab_sheet and not headings:
        headings = strange
    for heading in headings:
        rows.read_as(heading, "result")
    for heading in {*strange} - {*headings}:
        rows.job.report.notes.append(
            f"The results under {heading!r} count for nothing. If they are for one watched "
            f"disease, say which with {cells.option('test', f'{heading}=DISEASE')}."
        )
    if headings:
        # `Test` names the tests whatever it holds. `Type` may as well be the person's.
        rows.claim("kind", _VAGUE_NAMES.replace(" type", ""), _is_name, every=False)
        rows.claim(
            "kind",
            "type",
            lambda t: targets.assay(t).kind or min(targets.assay(t).targets, default=None),
            every=False,
        )
    return headings


def _is_name(text: str) -> bool:
    return answer(text) is None and any(letter.isalpha() for letter in text)


def _finding_in(heading: str) -> Finding | None:
    """What a yes means under a heading such as `PCR positive`."""
    findings = read_result(heading) or []
    return findings[0] if [finding.result for finding in findings] == ["positive"] else None


def _findings(rows: Rows, heading: str, column: pl.Series) -> dict[str, list[Finding]]:
    own, asked = tuple(rows.job.ship.profiles), _finding_in(heading)
    # In a case list, a yes under `PCR` may say only that one was done. And 1 beside 2 is a code.
    takes_answers = (
        asked or rows.job.report.kind == "tests" or _RESULT_WORDS & {*heading_words(heading)}
    ) and not any(text in ("2", "3", "-1") for text in cells.distinct(column))

    def read(text: str) -> list[Finding] | None:
        findings = read_result(text, own)
        if findings is None and takes_answers and text.lower() not in ("x", "none", "nil"):
            findings = {True: [Finding("positive")], False: [Finding("negative")], None: None}[
                answer(text)
            ]
        if findings and asked:
            return [Finding(f.result, f.pathogen or asked.pathogen, asked.kind) for f in findings]
        return findings

    found = cells.understood(rows, heading, read, _CHOICES, column)
    readings = {
        text: ", ".join(" ".join(filter(None, (f.pathogen, f.kind, f.result))) for f in findings)
        for text, findings in found.items()
    }
    cells.show(rows, heading, readings)
    return found


def _placed(rows: Rows, targets: Targets, heading: str, frame: pl.DataFrame) -> pl.DataFrame:
    findings = _findings(rows, heading, frame["cell"])
    # A heading that only says `result` names no test.
    assay = targets.assay(heading)
    is_name = assay.targets or (
        assay.kind or assay.site
        if heading == rows.found.get("result")
        else not _finding_in(heading)
    )
    lines = []
    names: dict[str, set[str]] = {}
    for cell, name, row_disease in frame.select(_CELLS).unique(maintain_order=True).rows():
        for finding in findings.get(cell, [Finding("pending")]):
            for placed in targets.place(finding, heading if is_name else None, name, row_disease):
                lines.append((cell, name, row_disease, *placed))
                if name and not finding.pathogen and placed.result != "pending":
                    counted = " ".join(filter(None, (placed.disease, placed.kind)))
                    names.setdefault(name, set()).add(counted if placed.disease else "not counted")
    if names:
        cells.show(rows, rows.found["kind"], {n: ", ".join(sorted(r)) for n, r in names.items()})
    schema = dict.fromkeys(_CELLS, pl.String) | _SCHEMA
    meanings = pl.DataFrame(lines, schema, orient="row")
    return frame.join(meanings, _CELLS, nulls_equal=True, maintain_order="left_right").drop(_CELLS)


def _voided(rows: Rows, found: pl.DataFrame) -> pl.DataFrame:
    """A run whose control failed, by a column of its own, gives no answer."""
    for heading in filter(is_control, rows.unread()):
        texts = cells.distinct(rows.sheet[heading])
        failed = [t for t in texts if read_result(f"{heading} {t}") == [Finding("inconclusive")]]
        if failed:
            void = rows.sheet.rows.filter(rows.sheet[heading].is_in(failed))
            is_void = pl.col("row").is_in(void.implode()) & (pl.col("result") != "pending")
            rows.note(found.filter(is_void), "Results that are inconclusive, as a control failed")
            found = found.with_columns(
                result=pl.when(is_void).then(pl.lit("inconclusive")).otherwise("result")
            )
    return found


def strongest(tests: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """One line for each key: a positive if there is one."""
    tests = tests.sort(pl.col("result") != "positive", "row")
    return tests.unique(key, keep="first", maintain_order=True).sort("row", maintain_order=True)
