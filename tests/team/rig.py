"""What the team server's tests share: bare MCP requests, users of their own, and a PostgreSQL store."""

import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import httpx2
import psycopg
from sqlalchemy import make_url

from odoogate.sandbox.home import sandbox_home
from odoogate.sandbox.postgres import USER, Postgres
from odoogate.settings import Settings
from odoogate.store.audit import Filter
from odoogate.store.database import Database
from odoogate.store.tables import metadata

ERAS = OLD, NEW = "2025-11-25", "2026-07-28"
MASTER_KEY = "the master key of these tests which is long enough"
POLICY = """
extends = "standard"

[models."res.partner"]
access = "read"
create = "approve"
write = "approve"
writable = ["name"]

[models."ir.attachment"]
create = "approve"

[models."crm.lead"]
access = "read"
create = "auto"
write = "approve"
writable = ["name"]
"""
_SELLERS = """
import json, odoo.release
groups = "group_ids" if "group_ids" in env["res.users"]._fields else "groups_id"
rights = [env.ref(name).id for name in ("base.group_user", "sales_team.group_sale_salesman")]
rights += [env.ref("base.group_partner_manager").id]
keys, quiet = {}, env["base"].with_context(no_reset_password=True, tracking_disable=True).env
for login in %r:
    user = quiet["res.users"].search([("login", "=", login)])
    if not user:
        user = quiet["res.users"].create({"login": login, "name": login, groups: [(6, 0, rights)]})
        quiet["crm.lead"].create({"name": f"Lead of {login}.", "user_id": user.id})
    env.cr.execute("DELETE FROM res_users_apikeys WHERE user_id = %%s", [user.id])
    never = [None] if odoo.release.version_info[0] >= 18 else []
    keys[login] = env["res.users.apikeys"].with_user(user).sudo()._generate(None, "team", *never)
print(json.dumps(keys))
"""
OWN_LEADS = {"model": "crm.lead", "domain": '[["name", "like", "Lead of "]]', "fields": ["name"]}


def sellers(odoo, logins):
    """New keys, in place of their old ones. Odoo shows each only their own "Lead of LOGIN."."""
    return odoo.compute(_SELLERS % (list(logins),))


def request(token, method="tools/list", params=None, era=NEW, **headers):
    """The arguments of one POST to /mcp. The server is stateless, so it needs no handshake."""
    params = dict(params or {})
    sent = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": era}
    if token is not None:
        sent["Authorization"] = f"Bearer {token}"
    if era == NEW:
        sent |= {"Mcp-Method": method} | ({"Mcp-Name": params["name"]} if "name" in params else {})
        about = {"protocolVersion": era, "clientCapabilities": {}}
        params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in about.items()}
    return {
        "json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
        "headers": sent | headers,
    }


def result(reply):
    assert reply.status_code == 200, reply.text
    events = re.findall(r"^data: (.+)", reply.text, re.MULTILINE)
    return json.loads(events[-1] if events else reply.text)["result"]


def post(server, token, *arguments, **headers):
    return HTTP.post(f"{server.url}/mcp", **request(token, *arguments, **headers))


def call(server, token, tool, era=NEW, **arguments):
    reply = post(server, token, "tools/call", {"name": tool, "arguments": arguments}, era)
    return result(reply)["content"][0]["text"]


def leads(server, token, era=NEW):
    return call(server, token, "odoo_search_read", era, **OWN_LEADS)


def owners(text):
    return set(re.findall(r"Lead of ([\w-]+)\.", text))


def propose(server, token, name, era=NEW):
    """The id of a plan that waits to create a contact."""
    return plan_id(call(server, token, "odoo_create_draft", era, model="res.partner", values={"name": name}))


def unique(name):
    return f"{name} {secrets.token_hex(4)}"


def stored(home, url=None):
    """Everything in the store, as text."""
    with closing(Database(home, url)) as database, database.connections.transaction(write=False) as reading:
        # As tuples, since a Row shortens the long values that it prints.
        return str(
            [tuple(row) for table in metadata.sorted_tables for row in reading.execute(table.select())]
        )


def plan_id(text, state="pending"):
    found = re.match(rf"plan (\w+) {state}", text)
    assert found, text
    return found[1]


def settings_of(running, home, **given):
    return Settings(**{"home": home, "url": running.url, "db": running.database, **given})


def audit_rows(home, url=None, **equal):
    with closing(Database(home, url)) as database:
        return [row for page in database.audit.pages(Filter(equal)) for row in page]


@contextmanager
def empty_postgresql(name):
    """The URL of a new database in the sandbox's cluster."""
    cluster = Postgres(sandbox_home(), lambda _message: None)
    with cluster.in_use():
        cluster.create(name)
        try:
            yield f"postgresql://{USER}@/{name}?host={cluster.socket_folder}"
        finally:
            cluster.drop(name)


@contextmanager
def unreachable(url):
    """That one database drops its connections, and takes no new one."""
    name = make_url(url).database
    with psycopg.connect(url, dbname="postgres", autocommit=True) as cluster:
        cluster.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS false')
        try:
            cluster.execute(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s", [name]
            )
            yield
        finally:
            cluster.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS true')


@contextmanager
def all_at_once(*servers):
    with ExitStack() as stack:
        with ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(stack.enter_context, servers))
        yield servers


HTTP = httpx2.Client(trust_env=False, timeout=120, limits=httpx2.Limits(max_keepalive_connections=0))
