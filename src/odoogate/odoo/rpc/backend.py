"""Finds out what the server speaks, logs in once, and stops trying a key that was refused."""

import math
import re
from collections.abc import Mapping
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import Server
from odoogate.odoo.rpc.http import Http, LayerError
from odoogate.odoo.rpc.wires import Json2, JsonRpc, rpc
from odoogate.settings import Settings
from odoogate.tasks import Memo

OLDEST = 14
JSON2_SINCE = 19


class RpcBackend:
    """Connects on first use, so that it can be made without credentials."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._http: Http | None = None
        self._connection: Memo[None, tuple[Server, Json2 | JsonRpc]] = Memo(math.inf)
        self._refusal: str | None = None

    async def server(self) -> Server:
        return (await self._connected())[0]

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool = False) -> Any:
        _, wire = await self._connected()
        try:
            return await wire.call(model, method, arguments, bulk=bulk)
        except GateError as error:
            self._remember_refusal(error)
            raise

    async def close(self) -> None:
        self._connection.close()
        if self._http:
            await self._http.close()

    async def _connected(self) -> tuple[Server, Json2 | JsonRpc]:
        if self._refusal:
            raise GateError(Code.AUTHENTICATION_FAILED, self._refusal)
        try:
            return await self._connection.get(None, self._connect)
        except GateError as error:
            self._remember_refusal(error)
            raise

    def _remember_refusal(self, error: GateError) -> None:
        # Ten failed logins make Odoo 14 lock out everyone who shares the gateway's address.
        if error.code is Code.AUTHENTICATION_FAILED:
            self._refusal = error.message

    async def _connect(self) -> tuple[Server, Json2 | JsonRpc]:
        settings = self._settings
        url, key = settings.credentials()
        http = self._http = self._http or Http(url, settings.timeout, settings.max_response_bytes)
        version, major = await _version(http)
        wire = self._choose(http, key, major)
        try:
            uid = await wire.log_in()
        except LayerError as error:
            if not (error.status == 404 and wire.name == "json2" and self._may_use_jsonrpc()):
                raise
            wire = self._jsonrpc(http, key, major)
            uid = await wire.log_in()
        return Server(version, major, wire.name, settings.db, uid), wire

    def _choose(self, http: Http, key: str, major: int) -> Json2 | JsonRpc:
        transport = self._settings.transport
        if transport == "json2" and major < JSON2_SINCE:
            raise GateError(
                Code.TRANSPORT_UNSUPPORTED,
                f"Odoo {major} has no JSON-2 API. Set ODOO_TRANSPORT to auto or jsonrpc.",
            )
        is_password = not re.fullmatch(r"[0-9a-f]{40}", key)  # which JSON-2 does not take
        if transport == "jsonrpc" or major < JSON2_SINCE or (is_password and self._may_use_jsonrpc()):
            return self._jsonrpc(http, key, major)
        if not (key.isascii() and key.isprintable()):
            raise GateError(
                Code.INVALID_CONFIG,
                "ODOO_API_KEY is not an API key. To use a password, set ODOO_DB and ODOO_USERNAME too.",
            )
        return Json2(http, key, self._settings.db)

    def _may_use_jsonrpc(self) -> bool:
        settings = self._settings
        return settings.transport == "auto" and bool(settings.db and settings.username)

    def _jsonrpc(self, http: Http, key: str, major: int) -> JsonRpc:
        db, username = self._settings.db, self._settings.username
        if not (db and username):
            missing = " and ".join(
                name for name, value in (("ODOO_DB", db), ("ODOO_USERNAME", username)) if not value
            )
            raise GateError(
                Code.INVALID_CONFIG, f"JSON-RPC, in use for this Odoo {major}, needs {missing}. Set it."
            )
        return JsonRpc(http, key, db, username)


async def _version(http: Http) -> tuple[str, int]:
    about = ("the server", "version")
    try:
        info = await rpc(http, "/web/webclient/version_info", {}, about=about)
    except LayerError as error:
        if error.status not in (403, 404):  # a proxy may let through the API's paths and nothing else
            raise
        info = await rpc(
            http, "/jsonrpc", {"service": "common", "method": "version", "args": []}, about=about
        )
    version = str(info.get("server_serie")) if isinstance(info, dict) else ""
    match = re.fullmatch(r"(?:saas[~-])?(\d+)\.\d+", version)
    if not match or int(match[1]) < OLDEST:
        raise GateError(
            Code.TRANSPORT_UNSUPPORTED,
            f"the server's version is {version[:20]!r}. odoogate needs Odoo {OLDEST} or later.",
        )
    return version, int(match[1])
