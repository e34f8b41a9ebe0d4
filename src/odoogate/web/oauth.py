"""OAuth 2.1 for hosted assistants. The SDK has the routes and PKCE; this keeps clients and tokens."""

import re
import time
from functools import partial
from urllib.parse import urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
    construct_redirect_uri,
)
from mcp.server.auth.routes import create_auth_routes, create_protected_resource_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from odoogate.errors import invalid
from odoogate.settings import Settings, is_loopback
from odoogate.team.team import Team
from odoogate.team.tokens import LIFETIMES, Kind
from odoogate.text import one_line
from odoogate.web.guard import CONTENT_POLICY
from odoogate.web.pages.page import Visit, page, render

_CONSENT_SECONDS = 900
_UNUSED_SECONDS = 86_400  # a client that nobody consents to is forgotten
_REGISTRATIONS_AN_HOUR = 300
_RUNS_IN_BROWSER = ("javascript", "data", "vbscript", "file", "blob", "about")


class _Asked(BaseModel):
    client_id: str
    params: AuthorizationParams


def resource(settings: Settings) -> str:
    return f"{settings.address}/mcp"


def is_offered(settings: Settings) -> bool:
    address = urlsplit(settings.address)
    return not settings.mcp_api_key and (
        address.scheme == "https" or address.hostname in ("localhost", "127.0.0.1", "::1")
    )


def routes(team: Team) -> list[Route]:
    if not is_offered(team.settings):
        return []
    # Through the SDK's settings, which keep an issuer without a slash as it is.
    urls = AuthSettings.model_validate(
        {
            "issuer_url": team.settings.address,
            "resource_server_url": resource(team.settings),
            "validate_token_resource": True,
        }
    )
    assert urls.resource_server_url
    provider = Provider(team)
    return [
        Route("/authorize", partial(_authorize, AuthorizationHandler(provider))),  # before the SDK's own
        *create_auth_routes(
            provider,
            urls.issuer_url,
            None,
            ClientRegistrationOptions(enabled=True),
            RevocationOptions(enabled=True),
        ),
        *create_protected_resource_routes(
            urls.resource_server_url, [urls.issuer_url], resource_name="odoogate"
        ),
        Route("/consent", page(provider.consent), methods=["GET", "POST"]),
    ]


