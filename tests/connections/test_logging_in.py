"""Finding the server, choosing a transport, and who the key belongs to."""

import asyncio

import pytest
from support.checks import column, ids, refusal
from support.proxy import answer

WRONG_KEY = "0123456789" * 4
COUNT = ("res.country", "search_count", {"domain": [("id", "=", 1)]})


@pytest.mark.on("19-json2", "14")
async def test_the_transport_is_found_from_any_address_of_the_browser(backend, proxy, odoo):
    for ending in ("/", "/odoo", "/web#action=1", "/odoo/sales/7?debug=1"):
        server = await backend(url=proxy.url + ending, transport="auto").server()
        assert (server.major, server.transport) == (odoo.version, odoo.transport)
        assert server.uid == odoo.uid("seller")


@pytest.mark.on("19-jsonrpc")
async def test_jsonrpc_can_be_forced(backend, proxy):
    assert await backend().call(*COUNT) == 1
    assert not [request for request in proxy.requests if request.path.startswith("/json/2")]


@pytest.mark.on("14")
async def test_json2_cannot_be_forced_on_an_older_odoo(backend, proxy):
    assert "ODOO_TRANSPORT" in await refusal(backend(transport="json2").server(), "TRANSPORT_UNSUPPORTED")
    assert [request.method for request in proxy.requests] == ["version"]


@pytest.mark.on("19-json2")
async def test_a_proxy_that_passes_only_jsonrpc_is_enough_unless_json2_is_forced(backend, proxy):
    proxy.fault(answer(404), lambda request: request.path != "/jsonrpc", times=99)
    assert (await backend(transport="auto").server()).transport == "jsonrpc"
    await refusal(backend(transport="json2").server(), "ODOO_UNAVAILABLE")


@pytest.mark.on("19-json2")
async def test_json2_needs_only_the_address_and_the_key(backend):
    assert await backend(db=None, username=None, transport=None).call(*COUNT) == 1


@pytest.mark.on("19-jsonrpc", "14")
async def test_jsonrpc_names_the_setting_that_it_lacks(backend):
    assert "Set ODOO_DB." in await refusal(backend(db=None).server(), "INVALID_CONFIG")
    assert "Set ODOO_USERNAME." in await refusal(backend(username=None).server(), "INVALID_CONFIG")


async def test_a_wrong_database_is_named_as_the_fault(backend, odoo):
    username = "seller" if odoo.transport == "jsonrpc" else None
    for name in ("nowhere", "postgres"):
        text = await refusal(backend(db=name, username=username).server(), "INVALID_CONFIG")
        assert "ODOO_DB" in text
        assert "PGSQL" not in text


@pytest.mark.on("19-jsonrpc", "14")
async def test_a_password_goes_over_jsonrpc(backend, odoo):
    wire = backend(api_key=odoo.running.accounts["seller"].password, transport="auto")
    assert await wire.call(*COUNT) == 1
    assert (await wire.server()).transport == "jsonrpc"


@pytest.mark.on("19-json2")
async def test_a_password_without_a_login_is_told_what_it_needs(backend, odoo):
    wire = backend(api_key=odoo.running.accounts["seller"].password, username=None, transport="auto")
    assert "ODOO_USERNAME" in await refusal(wire.server(), "AUTHENTICATION_FAILED")
    assert "ODOO_USERNAME" in await refusal(backend(api_key="pässwort").server(), "INVALID_CONFIG")


@pytest.mark.usefixtures("failing_logins")
async def test_a_wrong_key_is_tried_once(connect, proxy):
    gate = await connect("seller", url=proxy.url, api_key=WRONG_KEY)
    texts = await asyncio.gather(*(refusal(gate.info(), "AUTHENTICATION_FAILED") for _ in range(6)))
    texts += [await refusal(gate.search("res.partner"), "AUTHENTICATION_FAILED") for _ in range(6)]
    (text,) = set(texts)
    assert "ODOO_API_KEY" in text
    assert WRONG_KEY not in text
    assert len(proxy.requests) == 2  # the version, and the one login


@pytest.mark.usefixtures("failing_logins")
async def test_the_key_of_another_user_is_refused(connect):
    gate = await connect("admin", username="seller")
    assert "ODOO_USERNAME" in await refusal(gate.search("sale.order"), "AUTHENTICATION_FAILED")


@pytest.mark.usefixtures("failing_logins")
async def test_a_key_revoked_under_many_calls_locks_nobody_out(backend, proxy, odoo, new_user, inside):
    user = new_user()
    wire = backend(**user)
    assert await wire.call(*COUNT) == 1
    keys = f"env['res.users.apikeys'].sudo().search([('user_id.login', '=', {user['username']!r})])"
    inside(f"{keys}.unlink()" if odoo.version == 14 else f"{keys}._remove()")
    proxy.requests.clear()
    await asyncio.gather(*(refusal(wire.call(*COUNT), "AUTHENTICATION_FAILED") for _ in range(30)))
    await refusal(wire.call(*COUNT), "AUTHENTICATION_FAILED")
    assert len(proxy.requests) < 10


@pytest.mark.on("19-json2", "14")
async def test_a_user_with_no_time_zone_and_a_language_that_is_off(connect, new_user, inside):
    user = new_user(tz=False)
    inside(
        "env.cr.execute('UPDATE res_partner SET lang = %s, tz = NULL WHERE name = %s', "
        f"('fr_FR', {user['username']!r}))"
    )
    gate = await connect(**user, policy='[models."res.country"]\naccess = "read"')
    info = dict((await gate.info()).rows)
    assert (info["time_zone"], info["language"]) == ("UTC", "en_US")
    assert column(await gate.search("res.country", [("code", "=", "DE")], fields=["name"]), "name") == [
        "Germany"
    ]


@pytest.mark.on("19-json2", "14")
async def test_a_configured_company_bounds_every_read(connect, odoo):
    company = odoo.id_of("res.company", "Lindenquell Handel GmbH")
    gate = await connect("admin", company_id=company)
    expected = odoo.call("sale.order", "search", [("company_id", "=", company)], order="id", limit=100)
    assert ids(await gate.search("sale.order", fields=["name"], order="id", limit=100)) == expected
    await refusal(gate.search("sale.order", company=1), "INVALID_INPUT")
    outsider = await connect("seller", company_id=company)
    text = await refusal(outsider.search("sale.order"), "INVALID_CONFIG")
    assert "ODOO_COMPANY_ID" in text
    assert "Lindenquell" not in text
