"""Runs inside Odoo. Adds, once, the records and users that these tests need, and prints the users' keys."""

import json
from datetime import date, timedelta

env = globals()["env"]["base"].with_context(no_reset_password=True, tracking_disable=True).env
MAJOR = globals()["odoo"].release.version_info[0]
US = env.ref("base.main_company")
EU = env["res.company"].search([("name", "=", "Lindenquell Handel GmbH")])
SERVICE = env["product.product"].search([("name", "=", "Workshop Day")], limit=1)
USERS = {  # default company, time zone, language, groups
    "figures_dollar": (US, "Pacific/Auckland", "en_US", "sales_team.group_sale_salesman_all_leads"),
    "figures_euro": (EU, "America/Santiago", "de_DE", "sales_team.group_sale_salesman_all_leads"),
    "figures_stock": (US, "UTC", "en_US", "stock.group_stock_user"),
    "figures_project": (US, "Pacific/Auckland", "en_US", "project.group_project_user"),
}
ANALYST = "purchase.group_purchase_user account.group_account_manager"
MOMENTS = (  # in UTC, on both sides of Auckland's midnights and clock changes
    "2026-03-31 10:59:59", "2026-03-31 11:00:00", "2026-04-04 11:00:00", "2026-04-05 11:59:59",
    "2026-04-05 12:00:00", "2026-07-27 11:59:59", "2026-07-27 12:00:00", "2026-07-28 11:59:59",
    "2026-07-28 12:00:00", "2026-09-06 04:00:00", "2026-09-26 12:00:00", "2026-09-27 10:59:59",
    "2026-09-27 11:00:00", "2040-07-01 00:00:00",
)  # fmt: skip


def ago(days):
    return date.today() - timedelta(days)  # noqa: DTZ011 (Odoo's process runs in UTC)


def make(model, company=US, **values):
    return env[model].with_company(company).create(values)


def partner(name, country=None, **values):
    country = country and env.ref(f"base.{country}").id
    return make("res.partner", name=f"Figures {name}", country_id=country, **values)


def add_users():
    for login, (company, tz, lang, groups) in USERS.items():
        names = f"base.group_user {groups} {ANALYST if 'sales' in groups else ''}".split()
        rights = {"group_ids" if MAJOR >= 19 else "groups_id": [(6, 0, [env.ref(name).id for name in names])]}
        own = {"company_id": company.id, "company_ids": [(6, 0, (US | EU).ids)]}
        make("res.users", name=login, login=login, tz=tz, lang=lang, **own, **rights)
    hiding = "[('name', '!=', 'Figures Hidden')] if user.login == 'figures_dollar' else []"
    make("ir.rule", name="Figures", model_id=env["ir.model"]._get_id("res.partner"), domain_force=hiding)


def add_orders():
    tags = [make("crm.tag", name=f"Figures {name}").id for name in "AB"]
    labels = [make("res.partner.category", name=f"Figures {name}").id for name in "AB"]
    buyers = [
        partner("Hidden", "fr"),
        partner("Archived", "pt", category_id=[(6, 0, labels)]),
        partner("Stateless", category_id=[(6, 0, labels[:1])]),
        partner("Plain", "pt", is_company=True),
    ]
    lists = [
        env["product.pricelist"].search([("name", "=", f"Sandbox {c}")]).id for c in ("USD", "EUR", "JPY")
    ]
    for n, moment in enumerate(MOMENTS):
        company = EU if n % 5 == 4 else US
        line = {"product_id": SERVICE.id, "product_uom_qty": n + 1, "price_unit": 101 + n}
        make(
            "sale.order", company, company_id=company.id, partner_id=buyers[n % 4].id, date_order=moment,
            pricelist_id=lists[n % 3], origin="Figures", user_id=False, team_id=False,
            tag_ids=[(6, 0, tags[: n % 3])], client_order_ref=[False, "", "x", "y"][n % 4],
            order_line=[(0, 0, line)],
        )  # fmt: skip
    buyers[1].active = False
    for company, code, price in ((US, "JPY", 30000), (EU, "EUR", 64), (EU, "USD", 500)):
        line = {"product_id": SERVICE.id, "product_qty": 2, "price_unit": price}
        make(
            "purchase.order", company, company_id=company.id, partner_id=buyers[3].id,
            currency_id=env.ref(f"base.{code}").id, order_line=[(0, 0, line)],
        )  # fmt: skip


def add_leads():
    stages = env["crm.stage"].search([])
    for n, amount in enumerate((900, -50, 0, 70.5, 333.33, 12, 40, 41, 42)):
        company = (US, EU, US.browse())[n % 3]
        make(
            "crm.lead", name=f"Figures {n}", type="opportunity", company_id=company.id, user_id=False,
            team_id=False, stage_id=stages[n % len(stages)].id, expected_revenue=amount, color=n - 3,
            date_deadline=n % 2 == 1 and ago(-20 * n), active=n != 5, partner_id=partner(f"Lead {n}").id,
        )  # fmt: skip
    env.flush_all() if MAJOR >= 16 else env["base"].flush()
    env.cr.execute(
        "UPDATE crm_lead SET expected_revenue = NULL, prorated_revenue = NULL, color = NULL "
        "WHERE name IN ('Figures 6', 'Figures 7')"
    )


