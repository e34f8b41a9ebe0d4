"""The registry's tools, resources and prompts as an MCP server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server

from odoogate import __version__
from odoogate.errors import Code, GateError
from odoogate.tools.gate import Gate
from odoogate.tools.prompts import find_prompt, prompts
from odoogate.tools.registry import INSTRUCTIONS, TOOLS
from odoogate.tools.resources import RESOURCES
from odoogate.tools.translations import translator

_PLAIN = "text/plain"
_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


def build_server(gate: Gate, locale: str = "en") -> Server[Any]:
    translate = translator(locale)
    tools = [
        types.Tool(
            name=tool.name,
            description=translate(tool.description),
            input_schema=tool.input_schema(translate),
            annotations=_READS,
        )
        for tool in TOOLS.values()
    ]

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, failed = str(await gate.call(params.name, params.arguments)), False
        except GateError as error:
            text, failed = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    async def read_resource(
        _context: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with _as_protocol_error():
            text = str(await gate.read_resource(params.uri))
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=_PLAIN, text=text)]
        )

    return Server(
        "odoogate",
        version=__version__,
        instructions=translate(INSTRUCTIONS),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _list_resources(_context: object, _params: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(
        resources=[
            types.Resource(name=each.path, uri=each.uri, description=each.description, mime_type=_PLAIN)
            for each in RESOURCES
            if not each.is_template
        ]
    )


async def _list_templates(_context: object, _params: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(
        resource_templates=[
            types.ResourceTemplate(
                name=each.path, uri_template=each.uri, description=each.description, mime_type=_PLAIN
            )
            for each in RESOURCES
            if each.is_template
        ]
    )


async def _list_prompts(_context: object, _params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(
                name=prompt.name,
                description=prompt.description,
                arguments=[
                    types.PromptArgument(name=name, description=f"Default: {default}", required=False)
                    for name, default in prompt.arguments.items()
                ],
            )
            for prompt in prompts().values()
        ]
    )


async def _get_prompt(_context: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    with _as_protocol_error():
        prompt = find_prompt(params.name)
        content = types.TextContent(text=prompt.render(params.arguments or {}))
    return types.GetPromptResult(
        description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
    )


@contextmanager
def _as_protocol_error() -> Iterator[None]:
    """Resources and prompts have no isError."""
    try:
        yield
    except GateError as error:
        ours = error.code in (Code.ODOO_UNAVAILABLE, Code.STORE_UNAVAILABLE, Code.INVALID_CONFIG)
        raise MCPError(types.INTERNAL_ERROR if ours else types.INVALID_PARAMS, str(error)) from None
