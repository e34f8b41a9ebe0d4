from dataclasses import replace
from pathlib import Path

import pytest

import odoogate

_KEYS = {}


@pytest.fixture
def books(odoo):
    """`odoo` with the records of figures_plant.py, and with its users among the accounts."""
    if odoo.version not in _KEYS:
        _KEYS[odoo.version] = None  # a failure is slow, so it is met once
        _KEYS[odoo.version] = odoo.compute(Path(__file__).with_name("figures_plant.py").read_text("utf-8"))
    assert _KEYS[odoo.version], "planting failed in an earlier test"
    accounts = odoo.running.accounts
    own = {
        login: replace(accounts["admin"], login=login, key=key) for login, key in _KEYS[odoo.version].items()
    }
    return replace(odoo, running=replace(odoo.running, accounts={**accounts, **own}))


@pytest.fixture
async def ask(books, warm_gates):
    """Like `as_user`, for the planted users too."""
    stack, gates, folder = warm_gates

    async def gate(user, policy='extends = "standard"'):
        key = ("figures", books.version, books.transport, user, policy)
        if key not in gates:
            path = folder / f"figures{len(gates)}.toml"
            path.write_text(policy, encoding="utf-8")
            gates[key] = await stack.enter_async_context(
                odoogate.connect(**books.login(user), policy=path, home=folder)
            )
        return gates[key]

    return gate
