"""The shape of the technician's view of the nodes."""

from datetime import datetime

from pydantic import BaseModel, Field

from pratique_gateway.web.models import Paged, Silence, Steps


class Node(BaseModel):
    node: str
    role: str
    person: str | None
    compartment: str | None
    state: str
    last_heard: datetime | None
    battery_mv: int | None
    is_low: bool
    is_spare: bool
    backlog: int | None
    version: str | None
    may_transmit: bool
    grade: str | None
    taps: int
    offset_db: float | None
    replace: bool
    faults: list[str]


class Uncovered(BaseModel):
    name: str
    has_sensor: bool


class Fleet(BaseModel):
    computed: datetime
    counts: dict[str, int]
    backlog: int
    nodes: Paged[Node]
    uncovered: list[Uncovered]
    uncovered_total: int
    spare_badges: list[str] = Field(description="The first of those that match the search.")
    people_without_a_badge: list[str] = Field(description="Ids: the first that match the search.")
    without_a_badge: int
    silence: Silence
    steps: Steps
