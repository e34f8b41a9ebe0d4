"""Calls share connections and first loads, and nothing else."""

import asyncio
import time

import pytest
from support.checks import column, ids, refusal
from support.proxy import Hold, calling

pytestmark = pytest.mark.on("19-json2", "14")


def count(*wanted):
    return "res.country", "search_count", {"domain": [("id", "in", wanted)]}


@pytest.fixture
def hold(proxy):
    held = Hold()
    yield held
    held.release()


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_calls_in_a_row_share_one_connection(backend, proxy):
    wire = backend()
    for _ in range(4):
        await wire.call(*count(1))
    assert len({request.port for request in proxy.requests}) == 1


@pytest.mark.on("19-json2", "19-jsonrpc", "14")
async def test_five_first_calls_share_one_login_run_at_once_and_get_their_own_answers(
    connect, proxy, odoo, hold
):
    gate = await connect("seller", url=proxy.url)
    orders = odoo.rows("sale.order", [], ["name"], user="seller")[:5]
    proxy.fault(hold, calling("web_search_read"), times=5)
    searches = asyncio.gather(
        *(gate.search("sale.order", [("id", "=", order["id"])], fields=["name"]) for order in orders)
    )
    await hold.arrived(5)
    hold.release()
    assert [column(table, "name") for table in await searches] == [[order["name"]] for order in orders]
    assert len(proxy.seen("authenticate", "context_get")) == 1
    assert [request.model for request in proxy.seen("fields_get")].count("sale.order") == 1


async def test_a_stuck_call_holds_up_no_other(backend, proxy, hold):
    wire = backend()
    proxy.fault(hold, calling("search_count"))
    stuck = asyncio.create_task(wire.call(*count(1)))
    await hold.arrived()
    assert await wire.call(*count(1, 2)) == 2
    hold.release()
    assert await stuck == 1


async def test_cancelled_calls_give_their_connections_back(backend, proxy, hold):
    wire = backend()
    proxy.fault(hold, calling("search_count"), times=20)
    for _ in range(20):
        call = asyncio.create_task(wire.call(*count(1)))
        await hold.arrived()
        await cancel(call)
    assert await wire.call(*count(1, 2, 3)) == 3


@pytest.mark.parametrize("shared", ["version", "read", "fields_get"])
async def test_cancelling_a_first_call_leaves_the_load_to_the_other(connect, proxy, hold, shared):
    gate = await connect("seller", url=proxy.url)
    proxy.fault(hold, calling(shared))
    first = asyncio.create_task(gate.search("res.country", fields=["code"]))
    await hold.arrived()
    second = asyncio.create_task(gate.search("res.country", fields=["code"]))
    await asyncio.sleep(0)  # lets it join the load
    await cancel(first)
    hold.release()
    assert ids(await second)
    assert len(proxy.seen(shared)) == 1


def trickle(exchange):
    def slowly():
        while True:
            time.sleep(0.05)
            yield b" "

    exchange.stream(slowly())


async def test_a_trickling_reply_times_out_and_the_next_call_is_unharmed(backend, proxy):
    wire = backend(timeout=3)
    proxy.fault(trickle, calling("search_count"))
    assert "within 3 s" in await refusal(wire.call(*count(1)), "ODOO_UNAVAILABLE")
    assert await wire.call(*count(1, 2)) == 2
    assert len(proxy.seen("search_count")) == 2
