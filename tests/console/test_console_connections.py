import html
import json
import re
import tomllib
from unicodedata import normalize

import pytest
from console_office import unique, words

from odoogate import limits
from odoogate.errors import GateError
from odoogate.store import Store

pytestmark = pytest.mark.on("19-json2")


async def test_a_token_is_shown_once_in_snippets_and_only_its_owner_revokes_it(office):
    console, label = office["reader"], unique("Laptop")
    page = console.submit("/connections", action="create", label=label).text
    token = re.search(r"ogg_\w+", page)[0]
    command, cursor, code, codex = map(html.unescape, re.findall("<pre>(.*?)</pre>", page, re.DOTALL))
    entry = {"url": f"{office.server.url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    assert token in command
    assert json.loads(cursor)["mcpServers"]["odoo"] == entry
    assert json.loads(code)["servers"]["odoo"] == {"type": "http", **entry}
    assert tomllib.loads(codex)["mcp_servers"]["odoo"]["http_headers"] == entry["headers"]
    assert token not in console.get("/connections").text
    assert label not in office["admin"].get("/connections").text
    family = re.search(rf'{label}<.*?name="family" value="(\w+)"', page, re.DOTALL)[1]
    office["admin"].submit("/connections", action="revoke", family=family)
    async with office.server.agent(token) as agent:
        assert (await agent.list_tools()).tools
    console.submit("/connections", action="revoke", family=family)
    assert console.post("/mcp", headers=entry["headers"], json={}).status_code == 401


@pytest.mark.on("19-json2", "14")
def test_the_keys_expiry_is_shown_in_the_persons_zone_and_the_key_never(office):
    page = office["reader"].get("/connections")
    assert ("does not expire" if office.odoo.version == 14 else "expires 2099-03-04 14:06") in words(page)
    assert office.keys["reader"] not in page.text


async def test_one_persons_file_is_not_anothers(office):
    name = f"{unique('scan')}.txt"
    assert office.upload("reader", name, b"mine").status_code == 303
    assert name not in office["asker"].get("/connections").text
    result = await office.call(
        "asker", "odoo_attach_file", model="res.partner", id=office.partner(), filename=name
    )
    assert "the workspace has no file" in result
    office["asker"].submit("/connections/files", action="delete", name=name)
    assert name in office["reader"].get("/connections").text


def test_a_file_is_kept_and_deleted_under_the_name_that_a_person_would_type(office):
    name, console = f"{unique('März')}.txt", office["reader"]
    office.upload("reader", f" {normalize('NFD', name)} ", b"text")
    assert f">{name}<" in console.get("/connections").text
    console.submit("/connections/files", action="delete", name=name)
    assert name not in console.get("/connections").text


def test_a_refused_upload_says_why_on_the_same_page(office):
    office.upload("reader", taken := f"{unique('taken')}.txt", b"first")
    for name, content, reason in [
        ("empty.txt", b"", "not empty"),
        ("../up.txt", b"x", "Rename"),
        (taken, b"second", "already has"),
        ("large.bin", bytes(limits.FILE_BYTES + 1), "25 MiB at most"),
    ]:
        reply = office.upload("reader", name, content)
        assert reply.status_code in (400, 413)
        assert reason in words(reply)
        assert "Make a token" in reply.text


@pytest.mark.parametrize(("limit", "most"), [("UPLOADS", 2), ("UPLOAD_BYTES", 8)])
async def test_a_workspace_is_bounded_for_each_person(home, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    store = Store(home)

    async def put(uid, name):
        await store.write(lambda database: database.uploads.put("odoo", uid, name, b"four"))

    for uid, name in [(1, "a"), (1, "b"), (2, "a")]:
        await put(uid, name)
    with pytest.raises(GateError, match="a workspace holds"):
        await put(1, "c")
    await store.close()
