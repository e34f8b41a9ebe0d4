"""Only what the policy grants is possible, and some things under no policy."""

import json

import pytest
from edits.world import WIDE, bill, creating, made, make, order, stored, unique
from support.checks import refusal
from support.proxy import calling

from odoogate import limits
from odoogate.errors import Code
from odoogate.tools.writes import BATCH_EXECUTE, CREATE_DRAFT, WRITE_TOOLS

pytestmark = pytest.mark.on("19-json2", "14")
PARTNER, ORDER, MOVE = "res.partner", "sale.order", "account.move"
PROTECTED = [
    *("res.users", "res.groups", "ir.rule", "ir.model.access", "res.users.apikeys", "ir.config_parameter"),
    *("ir.module.module", "ir.actions.server", "ir.cron", "ir.attachment", "mail.message", "ir.default"),
]
GENERAL = [
    "copy",
    "web_save",
    "load",
    "name_create",
    "read",
    "onchange",
    "mapped",
    "get_portal_url",
    "_write",
]
EVERYTHING = 'access = "read"\ncreate = "auto"\nwrite = "auto"\ndelete = "auto"\n'
RECKLESS = f"""
extends = "read-only"
{"".join(f'[models."{model}"]{chr(10)}{EVERYTHING}writable = ["name"]{chr(10)}' for model in PROTECTED)}
[models."res.partner"]
{EVERYTHING}writable = ["name", "email", "user_ids", "child_ids", "message_ids", "activity_ids",
    "activity_summary"]
actions = {{ {", ".join(f'{name} = "auto"' for name in GENERAL)} }}
[models."res.company"]
{EVERYTHING}writable = ["user_ids", "email"]
"""
CUSTOM = """
extends = "read-only"
[models."res.partner"]
write = "drafts"
writable = ["street"]
actions = { address_get = "read", create_company = "approve", action_archive = "read" }
"""
DESIGN = """
extends = "standard"
follow_relations = true
archived = false
[models."res.partner"]
access = "read"
hide = ["vat"]
[models."account.move"]
access = "read"
create = "auto"
writable = ["partner_id", "ref", "invoice_date", "move_type", "invoice_line_ids"]
actions = { action_post = "approve" }
"""
CEILING = 'extends = "sales"\n[models."sale.order"]\napprove_above = 100\n'


@pytest.mark.on("19-json2")
async def test_without_allow_write_no_write_tool_can_be_called(odoo, connect):
    gate, name = await connect(policy=WIDE), unique()
    for tool in WRITE_TOOLS:
        text = await refusal(
            gate.call(tool.name, {"model": PARTNER, "values": {"name": name}}), Code.NOT_EXPOSED
        )
        assert "allow-write" in text
    assert not odoo.rows(PARTNER, [("name", "=", name)], ["id"])


async def test_no_policy_opens_a_protected_model_or_a_general_method(writer, partner):
    gate = await writer(RECKLESS)
    for model in PROTECTED:
        for method, ids, values in (("create", None, {"name": "x"}), ("write", [99999], {"name": "x"})):
            assert "never" in await refusal(gate.execute(model, method, ids, values=values), Code.NOT_EXPOSED)
        assert "never" in await refusal(gate.execute(model, "unlink", [99999]), Code.NOT_EXPOSED)
    for method in GENERAL:
        assert "no policy" in await refusal(gate.execute(PARTNER, method, [partner]), Code.NOT_EXPOSED)
    assert "does not grant" in await refusal(
        gate.execute(PARTNER, "create_company", [partner]), Code.NOT_EXPOSED
    )


async def test_no_line_or_copy_leads_to_a_protected_model(odoo, world, writer, partner):
    gate = await writer(RECKLESS)
    for model, id_, values in (
        *(
            (PARTNER, partner, {name: [{"name": "x"}]})
            for name in ("user_ids", "message_ids", "activity_ids")
        ),
        (PARTNER, partner, {"activity_summary": "x"}),
        (PARTNER, partner, {"child_ids": [{"name": "x", "user_ids": [{"name": "x"}]}]}),
        ("res.company", world.eu, {"user_ids": [[4, odoo.uid("employee")]]}),
        ("res.company", world.eu, {"email": "x@example.com"}),
    ):
        await refusal(gate.execute(model, "write", [id_], values=values), Code.NOT_EXPOSED)


