"""What every page shares: the session, the CSRF check, and rendering."""

import hashlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import wraps
from hmac import compare_digest
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from odoogate.errors import Code, GateError, invalid
from odoogate.store.people import Person
from odoogate.team.member import Member
from odoogate.team.team import Team
from odoogate.team.tokens import Kind
from odoogate.text import one_line

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["line"] = one_line
_STATUS = {
    Code.AUTHENTICATION_FAILED: 401,
    Code.PERMISSION_DENIED: 403,
    Code.NOT_EXPOSED: 403,
    Code.NOT_FOUND: 404,
    Code.TOO_LARGE: 413,
    Code.RATE_LIMITED: 429,
    Code.ODOO_UNAVAILABLE: 502,
    Code.STORE_UNAVAILABLE: 503,
}


@dataclass(frozen=True)
class Visit:
    request: Request
    team: Team
    person: Person
    member: Member
    form: FormData
    zone: tzinfo
    is_manager: bool
    problem: str = ""  # why the form that was sent is shown again

    def render(self, template: str, **values: Any) -> Response:
        return render(self.request, template, visit=self, **values)

    def text(self, name: str) -> str:
        return field(self.form, name)

    def typed(self, action: str, name: str, otherwise: str = "") -> str:
        """What a field held when its form was refused."""
        return self.text(name) if self.problem and self.text("action") == action else otherwise

    def number(self, name: str) -> int:
        if not re.fullmatch(r"\d{1,9}", self.text(name)):
            raise invalid(f"{name} is missing from the form.")
        return int(self.text(name))

    def time(self, moment: float | str) -> str:
        local = (
            datetime.fromisoformat(moment)
            if isinstance(moment, str)
            else datetime.fromtimestamp(moment, self.zone)
        )
        return local.astimezone(self.zone).strftime("%Y-%m-%d %H:%M")

    def require_manager(self) -> None:
        if not self.is_manager:
            raise GateError(Code.PERMISSION_DENIED, "only Odoo's Settings administrators can do this.")


Handler = Callable[[Visit], Awaitable[Response]]


def with_forms(show: Handler, change: Handler) -> Handler:
    """Bad input brings the page back, with the reason and what was typed."""

    async def handler(visit: Visit) -> Response:
        if visit.request.method != "POST":
            return await show(visit)
        try:
            return await change(visit)
        except GateError as error:
            if status_of(error) not in (400, 404, 413):
                raise
            response = await show(replace(visit, problem=sentence(error)))
            response.status_code = status_of(error)
            return response

    return handler


def page(handler: Handler, files: int = 1) -> Callable[[Request], Awaitable[Response]]:
    """For someone who has signed in. Only the session's cookie does that, never a bearer token."""

    @wraps(handler)
    async def endpoint(request: Request) -> Response:
        team: Team = request.app.state.team
        visit = None
        try:
            found = await team.tokens.holder(cookie(request), Kind.SESSION)
            if found is None or found[1].sealed_key is None:
                return _to_sign_in(request)
            request.state.login = found[1].login
            async with (
                request.form(max_files=files, max_part_size=2**18) as form,
                team.member(found[1]) as member,
            ):
                require_own_form(request, form)
                # Asked anew each time, so a key or a right that Odoo has taken away is gone here too.
                is_manager = await member.account.is_administrator()
                visit = Visit(
                    request, team, found[1], member, form, (await member.session.identity()).zone, is_manager
                )
                return await handler(visit)
        except GateError as error:
            return render(request, "error.html", status_of(error), visit=visit, message=sentence(error))

    return endpoint


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    shared = {"visit": None, "status": status, "path": request.url.path, "csrf": csrf(cookie(request))}
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)


def fragment(visit: Visit, template: str, /, **values: Any) -> Markup:
    return Markup(
        _TEMPLATES.get_template(template).render(values, visit=visit, csrf=csrf(cookie(visit.request)))
    )


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


async def not_found(request: Request, _error: Exception) -> Response:
    return render(request, "error.html", 404, message="There is no such page.")


def field(form: FormData, name: str) -> str:
    value = form.get(name)
    return value.replace("\0", "").strip() if isinstance(value, str) else ""


def cookie_name(request: Request) -> str:
    """Browsers keep a __Host- cookie to one secure origin."""
    return "__Host-odoogate" if request.app.state.team.settings.address.startswith("https:") else "odoogate"


def cookie(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def csrf(secret: str) -> str:
    return hashlib.sha256(f"csrf {secret}".encode()).hexdigest()


def require_own_form(request: Request, form: FormData) -> None:
    secret = cookie(request)
    if request.method == "POST" and not (
        secret and compare_digest(field(form, "csrf").encode(), csrf(secret).encode())
    ):
        raise GateError(Code.PERMISSION_DENIED, "this form is not from this session. Load the page again.")


def status_of(error: GateError) -> int:
    return _STATUS.get(error.code, 400)


def sentence(error: GateError) -> str:
    return error.message[:1].upper() + error.message[1:]


def _to_sign_in(request: Request) -> Response:
    if request.method == "POST":
        return render(request, "error.html", 401, message="Your session has ended. Sign in again.")
    here = f"{request.url.path}?{request.url.query}".removesuffix("?")
    return redirect(f"/sign-in?next={quote(here, safe='')}")
