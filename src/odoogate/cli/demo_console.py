"""The demo's team server, which runs in the background for as long as its sandbox does."""

import os
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path

from odoogate.sandbox import Running, Sandbox
from odoogate.sandbox.process import LOOPBACK, free_port

_USUAL_PORT = 8080


def start_console(sandbox: Sandbox, running: Running, home: Path) -> Callable[[], str]:
    """Starts it, and gives a function that waits for it and says how to sign in."""
    if not (find_spec("jinja2") and find_spec("prometheus_client")):
        return lambda: "It needs the extra: pip install 'odoogate[server]'"
    sandbox.companion.stop()
    port = free_port(_USUAL_PORT)
    options = [
        "--home",
        home,
        "--url",
        running.url,
        "--db",
        running.database,
        "--port",
        str(port),
        "--allow-write",
    ]
    sandbox.companion.start(
        [sys.executable, "-E", "-P", "-m", "odoogate", "serve", *map(str, options)], inherited()
    )

    def announce() -> str:
        sandbox.companion.wait_until(lambda: _is_healthy(port), timeout=60)
        admin = running.accounts["admin"]
        return (
            f"http://{LOOPBACK}:{port}    login: {admin.login}    API key: {admin.key}\n"
            "It exposes nothing until you choose a policy on its Exposure page."
        )

    return announce


def inherited() -> dict[str, str]:
    """None of the user's own settings, which are for their real Odoo."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("ODOO", "MCP_"))}


def _is_healthy(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(LOOPBACK, port, timeout=5)) as connection:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    return False
