"""Puts the routes together, behind the guards that every request passes."""

import sqlite3
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pratique_gateway.actions.change import NotAllowedError
from pratique_gateway.errors import InputError, QuestionError, UnavailableError
from pratique_gateway.validation import explained
from pratique_gateway.views.html import STYLES
from pratique_gateway.web import views
from pratique_gateway.web.models import Refusal
from pratique_gateway.web.office import Office
from pratique_gateway.web.routes import (
    actions,
    bridge,
    files,
    housekeeping,
    log,
    monitoring,
    session,
    sick_bay,
)
from pratique_gateway.web.visit import SAFE_METHODS

MAX_BODY_BYTES = 1_000_000  # an upload has its own limit

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def make_app(office: Office) -> FastAPI:
    app = FastAPI(
        title="pratique",
        version=version("pratique"),
        summary="Everything that the page shows or does.",
        docs_url=None,  # both would fetch scripts from outside
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=MAX_BODY_BYTES,
        responses={"4XX": {"model": Refusal, "description": "Refused. Nothing was changed."}},
    )
    app.state.office = office
    stations = bridge, sick_bay, log, files, housekeeping
    for module in (session, *stations, actions, monitoring, views):
        app.include_router(module.router)
    if office.site.is_demo:
        app.include_router(views.demo_router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.mount("/styles", StaticFiles(directory=STYLES))
    for failure in (
        HTTPException,
        RequestValidationError,
        InputError,
        UnavailableError,
        ClientDisconnect,
        sqlite3.OperationalError,
    ):
        app.add_exception_handler(failure, _refuse)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=office.site.hosts, www_redirect=False)
    app.add_middleware(_Guard)
    return app


class _Guard:
    """Refuses writes that another site sent, and tells the browser to trust and keep nothing."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_asset = scope["path"].startswith(("/static/", "/styles/"))
                caching = {"Cache-Control": "no-cache" if is_asset else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        own = f"{scope['scheme']}://{headers.get('host')}"
        if scope["method"] not in SAFE_METHODS and headers.get("origin", own) != own:
            app = JSONResponse({"error": "That came from another site."}, 403)
        await app(scope, receive, send_guarded)


async def _refuse(request: Request, error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    match error:
        case HTTPException():
            status, text, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():  # its own text would repeat the input, a password too
            fault = error.errors()[0]
            status, text = 422, explained(fault | {"loc": fault["loc"][1:]})
        case NotAllowedError():
            status, text = 403, str(error)
        case QuestionError():
            status, text = 409, str(error)
        case sqlite3.OperationalError():
            status, text = 503, f"The records cannot be reached just now: {error}."
        case UnavailableError():
            status, text = 503, str(error)
        case _:
            status, text = 400, str(error)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": text}, status, headers)
    if status == 401:
        return RedirectResponse("/login", 303)
    return await views.render("refusal.html", status, text=text)
