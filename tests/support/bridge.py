"""Lets the gateway's own tests reach the addon's Backend, which exists only inside Odoo's process.

The bridge passes calls, results and errors through as they are: it reads nothing and classifies nothing.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from odoogate import Code, GateError, api
from odoogate.odoo.backend import RefusedError, Server
from odoogate.sandbox.process import Daemon, free_port
from support.odoo import Odoo

INSIDE = Path(__file__).with_name("bridge_inside.py")


@dataclass
class Bridged(Odoo):
    address: str

    def login(self, user):
        return {**super().login(user), "url": self.address, "transport": "auto"}


class BridgeBackend:
    def __init__(self, settings):
        self._login = settings.username
        self._client = httpx2.AsyncClient(base_url=settings.url, trust_env=False, timeout=120)

    async def server(self):
        return Server(**await self._send(None))

    async def call(self, model, method, arguments, *, bulk=False):
        return await self._send([model, method, arguments])

    async def close(self):
        await self._client.aclose()

    async def _send(self, call):
        reply = (await self._client.post("/", content=json.dumps([self._login, call]))).json()
        if "code" in reply:
            raise (RefusedError if reply["refused"] else GateError)(Code(reply["code"]), reply["message"])
        return reply["result"]


@contextmanager
def serving(sandbox):
    """Gives the bridge's address. While it runs, `odoogate.connect` to that address goes over it."""
    server, port = sandbox.server(), free_port()
    address, over_rpc = f"http://127.0.0.1:{port}", api.RpcBackend
    daemon = Daemon("The bridge", sandbox.folder / "bridge")
    shell = server.command("shell", "--no-http", "--log-level=warn")
    daemon.start(["sh", "-c", 'exec "$@" <"$0"', INSIDE, *shell], server.environment | {"PORT": str(port)})
    try:
        daemon.wait_until(lambda: "serving" in daemon.log.read_text(), timeout=180)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(api, "RpcBackend", lambda s: (BridgeBackend if s.url == address else over_rpc)(s))
            yield address
    finally:
        daemon.stop()
