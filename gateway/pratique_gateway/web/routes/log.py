"""The log of changes. Each station has its own, and only the sick bay's names people."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pratique_gateway.actions.change import Role
from pratique_gateway.counts.document import Document
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes
from pratique_gateway.views.bridge.situation import warnings
from pratique_gateway.views.paging import PAGE_ROWS, paging
from pratique_gateway.views.sick_bay.change_log import log_lines
from pratique_gateway.web.models import Paged, Warnings
from pratique_gateway.web.visit import Commander, Medic, PageNumber, Technician

router = APIRouter(prefix="/api/log", tags=["log"])


class Change(BaseModel):
    id: int
    time: datetime
    actor: str
    summary: str
    about: str = Field(description="Whom and what it concerned.")
    people: list[str] = Field(description="The ids of the first 50.")
    roles: list[Role] = Field(description="Those that may undo or redo it.")
    undone: bool
    can_be_undone: bool
    can_be_redone: bool


class BridgeLog(Paged[Change]):
    warnings: Warnings


def _page_of(ship: Ship, page: int, role: Role | None = None) -> Document:
    rows, place = paging(changes.count(ship.db, role), page)
    return place | {"rows": log_lines(ship, PAGE_ROWS, rows.start, role)}


@router.get("/changes", response_model=Paged[Change])
async def every_change(visit: Medic, page: PageNumber = 1) -> Document:
    """Every change, from the page or the command line, newest first."""
    await visit.look_at("the log")
    return await visit.office.read(_page_of, page)


@router.get("/bridge", response_model=BridgeLog)
async def bridge_changes(visit: Commander, page: PageNumber = 1) -> Document:
    """Those that the bridge may make."""
    shown = await visit.office.read(_page_of, page, "bridge")
    return shown | {"warnings": await visit.office.read(warnings, visit.now)}


@router.get("/technician", response_model=Paged[Change])
async def technician_changes(visit: Technician, page: PageNumber = 1) -> Document:
    """Those that the technician may make."""
    return await visit.office.read(_page_of, page, "technician")
