"""What a laboratory's result says. A text is understood whole, or not at all.

The patterns here match the roles of a text's phrases, which `laboratory_words` lists.
"""

import re
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import NamedTuple

from pratique_gateway.vocabulary.assays import is_culture, kind_of, meanings
from pratique_gateway.vocabulary.laboratory_words import cut
from pratique_gateway.vocabulary.phrases import Phrase, shape, tokens

# Each of these is a result only by itself.
_SHORT = dict.fromkeys(["inc", "ind", "inv"], "inconclusive")
# Laboratories draw their line between these cycle thresholds, so only beyond them is one at odds.
_SURELY_POSITIVE_CT, _SURELY_NEGATIVE_CT = 33, 42

_SUBJECT = "[PGTMmBSAC]"
_CYCLES = re.compile(r"K;?(?:[<>]?9(?:[&/]9)*|U)")
_DENIAL = re.compile(rf"N(?:{_SUBJECT}|[/&])*D+|(?<![PG])N(?=[PGA])")


class Finding(NamedTuple):
    #: `positive`, `negative`, `inconclusive` or `pending`.
    result: str
    #: None if the text does not say, so that it is whatever the test is for.
    pathogen: str | None = None
    kind: str | None = None


class _UnclearError(Exception):
    pass


@dataclass
class _Clause:
    """One verdict, and all that it is said of."""

    phrases: list[Phrase] = field(default_factory=list)
    #: The mark that parts it from the clause before.
    joiner: str = ";"

    @property
    def roles(self) -> str:
        return shape(self.phrases)

    @property
    def verdicts(self) -> set[str]:
        return meanings(self.phrases, "V")

    @property
    def pathogens(self) -> set[str]:
        return meanings(self.phrases, "P")


def read_result(text: str, own: tuple[str, ...] = ()) -> list[Finding] | None:
    """One finding for each pathogen and kind of test. None if the text is not understood.

    `own` are the names of the ship's profiles.
    """
    if short := _SHORT.get("".join(tokens(text))):
        return [Finding(short)]
    try:
        phrases = _with_signs_read(_with_strains_named(cut(text, own)))
        clauses = _with_lists_joined(_clauses(_with_denials_read(_with_cycles_read(phrases))))
        return _findings(clauses)
    except _UnclearError:
        return None


def is_control(text: str) -> bool:
    """Whether a heading or an id names a run's control."""
    return shape(cut(text, ())) == "C"


def _require(is_clear: object) -> None:
    if not is_clear:
        raise _UnclearError


def _with_strains_named(phrases: list[Phrase]) -> list[Phrase]:
    """`GII`, or the `B` of `Flu A and B`, becomes its pathogen followed by the strain."""
    named: list[Phrase] = []
    pathogen = None
    for phrase in phrases:
        if phrase.role == "P":
            pathogen = phrase.meaning
        if phrase.role in "GT":
            _require(of := "norovirus" if phrase.role == "G" else pathogen)
            named += [Phrase("P", str(of)), Phrase("T", phrase.meaning)]
        else:
            named.append(phrase)
    return named


def _with_signs_read(phrases: list[Phrase]) -> list[Phrase]:
    """A dash is a minus only where nothing follows it, and a plus can also mean `and`."""
    roles = shape(phrases)
    _require(not re.search(r"[PTM]\+[PM]|^-[^&;]|[PT]-P.*\+", roles))
    read = []
    for phrase, following in zip(phrases, f"{roles};"[1:], strict=True):
        if phrase.role == "+":
            read.append(Phrase("V", "positive"))
        elif phrase.role != "-":
            read.append(phrase)
        elif following in "&/;":
            read.append(Phrase("V", "negative"))
        elif read and read[-1].role in "VD":
            read.append(Phrase(";"))
    return read


def _with_cycles_read(phrases: list[Phrase]) -> list[Phrase]:
    """A cycle threshold becomes a K that means the verdict with which it would be at odds."""
    for found in reversed(list(_CYCLES.finditer(shape(phrases)))):
        values = phrases[found.start() : found.end()]
        cycles = min((float(n.replace(",", ".")) for n in meanings(values, "9")), default=0)
        at_odds = ""
        if not cycles or cycles > _SURELY_NEGATIVE_CT:
            at_odds = "positive"
        elif cycles < _SURELY_POSITIVE_CT and ">" not in found[0]:
            at_odds = "negative"
        read = Phrase("k", at_odds)
        if found.start() and phrases[found.start() - 1].role == "C":  # it is the control's own
            read = Phrase("V", "negative" if at_odds == "positive" else "positive")
        phrases[found.start() : found.end()] = [read]
    return phrases


def _with_denials_read(phrases: list[Phrase]) -> list[Phrase]:
    """`not detected` and `no norovirus or rotavirus found` become one negative verdict."""
    negative = Phrase("V", "negative")
    phrases = [negative if (p.role, p.meaning) == ("N", "whole") else p for p in phrases]
    for found in reversed(list(_DENIAL.finditer(shape(phrases)))):
        before, denied = phrases[: found.start()], phrases[found.start() + 1 : found.end()]
        # `No norovirus, rotavirus detected` may deny one or both.
        _require("&" not in found[0] or "/" in found[0].rpartition("&")[2])
        subjects = [
            p._replace(role="m") if p.role == "D" else p for p in denied if p.role not in "&/"
        ]
        subjects = [p for p in subjects if p.meaning or p.role != "m"]
        earlier = before[len(re.sub(r"[^;&/VD]*$", "", shape(before))) :]
        for role in "PT":  # as in `norovirus not rotavirus detected`
            said, again = meanings(earlier, role), meanings(subjects, role)
            _require(not said or not again or said == again)
        verdict = [*subjects, negative] if found[0].endswith("D") else [negative, *subjects]
        phrases[found.start() : found.end()] = verdict
    read = []
    for phrase in phrases:
        if phrase.role == "D":
            read += [Phrase("m", phrase.meaning)] * bool(phrase.meaning) + [Phrase("V", "positive")]
        else:
            read.append(phrase)
    _require(re.fullmatch(rf"(?:{_SUBJECT}|[VRk&/;])+", shape(read)))
    return read


