"""A disease's published figures, read from a TOML file and checked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError, model_validator

from pratique_gateway.disease.symptoms import BITS
from pratique_gateway.errors import InputError
from pratique_gateway.toml import read_toml
from pratique_gateway.validation import in_words

BUILT_IN = Path(__file__).with_name("profiles")

Slug = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=24)]
Days = Annotated[int, Field(ge=1, le=36_500)]
Share = Annotated[float, Field(ge=0, le=1)]
# Never 0 or 1, so that no report or result can be impossible.
Chance = Annotated[float, Field(ge=1e-6, le=1 - 1e-6)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Delay(Section):
    """A log-normal time."""

    mean_days: float = Field(ge=0.1, le=30)
    sd_days: float = Field(ge=0.01, le=15)


class Timing(Section):
    incubation: Delay
    onset_to_recovery: Delay
    onset_to_death: Delay
    serial_interval: Delay


class Transmission(Section):
    reproduction_number: float = Field(ge=0.01, le=50)
    contact_minutes: float = Field(ge=1, le=10_000)
    unrecorded_minutes: float = Field(ge=0, le=10_000)
    presymptomatic_days: int = Field(ge=0, le=30)
    halving_days: float = Field(ge=0.1, le=365)
    dispersion: float = Field(ge=0.01, le=1_000)
    background_hazard: float = Field(ge=1e-9, le=0.01)
    unseen_per_confirmed: float = Field(ge=0.01, le=100)


class Symptoms(Section):
    symptomatic_share: Share
    reported_share: Chance
    fever_share: Chance
    fever_days: Days
    other_illness_per_day: float = Field(ge=1e-6, le=0.1)
    other_illness_fever_share: Chance

    @property
    def fever_odds_ratio(self) -> float:
        """By how much a fever multiplies the odds that a reported illness is this disease."""
        ours, other = self.fever_share, self.other_illness_fever_share
        return ours * (1 - other) / (other * (1 - ours))

    @model_validator(mode="after")
    def _fever_is_modest_evidence(self) -> Self:
        if not 1 <= self.fever_odds_ratio <= 9:
            raise ValueError(
                "the odds of fever_share must be 1 to 9 times those of other_illness_fever_share"
            )
        return self


class Diagnostic(Section):
    """A kind of test. Sensitivity runs straight between the days given, and is zero after them."""

    sensitivity_by_day: Mapping[
        Annotated[int, Strict(False), Field(ge=1, le=60)], Annotated[float, Field(ge=0, le=0.999)]
    ] = Field(min_length=1)
    specificity: float = Field(ge=0.5, le=1 - 1e-6)


#: The measures that are simulated by what they do. Any other multiplies the daily risk.
MECHANISMS = ("isolation", "quarantine", "daily_testing", "vaccination", "evacuation")
MOST_BADGE_MEASURES = 4


class Measure(Section):
    """Something that the ship can order. Its effect is a `risk_ratio`, or a mechanism's `reach`."""

    risk_ratio: float = Field(default=1, ge=0.01, le=1)
    #: The share of those for whom it is meant that it reaches.
    reach: Share | None = None
    #: The 95% limits of whichever of the two is given. Default: from none of it to twice as much.
    limits: list[Share] | None = Field(default=None, min_length=2, max_length=2)
    source: str = Field(default="Assumption.", min_length=1, max_length=400)
    #: From the order to its effect; for an evacuation, from finding a case to their leaving.
    delay_days: int = Field(default=0, ge=0, le=365)
    #: Whether a badge's network has a node for it.
    on_badge: bool = False
    #: These two replace the usual ones of `decisions.measures`.
    title: str | None = Field(default=None, min_length=1, max_length=80)
    duty_minutes: float | None = Field(default=None, ge=0, le=1_440)

    @property
    def effect(self) -> float:
        return self.risk_ratio if self.reach is None else self.reach

    @model_validator(mode="after")
    def _lies_within_its_limits(self) -> Self:
        if self.limits and not self.limits[0] <= self.effect <= self.limits[1]:
            raise ValueError("its limits must lie on either side of its effect, the lower first")
        return self


