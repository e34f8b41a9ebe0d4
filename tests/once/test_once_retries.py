"""When a request is the same as an earlier one, and what its retry is told."""

import asyncio
import json

import pytest
from once_books import MOVE, committing, settled
from support.checks import refusal
from support.proxy import Exchange

from odoogate.changes import clerk

pytestmark = pytest.mark.on("19-json2", "14")
on_19 = pytest.mark.on("19-json2")
PAY = "action_register_payment"


async def test_other_spellings_of_a_request_find_its_plan(office, books):
    gate, values = office.gate, books.values()
    first = await gate.create_draft(MOVE, values)
    line = {"tax_ids": [], "price_unit": "100.0", "quantity": 1.0, "name": "Work"}
    respelled = {**values, "partner_id": books.mark, "invoice_line_ids": [line]}
    retries = [
        await gate.create_draft(MOVE, dict(reversed(values.items()))),
        await gate.create_draft(MOVE, respelled),
        await gate.execute(MOVE, "create", values=json.dumps(values), company=1),
        await gate.batch([{"model": MOVE, "method": "create", "values": respelled}]),
    ]
    assert {(plan.id, plan.state) for plan in retries} == {(first.id, "done")}
    assert all("is not run again" in str(plan) for plan in retries)
    assert [books.moves()] == first.records


@on_19
async def test_the_order_of_ids_makes_no_other_request(office, books):
    ids = [books.draft(), books.draft()]
    first = await office.gate.execute(MOVE, "action_post", ids)
    assert (await office.gate.execute(MOVE, "action_post", ids[::-1])).id == first.id


@on_19
async def test_twin_calls_at_once_make_one_record(office, books):
    plans = await asyncio.gather(*(office.gate.create_draft(MOVE, books.values()) for _ in range(4)))
    assert {(plan.id, plan.state) for plan in plans} == {(plans[0].id, "done")}
    assert books.count("create") == 1


@pytest.mark.parametrize("where", ["field", "line"])
@on_19
async def test_writing_a_then_b_then_a_makes_three_plans(office, books, where):
    invoice, plans = books.draft(), []
    (line,) = books.read(invoice, "invoice_line_ids")
    for text in "ABAA":
        values = {"ref": text} if where == "field" else {"invoice_line_ids": [{"id": line, "name": text}]}
        plans.append((await office.gate.execute(MOVE, "write", [invoice], values=values)).id)
        stored = (invoice, "ref") if where == "field" else (line, "name", "account.move.line")
        assert books.read(*stored) == text
    assert len(set(plans[:3])) == 3
    assert plans[3] == plans[2]


@pytest.mark.parametrize("ending", ["unlink", "button_cancel"])
async def test_a_request_runs_anew_once_its_record_is_gone(odoo, office, books, ending):
    first = await office.gate.create_draft(MOVE, books.values())
    odoo.call(MOVE, ending, first.records[0])
    second = await office.gate.create_draft(MOVE, books.values())
    assert second.id != first.id
    assert [books.moves(("state", "=", "draft"))] == second.records


@on_19
async def test_a_request_runs_anew_when_it_is_no_longer_recent(office, books, monkeypatch):
    await office.gate.create_draft(MOVE, books.values())
    monkeypatch.setattr(clerk, "RECENT_SECONDS", 0)
    await office.gate.create_draft(MOVE, books.values())
    assert books.count("create") == 2


@on_19
async def test_again_waits_for_a_person_who_is_told_what_it_repeats(odoo, office, books):
    gate = office.gate
    first = await gate.create_draft(MOVE, books.values())
    repeat = await gate.create_draft(MOVE, books.values(), again=True)
    assert (repeat.state, books.count("create")) == ("pending", 1)
    assert f"plan {first.id}, for the same request, is done" in repeat.question
    assert (await gate.create_draft(MOVE, books.values(), again=True)).id == repeat.id
    made = await gate.approve(repeat.id, by="a person")
    assert books.count("create") == 2
    odoo.call(MOVE, "unlink", made.records[0])
    assert (await gate.create_draft(MOVE, books.values())).id == first.id


