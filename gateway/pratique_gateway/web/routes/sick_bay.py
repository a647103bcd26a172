"""What is about people. Each look is logged before it is answered."""

from dataclasses import asdict

from fastapi import APIRouter

from pratique_gateway.counts.document import Document
from pratique_gateway.estimates.questions import likely_links
from pratique_gateway.upkeep.erasure.erase import Consequences, consequences
from pratique_gateway.views import housekeeping
from pratique_gateway.views.sick_bay import lists as shown
from pratique_gateway.web import models_medical as models
from pratique_gateway.web.models import Paged
from pratique_gateway.web.visit import BY_DISEASE, Medic, PageNumber, Text

router = APIRouter(prefix="/api", tags=["sick bay"], dependencies=BY_DISEASE)


@router.get("/today", response_model=models.Today)
async def today(visit: Medic, page: PageNumber = 1) -> Document:
    """Whom to test and why, and who has reported symptoms."""
    await visit.look_at("the test list")
    return await visit.office.read(shown.today, visit.profile, visit.now, page)


@router.get("/people", response_model=models.People)
async def people(visit: Medic, search: Text = "", page: PageNumber = 1) -> Document:
    """Everyone on record, the likeliest to be infected first."""
    await visit.look_at("the list of people")
    return await visit.office.read(shown.people, visit.profile, visit.now, search, page)


@router.get("/person", response_model=models.PersonFile)
async def person(visit: Medic, id: Text, page: PageNumber = 1) -> Document:
    """One person's timeline and contacts, and who has seen or changed their record."""
    await visit.look_at("the record", id)
    return await visit.office.read(shown.person_file, visit.profile, visit.now, id, page)


@router.get("/person/links", response_model=models.Links)
async def links(visit: Medic, id: Text) -> Document:
    """From whom they may have caught it, and to whom passed it. It runs the models."""
    await visit.look_at("likely sources", id)
    return await visit.office.ask(likely_links, visit.profile.name, visit.now, id)


@router.get("/person/own-record", response_model=models.OwnRecord)
async def own_record(visit: Medic, id: Text) -> Document:
    """What may be handed to that person. It names no contact."""
    await visit.look_at("the printout", id)
    return await visit.office.read(shown.own_record, visit.now, id)


@router.get("/person/erasure", response_model=Consequences)
async def erasure(visit: Medic, id: Text) -> Document:
    """What erasing that person would do to badges, and which backups would still hold them."""
    await visit.look_at("what an erasure would do", id)
    return asdict(await visit.office.read(consequences, id, visit.now))


@router.get("/isolation", response_model=models.Isolation)
async def isolation(visit: Medic, page: PageNumber = 1) -> Document:
    """Who is in isolation or quarantine, those due for release first."""
    await visit.look_at("the isolation list")
    return await visit.office.read(shown.confined, visit.now, page)


@router.get("/log/looks", response_model=Paged[models.Look])
async def looks(visit: Medic, page: PageNumber = 1) -> Document:
    """Who looked at a person's record, or at a list of people."""
    return await visit.office.read(shown.look_log, page)


@router.get("/notice", response_model=models.Notice)
async def notice(visit: Medic) -> Document:
    """What the notice for wearers says of this ship."""
    return await visit.office.read(housekeeping.notice)
