"""An MCP server that does nothing: the floor for the start of any server on the SDK."""

import asyncio

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


async def _no_tools(_context, _params):
    return types.ListToolsResult(tools=[])


async def main():
    server = Server("empty", on_list_tools=_no_tools)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
