"""Adds the sandbox's companies, users and documents to Odoo's demo data, and prints the accounts as JSON.

It runs in `odoo shell`, on Odoo 14 or newer and Python 3.8 or newer. Dates count back from the day it runs.
"""

from __future__ import annotations

import json
import secrets
from datetime import datetime, time, timedelta, timezone
from typing import Any

MAJOR = int(str(globals()["odoo"].release.version_info[0]).replace("saas~", ""))
env = globals()["env"]["base"].with_context(lang="en_US", no_reset_password=True).env
TODAY = datetime.now(timezone.utc).date()  # noqa: UP017 (datetime.UTC needs Python 3.11)

PER_DOLLAR = {"USD": 1.0, "EUR": 0.8, "JPY": 150.0}
PARTNERS = {
    "brauer": ("Bräuer Möbelwerk GmbH", "de", "Leipzig"),
    "falken": ("Falkenrath Kontor KG", "de", "Bremen"),  # archived at the end
    "hoshi": ("Hoshizora Kagu KK", "jp", "Sendai"),
    "juniper": ("Juniper Hollow Inc", "us", "Boise"),
    "tamarack": ("Tamarack Timber LLC", "us", "Duluth"),
    "ostwind": ("Ostwind Beschläge GmbH", "de", "Kassel"),
}
PRICES = {"USD": 100, "EUR": 80, "JPY": 15000}
ORDERS = [  # company, customer, currency, salesperson, days ago, quantity, state
    ("us", "juniper", "USD", "seller", 150, 12, "sale"),
    ("us", "falken", "EUR", "seller", 125, 7, "sale"),
    ("us", "hoshi", "JPY", "seller", 95, 20, "sale"),
    ("us", "brauer", "EUR", "seller", 62, 15, "sale"),
    ("us", "juniper", "USD", "seller", 33, 4, "cancel"),
    ("us", "hoshi", "JPY", "seller", 12, 9, "sent"),
    ("us", "juniper", "USD", "seller", 3, 6, "draft"),
    ("us", "hoshi", "JPY", "admin", 110, 30, "sale"),
    ("us", "brauer", "EUR", "admin", 45, 11, "sale"),
    ("us", "juniper", "USD", "admin", 20, 25, "sale"),
    ("eu", "brauer", "EUR", "admin", 130, 40, "sale"),
    ("eu", "falken", "EUR", "admin", 80, 5, "sale"),
    ("eu", "juniper", "USD", "admin", 50, 8, "sale"),
    ("eu", "hoshi", "JPY", "admin", 8, 14, "draft"),
]
INVOICES = [  # company, type, partner, currency, days ago, amount, payments as (days ago, amount)
    ("us", "out_invoice", "juniper", "USD", 140, 1200, [(100, 1200)]),
    ("us", "out_invoice", "juniper", "USD", 105, 5000, [(70, 2000), (15, 1000)]),
    ("us", "out_invoice", "hoshi", "JPY", 90, 300000, []),
    ("us", "out_invoice", "brauer", "EUR", 55, 1200, [(10, 1200)]),
    ("us", "out_refund", "juniper", "USD", 25, 300, []),
    ("us", "in_invoice", "tamarack", "USD", 85, 2600, [(40, 600)]),
    ("us", "in_invoice", "tamarack", "USD", 18, 750, []),
    ("eu", "out_invoice", "brauer", "EUR", 120, 3200, [(60, 1200)]),
    ("eu", "out_invoice", "falken", "EUR", 75, 400, []),
    ("eu", "in_invoice", "ostwind", "EUR", 65, 900, [(20, 900)]),
    ("eu", "in_invoice", "ostwind", "EUR", 14, 450, []),
]


def ago(days: int) -> Any:
    return TODAY - timedelta(days=days)


def currency(code: str) -> Any:
    return env.ref(f"base.{code}")


