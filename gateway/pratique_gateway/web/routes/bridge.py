"""What names nobody: for the bridge, and for the sick bay too."""

import asyncio
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pratique_gateway.clock import to_day
from pratique_gateway.counts.document import Document
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.questions import side_by_side
from pratique_gateway.views.bridge import situation as shown
from pratique_gateway.views.html import report_file
from pratique_gateway.web import models
from pratique_gateway.web.visit import Commander

router = APIRouter(prefix="/api", tags=["bridge"])

Disease = Annotated[str | None, Query(description="Default: the one whose level is worst.")]
Voyage = Annotated[
    str | None, Query(max_length=200, description="A name or a start date. Default: this one.")
]
Measures = Annotated[list[str] | None, Query(max_length=50, description="Measures, together.")]


@router.get("/situation", response_model=models.Situation)
async def situation(visit: Commander, disease: Disease = None) -> Document:
    """The daily report as it stands now, with the deck plan and the alerts."""
    return await visit.office.read(shown.situation, disease, visit.now)


@router.get("/orders", response_model=models.Orders)
async def orders(visit: Commander, disease: Disease = None) -> Document:
    """Every measure with what it would do, the phase, and radio silence."""
    return await visit.office.read(shown.orders, disease, visit.now)


@router.get("/what-if", response_model=models.WhatIfs)
async def what_if(
    visit: Commander,
    disease: Disease = None,
    a: Measures = None,
    b: Measures = None,
    c: Measures = None,
    days: Annotated[int, Query(ge=1, le=60)] = 28,
    since: Annotated[date | None, Query(description="Had it been ordered then.")] = None,
) -> Document:
    """Up to three options beside things as they are. It runs the models, so it takes seconds."""
    if not (options := [measures for measures in (a, b, c) if measures]):
        raise InputError("Choose at least one measure.")
    first = None if since is None else to_day(since)
    return await visit.office.ask(side_by_side, disease, visit.now, options, days, first)


@router.get("/report", response_model=models.Report)
async def report(visit: Commander, disease: Disease = None) -> Document:
    """What `pratique report --json` gives."""
    return await visit.office.read(shown.live_report, disease, visit.now)


@router.get("/report.html", response_class=HTMLResponse)
async def report_as_a_file(visit: Commander, disease: Disease = None) -> HTMLResponse:
    """What `pratique report -o` writes."""
    document = await report(visit, disease)
    name = f"{visit.ship_name}-{document['date']}.html"
    return HTMLResponse(
        await asyncio.to_thread(report_file, document, visit.utc_offset_s),
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


@router.get("/declaration", response_model=models.Declaration)
async def declaration(visit: Commander, voyage: Voyage = None) -> Document:
    """The figures that a port's health authority asks for."""
    for_sick_bay = "medical" in visit.actor.roles
    return await visit.office.read(shown.live_declaration, voyage, for_sick_bay, visit.now)
