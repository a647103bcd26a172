"""Which columns of a file hold results, and which name the tests."""

from itertools import filterfalse

from pratique_gateway.files.headings import either_way, heading_words, without_remark
from pratique_gateway.files.sheet import map_option
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings.targets import Targets
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.vocabulary.pathogens import GUT_PATHOGENS
from pratique_gateway.vocabulary.results import Finding, is_control, read_result

RESULT_WORDS = {"result", "results", "resultat", "resultado", "ergebnis"}

_TEST_NAMES = (
    "test tests analysis investigation exam examination examen analyse prueba untersuchung esame"
)
_SPECIMENS = f"specimen sample material source {either_way('specimen sample', 'type source site')}"
_ENOUGH_TEXTS = 30


def finding_in(heading: str) -> Finding | None:
    """What a yes means under a heading such as `PCR positive`."""
    findings = read_result(heading) or []
    return findings[0] if [finding.result for finding in findings] == ["positive"] else None


def is_specimen(heading: str) -> bool:
    return without_remark(heading) in _SPECIMENS.split()


def result_columns(rows: Rows, targets: Targets, vague_headings: str) -> list[str]:
    """A lab sheet gives the `vague_headings` that in it can only mean the result."""
    rows.claim("result", f"test lab {vague_headings}", _says_result)
    if vague_headings:
        rows.claim("result", "positive detected", lambda text: answer(text) is not None)
    headings, strange = [rows.found["result"]] if "result" in rows.found else [], []
    for heading in rows.unread():
        if without_remark(heading) in _TEST_NAMES.split() or is_control(heading):
            continue
        texts = cells.sample(rows.sheet[heading])
        if _names_a_result(rows, targets, heading, texts):
            headings.append(heading)
        elif texts and all(map(_says_result, texts)):
            strange.append(heading)
    if vague_headings and not headings:
        headings, strange = strange, []
    for heading in headings:
        rows.read_as(heading, "result")
    for heading in strange:
        rows.job.report.notes.append(
            f"The results under {heading!r} count for nothing. If they are for one watched "
            f"disease, say which with {cells.option('test', f'{heading}=DISEASE')}."
        )
    if not all(targets.assay(heading).targets for heading in headings):
        _claim_names(rows, targets)
    return headings


def _says_result(text: str) -> bool:
    return any(finding.result != "inconclusive" for finding in read_result(text) or [])


def _names_a_result(rows: Rows, targets: Targets, heading: str, texts: list[str]) -> bool:
    assay = targets.assay(heading)
    is_test = bool(assay.kind or assay.targets)
    if targets.is_told(heading) or RESULT_WORDS.intersection(heading_words(heading)[-1:]):
        return bool(texts) or assay.is_known
    if (is_test or assay.is_known) and any(map(_says_result, texts)):
        return True
    is_watched = bool(assay.kind or assay.targets & rows.job.ship.profiles.keys())
    is_asked = (is_watched and assay.is_known) or finding_in(heading) is not None
    return is_asked and all(answer(text) is not None for text in texts)


def _claim_names(rows: Rows, targets: Targets) -> None:
    """Whatever its heading, a column that names tests says what a bare `positive` is for."""

    def is_name(text: str) -> bool:
        return answer(text) is None and any(letter.isalpha() for letter in text)

    def is_test(text: str) -> bool:
        assay = targets.assay(text)
        return assay.is_known and bool(assay.kind or assay.targets)

    rows.claim("kind", _TEST_NAMES, is_name, every=False)
    rows.claim("kind", "type", is_test, every=False)
    names = cells.sample(rows.text("kind"))
    if "disease" in rows.found or any(targets.assay(name).targets for name in names):
        return
    for heading in filterfalse(is_specimen, rows.unread()):
        texts = cells.sample(rows.sheet[heading])[:_ENOUGH_TEXTS]
        naming = [text for text in texts if is_test(text) and targets.assay(text).targets]
        if rows.job.report.kind == "cases":  # whose other columns name other illnesses too
            naming = [text for text in naming if targets.assay(text).targets & {*GUT_PATHOGENS}]
        is_full = not rows.sheet[heading].has_nulls()
        if naming and naming == texts and is_full and "kind" not in rows.found:
            rows.take(heading, "kind")
        elif len(naming) * 3 >= len(texts) > 0:
            rows.sheet.check(
                heading,
                rows.sheet[heading] == naming[0],
                f"seems to say what a test is for. If it does, give {map_option('kind', heading)}, "
                f"and if it is only a detail, {cells.option('detail', heading)}.",
            )
