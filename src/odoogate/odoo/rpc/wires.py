"""Odoo's two HTTP APIs: JSON-2 since 19, and JSON-RPC before it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.odoo.faults import BAD_LOGIN, READS, classify
from odoogate.odoo.rpc.http import Http

# JSON-RPC takes these by position: it insists on some, and versions and addons rename the others.
_POSITIONAL = ("ids", "domain", "fields", "vals_list", "vals")


@dataclass
class Json2:
    http: Http
    key: str = field(repr=False)
    database: str | None
    name = "json2"

    async def log_in(self) -> int:
        context = await self.call("res.users", "context_get", {}, bulk=True)
        return _user_id(context.get("uid") if isinstance(context, dict) else None)

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool) -> Any:
        headers = {"Authorization": f"Bearer {self.key}"}
        if self.database:
            headers["X-Odoo-Database"] = self.database
        path = f"/json/2/{model}/{method}"
        reply = await self.http.post(path, arguments, headers=headers, repeatable=method in READS, bulk=bulk)
        if reply.status == 200 and reply.is_json:
            return reply.body
        if reply.status != 429 and _is_exception(reply.body):
            raise classify(reply.body, model, method)
        raise reply.not_from_odoo()


@dataclass
class JsonRpc:
    http: Http
    key: str = field(repr=False)
    database: str
    username: str
    uid: int = 0
    name = "jsonrpc"

    async def log_in(self) -> int:
        arguments = [self.database, self.username, self.key, {}]
        params = {"service": "common", "method": "authenticate", "args": arguments}
        uid = await rpc(self.http, "/jsonrpc", params, about=("res.users", "authenticate"), bulk=True)
        if uid is False:
            raise GateError(Code.AUTHENTICATION_FAILED, BAD_LOGIN)
        self.uid = _user_id(uid)
        return self.uid

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool) -> Any:
        named = dict(arguments)
        first = [named.pop(name) for name in _POSITIONAL if name in named]
        call = [self.database, self.uid, self.key, model, method, first, named]
        params = {"service": "object", "method": "execute_kw", "args": call}
        return await rpc(
            self.http, "/jsonrpc", params, about=(model, method), repeatable=method in READS, bulk=bulk
        )


async def rpc(
    http: Http,
    path: str,
    params: Mapping[str, Any],
    *,
    about: tuple[str, str],
    repeatable: bool = True,
    bulk: bool = False,
) -> Any:
    envelope = {"jsonrpc": "2.0", "method": "call", "id": 1, "params": params}
    reply = await http.post(path, envelope, repeatable=repeatable, bulk=bulk)
    if reply.status != 200 or not isinstance(reply.body, dict) or "jsonrpc" not in reply.body:
        raise reply.not_from_odoo()
    if "error" not in reply.body:
        return reply.body.get("result")  # absent when the method returned None
    error = reply.body["error"]
    if isinstance(error, dict) and _is_exception(error.get("data")):
        raise classify(error["data"], *about)
    raise reply.not_from_odoo()


def _is_exception(body: Any) -> bool:
    """Odoo names an exception with its module. An API gateway's own JSON errors do not."""
    return isinstance(body, dict) and "message" in body and "." in str(body.get("name"))


def _user_id(value: Any) -> int:
    if type(value) is not int:
        raise GateError(
            Code.ODOO_UNAVAILABLE,
            "something other than Odoo's API answered the login. Check ODOO_URL, and any proxy before Odoo.",
        )
    return value
