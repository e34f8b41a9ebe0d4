"""MCP at /mcp: stateless, and never without a token."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from hmac import compare_digest
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from odoogate.errors import Code, GateError
from odoogate.mcp.server import build_server
from odoogate.store.people import Person
from odoogate.team.team import Team
from odoogate.team.tokens import Kind
from odoogate.tools.gate import Gate
from odoogate.web import oauth


class AgentDoor:
    def __init__(self, team: Team) -> None:
        self._team = team
        # Whoever holds the token could answer a dialog, so none is asked.
        self.sessions = StreamableHTTPSessionManager(
            build_server(self._gate, team.settings, dialogs=False), stateless=True
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            request.state.person = person = await self._holder(request)
        except GateError as error:
            await self._refusal(request, error)(scope, receive, send)
            return
        request.state.login = person.login if person else self._team.settings.username
        if request.method != "POST":  # there is no session to stream from, or to end
            await Response(status_code=405, headers={"Allow": "POST"})(scope, receive, send)
            return
        await self.sessions.handle_request(scope, receive, send)

    @asynccontextmanager
    async def _gate(self, context: ServerRequestContext[Any]) -> AsyncIterator[Gate]:
        assert isinstance(context.request, Request)
        async with self._team.member(context.request.state.person) as member:
            yield member.agent

    async def _holder(self, request: Request) -> Person | None:
        """None is the one configured user."""
        team, settings = self._team, self._team.settings
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if settings.mcp_api_key:
            if compare_digest(secret.encode(), settings.mcp_api_key.get_secret_value().encode()):
                return None
            raise GateError(Code.AUTHENTICATION_FAILED, "send MCP_API_KEY as a bearer token.")
        found = await team.tokens.holder(secret, Kind.GATEWAY, Kind.ACCESS) if secret else None
        if found is None or (
            found[0].kind == Kind.ACCESS and found[0].details["resource"] != oauth.resource(settings)
        ):
            raise GateError(
                Code.AUTHENTICATION_FAILED,
                "the token is missing, expired or revoked. Connect again, "
                f"or make a new one at {settings.address}/connections",
            )
        if found[1].sealed_key is None:
            raise GateError(
                Code.AUTHENTICATION_FAILED, f"Odoo no longer accepts your API key. {team.renewal}"
            )
        return found[1]

    def _refusal(self, request: Request, error: GateError) -> Response:
        if error.code is not Code.AUTHENTICATION_FAILED:
            return JSONResponse({"error": "temporarily_unavailable", "error_description": str(error)}, 503)
        settings = self._team.settings
        parts = ['realm="odoogate"', *['error="invalid_token"'] * ("authorization" in request.headers)]
        parts += [
            f'resource_metadata="{settings.address}/.well-known/oauth-protected-resource/mcp"'
        ] * oauth.is_offered(settings)
        body = {"error": "invalid_token", "error_description": str(error)}
        return JSONResponse(body, 401, {"WWW-Authenticate": f"Bearer {', '.join(parts)}"})
