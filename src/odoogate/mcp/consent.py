"""Asks the person at the client to approve a plan, in the client's own dialog.

Only for standard input and output, where the client is the user's own program. The agent sees neither
the dialog nor the sealed state that ties its answer to the plan.
"""

from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from odoogate.changes.view import PlanView
from odoogate.tools.gate import Gate
from odoogate.tools.road import Progress

_KEY = "consent"
_BY = "client dialog"
_SCHEMA = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve this change", "default": False}},
    "required": ["approve"],
}


async def ask(
    gate: Gate, context: ServerRequestContext[Any], plan: PlanView, progress: Progress
) -> PlanView | types.InputRequiredResult:
    offered = getattr(context.session.client_capabilities, "elicitation", None)
    if offered is None or (offered.url is not None and offered.form is None):
        return plan
    message = f"An agent asks to make this change in Odoo (plan {plan.id}):\n\n{plan.question}"
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        request = types.ElicitRequest(
            params=types.ElicitRequestFormParams(message=message, requested_schema=_SCHEMA)
        )
        return types.InputRequiredResult(input_requests={_KEY: request}, request_state=plan.id)
    try:
        answer = await context.session.elicit_form(message, _SCHEMA, context.request_id)
    except MCPError:
        return plan
    return await _heed(gate, plan.id, answer, progress)


async def resume(gate: Gate, params: types.CallToolRequestParams, progress: Progress) -> PlanView:
    """The second round of a call in the 2026 protocol. The server's middleware has unsealed its state."""
    return await _heed(gate, str(params.request_state), (params.input_responses or {}).get(_KEY), progress)


async def _heed(gate: Gate, plan: str, answer: object, progress: Progress) -> PlanView:
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return await gate.plan(plan)  # the dialog was dismissed, so the plan still waits
    if answer.action == "accept" and (answer.content or {}).get("approve") is True:
        return await gate.approve(plan, by=_BY, progress=progress)
    return await gate.reject(plan, by=_BY)
