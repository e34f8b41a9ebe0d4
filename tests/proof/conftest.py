import os

import pytest
from proof.world import ITEM, LINE, PARTY, TAG, USER, plant

import odoogate

_OPEN = 'extends = "standard"\narchived = true\n' + "".join(
    f'[models.{model}]\naccess = "read"\n' for model in (TAG, PARTY, ITEM, LINE)
)


@pytest.fixture(scope="session")
def worlds():
    return {}


@pytest.fixture
def world(odoo, worlds):
    if odoo.version not in worlds:
        worlds[odoo.version] = plant(odoo)
    return worlds[odoo.version]


@pytest.fixture
def open_gate(world, connect):
    """Opens a new gate as the user from whom records are hidden."""
    return lambda policy=_OPEN, **options: connect(policy=policy, **world.odoo.login(USER) | options)


@pytest.fixture
async def gate(world, warm_gates):
    stack, gates, folder = warm_gates
    key = (world.odoo.version, USER)
    if key not in gates:
        (policy := folder / "proof.toml").write_text(_OPEN, encoding="utf-8")
        opening = odoogate.connect(**world.odoo.login(USER), policy=policy, home=folder)
        gates[key] = await stack.enter_async_context(opening)
    return gates[key]


@pytest.fixture
def rounds():
    """PROOF_ROUNDS=20 tries twenty times as many random cases."""
    return int(os.environ.get("PROOF_ROUNDS", "1"))
