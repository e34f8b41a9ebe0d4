"""Nothing that needs a person happens without one, and what happens is what they saw."""

import asyncio

import pytest
from once_books import MOVE, settled
from support.checks import refusal

from odoogate.tools.writes import WRITE_TOOLS

pytestmark = pytest.mark.on("19-json2", "14")
on_19 = pytest.mark.on("19-json2")
BY = {"by": "a person"}


@on_19
async def test_without_allow_write_no_write_tool_is_listed_or_callable(office, books):
    plan = await office.gate.execute(MOVE, "action_post", [books.draft()])
    gate = await office.open(allow_write=False)
    assert not set(gate.tools()) & set(WRITE_TOOLS)
    calls = [gate.call(tool.name, {}) for tool in WRITE_TOOLS]
    for call in (*calls, gate.approve(plan.id, **BY), gate.undo(plan.id)):
        assert "--allow-write" in await refusal(call, "NOT_EXPOSED")
    assert books.count("action_post") == 0


@on_19
async def test_approval_twice_and_at_another_worker_runs_once(office, books):
    plan = await office.gate.execute(
        MOVE, "action_register_payment", [books.posted()], kwargs={"amount": 1.0}
    )
    assert all(part in plan.preview for part in (books.mark, "Pays 1.00 USD"))
    gates = [office.gate, await office.open(default_limit=5)]
    ends = [*await asyncio.gather(*(gate.approve(plan.id, **BY) for gate in gates))]
    ends += [await gates[0].approve(plan.id, **BY), await gates[1].reject(plan.id, **BY)]
    assert ([end.state for end in ends], books.payments()) == (["done"] * 4, [1])


@pytest.mark.parametrize("changed", ["field", "line", "deleted"])
async def test_a_change_after_the_preview_makes_the_whole_plan_stale(odoo, office, books, changed):
    invoice = books.draft()
    steps = [books.operation("message_post", books.draft()), books.operation("action_post", invoice)]
    plan = await office.gate.batch(steps)
    if changed == "line":
        odoo.call("account.move.line", "write", books.read(invoice, "invoice_line_ids"), {"name": "Other"})
    else:
        odoo.call(
            MOVE, *(("write", [invoice], {"ref": "x"}) if changed == "field" else ("unlink", [invoice]))
        )
    stale = await office.gate.approve(plan.id, **BY)
    assert (stale.state, books.count("message_post"), books.count("action_post")) == ("stale", 0, 0)
    assert "Nothing was written" in str(stale)


@on_19
async def test_a_file_swapped_after_the_preview_is_not_sent(office, books):
    plan = await office.gate.attach(MOVE, books.draft(), books.put_file(office.home), again=True)
    books.put_file(office.home, "something else")
    assert ((await office.gate.approve(plan.id, **BY)).state, books.count("attach")) == ("stale", 0)


@on_19
@pytest.mark.parametrize("ending", ["expired", "rejected"])
async def test_an_ended_plan_cannot_be_approved_and_its_request_is_asked_anew(office, books, ending):
    gate, invoice = office.gate, books.draft()
    maker = await office.open(plan_lifetime=0.001) if ending == "expired" else gate
    plan = await maker.execute(MOVE, "action_post", [invoice])
    if ending == "rejected":
        await gate.reject(plan.id, **BY)
    assert (await gate.approve(plan.id, **BY)).state == ending
    anew = await gate.execute(MOVE, "action_post", [invoice])
    assert (anew.state, anew.id != plan.id, books.count("action_post")) == ("pending", True, 0)


@on_19
async def test_a_grant_withdrawn_since_the_preview_is_not_used(office, books):
    plan = await office.gate.execute(MOVE, "action_post", [books.draft()])
    ended = await settled((await office.open(policy="standard")).approve(plan.id, **BY))
    assert (ended.state, books.count("action_post")) == ("stale", 0)


@on_19
async def test_another_users_plan_is_not_found(odoo, office, books):
    invoice = books.draft()
    plan = await office.gate.execute(MOVE, "action_post", [invoice])
    admin = await office.open(**{**odoo.login("admin"), "url": office.proxy.url})
    for call in (admin.plan, admin.undo):
        await refusal(call(plan.id), "NOT_FOUND")
    for call in (admin.approve, admin.reject):
        await refusal(call(plan.id, **BY), "NOT_FOUND")
    assert (await admin.execute(MOVE, "action_post", [invoice])).id != plan.id
    assert (await office.gate.plan(plan.id)).state == "pending"


async def test_undo_puts_back_each_records_own_values_once_approved(office, books):
    gate, ids = office.gate, [books.draft(ref="one"), books.draft()]
    steps = [{"model": MOVE, "method": "write", "ids": ids, "values": {"ref": ref}} for ref in "BC"]
    plan = await gate.batch(steps)
    undo = await gate.undo(plan.id)
    assert (undo.state, [books.read(id_, "ref") for id_ in ids]) == ("pending", ["C", "C"])
    await gate.approve(undo.id, **BY)
    assert [books.read(id_, "ref") for id_ in ids] == ["one", False]
    assert (await gate.undo(plan.id)).id == undo.id


async def test_undo_deletes_a_new_draft_with_its_file(office, books):
    gate = office.gate
    books.put_file(office.home)
    steps = [books.operation("create"), books.operation("write", "$1"), books.operation("attach", "$1")]
    undo = await gate.undo((await gate.batch(steps)).id)
    assert books.count("create") == 1
    assert ((await gate.approve(undo.id, **BY)).state, books.count("create")) == ("done", 0)


@on_19
async def test_undo_refuses_what_has_changed_since_it_was_made_or_proposed(odoo, office, books):
    gate = office.gate
    plan = await gate.create_draft(MOVE, books.values())
    undo = await gate.undo(plan.id)
    odoo.call(MOVE, "write", plan.records[0], {"ref": "a person's work"})
    assert (await gate.approve(undo.id, **BY)).state == "stale"
    assert "has changed since" in await refusal(gate.undo(plan.id), "INVALID_INPUT")
    assert books.count("create") == 1


@on_19
async def test_undo_refuses_lines_actions_and_plans_that_are_not_done(office, books):
    for method, why in {"write": "lines", "message_post": "message_post", "action_post": "pending"}.items():
        plan = await office.gate.batch([books.operation(method, books.draft())])
        assert why in await refusal(office.gate.undo(plan.id), "INVALID_INPUT")
