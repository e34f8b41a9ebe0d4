"""The records that the proofs run on, and a user from whom rules hide some of them."""

import random
from dataclasses import dataclass, replace

from support.odoo import Odoo

USER, ZONE, LANG = "prover", "Pacific/Auckland", "de_DE"
TAG, PARTY, ITEM, LINE = (f"x_proof_{name}" for name in ("tag", "party", "item", "line"))
QUIET = {"tracking_disable": True, "no_reset_password": True, "active_test": False}

_TEXTS = [False, "", "oak", "Oak", "oak table", "50% oak", "a_b", "axb", "back\\slash", "0", "Zinc", " pad "]
_CHOICES = {
    "x_char": _TEXTS,
    "x_text": [*_TEXTS, "two\nlines"],
    "x_html": [False, "<p>oak</p>", "<p>Zinc <b>table</b></p>"],
    "x_title": [False, "chair", "table", "lamp", "Shelf"],
    "x_int": [0, 1, -1, 7, 40],
    "x_float": [0.0, 0.5, -2.25, 7.0, 1234.125],
    "x_money": [0.0, 0.01, -3.5, 7.0, 19.99],
    "x_flag": [True, False],
    "x_date": ["2025-12-31", "2026-01-01", "2026-03-31", "2026-04-05", "2026-07-28"],
    # Around midnights in Auckland, whose clocks go back on 2026-04-05.
    "x_moment": [
        *("2025-12-31 10:59:59", "2025-12-31 11:00:00", "2026-04-04 11:00:00", "2026-04-05 11:30:00"),
        *("2026-04-05 12:00:00", "2026-07-27 12:00:00", "2026-07-28 11:59:59", "2026-07-28 12:00:00"),
    ],
    "x_state": ["new", "open", "done"],
    "x_ref": [f"{TAG},1", f"{TAG},3"],
}
_GERMAN = {"chair": "Stuhl", "table": "Tisch", "Shelf": "lamp"}
_COMMON = {"x_active": "boolean", "x_hidden": "boolean", "x_private": "char"}
_PLAIN = {
    TAG: _COMMON,
    LINE: {**_COMMON, "x_int": "integer", "x_char": "char"},
    PARTY: {**_COMMON, "x_int": "integer", "x_char": "char", "x_flag": "boolean", "x_date": "date"},
    ITEM: {
        **_COMMON,
        "x_char": "char",
        "x_text": "text",
        "x_html": "html",
        "x_int": "integer",
        "x_float": "float",
        "x_flag": "boolean",
        "x_date": "date",
        "x_moment": "datetime",
        "x_api_token": "char",
    },
}


@dataclass(frozen=True)
class World:
    odoo: Odoo  # it knows USER too
    ids: dict  # of the planted stock records, by handle

    def write(self, model, ids, values):
        self.odoo.call(model, "write", ids, values, context=QUIET)

    def fields(self, model):
        attributes = ["type", "relation", "selection", "searchable", "sortable", "store"]
        return self.odoo.call(model, "fields_get", attributes=attributes, user=USER)


def plant(odoo):
    if not odoo.call("res.users", "search", [("login", "=", USER)]):
        _add_models(odoo)
        _add_records(odoo, random.Random(1))
        _add_stock_records(odoo, _add_user(odoo))
    account = replace(odoo.running.accounts["seller"], login=USER, key=_password(odoo))
    running = replace(odoo.running, accounts={**odoo.running.accounts, USER: account})
    handles = odoo.rows("ir.model.data", [("module", "=", "proof")], ["name", "res_id"])
    return World(replace(odoo, running=running), {row["name"]: row["res_id"] for row in handles})


def _password(odoo):
    return f"proofs on Odoo {odoo.version}"


def _create(odoo, model, values):
    return odoo.call(model, "create", values, context=QUIET)


def _ref(odoo, name):
    module, name = name.split(".")
    (row,) = odoo.rows("ir.model.data", [("module", "=", module), ("name", "=", name)], ["res_id"])
    return row["res_id"]


def _hide(odoo, model, domain):
    force = f"{domain!r} if user.login == {USER!r} else []"
    values = {"name": "proof", "model_id": odoo.id_of("ir.model", model, "model"), "domain_force": force}
    _create(odoo, "ir.rule", values)


