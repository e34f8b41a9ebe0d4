"""Paths in `fields`, and what following a relation sends to Odoo."""

import random
import threading
from itertools import zip_longest

import pytest
from proof.chance import Chance
from proof.truth import Truth
from proof.world import ITEM, LINE, PARTY, TAG
from support.checks import column, ids, refusal

from odoogate import limits
from odoogate.errors import Code
from odoogate.query import hops
from odoogate.query.table import HIDDEN, Ref

pytestmark = pytest.mark.on("19-jsonrpc", "14")

PLANTED = [TAG, PARTY, ITEM, LINE]
SALES = ["sale.order", "sale.order.line", "res.partner", "product.product"]
INVOICED_BY_ANOTHER = """
seller = env["res.users"].search([("login", "=", "seller")])
customer = env["res.partner"].create({"name": "Cached"})
product = env["product.product"].create({"name": "Cached", "type": "consu", "invoice_policy": "order"})
lines = [(0, 0, {"product_id": product.id, "product_uom_qty": 7})]
order = env["sale.order"].create({"partner_id": customer.id, "user_id": seller.id, "order_line": lines})
order.action_confirm()
invoice = order._create_invoices()
invoice.invoice_user_id = env.ref("base.user_admin")
invoice.action_post()
print([order.id, invoice.id])
"""


def true_cells(truth, model, record, path):
    """The cells of one column for one record, from top to bottom."""
    name, _, rest = path.partition(".")
    field, value = truth.fields[model][name], record[name]
    if "relation" not in field:
        return [value if field["type"] in ("integer", "boolean") else value or None]
    related = truth.related(model, record, name)
    if field["type"] == "many2one" and value and not related:
        return [HIDDEN if rest else Ref(value, hidden=True)]
    if rest:
        cells = [true_cells(truth, field["relation"], each, rest) or [None] for each in related]
        return [cell for each in cells for cell in each]
    refs = tuple(Ref(each["id"], each["x_name"]) for each in related)
    return [refs[0] if refs and field["type"] == "many2one" else refs or None]


def true_rows(truth, model, paths):
    rows = []
    for id_ in truth.search(model, []):
        cells = [true_cells(truth, model, truth.records[model][id_], path) or [None] for path in paths]
        rows += [(id_, *row) for row in zip_longest(*cells)]
    return rows


def random_path(truth, rng, model, length):
    fields = truth.fields[model]
    links = [name for name in fields if "relation" in fields[name] and name.count("_") < 3]
    if length and links:
        name = rng.choice(links)
        return f"{name}.{random_path(truth, rng, fields[name]['relation'], length - 1)}"
    return rng.choice([*links, *(name for name in ("x_name", "x_int", "x_active") if name in fields)])


async def test_random_paths_read_the_true_values(world, gate, rounds):
    truth, rng = Truth(world, PLANTED), random.Random(3)
    cases = [(ITEM, "x_line_ids"), (ITEM, "x_tag_ids.x_name")] + [
        (model, random_path(truth, rng, model, length))
        for model in (ITEM, PARTY, LINE)
        for length in (1, 2, 3) * rounds
    ]
    for model, path in cases:
        rows = [row async for page in gate.export(model, fields=[path]) for row in page.rows]
        assert rows == true_rows(truth, model, [path]), (model, path)
        page = await gate.search(model, fields=[path], order="id", limit=100)
        assert page.rows == rows[: len(page.rows)] != [], (model, path)


async def test_orders_come_with_the_lines_that_the_user_can_read(world, gate):
    paths = ["name", "partner_id.name", "order_line.id", "order_line.product_id.default_code"]
    expected = true_rows(Truth(world, SALES), "sale.order", paths)
    assert any(HIDDEN in row for row in expected)
    rows, offset = [], 0
    while offset is not None:
        table = await gate.search("sale.order", fields=paths, order="id", limit=100, offset=offset)
        rows, offset = rows + table.rows, table.next_offset
    assert rows == expected
    assert world.ids["hidden_line"] not in [row[3] for row in rows]


@pytest.mark.parametrize("beside", ["name", "amount_undiscounted", "expected_date", "invoice_ids"])
async def test_a_hidden_line_stays_out_beside_a_field_that_odoo_computes_from_the_lines(world, gate, beside):
    ours = [["id", "=", world.ids["order"]]]
    lines = ["order_line.id", "order_line.name", "order_line.price_unit"]
    table = await gate.search("sale.order", ours, fields=[beside, *lines])
    expected = true_rows(Truth(world, SALES), "sale.order", lines[:1])
    assert column(table, lines[0]) == [line for order, line in expected if order == world.ids["order"]]


