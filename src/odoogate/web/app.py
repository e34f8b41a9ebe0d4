"""Puts the team server together, and runs it."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from odoogate.errors import Code, GateError
from odoogate.settings import Settings
from odoogate.team.team import Team
from odoogate.web import logs, oauth
from odoogate.web.agents import AgentDoor
from odoogate.web.guard import Guard
from odoogate.web.metrics import Metrics
from odoogate.web.pages import approvals, audit, chat, connections, exposure, sign_in
from odoogate.web.pages.page import not_found

log = logging.getLogger(__name__)
_TIDY_SECONDS = 3600
_GRACE_SECONDS = 30


def build_app(team: Team) -> Starlette:
    metrics = Metrics(team)
    door = AgentDoor(team)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        tidying = asyncio.create_task(_tidy(team))
        try:
            async with door.sessions.run():
                yield
        finally:
            tidying.cancel()
            await team.close()  # which waits for the plans that are running

    routes = [
        Route("/mcp", door),
        Route("/healthz", _health),
        Route("/metrics", metrics.show),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *oauth.routes(team),
        *(
            route
            for pages in (sign_in, approvals, chat, exposure, audit, connections)
            for route in pages.ROUTES
        ),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard, settings=team.settings, metrics=metrics)],
        exception_handlers={404: not_found, GateError: _unavailable},
        lifespan=lifespan,
    )
    app.state.team = team
    app.router.redirect_slashes = False
    return app


async def serve(settings: Settings) -> None:
    team = Team(settings)
    try:
        if settings.mcp_api_key:
            settings.credentials()
        await team.open()
        warnings = [settings.overridden, await team.strangers()]
        listener = _listen(settings.host, settings.port)
    except GateError:
        await team.close()
        raise
    logs.configure()
    for warning in filter(None, warnings):
        log.warning("%s", warning)
    if not settings.mcp_api_key and not oauth.is_offered(settings):
        log.warning("keys travel unencrypted, and OAuth is off. Use a TLS proxy, and set ODOOGATE_PUBLIC_URL")
    log.info("serving", extra={"fields": {"console": settings.address, "mcp": f"{settings.address}/mcp"}})
    config = uvicorn.Config(
        build_app(team),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    # Else SIGTERM cuts every event stream, and a running call's answer with it. Each ends with its call.
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
    await uvicorn.Server(config).serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise GateError(
            Code.INVALID_CONFIG, f"cannot listen on {host}:{port}: {error.strerror}. Choose another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # which each connection inherits
    return listener


async def _health(request: Request) -> Response:
    """Odoo is left out on purpose: restarting a replica would not bring it back."""
    try:
        await request.app.state.team.exposure()
    except GateError:
        return PlainTextResponse("the store is unavailable", 503)
    return PlainTextResponse("ok")


async def _unavailable(_request: Request, error: Exception) -> Response:
    """For the SDK's OAuth routes, which know nothing of the store or the master key."""
    log.warning("%s", error)
    return JSONResponse({"error": "temporarily_unavailable", "error_description": str(error)}, 503)


async def _tidy(team: Team) -> None:
    while True:
        try:
            await team.tidy()
        except GateError as error:
            log.warning("%s", error)
        await asyncio.sleep(_TIDY_SECONDS)