def european_company() -> Any:
    """The demo data's second company, moved to Germany. One with entries could not change its currency."""
    values = {"name": "Lindenquell Handel GmbH", "currency_id": currency("EUR").id}
    company = env.ref("stock.res_company_1", raise_if_not_found=False)
    if not company or env["account.move"].search_count([("company_id", "=", company.id)]):
        company = env["res.company"].create(values)
    env.ref("base.user_admin").company_ids |= company
    if MAJOR >= 17:
        env["account.chart.template"].try_loading("generic_coa", company, install_demo=False)
    else:
        chart = env.ref("l10n_generic_coa.configurable_chart_template")
        chart.try_loading(company, **({"install_demo": False} if MAJOR >= 15 else {}))
    # The generic chart brings dollars, and a country given earlier would install its own localisation.
    address = {"street": "Quellgasse 4", "zip": "99084", "city": "Erfurt", "state_id": False}
    company.write({**values, **address, "country_id": env.ref("base.de").id})
    return company


def stock_warehouse(company: Any) -> None:
    warehouses = env["stock.warehouse"].with_company(company)
    values = {"name": "Erfurt", "code": "ERF", "company_id": company.id}
    warehouse = warehouses.search([("company_id", "=", company.id)], limit=1) or warehouses.create(values)
    warehouse.write({"name": values["name"], "code": values["code"]})
    lamp = env.ref("product.product_delivery_02")
    warehouses.env["stock.quant"]._update_available_quantity(lamp, warehouse.lot_stock_id, 40)


def archive_other_companies(kept: Any) -> None:
    """Localisations bring demo companies of their own."""
    if "active" in kept._fields:
        (kept.search([]) - kept).write({"active": False})


def fix_rates() -> None:
    """One rate per currency and company, so that a converted amount is the same on any day."""
    env["res.currency.rate"].search([("currency_id.name", "in", list(PER_DOLLAR))]).unlink()
    for company in env["res.company"].search([]):
        for code, rate in PER_DOLLAR.items():
            values = {"name": "2010-01-01", "currency_id": currency(code).id, "company_id": company.id}
            env["res.currency.rate"].create({**values, "rate": rate / PER_DOLLAR[company.currency_id.name]})


def add_user(login: str, name: str, tz: str, companies: Any, *groups: str) -> Any:
    group_ids = [env.ref(group).id for group in ("base.group_user", *groups)]
    return env["res.users"].create(
        {
            "login": login,
            "name": name,
            "email": f"{login}@sandbox.example",
            "tz": tz,
            "company_id": companies[0].id,
            "company_ids": [(6, 0, companies.ids)],
            "group_ids" if "group_ids" in env["res.users"]._fields else "groups_id": [(6, 0, group_ids)],
        }
    )


def add_users(main: Any, both: Any) -> dict[str, Any]:
    admin = env.ref("base.user_admin")
    admin.write({"tz": "Europe/Brussels", "company_ids": [(6, 0, env["res.company"].search([]).ids)]})
    accounting = ("account.group_account_manager", "account.group_account_user")
    return {
        "admin": admin,
        "seller": add_user(
            "seller", "Sela Marwick", "Pacific/Auckland", main, "sales_team.group_sale_salesman"
        ),
        "bookkeeper": add_user("bookkeeper", "Bo Kettering", "America/New_York", both, *accounting),
        "employee": add_user("employee", "Emil Ployden", "UTC", main),
    }


def issue_credentials(user: Any) -> dict[str, str]:
    password = secrets.token_hex(8)
    user.password = password
    no_expiry = [None] if MAJOR >= 18 else []
    key = env["res.users.apikeys"].with_user(user).sudo()._generate(None, "odoogate sandbox", *no_expiry)
    return {"login": user.login, "password": password, "key": key, "tz": user.tz}


def add_partner(handle: str, name: str, country: str, city: str) -> Any:
    address = {"country_id": env.ref(f"base.{country}").id, "city": city, "email": f"office@{handle}.example"}
    return env["res.partner"].create({"name": name, "is_company": True, **address})


