"""Every write. An action's own model is its route's body, and its own roles are the check."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Header
from pydantic import BaseModel, Field

from pratique_gateway.actions import (
    acknowledge,
    badges,
    command,
    crew,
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
from pratique_gateway.actions.change import Action, Receipt, perform
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, undoing
from pratique_gateway.upkeep.erasure import erase
from pratique_gateway.web.repeats import Request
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
    undo.Redo,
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
    can_be_undone: bool
    said: list[str] = Field(description="What it did, and to whom.")
    repeated: bool = Field(False, description="This is the first answer again. Nothing was done.")


_KEY = Header(
    alias="Idempotency-Key",
    max_length=200,
    description="A request is done once for each key. With none, once if it comes twice in 5 s.",
)


def _do(ship: Ship, action: Action, visit: Visit, key: str | None) -> Done:
    repeats = visit.office.repeats
    request = Request.of(visit.actor.name, key, action)
    if receipt := repeats.answer_to(request, changes.latest(ship.db)):
        return _done(ship, receipt, repeated=True)
    receipt = perform(ship, [action], visit.actor, visit.now)
    repeats.remember(request, receipt)
    return _done(ship, receipt)


def _done(ship: Ship, receipt: Receipt, repeated: bool = False) -> Done:
    made = changes.numbered(ship.db, filter(None, [receipt.change])).values()
    can_be_undone = any(undoing.is_open_to_undo(ship.db, change) for change in made)
    return Done(**vars(receipt), can_be_undone=can_be_undone, repeated=repeated)


def _add(model: type[Action]) -> None:
    async def act(
        action: Action,
        visit: Annotated[Visit, Depends(holding(*model.roles))],
        key: Annotated[str | None, _KEY] = None,
    ) -> Done:
        return await visit.office.write(_do, action, visit, key)

    act.__annotations__["action"] = model
    name = re.sub(r"\B([A-Z])", r"-\1", model.__name__).lower()
    about = f"For the role {' or '.join(model.roles)}."
    router.post(f"/{name}", operation_id=name, summary=model.summary, description=about)(act)


for _model in ACTIONS:
    _add(_model)
