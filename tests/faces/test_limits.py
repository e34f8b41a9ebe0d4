"""Input far past each stated limit is refused by one server, under the system's cap on memory and time."""

import json
import sys

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.on("19-json2")

# Passing either ends the process.
CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from odoogate.cli import main
main()
"""
MANY, NAME = 100_000, ["name", "=", "x"]
KEYS = {f"key{number}": 1 for number in range(10_000)}
PARTNER, ORDER = {"model": "res.partner"}, {"model": "sale.order"}


def draft(**values):
    return {**ORDER, "values": json.dumps({"partner_id": 1, **values})}


def too_much():
    """Tool, arguments, and the limit that its refusal must name."""
    searches = [
        ({"domain": json.dumps([NAME] * 500_000)}, "200000"),
        ({"domain": [NAME] * MANY}, "200000"),
        ({"domain": [["name", "ilike", "x" * 100 * MANY]]}, "200000"),
        (KEYS, "50 arguments"),
        ({"domain": json.dumps([NAME] * 201)}, "200 conditions"),
        ({"domain": "[" * MANY}, "16"),
        ({"domain": json.dumps(["!"] * 30_000 + [NAME])}, "200 conditions"),
        ({"domain": [["id", "in", list(range(1, 30_000))]]}, "10000"),
        ({"domain": [["parent_id." * 10_000 + "name", "=", "x"]]}, "3 hops"),
        ({"fields": ["id"] * 30_000}, "200 entries"),
        ({"fields": ["parent_id." * 10_000 + "name"]}, "3 hops"),
        ({"order": "name, " * MANY}, "2000"),
        ({"offset": 10**17}, "10000"),
        ({"model": "x" * 100 * MANY}, "2000"),
    ]
    create = {**ORDER, "method": "create"}
    return [
        *(("odoo_search_read", PARTNER | arguments, limit) for arguments, limit in searches),
        ("odoo_aggregate", {**PARTNER, "group_by": ["id"] * 30_000}, "4 group_by"),
        ("odoo_aggregate", {**PARTNER, "measures": ["id"] * 30_000}, "20 measures"),
        ("odoo_read_resource", {"uri": "odoo://find-model/" + "a " * MANY}, "2000"),
        ("odoo_create_draft", draft(order_line=[{"name": "x"}] * 501), "500"),
        ("odoo_create_draft", draft(client_order_ref="x" * 100 * MANY), "200000"),
        ("odoo_create_draft", {**ORDER, "values": {"order_line": [{"name": "x"}] * MANY}}, "200000"),
        ("odoo_create_draft", {**ORDER, "values": {"partner_id": 1, "note": "x" * 100 * MANY}}, "200000"),
        ("odoo_create_draft", {**ORDER, "values": KEYS}, "200 keys"),
        ("odoo_create_draft", {**ORDER, "values": '{"a":' * 30_000}, "16"),
        (
            "odoo_execute_method",
            {**ORDER, "method": "action_confirm", "ids": list(range(1, 30_000))},
            "100 entries",
        ),
        ("odoo_batch_execute", {"operations": json.dumps([create] * 101)}, "100 steps"),
        ("odoo_batch_execute", {"operations": [create] * MANY}, "200000"),
        ("odoo_attach_file", {**PARTNER, "id": 1, "filename": "film.bin"}, "25"),
    ]


async def test_each_limit_is_named_and_the_server_goes_on(odoo, home, tmp_path):
    with (tmp_path / "film.bin").open("wb") as film:
        film.truncate(2**32)
    options = ["mcp", "--allow-write", "--policy=sales", f"--home={home}", f"--workspace={tmp_path}"]
    server = StdioServerParameters(
        command=sys.executable, args=["-c", CAPPED, *options], env=odoo.environment("seller")
    )
    async with Client(server) as session:
        wrong = []
        for tool, arguments, limit in too_much():
            text = (await session.call_tool(tool, arguments)).content[0].text
            if not (text.startswith("TOO_LARGE") and limit in text and len(text) < 500):
                wrong.append((str(arguments)[:90], text[:200]))
        assert wrong == []
        assert not (await session.call_tool("odoo_search_read", PARTNER)).is_error
