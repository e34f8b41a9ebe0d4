"""What a call costs Odoo."""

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