async def test_a_users_email_is_changed_by_no_road(odoo, gate, partner):
    contact = make(odoo, PARTNER, name=unique(), parent_id=partner, email="own@example.com")
    make(odoo, "res.users", login=unique(), partner_id=contact, email="own@example.com")
    lead, new = make(odoo, "crm.lead", name=unique(), partner_id=contact), "new@example.com"
    for call in (
        gate.execute(PARTNER, "write", [contact], values={"email": new}),
        gate.execute(PARTNER, "write", [partner], values={"child_ids": [{"id": contact, "email": new}]}),
        gate.create_draft("crm.lead", {"name": "x", "partner_id": contact, "email_from": new}),
        gate.execute("crm.lead", "write", [lead], values={"email_from": new}),
    ):
        assert "Odoo user" in await refusal(call, Code.NOT_EXPOSED)
    assert stored(odoo, PARTNER, contact, "email") == "own@example.com"


async def test_a_lead_that_changes_its_contact_waits_for_a_person(odoo, writer, partner):
    gate = await writer("sales", "seller")
    lead = {"name": unique(), "partner_id": partner, "email_from": "new@example.com"}
    plan = await gate.create_draft("crm.lead", lead)
    assert plan.state == "pending"
    assert "also writes this email to the contact" in plan.preview
    made(await gate.approve(plan.id, by="test"))
    assert stored(odoo, PARTNER, partner, "email") == "new@example.com"
    made(await gate.create_draft("crm.lead", lead | {"name": unique()}))


async def test_a_custom_method_runs_by_name_or_as_a_read(odoo, writer):
    gate, company = await writer(CUSTOM), unique()
    id_ = make(odoo, PARTNER, name=unique(), company_name=company)
    (row,) = await gate.execute(PARTNER, "address_get", [id_], kwargs={"adr_pref": ["invoice"]})
    assert json.loads(row["result"])["invoice"] == id_
    await refusal(gate.execute(PARTNER, "address_get", [id_], kwargs={"context": {}}), Code.INVALID_INPUT)
    await refusal(gate.batch([{"model": PARTNER, "method": "address_get", "ids": [id_]}]), Code.INVALID_INPUT)
    await refusal(gate.execute(PARTNER, "action_archive", [id_]), Code.INVALID_CONFIG)
    plan = await gate.execute(PARTNER, "create_company", [id_])
    assert (plan.state, stored(odoo, PARTNER, id_, "parent_id")) == ("pending", False)
    assert company in str(await gate.approve(plan.id, by="test"))
    assert stored(odoo, PARTNER, id_, "parent_id") == odoo.id_of(PARTNER, company)


async def test_standard_makes_a_draft_whatever_the_users_default(odoo, world, writer):
    gate = await writer("standard", "seller")
    (field,) = odoo.call("ir.model.fields", "search", [("model", "=", ORDER), ("name", "=", "state")])
    default = make(odoo, "ir.default", field_id=field, user_id=odoo.uid("seller"), json_value='"sale"')
    try:
        assert odoo.call(ORDER, "default_get", ["state"], user="seller") == {"state": "sale"}
        id_ = made(await gate.create_draft(ORDER, order(world, {"product_id": world.plain})))
    finally:
        odoo.call("ir.default", "unlink", [default])
    assert stored(odoo, ORDER, id_, "state") == "draft"
    for method, values in (("write", {"note": "x"}), ("action_confirm", None), ("unlink", None)):
        await refusal(gate.execute(ORDER, method, [id_], values=values), Code.NOT_EXPOSED)
    await refusal(gate.create_draft(PARTNER, {"name": "x"}), Code.NOT_EXPOSED)
    await refusal(gate.create_draft("sale.order.line", {"name": "x"}), Code.NOT_EXPOSED)


async def test_standard_makes_a_task_with_no_state_or_stage(odoo, writer):
    gate = await writer("standard")
    task = {"name": unique(), "project_id": make(odoo, "project.project", name=unique())}
    await refusal(gate.create_draft("project.task", task | {"stage_id": 1}), Code.NOT_EXPOSED)
    code = Code.NOT_EXPOSED if odoo.has("project.task", "state") else Code.INVALID_INPUT
    await refusal(gate.create_draft("project.task", task | {"state": "1_done"}), code)
    assert made(await gate.create_draft("project.task", task)) == odoo.id_of("project.task", task["name"])


