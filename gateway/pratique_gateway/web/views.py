"""The views, by station. Each is a template over the answer of one route of the API."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from pratique_gateway.actions.change import Role
from pratique_gateway.clock import iso_time
from pratique_gateway.counts.document import Document
from pratique_gateway.views.html import environment
from pratique_gateway.web.routes import bridge, files, housekeeping, log, sick_bay
from pratique_gateway.web.visit import COMMAND, DEMO_COOKIE, Anyone


class View(NamedTuple):
    path: str
    template: str
    #: It checks the role, too.
    source: Callable[..., Awaitable[Document]]
    #: None if it has no tab of its own.
    tab: str | None = None


class Station(NamedTuple):
    title: str
    roles: tuple[Role, ...]
    views: list[View]


STATIONS: dict[Role, Station] = {
    "bridge": Station(
        "Bridge",
        COMMAND,
        [
            View("/bridge", "bridge.html", bridge.situation, "Situation"),
            View("/bridge/orders", "orders.html", bridge.orders, "Orders"),
            View("/bridge/what-if", "what_if.html", bridge.orders, "What if"),
            View("/bridge/what-if/answer", "what_if_answer.html", bridge.what_if),
            View("/bridge/report", "report.html", bridge.report, "Report"),
            View("/bridge/report/port", "declaration.html", bridge.declaration),
            View("/bridge/settings", "settings.html", housekeeping.settings, "Settings"),
            View("/bridge/log", "changes.html", log.bridge_changes, "Log"),
        ],
    ),
    "medical": Station(
        "Sick bay",
        ("medical",),
        [
            View("/sick-bay", "today.html", sick_bay.today, "Today"),
            View("/sick-bay/people", "people.html", sick_bay.people, "People"),
            View("/sick-bay/people/one", "person.html", sick_bay.person),
            View("/sick-bay/people/links", "links.html", sick_bay.links),
            View("/sick-bay/people/printout", "own_record.html", sick_bay.own_record),
            View("/sick-bay/people/erasure", "erasure.html", sick_bay.erasure),
            View("/sick-bay/isolation", "isolation.html", sick_bay.isolation, "Isolation"),
            View("/sick-bay/files", "files.html", files.kinds, "Files"),
            View("/sick-bay/log", "changes.html", log.every_change, "Log"),
            View("/sick-bay/log/looks", "looks.html", sick_bay.looks),
            View("/sick-bay/notice", "notice.html", sick_bay.notice, "Notice"),
            View("/sick-bay/users", "users.html", housekeeping.users, "Users"),
        ],
    ),
    "technician": Station(
        "Technician",
        ("technician",),
        [
            View("/technician", "fleet.html", housekeeping.fleet, "Nodes"),
            View("/technician/log", "changes.html", log.technician_changes, "Log"),
        ],
    ),
}

router = APIRouter(include_in_schema=False)
_templates = environment(Path(__file__).with_name("templates"))


async def render(template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    text = await asyncio.to_thread(lambda: _templates.get_template(template).render(context))
    return HTMLResponse(text, status)


def _add(role: Role, view: View) -> None:
    tabs = [other for other in STATIONS[role].views if other.tab]
    current = [tab for tab in tabs if view.path.startswith(tab.path)][-1]

    @router.get(view.path)
    async def show(
        request: Request, visit: Anyone, data: Annotated[Document, Depends(view.source)]
    ) -> HTMLResponse:
        if (shown := data.get("disease")) in visit.profiles:  # the bridge's views choose the worst
            visit = replace(visit, profile=visit.profiles[shown])

        def link(path: str, **query: object) -> str:
            """It keeps to the disease that the visitor chose."""
            if request.query_params.get("disease"):
                query = {"disease": visit.profile.name} | query
            return path + ("?" + urlencode(query, doseq=True)) * bool(query)

        return await render(
            view.template,
            data=data,
            visit=visit,
            roles=visit.actor.roles,
            now=iso_time(visit.now),
            utc_offset_s=visit.utc_offset_s,
            stations=STATIONS,
            station=role,
            tabs=tabs,
            current=current,
            query=request.query_params,
            link=link,
            page_link=lambda page: "?" + urlencode({**request.query_params, "page": page}),
        )


for _role, _station in STATIONS.items():
    for _view in _station.views:
        _add(_role, _view)


@router.get("/")
async def home(visit: Anyone) -> RedirectResponse:
    return RedirectResponse(STATIONS[visit.actor.roles[0]].views[0].path, 303)


@router.get("/login")
async def login() -> HTMLResponse:
    return await render("login.html")


@router.get("/password")
async def password(visit: Anyone) -> HTMLResponse:
    return await render("password.html", visit=visit)


@router.get("/setup")
async def setup() -> HTMLResponse:
    return await render("setup.html")


demo_router = APIRouter(include_in_schema=False)


@demo_router.get("/as/{role}")
async def take_role(role: Role) -> RedirectResponse:
    response = RedirectResponse("/", 303)
    response.set_cookie(DEMO_COOKIE, role, httponly=True)
    return response
