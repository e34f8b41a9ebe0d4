"""An MCP server that only passes a call on to Odoo: the floor for any gateway on the SDK."""

import asyncio
import os
import ssl

import httpx2
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


async def main():
    headers = {
        "Authorization": f"Bearer {os.environ['ODOO_API_KEY']}",
        "X-Odoo-Database": os.environ["ODOO_DB"],
    }
    odoo = httpx2.AsyncClient(
        base_url=f"{os.environ['ODOO_URL']}/json/2/",
        headers=headers,
        trust_env=False,
        timeout=120,
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # which loads no certificates
    )

    async def tools(_context, _params):
        return types.ListToolsResult(tools=[types.Tool(name="call", input_schema={"type": "object"})])

    async def call(_context, params):
        reply = await odoo.post(params.arguments["path"], json=params.arguments["body"])
        return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)

    server = Server("relay", on_list_tools=tools, on_call_tool=call)
    async with odoo, stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