Classification = Literal["suspected", "probable", "confirmed"]
CLASSIFICATIONS: tuple[Classification, ...] = get_args(Classification)


class Criterion(Section):
    """Met by all of `all_of` on one day, with `at_least` so many of `any_of`."""

    all_of: list[str] = []
    any_of: list[str] = []
    at_least: int = Field(default=1, ge=1)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if unknown := {*self.all_of, *self.any_of} - set(BITS):
            raise ValueError(f"{min(unknown)} is not one of the symptoms: {', '.join(BITS)}")
        if len(self.any_of) < self.at_least and (self.any_of or not self.all_of):
            raise ValueError("it needs all_of, or enough symptoms in any_of")
        return self


class CaseDefinition(Section):
    version: str = "1"
    #: Meeting any of these makes a suspected case.
    clinical: list[Criterion] = Field(default=[], max_length=20)
    #: What a positive result makes, by kind of test. Any other kind confirms.
    positive_tests: Mapping[Slug, Literal["none"] | Classification] = {}
    #: The weakest class that counts in the figures.
    counted_from: Classification = "probable"


class SymptomFree(Section):
    """Isolation that ends so long after the last symptom, and not by the calendar."""

    hours: int = Field(ge=1, le=720)
    food_handler_hours: int = Field(ge=1, le=720)


class Threshold(Section):
    """A share of the passengers, or of the crew, who have been ill on this voyage."""

    share: float = Field(gt=0, le=1)
    meaning: str = Field(min_length=1, max_length=120)


class ArrivalReport(Section):
    """A report that a port wants before the ship arrives, whatever the count."""

    name: str = Field(min_length=1, max_length=120)
    hours_before: int = Field(ge=0, le=720)


class Profile(Section):
    """Everything particular to one disease. docs/installing/profiles.md explains each field."""

    name: Slug
    title: str = Field(min_length=1, max_length=80)
    case_days: Days
    isolation_days: Days
    quarantine_days: Days | None = None
    symptom_free: SymptomFree | None = None
    episode_days: Days
    immunity_days: Days
    case_fatality: Share
    admitted_share: Share = 0.01
    fever_celsius: float = Field(ge=36, le=42)
    vaccine_efficacy: Share
    timing: Timing
    transmission: Transmission
    symptoms: Symptoms
    tests: Mapping[Slug, Diagnostic] = Field(default={}, max_length=6)
    measures: Mapping[Slug, Measure] = Field(default={}, max_length=32)
    cases: CaseDefinition = CaseDefinition()
    thresholds: list[Threshold] = Field(default=[], max_length=8)
    arrival_reports: list[ArrivalReport] = Field(default=[], max_length=8)

    @property
    def badge_measures(self) -> dict[str, Measure]:
        return {name: measure for name, measure in self.measures.items() if measure.on_badge}

    @model_validator(mode="after")
    def _measures_suit_their_kind(self) -> Self:
        for name, it in self.measures.items():
            if name in MECHANISMS and (it.reach is None or it.risk_ratio < 1 or it.on_badge):
                raise ValueError(f"measures.{name} needs a reach, and no risk_ratio or on_badge")
            if name not in MECHANISMS and (
                it.reach is not None or "risk_ratio" not in it.model_fields_set
            ):
                raise ValueError(f"measures.{name} needs a risk_ratio, and no reach")
        if len(self.badge_measures) > MOST_BADGE_MEASURES:
            raise ValueError(f"at most {MOST_BADGE_MEASURES} measures can be on_badge")
        return self


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_profile(name_or_path: str | Path) -> Profile:
    """Read a built-in profile by its name, or any other from its file."""
    built_in = name_or_path in built_in_names()
    path = BUILT_IN / f"{name_or_path}.toml" if built_in else Path(name_or_path)
    try:
        return Profile.model_validate(read_toml(path))
    except OSError as error:
        raise InputError(
            f"{name_or_path} is neither a built-in disease ({', '.join(built_in_names())}) "
            f"nor a profile that can be read: {error.strerror}"
        ) from error
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'profile'}: {in_words(fault)}"
            for fault in error.errors()
        )
        raise InputError(f"{path}: {'; '.join(faults)}") from error
