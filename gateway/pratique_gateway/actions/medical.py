"""What the sick bay records. Each action takes a list of people, as a sick parade does."""

from typing import Literal

import polars as pl
from pydantic import Field

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.crew import Code, people_for
from pratique_gateway.actions.moments import When, moment
from pratique_gateway.actions.retests import write_tests
from pratique_gateway.clock import to_date
from pratique_gateway.disease.cases import as_centidegrees
from pratique_gateway.disease.profile import Classification, Profile
from pratique_gateway.disease.symptoms import BITS, symptoms_text, to_bits
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import codes_of
from pratique_gateway.prose import listed
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import ILLNESSES, OUTCOMES, OVERRIDES, SYMPTOMS, TESTS, Table
from pratique_gateway.vocabulary.assays import read_assay
from pratique_gateway.vocabulary.results import Finding, read_result
from pratique_gateway.vocabulary.symptoms import Complaints, read_symptoms, unknown_words
from pratique_gateway.words import choose

Outcome = Literal["recovered", "hospitalised", "evacuated", "died"]
_NEARLY_A_YEAR_DAYS = 330


def same_episode(profile: Profile) -> pl.Expr:
    """For `Ledger.write`: a row about the same episode is a correction."""
    return ((pl.col("day") - pl.col("day_old")).abs() < profile.episode_days).fill_null(True)


def kinds_of_test(profile: Profile) -> list[str]:
    return list({**profile.tests, **profile.cases.positive_tests})


def complaints(texts: list[str]) -> Complaints:
    """What a medic typed, such as `D&V` and `temp 38.4`."""
    text = ", ".join(texts)
    if (said := read_symptoms(text) if texts else Complaints()) is None:
        unread = next(iter(unknown_words(text)), text)
        raise InputError(
            f"{unread!r} is not understood. Write as in 'D&V x3, no fever, temp 37.2'. "
            f"The symptoms are: {', '.join(BITS).replace('_', ' ')}."
        )
    return said


def _ask_if_dead(change: Change, rows: pl.DataFrame) -> None:
    ship, day = change.ship, rows["day"][0]
    deaths = ship.ledger.of(OUTCOMES, rows["person"]).filter(pl.col("day") < day, outcome="died")
    if len(deaths):
        whom = listed(codes_of(ship, deaths["person"]).values())
        change.ask(f"{whom} died before {to_date(day)}. Record this all the same?")


def _ask_if_wrong_year(change: Change, day: int) -> None:
    def has_findings(condition: str) -> bool:
        return any(change.ship.ledger.has(it, condition) for it in (SYMPTOMS, TESTS, ILLNESSES))

    near = day + _NEARLY_A_YEAR_DAYS
    is_old = near < change.ship.clock().day(change.now)
    if is_old and not has_findings(f"day <= {near}") and has_findings("day NOTNULL"):
        change.ask(f"{to_date(day)} is long before every other finding. Is the year right?")


class _AboutPeople(Action):
    people: list[Code] = Field(min_length=1)
    when: When = None

    def _rows(self, change: Change, table: Table, **values: object) -> pl.DataFrame:
        shared = moment(change, self.when)._asdict() | values
        people = dict.fromkeys(people_for(change, self.people))
        rows = pl.DataFrame([{"person": person, **shared} for person in people], table.schema)
        # A sample may be taken after a death, and a second death corrects the date of the first.
        if table in (SYMPTOMS, ILLNESSES) or values.get("outcome", "died") != "died":
            _ask_if_dead(change, rows)
        _ask_if_wrong_year(change, rows["day"][0])
        return rows

    def _say(self, change: Change, rows: pl.DataFrame, what: str) -> None:
        codes = codes_of(change.ship, rows["person"])
        whom = listed(codes[person] for person in rows["person"])
        change.say(f"Recorded for {whom} on {to_date(rows['day'][0])}: {what}.")


class RecordSymptoms(_AboutPeople):
    summary = "record symptoms"
    symptoms: list[str] = []
    #: In °C or °F, whose ranges for a living body do not overlap.
    temperature: float | None = Field(None, allow_inf_nan=False)

    def write(self, change: Change) -> None:
        said = complaints(self.symptoms)
        if len(degrees := {self.temperature, said.temperature} - {None}) > 1:
            raise InputError("Give one temperature at a time.")
        temperature = next(iter(degrees), None)
        centidegrees = pl.select(as_centidegrees(pl.lit(temperature, pl.Float64))).item()
        if centidegrees is None and temperature is not None:
            raise InputError(f"{temperature:g} is not a body temperature in °C or °F.")
        bits = to_bits(said.names if self.symptoms or centidegrees else ["unwell"])
        rows = self._rows(change, SYMPTOMS, symptoms=bits, centidegrees=centidegrees)
        # A second report on the same day adds to the first.
        change.ship.ledger.write(change.id, SYMPTOMS, rows, replaces=pl.lit(False))
        self._say(change, rows, symptoms_text(bits, centidegrees) or "no symptom")


