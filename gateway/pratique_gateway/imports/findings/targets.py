"""Which watched disease a test's result counts for, if any."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pratique_gateway.errors import InputError
from pratique_gateway.imports import cells
from pratique_gateway.imports.findings import corrections, diagnoses
from pratique_gateway.imports.rows import Rows
from pratique_gateway.vocabulary.assays import Assay, read_assay
from pratique_gateway.vocabulary.pathogens import NO_PATHOGENS
from pratique_gateway.vocabulary.results import Finding
from pratique_gateway.words import plain

_NO_DISEASES = {*NO_PATHOGENS, diagnoses.OTHER, diagnoses.UNKNOWN}


class Placed(NamedTuple):
    """What becomes of one finding."""

    #: The pathogen or the profile. None if it is not known.
    target: str | None
    kind: str | None
    result: str
    #: The watched disease that it counts for, or else why it counts for none.
    disease: str | None = None
    why: str | None = None
    is_fault: bool = False


@dataclass
class Targets:
    rows: Rows

    def __post_init__(self) -> None:
        job = self.rows.job
        self._profiles = job.ship.profiles
        self._kinds = {plain(k): k for profile in self._profiles.values() for k in profile.tests}
        self._assays: dict[str | None, Assay] = {None: Assay()}
        self._told = {plain(name): self._disease(said) for name, said in job.options.test.items()}
        #: The pathogens that the file names anywhere, even in its own name or its last import.
        self.mentioned = corrections.diseases_tested(self.rows)
        self._choices = cells.one_of([*self._profiles, diagnoses.OTHER])

    def _disease(self, said: str) -> str:
        name = diagnoses.disease_named(self.rows, said)
        if name is None or name == diagnoses.UNKNOWN:
            choices = cells.one_of([*self._profiles, diagnoses.OTHER])
            raise InputError(f"--test: {said!r} is no known disease. Write {choices}.")
        return name

    def is_told(self, name: str) -> bool:
        return plain(name) in self._told

    def assay(self, name: str | None) -> Assay:
        """What a test's name or a heading says, with the help of `--test`."""
        if name is not None and name not in self._assays:
            assay = read_assay(name, tuple(self._profiles))
            if plain(name) in self._kinds:
                assay = Assay(kind=self._kinds[plain(name)])
            if self.is_told(name):
                assay = Assay(frozenset([self._told[plain(name)]]), assay.kind)
            self._assays[name] = assay
        return self._assays[name]

    def place(
        self, finding: Finding, heading: str | None, name: str | None, row_disease: str | None
    ) -> list[Placed]:
        """`heading` and `name` may each name the test. `row_disease` is what its row names."""
        label = self._label(heading, name)
        assay, result = self.assay(label), finding.result
        kind = finding.kind or self.assay(name).kind or self.assay(heading).kind
        # A lab sheet's column says what was tested for, and a case list's only what the case has.
        analyte = row_disease if self.rows.job.report.kind == "tests" else None
        is_watched = bool(assay.targets & self._profiles.keys())
        if finding.pathogen:
            targets = {finding.pathogen}
        elif assay.targets and not is_watched:
            targets = {min(assay.targets)}
        elif analyte and (analyte in assay.targets or analyte not in self._profiles):
            targets = {analyte}
        elif analyte and not assay.targets:
            targets, kind = {analyte}, kind or (None if assay.is_known else str(label).lower())
        elif not assay.is_known:
            return [self._unknown(str(label), kind, result)]
        elif len(assay.targets) > 1 and result == "positive":
            why = f"is a positive {label!r}, which is for several diseases (name one in its result)"
            return [Placed(None, kind, result, why=why, is_fault=True)]
        elif not (targets := {*assay.targets}):
            targets = {self._default(label, assay, result, row_disease)}
            if not assay.suits(min(targets)):
                return [self._unknown(str(label), kind, result)]
        return [self._counted(target, kind, result) for target in sorted(targets)]

    def may_count(self, heading: str | None, name: str | None, row_disease: str | None) -> bool:
        """False for a test whose name or row shows that it is for no watched disease."""
        assay = self.assay(self._label(heading, name))
        is_generic = self.rows.job.profile.name == "generic"
        named = {*assay.targets} or {*filter(None, [row_disease])}
        if named:
            return bool(named & self._profiles.keys()) or (is_generic and not named & _NO_DISEASES)
        return assay.is_known

    def _label(self, heading: str | None, name: str | None) -> str | None:
        return heading if name is None or self.assay(heading).targets else name

    def _default(self, label: str | None, assay: Assay, result: str, named: str | None) -> str:
        """A bare method is for the ship's first disease, unless the file speaks of another."""
        job = self.rows.job
        if named or job.options.disease or result == "pending":
            return named or job.profile.name
        first, *others = [n for n in self._profiles if assay.suits(n)] or [job.profile.name]
        what = repr(label) if label else "each result"
        if rivals := [name for name in others if name in self.mentioned]:
            each = f", or {cells.option('test', f'{label}=DISEASE')}" * bool(label)
            raise InputError(
                f"{self.rows.sheet.name} may be about {rivals[0]}, and does not say which disease "
                f"{what} is for. Give --disease DISEASE{each}, where DISEASE is "
                f"{cells.one_of([first, *others])}."
            )
        if others and result != "inconclusive":
            job.report.notes.append(
                f"Tests that name no disease count for {first}. If they are for another, undo "
                f"this import and give --disease {cells.one_of(others)}."
            )
        return first

    def mention(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.mentioned |= self.assay(text).targets

    def _unknown(self, label: str, kind: str | None, result: str) -> Placed:
        told = cells.option("test", f"{label}=DISEASE")
        why = (
            f"is a test called {label!r}, which is not known to be for a watched disease (if it is "
            f"for just one, say which with {told}: {self._choices})"
        )
        return Placed(None, kind, result, why=why, is_fault=result != "pending")

    def _counted(self, target: str, kind: str | None, result: str) -> Placed:
        is_pathogen = target not in _NO_DISEASES
        disease = target if target in self._profiles else None
        if not disease and is_pathogen and self.rows.job.profile.name == "generic":
            disease = "generic"
        if target == diagnoses.UNKNOWN:
            told = cells.read_option(self.rows.found["disease"], "NAME", "DISEASE")
            why = f"is a test for no known disease (say what a name means with {told})"
            return Placed(None, kind, result, why=why, is_fault=True)
        if not disease:
            what = target if is_pathogen else "something else"
            return Placed(target, kind, result, why=f"is a test for {what}, which is not watched")
        if kind == "antibody" and kind not in self._profiles[disease].cases.positive_tests:
            return Placed(target, kind, result, why="is an antibody test, which dates no illness")
        return Placed(target, kind, result, disease)