def invoice(kind, who, days, amount, code="USD", company=US):
    line = {"product_id": SERVICE.id, "quantity": 1, "price_unit": amount, "tax_ids": [(6, 0, [])]}
    values = {"move_type": kind, "partner_id": who.id, "currency_id": env.ref(f"base.{code}").id}
    dates = {"invoice_date": ago(days), "date": ago(days), "invoice_date_due": ago(days - 10)}
    moves = env["account.move"].with_company(company).with_context(default_move_type=kind)
    return moves.create({**values, **dates, "invoice_line_ids": [(0, 0, line)]})


def posted(move):
    move._post(soft=False)
    return move


def entry(who, account, days, amount, due=False):
    other = SERVICE.with_company(US).product_tmpl_id.get_product_accounts()["income"]
    debit, credit = max(amount, 0), max(-amount, 0)
    own = {"account_id": account.id, "partner_id": who.id, "date_maturity": due}
    lines = [
        {**own, "debit": debit, "credit": credit},
        {"account_id": other.id, "debit": credit, "credit": debit},
    ]
    return posted(make("account.move", date=ago(days), line_ids=[(0, 0, line) for line in lines]))


def match(account, *moves):
    lines = env["account.move"].union(*moves).line_ids
    lines.filtered(lambda line: line.account_id == account).reconcile()


def add_ledger():
    who = partner("Debtor", "pt", is_company=True).with_company(US)
    owed, owing = who.property_account_receivable_id, who.property_account_payable_id
    for n, days in enumerate((-1, 0, 1, 30, 31, 60, 61, 90, 91, 120, 121)):
        entry(who, owed, 130, 2**n, due=ago(days))
    undated = entry(who, owed, 45, 7000)
    match(owed, undated, entry(who, owed, 5, -700))
    sale = posted(invoice("out_invoice", who, 80, 10000))
    match(owed, sale, entry(who, owed, 40, -1500))
    match(owed, sale, posted(invoice("out_refund", who, 20, 250.25)))
    match(owed, sale, entry(who, owed, -9, -3000))  # paid in the future
    match(owed, entry(who, owed, 70, -800), posted(invoice("out_invoice", who, 30, 500)))  # paid in advance
    undone = entry(who, owed, 12, -90)
    match(owed, posted(invoice("out_invoice", who, 15, 90)), undone)
    undone.button_draft()
    posted(invoice("out_invoice", who, 35, 45000, "JPY"))
    posted(invoice("out_invoice", who, 35, 125, company=EU))
    posted(invoice("out_refund", who, 2, 11, "EUR", EU))
    posted(invoice("out_receipt", who, 8, 17))
    posted(invoice("in_receipt", who, 8, 19))
    invoice("out_invoice", who, 8, 99999)
    match(owing, posted(invoice("in_invoice", who, 50, 640)), entry(who, owing, -3, 40))
    entry(who.browse(), owed, 3, 5)


def add_stock():
    kind = {"is_storable": True} if MAJOR >= 18 else {"type": "product"}
    bolt = make("product.product", name="Figures Bolt", default_code="FIG_1", list_price=0.04, **kind)
    make(
        "product.product",
        EU,
        name="Figures Nut",
        company_id=EU.id,
        responsible_id=False,
        list_price=8,
        standard_price=3,
    )
    bolt.with_company(US).standard_price, bolt.with_company(EU).standard_price = 7, 5
    here, there = (env["stock.warehouse"].search([("company_id", "=", c.id)], limit=1) for c in (US, EU))
    shelf = make("stock.location", name="Figures Shelf", location_id=here.lot_stock_id.id)
    shed = make("stock.location", name="Figures Shed", location_id=False, company_id=US.id)
    customers = env.ref("stock.stock_location_customers")
    places = ((here.lot_stock_id, 10.1), (shelf, 20.2), (there.lot_stock_id, 5), (shed, 2), (customers, 99))
    for location, quantity in places:
        env["stock.quant"]._update_available_quantity(bolt, location, quantity)
    env["stock.quant"]._update_reserved_quantity(bolt, shelf, 12)


def add_tasks():
    project = make("project.project", name="Figures", privacy_visibility="employees")
    own = {"project_ids": [(4, project.id)]}
    doing, done = (make("project.task.type", name="Figures", fold=fold, **own).id for fold in (False, True))

    def task(name, days, stage_id=doing, project_id=project.id, **values):
        deadline = days is not None and ago(days)
        made = make("project.task", name=f"Figures {name}", project_id=project_id, stage_id=stage_id)
        made.write({"date_deadline": deadline, **values})

    task("late", 9)
    task("later", 40)
    task("no stage", 6, False)
    task("ahead", -400)
    task("undated", None)
    task("archived", 9, active=False)
    task("done", 9, done, **({"state": "1_done"} if MAJOR >= 17 else {}))
    if MAJOR >= 19:
        task("template", 9, is_template=True)
        task("in a template", 9, False, make("project.project", name="Figures Model", is_template=True).id)


if not env["res.users"].search([("login", "in", list(USERS))]):
    for add in (add_users, add_orders, add_leads, add_ledger, add_stock, add_tasks):
        add()
keys = {}
for user in env["res.users"].search([("login", "in", list(USERS))]):
    keys[user.login] = (
        env["res.users.apikeys"].with_user(user).sudo()._generate(None, "figures", *[None] * (MAJOR >= 18))
    )
print(json.dumps(keys))  # noqa: T201 (this is how the keys leave Odoo's process)
