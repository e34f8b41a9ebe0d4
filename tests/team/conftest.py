"""Two replicas on PostgreSQL serve most of these tests, since a server takes seconds to start."""

from contextlib import closing

import pytest
from support.odoo import Odoo
from support.proxy import Proxy
from support.server import Server
from team import rig

from odoogate.sandbox.process import free_port

LOGINS = ("team-ana", "team-ben", "team-cy", "team-dee", "team-eve", "team-flo")


@pytest.fixture(scope="session")
def odoo19(sandboxes):
    return Odoo(*sandboxes("19"), "json2")


@pytest.fixture(scope="session")
def keys(odoo19):
    return rig.sellers(odoo19, LOGINS)


@pytest.fixture(scope="session")
def store_url(odoo19, instance):
    with rig.empty_postgresql(f"store_team_{instance}") as url:
        yield url


@pytest.fixture(scope="session")
def way_to_odoo(odoo19):
    with closing(Proxy(odoo19.running.url)) as proxy:
        yield proxy


@pytest.fixture
def wire(way_to_odoo):
    """The proxy between the replicas and Odoo."""
    way_to_odoo.requests.clear()
    yield way_to_odoo
    way_to_odoo.heal()


@pytest.fixture(scope="session")
def replica(odoo19, store_url, way_to_odoo, tmp_path_factory):
    """Makes one more, not yet started. Each has a home of its own, as on a machine of its own."""
    folder = tmp_path_factory.mktemp("team")
    (folder / "policy.toml").write_text(rig.POLICY)

    def make(**variables):
        shared = {
            "ODOO_URL": way_to_odoo.url,
            "ODOOGATE_STORE_URL": store_url,
            "ODOOGATE_MASTER_KEY": rig.MASTER_KEY,
            "ODOOGATE_POLICY": str(folder / "policy.toml"),
        }
        return Server(odoo19.running, folder / f"home{free_port()}", "--allow-write", **shared | variables)

    return make


@pytest.fixture(scope="session")
def replicas(replica):
    """They start at once on an empty database. The second goes by the address of the first."""
    first, second = replica(), replica()
    second.environment["ODOOGATE_PUBLIC_URL"] = first.url
    with rig.all_at_once(first, second) as both:
        yield both


@pytest.fixture(scope="session")
def server(replicas):
    return replicas[0]


@pytest.fixture(scope="session")
def strict(replica, replicas):
    """A third, behind a TLS proxy and with tight limits."""
    with replica(
        ODOOGATE_PUBLIC_URL="https://gate.example",
        ODOOGATE_METRICS_TOKEN="for-prometheus",
        ODOOGATE_CALLS_PER_MINUTE="3",
        ODOOGATE_ODOO_CONCURRENCY="2",
    ) as started:
        yield started


@pytest.fixture(scope="session")
def ana(server, keys):
    return server.token("team-ana", keys["team-ana"])


@pytest.fixture(scope="session")
def ben(server, keys):
    return server.token("team-ben", keys["team-ben"])
