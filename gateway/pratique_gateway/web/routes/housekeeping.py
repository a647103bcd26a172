"""Nodes, settings and users. Nothing about anyone's health."""

from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel

from pratique_gateway.counts.document import Document
from pratique_gateway.ship import Ship
from pratique_gateway.views import housekeeping
from pratique_gateway.views.bridge import situation
from pratique_gateway.views.paperwork.voyages import voyage_list
from pratique_gateway.views.technician import nodes
from pratique_gateway.web import models, models_fleet
from pratique_gateway.web.visit import Commander, Medic, PageNumber, Technician, Text

router = APIRouter(prefix="/api", tags=["housekeeping"])


@router.get("/fleet", response_model=models_fleet.Fleet)
async def fleet(visit: Technician, search: Text = "", page: PageNumber = 1) -> Document:
    """The nodes, those that need a visit first, and the compartments without cover."""
    return await visit.office.read(nodes.fleet, visit.now, search, page)


class Voyage(BaseModel):
    name: str
    start: date | None
    end: date | None


class Settings(models.Settings):
    voyages: list[Voyage]
    warnings: models.Warnings


@router.get("/settings", response_model=Settings)
async def settings(visit: Commander) -> Document:
    """The ship's preferences, and its voyages."""

    def read(ship: Ship) -> Document:
        more = {"voyages": voyage_list(ship), "warnings": situation.warnings(ship, visit.now)}
        return housekeeping.settings(ship, visit.now) | more

    return await visit.office.read(read)


@router.get("/users", response_model=models.Users)
async def users(visit: Medic) -> Document:
    return await visit.office.read(housekeeping.user_list)
