"""Records of these tests' own, and a policy that grants what they change."""

from types import SimpleNamespace
from uuid import uuid4

QUIET = {"tracking_disable": True, "no_reset_password": True}
WIDE = """
extends = "bookkeeper"
[models."sale.order"]
create = "auto"
write = "drafts"
writable = ["partner_id", "order_line", "pricelist_id", "client_order_ref", "note", "tag_ids", "company_id",
            "commitment_date", "validity_date", "amount_total", "state", "create_date"]
actions = { action_confirm = "auto" }
[models."purchase.order"]
create = "auto"
writable = ["partner_id", "order_line", "currency_id"]
[models."purchase.order.line"]
writable = ["product_id", "product_qty", "price_unit"]
[models."res.partner"]
create = "auto"
write = "auto"
delete = "auto"
writable = ["name", "email", "comment", "color", "is_company", "parent_id", "category_id", "child_ids",
            "country_id", "street", "website"]
[models."product.product"]
create = "auto"
write = "auto"
writable = ["name", "standard_price", "company_id", "barcode"]
[models."crm.lead"]
create = "auto"
write = "auto"
writable = ["name", "partner_id", "email_from", "phone"]
"""


def unique(stem="Edit"):
    return f"{stem} {uuid4().hex[:8]}"


def make(odoo, model, **values):
    return odoo.call(model, "create", values, context=QUIET)


def stored(odoo, model, id_, name, **context):
    value = odoo.call(model, "read", [id_], [name], context=context)[0][name]
    return value[0] if isinstance(value, list) and value and isinstance(value[-1], str) else value


def made(plan):
    assert plan.state == "done", str(plan)
    return plan.records[0][0]


def plant(odoo):
    """New each time, so that a sandbox that was kept holds no twin of them."""
    us = stored(odoo, "res.users", odoo.uid("admin"), "company_id")
    eu = odoo.id_of("res.company", "Lindenquell Handel GmbH")

    def tax(name, use, amount, included=False):
        overrides = odoo.has("account.tax", "price_include_override")
        inclusive = {"price_include_override": "tax_included"} if overrides else {"price_include": True}
        values = {"name": name, "type_tax_use": use, "amount": amount, "company_id": us}
        return make(odoo, "account.tax", **values, **(inclusive if included else {}))

    def product(price, taxes):
        sales, purchases = ([(6, 0, ids)] for ids in taxes)
        values = {"name": unique(), "type": "service", "list_price": price, "standard_price": price / 2}
        return make(odoo, "product.product", **values, taxes_id=sales, supplier_taxes_id=purchases)

    tax_name, gross_name = unique("Net"), unique("Gross")
    net = [[tax(tax_name, use, 15)] for use in ("sale", "purchase")]
    gross = [[tax(gross_name, use, 19, included=True)] for use in ("sale", "purchase")]
    name = unique("Customer")
    return SimpleNamespace(
        us=us,
        eu=eu,
        tax_name=tax_name,
        gross_name=gross_name,
        purchase_tax=net[1][0],
        plain=product(33.33, ([], [])),
        taxed=product(10.07, net),
        gross=product(99.99, gross),
        customer=make(odoo, "res.partner", name=name, is_company=True),
        customer_name=name,
    )


def order(world, *lines, **more):
    return {"partner_id": world.customer, "client_order_ref": unique(), "order_line": list(lines), **more}


def bill(vendor, ref, *lines, **more):
    lines = list(lines) or [{"name": unique(), "price_unit": 10}]
    values = {"move_type": "in_invoice", "partner_id": vendor, "ref": ref, "invoice_date": "today"}
    return {**values, "invoice_line_ids": lines, **more}


def creating(model, values, **more):
    return {"model": model, "method": "create", "values": values, **more}
