"""A person's own tokens, Odoo key and workspace."""

import json

from starlette.datastructures import UploadFile
from starlette.responses import Response
from starlette.routing import Route

from odoogate import limits
from odoogate.changes.workspace import plain_name
from odoogate.errors import Code, GateError, invalid
from odoogate.team.tokens import Kind
from odoogate.text import one_line
from odoogate.web import oauth
from odoogate.web.pages.page import Visit, page, redirect


async def _connections(visit: Visit) -> Response:
    team, person, made = visit.team, visit.person, None
    if visit.request.method == "POST" and visit.text("action") == "revoke":
        await team.tokens.revoke(person, visit.text("family"))
        await team.record(person.login, "console", "token", "revoke")
        return redirect("/connections")
    if visit.request.method == "POST":
        if team.settings.mcp_api_key:
            raise GateError(
                Code.PERMISSION_DENIED, "this server has one user, behind MCP_API_KEY, and gives no tokens."
            )
        await team.record(person.login, "console", "token", "create")
        made = await team.tokens.issue(person, Kind.GATEWAY, one_line(visit.text("label")) or "Token")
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
    name, content = plain_name(upload.filename), await upload.read()
    await store.write(lambda database: database.uploads.put(*owner, name, content))
    return redirect("/connections#workspace")


def _snippets(url: str, token: str) -> dict[str, str]:
    server = {"url": url, "headers": {"Authorization": f"Bearer {token}"}}
    return {
        "Claude Code": f'claude mcp add --transport http odoo {url} --header "Authorization: Bearer {token}"',
        "Cursor": json.dumps({"mcpServers": {"odoo": server}}, indent=2),
        "VS Code": json.dumps({"servers": {"odoo": {"type": "http", **server}}}, indent=2),
        "Codex": f'[mcp_servers.odoo]\nurl = "{url}"\nhttp_headers = {{ Authorization = "Bearer {token}" }}',
    }


ROUTES = [
    Route("/connections", page(_connections), methods=["GET", "POST"]),
    Route("/connections/files", page(_files), methods=["POST"]),
]
