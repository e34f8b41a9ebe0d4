"""The in-process Backend: it reads as one person, and can do nothing else."""

import asyncio
import json
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from odoo import api, release
from odoo.exceptions import UserError
from odoo.modules.registry import Registry
from odoo.tools.json import json_default

from odoogate import limits
from odoogate.errors import Code, GateError
from odoogate.odoo.backend import RefusedError, Server
from odoogate.odoo.faults import classify

_logger = logging.getLogger(__name__)

METHODS = frozenset(
    {"fields_get", "formatted_read_group", "read", "search", "search_count", "search_read", "web_search_read"}
)
STATEMENT_SECONDS = 30


class InProcessBackend:
    """Holds a user's id and no environment, so nothing of its maker's rights or cache can reach a read."""

    def __init__(self, registry: Registry, uid: int) -> None:
        if uid == api.SUPERUSER_ID:  # Odoo checks nothing for this user
            raise GateError(Code.PERMISSION_DENIED, "the assistant does not read as the superuser.")
        self._registry = registry
        self._uid = uid
        # The ORM blocks. In a thread of its own it cannot keep a turn from ending on time.
        self._thread = ThreadPoolExecutor(1, "odoogate")

    async def server(self) -> Server:
        return Server(
            release.series, release.version_info[0], "in-process", self._registry.db_name, self._uid
        )

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool = False) -> Any:
        if method not in METHODS:
            raise RefusedError(Code.NOT_EXPOSED, f"the assistant only reads, so it cannot call {method}.")
        loop = asyncio.get_running_loop()
        reply = await loop.run_in_executor(self._thread, self._reply, model, method, json.dumps(arguments))
        if len(reply) > limits.RESPONSE_BYTES:
            raise GateError(Code.TOO_LARGE, "Odoo's reply is too large. Ask for fewer records or fields.")
        return json.loads(reply)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _reply(self, model: str, method: str, arguments: str) -> str:
        """JSON in and out, as on the wire: the core gets the same types, and never a recordset."""
        try:
            # A transaction for each read, always rolled back: a failed statement spoils no later one, and a
            # computed field that writes leaves nothing. It cannot be READ ONLY, because Odoo's analysis
            # models make a temporary table of exchange rates.
            with closing(self._registry.cursor()) as cr:
                cr.commit = _refuse_commit
                cr.execute("SET LOCAL statement_timeout = %s", [STATEMENT_SECONDS * 1000])
                return json.dumps(self._read(cr, model, method, json.loads(arguments)), default=json_default)
        except Exception as error:  # noqa: BLE001 - as at Odoo's own RPC door, whatever it is
            if model in self._registry and not isinstance(error, UserError):
                _logger.info("%s.%s failed: %r", model, method, error)
            raise classify({"name": type(error).__name__, "message": str(error)}, model, method) from None

    def _read(self, cr: Any, model: str, method: str, named: dict[str, Any]) -> Any:
        env = api.Environment(cr, self._uid, named.pop("context", {}), su=False)
        result = getattr(env[model].browse(named.pop("ids", ())), method)(**named)
        return result.ids if method == "search" else result


def _refuse_commit() -> None:
    raise RuntimeError("the assistant's reads are never committed")
