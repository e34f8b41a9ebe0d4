import pytest
from edits.world import WIDE, make, plant, unique

import odoogate


@pytest.fixture(scope="session")
def edit_worlds():
    return {}


@pytest.fixture
def world(odoo, edit_worlds):
    if odoo.version not in edit_worlds:
        edit_worlds[odoo.version] = plant(odoo)
    return edit_worlds[odoo.version]


@pytest.fixture
def writer(odoo, warm_gates):
    """A gate that may write, shared between tests: `await writer(PRESET_OR_TOML, user)`."""
    stack, gates, folder = warm_gates

    async def open_gate(policy=WIDE, user="admin"):
        key = ("edits", odoo.version, odoo.transport, user, policy)
        if key not in gates:
            if "=" in policy:
                (path := folder / f"edits{len(gates)}.toml").write_text(policy, encoding="utf-8")
                policy = path
            opening = odoogate.connect(**odoo.login(user), policy=policy, home=folder, allow_write=True)
            gates[key] = await stack.enter_async_context(opening)
        return gates[key]

    return open_gate


@pytest.fixture
async def gate(writer):
    return await writer()


@pytest.fixture
async def books(writer):
    return await writer("bookkeeper", "bookkeeper")


@pytest.fixture
def partner(odoo):
    return make(odoo, "res.partner", name=unique(), is_company=True)
