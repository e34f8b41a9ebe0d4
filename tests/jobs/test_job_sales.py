import time

import pytest
from jobs_staff import act, approved, at_once, customer, made, make, read, step, unique
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2", "14")
ORDER = "sale.order"


@pytest.fixture
async def gate(working_as):
    return await working_as("sales")


async def quotation(gate, odoo, partner):
    priced = {"type": "service", "invoice_policy": "order", "list_price": 100, "taxes_id": []}
    make(odoo, "product.product", name=(name := unique("Advice")), **priced)
    line = {"product_id": name, "product_uom_qty": 2}
    return made(await at_once(gate.create_draft(ORDER, {"partner_id": partner, "order_line": [line]})))


def followed_order(odoo):
    partner = customer(odoo)
    order = make(odoo, ORDER, partner_id=partner, user_id=odoo.uid("sales"))
    odoo.call(ORDER, "message_subscribe", [order], partner_ids=[partner])
    return order, partner


def mails_to(odoo, partner):
    address = read(odoo, "res.partner", partner, "email")
    return [mail for mail in odoo.sandbox.mails() if address in mail["To"]]


async def test_a_new_customer_is_quoted_and_the_order_confirmed_and_invoiced(gate, odoo):
    contact = {"name": unique("Marlow Kilns"), "country_id": "US"}
    partner = made(await approved(gate, gate.execute("res.partner", "create", values=contact)))
    order = await quotation(gate, odoo, partner)
    steps = [step(ORDER, "action_confirm", order), step(ORDER, "create_invoices", order)]
    invoice = made(await approved(gate, gate.batch(steps)), 2)
    assert read(odoo, ORDER, order, "state", "invoice_ids") == ("sale", [invoice])
    assert read(odoo, "account.move", invoice, "state", "amount_total") == ("draft", 200)


async def test_confirmed_orders_are_cancelled_together(gate, odoo):
    orders = [await quotation(gate, odoo, customer(odoo)) for _ in range(2)]
    await approved(
        gate, gate.batch([step(ORDER, "action_confirm", *orders), step(ORDER, "action_cancel", *orders)])
    )
    assert [read(odoo, ORDER, order, "state") for order in orders] == ["cancel", "cancel"]


async def test_an_order_with_a_draft_invoice_is_cancelled_with_it(working_as, odoo):
    order = await quotation(sales := await working_as("sales"), odoo, customer(odoo))
    steps = [step(ORDER, "action_confirm", order), step(ORDER, "create_invoices", order)]
    invoice = made(await approved(sales, sales.batch(steps)), 2)
    await act(await working_as("approval-manager"), ORDER, "action_cancel", order)
    assert read(odoo, ORDER, order, "state") == read(odoo, "account.move", invoice, "state") == "cancel"


async def test_an_order_with_nothing_to_invoice_is_refused_before_anyone_is_asked(gate, odoo):
    order, _ = followed_order(odoo)
    odoo.call(ORDER, "write", [order], {"state": "sale"})
    said = await refusal(gate.execute(ORDER, "create_invoices", [order]), "INVALID_INPUT")
    assert "nothing to invoice" in said


async def test_leads_are_won_and_lost(gate, odoo):
    values = [{"name": unique("Kiln"), "type": "opportunity", "expected_revenue": 900} for _ in range(2)]
    won, lost = [made(await at_once(gate.execute("crm.lead", "create", values=each))) for each in values]
    await act(gate, "crm.lead", "action_set_won", won)
    await act(gate, "crm.lead", "action_set_lost", lost, lost_reason_id="Too expensive")
    assert read(odoo, "crm.stage", read(odoo, "crm.lead", won, "stage_id"), "is_won")
    reason = "lost_reason" if odoo.version == 14 else "lost_reason_id"
    assert read(odoo, "crm.lead", lost, "active", reason) == (
        False,
        odoo.id_of("crm.lost.reason", "Too expensive"),
    )


async def test_a_lead_that_is_merely_certain_can_still_be_won(gate, odoo):
    lead = make(odoo, "crm.lead", name=unique("Kiln"), type="opportunity", probability=100)
    await act(gate, "crm.lead", "action_set_won", lead)
    assert read(odoo, "crm.stage", read(odoo, "crm.lead", lead, "stage_id"), "is_won")


