"""Finds out what the server speaks, logs in once, and stops trying a key that was refused."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import RefusedError, Server
from odoogate.odoo.faults import NOT_A_KEY
from odoogate.odoo.rpc.http import IN_FLIGHT, Http, LayerError, SilenceError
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
        self._turns = asyncio.Semaphore(IN_FLIGHT)
        self._refusal: str | None = None
        self.locks_out = False  # whether this Odoo may shut out an address that fails to log in

    async def server(self) -> Server:
        return (await self._connected())[0]

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool = False) -> Any:
        _, wire = await self._connected()
        async with self._turn():
            return await wire.call(model, method, arguments, bulk=bulk)

    async def close(self) -> None:
        self._connection.close()
        if self._http:
            await self._http.close()

    async def _connected(self) -> tuple[Server, Json2 | JsonRpc]:
        return await self._connection.get(None, self._connect)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Ten failed logins make Odoo 14 lock out everyone who shares the gateway's address.

        So once the key is refused nothing more is sent, not even what was already waiting.
        """
        async with self._turns:
            if self._refusal:
                raise RefusedError(Code.AUTHENTICATION_FAILED, self._refusal)
            try:
                yield
            except GateError as error:
                if error.code is Code.AUTHENTICATION_FAILED:
                    self._refusal = error.message
                raise

    async def _connect(self) -> tuple[Server, Json2 | JsonRpc]:
        settings = self._settings
        url, key = settings.credentials()
        http = self._http = self._http or Http(url, settings.timeout, settings.max_response_bytes)
        try:
            async with self._turn():
                version, major = await _version(http)
                self.locks_out = major < JSON2_SINCE
                uid, wire = await self._log_in(http, key, major)
        except SilenceError:
            raise GateError(
                Code.ODOO_UNAVAILABLE,
                f"Odoo did not answer within {settings.timeout:g} s while odoogate was connecting. "
                "Check ODOO_URL, and any firewall or VPN on the way; for a slow Odoo raise ODOOGATE_TIMEOUT.",
            ) from None
        return Server(version, major, wire.name, settings.db, uid), wire

    async def _log_in(self, http: Http, key: str, major: int) -> tuple[int, Json2 | JsonRpc]:
        wire = self._choose(http, key, major)
        try:
            return await wire.log_in(), wire
        except LayerError as error:
            hidden = wire.name == "json2" and error.status == 404 and error.code is Code.ODOO_UNAVAILABLE
            if not (hidden and self._may_use_jsonrpc()):
                raise
        except GateError as error:
            if wire.name == "json2" and error.code is Code.AUTHENTICATION_FAILED and not _is_key(key):
                raise GateError(error.code, NOT_A_KEY) from None
            raise
        wire = self._jsonrpc(http, key, major)
        return await wire.log_in(), wire

    def _choose(self, http: Http, key: str, major: int) -> Json2 | JsonRpc:
        transport = self._settings.transport
        if transport == "json2" and major < JSON2_SINCE:
            raise GateError(
                Code.TRANSPORT_UNSUPPORTED,
                f"Odoo {major} has no JSON-2 API. Set ODOO_TRANSPORT to auto or jsonrpc.",
            )
        is_password = not _is_key(key)  # which JSON-2 does not take
        if transport == "jsonrpc" or major < JSON2_SINCE or (is_password and self._may_use_jsonrpc()):
            return self._jsonrpc(http, key, major)
        if not (key.isascii() and key.isprintable()):
            raise GateError(Code.INVALID_CONFIG, NOT_A_KEY)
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
                Code.INVALID_CONFIG,
                f"this Odoo {major} is reached over JSON-RPC, which needs the database's name and the "
                f"user's login. Set {missing}.",
            )
        return JsonRpc(http, key, db, username)


def _is_key(secret: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}", secret))


async def _version(http: Http) -> tuple[str, int]:
    about = ("the server", "version")
    try:
        info = await rpc(http, "/web/webclient/version_info", {}, about=about, bulk=True)
    except LayerError as error:
        if error.status not in (403, 404):  # a proxy may let through the API's paths and nothing else
            raise
        params = {"service": "common", "method": "version", "args": []}
        info = await rpc(http, "/jsonrpc", params, about=about, bulk=True)
    version = str(info.get("server_serie")) if isinstance(info, dict) else ""
    match = re.fullmatch(r"(?:saas[~-])?(\d+)\.\d+", version)
    if not match or int(match[1]) < OLDEST:
        raise GateError(
            Code.TRANSPORT_UNSUPPORTED,
            f"the server's version is {version[:20]!r}. odoogate needs Odoo {OLDEST} or later.",
        )
    return version, int(match[1])
