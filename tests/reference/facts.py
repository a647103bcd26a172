"""What users tell a ship. A day is a date's ordinal, and an instant is in seconds of UTC."""

from dataclasses import dataclass

HOUR, DAY = 3600, 86400


@dataclass(eq=False)
class Fact:
    who: str | None = None
    day: int | None = None
    #: None for a date with no hour.
    instant: int | None = None
    #: The instant at which it was entered, which the model fills in.
    entered: int = 0


def fact(kind):
    return dataclass(eq=False, kw_only=True)(kind)


class Embark(Fact): ...


class Disembark(Fact): ...


class Nil(Fact): ...


@fact
class Details(Fact):
    """With no day, they have always been so."""

    values: dict


@fact
class Move(Fact):
    to: str


@fact
class Merge(Fact):
    survivor: str


@fact
class Symptoms(Fact):
    names: set


@fact
class Sample(Fact):
    disease: str
    kind: str
    result: str


@fact
class Diagnosis(Fact):
    """A line of a case list. Its day is the onset, if that is known."""

    disease: str
    #: None where the list states no class.
    grade: str | None = None


@fact
class Override(Fact):
    disease: str
    grade: str


@fact
class Outcome(Fact):
    what: str


@fact
class HeadCount(Fact):
    disease: str
    new: int
    active: int


@fact
class Order(Fact):
    """For a person, or with nobody named, a measure for the ship."""

    kind: str
    disease: str
    until: int | None = None


@fact
class Release(Fact):
    measure: str | None = None
    #: What it ended, which the model fills in.
    orders: tuple = ()


@fact
class Voyage(Fact):
    """With no day, it is cancelled."""

    name: str


@fact
class Zone(Fact):
    hours: int
