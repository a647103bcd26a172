"""Decisions and word from outside: preferences, the phase, nil returns, grades and intelligence."""

import json
from datetime import datetime
from typing import Any

import polars as pl
from pydantic import Field

from pratique_gateway.actions.change import Action, Change, validated
from pratique_gateway.actions.crew import Code
from pratique_gateway.actions.moments import When, moment
from pratique_gateway.clock import to_date
from pratique_gateway.decisions.phases import Phase
from pratique_gateway.decisions.preferences import Preferences
from pratique_gateway.decisions.trust import Grade
from pratique_gateway.errors import InputError
from pratique_gateway.history.command import phase_at, preferences
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.store import retention, tables, undoing
from pratique_gateway.words import choose


def _write(change: Change, table: tables.Table, *rows: dict[str, Any]) -> None:
    change.ship.ledger.write(change.id, table, pl.DataFrame(rows, table.schema))


class SetPreferences(Action):
    """A value of None restores the default."""

    summary = "change preferences"
    roles = ("bridge", "medical")
    values: dict[str, Any]
    seen: dict[str, Any] = Field(
        default={}, description="As the caller last saw them. A newer value is asked about."
    )

    def write(self, change: Change) -> None:
        values = {
            choose(n, Preferences.model_fields, "preference"): v for n, v in self.values.items()
        }
        given = {name: value for name, value in values.items() if value is not None}
        checked = validated(Preferences, given).model_dump(mode="json")
        if minima := checked["minimum_manning"]:
            checked["minimum_manning"] = _by_known_centre(change, minima)
        before = preferences(change.ship).model_dump(mode="json")
        new = {name: checked[name] for name in values if checked[name] != before[name]}
        if newer := [name for name in new if self.seen.get(name, before[name]) != before[name]]:
            theirs = "; ".join(_setting(name, before[name]) for name in newer)
            change.ask(f"Someone has saved this since you opened it: {theirs}. Replace it?")
        rows = ({"name": name, "value": json.dumps(value)} for name, value in new.items())
        _write(change, tables.PREFERENCES, *rows)
        what = "; ".join(_setting(name, value) for name, value in new.items())
        is_port = new.get("next_port") or new.keys() & {"arrival"}
        lack = _port_lacks(change, before | new) if is_port else None
        change.say(f"Kept, but with no effect until {lack}: {what}." if lack else f"Set: {what}.")
        if new.get("contact_days"):
            _warn_of_deletion(change, new["contact_days"])


def _warn_of_deletion(change: Change, days_kept: int) -> None:
    """Whoever is logged in has a running gateway, which deletes before they could undo."""
    first_kept = change.ship.clock().day(change.now) - days_kept
    if (oldest := retention.oldest_day(change.ship.db)) is not None and oldest < first_kept:
        doomed = f"contacts from before {to_date(first_kept)}"
        if change.actor.has_logged_in:
            change.ask(f"Delete the {doomed}? That cannot be undone.")
        change.say(f"The gateway deletes the {doomed}, for good.")


def _setting(name: str, value: Any) -> str:
    if isinstance(value, dict):
        value = ", ".join(f"{centre} {fewest}" for centre, fewest in value.items()) or None
    elif isinstance(value, float):
        value = f"{100 * value:g}%"
    elif name == "arrival" and value:
        value = value[:16].replace("T", " ")
    return f"{name.replace('_', ' ')} {'not set' if value is None else value}"


def _port_lacks(change: Change, chosen: dict[str, Any]) -> str | None:
    """The report counts down to a port only while its arrival lies ahead."""
    if chosen["arrival"] is None:
        return "its arrival is given" if chosen["next_port"] else None
    arrival = change.ship.clock().time_of(datetime.fromisoformat(chosen["arrival"]))
    return "the arrival is a time still to come" if arrival < change.now else None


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
        if self.phase == phase_at(change.ship, change.now) and not self.reason:
            return
        change.say(f"The ship is in {self.phase}.")
        row = {"since": change.now, "phase": self.phase, "reason": self.reason}
        _write(change, tables.PHASE_CHANGES, row)


class NilReturn(Action):
    summary = "nothing to report"
    when: When = None

    def write(self, change: Change) -> None:
        day = moment(change, self.when).day
        _write(change, tables.NIL_RETURNS, {"day": day})
        change.say(f"Recorded that the sick bay has nothing to report on {to_date(day)}.")


class GradeChange(Action):
    """Says how far the symptoms, tests and cases of an earlier change are to be trusted."""

    summary = "grade a change"
    change: int
    grade: Grade

    def write(self, change: Change) -> None:
        findings = [table.name for table in (tables.SYMPTOMS, tables.TESTS, tables.ILLNESSES)]
        if not (
            0 < self.change < change.id and undoing.wrote(change.ship.db, self.change, findings)
        ):
            raise InputError(
                f"Change {self.change} brought no records of symptoms, tests or cases. See the log."
            )
        _write(change, tables.GRADES, {"graded": self.change, "grade": self.grade})
        change.say(f"Change {self.change} is graded {self.grade}.")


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
        change.say(
            f"Recorded for {self.place} on {to_date(day)}: {100 * self.prevalence:g}% have "
            f"{change.ship.profile(disease).title}, and {100 * self.ashore:g}% of us went ashore."
        )