def add_product() -> Any:
    """It carries no tax, so that each total is the round number in the tables above."""
    values = {"name": "Workshop Day", "type": "service", "list_price": PRICES["USD"]}
    product = env["product.product"].create(values)
    product.write({"taxes_id": [(5,)], "supplier_taxes_id": [(5,)]})
    return product


def add_pricelist(code: str) -> Any:
    """An order takes its currency from its pricelist. The last place keeps these from being the default."""
    values = {"name": f"Sandbox {code}", "currency_id": currency(code).id}
    return env["product.pricelist"].create({**values, "company_id": False, "sequence": 99})


def add_order(company: Any, values: dict[str, Any], line: dict[str, Any], days: int, state: str) -> None:
    values = {**values, "company_id": company.id, "order_line": [(0, 0, line)]}
    order = env["sale.order"].with_company(company).create(values)
    if state == "sale":
        order.action_confirm()
    # Confirming overwrites the date. At noon UTC it is already the next day in Auckland.
    order.write({"state": state, "date_order": datetime.combine(ago(days), time(12))})


def add_invoice(company: Any, values: dict[str, Any], line: dict[str, Any], days: int) -> Any:
    dates = {"invoice_date": ago(days), "date": ago(days), "invoice_date_due": ago(days - 30)}
    moves = env["account.move"].with_company(company).with_context(default_move_type=values["move_type"])
    invoice = moves.create({**values, **dates, "invoice_line_ids": [(0, 0, line)]})
    invoice.action_post()
    return invoice


def pay(invoice: Any, days: int, amount: float) -> None:
    bank = env["account.journal"].search([("company_id", "=", invoice.company_id.id), ("type", "=", "bank")])
    wizard = invoice.env["account.payment.register"].with_context(
        active_model="account.move", active_ids=invoice.ids
    )
    values = {"payment_date": ago(days), "amount": amount, "currency_id": invoice.currency_id.id}
    wizard.create({**values, "journal_id": bank[0].id}).action_create_payments()


def add_documents(companies: dict[str, Any], users: dict[str, Any]) -> None:
    partners = {handle: add_partner(handle, *details) for handle, details in PARTNERS.items()}
    pricelists = {code: add_pricelist(code) for code in PRICES}
    product = add_product()
    for company, customer, code, user, days, quantity, state in ORDERS:
        values = {"partner_id": partners[customer].id, "pricelist_id": pricelists[code].id}
        line = {"product_id": product.id, "product_uom_qty": quantity, "price_unit": PRICES[code]}
        add_order(
            companies[company], {**values, "user_id": users[user].id, "team_id": False}, line, days, state
        )
    for company, kind, partner, code, days, amount, payments in INVOICES:
        values = {"move_type": kind, "partner_id": partners[partner].id, "currency_id": currency(code).id}
        line = {"product_id": product.id, "quantity": 1, "price_unit": amount, "tax_ids": [(6, 0, [])]}
        invoice = add_invoice(companies[company], values, line, days)
        for paid_days, paid in payments:
            pay(invoice, paid_days, paid)
    partners["falken"].active = False


def load_german() -> None:
    env["res.lang"]._activate_lang("de_DE")
    env["ir.module.module"].search([("state", "=", "installed")])._update_translations("de_DE")


def main() -> None:
    # A mail server in the database would be used instead of the sink.
    env["ir.mail_server"].search([]).unlink()
    for code in PER_DOLLAR:
        currency(code).active = True
    companies = {"us": env.ref("base.main_company"), "eu": european_company()}
    both = companies["us"] | companies["eu"]
    archive_other_companies(both)
    stock_warehouse(companies["eu"])
    fix_rates()
    users = add_users(companies["us"], both)
    add_documents(companies, users)
    load_german()
    accounts = {role: issue_credentials(user) for role, user in users.items()}
    print(json.dumps(accounts))  # noqa: T201 (this is how the accounts leave Odoo's process)


main()
