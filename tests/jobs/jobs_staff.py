"""One non-administrator per preset, with that job's Odoo groups, and what the tests of jobs share."""

import secrets

GROUPS = {
    "sales": "sales_team.group_sale_salesman_all_leads base.group_partner_manager",
    "bookkeeper": "account.group_account_user base.group_partner_manager",
    "warehouse-operator": "stock.group_stock_user",
    "hr-operator": "hr_holidays.group_hr_holidays_user hr_expense.group_hr_expense_user",
    "project-manager": "project.group_project_manager",
    # Odoo 19 reads analytic lines and journal entries when it renames an order for its backorder.
    "production-operator": "mrp.group_mrp_user account.group_account_invoice",
    "approval-manager": "hr_holidays.group_hr_holidays_responsible hr_expense.group_hr_expense_team_approver "
    "purchase.group_purchase_manager sales_team.group_sale_manager account.group_account_invoice",
}
HIRE = """
import json, odoo.release
main, users, keys = env.ref("base.main_company"), env["res.users"].with_context(no_reset_password=True), {}
for job, groups in %r.items():
    login = "job-" + job
    ids = [env.ref(group).id for group in ["base.group_user", *groups.split()]]
    user = users.search([("login", "=", login)]) or users.create({
        "login": login, "name": "Job " + job, "email": login + "@staff.example", "tz": "UTC",
        "company_id": main.id, "company_ids": [(6, 0, main.ids)],
    })
    user.write({"group_ids" if "group_ids" in users._fields else "groups_id": [(6, 0, ids)]})
    no_expiry = [None] if odoo.release.version_info[0] >= 18 else []
    keys[job] = env["res.users.apikeys"].with_user(user).sudo()._generate(None, "jobs", *no_expiry)
print(json.dumps(keys))
"""
MAIN = 1  # the company that all of them work in


def unique(name):
    return f"{name} {secrets.token_hex(3)}"


def make(odoo, model, **values):
    return odoo.call(model, "create", values)


def read(odoo, model, id_, *fields):
    """The values in the order asked for, a relation as its id."""
    (row,) = odoo.rows(model, [("id", "=", id_)], fields, active_test=False)
    values = [row[name][0] if _is_link(row[name]) else row[name] for name in fields]
    return values[0] if len(values) == 1 else tuple(values)


def _is_link(value):
    return isinstance(value, list) and [type(part) for part in value] == [int, str]


def customer(odoo, **values):
    name = unique("Quillon Works")
    return make(odoo, "res.partner", name=name, email=f"{name[-6:]}@customer.example", **values)


def goods(odoo, on_hand=0, **values):
    storable = {"is_storable": True} if odoo.has("product.product", "is_storable") else {"type": "product"}
    product = make(odoo, "product.product", name=unique("Job crate"), list_price=10, **storable, **values)
    if on_hand:
        counted = "inventory_quantity" if odoo.version == 14 else "inventory_quantity_auto_apply"
        quant = {"product_id": product, "location_id": shelf(odoo), counted: on_hand}
        odoo.call("stock.quant", "create", quant, context={"inventory_mode": True})
    return product


def shelf(odoo):
    return odoo.rows("stock.warehouse", [("company_id", "=", MAIN)], ["lot_stock_id"])[0]["lot_stock_id"][0]


def on_hand(odoo, product):
    here = [("product_id", "=", product), ("location_id.usage", "=", "internal")]
    return sum(quant["quantity"] for quant in odoo.rows("stock.quant", here, ["quantity"]))


def step(model, method, *ids, **parts):
    return {"model": model, "method": method, "ids": list(ids), **parts}


async def at_once(request):
    plan = await request
    assert plan.state == "done", str(plan)
    return plan


async def approved(gate, request):
    """The outcome of a request that has to wait for a person."""
    plan = await request
    assert plan.state == "pending", str(plan)
    return await at_once(gate.approve(plan.id, by="a test"))


async def act(gate, model, method, id_, **kwargs):
    return await approved(gate, gate.execute(model, method, [id_], kwargs=kwargs))


def made(plan, number=1):
    (record,) = plan.records[number - 1]
    return record
