"""Serves one client over standard input and output."""

import logging
from contextlib import nullcontext

from mcp.server.stdio import stdio_server

from odoogate.api import open_gate
from odoogate.errors import GateError
from odoogate.mcp.pipes import piped
from odoogate.mcp.server import build_server
from odoogate.settings import Settings

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    try:
        await _serve(settings)
    except* ConnectionError:
        log.debug("the client has stopped reading")


async def _serve(settings: Settings) -> None:
    with piped() as lines:
        async with open_gate(settings, "mcp") as gate, stdio_server(lines, lines) as (reading, writing):
            try:
                gate.policy()
            except GateError as error:
                # Clients bury a failed start in their logs. Each call will give this error where it is read.
                log.error("%s", error)
            server = build_server(lambda _: nullcontext(gate), settings, dialogs=True)
            await server.run(reading, writing, server.create_initialization_options())