async def test_no_join_reaches_odoo(world, open_gate, proxy, monkeypatch):
    monkeypatch.setattr(hops, "FEW", 10)
    gate, truth = await open_gate(url=proxy.url), Truth(world, PLANTED)
    chance = Chance(truth, "joins")
    await gate.search(ITEM, [["x_party_id", "ilike", "a"], ["x_line_ids", "any", [["x_int", "=", 7]]]])
    await gate.search(LINE, [["x_item_id.x_party_id", "child_of", 1]], fields=["x_item_id.x_tag_ids.x_name"])
    await gate.aggregate(ITEM, [["x_tag_ids", "not any", []]], group_by=["x_party_id.x_parent_id"])
    for _ in range(6):
        await gate.search(ITEM, chance.domain(ITEM), fields=["id"])
    sent = [
        (request.model, *term)
        for request in proxy.requests
        if request.model in PLANTED and request.method != "fields_get"
        for term in request.domain
        if isinstance(term, list)
    ]
    links = [term for term in sent if "relation" in truth.fields[term[0]].get(term[1], ())]
    assert links
    assert not [term for term in sent if "." in term[1]]
    for _, _, operator, value in links:
        assert operator in ("=", "!=", "in", "not in")
        assert all(isinstance(id_, int) for id_ in (value if isinstance(value, list) else [value]))


async def test_requests_do_not_grow_with_the_rows(open_gate, proxy):
    gate = await open_gate(url=proxy.url)
    fields = ["x_party_id.x_parent_id", "x_line_ids.x_name", "x_tag_ids", "x_party_id.x_tag_ids.x_name"]
    await gate.search(ITEM, fields=fields)
    proxy.requests.clear()
    table = await gate.search(ITEM, [["x_party_id.x_name", "!=", False]], fields=fields, limit=100)
    assert len(proxy.requests) <= 12 < len(ids(table))


@pytest.mark.parametrize(
    "arguments",
    [
        {"domain": ["|", ["x_party_id.x_int", "=", 7], ["x_line_ids.x_int", "=", 7]], "fields": ["id"]},
        {"fields": ["x_party_id.x_int", "x_line_ids.x_int"]},
    ],
    ids=["domain", "fields"],
)
async def test_independent_hops_run_together(open_gate, proxy, arguments):
    gate, both = await open_gate(url=proxy.url), threading.Barrier(2, timeout=20)

    def meet(exchange):
        both.wait()
        exchange.forward()

    for model in (PARTY, LINE):
        proxy.fault(meet, lambda request, model=model: request.model == model and "search" in request.method)
    await gate.search(ITEM, **arguments)
    assert not both.broken
    assert {PARTY, LINE} <= {request.model for request in proxy.requests if "search" in request.method}


async def test_past_the_id_limit_a_hop_is_refused_unless_one_side_is_small(world, gate, monkeypatch):
    monkeypatch.setattr(hops, "FEW", 2)
    monkeypatch.setattr(limits, "RELATED_IDS", 10)
    wide = ["x_line_ids.x_name", "!=", False]
    text = await refusal(gate.search(ITEM, [wide]), Code.TOO_LARGE)
    assert LINE in text
    assert "Narrow" in text
    await refusal(anext(gate.export(ITEM, fields=["x_line_ids.x_name"])), Code.TOO_LARGE)
    await refusal(gate.search(PARTY, [["id", "child_of", list(range(1, 17))]]), Code.TOO_LARGE)
    narrow = [["id", "<", 6], wide]
    assert (
        ids(await gate.search(ITEM, narrow, order="id")) == Truth(world, PLANTED).search(ITEM, narrow) != []
    )


async def test_a_policy_can_refuse_every_path(world, open_gate):
    gate = await open_gate('extends = "standard"\nfollow_relations = false')
    for call in (
        lambda: gate.search("sale.order", [["partner_id.name", "=", "x"]]),
        lambda: gate.search("sale.order", ["!", ["partner_id.id", "=", 1]]),
        lambda: gate.search("sale.order", [["order_line", "any", []]]),
        lambda: gate.search("sale.order", [["order_line", "not any", [["name", "=", "x"]]]]),
        lambda: gate.search("sale.order", fields=["order_line.name"]),
        lambda: gate.search("sale.order.line", order="order_id.state"),
        lambda: gate.search("account.move.line", [["move_id.state", "=", "posted"]]),
        lambda: gate.aggregate("sale.order", group_by=["partner_id.country_id"]),
        lambda: gate.aggregate("sale.order", [["partner_id.name", "=", "x"]]),
    ):
        assert "follows a relation" in await refusal(call(), Code.NOT_EXPOSED)
    table = await gate.search("sale.order", [["partner_id", "=", world.ids["partner"]]])
    assert column(table, "id") == [world.ids["order"]]


@pytest.mark.on("19-json2")
async def test_a_column_along_a_path_is_the_same_beside_a_field_that_odoo_computes_with_all_rights(
    odoo, seller
):
    if not odoo.has("sale.order.line", "qty_invoiced_posted"):
        pytest.skip("this Odoo lacks the field that shows it")
    order, invoice = odoo.compute(INVOICED_BY_ANOTHER)
    assert not odoo.call("account.move", "search", [("id", "=", invoice)], user="seller")
    for beside in ("name", "amount_to_invoice"):
        fields = [beside, "order_line.qty_invoiced_posted"]
        assert column(await seller.search("sale.order", [["id", "=", order]], fields=fields), fields[1]) == [
            0
        ]
