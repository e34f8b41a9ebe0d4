import secrets
from contextlib import AsyncExitStack

import pytest

from odoogate.odoo.rpc import RpcBackend
from odoogate.settings import load_settings


@pytest.fixture
async def backend(odoo, proxy):
    """Opens a backend through the proxy: `backend("seller", timeout=1)`."""
    async with AsyncExitStack() as stack:

        def open_backend(user="seller", **options):
            opened = RpcBackend(load_settings(**{**odoo.login(user), "url": proxy.url, **options}))
            stack.push_async_callback(opened.close)
            return opened

        yield open_backend


@pytest.fixture
def inside(odoo):
    """Runs Python in Odoo as a server action, which is much quicker than a shell. Gives its `result`."""

    def run(code):
        code = f"result = None\n{code}\naction = {{'type': 'ir.actions.act_window_close', 'infos': result}}"
        model = odoo.id_of("ir.model", "res.users", "model")
        values = {"name": "Connections", "model_id": model, "state": "code", "code": code}
        action = odoo.call("ir.actions.server", "create", values)
        try:
            return odoo.call("ir.actions.server", "run", [action]).get("infos")
        finally:
            odoo.call("ir.actions.server", "unlink", [action])

    return run


@pytest.fixture
def new_user(odoo, inside):
    """Makes an internal user with a key, and gives the arguments that log in as them."""

    def make(**values):
        login = f"connections-{secrets.token_hex(4)}"
        values = {"login": login, "name": login, **values}
        no_expiry = "" if odoo.version == 14 else ", None"
        key = inside(
            f"person = env['res.users'].with_context(no_reset_password=True).create({values!r})\n"
            f"result = env['res.users.apikeys'].with_user(person).sudo()._generate(None, 'test'{no_expiry})"
        )
        return {"username": login, "api_key": key}

    return make


@pytest.fixture
async def failing_logins(odoo):
    """Odoo 14 counts failed logins by address. A success clears the count, and shows that none locked it."""
    yield
    if odoo.version == 14:
        good = RpcBackend(load_settings(**odoo.login("employee")))
        try:
            await good.server()
        finally:
            await good.close()