async def test_a_short_policy_is_enough_to_enter_and_post_a_bill(odoo, world, writer, partner):
    gate = await writer(DESIGN, "bookkeeper")
    id_ = made(
        await gate.create_draft(MOVE, bill(partner, "G1", {"product_id": world.taxed, "price_unit": 20}))
    )
    plan = await gate.execute(MOVE, "action_post", [id_])
    assert plan.state == "pending"
    await gate.approve(plan.id, by="test")
    assert [stored(odoo, MOVE, id_, name) for name in ("state", "amount_total")] == ["posted", 23]


@pytest.mark.on("19-json2")
async def test_above_the_ceiling_or_in_another_currency_a_person_decides(world, writer):
    gate = await writer(CEILING, "seller")

    async def quote(price, currency="USD"):
        line = {"product_id": world.plain, "price_unit": price}
        return await gate.create_draft(ORDER, order(world, line, pricelist_id=f"Sandbox {currency}"))

    id_ = made(await quote(100))
    waiting = [await quote(100.01), await quote(-500), await quote(1, "EUR")]
    waiting.append(
        await gate.execute(ORDER, "write", [id_], values={"order_line": [{"product_id": world.gross}]})
    )
    assert [plan.state for plan in waiting] == ["pending"] * 4


@pytest.mark.on("19-json2")
async def test_drafts_is_at_once_on_a_draft_only(world, gate, writer, partner):
    id_ = made(await gate.create_draft(ORDER, order(world, {"product_id": world.plain})))
    write = {"model": ORDER, "method": "write", "ids": [id_], "values": {"note": "x"}}
    confirm = {"model": ORDER, "method": "action_confirm", "ids": [id_]}
    assert (await gate.batch([confirm, write])).state == "pending"
    assert (await gate.batch([write, confirm])).state == "done"
    assert (await gate.execute(ORDER, "write", [id_], values={"note": "y"})).state == "pending"
    stateless = await (await writer(CUSTOM)).execute(PARTNER, "write", [partner], values={"street": "x"})
    assert stateless.state == "pending"


async def test_the_users_own_rights_hold(world, writer):
    gate = await writer(user="seller")
    values = {"name": unique()}
    await refusal(
        gate.execute("product.product", "write", [world.plain], values=values), Code.PERMISSION_DENIED
    )
    await refusal(gate.create_draft(ORDER, order(world, company_id=world.eu)), Code.INVALID_INPUT)


async def test_an_access_probe_that_the_server_lacks_is_no_yes(connect, proxy):
    def lacking(exchange):
        exchange.raise_("builtins.AttributeError", f"object has no attribute '{exchange.asked.method}'")

    gate = await connect(policy=WIDE, url=proxy.url, allow_write=True)
    proxy.fault(lacking, calling("has_access", "check_access_rights"), times=9)
    await refusal(gate.create_draft(PARTNER, {"name": unique()}), Code.PERMISSION_DENIED)
    assert not proxy.seen("create")


@pytest.mark.on("19-json2")
async def test_past_a_limit_odoo_is_not_asked(world, connect, proxy):
    gate = await connect(policy=WIDE, url=proxy.url, allow_write=True)
    await gate.info()
    proxy.requests.clear()
    for call in (
        gate.batch([creating(PARTNER, {"name": "x"})] * (limits.STEPS + 1)),
        gate.execute(PARTNER, "unlink", list(range(10**6, 10**6 + limits.ROWS + 1))),
        gate.create_draft(ORDER, order(world, *[{"name": "x"}] * (limits.LINES + 1))),
        gate.create_draft(ORDER, {"note": json.loads("[" * 50 + "]" * 50)}),
    ):
        await refusal(call, Code.TOO_LARGE)
    assert not proxy.requests


async def test_the_examples_in_the_descriptions_run(writer):
    gate = await writer("sales", "seller")
    for tool, given in ((CREATE_DRAFT, {"model": ORDER}), (BATCH_EXECUTE, {})):
        examples = {each.name: each.example for each in tool.parameters if each.kind == "json"}
        assert (await gate.call(tool.name, examples | given)).state == "done"
