"""The totals in a preview are those that Odoo then stores, and lines cost no request each."""

import re
from decimal import Decimal
from itertools import takewhile

import pytest
from edits.world import WIDE, bill, creating, made, make, order, stored, unique
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2", "14")


async def agreed_total(odoo, gate, model, values):
    plan = await gate.create_draft(model, values)
    id_ = made(plan)
    shown = re.search(r"Untaxed (\S+) (\w+); tax .*; total (\S+) ", plan.preview)
    assert shown, plan.preview
    untaxed, total = (Decimal(str(stored(odoo, model, id_, n))) for n in ("amount_untaxed", "amount_total"))
    currency = stored(odoo, "res.currency", stored(odoo, model, id_, "currency_id"), "name")
    assert (Decimal(shown[1]), shown[2], Decimal(shown[3])) == (round(untaxed, 2), currency, round(total, 2))
    assert "Odoo stored" not in str(plan)
    return float(round(total, 2))


def mixed(world, quantity):
    return [
        {"product_id": world.plain, quantity: 3},
        *({"product_id": world.taxed} for _ in range(7)),
        {"product_id": world.taxed, quantity: 2.5, "discount": 12.5},
        {"product_id": world.gross, quantity: 3, "discount": 10},
        {"product_id": world.gross, "price_unit": 45},
    ]


@pytest.mark.parametrize("currency", ["USD", "EUR", "JPY"])
async def test_a_quotation_stores_its_previewed_totals(odoo, world, gate, currency):
    values = order(world, *mixed(world, "product_uom_qty"), pricelist_id=f"Sandbox {currency}")
    total = await agreed_total(odoo, gate, "sale.order", values)
    assert total > {"USD": 500, "EUR": 400, "JPY": 70000}[currency]


@pytest.mark.parametrize(
    ("kind", "currency"), [("in_invoice", "USD"), ("out_invoice", "JPY"), ("in_refund", "EUR")]
)
async def test_an_invoice_stores_its_previewed_totals(odoo, world, books, kind, currency):
    lines = [*mixed(world, "quantity"), {"name": "Freight", "price_unit": 7, "tax_ids": [world.tax_name]}]
    values = bill(world.customer, unique(), *lines, move_type=kind, currency_id=currency)
    total = await agreed_total(odoo, books, "account.move", values)
    assert total > {"USD": 250, "EUR": 200, "JPY": 70000}[currency]


async def test_a_purchase_takes_the_vendors_price_for_its_quantity(odoo, world, gate, partner):
    template = stored(odoo, "product.product", world.taxed, "product_tmpl_id")
    vendor = {"name" if odoo.version == 14 else "partner_id": partner, "product_tmpl_id": template}
    for least, price in ((1, 8), (10, 6)):
        make(odoo, "product.supplierinfo", **vendor, min_qty=least, price=price)
    lines = [{"product_id": world.taxed, "product_qty": quantity} for quantity in (5, 20)]
    values = {"partner_id": partner, "order_line": lines}
    assert await agreed_total(odoo, gate, "purchase.order", values) == 184  # (5 * 8 + 20 * 6) * 1.15


async def test_a_quotation_takes_the_pricelists_price_for_each_quantity(odoo, world, gate):
    cheaper = {
        "applied_on": "0_product_variant",
        "product_id": world.plain,
        "min_quantity": 10,
        "fixed_price": 20,
    }
    pricelist = make(odoo, "product.pricelist", name=unique(), sequence=99, item_ids=[(0, 0, cheaper)])
    lines = [{"product_id": world.plain, "product_uom_qty": quantity} for quantity in (1, 9, 10, 11)]
    assert await agreed_total(odoo, gate, "sale.order", order(world, *lines, pricelist_id=pricelist)) == 753.3


async def test_an_invoice_for_an_earlier_steps_contact_is_priced_too(odoo, world, gate):
    invoice = bill("$1", unique(), {"product_id": world.taxed, "quantity": 100}, move_type="out_invoice")
    plan = await gate.batch([creating("res.partner", {"name": unique()}), creating("account.move", invoice)])
    assert stored(odoo, "account.move", plan.records[1][0], "amount_total") == pytest.approx(1158.05)


async def test_a_line_that_is_added_later_is_priced_too(odoo, world, books):
    id_ = made(
        await books.create_draft("account.move", bill(world.customer, unique(), move_type="out_invoice"))
    )
    (first,) = stored(odoo, "account.move", id_, "invoice_line_ids")
    lines = [{"id": first, "price_unit": 20, "tax_ids": []}, {"product_id": world.taxed, "quantity": 100}]
    plan = await books.execute("account.move", "write", [id_], values={"invoice_line_ids": lines})
    assert "Odoo " not in str(plan)
    assert stored(odoo, "account.move", id_, "amount_total") == pytest.approx(1178.05)


async def test_200_lines_cost_few_requests(odoo, world, connect, proxy):
    gate = await connect(policy=WIDE, url=proxy.url, allow_write=True, timeout=120)
    await gate.create_draft("sale.order", order(world, {"product_id": world.plain}))
    # Up to Odoo 16 a product is priced in its form, so there each further product is a request.
    products = odoo.call("product.product", "search", [("sale_ok", "=", True), ("company_id", "=", False)])
    products = products[: 5 if odoo.version <= 16 else 40]
    products.append(stored(odoo, "product.product", world.taxed, "name"))
    lines = [{"product_id": products[n % len(products)], "product_uom_qty": n + 1} for n in range(200)]
    proxy.requests.clear()
    id_ = made(await gate.create_draft("sale.order", order(world, *lines)))
    assert len(proxy.requests) < (60 if odoo.version <= 16 else 30)
    assert len(stored(odoo, "sale.order", id_, "order_line")) == 200


async def test_the_steps_of_a_batch_share_their_look_ups(world, connect, proxy):
    gate = await connect(policy=WIDE, url=proxy.url, allow_write=True)

    async def customer_reads(steps):
        proxy.requests.clear()
        plan = await gate.batch([creating("sale.order", order(world)) for _ in range(steps)])
        assert plan.state == "done"
        before = takewhile(lambda request: request.method != "create", proxy.requests)
        return sum(request.model == "res.partner" for request in before)

    await customer_reads(1)
    assert await customer_reads(5) == await customer_reads(1) > 0


@pytest.mark.on("19-json2")
async def test_120_products_by_name_code_and_label_cost_few_requests(odoo, world, connect, proxy):
    word = unique()
    rows = [{"name": f"{word} part {n}", "default_code": f"{word}-{n}"} for n in range(120)]
    *products, twin = odoo.call("product.product", "create", [*rows, {"name": rows[0]["name"]}])
    forms = ["{name}", "{default_code}", "[{default_code}] {name}", "[{default_code}] {name} #{id}"]
    lines = [{"product_id": forms[n % 4].format(**rows[n], id=products[n]).upper()} for n in range(120)]
    gate = await connect(policy=WIDE, url=proxy.url, allow_write=True, timeout=120)
    assert "fits several" in await refusal(
        gate.create_draft("sale.order", order(world, *lines)), "INVALID_INPUT"
    )
    odoo.call("product.product", "action_archive", [twin])
    proxy.requests.clear()
    id_ = made(await gate.create_draft("sale.order", order(world, *lines)))
    assert len([request for request in proxy.requests if request.method != "onchange"]) < 45
    kept = odoo.rows("sale.order.line", [("order_id", "=", id_)], ["product_id"])
    odoo.call("sale.order", "unlink", [id_])
    odoo.call("product.product", "unlink", [*products, twin])
    assert [line["product_id"][0] for line in kept] == products
