from contextlib import closing

import pytest
from addon_desk import KEY, Desk, Provider


@pytest.fixture
def desk(odoo):
    """Leaves the assistant as it is installed: nothing exposed, and the simulated provider."""
    yield (desk := Desk(odoo))
    desk.expose("")
    desk.use()


@pytest.fixture
def provider(desk):
    with closing(Provider()) as running:
        desk.expose('extends = "standard"')
        desk.use("openai-compatible", url=running.url, model="m", key=KEY)
        yield running