async def _authorize(handler: AuthorizationHandler, request: Request) -> Response:
    """A fault that cannot be sent back to the assistant is told to the person, as a page."""
    response = await handler.handle(request)
    if response.status_code != 400 or "text/html" not in request.headers.get("accept", ""):
        return response
    message = (
        "This server does not know the assistant that sent you here, or its request is faulty. "
        "Remove the server from the assistant, and add it again."
    )
    return render(request, "error.html", 400, message=message)


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, team: Team) -> None:
        self._team = team

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        known = re.fullmatch(r"[0-9a-f-]{36}", client_id)
        sealed = (
            await self._team.store.read(lambda database: database.people.client(client_id)) if known else None
        )
        return (
            OAuthClientInformationFull.model_validate_json(self._team.vault.unseal(sealed))
            if sealed
            else None
        )

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        for uri in client_info.redirect_uris or ():
            if (
                uri.scheme in _RUNS_IN_BROWSER
                or uri.fragment
                or (uri.scheme == "http" and not is_loopback(uri.host))
            ):
                raise RegistrationError(
                    "invalid_redirect_uri", "Use https, a loopback address, or the app's own scheme."
                )
        store, text = self._team.store, client_info.model_dump_json()
        if len(text) > 8_000:
            raise RegistrationError("invalid_client_metadata", "The client's metadata is too long.")
        if not await store.write(
            lambda database: database.people.attempt({"register": _REGISTRATIONS_AN_HOUR}, 3600)
        ):
            raise RegistrationError(
                "invalid_client_metadata", "Too many registrations. Try again in an hour."
            )
        seal, until = partial(self._team.vault.seal, text), time.time() + _UNUSED_SECONDS
        await store.write(
            lambda database: database.people.add_client(str(client_info.client_id), seal, until)
        )

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        settings = self._team.settings
        if (params.resource or resource(settings)).rstrip("/").lower() != resource(settings):
            raise AuthorizeError("invalid_target", f"This server gives tokens only for {resource(settings)}.")
        asked = self._team.vault.seal(
            _Asked(client_id=str(client.client_id), params=params).model_dump_json()
        )
        return f"{settings.address}/consent?request={asked}"

    async def consent(self, visit: Visit) -> Response:
        asked, client = await self._asked(visit.request.query_params.get("request", ""))
        params, name = asked.params, one_line(client.client_name or "An assistant")[:60]
        if visit.request.method == "GET":
            place = (
                params.redirect_uri.host
                if params.redirect_uri.scheme in ("http", "https")
                else f"the app {params.redirect_uri.scheme}"
            )
            shown = visit.render("consent.html", client=name, place=place)
            shown.headers["Content-Security-Policy"] = CONTENT_POLICY  # form-action would stop the way back
            return shown
        answer = {"error": "access_denied"}
        if visit.text("decision") == "allow":
            await self._team.store.write(lambda database: database.people.keep_client(asked.client_id))
            await self._team.record(visit.person.login, "console", "consent")
            details = {
                "client_id": asked.client_id,
                "resource": resource(self._team.settings),
                "scopes": params.scopes or [],
            }
            checks = params.model_dump(
                mode="json", include={"code_challenge", "redirect_uri", "redirect_uri_provided_explicitly"}
            )
            answer = {
                "code": await self._team.tokens.issue(visit.person, Kind.CODE, name, **details, **checks)
            }
        return RedirectResponse(
            construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer), 303
        )

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        found = await self._team.tokens.holder(authorization_code, Kind.CODE)
        return (
            AuthorizationCode(
                code=authorization_code, expires_at=found[0].expires_at or 0, **found[0].details
            )
            if found
            else None
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(authorization_code.code, Kind.CODE)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        found = await self._team.tokens.holder(refresh_token, Kind.REFRESH)
        return RefreshToken(token=refresh_token, **found[0].details) if found else None

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token, Kind.REFRESH)

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = await self._team.tokens.holder(token, Kind.ACCESS)
        return AccessToken(token=token, **found[0].details) if found else None

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        if found := await self._team.tokens.holder(token.token, Kind.ACCESS, Kind.REFRESH):
            await self._team.tokens.revoke(found[1], found[0].family)

    async def _asked(self, sealed: str) -> tuple[_Asked, OAuthClientInformationFull]:
        try:
            asked = _Asked.model_validate_json(self._team.vault.unseal_recent(sealed, _CONSENT_SECONDS) or "")
        except ValidationError:
            asked = None
        client = await self.get_client(asked.client_id) if asked else None
        if asked is None or client is None:
            raise invalid("this request has expired. Connect again from your assistant.")
        return asked, client

    async def _exchange(self, secret: str, kind: Kind) -> OAuthToken:
        """A code or refresh token works once. A second use means a copy, so the whole connection goes."""
        tokens = self._team.tokens
        found = await tokens.holder(secret, kind)
        if found is None or found[1].sealed_key is None:
            raise TokenError("invalid_grant", "Connect again, and sign in with a valid Odoo API key.")
        old, person = found
        if old.details["resource"] != resource(self._team.settings):
            raise TokenError("invalid_grant", "It was given for another address. Connect again.")
        details = {name: old.details[name] for name in ("client_id", "resource", "scopes")}
        (access, first), (refresh, second) = (
            tokens.mint(person, each, old.label, old.family, **details)
            for each in (Kind.ACCESS, Kind.REFRESH)
        )
        if not await self._team.store.write(
            lambda database: database.people.add_tokens(first, second, spending=old.hash)
        ):
            await tokens.revoke(person, old.family)
            raise TokenError(
                "invalid_grant", "It was used before, so the connection is revoked. Connect again."
            )
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=LIFETIMES[Kind.ACCESS])
