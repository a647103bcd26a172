"""The shapes of the API's answers. Rates are fractions; a figure that is undefined is null."""

from datetime import date as Date
from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from pratique_gateway.actions.change import Role
from pratique_gateway.decisions.phases import Phase, Proposal
from pratique_gateway.decisions.preferences import Preferences

Row = TypeVar("Row")
Risk = Literal["low", "raised", "high", "very_high"]
WarningLevel = Literal["unknown", "low", "medium", "high"]
ShipTime = Annotated[str, Field(description="By the ship's clock, as 2026-03-24 14:30.")]
Steps = Annotated[dict[str, bool], Field(description="Whether each first step has been taken.")]


class Range(BaseModel):
    """`low` and `high` are 90% limits; the quartiles are 50% limits."""

    median: float
    low: float
    high: float
    lower_quartile: float
    upper_quartile: float


class Open(BaseModel):
    """A document that the command line gives too. It has more keys than are named here."""

    model_config = ConfigDict(extra="allow")


class Refusal(BaseModel):
    error: str


class Paged(BaseModel, Generic[Row]):
    page: int
    pages: int
    total: int
    rows: list[Row]


class Limits(BaseModel):
    low: float
    high: float


class Interval(Limits):
    value: float


class Rt(Limits):
    mean: float


class Ashore(Open):
    people: int
    active_cases: int | None


class RoleShare(BaseModel):
    group: str
    population: int | None
    ill: int
    share: float | None


class DiseaseWarning(BaseModel):
    disease: str
    title: str
    warning_level: WarningLevel
    warning_reason: str
    active_cases: int | None
    alerts: list[str]


Warnings = Annotated[list[DiseaseWarning], Field(description="Today's, the worst first.")]


class Status(Open):
    date: Date
    voyage: str | None
    population: int | None
    ashore: Ashore
    by_role: list[RoleShare]
    deaths: int | None
    at_risk: int | None
    new_cases: int | None
    active_cases: int | None
    total_cases: int | None
    ipr: float | None
    attack_rate: float | None
    cumulative_attack_rate: float | None
    cfr: float | None
    rt: Rt | None
    warning_level: WarningLevel
    reasons: dict[str, str]


class CurveDay(Open):
    date: Date
    days: int
    cases: int | None
    incomplete: bool


class Estimate(Open):
    computed: datetime
    infected: Interval
    unseen: Interval
    prevalence: Interval


class ForecastDay(Open):
    date: Date
    new_infections: Range
    new_cases: Range


class Forecast(Open):
    days: list[ForecastDay]
    totals: dict[str, Range]
    peaks: dict[str, Range]


class Place(Open):
    name: str
    deck: str | None
    people: int
    active_cases: int
    expected_infected: float | None
    level: Risk


class WorkCentre(Open):
    name: str
    people: int = Field(description="The complement.")
    aboard: int
    fit: int
    minimum: int
    short_by: int = Field(description="At least so many, where the row is shared.")
    is_shared: bool
    fit_at_worst: int | None


class Named(Open):
    name: str
    title: str


class Effect(Open):
    baseline: Range
    scenario: Range
    averted: Range
    person_days_lost: Range
    chance_of_helping: float


class Advice(Named, Effect):
    worth_its_cost: bool


class Beds(Open):
    now: int
    beds: int | None
    short: Literal["now", "likely", "possibly"] | None


class Report(Open):
    disease: str
    date: Date
    out_of_date: str | None
    computed: datetime
    warning_level: WarningLevel
    warning_reason: str
    other_diseases: list[DiseaseWarning]
    phase: Phase
    proposed_phase: Proposal | None
    grade: str
    changes: list[str]
    reports_due: list[str]
    status: Status
    curve: list[CurveDay]
    estimate: Estimate | None
    forecast: Forecast | None
    berthing: list[Place]
    manning: list[WorkCentre]
    beds: dict[str, Beds]
    measures_in_force: list[Named]
    advice: list[Advice]
    reasons: dict[str, str]


class AppliedMeasure(BaseModel):
    kind: str
    since: Date
    until: Date | None
    people: int | None
    standing: int | None


class OtherIllness(BaseModel):
    people: int
    symptoms: list[str]


class Declaration(Open):
    date: Date
    voyage: str | None
    population: int | None
    ashore: int
    other_illness: OtherIllness
    measures: list[AppliedMeasure]
    warnings: Warnings
    reasons: dict[str, str]
    deaths: int | None
    ill_on_voyage: int
    ill_now: int | None


class Deck(BaseModel):
    deck: str | None
    places: list[Place]


class Space(BaseModel):
    name: str
    is_heard: bool
    air: str | None
    people: float | None
    level: Risk | None


class Alert(BaseModel):
    key: str
    kind: str
    text: str
    time: datetime
    acknowledged_by: str | None


class Silence(BaseModel):
    since: datetime | None
    until: datetime | None
    confirmed: int
    unconfirmed: int


class Withdrawal(BaseModel):
    text: str
    time: datetime


class Situation(BaseModel):
    disease: str
    warnings: Warnings
    report: Report
    decks: list[Deck]
    spaces: list[Space]
    alerts: list[Alert]
    silence: Silence
    steps: Steps


class Measure(Named):
    in_force: bool
    advice: Advice | None


class Orders(BaseModel):
    disease: str
    title: str
    warnings: Warnings
    withdrawn: list[Withdrawal]
    measures: list[Measure]
    advised: datetime | None
    advice_days: int | None
    phase: Phase
    proposed_phase: Proposal | None
    questions: dict[Phase, str]
    answers: dict[Phase, list[str]]
    silence: Silence
    alerts: list[Alert]


class Option(Effect):
    measures: list[Named]
    baseline_forecast: Forecast
    scenario_forecast: Forecast


class WhatIfs(BaseModel):
    computed: datetime
    options: list[Option]


class User(BaseModel):
    name: str
    roles: list[Role]


class Users(BaseModel):
    users: list[User]


class Settings(BaseModel):
    preferences: Preferences
    steps: Steps
