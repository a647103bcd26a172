"""What names nobody: for the bridge, and for the sick bay too."""

import asyncio
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pratique_gateway.clock import to_day
from pratique_gateway.errors import InputError
from pratique_gateway.reports import bridge as shown
from pratique_gateway.reports.html import report_file
from pratique_gateway.situation.document import Document
from pratique_gateway.situation.questions import side_by_side
from pratique_gateway.web import models
from pratique_gateway.web.visit import BY_DISEASE, Commander

router = APIRouter(prefix="/api", tags=["bridge"], dependencies=BY_DISEASE)

Measures = Annotated[list[str] | None, Query(max_length=50, description="Measures, together.")]


@router.get("/situation", response_model=models.Situation)
async def situation(visit: Commander) -> Document:
    """The daily report as it stands now, with the deck plan and the alerts."""
    return await visit.office.read(shown.situation, visit.profile, visit.now)


@router.get("/orders", response_model=models.Orders)
async def orders(visit: Commander) -> Document:
    """Every measure with what it would do, the phase, and radio silence."""
    return await visit.office.read(shown.orders, visit.profile, visit.now)


@router.get("/what-if", response_model=models.WhatIfs)
async def what_if(
    visit: Commander,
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
    return await visit.office.ask(side_by_side, visit.profile.name, visit.now, options, days, first)


@router.get("/report", response_model=models.Report)
async def report(visit: Commander) -> Document:
    """What `pratique report --json` gives."""
    return await visit.office.read(shown.live_report, visit.profile, visit.now)


@router.get("/report.html", response_class=HTMLResponse)
async def report_as_a_file(visit: Commander) -> HTMLResponse:
    """What `pratique report -o` writes."""
    document = await report(visit)
    name = f"{visit.ship_name}-{document['date']}.html"
    return HTMLResponse(
        await asyncio.to_thread(report_file, document, visit.utc_offset_s),
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


@router.get("/declaration", response_model=models.Declaration)
async def declaration(visit: Commander) -> Document:
    """The figures that a port's health authority asks for."""
    return await visit.office.read(shown.live_declaration, visit.now)
