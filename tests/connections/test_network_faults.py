"""What lies between the gateway and Odoo: proxies, redirects, limits and broken connections."""

import gzip
import secrets
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import repeat

import pytest
from support.checks import ids, refusal
from support.proxy import Exchange, Proxy, answer, calling

pytestmark = pytest.mark.on("19-json2", "14")
COUNT = ("res.partner", "search_count", {"domain": [("id", "=", 1)]})
COUNTING = calling("search_count")


@pytest.fixture
async def wire(backend):
    opened = backend()
    await opened.server()
    return opened


async def test_a_proxys_page_names_the_layer_and_is_not_remembered(connect, proxy):
    gate = await connect("seller", url=proxy.url)
    for status in (200, 401, 403, 404, 500, 502):
        for method in ("fields_get", "web_search_read"):
            proxy.fault(answer(status), calling(method), times=99)
            model = "sale.order" if method == "fields_get" else "res.partner"
            text = await refusal(gate.search(model, fields=["name"]), "ODOO_UNAVAILABLE")
            assert f"a proxy or web server, not Odoo's API, answered HTTP {status}" in text
            assert "nginx" not in text
            proxy.heal()
    assert ids(await gate.search("sale.order", fields=["name"]))


async def test_a_proxys_refusal_does_not_shorten_the_list_of_models(connect, proxy):
    gate = await connect("seller", url=proxy.url, policy='[models."sale.order"]\naccess = "read"')
    await gate.search("sale.order", fields=["name"])
    proxy.fault(answer(403), COUNTING)
    await refusal(gate.info(), "ODOO_UNAVAILABLE")
    assert dict((await gate.info()).rows)["models"] == "sale.order"


async def test_an_api_gateways_json_is_not_taken_for_odoos(wire, proxy):
    for status, content in (
        (401, b'{"name": "Unauthorized", "message": "no token"}'),
        (403, b'{"name": "AccessError", "message": "blocked"}'),
    ):
        proxy.fault(answer(status, content))
        assert "a proxy" in await refusal(wire.call(*COUNT), "ODOO_UNAVAILABLE")
    assert await wire.call(*COUNT) == 1


@pytest.mark.parametrize("content", [b'{"jsonrpc": "2.0", "error": "down"}', b'{"jsonrpc": "2.0"}', b"[]"])
async def test_a_login_answered_by_something_else_is_no_refusal_of_the_key(backend, proxy, content):
    wire = backend()
    proxy.fault(answer(200, content), calling("context_get", "authenticate"))
    await refusal(wire.server(), "ODOO_UNAVAILABLE")
    assert await wire.call(*COUNT) == 1


async def test_a_redirect_is_named_and_its_target_receives_nothing(wire, proxy, odoo):
    with closing(Proxy(odoo.running.url)) as elsewhere:
        for status in (301, 302, 303, 307, 308):
            proxy.fault(answer(status, headers={"Location": f"{elsewhere.url}/jsonrpc?token=abc"}))
            assert f"a redirect to {elsewhere.url}. " in await refusal(wire.call(*COUNT), "INVALID_CONFIG")
        assert elsewhere.requests == []


async def test_a_proxy_from_the_environment_never_sees_a_key_over_http(backend, odoo, monkeypatch):
    with closing(Proxy(odoo.running.url)) as elsewhere:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "")
        monkeypatch.setenv("http_proxy", elsewhere.url)
        assert await backend().call(*COUNT) == 1
        assert elsewhere.requests == []


async def test_no_cookie_is_sent_back(wire, proxy):
    def with_cookie(exchange):
        status, content, headers = exchange.ask_odoo()
        exchange.reply(status, content, {**headers, "Set-Cookie": "session_id=abc; Path=/"})

    proxy.fault(with_cookie)
    assert [await wire.call(*COUNT), await wire.call(*COUNT)] == [1, 1]
    assert not [name for request in proxy.requests for name in request.headers if name.lower() == "cookie"]


async def test_a_read_is_sent_again_after_a_passing_fault(wire, proxy):
    for fault in (Exchange.drop, Exchange.drop_reply, answer(502), answer(503), answer(504), answer(429)):
        proxy.requests.clear()
        proxy.fault(fault)
        assert await wire.call(*COUNT) == 1
        assert len(proxy.requests) == 2


