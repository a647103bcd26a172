"""Decisions and word from outside: preferences, the phase, nil returns, grades and intelligence."""

import json
from typing import Any

import polars as pl
from pydantic import Field

from pratique_gateway.actions.change import Action, Change, validated
from pratique_gateway.actions.crew import Code
from pratique_gateway.actions.moments import When, moment
from pratique_gateway.decisions.phases import Phase
from pratique_gateway.decisions.preferences import Preferences
from pratique_gateway.decisions.trust import Grade
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.situation.command import preferences
from pratique_gateway.store import changes, tables
from pratique_gateway.words import choose


def _write(change: Change, table: tables.Table, *rows: dict[str, Any]) -> None:
    change.ship.ledger.write(change.id, table, pl.DataFrame(rows, table.schema))


class SetPreferences(Action):
    """A value of None restores the default."""

    summary = "change preferences"
    roles = ("bridge", "medical")
    values: dict[str, Any]

    def write(self, change: Change) -> None:
        values = {
            choose(n, Preferences.model_fields, "preference"): v for n, v in self.values.items()
        }
        given = {name: value for name, value in values.items() if value is not None}
        checked = validated(Preferences, given).model_dump(mode="json")
        if minima := checked["minimum_manning"]:
            checked["minimum_manning"] = _by_known_centre(change, minima)
        _write(
            change,
            tables.PREFERENCES,
            *({"name": n, "value": json.dumps(checked[n])} for n in values),
        )


def _by_known_centre(change: Change, minima: dict[str, int]) -> dict[str, int]:
    """In the roster's spelling. A misspelt centre would leave the real one with no minimum."""
    people = People.of(Records.current(change.ship))
    centres = people.field("work_centre", None)["value"].drop_nulls().unique().sort().to_list()
    before = preferences(change.ship).minimum_manning
    if not centres and minima.keys() - before.keys():
        raise InputError("No work centre is on record. Import a roster that has them first.")
    return {
        name if name in before else choose(name, centres, "work centre"): fewest
        for name, fewest in minima.items()
    }


class ChangePhase(Action):
    summary = "change the phase"
    roles = ("bridge",)
    phase: Phase
    reason: str | None = None

    def write(self, change: Change) -> None:
        row = {"since": change.now, "phase": self.phase, "reason": self.reason}
        _write(change, tables.PHASE_CHANGES, row)


class NilReturn(Action):
    summary = "nothing to report"
    when: When = None

    def write(self, change: Change) -> None:
        _write(change, tables.NIL_RETURNS, {"day": moment(change, self.when).day})


class GradeChange(Action):
    """Says how far the symptoms, tests and cases of an earlier change are to be trusted."""

    summary = "grade a change"
    change: int
    grade: Grade

    def write(self, change: Change) -> None:
        if not 0 < self.change < change.id or not changes.can_be_undone(
            change.ship.db, self.change
        ):
            raise InputError(f"Change {self.change} brought no records. See `pratique log`.")
        _write(change, tables.GRADES, {"graded": self.change, "grade": self.grade})


class AddIntelligence(Action):
    summary = "add intelligence"
    roles = ("bridge", "medical")
    place: Code
    prevalence: float = Field(ge=0, le=1)
    grade: Grade = "F6"
    ashore: float = Field(1, ge=0, le=1)
    when: When = None
    disease: str | None = None

    def write(self, change: Change) -> None:
        row = self.model_dump(include={"place", "prevalence", "grade", "ashore"})
        disease, day = change.ship.profile(self.disease).name, moment(change, self.when).day
        _write(change, tables.INTELLIGENCE, row | {"disease": disease, "day": day})
