"""The official client against the real server process."""

import json
import os
import subprocess
import sys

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


def test_standard_output_holds_only_protocol_even_when_there_is_something_to_log(policy_file):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "odoo_server_info"}},
    ]
    command = [*COMMAND, "--verbose", "--policy", policy_file("archivd = true")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        rest, logged = server.communicate(timeout=60)
    assert (rest, server.returncode) == ("", 0)
    assert "Did you mean archived?" in replies[1]["result"]["content"][0]["text"]
    assert "Did you mean archived?" in logged
