"""Who is asking, and whether they may. Every route that is not public depends on one of these."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import APIKeyCookie

from pratique_gateway.actions.access import logged_in
from pratique_gateway.actions.access_log import note_look
from pratique_gateway.actions.change import ROLES, Actor, Role
from pratique_gateway.disease.profile import Profile
from pratique_gateway.ship import Ship
from pratique_gateway.store import attempts, change_stamps
from pratique_gateway.web.office import Office

SESSION_COOKIE = "pratique_session"
DEMO_COOKIE = "pratique_demo_role"
CSRF_HEADER = "X-CSRF-Token"
SAFE_METHODS = ("GET", "HEAD")
#: Who may see what names nobody, but is about the ship's health.
COMMAND: tuple[Role, ...] = ("bridge", "medical")

_DEFAULT_DISEASE = "Default: for the bridge, the one whose level is worst; else the ship's first."
_cookie = APIKeyCookie(
    name=SESSION_COOKIE,
    auto_error=False,
    description=f"Set by `POST /api/session`. To write, also send its `csrf` as `{CSRF_HEADER}`.",
)


@dataclass(frozen=True)
class Visit:
    office: Office
    token: str
    actor: Actor
    now: int
    utc_offset_s: int
    #: By subject, a mark that changes whenever its views do.
    versions: dict[str, str]
    ship_name: str
    profiles: dict[str, Profile]
    profile: Profile

    @property
    def csrf(self) -> str:
        return csrf_token(self.token)

    async def look_at(self, what: str, code: str | None = None) -> None:
        await self.office.write(note_look, self.actor, self.now, what, code)


def csrf_token(session: str) -> str:
    return hmac.new(session.encode(errors="replace"), b"csrf", "sha256").hexdigest()


def recognise(ship: Ship, office: Office, token: str, disease: str | None = None) -> Visit | None:
    now = office.now
    if office.site.is_demo:
        role: Role = next((role for role in ROLES if role == token), "bridge")
        actor = Actor(f"demo-{role}", (role,))
    elif (user := logged_in(ship, token, now)) is None:
        return None
    else:
        actor = user
    stamps = {"fleet": change_stamps.fleet(ship.db, now)}
    if set(COMMAND) & set(actor.roles):
        stamps["situation"] = change_stamps.situation(ship.db, now)
    return Visit(
        office,
        token,
        actor,
        now,
        utc_offset_s=ship.clock().utc_offset_s(now),
        versions={subject: f"{hash(repr(stamp)):x}" for subject, stamp in stamps.items()},
        ship_name=ship.settings.name,
        profiles=ship.profiles,
        profile=ship.profile(disease or None),
    )


async def _office(request: Request) -> Office:
    office: Office = request.app.state.office
    return office


TheOffice = Annotated[Office, Depends(_office)]


async def _visit(
    request: Request, office: TheOffice, session: Annotated[str | None, Depends(_cookie)]
) -> Visit:
    token = (request.cookies.get(DEMO_COOKIE) if office.site.is_demo else session) or ""
    visit = await office.glance(recognise, office, token, request.query_params.get("disease"))
    if visit is None:
        raise HTTPException(401, "Log in first.")
    given = request.headers.get(CSRF_HEADER, "").encode()
    if request.method not in SAFE_METHODS and not hmac.compare_digest(given, visit.csrf.encode()):
        raise HTTPException(403, f"This page is out of date, or {CSRF_HEADER} is missing. Reload.")
    if request.method == "POST" and not request.url.path.endswith(("/undo", "/redo")):
        attempts.begin(office.site.folder, visit.actor.name)  # before its body can be refused
    return visit


Anyone = Annotated[Visit, Depends(_visit)]


def holding(*roles: Role) -> Callable[[Visit], Awaitable[Visit]]:
    async def check(visit: Anyone) -> Visit:
        visit.actor.require(*roles)
        return visit

    return check


async def _takes_a_disease(
    disease: Annotated[str | None, Query(description=_DEFAULT_DISEASE)] = None,
) -> None:
    """Only for the API's description. A visit has read it already."""


BY_DISEASE = [Depends(_takes_a_disease)]
Commander = Annotated[Visit, Depends(holding(*COMMAND))]
Medic = Annotated[Visit, Depends(holding("medical"))]
Technician = Annotated[Visit, Depends(holding("technician"))]
PageNumber = Annotated[int, Query(ge=1)]
Text = Annotated[str, Query(max_length=200)]