class RecordTest(_AboutPeople):
    summary = "record tests"
    #: `positive`, `negative` or `inconclusive`, or a laboratory's words for that.
    result: str
    kind: str | None = None
    disease: str | None = None

    def write(self, change: Change) -> None:
        for name, finding in self._findings(change.ship):
            kind = self._kind(change.ship.profile(name), finding)
            rows = self._rows(change, TESTS, disease=name, kind=kind, result=finding.result)
            write_tests(change, rows, self.when)
            self._say(change, rows, " ".join(filter(None, (name, kind, "test", finding.result))))

    def _findings(self, ship: Ship) -> list[tuple[str, Finding]]:
        """Each with the watched disease that it is for."""
        if not (findings := read_result(self.result, tuple(ship.profiles))):
            raise InputError(
                f"The result {self.result!r} is not understood. "
                "Write positive, negative or inconclusive."
            )
        default = ship.profile(self.disease).name
        named = [(finding.pathogen or default, finding) for finding in findings]
        if not (watched := [pair for pair in named if pair[0] in ship.profiles]):
            raise InputError(f"That result is for {named[0][0]}, which the ship does not watch.")
        if any(finding.result == "pending" for _, finding in watched):
            raise InputError("Record a test once its result is in.")
        return watched

    def _kind(self, profile: Profile, finding: Finding) -> str | None:
        kinds, name = kinds_of_test(profile), self.kind or finding.kind
        if name is None:
            return None
        assay = read_assay(name)
        is_method = assay.is_known and assay.targets <= {profile.name} and name not in kinds
        kind = choose(assay.kind if is_method and assay.kind else name, kinds, "kind of test")
        if finding.kind not in (None, kind):
            raise InputError(f"Give {kind} or {finding.kind}, but not both at once.")
        return kind


class RecordCase(_AboutPeople):
    """`when` is the onset."""

    summary = "record cases"
    classification: Classification = "probable"
    symptoms: list[str] = []
    imported: bool = False
    disease: str | None = None

    def write(self, change: Change) -> None:
        profile, said = change.ship.profile(self.disease), complaints(self.symptoms)
        if said.temperature is not None:
            RecordSymptoms(people=self.people, when=self.when, temperature=said.temperature).write(
                change
            )
        rows = self._rows(
            change,
            ILLNESSES,
            disease=profile.name,
            classification=self.classification,
            symptoms=to_bits(said.names) or None,
            symptomless=said.is_well or None,
            imported=self.imported or None,
        )
        change.ship.ledger.write(change.id, ILLNESSES, rows, same_episode(profile))
        self._say(change, rows, f"the onset of a {self.classification} case of {profile.name}")


class RecordOutcome(_AboutPeople):
    """A death or an evacuation also ends the person's stay aboard."""

    summary = "record outcomes"
    outcome: Outcome
    disease: str | None = None

    def write(self, change: Change) -> None:
        disease = change.ship.profile(self.disease).name if self.disease else None
        rows = self._rows(change, OUTCOMES, disease=disease, outcome=self.outcome)
        died_before = (pl.col("outcome") == "died") & (pl.col("outcome_old") == "died")
        change.ship.ledger.write(change.id, OUTCOMES, rows, died_before)
        self._say(change, rows, self.outcome)


class Override(_AboutPeople):
    """The officer's word on the episode under way at `when`, whatever the case definition says."""

    summary = "override the case definition"
    classification: Literal["none", Classification]
    reason: str
    disease: str | None = None

    def write(self, change: Change) -> None:
        if not self.reason:
            raise InputError("An override needs a reason.")
        values = {"classification": self.classification, "reason": self.reason}
        rows = self._rows(
            change, OVERRIDES, disease=change.ship.profile(self.disease).name, **values
        )
        change.ship.ledger.write(change.id, OVERRIDES, rows)
        case = "no case" if self.classification == "none" else f"a {self.classification} case"
        self._say(change, rows, f"{case} of {rows['disease'][0]}, whatever the definition says")
