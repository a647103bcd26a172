"""The kinds of fact that people record. The schema says what each column means.

A kind is declared here once. Undo, erasure, merging, exports, a person's timeline and the default
day all go through `TABLES`, so that none of them can leave a kind out.
"""

from dataclasses import dataclass

import polars as pl


class Day(int):
    """A column of the ship's days."""


class Time(int):
    """A column of Unix seconds."""


class Person(int):
    """A column of people's numbers."""


class FreeText(str):
    """A column that someone typed, which may mention anyone."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    #: A new row replaces those that agree with it in these columns.
    key: tuple[str, ...]
    #: The first that is a `Day` or a `Time` says when the fact happened.
    columns: dict[str, type]
    schema: pl.Schema

    def columns_of(self, *kinds: type) -> list[str]:
        return [name for name, kind in self.columns.items() if kind in kinds]


#: Every kind.
TABLES: list[Table] = []


def _table(name: str, key: str, /, **columns: type) -> Table:
    stored = {Day: int, Time: int, Person: int, FreeText: str}
    schema = pl.Schema({column: stored.get(kind, kind) for column, kind in columns.items()})
    TABLES.append(table := Table(name, tuple(key.split()), columns, schema))
    return table


VOYAGES = _table("voyages", "day", day=Day, name=FreeText, started_by=int)
NIL_RETURNS = _table("nil_returns", "day", day=Day)
ILLNESSES = _table(
    "illnesses", "person disease day",
    person=Person, disease=str, day=Day, time=Time, classification=str, symptoms=int,
    imported=bool, symptomless=bool,
)  # fmt: skip
SYMPTOMS = _table(
    "symptoms", "person day time", person=Person, day=Day, time=Time, symptoms=int, centidegrees=int
)
TESTS = _table(
    "tests", "person disease kind day time",
    person=Person, disease=str, kind=str, day=Day, time=Time, result=str,
)  # fmt: skip
OUTCOMES = _table(
    "outcomes", "person disease outcome day", person=Person, disease=str, outcome=str, day=Day
)
OVERRIDES = _table(
    "overrides", "person disease day",
    person=Person, disease=str, day=Day, classification=str, reason=FreeText,
)  # fmt: skip
ORDERS = _table(
    "orders", "person disease kind since",
    person=Person, disease=str, kind=str, since=Time, due=int, released=Time, reason=FreeText,
)  # fmt: skip
COUNTS = _table(
    "counts", "disease grouping day",
    disease=str, grouping=str, day=Day, new=int, active=int, tested=int, positive=int, deaths=int,
    days=int,
)  # fmt: skip
MOVES = _table("moves", "person day", person=Person, day=Day, place=FreeText)
MERGES = _table("merges", "duplicate", duplicate=Person, survivor=Person)
POPULATIONS = _table("populations", "grouping since", grouping=str, since=Day, people=int)
PREFERENCES = _table("preferences", "name", name=str, value=str)
PHASE_CHANGES = _table("phases", "since", since=Time, phase=str, reason=FreeText)
GRADES = _table("grades", "graded", graded=int, grade=str)
INTELLIGENCE = _table(
    "intelligence", "disease place day",
    disease=str, place=str, day=Day, prevalence=float, ashore=float, grade=str,
)  # fmt: skip
STAYS = _table("stays", "person embarked", person=Person, embarked=Day, departed=Day)
DETAILS = _table("details", "person since", person=Person, since=Day, source=str, details=str)
ROLE_VALUES = _table("role_values", "value", value=str, role=str)
