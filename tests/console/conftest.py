from contextlib import ExitStack, closing

import pytest
from console_office import Office
from support.server import Server


@pytest.fixture(scope="session")
def offices():
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def office(odoo, offices, tmp_path_factory):
    stack, opened = offices
    if odoo.version not in opened:
        home = tmp_path_factory.mktemp("console") / "home"
        server = stack.enter_context(Server(odoo.running, home, "--allow-write"))
        opened[odoo.version] = stack.enter_context(closing(Office(odoo, server)))
    return opened[odoo.version]
