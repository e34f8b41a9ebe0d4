"""What follows from a change is kept consistent, refused, or told to whoever approves."""

import pytest
from edits.world import bill, creating, made, make, order, stored, unique
from support.checks import refusal

from odoogate.errors import Code

pytestmark = pytest.mark.on("19-json2", "14")
MOVE, ORDER, TASK = "account.move", "sale.order", "project.task"
TASKS = 'extends = "project-manager"\n[models."project.task"]\nwrite = "auto"\n'


def acting(method, ref, **more):
    return {"model": MOVE, "method": method, "ids": [ref], **more}


def booked(odoo, move, name):
    return [row[name] for row in odoo.rows("account.move.line", [("move_id", "=", move)], [name])]


async def test_a_stage_that_mails_the_customer_waits_for_a_person(odoo, writer, partner):
    gate, project = await writer(TASKS), make(odoo, "project.project", name=unique())
    template = odoo.call("mail.template", "search", [("model", "=", TASK)])[0]
    mailing, quiet = (
        make(odoo, "project.task.type", name=unique(), project_ids=[(4, project)], **values)
        for values in ({"sequence": 1, "mail_template_id": template}, {"sequence": 2})
    )

    def task(**values):
        return gate.create_draft(TASK, {"name": unique(), "project_id": project, **values})

    made(await task())
    id_ = made(await task(partner_id=partner, stage_id=quiet))
    other = make(odoo, "project.project", name=unique())
    elsewhere = made(await task(partner_id=partner, project_id=other))
    waiting = [
        await gate.execute(TASK, "write", [elsewhere], values={"project_id": project}),
        await task(partner_id=partner),
        await gate.execute(TASK, "write", [id_], values={"stage_id": mailing}),
    ]
    odoo.call("project.project", "write", [project], {"partner_id": partner})
    for plan in (*waiting, await task()):
        assert (plan.state, plan.why) == ("pending", "a message reaches a customer")


async def test_a_total_that_an_earlier_step_changes_is_not_previewed_as_the_old_one(odoo, books, partner):
    id_ = made(await books.create_draft(MOVE, bill(partner, "A")))
    (line,) = stored(odoo, MOVE, id_, "invoice_line_ids")
    values = {"invoice_line_ids": [{"id": line, "price_unit": 9000, "tax_ids": []}]}
    plan = await books.batch([acting("write", id_, values=values), acting("action_post", id_)])
    posting = plan.preview.partition("2. Post")[2]
    assert "BEFORE the earlier steps" in posting
    assert "NOT KNOWN yet" in posting
    write = acting("write", id_, values=values, expected_total=9000)
    plan = await books.batch([write, acting("action_post", id_)])
    assert "comes to 9000.00 USD" in plan.preview
    made(await books.approve(plan.id, by="test"))


@pytest.mark.on("19-json2")
async def test_a_bill_that_cannot_be_posted_stops_its_batch_before_the_draft_is_made(odoo, books, partner):
    for values, total, words in (
        (bill(partner, "A", {"name": "x", "price_unit": -10}), None, "credit note"),
        (bill(partner, "B") | {"invoice_line_ids": []}, None, "invoice_line_ids"),
        (bill(partner, "C"), 0, "not the expected 0.00"),
        (bill(partner, "D", move_type="Journal Entry"), None, "needs move_type"),
    ):
        steps = [creating(MOVE, values), acting("action_post", "$1", expected_total=total)]
        assert words in await refusal(books.batch(steps), Code.INVALID_INPUT)
    assert not odoo.rows(MOVE, [("partner_id", "=", partner)], ["id"])


async def test_a_bills_new_currency_or_vendor_reaches_its_lines_or_is_refused(odoo, world, books, partner):
    id_ = made(await books.create_draft(MOVE, bill(partner, unique())))
    for name, value in (("currency_id", "EUR"), ("partner_id", world.customer)):
        change = books.execute(MOVE, "write", [id_], values={name: value})
        if odoo.version == 14:
            assert "new draft" in await refusal(change, Code.INVALID_INPUT)
        else:
            assert ("nothing is converted" in str(await change)) is (name == "currency_id")
        assert {link[0] for link in booked(odoo, id_, name)} == {stored(odoo, MOVE, id_, name)}


async def test_a_bill_falls_due_by_the_terms_and_date_that_it_was_changed_to(odoo, books, partner):
    id_ = made(await books.create_draft(MOVE, bill(partner, "A", invoice_date="2026-03-01")))
    for values, due in (
        ({"invoice_payment_term_id": "30 Days"}, "2026-03-31"),
        ({"invoice_date": "2026-04-01"}, "2026-05-01"),
    ):
        made(await books.execute(MOVE, "write", [id_], values=values))
        assert set(booked(odoo, id_, "date_maturity")) - {False} == {due}


async def test_an_order_keeps_neither_an_old_customers_address_nor_an_old_products_price(
    odoo, world, writer, partner
):
    gate = await writer("sales", "seller")
    id_ = made(await gate.create_draft(ORDER, order(world, {"product_id": world.plain})))
    (line,) = stored(odoo, ORDER, id_, "order_line")
    values = {"partner_id": partner, "order_line": [{"id": line, "product_id": world.taxed}]}
    if odoo.version == 14:
        for name, words in (("partner_id", "partner_shipping_id"), ("order_line", "Remove the line")):
            half = gate.execute(ORDER, "write", [id_], values={name: values[name]})
            assert words in await refusal(half, Code.INVALID_INPUT)
        values = dict.fromkeys(("partner_id", "partner_invoice_id", "partner_shipping_id"), partner)
        values["order_line"] = [[2, line], {"product_id": world.taxed}]
    made(await gate.execute(ORDER, "write", [id_], values=values))
    assert stored(odoo, ORDER, id_, "partner_shipping_id") == partner
    assert stored(odoo, ORDER, id_, "amount_untaxed") == pytest.approx(10.07)


@pytest.mark.on("14")  # Odoo 19 refuses this write
async def test_an_order_that_is_handed_to_a_colleague_is_done_though_out_of_sight(odoo, world, writer):
    gate = await writer("sales", "seller")
    id_ = made(await gate.create_draft(ORDER, order(world)))

    def hand_over():
        return gate.execute(ORDER, "write", [id_], values={"user_id": odoo.uid("admin")})

    first = await hand_over()
    assert (first.state, (await hand_over()).id) == ("done", first.id)
    assert "can no longer read" in str(first)
    odoo.call(ORDER, "write", [id_], {"user_id": odoo.uid("seller")})
    assert (await hand_over()).id != first.id


async def test_a_record_that_moves_to_another_company_is_read_back_there(odoo, world, gate):
    name = unique()
    id_ = make(odoo, "product.product", name=name, type="service", company_id=world.us)
    plan = await gate.execute("product.product", "write", [id_], values={"company_id": world.eu})
    assert made(plan) == id_
    assert "no longer" not in str(plan)


@pytest.mark.on("19-json2")
async def test_a_preview_promises_no_undo_to_a_user_who_may_not_delete(world, writer):
    for user, undoable in (("seller", False), ("admin", True)):
        plan = await (await writer("sales", user)).create_draft(ORDER, order(world))
        assert ("can be undone" in plan.preview) is undoable


@pytest.mark.on("19-json2")
async def test_text_gains_no_decimal_point_and_loses_nothing_unsaid(odoo, books, partner):
    assert stored(odoo, MOVE, made(await books.create_draft(MOVE, bill(partner, 1001.0))), "ref") == "1001"
    assert "ref: invisible characters" in str(await books.create_draft(MOVE, bill(partner, "A\u200cB")))
