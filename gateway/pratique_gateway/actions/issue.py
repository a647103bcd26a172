"""Enrolling nodes by the number, or by the roster."""

import re
from dataclasses import replace
from typing import Literal

from pydantic import Field

from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Action, Change
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Ship
from pratique_gateway.store import fleet
from pratique_gateway.views.technician.fleet import without_a_badge


class EnrolNumbered(Action):
    summary = Enrol.summary
    roles = Enrol.roles
    count: int = Field(1, ge=1, le=15_000)
    role: Literal["badge", "bay", "checkpoint"] = "badge"

    def write(self, change: Change) -> None:
        change.say(f"Enrolled {_span(_enrol(change, self.role, self.count))}.")


class IssueBadges(Action):
    """A new badge for everyone who has none, assigned to them."""

    summary = "issue badges"
    roles = Enrol.roles

    def write(self, change: Change) -> None:
        if not (people := without_a_badge(change.ship, change.now)):
            raise InputError("Nobody aboard is without a badge. Has the roster been imported?")
        names = _enrol(change, "badge", len(people))
        change.say(f"Enrolled {_span(names)}.")
        Assign(wearers=dict(zip(names, people, strict=True))).write(change)


def _enrol(change: Change, role: Literal["badge", "bay", "checkpoint"], count: int) -> list[str]:
    names, unheard = _next_names(change.ship, role, count), replace(change, said=[])
    for name in names:
        Enrol(node=name, role=role).write(unheard)
    return names


def _span(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names):,} nodes, {names[0]} to {names[-1]}"


def _next_names(ship: Ship, prefix: str, count: int) -> list[str]:
    """Numbered on from the highest that was ever used."""
    numbered = re.compile(rf"{re.escape(prefix)}-(\d+)")
    used = (numbered.fullmatch(node.name) for node in fleet.nodes(ship.db))
    last = max((int(found[1]) for found in used if found), default=0)
    return [f"{prefix}-{last + nth:04d}" for nth in range(1, count + 1)]
