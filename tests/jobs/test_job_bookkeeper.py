import pytest
from jobs_staff import MAIN, act, approved, at_once, customer, made, make, read, step, unique
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2", "14")
MOVE, PAY = "account.move", "action_register_payment"


@pytest.fixture
async def gate(working_as):
    return await working_as("bookkeeper")


def bill(odoo, **values):
    line = {"name": "Paper", "quantity": 1, "price_unit": 100, "tax_ids": []}
    return {
        "move_type": "in_invoice",
        "partner_id": customer(odoo),
        "ref": unique("INV"),
        "invoice_date": "2026-03-02",
        "invoice_line_ids": [line],
        **values,
    }


async def posted(gate, odoo, **values):
    steps = [step(MOVE, "create", values=bill(odoo, **values)), step(MOVE, "action_post", "$1")]
    return made(await approved(gate, gate.batch(steps)))


def payments(odoo, move):
    mine = [("partner_id", "=", read(odoo, MOVE, move, "partner_id"))]
    rows = odoo.rows("account.payment", mine, ["amount", "currency_id", "payment_type"])
    return [(row["amount"], row["currency_id"][1], row["payment_type"]) for row in rows]


async def test_a_bill_its_receipt_posting_and_payment_take_one_approval(gate, odoo, workspace):
    (workspace / "receipt.pdf").write_bytes(b"%PDF-1.4 a receipt")
    taxes = [("type_tax_use", "=", "purchase"), ("amount", "=", 15), ("company_id", "=", MAIN)]
    tax = odoo.rows("account.tax", taxes, ["name"])[0]["name"]
    lines = [
        {"name": "Paper", "quantity": 2, "price_unit": 40, "tax_ids": [tax]},
        {"product_id": "Workshop Day", "quantity": 1, "price_unit": 8, "tax_ids": []},
    ]
    plan = await approved(
        gate,
        gate.batch(
            [
                step(MOVE, "create", values=bill(odoo, invoice_line_ids=lines), expected_total=100),
                step(MOVE, "attach", "$1", kwargs={"filename": "receipt.pdf"}),
                step(MOVE, "action_post", "$1"),
                step(MOVE, PAY, "$1"),
            ]
        ),
    )
    assert "Pays 100.00 USD" in plan.preview
    assert read(odoo, MOVE, made(plan), "state", "amount_total", "amount_residual") == ("posted", 100, 0)
    main = read(odoo, MOVE, made(plan), "message_main_attachment_id")
    assert read(odoo, "ir.attachment", main, "name") == "receipt.pdf"
    assert payments(odoo, made(plan)) == [(100, "USD", "outbound")]


async def test_a_bill_is_paid_in_parts_and_never_beyond_what_is_open(gate, odoo):
    move = await posted(gate, odoo)
    first = await act(gate, MOVE, PAY, move, amount=30, journal_id="Bank", communication="first part")
    retried = await gate.execute(
        MOVE, PAY, [move], kwargs={"amount": 30, "journal_id": "Bank", "communication": "first part"}
    )
    assert (retried.id, retried.state) == (first.id, "done")
    above = gate.execute(MOVE, PAY, [move], kwargs={"amount": 70.01})
    assert "70.00 USD that is open" in await refusal(above, "INVALID_INPUT")
    await act(gate, MOVE, PAY, move)
    more = gate.execute(MOVE, PAY, [move], kwargs={"amount": 1})
    assert "nothing left to pay" in await refusal(more, "INVALID_INPUT")
    assert payments(odoo, move) == [(30, "USD", "outbound"), (70, "USD", "outbound")]
    assert read(odoo, MOVE, move, "amount_residual") == 0


async def test_a_foreign_bill_is_paid_in_its_own_currency(gate, odoo):
    move = await posted(gate, odoo, currency_id="EUR")
    plan = await act(gate, MOVE, PAY, move, amount=40)
    assert "Pays 40.00 EUR" in plan.preview
    assert payments(odoo, move) == [(40, "EUR", "outbound")]
    assert read(odoo, MOVE, move, "amount_residual") == 60


async def test_a_bill_with_instalments_is_paid_only_the_amount_given(gate, odoo):
    move = await posted(gate, odoo, invoice_payment_term_id="30% Now, Balance 60 Days")
    due = odoo.rows("account.move.line", [("move_id", "=", move), ("credit", ">", 0)], ["credit"])
    assert sorted(line["credit"] for line in due) == [30, 70]
    await act(gate, MOVE, PAY, move, amount=45)
    assert payments(odoo, move) == [(45, "USD", "outbound")]
    assert read(odoo, MOVE, move, "amount_residual") == 55


async def test_a_vendors_credit_note_is_paid_inwards(gate, odoo):
    move = await posted(gate, odoo, move_type="in_refund")
    await act(gate, MOVE, PAY, move)
    assert payments(odoo, move) == [(100, "USD", "inbound")]
    assert read(odoo, MOVE, move, "amount_residual") == 0


