import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest
from support.checks import ids, refusal

from odoogate.store.audit import Filter
from odoogate.store.database import Database
from odoogate.store.sqlite import FILE

pytestmark = pytest.mark.on("19-json2")


def trail(home):
    with closing(Database(home)) as database:
        assert database.audit.verify().fault is None
        return database.audit.page(Filter({}), 1000)[::-1]


async def test_calls_and_refusals_are_recorded_without_values(connect, home, odoo):
    gate = await connect("seller")
    found = await gate.search("sale.order", [("partner_id", "ilike", "Juniper")])
    await refusal(gate.search("hr.employee", [("name", "=", "Typed Value")]), "NOT_EXPOSED")
    await refusal(gate.call("Typed Tool", {"model": "Typed Model"}), "INVALID_INPUT")
    await gate.report("quotations", search="Juniper")
    await gate.read_resource("odoo://find-model/Juniper quotes")
    rows = trail(home)
    assert [(row["tool"], row["model"], row["operation"], row["outcome"]) for row in rows] == [
        ("odoo_search_read", "sale.order", "search", "OK"),
        ("odoo_search_read", "hr.employee", "search", "NOT_EXPOSED"),
        ("?", "", "", "INVALID_INPUT"),
        ("odoo_report", "sale.order", "quotations", "OK"),
        ("odoo_read_resource", "", "find-model/{words}", "OK"),
    ]
    assert (rows[0]["user"], rows[0]["face"], rows[0]["count"]) == ("seller", "python", len(found.rows))
    assert rows[0]["ids"] == ",".join(map(str, ids(found)))
    stored = b"".join(path.read_bytes() for path in home.iterdir())
    assert not [
        text for text in ("Juniper", "Typed", odoo.login("seller")["api_key"]) if text.encode() in stored
    ]


async def test_no_data_is_given_if_its_row_cannot_be_stored(connect, home):
    gate = await connect("seller")
    await gate.info()
    with closing(sqlite3.connect(home / FILE)) as store:
        store.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT RAISE(FAIL, 'disk full'); END")
        await refusal(gate.search("sale.order"), "STORE_UNAVAILABLE")
        await refusal(anext(gate.export("sale.order")), "STORE_UNAVAILABLE")
        store.execute("DROP TRIGGER full")
    assert (await gate.search("sale.order")).rows
    assert len(trail(home)) == 2


async def test_a_cancelled_call_is_recorded(connect, proxy, home):
    gate = await connect("seller", url=proxy.url)
    arrived, release = threading.Event(), threading.Event()
    proxy.fault(
        lambda _: (arrived.set(), release.wait(30)), lambda request: request.method == "web_search_read"
    )
    call = asyncio.create_task(gate.search("sale.order"))
    assert await asyncio.to_thread(arrived.wait, 30)
    call.cancel()
    await asyncio.wait([call])
    release.set()
    assert [row["outcome"] for row in trail(home)] == ["CANCELLED"]


async def test_an_export_records_every_id(connect, home, odoo, monkeypatch):
    monkeypatch.setattr("odoogate.odoo.reader.SCAN_PAGE", 100)
    gate = await connect("seller")
    pages = [page async for page in gate.export("res.country")]
    recorded = [int(id_) for row in trail(home) for id_ in row["ids"].split(",")]
    assert len(pages) == 3
    assert (
        recorded
        == [id_ for page in pages for id_ in ids(page)]
        == odoo.call("res.country", "search", [], order="id")
    )