async def test_a_contact_is_archived_and_brought_back(gate, odoo):
    partner = customer(odoo)
    await act(gate, "res.partner", "action_archive", partner)
    assert read(odoo, "res.partner", partner, "active") is False
    await act(gate, "res.partner", "action_unarchive", partner)
    assert read(odoo, "res.partner", partner, "active") is True


async def test_a_note_stays_its_text_and_only_an_approved_message_reaches_the_customer(gate, odoo):
    order, partner = followed_order(odoo)
    body = "Please write to <a@example.com>"
    await at_once(gate.execute(ORDER, "message_post", [order], kwargs={"body": body}))
    comments = [("model", "=", ORDER), ("res_id", "=", order), ("message_type", "=", "comment")]
    (note,) = odoo.rows("mail.message", comments, ["body", "subtype_id", "notified_partner_ids"])
    assert note["body"] == "<p>Please write to &lt;a@example.com&gt;</p>"
    assert (note["subtype_id"][1], note["notified_partner_ids"]) == ("Note", [])

    plan = await act(gate, ORDER, "message_post", order, body="Your kiln is ready", to_customer=True)
    assert "E-MAILED" in plan.preview
    assert "internal" not in plan.preview
    # Odoo 19 names every recipient in each follower's copy.
    texts = [mail.get_body(("plain",)).get_content() for mail in delivered(odoo, partner)]
    assert {"Your kiln is ready" in text for text in texts} == {True}


def delivered(odoo, partner):
    """Odoo sends after it has committed."""
    deadline = time.monotonic() + 30
    while not (mails := mails_to(odoo, partner)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return mails


async def test_a_message_to_a_customer_who_has_no_address_is_refused(gate, odoo):
    order = make(odoo, ORDER, partner_id=make(odoo, "res.partner", name=unique("Offline")))
    message = gate.execute(ORDER, "message_post", [order], kwargs={"body": "Hello", "to_customer": True})
    assert "no e-mail address" in await refusal(message, "INVALID_INPUT")


async def test_an_activity_is_scheduled_and_completed(gate, odoo):
    order, partner = followed_order(odoo)
    kwargs = {"summary": "Call back", "date_deadline": "2030-05-06", "note": "About <delivery>"}
    await at_once(gate.execute(ORDER, "activity_schedule", [order], kwargs=kwargs))
    (activity,) = read(odoo, ORDER, order, "activity_ids")
    stored = read(odoo, "mail.activity", activity, "summary", "date_deadline", "user_id")
    assert stored == ("Call back", "2030-05-06", odoo.uid("sales"))
    await at_once(
        gate.execute(ORDER, "activity_feedback", [order], kwargs={"feedback": "Ask <b@example.com>"})
    )
    assert odoo.rows(ORDER, [("id", "=", order)], ["activity_ids"])[0]["activity_ids"] == []
    last = odoo.rows("mail.message", [("model", "=", ORDER), ("res_id", "=", order)], ["body"])[-1]
    assert "Ask &lt;b@example.com&gt;" in last["body"]
    assert not mails_to(odoo, partner)


async def test_an_activity_is_never_given_to_a_customers_portal_user(gate, odoo):
    order, _ = followed_order(odoo)
    kwargs = {"summary": "Internal remark", "user_id": odoo.id_of("res.users", "portal", "login")}
    await refusal(gate.execute(ORDER, "activity_schedule", [order], kwargs=kwargs), "INVALID_INPUT")
    assert read(odoo, ORDER, order, "activity_ids") == []


@pytest.mark.parametrize("kwargs", [{"body": "x", "partner_ids": [3]}, {"body": " \u200b"}, {}])
async def test_a_note_takes_a_body_and_nothing_of_odoos_own(gate, odoo, kwargs):
    order, _ = followed_order(odoo)
    said = await refusal(gate.execute(ORDER, "message_post", [order], kwargs=kwargs), "INVALID_INPUT")
    assert "body" in said
