"""What a client needs to reach a running sandbox, and the call that shows that it is ready."""

import json
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import Any


@dataclass(frozen=True)
class Account:
    login: str
    password: str = field(repr=False)
    key: str = field(repr=False)
    tz: str


@dataclass(frozen=True)
class Running:
    url: str
    database: str
    version: int
    """Odoo's major version."""
    accounts: dict[str, Account]
    """Under "admin", "seller", "bookkeeper" and "employee"."""


def answers(running: Running) -> bool:
    """Logs in with a key. That loads the registry and the routes, and no other server on the port passes."""
    admin = running.accounts["admin"]
    try:
        if running.version >= 19:
            return "uid" in _post(running, "/json/2/res.users/context_get", {})
        arguments = [running.database, admin.login, admin.key, {}]
        call = {"service": "common", "method": "authenticate", "args": arguments}
        return bool(_post(running, "/jsonrpc", {"jsonrpc": "2.0", "params": call}).get("result"))
    except (OSError, HTTPException, ValueError):
        return False


def _post(running: Running, path: str, body: dict[str, Any]) -> Any:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {running.accounts['admin'].key}"}
    with closing(HTTPConnection(running.url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("POST", path, json.dumps(body), headers)
        return json.load(connection.getresponse())
