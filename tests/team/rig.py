"""What the team server's tests share: bare MCP requests, users of their own, and a PostgreSQL store."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import httpx2

from odoogate.sandbox.home import sandbox_home
from odoogate.sandbox.postgres import USER, Postgres
from odoogate.settings import Settings
from odoogate.store.audit import Filter
from odoogate.store.database import Database

ERAS = OLD, NEW = "2025-11-25", "2026-07-28"
MASTER_KEY = "the master key of these tests, and long enough"
POLICY = """
extends = "standard"

[models."res.partner"]
access = "read"
create = "approve"
writable = ["name"]

[models."crm.lead"]
access = "read"
create = "auto"
write = "approve"
writable = ["name"]
"""
_SELLERS = """
import json
groups = "group_ids" if "group_ids" in env["res.users"]._fields else "groups_id"
rights = [env.ref(name).id for name in ("base.group_user", "sales_team.group_sale_salesman")]
keys, quiet = {}, env["base"].with_context(no_reset_password=True, tracking_disable=True).env
for login in %r:
    user = quiet["res.users"].search([("login", "=", login)])
    if not user:
        user = quiet["res.users"].create({"login": login, "name": login, groups: [(6, 0, rights)]})
        quiet["crm.lead"].create({"name": f"Lead of {login}.", "user_id": user.id})
    keys[login] = env["res.users.apikeys"].with_user(user).sudo()._generate(None, "team", None)
print(json.dumps(keys))
"""
OWN_LEADS = {"model": "crm.lead", "domain": '[["name", "like", "Lead of "]]', "fields": ["name"]}


def sellers(odoo, logins):
    """Their keys, on Odoo 19. Of the leads named "Lead of LOGIN.", Odoo shows each only their own."""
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
def all_at_once(*servers):
    with ExitStack() as stack:
        with ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(stack.enter_context, servers))
        yield servers


HTTP = httpx2.Client(trust_env=False, timeout=120, limits=httpx2.Limits(max_keepalive_connections=0))
