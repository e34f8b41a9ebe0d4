from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import pytest
from once_books import USER, Books
from once_process import QUICK
from support.proxy import Proxy

import odoogate
from odoogate.changes import runner


@pytest.fixture(scope="session")
async def offices(tmp_path_factory):
    async with AsyncExitStack() as stack:
        yield stack, {}, tmp_path_factory


@pytest.fixture
async def office(odoo, offices):
    """A bookkeeper's gate behind a proxy, shared between tests. `open` gives another on the same store."""
    stack, known, folders = offices
    if (key := (odoo.version, odoo.transport)) not in known:
        proxy, home = stack.enter_context(closing(Proxy(odoo.running.url))), folders.mktemp("once")
        settings = {**odoo.login(USER), "url": proxy.url, "home": home, "allow_write": True}
        settings["policy"] = "bookkeeper"
        gates = {}

        async def open_gate(**other):
            if (name := repr(other)) not in gates:
                gates[name] = await stack.enter_async_context(odoogate.connect(**{**settings, **other}))
            return gates[name]

        known[key] = SimpleNamespace(
            proxy=proxy, home=home, settings=settings, open=open_gate, gate=await open_gate()
        )
    known[key].proxy.heal()
    known[key].proxy.requests.clear()
    return known[key]


@pytest.fixture
def books(odoo):
    return Books(odoo)


@pytest.fixture
def quick(monkeypatch):
    """A silent runner is soon taken for dead."""
    for name, value in QUICK.items():
        monkeypatch.setattr(runner, name, value)
