"""What a file cannot say for itself."""

from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from pratique_gateway.files.dates import UNIT_SECONDS, YEARS

Kind = Literal["roster", "logbook", "cases", "counts", "symptoms", "tests", "orders", "contacts"]

#: The options that only some kinds take.
ONLY_FOR: dict[str, tuple[Kind, ...]] = {
    "case_if": ("cases",),
    "population": ("cases", "counts"),
    "group": ("counts",),
    "within": ("contacts",),
    "over": ("contacts",),
    "steps_a_day": ("contacts",),
    "since": ("roster",),
    "disembark_absent": ("roster",),
    "test": ("cases", "tests"),
    "read": ("cases", "counts", "symptoms", "tests", "orders"),
    "detail": ("roster", "cases", "symptoms", "tests", "orders"),
    "passengers": ("roster", "cases", "symptoms", "tests", "orders"),
}


class ImportOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_max_length=2000, allow_inf_nan=False)

    dry_run: bool = False
    disease: str | None = None
    sheet: str | None = None
    #: Field to heading.
    map: dict[str, str] = {}
    #: The headings of a file that has none.
    columns: list[str] = []
    missing: list[str] = []
    start: datetime | date | None = None
    #: In seconds. It may be given as `minutes`, `20s` or `5 min`.
    time_unit: int | None = Field(default=None, ge=1, le=UNIT_SECONDS["weeks"])
    year: int | None = Field(default=None, ge=YEARS[0], le=YEARS[-1])
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    add_people: bool = False
    #: This file corrects an earlier one, so what it no longer has is withdrawn.
    replace: bool = False
    #: A test's name, and the disease that it is for.
    test: dict[str, str] = {}
    #: A text, or `COLUMN:TEXT`, and a wording of what it means. An empty one means no value.
    read: dict[str, str] = {}
    #: Headings of columns that are only kept among people's details, whatever they seem to be.
    detail: list[str] = []
    #: The values of `role` that mean a passenger. All others are crew.
    passengers: list[str] = []

    case_if: str | None = None
    #: By group; None is everyone.
    population: dict[str | None, Annotated[int, Field(ge=1, le=10**9)]] = {}
    #: A group's name, and a heading. The columns of one group add up.
    group: list[tuple[str, str]] = []
    within: float | None = Field(default=None, gt=0)
    steps_a_day: int | None = Field(default=None, ge=1)
    #: The first and the last day.
    over: tuple[date, date] | None = None
    since: date | None = None
    disembark_absent: bool = False

    @field_validator("time_unit", mode="before")
    @classmethod
    def _in_seconds(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        text = given.strip().lower()
        name = text.lstrip("0123456789")
        many, name = int(text.removesuffix(name) or 1), name.strip(" -")
        name = {"secs": "s", "mins": "m", "hr": "h", "hrs": "h"}.get(name, name)
        for unit, seconds in UNIT_SECONDS.items():
            if name and unit.startswith(name):
                return many * seconds
        raise ValueError(f"write one of {', '.join(UNIT_SECONDS)}, or a step such as 5min")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.over and self.over[0] > self.over[1]:
            raise ValueError("--over ends before it begins")
        if self.steps_a_day and not (self.start and self.time_unit):
            raise ValueError("--steps-a-day needs --start and --time-unit")
        if (self.steps_a_day or 0) * (self.time_unit or 0) > UNIT_SECONDS["days"]:
            raise ValueError("--steps-a-day is more steps than a day has")
        return self
