"""Every write. An action's own model is its route's body, and its own roles are the check."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from pratique_gateway.actions import (
    acknowledge,
    badges,
    command,
    crew,
    erase,
    findings,
    issue,
    medical,
    moves,
    node_settings,
    orders,
    silence,
    undo,
    users,
    voyages,
)
from pratique_gateway.actions.change import Action, Actor, perform
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes
from pratique_gateway.web.visit import Visit, holding

ACTIONS: list[type[Action]] = [
    acknowledge.Acknowledge,
    badges.Assign,
    badges.Revoke,
    command.AddIntelligence,
    command.ChangePhase,
    command.GradeChange,
    command.NilReturn,
    command.SetPreferences,
    crew.Disembark,
    crew.Embark,
    crew.Merge,
    crew.SetClock,
    crew.SetDetails,
    crew.SetPopulation,
    erase.Erase,
    findings.RecordFindings,
    issue.EnrolNumbered,
    issue.IssueBadges,
    medical.Override,
    medical.RecordCase,
    medical.RecordOutcome,
    medical.RecordSymptoms,
    medical.RecordTest,
    moves.MovePeople,
    node_settings.SetNodeSettings,
    orders.LiftMeasure,
    orders.OrderMeasure,
    orders.OrderPeople,
    orders.ReleasePeople,
    silence.OrderSilence,
    silence.WithdrawSilence,
    undo.Undo,
    users.AddUser,
    users.RemoveUser,
    users.SetPassword,
    voyages.CancelVoyage,
    voyages.StartVoyage,
]

router = APIRouter(prefix="/api/actions", tags=["actions"])


class Done(BaseModel):
    change: int | None = Field(description="Null if things were so already.")
    can_be_undone: bool = Field(description="By this user.")
    said: list[str] = Field(description="What it did, and to whom.")


def _do(ship: Ship, action: Action, actor: Actor, now: int) -> Done:
    receipt = perform(ship, [action], actor, now)
    change, may_undo = receipt.change, bool(set(undo.Undo.roles) & set(actor.roles))
    can_be_undone = change is not None and may_undo and changes.can_be_undone(ship.db, change)
    return Done(change=change, can_be_undone=can_be_undone, said=receipt.said)


def _add(model: type[Action]) -> None:
    async def act(action: Action, visit: Annotated[Visit, Depends(holding(*model.roles))]) -> Done:
        return await visit.office.write(_do, action, visit.actor, visit.now)

    act.__annotations__["action"] = model
    name = re.sub(r"\B([A-Z])", r"-\1", model.__name__).lower()
    about = f"For the role {' or '.join(model.roles)}."
    router.post(f"/{name}", operation_id=name, summary=model.summary, description=about)(act)


for _model in ACTIONS:
    _add(_model)