def _clauses(phrases: list[Phrase]) -> list[_Clause]:
    """Cut at each mark, and between verdicts that have no mark between them."""
    clauses, roles = [], shape(phrases)
    for found in re.finditer(r"([&/;]*)([^&/;]+)", roles):
        joiner = max(found[1] or ";")  # the strongest
        part, start = found[2], found.start(2)
        cuts = [0, len(part)]
        verdicts = meanings(phrases[start : found.end()], "V")
        if (len(verdicts) > 1 or "C" in part) and re.search(r"V[^V]*[PMC][^V]*V", part):
            is_verdict_first = part.startswith("V")
            _require(is_verdict_first != part.rstrip("kR").endswith("V"))
            pattern = r"V+[^V]*" if is_verdict_first else r"[^V]*V+[kR]*"
            cuts = [0, *(piece.end() for piece in re.finditer(pattern, part))]
        for first, end in pairwise(cuts):
            clauses.append(_Clause(phrases[start + first : start + end], ";" if first else joiner))
    return clauses


def _with_lists_joined(clauses: list[_Clause]) -> list[_Clause]:
    """Give each clause that has no verdict to the neighbour whose verdict it shares."""
    joined: list[_Clause] = []
    for place, clause in enumerate(clauses):
        if clause.verdicts:
            joined.append(clause)
            continue
        last = joined[-1] if joined else None
        ahead = next((n for n in range(place, len(clauses)) if clauses[n].verdicts), None)
        following = None if ahead is None else clauses[ahead]
        joiners = {c.joiner for c in clauses[place + 1 : (ahead or 0) + 1]}
        # `Positive for A, B` and `A detected (PCR)` run on, and `A, B detected` leads in.
        runs_on = last is not None and (
            clause.pathogens <= last.pathogens
            or not last.pathogens
            or (clause.joiner != ";" and bool(re.search("V.*P", last.roles)))
        )
        leads_in = following is not None and (
            ";" not in joiners and not following.roles.startswith("V")
            if last
            else ";" not in joiners
            or following.pathogens <= clause.pathogens
            or not clause.pathogens
        )
        if runs_on and leads_in and last and clause.pathogens:
            _require(not re.search("V.*P", last.roles) and last.pathogens)
            runs_on = False
        _require(owner := last if runs_on else following if leads_in else None)
        assert owner is not None
        either = [Phrase("/")] * ("/" in ({clause.joiner} if runs_on else joiners))
        owner.phrases = (
            owner.phrases + either + clause.phrases
            if runs_on
            else clause.phrases + either + owner.phrases
        )
    return joined


def _findings(clauses: list[_Clause]) -> list[Finding]:
    said: list[tuple[Finding, set[str]]] = []
    is_sound = True
    for clause in clauses:
        _require(len(clause.verdicts) == 1)
        (verdict,), phrases, pathogens = clause.verdicts, clause.phrases, clause.pathogens
        if controls := meanings(phrases, "C"):
            _require(not pathogens and verdict != "pending")
            is_sound &= verdict == "valid" or controls == {verdict}
            continue
        _require(verdict != "valid" and verdict not in meanings(phrases, "k"))
        _require("R" not in clause.roles or verdict in ("inconclusive", "pending"))
        if not pathogens and is_culture(phrases):
            pathogens = {"bacteria"}
        if verdict == "positive":  # it must be plain what was found
            _require(len(pathogens) == 1 or not ({"/"} if pathogens else {"A"}) & {*clause.roles})
        for pathogen in sorted(pathogens) or [""]:
            finding = Finding(verdict, pathogen or None, kind_of(phrases))
            said.append((finding, meanings(phrases, "T")))
    if not is_sound:
        _require(all(finding.result != "positive" for finding, _ in said))
        voided = [finding._replace(result="inconclusive") for finding, _ in said]
        return list(dict.fromkeys(voided)) or [Finding("inconclusive")]
    _require(said)
    return _reconciled(said)


def _reconciled(said: list[tuple[Finding, set[str]]]) -> list[Finding]:
    """Verdicts on one pathogen may differ only by strain, or by the kind of test."""
    named = {finding.pathogen for finding, _ in said} - {None}
    for (one, its), (other, others) in combinations(said, 2):
        is_same = one.pathogen == other.pathogen or None in (one.pathogen, other.pathogen)
        if is_same and one.result != other.result:
            by_kind = one.kind and other.kind and one.kind != other.kind
            _require(by_kind or (its and others and not its & others))
    # `Positive: norovirus detected` says one thing twice.
    findings = [finding for finding, _ in said if finding.pathogen or finding.kind or not named]
    if any(finding.pathogen is None for finding in findings) and named:
        _require(len(named) == 1)
        findings = [finding._replace(pathogen=min(filter(None, named))) for finding in findings]
    order = ["negative", "pending", "inconclusive", "positive"]
    findings.sort(key=lambda finding: order.index(finding.result))
    return list({(finding.pathogen, finding.kind): finding for finding in findings}.values())