def _add_models(odoo):
    models = {name: _create(odoo, "ir.model", {"name": name, "model": name}) for name in _PLAIN}

    def field(model, name, kind, **more):
        return {"model_id": models[model], "name": name, "field_description": name, "ttype": kind, **more}

    def copy(name, kind, path, **more):
        return field(ITEM, name, kind, related=path, store=False, readonly=True, **more)

    states = "[('new','New'),('open','Open'),('done','Done')]"
    shout = "for record in self: record['x_shout'] = (record.x_private or '').upper()"
    first = [
        *(field(model, *each) for model, fields in _PLAIN.items() for each in fields.items()),
        field(ITEM, "x_title", "char", translate=True if odoo.version < 19 else "standard"),
        field(ITEM, "x_state", "selection", selection=states),
        field(ITEM, "x_ref", "reference", selection=f"[('{TAG}','Tag')]"),
        field(ITEM, "x_currency_id", "many2one", relation="res.currency"),
        field(ITEM, "x_party_id", "many2one", relation=PARTY),
        field(ITEM, "x_tag_ids", "many2many", relation=TAG),
        field(LINE, "x_item_id", "many2one", relation=ITEM),
        field(PARTY, "x_parent_id", "many2one", relation=PARTY),
        field(PARTY, "x_tag_ids", "many2many", relation=TAG),
    ]
    second = [
        field(ITEM, "x_money", "monetary"),
        field(ITEM, "x_line_ids", "one2many", relation=LINE, relation_field="x_item_id"),
        field(PARTY, "x_item_ids", "one2many", relation=ITEM, relation_field="x_party_id"),
        field(ITEM, "x_shout", "char", compute=shout, depends="x_private", readonly=True),
        field(LINE, "x_item_private", "char", related="x_item_id.x_private", store=False, readonly=True),
        copy("x_party_char", "char", "x_party_id.x_char"),
        copy("x_party_int", "integer", "x_party_id.x_int"),
        copy("x_party_flag", "boolean", "x_party_id.x_flag"),
        copy("x_party_date", "date", "x_party_id.x_date"),
        copy("x_party_parent_id", "many2one", "x_party_id.x_parent_id", relation=PARTY),
        copy("x_party_tag_ids", "many2many", "x_party_id.x_tag_ids", relation=TAG),
    ]
    for fields in (first, second):
        _create(odoo, "ir.model.fields", fields)
    rights = {"group_id": _ref(odoo, "base.group_user"), "perm_read": 1, "perm_write": 1, "perm_create": 1}
    for name, id_ in models.items():
        _create(odoo, "ir.model.access", {"name": name, "model_id": id_, **rights})
        _hide(odoo, name, [("x_hidden", "=", False)])


def _add_records(odoo, rng):
    def add(model, count, plain, links=dict):
        rows = []
        for number in range(count):
            # A field that is left out stays NULL.
            values = {name: rng.choice(_CHOICES[name]) for name in plain if rng.random() < 0.8}
            flags = {"x_hidden": number % 5 == 1, "x_active": number % 4 != 2}
            rows.append({"x_name": f"{rng.choice(['Ash', 'Elm', 'Fir'])} {number}", **flags, **values})
        return _create(odoo, model, [row | links() for row in rows])

    def one(ids):
        return rng.choice(ids) if ids and rng.random() < 0.85 else False

    def tagged():
        return {"x_tag_ids": [(6, 0, rng.sample(tags, rng.randrange(3)))]}

    tags, parties, dollar = add(TAG, 8, []), [], _ref(odoo, "base.USD")
    for _ in range(4):
        plain = ["x_int", "x_char", "x_flag", "x_date"]
        parties.extend(add(PARTY, 4, plain, lambda: {"x_parent_id": one(parties[-4:]), **tagged()}))
    items = add(ITEM, 48, _CHOICES, lambda: {"x_party_id": one(parties), "x_currency_id": dollar, **tagged()})
    add(LINE, 70, ["x_int", "x_char"], lambda: {"x_item_id": one(items)})
    for english, german in _GERMAN.items():
        found = odoo.call(ITEM, "search", [("x_title", "=", english)], context=QUIET)
        odoo.call(ITEM, "write", found[1:], {"x_title": german}, context={"lang": LANG})


def _add_user(odoo):
    groups = [
        *("base.group_user", "sales_team.group_sale_salesman_all_leads", "account.group_account_invoice"),
        *("account.group_account_readonly", "stock.group_stock_user", "project.group_project_user"),
    ]
    membership = {"groups_id" if odoo.version < 19 else "group_ids": [(4, _ref(odoo, g)) for g in groups]}
    values = {"name": "Pru Verity", "login": USER, "password": _password(odoo), "tz": ZONE, "lang": LANG}
    return _create(odoo, "res.users", values | membership)


def _add_stock_records(odoo, user):
    ids = {}

    def add(handle, model, *, hidden=False, **values):
        ids[handle] = id_ = _create(odoo, model, values)
        _create(odoo, "ir.model.data", {"module": "proof", "name": handle, "model": model, "res_id": id_})
        if hidden:
            _hide(odoo, model, [("id", "!=", id_)])
        return id_

    tags = [add("tag", "res.partner.category", name="Proof tag")]
    tags.append(add("hidden_tag", "res.partner.category", hidden=True, name="Proof hidden tag"))
    address = {"country_id": _ref(odoo, "base.de"), "category_id": [(6, 0, tags)]}
    add("partner", "res.partner", name="Proof Partner", **address)
    add("hidden_partner", "res.partner", hidden=True, name="Proof Hidden Partner", **address)
    add("product", "product.product", name="Proof Product", type="service", taxes_id=[(5,)])
    sold = {"product_id": ids["product"], "price_unit": 10, "name": "Proof line"}
    for handle, partner in (("order", "partner"), ("blind_order", "hidden_partner")):
        add(handle, "sale.order", partner_id=ids[partner], user_id=user, order_line=[(0, 0, sold)])
        invoice = {"move_type": "out_invoice", "invoice_line_ids": [(0, 0, sold)]}
        add(f"{handle}_invoice", "account.move", partner_id=ids[partner], **invoice)
        odoo.call("account.move", "action_post", [ids[f"{handle}_invoice"]], context=QUIET)
    add("hidden_line", "sale.order.line", hidden=True, order_id=ids["order"], **sold)
    # Odoo skips the rules of these when it joins them.
    _hide(odoo, "res.users", [("login", "!=", "employee")])
    _hide(odoo, "account.move", [("move_type", "!=", "out_refund")])
    _hide(odoo, "stock.location", [("usage", "!=", "inventory")])
