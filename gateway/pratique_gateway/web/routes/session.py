"""Logging in and out, the first user, and the stream that keeps a page current."""

import asyncio
import hmac
import time
from collections.abc import AsyncIterable
from math import ceil

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, ConfigDict, Field

from pratique_gateway.actions import access
from pratique_gateway.actions.change import ROLES, Actor, Role, perform, validated
from pratique_gateway.actions.users import AddUser, ChangePassword
from pratique_gateway.ship import Ship
from pratique_gateway.store import users
from pratique_gateway.web.office import Office
from pratique_gateway.web.visit import SESSION_COOKIE, Anyone, TheOffice, csrf_token, recognise

router = APIRouter(prefix="/api", tags=["session"])

_LOOK_S, _BEAT_S = 0.05, 1
_LINK_IS_SPENT = "That set-up link is not the one that `pratique serve` printed, or has been used."


class Credentials(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=1000)

    name: str
    password: str


class FirstUser(Credentials):
    token: str


class Opened(BaseModel):
    csrf: str


class Session(Opened):
    name: str
    roles: tuple[Role, ...]


class Beat(BaseModel):
    time: int = Field(description="The gateway's, in Unix seconds.")
    utc_offset_s: int
    versions: dict[str, str] = Field(description="When one changes, ask for its views again.")
    problems: list[str]


def _admit(office: Office, request: Request, name: str) -> str:
    """Counts an attempt at that user's password, and gives the address that it came from."""
    address = request.client.host if request.client else ""
    if wait_s := office.throttle.admit(address, name):
        text = f"Too many attempts. Try again in {ceil(wait_s / 60)} min."
        raise HTTPException(429, text, {"Retry-After": str(wait_s)})
    return address


@router.post("/session")
async def log_in(
    given: Credentials, office: TheOffice, request: Request, response: Response
) -> Opened:
    address = _admit(office, request, given.name)
    opened = await office.write(access.log_in, given.name, given.password, office.now)
    if opened is None:
        raise HTTPException(401, "That name and password do not match.")
    office.throttle.forgive(address, given.name)
    token, life_s = opened
    is_tls = office.site.tls is not None
    response.set_cookie(
        SESSION_COOKIE, token, life_s, secure=is_tls, httponly=True, samesite="strict"
    )
    return Opened(csrf=csrf_token(token))


@router.get("/session")
async def who_am_i(visit: Anyone) -> Session:
    return Session(name=visit.actor.name, roles=visit.actor.roles, csrf=visit.csrf)


@router.delete("/session", status_code=204)
async def log_out(visit: Anyone, response: Response) -> None:
    await visit.office.write(access.log_out, visit.token)
    response.delete_cookie(SESSION_COOKIE)


@router.post("/password", status_code=204)
async def change_own_password(given: ChangePassword, visit: Anyone, request: Request) -> None:
    """It ends every login of this user's, this one too."""
    address = _admit(visit.office, request, visit.actor.name)
    await visit.office.write(perform, [given], visit.actor, visit.now)
    visit.office.throttle.forgive(address, visit.actor.name)


@router.post("/setup")
async def make_the_first_user(
    given: FirstUser, office: TheOffice, request: Request, response: Response
) -> Opened:
    """With every role, for whoever has the link that `serve` prints while there is no user."""
    expected = (office.setup_token or "").encode()
    if not (expected and hmac.compare_digest(given.token.encode(errors="replace"), expected)):
        raise HTTPException(403, _LINK_IS_SPENT)
    user = validated(AddUser, {"name": given.name, "password": given.password, "granted": ROLES})

    def add(ship: Ship) -> None:
        if users.everyone(ship.db):
            raise HTTPException(403, _LINK_IS_SPENT)
        perform(ship, [user], Actor(user.name), office.now)

    await office.write(add)
    office.setup_token = None
    return await log_in(given, office, request, response)


@router.get("/events", response_class=EventSourceResponse)
async def events(visit: Anyone) -> AsyncIterable[Beat]:
    """A beat every second, and at once when there is news. It ends with the session."""
    office, last, due = visit.office, None, 0.0
    while not office.is_closing and (now := await office.glance(recognise, office, visit.token)):
        if now.versions != last or time.monotonic() >= due:
            last, due = now.versions, time.monotonic() + _BEAT_S
            yield Beat(
                time=now.now, utc_offset_s=now.utc_offset_s, versions=last, problems=office.problems
            )
        await asyncio.sleep(_LOOK_S)
