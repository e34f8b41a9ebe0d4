"""Odoo's exceptions are classed by name, and their text stays behind."""

import json

import pytest
from support.checks import column, refusal
from support.proxy import calling

from odoogate.odoo.backend import MissingMethodError

FAULTS = [
    ("purchase.order", "search_count", {"domain": []}, "PERMISSION_DENIED"),
    ("fleet.vehicle", "search_count", {"domain": []}, "MODEL_NOT_INSTALLED"),
    ("res.partner", "search_count", {"domain": [("telltale", "=", 1)]}, "ODOO_VALIDATION_ERROR"),
    ("res.partner", "search_count", {"domain": [("id", "=", "telltale")]}, "ODOO_VALIDATION_ERROR"),
    ("res.partner", "search", {"domain": [], "order": "telltale;"}, "ODOO_VALIDATION_ERROR"),
    ("res.partner", "search_count", {"domain": [], "telltale": 1}, "ODOO_VALIDATION_ERROR"),
    ("res.partner", "no_such_method", {}, "TRANSPORT_UNSUPPORTED"),
]


async def test_an_exception_is_classed_sent_once_and_says_nothing_of_odoos(backend, proxy, odoo):
    wire = backend("employee")
    await wire.server()
    secrets = ("telltale", "Traceback", ".py", "SELECT", "LINE 1", "Emil", odoo.login("employee")["api_key"])
    for model, method, arguments, code in FAULTS:
        proxy.requests.clear()
        text = await refusal(wire.call(model, method, arguments), code)
        assert not [secret for secret in secrets if secret in text]
        assert len(proxy.requests) == 1


@pytest.mark.on("19-json2", "14")
async def test_faults_of_odoos_own_database_are_passing_ones(backend, proxy):
    wire = backend()
    await wire.server()
    for name in ("psycopg2.OperationalError", "psycopg2.pool.PoolError", "psycopg2.errors.QueryCanceled"):
        proxy.fault(lambda exchange, name=name: exchange.raise_(name, "on host db.internal"))
        text = await refusal(wire.call("res.partner", "search_count", {"domain": []}), "ODOO_UNAVAILABLE")
        assert "db.internal" not in text


async def test_a_missing_model_is_recognised_for_a_german_user(connect, new_user):
    policy = '[models."fleet.vehicle"]\naccess = "read"\n[models."res.country"]\naccess = "read"'
    gate = await connect(**new_user(lang="de_DE"), policy=policy)
    await refusal(gate.search("fleet.vehicle"), "MODEL_NOT_INSTALLED")
    germany = await gate.search("res.country", [("code", "=", "DE")], fields=["name"])
    assert column(germany, "name") == ["Deutschland"]


@pytest.mark.on("14")
async def test_a_missing_model_is_recognised_in_a_language_without_spaces(backend, proxy):
    wire = backend()
    await wire.server()
    for message in ("モデルfleet.vehicleがありません", "找不到fleet.vehicle模型"):
        proxy.fault(lambda exchange, said=message: exchange.raise_("odoo.exceptions.UserError", said))
        await refusal(wire.call("fleet.vehicle", "fields_get", {}), "MODEL_NOT_INSTALLED")


async def test_a_missing_method_can_be_told_from_other_errors(backend):
    with pytest.raises(MissingMethodError):
        await backend().call("res.partner", "no_such_method", {})


def pose_as(proxy, version, lacking=()):
    """Makes the real Odoo 19 give another version's number, and lack some methods."""
    info = json.dumps({"jsonrpc": "2.0", "result": {"server_serie": version}}).encode()
    proxy.fault(lambda exchange: exchange.reply(200, info), calling("version"), times=99)

    def lack(exchange):
        model, method = exchange.asked.model, exchange.asked.method
        message = f"The method {method!r} does not exist on the model {model!r}"
        exchange.raise_("builtins.AttributeError", message, 404)

    proxy.fault(lack, calling(*lacking), times=99)


@pytest.mark.on("19-json2")
@pytest.mark.parametrize(
    ("version", "transport", "lacking", "misses"),
    [
        ("saas~19.1", "json2", ["read_group", "check_access_rights", "list"], 0),
        ("20.0", "json2", ["read_group", "check_access_rights", "list"], 0),
        ("18.0", "jsonrpc", ["formatted_read_group"], 1),
        ("17.0", "jsonrpc", ["formatted_read_group"], 0),
    ],
)
async def test_other_versions_give_the_same_answers(
    connect, seller, proxy, version, transport, lacking, misses
):
    pose_as(proxy, version, lacking)
    gate = await connect("seller", url=proxy.url, transport="auto")
    question = {"group_by": ["date_order:month"], "measures": ["amount_total:sum"]}
    expected = await seller.aggregate("sale.order", **question)
    assert expected.rows
    for _ in range(2):
        assert await gate.aggregate("sale.order", **question) == expected
    assert await gate.search("sale.order", limit=3) == await seller.search("sale.order", limit=3)
    assert proxy.requests[-1].path.startswith("/json/2") == (transport == "json2")
    assert len(proxy.seen(*lacking)) == misses


@pytest.mark.on("14")
async def test_an_odoo_that_is_too_old_is_not_sent_the_key(backend, proxy):
    pose_as(proxy, "13.0")
    assert "13.0" in await refusal(backend().server(), "TRANSPORT_UNSUPPORTED")
    assert len(proxy.requests) == 1