async def test_a_failed_batch_names_what_is_committed_and_its_retry_repeats_nothing(office, books):
    steps = [books.operation("create"), books.operation("message_post", "$1"), books.operation("write", "$1")]
    office.proxy.fault(
        lambda exchange: exchange.raise_("odoo.exceptions.UserError", "It is not allowed.", 422),
        committing("message_post"),
    )
    failed = await settled(office.gate.batch(steps))
    words = [line.split(":")[0] for line in failed.lines if not line.startswith(" ")]
    assert (failed.state, words) == ("failed", ["1. committed", "2. failed", "3. not run"])
    text = await refusal(office.gate.batch(steps), "ODOO_VALIDATION_ERROR")
    assert text.startswith(f"ODOO_VALIDATION_ERROR: plan {failed.id} failed: ")
    assert "\n1. committed: created" in text
    assert [books.count(step["method"]) for step in steps] == [1, 0, 0]


@on_19
async def test_a_lost_request_is_unknown_and_only_a_person_sends_it_again(office, books, quick):
    gate = office.gate
    office.proxy.fault(Exchange.drop, committing("create"))
    lost = await settled(gate.create_draft(MOVE, books.values()))
    text = await refusal(gate.create_draft(MOVE, books.values()), "OUTCOME_UNKNOWN")
    assert f"plan {lost.id} unknown" in text
    assert "Do not retry" in text
    repeat = await gate.create_draft(MOVE, books.values(), again=True)
    assert (repeat.state, books.count("create")) == ("pending", 0)
    await gate.approve(repeat.id, by="a person")
    assert (await gate.plan(lost.id)).state == "unknown"  # the record is the other plan's
    assert (await gate.create_draft(MOVE, books.values())).id == repeat.id
    assert books.count("create") == 1


@on_19
async def test_a_lost_step_does_not_take_a_later_plans_attachment_for_its_own(office, books, quick):
    name = books.put_file(office.home)
    office.proxy.fault(Exchange.drop, committing("attach"))
    lost = await settled(office.gate.batch([books.operation("create"), books.operation("attach", "$1")]))
    await office.gate.attach(MOVE, lost.records[0][0], name)
    assert (await office.gate.plan(lost.id)).state == "unknown"


@on_19
async def test_a_file_with_other_content_is_another_request(office, books):
    invoice, plans = books.draft(), []
    for content in ("one", "one", "two"):
        plans.append((await office.gate.attach(MOVE, invoice, books.put_file(office.home, content))).id)
    assert plans[0] == plans[1] != plans[2]
    assert books.count("attach") == 2


@on_19
async def test_a_retried_payment_is_the_same_plan_and_one_too_large_is_refused(office, books):
    gate, invoice = office.gate, books.posted()
    plan = await gate.execute(MOVE, PAY, [invoice], kwargs={"amount": 40})
    await gate.approve(plan.id, by="a person")
    retry = await gate.execute(MOVE, PAY, [invoice], kwargs={"amount": "40.00"})
    assert (retry.id, retry.state) == (plan.id, "done")
    assert "60.00" in await refusal(
        gate.execute(MOVE, PAY, [invoice], kwargs={"amount": 61}), "INVALID_INPUT"
    )
    assert books.payments() == [40]


@on_19
async def test_a_database_is_the_same_whether_the_settings_name_it_or_not(connect, odoo, books):
    named, unnamed = [
        await connect(policy="bookkeeper", allow_write=True, db=db) for db in (odoo.running.database, None)
    ]
    first = await unnamed.create_draft(MOVE, books.values())
    assert (await named.create_draft(MOVE, books.values())).id == first.id
    waiting = await named.execute(MOVE, "action_post", first.records[0])
    assert (await unnamed.reject(waiting.id, by="test")).state == "rejected"
