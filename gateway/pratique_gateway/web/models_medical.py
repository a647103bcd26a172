"""The shapes of the answers that are about people, and so for the sick bay alone."""

from datetime import date as Date
from datetime import datetime

from pydantic import BaseModel

from pratique_gateway.web.models import Alert, Open, Paged, Risk, ShipTime, Status, Steps, Warnings


class Person(BaseModel):
    id: str
    name: str | None
    cabin: str | None
    work_centre: str | None
    aboard: bool
    #: Where, if they are ashore and still the ship's.
    ashore: str | None
    is_case: bool
    order: str | None
    is_due: bool
    probability: float | None
    level: Risk | None
    reasons: list[str]


class Reporter(Person):
    text: str


class Estimated(BaseModel):
    estimated: datetime | None
    no_estimate: str | None


class Breach(BaseModel):
    time: datetime
    checkpoint: str
    place: str | None
    id: str
    phase: int
    reason: str
    probability: float
    grade: str


class Today(Estimated):
    computed: datetime
    status: Status
    tests_per_day: int
    to_test: Paged[Person]
    reported: list[Reporter]
    confined: int
    due: int
    breaches: list[Breach]
    words: list[str]
    alerts: list[Alert]
    warnings: Warnings
    steps: Steps


class People(Paged[Person], Estimated):
    pass


class Order(BaseModel):
    person: Person
    kind: str
    disease: str
    reason: str | None
    since: ShipTime
    due: ShipTime | None
    is_due: bool


class Isolation(Paged[Order]):
    computed: datetime
    #: Someone may be under several orders. `total` and `due` count orders.
    people: int
    due: int
    has_checkpoints: bool
    breach_days: int
    breaches: list[Breach]


class Entry(BaseModel):
    date: Date | None
    text: str
    stands: bool
    change: int | None
    by: str


class Episode(BaseModel):
    disease: str
    onset: Date | None
    classification: str


class Record(BaseModel):
    id: str
    details: dict[str, str]
    episodes: list[Episode]
    entries: list[Entry]


class Contact(BaseModel):
    id: str
    minutes: float
    days: int
    last_date: Date
    person: Person | None


class Access(BaseModel):
    time: datetime
    actor: str
    what: str


class Look(Access):
    id: str | None


class PersonFile(Estimated):
    computed: datetime
    person: Person
    record: Record
    words: list[str]
    contact_days: int
    contacts: Paged[Contact]
    access: list[Access]


class OwnEstimate(BaseModel):
    disease: str
    probability: float


class OwnRecord(BaseModel):
    computed: datetime
    record: Record
    estimates: list[OwnEstimate]
    people_met: int
    minutes: float
    access: list[Access]


class Link(BaseModel):
    id: str
    name: str | None = None
    chance: float
    probability: float
    minutes: float
    dates: list[Date]


class Links(BaseModel):
    computed: datetime
    sources: list[Link]
    onward: list[Link]


class Notice(BaseModel):
    diseases: list[str]
    contact_days: int | None
    sends_totals_ashore: bool


class FileKinds(BaseModel):
    imports: list[str]
    exports: list[str]
    only_for: dict[str, list[str]]


class Skipped(BaseModel):
    row: int
    reason: str


class Imported(Open):
    dry_run: bool
    rows: int
    added: int
    updated: int
    unchanged: int
    withdrawn: int
    skipped: list[Skipped]
    skipped_rows: int
    columns: dict[str, str]
    values: dict[str, dict[str, str]]
    details_changed: dict[str, int]
    details_erased: dict[str, int]
    notes: list[str]
    absent: list[str]
    change: int | None
