"""The registry's tools, resources and prompts as an MCP server."""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from odoogate import __version__
from odoogate.changes.plan import State
from odoogate.changes.view import PlanView
from odoogate.errors import Code, GateError
from odoogate.mcp import consent
from odoogate.settings import Settings
from odoogate.tools.gate import Gate
from odoogate.tools.prompts import Prompt, find_prompt, prompts
from odoogate.tools.registry import INSTRUCTIONS, TOOLS
from odoogate.tools.resources import RESOURCES
from odoogate.tools.tool import Answer, Tool
from odoogate.tools.translations import translator

Context = ServerRequestContext[Any]
GateFor = Callable[[Context], AbstractAsyncContextManager[Gate]]

_PLAIN = "text/plain"
_HINTS = {
    "reads": types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    # Open, since Odoo can send e-mail on any change.
    "adds": types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True),
    "changes": types.ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=True),
}


def build_server(gate_for: GateFor, settings: Settings, *, dialogs: bool) -> Server[Any]:
    """`dialogs` says that whoever answers at the client is the user, and so may approve there."""
    translate = translator(settings.locale)

    async def list_tools(context: Context, _params: object) -> types.ListToolsResult:
        async with gate_for(context) as gate:
            return types.ListToolsResult(tools=[_listed(tool, translate) for tool in gate.tools()])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            async with gate_for(context) as gate:
                answer = await _answer(gate, context, params, dialogs)
        except GateError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        if isinstance(answer, types.InputRequiredResult):
            return answer
        return types.CallToolResult(content=[types.TextContent(text=str(answer))], is_error=False)

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with _as_protocol_error({"uri": params.uri}):
            async with gate_for(context) as gate:
                text = str(await gate.read_resource(params.uri))
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=_PLAIN, text=text)]
        )

    server: Server[Any] = Server(
        "odoogate",
        version=__version__,
        instructions=translate(INSTRUCTIONS),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=read_resource,
        on_list_prompts=partial(_list_prompts, settings.home),
        on_get_prompt=partial(_get_prompt, settings.home),
    )
    # A dialog's answer counts only with the state that this process sealed for that very call.
    # The list replaces the SDK's tracing, which would hand errors to any exporter in the process.
    server.middleware = [
        RequestStateBoundary(RequestStateSecurity.ephemeral(ttl=3600), default_audience="odoogate")
    ]
    return server


def _listed(tool: Tool, translate: Callable[[str], str]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=translate(tool.description),
        input_schema=tool.input_schema(translate),
        annotations=_HINTS[tool.effect],
    )


async def _answer(
    gate: Gate, context: Context, params: types.CallToolRequestParams, dialogs: bool
) -> Answer | types.InputRequiredResult:
    progress = context.session.report_progress
    if dialogs and params.request_state:
        return await consent.resume(gate, params, progress)
    answer = await gate.call(params.name, params.arguments, progress=progress)
    if not (dialogs and isinstance(answer, PlanView) and TOOLS[params.name].effect != "reads"):
        return answer
    theirs_to_approve = answer.state is State.PENDING and not answer.needs_second
    return await consent.ask(gate, context, answer, progress) if theirs_to_approve else answer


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


def _prompts(home: Path) -> dict[str, Prompt]:
    from odoogate.agents.roles import Roles

    with _as_protocol_error():
        return {role.name: role.prompt for role in Roles(home).all().values()} | prompts()


async def _list_prompts(home: Path, _context: object, _params: object) -> types.ListPromptsResult:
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
            for prompt in _prompts(home).values()
        ]
    )


async def _get_prompt(
    home: Path, _context: object, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    with _as_protocol_error():
        prompt = find_prompt(params.name, _prompts(home))
        content = types.TextContent(text=prompt.render(params.arguments or {}))
    return types.GetPromptResult(
        description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
    )


@contextmanager
def _as_protocol_error(data: object = None) -> Iterator[None]:
    """Resources and prompts have no isError."""
    try:
        yield
    except GateError as error:
        ours = error.code in (Code.ODOO_UNAVAILABLE, Code.STORE_UNAVAILABLE, Code.INVALID_CONFIG)
        raise MCPError(types.INTERNAL_ERROR if ours else types.INVALID_PARAMS, str(error), data) from None
