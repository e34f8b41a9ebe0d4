"""Markers in what must stay inside Odoo, and a wide set of calls that could bring them out."""

import random

from proof.world import ITEM, LINE, PARTY, TAG

from odoogate.reports import REPORTS
from odoogate.tools.resources import RESOURCES

# One sorts before every other value and one after, so that an order gives a change away too.
MARKERS = ("00qzvmark", "zzqzwmark")
MODELS = [
    ITEM,
    LINE,
    PARTY,
    "res.partner",
    "product.product",
    "sale.order",
    "sale.order.line",
    "account.move",
]

# A change of markers moves write_date, and the clock moves expected_date. An invoice keeps a stored copy of
# its customer's name.
POLICY = f"""
extends = "standard"
[models]
"res.partner" = {{ access = "read", hide = ["email", "ref", "vat", "write_date"] }}
"product.product" = {{ access = "read", hide = ["default_code", "write_date"] }}
"product.template" = {{ access = "read", hide = ["default_code", "write_date"] }}
"sale.order" = {{ access = "read", hide = ["client_order_ref", "expected_date", "write_date"] }}
"sale.order.line" = {{ access = "read", hide = ["write_date"] }}
"account.move" = {{ access = "read", hide = ["invoice_partner_display_name", "write_date"] }}
{ITEM} = {{ access = "read", hide = ["x_private", "write_date"] }}
{LINE} = {{ access = "read", fields = ["x_name", "x_active", "x_int", "x_item_id"] }}
{PARTY} = {{ access = "read", hide = ["write_date"] }}
{TAG} = {{ access = "names" }}
"""
HIDDEN_FIELDS = {
    "res.partner": ["email", "ref", "vat", "email_normalized", "email_formatted"],
    "product.product": ["default_code", "code", "partner_ref"],
    "sale.order": ["client_order_ref", "access_token"],
    "account.move": ["access_token"],
    ITEM: ["x_private", "x_api_token", "x_shout"],
    LINE: ["x_private", "x_item_private"],
    TAG: ["x_private"],
}


def stamp(world, marker):
    ids = world.ids

    def all_of(model, *domain):
        return world.odoo.call(model, "search", domain, context={"active_test": False})

    contact = {"email": f"{marker}@example.com", "ref": marker, "vat": marker}
    world.write("res.partner", [ids["partner"]], contact)
    world.write("res.partner", [ids["hidden_partner"]], {"name": marker, "city": marker, "phone": marker})
    world.write("res.partner.category", [ids["hidden_tag"]], {"name": marker})
    world.write("product.product", [ids["product"]], {"default_code": marker})
    world.write("sale.order", [ids["order"]], {"client_order_ref": marker, "access_token": marker})
    world.write("sale.order.line", [ids["hidden_line"]], {"name": marker})
    world.write("account.move", [ids["order_invoice"]], {"access_token": marker})
    world.write(ITEM, all_of(ITEM)[::2], {"x_private": marker, "x_api_token": marker})
    for model in (LINE, TAG):
        world.write(model, all_of(model)[::2], {"x_private": marker})
    for model in (ITEM, LINE, PARTY, TAG):
        world.write(model, all_of(model, ("x_hidden", "=", True)), {"x_name": marker})
    world.write(PARTY, all_of(PARTY, ("x_hidden", "=", True)), {"x_char": marker, "x_int": ord(marker[0])})


class Calls:
    """Arguments for each tool, under the tool's name."""

    def __init__(self, world, usable, rounds):
        self.world, self.usable, self.rounds = world, usable, rounds
        self.rng = random.Random(5)
        ids = world.ids
        self.near = {
            **{model: list(range(1, 13)) for model in (ITEM, LINE, PARTY)},
            "res.partner": [ids["partner"], ids["hidden_partner"]],
            "product.product": [ids["product"]],
            "sale.order": [ids["order"], ids["blind_order"]],
            "sale.order.line": world.odoo.call(
                "sale.order.line", "search", [("product_id", "=", ids["product"])]
            ),
            "account.move": [ids["order_invoice"], ids["blind_order_invoice"]],
        }

    def odoo_server_info(self):
        yield {}

    def odoo_describe_model(self):
        for model in MODELS:
            yield {"model": model, "query": "name ref code"}

    def odoo_search_read(self):
        for model in MODELS:
            near, texts = [["id", "in", self.near[model]]], self._texts(model)
            for fields in _chunks([*self.usable[model]], 100):
                yield {"model": model, "domain": near, "fields": fields}
            yield {"model": model, "domain": near}
            yield {"model": model, "domain": near, "fields": self._paths(model)}
            yield {"model": model, "fields": ["display_name"], "order": "display_name"}
            probes = [[name, "ilike", MARKERS[0]] for name in texts]
            yield {"model": model, "domain": ["|"] * (len(probes) - 1) + probes, "fields": ["id"]}
            yield {"model": model, "domain": [["display_name", "=", MARKERS[0]]], "fields": ["id"]}
            for _ in range(2 * self.rounds):
                path = self.rng.choice(["display_name", *self._links(model), *self._paths(model)])
                how = self.rng.choice(["ilike", "not ilike", "=", "!="])
                yield {"model": model, "domain": [[path, how, MARKERS[0]]], "fields": ["id"]}
        for model, name in [
            *(("sale.order", name) for name in ("partner_id", "order_line", "partner_id.category_id")),
            *(("sale.order.line", "product_id"), (ITEM, "x_tag_ids"), (ITEM, "x_party_id")),
        ]:
            for how, value in (("ilike", MARKERS[0]), ("=", MARKERS[0]), ("=", MARKERS[0][:-1])):
                yield {"model": model, "domain": [[name, how, value]], "fields": ["id"]}
        yield {"model": ITEM, "fields": ["id"], "order": "x_party_char"}
        tagged = f"{MARKERS[0]} #{self.world.ids['hidden_partner']}"
        yield {"model": "sale.order", "domain": [["partner_id", "=", tagged]], "fields": ["id"]}

    def odoo_aggregate(self):
        for model in MODELS:
            near = {"model": model, "domain": [["id", "in", self.near[model]]]}
            keys = [*self._links(model), *self._paths(model)]
            for key in ["display_name", *self.rng.sample(keys, min(len(keys), self.rounds))]:
                yield {**near, "group_by": [key], "order": key}
        yield {"model": "sale.order", "group_by": ["partner_id"], "order": "partner_id"}
        for key in ("x_party_id", "x_party_char", "x_tag_ids"):
            yield {"model": ITEM, "group_by": [key]}
        yield {"model": ITEM, "measures": ["x_party_int:sum"]}

    def odoo_report(self):
        for name in REPORTS:
            yield {"name": name, "limit": 100}
            yield {"name": name, "search": MARKERS[0]}
        for key in ("customer", "product", "country"):
            yield {"name": "revenue", "group_by": key, "limit": 100}

    def odoo_read_resource(self):
        for resource in RESOURCES:
            parts = {"words": MARKERS[0], "model": "sale.order", "models": f"res.partner,{ITEM}"}
            if "{id}" not in resource.path:
                yield {"uri": resource.uri.format(**parts)}
                continue
            for model in MODELS:
                for id_ in self.near[model][:2]:
                    yield {"uri": resource.uri.format(model=model, id=id_)}

    def _texts(self, model):
        fields = self.usable[model]
        return [name for name in fields if fields[name].type in ("char", "text") and fields[name].searchable]

    def _links(self, model):
        fields = self.usable[model]
        return [name for name in fields if fields[name].relation in self.usable and fields[name].stored]

    def _paths(self, model):
        return [f"{name}.display_name" for name in self._links(model)]


def _chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
