"""Every test that asks for `odoo` runs on Odoo 19 over both transports, and on Odoo 14. The tests of
queries also run through the addon's in-process Backend, as "19-addon".

Each pytest worker has sandboxes of its own, fresh for each run. With TEST_SANDBOX=NAME they are
instead kept running and as they are, which is quicker while working on one test.
With TEST_SOURCE=DIR, they run on that Odoo source tree instead.
"""

import logging
import os
from contextlib import AsyncExitStack, closing
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from support.bridge import Bridged, serving
from support.odoo import Odoo
from support.proxy import Proxy

import odoogate
from odoogate.sandbox import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SERVERS = {"19-json2": ("19", "json2"), "19-jsonrpc": ("19", "jsonrpc"), "14": ("14", "jsonrpc")}
IN_PROCESS = "19-addon"
SOURCE = os.environ.get("TEST_SOURCE")


def pytest_generate_tests(metafunc):
    if "odoo" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("on")
        names = list(only.args if only else SERVERS)
        names += [IN_PROCESS] * (names != ["14"] and _only_queries(metafunc))
        if SOURCE:
            names = ["source"] * (names != ["14"])
        metafunc.parametrize(
            "odoo", [pytest.param(name, marks=pytest.mark.odoo) for name in names], indirect=True
        )


def _only_queries(metafunc):
    """Tests of writes, and of what goes over the network, do not apply to the addon's Backend."""
    path = metafunc.definition.path
    reads = path.parent.name in ("reads", "figures", "proof") and path.name != "test_proof_writes.py"
    return reads and "proxy" not in metafunc.fixturenames


@pytest.fixture(scope="session")
def instance():
    return os.environ.get("TEST_SANDBOX") or f"tests-{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')}"


@pytest.fixture(scope="session")
def sandboxes(instance):
    """Starts a version's sandbox when it is first asked for."""
    kept, started = "TEST_SANDBOX" in os.environ, {}

    def start(version):
        if version not in started:
            sandbox = (
                Sandbox(source=Path(SOURCE), name=instance) if SOURCE else Sandbox(version, name=instance)
            )
            started[version] = sandbox, sandbox.up() if kept else sandbox.reset()
        return started[version]

    yield start
    for sandbox, _ in () if kept else started.values():
        sandbox.down()


@pytest.fixture(scope="session")
def bridge(sandboxes):
    with serving(sandboxes("19")[0]) as address:
        yield address


@pytest.fixture
def odoo(request, sandboxes):
    if request.param == IN_PROCESS:
        return Bridged(*sandboxes("19"), "in-process", request.getfixturevalue("bridge"))
    version, transport = SERVERS.get(request.param, ("source", "jsonrpc"))
    return Odoo(*sandboxes(version), transport)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the settings or the store of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("ODOO_", "ODOOGATE_")) and name != "ODOOGATE_SANDBOX_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("ODOOGATE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_crash(caplog):
    """The gateway turns its own bugs into a clear error and a log line, which must fail a test."""
    yield
    crashes = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not [
        record.exc_info for record in crashes if record.exc_info and record.name.startswith("odoogate")
    ]


@pytest.fixture
def policy_file(tmp_path):
    numbers = count(1)

    def write(text):
        path = tmp_path / f"policy{next(numbers)}.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
async def connect(odoo, policy_file):
    """Opens a new gate: `await connect("seller", policy=TOML_TEXT, url=proxy.url, ...)`."""
    async with AsyncExitStack() as stack:

        async def open_gate(user="admin", policy=None, **options):
            named = policy if policy is None or policy.replace("-", "").isalpha() else policy_file(policy)
            return await stack.enter_async_context(
                odoogate.connect(**{**odoo.login(user), **options}, policy=named)
            )

        yield open_gate


@pytest.fixture(scope="session")
async def warm_gates(tmp_path_factory):
    async with AsyncExitStack() as stack:
        yield stack, {}, tmp_path_factory.mktemp("warm")


@pytest.fixture
async def as_user(odoo, warm_gates):
    """Like `connect`, but shared between tests, which spares logging in and reading schemas again."""
    stack, gates, folder = warm_gates

    async def gate(user="admin", policy=None):
        key = (odoo.version, odoo.transport, user, policy)
        if key not in gates:
            path = folder / f"policy{len(gates)}.toml"
            path.write_text(policy or 'extends = "standard"', encoding="utf-8")
            opening = odoogate.connect(**odoo.login(user), policy=path if policy else None, home=folder)
            gates[key] = await stack.enter_async_context(opening)
        return gates[key]

    return gate


@pytest.fixture
async def admin(as_user):
    return await as_user("admin")


@pytest.fixture
async def seller(as_user):
    return await as_user("seller")


@pytest.fixture
def proxy(odoo):
    with closing(Proxy(odoo.running.url)) as running:
        yield running