async def test_a_read_is_sent_three_times_at_most(wire, proxy):
    proxy.fault(Exchange.drop, times=99)
    assert "broke" in await refusal(wire.call(*COUNT), "ODOO_UNAVAILABLE")
    assert len(proxy.seen("search_count")) == 3


def lose_reply(exchange):
    exchange.ask_odoo()
    exchange.reply(504)


@pytest.mark.on("19-json2", "19-jsonrpc", "14")
async def test_a_write_whose_reply_is_lost_is_sent_once_and_not_invited_again(backend, proxy, odoo):
    wire = backend("admin")
    await wire.server()
    for fault in (Exchange.drop_reply, lose_reply):
        name = f"Connections {secrets.token_hex(4)}"
        proxy.fault(fault)
        creating = wire.call("res.partner.category", "name_create", {"name": name})
        text = await refusal(creating, "ODOO_UNAVAILABLE")
        assert "do not send it again" in text
        assert "try again" not in text.lower()
        assert len(odoo.rows("res.partner.category", [("name", "=", name)], ["name"])) == 1
    assert len(proxy.seen("name_create")) == 2


async def test_a_rate_limited_write_is_not_sent_again(wire, proxy):
    proxy.fault(answer(429, headers={"Retry-After": "0"}))
    await refusal(wire.call("res.partner.category", "name_create", {"name": "Never"}), "RATE_LIMITED")
    assert len(proxy.seen("name_create")) == 1


def http_date(seconds):
    return format_datetime(datetime.now(UTC) + timedelta(seconds=seconds), usegmt=True)


@pytest.mark.on("19-json2")
@pytest.mark.parametrize("spell", [str, lambda seconds: http_date(seconds + 1)], ids=["seconds", "date"])
async def test_a_read_waits_as_long_as_retry_after_asks(wire, proxy, spell):
    started = time.monotonic()
    proxy.fault(answer(429, headers={"Retry-After": spell(1)}))
    assert await wire.call(*COUNT) == 1
    assert time.monotonic() - started >= 1


async def test_a_long_retry_after_is_refused_without_another_attempt(wire, proxy):
    for header in ("120", http_date(3600), "9" * 30):
        proxy.requests.clear()
        proxy.fault(answer(429, headers={"Retry-After": header}))
        assert "Try again in " in await refusal(wire.call(*COUNT), "RATE_LIMITED")
        assert len(proxy.requests) == 1


@pytest.mark.on("19-json2")
async def test_a_retry_after_that_means_nothing_gets_the_ordinary_wait(wire, proxy):
    for header in ("soon", "-5", http_date(-60), f"Mon, 01 Jan {'9' * 30} 00:00:00 GMT"):
        proxy.fault(answer(429, headers={"Retry-After": header}))
        assert await wire.call(*COUNT) == 1


@pytest.mark.parametrize(
    ("chunk", "headers"),
    [(b" " * 8192, {}), (gzip.compress(b" " * 2**22), {"Content-Encoding": "gzip"})],
    ids=["chunked", "gzip"],
)
async def test_the_cap_ends_a_reply_that_never_would(wire, proxy, chunk, headers):
    proxy.fault(lambda exchange: exchange.stream(repeat(chunk), headers))
    assert "over 1000000 bytes" in await refusal(wire.call(*COUNT), "TOO_LARGE")
    assert await wire.call(*COUNT) == 1


async def test_a_compressed_reply_is_read(wire, proxy):
    def compress(exchange):
        exchange.stream([gzip.compress(exchange.ask_odoo()[1])], {"Content-Encoding": "gzip"})

    proxy.fault(compress)
    assert await wire.call(*COUNT) == 1


async def test_a_low_cap_holds_results_back_but_neither_the_login_nor_an_error(connect, proxy):
    gate = await connect("employee", url=proxy.url, max_response_bytes=120)
    await refusal(gate.search("res.partner", fields=["name"]), "TOO_LARGE")
    await refusal(gate.search("purchase.order", fields=["name"]), "PERMISSION_DENIED")
    proxy.fault(answer(403, b"<p>" * 100_000), calling("web_search_read"))
    assert "HTTP 403" in await refusal(gate.search("res.partner", fields=["name"]), "ODOO_UNAVAILABLE")


@pytest.mark.on("19-json2")
async def test_a_request_that_is_too_large_for_the_proxy(wire, proxy):
    proxy.fault(answer(413))
    await refusal(wire.call(*COUNT), "TOO_LARGE")
