"""What a call costs Odoo."""

import pytest
from support.checks import ids


async def test_a_warm_search_is_one_request(connect, proxy):
    gate = await connect("seller", url=proxy.url)
    first = await gate.search("sale.order", limit=3)
    proxy.requests.clear()
    again = await gate.search("sale.order", limit=3)
    assert [request.method for request in proxy.requests] == ["web_search_read"]
    assert again == first
    assert again.total > len(ids(again))


async def test_a_warm_count_is_one_request(connect, proxy, odoo):
    gate = await connect("seller", url=proxy.url)
    await gate.aggregate("sale.order")
    proxy.requests.clear()
    counted = await gate.aggregate("sale.order", [("state", "=", "sale")])
    assert len(proxy.requests) == 1
    assert counted.rows == [
        (odoo.call("sale.order", "search_count", [("state", "=", "sale")], user="seller"),)
    ]


LINES = ["name", "partner_id.city", "order_line.product_id", "order_line.price_subtotal"]


@pytest.mark.on("19-json2")
async def test_the_first_step_of_each_path_comes_with_the_records(connect, proxy):
    gate = await connect("seller", url=proxy.url)
    await gate.search("sale.order", fields=LINES)
    proxy.requests.clear()
    found = await gate.search("sale.order", [("amount_total", ">", 0)], fields=LINES, limit=2)
    assert len(proxy.requests) == 1
    assert all(row["order_line.price_subtotal"] for row in found)


@pytest.mark.on("19-json2", "14")
@pytest.mark.parametrize("obstacle", ["many lines", "a low cap"])
async def test_lines_that_do_not_come_with_their_order_are_read_apart(connect, odoo, obstacle):
    (customer,) = odoo.call("res.partner", "search", [("is_company", "=", True)], limit=1)
    texts = [f"Note {number} " + "long " * 50 for number in range(30)]
    notes = [(0, 0, {"display_type": "line_note", "name": text}) for text in texts]
    order = odoo.call("sale.order", "create", {"partner_id": customer, "order_line": notes})
    gate = await connect(**{"max_response_bytes": 4_000} if obstacle == "a low cap" else {})
    found = await gate.search("sale.order", [("id", "=", order)], fields=["order_line.name"], limit=100)
    odoo.call("sale.order", "unlink", [order])
    assert [row["order_line.name"] for row in found] == texts
