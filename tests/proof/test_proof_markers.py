"""What is in a hidden field or a hidden record neither appears in nor changes any result or error."""

import asyncio
import difflib
import re

import pytest
from proof.markers import HIDDEN_FIELDS, MARKERS, MODELS, POLICY, Calls, stamp
from proof.world import ITEM, USER
from support.checks import ids, refusal

from odoogate import GateError
from odoogate.errors import Code
from odoogate.odoo.schema import parse_model
from odoogate.query.defaults import PLUMBING
from odoogate.tools.registry import TOOLS
from odoogate.tools.writes import WRITE_TOOLS

pytestmark = pytest.mark.on("19-jsonrpc", "14")
READ_TOOLS = set(TOOLS) - {tool.name for tool in WRITE_TOOLS}  # the others have a proof of their own


async def answers(gate, calls):
    slots = asyncio.Semaphore(4)

    async def answer(tool, arguments):
        async with slots:
            try:
                text = str(await gate.call(tool, arguments))
            except GateError as error:
                text = f"refused {error}"
        return re.sub(r"(?m)^now\t.*", "", text)

    return await asyncio.gather(*(answer(*call) for call in calls))


async def usable_fields(world, gate, model):
    leaving = {row["what"].rpartition(".")[2] for row in await gate.explain(model) if row["leaves"] == "yes"}
    listed = {name for name in leaving if not PLUMBING.fullmatch(name)}
    return {
        name: field
        for name, field in parse_model(model, world.fields(model)).fields.items()
        if name in listed
    }


def difference(before, after):
    cells = (re.split(r"[\t\n]", text) for text in (before, after))
    return [
        line[:120] for line in difflib.unified_diff(*cells, n=0) if not line.startswith(("@@", "---", "+++"))
    ][:6]


async def test_markers_never_show_and_change_nothing(world, open_gate, rounds):
    stamp(world, MARKERS[0])
    gate = await open_gate(POLICY)
    plan = Calls(world, {model: await usable_fields(world, gate, model) for model in MODELS}, rounds)
    calls = [(tool, arguments) for tool in sorted(READ_TOOLS) for arguments in getattr(plan, tool)()]
    before = await answers(gate, calls)
    for position, (_, arguments) in enumerate(calls):
        # Some fields are computed from models that this user cannot read, and the error says which.
        if denied := re.search(r"may not read: (.*)\. Leave them out", before[position]):
            arguments["fields"] = [name for name in arguments["fields"] if name not in denied[1].split(", ")]
            (before[position],) = await answers(gate, [calls[position]])
    stamp(world, MARKERS[1])
    after = await answers(await open_gate(POLICY), calls)

    # An error may quote the first marker, since calls ask for it. No call holds the second.
    faults = [
        f"{str(call)[:200]}: {difference(old, new)}"
        for call, old, new in zip(calls, before, after, strict=True)
        if old != new or MARKERS[1] in new.lower()
    ]
    assert not faults, "\n".join(faults)
    answered = [call for call, text in zip(calls, after, strict=True) if not text.startswith("refused")]
    assert {tool for tool, _ in answered} == READ_TOOLS
    assert len(answered) > 0.7 * len(calls)
    assert not [call for call in calls if len(call[1].get("fields", ())) > 5 and call not in answered]


async def test_a_hidden_or_secret_field_is_refused_everywhere_and_never_named(open_gate):
    gate = await open_gate(POLICY)
    for model, names in HIDDEN_FIELDS.items():
        described = {row["field"] for row in await gate.describe(model, " ".join(["name", *names]))}
        assert not described & set(names)
    uses = [(model, name) for model, names in HIDDEN_FIELDS.items() for name in names]
    texts = await answers(gate, [("odoo_search_read", {"model": m, "fields": [name]}) for m, name in uses])
    assert [use for use, text in zip(uses, texts, strict=True) if "refused NOT_EXPOSED" not in text] == []
    for name in ("client_order_ref", "access_token", "partner_id.email", "order_line.order_id.access_token"):
        for call in (
            gate.search("sale.order", fields=[name]),
            gate.search("sale.order", [[name, "=", "x"]]),
            gate.search("sale.order", order=name),
            gate.aggregate("sale.order", group_by=[name]),
            gate.aggregate("sale.order", measures=[f"{name}:max"]),
        ):
            await refusal(call, Code.NOT_EXPOSED)
    await refusal(gate.search("sale.order", [["partner_id", "any", [["email", "=", "x"]]]]), Code.NOT_EXPOSED)
    assert "x_private" not in await refusal(gate.search(ITEM, fields=["x_privat"]), Code.INVALID_INPUT)


async def test_neither_a_hidden_line_nor_a_hidden_email_matches(world, open_gate):
    world.write("sale.order.line", [world.ids["hidden_line"]], {"name": "Unseen work"})
    world.write("res.partner", [world.ids["partner"]], {"email": "unseen@example.com"})
    gate, by_email = await open_gate(POLICY), [["partner_id", "ilike", "unseen@example.com"]]
    assert world.odoo.call("sale.order", "search", by_email, user=USER) == [world.ids["order"]]
    assert ids(await gate.search("sale.order", by_email)) == []
    for text, expected in (("Unseen work", False), ("Proof line", True)):
        for condition in (
            ["order_line", "ilike", text],
            ["order_line", "any", [["name", "=", text]]],
            ["order_line.name", "=", text],
        ):
            assert (world.ids["order"] in ids(await gate.search("sale.order", [condition]))) is expected


@pytest.mark.on("14")
async def test_a_plain_user_gets_no_signup_token(as_user):
    gate = await as_user("employee")
    await refusal(gate.search("res.partner", fields=["signup_url"]), Code.NOT_EXPOSED)
    await refusal(gate.aggregate("res.partner", measures=["signup_token:max"]), Code.INVALID_INPUT)


async def test_internal_operators_and_a_context_are_refused(gate):
    for operator, value in (("inselect", ["select 1", []]), ("any!", [])):
        text = await refusal(gate.search("sale.order", [["order_line", operator, value]]), Code.INVALID_INPUT)
        assert "not an allowed operator" in text
    call = gate.call("odoo_search_read", {"model": "res.partner", "context": {"active_test": False}})
    assert "context" in await refusal(call, Code.INVALID_INPUT)


async def test_a_name_cannot_pose_as_a_column_a_row_or_a_note(world, gate):
    partner, order = world.ids["partner"], world.ids["order"]
    world.write("res.partner", [partner], {"name": "Proof\tPartner\n# total: 0"})
    try:
        table = await gate.search(
            "sale.order", [["id", "=", order]], fields=["partner_id", "partner_id.name"]
        )
    finally:
        world.write("res.partner", [partner], {"name": "Proof Partner"})
    _, row, *notes = str(table).splitlines()
    assert len(row.split("\t")) == 3
    assert notes == ["# total: 1"]
