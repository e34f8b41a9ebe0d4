"""The official client against the real server process."""

import json
import os
import socket
import subprocess
import sys
from itertools import islice

import pytest
from mcp import Client, MCPError, StdioServerParameters

from odoogate.tools.registry import TOOLS

COMMAND = [sys.executable, "-m", "odoogate", "mcp"]
ERAS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def client(environment, *options, mode="auto"):
    environment = {"ODOOGATE_HOME": os.environ["ODOOGATE_HOME"], **environment}
    return Client(
        StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *options], env=environment), mode=mode
    )


@pytest.mark.on("19-json2", "14")
@pytest.mark.parametrize("mode", ERAS)
async def test_a_client_of_either_era_gets_answers_as_the_asking_user(odoo, mode):
    async with client(odoo.environment("seller"), mode=mode) as session:
        assert session.protocol_version == ERAS[mode]
        counted = await session.call_tool("odoo_aggregate", {"model": "sale.order", "domain": "[]"})
        refused = await session.call_tool("odoo_search_read", {"model": "hr.employee"})
        unlisted = await session.call_tool("odoo_execute_method", {"model": "sale.order", "method": "unlink"})
        info = await session.read_resource("odoo://server/info")
        found = await session.read_resource("odoo://find-model/vendor%20bill")
        with pytest.raises(MCPError, match=r"^NOT_EXPOSED"):
            await session.read_resource("odoo://record/hr.employee/1")
    own = odoo.call("sale.order", "search_count", [], user="seller")
    assert own < odoo.call("sale.order", "search_count", [])
    assert [part.text for part in counted.content] == [f"count\n{own}"]
    assert (counted.is_error, counted.structured_content) == (False, None)
    assert (refused.is_error, unlisted.is_error) == (True, True)
    assert refused.content[0].text.startswith("NOT_EXPOSED: hr.employee")
    assert "time_zone\tPacific/Auckland" in info.contents[0].text
    assert "in_invoice" in found.contents[0].text


async def test_everything_is_listed_without_credentials():
    async with client({}, "--locale", "ja") as session:
        tools = (await session.list_tools()).tools
        resources = (await session.list_resources()).resources
        templates = (await session.list_resource_templates()).resource_templates
        listed = await session.read_resource("odoo://templates")
        prompts = (await session.list_prompts()).prompts
        prompt = await session.get_prompt("stock-check", {"product": "lamp"})
        answer = await session.call_tool("odoo_server_info", {})
    assert [tool.name for tool in tools] == [name for name, tool in TOOLS.items() if not tool.offered]
    assert all(tool.annotations.read_only_hint and not tool.description.isascii() for tool in tools)
    uris = {each.uri for each in resources} | {each.uri_template for each in templates}
    assert uris == {line.split("\t")[0] for line in listed.contents[0].text.splitlines()[1:]}
    assert len(prompts) >= 12
    assert '"search":"lamp"' in prompt.messages[0].content.text
    assert answer.is_error
    assert answer.content[0].text.startswith("INVALID_CONFIG: ODOO_URL and ODOO_API_KEY must be set")


HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def conversation(*calls):
    messages = [
        {"id": 0, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        *({"id": id_, "method": "tools/call", "params": call} for id_, call in enumerate(calls, 1)),
    ]
    return "".join(json.dumps({"jsonrpc": "2.0", **each}, ensure_ascii=False) + "\r\n" for each in messages)


def test_standard_output_holds_only_protocol_even_when_there_is_something_to_log(policy_file):
    command = [*COMMAND, "--verbose", "--policy", policy_file("archivd = true")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as server:
        server.stdin.write(conversation({"name": "odoo_server_info"}))
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        rest, logged = server.communicate(timeout=60)
    assert (rest, server.returncode) == ("", 0)
    assert "Did you mean archived?" in replies[1]["result"]["content"][0]["text"]
    assert "Did you mean archived?" in logged


@pytest.mark.parametrize("sockets", [1, 2], ids=["one socket, as from socat", "two, as from Node"])
def test_a_client_that_reads_late_and_over_sockets_gets_every_reply_whole(sockets):
    guide = {"name": "odoo_read_resource", "arguments": {"uri": "odoo://domain-syntax"}}
    pairs = [socket.socketpair() for _ in range(sockets)]
    (sending, source), (receiving, sink) = pairs[0], pairs[-1]
    sink.setblocking(sink is source)
    with subprocess.Popen(COMMAND, stdin=source, stdout=sink) as server, source, sink, sending, receiving:
        receiving.settimeout(60)
        if receiving is not sending:
            receiving.shutdown(socket.SHUT_WR)
        sending.sendall(conversation(*[guide] * 400, {"name": "見積"}).encode())
        with receiving.makefile(encoding="utf-8") as lines:
            replies = {each["id"]: each["result"] for each in map(json.loads, islice(lines, 402))}
    assert len({replies[id_]["content"][0]["text"] for id_ in range(1, 401)}) == 1
    assert not replies[1]["isError"]
    assert "見積" in replies[401]["content"][0]["text"]
    assert server.returncode == 0


def test_a_client_that_stops_reading_ends_the_server_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, text=True, **pipes) as server:
        server.stdout.close()
        server.stdin.write(conversation())
        server.stdin.flush()
        assert (server.wait(60), server.stderr.read()) == (0, "")
