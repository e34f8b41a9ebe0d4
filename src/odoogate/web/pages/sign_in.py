"""Signing in with an Odoo login and API key, and out again."""

import re
import secrets

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from odoogate.errors import GateError
from odoogate.team.team import Team
from odoogate.team.tokens import Kind
from odoogate.web.pages import page as pages


async def _sign_in(request: Request) -> Response:
    if request.method != "POST":
        return _form(request, 200)
    team: Team = request.app.state.team
    async with request.form(max_files=0) as form:
        login = pages.field(form, "login")[:200]
        try:
            pages.require_own_form(request, form)
            person = await team.sign_in(
                login, pages.field(form, "key"), request.client.host if request.client else ""
            )
            session = await team.tokens.issue(person, Kind.SESSION)
            await _end_session(request)  # the one that this takes the place of
        except GateError as error:
            return _form(request, pages.status_of(error), pages.sentence(error), login)
    onward = request.query_params.get("next", "")
    return _with_cookie(
        request, pages.redirect(onward if re.fullmatch(r"/\w[!-\[\]-~]*", onward) else "/"), session
    )


async def _sign_out(request: Request) -> Response:
    """It needs nothing of Odoo, so it works while Odoo is down."""
    try:
        async with request.form(max_files=0) as form:
            pages.require_own_form(request, form)
        await _end_session(request)
    except GateError as error:
        return pages.render(request, "error.html", pages.status_of(error), message=pages.sentence(error))
    return _with_cookie(request, pages.redirect("/sign-in"), secrets.token_hex(24))


async def _end_session(request: Request) -> None:
    team: Team = request.app.state.team
    if found := await team.tokens.holder(pages.cookie(request), Kind.SESSION):
        await team.tokens.revoke(found[1], found[0].family)


def _form(request: Request, status: int, problem: str = "", login: str = "") -> Response:
    secret = pages.cookie(request) or secrets.token_hex(24)  # before a session, the cookie only ties the form
    values = {
        "problem": problem,
        "login": login,
        "csrf": pages.csrf(secret),
        "odoo": request.app.state.team.settings.url,
    }
    return _with_cookie(request, pages.render(request, "sign_in.html", status, **values), secret)


def _with_cookie(request: Request, response: Response, secret: str) -> Response:
    name = pages.cookie_name(request)
    response.set_cookie(name, secret, secure=name.startswith("__Host-"), httponly=True, samesite="lax")
    return response


ROUTES = [
    Route("/sign-in", _sign_in, methods=["GET", "POST"]),
    Route("/sign-out", _sign_out, methods=["POST"]),
]
