"""`odoogate mcp`."""

import gc
from typing import TYPE_CHECKING

from odoogate.cli import settle
from odoogate.cli.options import with_settings

if TYPE_CHECKING:
    from odoogate.settings import Settings


@with_settings
def mcp(settings: "Settings") -> None:
    """Serve an MCP client over standard input and output."""
    gc.disable()  # the SDK's import makes so many objects that even a rare collection takes 30 ms
    import asyncio

    from odoogate.mcp.stdio import serve

    settle()
    asyncio.run(serve(settings))
