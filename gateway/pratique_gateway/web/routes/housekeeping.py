"""Nodes, settings and users. No health data."""

from fastapi import APIRouter

from pratique_gateway.reports import housekeeping, technician
from pratique_gateway.situation.document import Document
from pratique_gateway.web import models, models_fleet
from pratique_gateway.web.visit import Commander, Medic, PageNumber, Technician, Text

router = APIRouter(prefix="/api", tags=["housekeeping"])


@router.get("/fleet", response_model=models_fleet.Fleet)
async def fleet(visit: Technician, search: Text = "", page: PageNumber = 1) -> Document:
    """The nodes, those that need a visit first, and the compartments without cover."""
    return await visit.office.read(technician.fleet, visit.now, search, page)


@router.get("/settings", response_model=models.Settings)
async def settings(visit: Commander) -> Document:
    return await visit.office.read(housekeeping.settings, visit.now)


@router.get("/users", response_model=models.Users)
async def users(visit: Medic) -> Document:
    return await visit.office.read(housekeeping.user_list)
