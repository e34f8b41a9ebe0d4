"""A person's own tokens, Odoo key and workspace."""

import json
from unicodedata import normalize

from starlette.datastructures import UploadFile
from starlette.responses import Response
from starlette.routing import Route

from odoogate import limits
from odoogate.changes.workspace import plain_name
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.team.tokens import Kind
from odoogate.text import one_line
from odoogate.web import oauth
from odoogate.web.pages.page import Visit, page, redirect, with_forms


async def _connections(visit: Visit, made: str | None = None) -> Response:
    team, person = visit.team, visit.person
    url = oauth.resource(team.settings)
    return visit.render(
        "connections.html",
        made=made,
        url=url,
        by_oauth=oauth.is_offered(team.settings),
        snippets=_snippets(url, made or "YOUR_TOKEN"),
        tokens=await team.tokens.connections(person),
        keys=await visit.member.account.key_expiries(),
        files=await team.store.read(lambda database: database.uploads.listed(person.server, person.uid)),
    )


async def _tokens(visit: Visit) -> Response:
    team, person = visit.team, visit.person
    if visit.text("action") == "revoke":
        if await team.tokens.revoke(person, visit.text("family")):
            await team.record(person.login, "console", "token", "revoke")
        return redirect("/connections")
    if team.settings.mcp_api_key:
        raise GateError(
            Code.PERMISSION_DENIED, "this server has one user, behind MCP_API_KEY, and gives no tokens."
        )
    made = await team.tokens.issue(person, Kind.GATEWAY, one_line(visit.text("label")) or "Token")
    await team.record(person.login, "console", "token", "create")
    return await _connections(visit, made)


async def _files(visit: Visit) -> Response:
    store, owner = visit.team.store, (visit.person.server, visit.person.uid)
    if visit.text("action") == "delete":
        await store.write(lambda database: database.uploads.delete(*owner, visit.text("name")))
        return redirect("/connections#workspace")
    upload = visit.form.get("file")
    if not isinstance(upload, UploadFile) or not upload.size:
        raise invalid("choose a file that is not empty.")
    if upload.size > limits.FILE_BYTES:
        raise GateError(Code.TOO_LARGE, f"a file can be {limits.FILE_BYTES // 2**20} MiB at most.")
    name, content = _name_of(upload), await upload.read()
    await store.write(lambda database: database.uploads.put(*owner, name, content))
    return redirect("/connections#workspace")


def _name_of(upload: UploadFile) -> str:
    """As a person would type it: a Mac sends accents apart, and nobody sees a space at the end."""
    name = normalize("NFC", upload.filename or "").strip()
    try:
        return plain_name(name)
    except GateError:
        raise invalid(
            f"rename {quoted(name)} first: a name here is short, starts with no dot, "
            "and holds no slash, colon, double quote, percent code or two dots in a row."
        ) from None


def _snippets(url: str, token: str) -> dict[str, str]:
    server = {"url": url, "headers": {"Authorization": f"Bearer {token}"}}
    return {
        "Claude Code": f'claude mcp add --transport http odoo {url} --header "Authorization: Bearer {token}"',
        "Cursor": json.dumps({"mcpServers": {"odoo": server}}, indent=2),
        "VS Code": json.dumps({"servers": {"odoo": {"type": "http", **server}}}, indent=2),
        "Codex": f'[mcp_servers.odoo]\nurl = "{url}"\nhttp_headers = {{ Authorization = "Bearer {token}" }}',
    }


ROUTES = [
    Route("/connections", page(with_forms(_connections, _tokens)), methods=["GET", "POST"]),
    Route("/connections/files", page(with_forms(_connections, _files)), methods=["GET", "POST"]),
]