@pytest.mark.on("19-json2")
@pytest.mark.parametrize(
    ("kwargs", "said"),
    [
        ({"amout": 5}, "amount"),
        ({"payment_difference_handling": "reconcile"}, "has no kwarg"),
        ({"amount": 0}, "above 0"),
        ({"amount": 1.005}, "decimals"),
        ({"journal_id": "Miscellaneous Operations"}, "bank or cash"),
    ],
)
async def test_a_payment_with_wrong_kwargs_is_refused(gate, odoo, kwargs, said):
    unpaid = [("state", "=", "posted"), ("payment_state", "=", "not_paid"), ("move_type", "=", "in_invoice")]
    move = odoo.rows(MOVE, [*unpaid, ("company_id", "=", MAIN)], ["id"])[0]["id"]
    assert said in await refusal(gate.execute(MOVE, PAY, [move], kwargs=kwargs), "INVALID_INPUT")


@pytest.mark.on("19-json2")
async def test_blank_options_of_a_payment_take_their_defaults(gate, odoo):
    move = await posted(gate, odoo)
    await act(gate, MOVE, PAY, move, payment_date="", journal_id="", communication="")
    assert payments(odoo, move) == [(100, "USD", "outbound")]


def order(odoo, model, quantity):
    policies = {"invoice_policy": "order", "purchase_method": "purchase"}
    untaxed = {"taxes_id": [], "supplier_taxes_id": []}
    product = make(odoo, "product.product", name=unique("Advice"), type="service", **policies, **untaxed)
    line = {"product_id": product, quantity: 3, "price_unit": 20}
    return make(odoo, model, partner_id=customer(odoo), order_line=[(0, 0, line)])


async def test_a_sales_order_is_invoiced_posted_and_paid_in_one_batch(odoo, connect):
    sale = order(odoo, "sale.order", "product_uom_qty")
    odoo.call("sale.order", "action_confirm", [sale])
    # Odoo keeps this wizard to those who have a Sales group, as the approving manager has.
    gate = await connect("approval-manager", policy="bookkeeper", allow_write=True)
    steps = [
        step("sale.order", "create_invoices", sale),
        step(MOVE, "action_post", "$1"),
        step(MOVE, PAY, "$1"),
    ]
    invoice = made(await approved(gate, gate.batch(steps)))
    assert read(odoo, "sale.order", sale, "invoice_ids") == [invoice]
    assert read(odoo, MOVE, invoice, "state", "amount_total", "amount_residual") == ("posted", 60, 0)
    assert payments(odoo, invoice) == [(60, "USD", "inbound")]


async def test_invoicing_without_a_sales_group_is_refused_before_a_plan_is_made(gate, odoo):
    sale = order(odoo, "sale.order", "product_uom_qty")
    odoo.call("sale.order", "action_confirm", [sale])
    said = await refusal(gate.execute("sale.order", "create_invoices", [sale]), "PERMISSION_DENIED")
    assert "plan" not in said


async def test_a_purchase_is_billed_dated_and_posted_in_one_batch(gate, odoo):
    purchase = order(odoo, "purchase.order", "product_qty")
    odoo.call("purchase.order", "button_confirm", [purchase])
    steps = [
        step("purchase.order", "action_create_invoice", purchase),
        step(MOVE, "write", "$1", values={"invoice_date": "2026-03-02", "ref": unique("INV")}),
        step(MOVE, "action_post", "$1"),
    ]
    undated = gate.batch([steps[0], steps[2]])
    assert "without invoice_date" in await refusal(undated, "INVALID_INPUT")
    move = made(await approved(gate, gate.batch(steps)))
    assert read(odoo, MOVE, move, "move_type", "state", "amount_total") == ("in_invoice", "posted", 60)


async def test_the_bill_of_a_foreign_purchase_is_previewed_in_that_currency(gate, odoo):
    purchase = order(odoo, "purchase.order", "product_qty")
    odoo.call("purchase.order", "write", [purchase], {"currency_id": odoo.id_of("res.currency", "EUR")})
    odoo.call("purchase.order", "button_confirm", [purchase])
    steps = [
        step("purchase.order", "action_create_invoice", purchase),
        step(MOVE, "write", "$1", values={"invoice_date": "2026-03-02"}),
        step(MOVE, "action_post", "$1"),
        step(MOVE, PAY, "$1", kwargs={"amount": 10}),
    ]
    assert "Pays 10.00 EUR" in (await gate.batch(steps)).preview


async def test_a_draft_is_made_at_once_and_deleted_with_approval(gate, odoo):
    move = made(await at_once(gate.create_draft(MOVE, bill(odoo))))
    await act(gate, MOVE, "unlink", move)
    assert not odoo.rows(MOVE, [("id", "=", move)], ["id"])
