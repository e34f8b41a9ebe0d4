"""/mcp itself: both protocol eras, and what it refuses."""

import json
import socket

import pytest
from mcp import types
from support.server import Server
from team import rig

pytestmark = pytest.mark.odoo


@pytest.mark.parametrize(("mode", "era"), [("legacy", rig.OLD), ("auto", rig.NEW)])
async def test_the_sdk_client_works_in_both_eras_and_is_offered_no_dialog(server, ana, odoo19, mode, era):
    async def accept(*asked):
        dialogs.append(asked)
        return types.ElicitResult(action="accept", content={})

    dialogs, name = [], rig.unique("Door")
    async with server.agent(ana, mode=mode, elicitation_callback=accept) as agent:
        assert agent.protocol_version == era
        assert "odoo_search_read" in [tool.name for tool in (await agent.list_tools()).tools]
        assert rig.owners((await agent.call_tool("odoo_search_read", rig.OWN_LEADS)).content[0].text) == {
            "team-ana"
        }
        resource = (await agent.list_resources()).resources[0]
        assert (await agent.read_resource(resource.uri)).contents[0].text
        assert (await agent.get_prompt((await agent.list_prompts()).prompts[0].name)).messages
        asked = await agent.call_tool("odoo_create_draft", {"model": "res.partner", "values": {"name": name}})
    assert f"{server.url}/approvals/{rig.plan_id(asked.content[0].text)}" in asked.content[0].text
    assert not dialogs
    assert not odoo19.rows("res.partner", [("name", "=", name)], ["name"])


@pytest.mark.parametrize("era", rig.ERAS)
def test_any_replica_answers_with_no_handshake_and_keeps_no_session(replicas, ana, era):
    for replica in replicas:
        assert rig.owners(rig.leads(replica, ana, era)) == {"team-ana"}
        assert "mcp-session-id" not in rig.post(replica, ana, "tools/list", None, era).headers
        listening = rig.HTTP.get(f"{replica.url}/mcp", headers={"Authorization": f"Bearer {ana}"})
        assert listening.status_code == 405


def test_nothing_but_a_token_opens_it(server, ana, keys, wire):
    with server.sign_in("team-ana", keys["team-ana"]) as console:
        session = console.cookies["odoogate"]
    wire.requests.clear()
    for era in rig.ERAS:
        for token in (None, ana[:-1], ana.upper(), keys["team-ana"], session):
            reply = rig.post(server, token, "tools/list", None, era, Cookie=f"odoogate={session}")
            assert reply.status_code == 401
            assert "resource_metadata=" in reply.headers["www-authenticate"]
            assert f"{server.url}/connections" in reply.json()["error_description"]
    assert not wire.requests


def test_host_and_origin_are_checked(server, strict, ana):
    for replica, headers, status in [
        (server, {"Host": "other.example"}, 421),
        (server, {"Host": "127.0.0.1.other.example"}, 421),
        (server, {"Host": f"localhost:{server.port}"}, 200),
        (server, {"Origin": server.url}, 200),
        (server, {"Origin": "https://other.example"}, 403),
        (server, {"Origin": "http://127.0.0.1:1"}, 403),
        (server, {"Origin": "null"}, 403),
        (strict, {"Host": "gate.example", "Origin": "https://gate.example"}, 200),
        (strict, {"Host": "gate.example:443"}, 200),
        (strict, {"Host": "gate.example", "Origin": "http://gate.example"}, 403),
        (strict, {"Host": "gate.example:8443"}, 421),
    ]:
        assert rig.post(replica, ana, **headers).status_code == status, headers


@pytest.mark.parametrize(("path", "most"), [("/mcp", 4 * 2**20), ("/sign-in", 2**18), ("/register", 2**18)])
def test_a_body_is_bounded_whether_or_not_it_says_its_length(server, ana, path, most):
    headers = rig.request(ana)["headers"]
    kind = "x-www-form-urlencoded" if path == "/sign-in" else "json"
    headers["Content-Type"], body = f"application/{kind}", b" " * (most + 1)
    for content in (body, iter([body])):
        assert rig.HTTP.post(server.url + path, content=content, headers=headers).status_code == 413


@pytest.mark.parametrize("odd", ["a\0b", "a\ud800b"], ids=["nul", "surrogate"])
def test_text_that_postgresql_cannot_hold_is_not_blamed_on_the_store(server, ana, odd):
    for tool, arguments in [
        (odd, {}),
        ("odoo_plan", {"plan": odd}),
        ("odoo_report", {"name": odd}),
        ("odoo_execute_method", {"model": "crm.lead", "method": odd, "ids": [1]}),
        ("odoo_create_draft", {"model": "res.partner", "values": {"name": odd}}),
        ("odoo_attach_file", {"model": "res.partner", "id": 1, "filename": odd}),
    ]:
        sent = rig.request(ana, "tools/call", {"name": tool, "arguments": arguments}, rig.OLD)
        headers = sent["headers"] | {"Content-Type": "application/json"}
        reply = rig.HTTP.post(f"{server.url}/mcp", content=json.dumps(sent["json"]), headers=headers)
        assert reply.status_code == 400 or "UNAVAILABLE" not in str(rig.result(reply)), (tool, reply.text)


def test_one_user_is_served_behind_a_static_key_and_nothing_else_is(replica, ana, keys, odoo19):
    with replica(MCP_API_KEY="static-key", ODOO_API_KEY=keys["team-ben"]) as server:
        for era in rig.ERAS:
            assert rig.owners(rig.leads(server, "static-key", era)) == {"team-ben"}
        assert {rig.post(server, token).status_code for token in (None, "static", ana)} == {401}
        assert rig.HTTP.post(f"{server.url}/register", json={}).status_code == 404
        assert "one user" in server.run("user", "add", "team-ana", stdin=keys["team-ana"]).stderr
        path = f"/approvals/{rig.propose(server, 'static-key', name := rig.unique('Alone'))}"
        with server.sign_in("team-ana", keys["team-ana"]) as other:
            assert other.get(path).status_code == 404
        with server.sign_in("team-ben", keys["team-ben"]) as owner:
            assert owner.submit("/connections", label="Second").status_code == 403
            assert owner.submit(path, decision="approve").status_code == 303
    (made,) = odoo19.rows("res.partner", [("name", "=", name)], ["create_uid"])
    assert made["create_uid"][1] == "team-ben"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"MCP_API_KEY": "static-key"}, "ODOO_API_KEY must be set"),
        ({"ODOOGATE_STORE_URL": "mysql://me:hunter2@127.0.0.1/db"}, "postgresql://"),
        ({"ODOOGATE_AUDIT_DAYS": "-1"}, "number of days"),
        ({}, "Choose another --port"),
    ],
)
def test_a_server_that_cannot_start_says_why(odoo19, home, variables, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = Server(odoo19.running, home, **variables).run("serve", "--port", str(taken.getsockname()[1]))
    assert ended.returncode != 0
    assert cause in ended.stderr
    assert "hunter2" not in ended.stderr
