"""Starts Odoo cut off from the network: `python launch.py SOURCE_ROOT [Odoo's arguments]`.

It runs in Odoo's own environment, on Python 3.8 or newer.
"""

import socket
import sys
from importlib import import_module
from typing import Any

LOOPBACK = (None, "localhost", "127.0.0.1", "::1")


def stay_on_loopback() -> None:
    """Odoo has no one switch for its online services, but each of its clients resolves the host first."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host: Any, *args: Any, **kwargs: Any) -> Any:
        if host not in LOOPBACK:
            raise socket.gaierror(socket.EAI_NONAME, f"the sandbox does not connect to {host}")
        return resolve(host, *args, **kwargs)

    socket.getaddrinfo = resolve_loopback


if __name__ == "__main__":
    stay_on_loopback()
    sys.path[0] = sys.argv.pop(1)
    import_module("odoo.cli").main()
