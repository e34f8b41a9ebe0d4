"""The tools that change Odoo. Each turns its arguments into the operations of one plan."""

from typing import TYPE_CHECKING, Any

from odoogate.changes.plan import Plan
from odoogate.changes.request import Operation, read_operation, read_operations
from odoogate.changes.view import PlanError, PlanView, view
from odoogate.tools.tool import COMPANY, MODEL, Answer, Parameter, Tool

if TYPE_CHECKING:
    from odoogate.changes.clerk import Clerk

_AGAIN = Parameter("again", "boolean", "Repeat a request on purpose. A person must then approve.")


async def _create_draft(clerk: "Clerk", again: bool = False, **given: Any) -> PlanView:
    return await _submit(clerk, [read_operation({**given, "method": "create"})], again)


async def _execute_method(clerk: "Clerk", again: bool = False, **given: Any) -> Answer:
    from odoogate.changes.planner import ask_method, only_reads

    operation = read_operation(given)
    if only_reads(clerk.scope, operation):
        clerk.scope.call.operation = operation.method
        return await ask_method(clerk.scope, clerk.desk, operation)
    return await _submit(clerk, [operation], again)


async def _batch_execute(clerk: "Clerk", operations: Any, again: bool = False) -> PlanView:
    return await _submit(clerk, read_operations(operations), again)


async def _attach_file(
    clerk: "Clerk", model: str, filename: str, again: bool = False, **record: Any
) -> PlanView:
    given = {"model": model, "method": "attach", "ids": [record["id"]], "kwargs": {"filename": filename}}
    return await _submit(clerk, [read_operation(given)], again)


async def _plan(clerk: "Clerk", plan: str) -> PlanView:
    return seen_by(clerk, await clerk.look(plan))


async def _submit(clerk: "Clerk", operations: list[Operation], again: bool) -> PlanView:
    return raising(seen_by(clerk, await clerk.submit(operations, again=again)))


def seen_by(clerk: "Clerk", plan: Plan) -> PlanView:
    return view(plan, clerk.scope.identity.zone, clerk.scope.call.notes, clerk.approvals)


def raising(plan: PlanView) -> PlanView:
    if plan.fault:
        raise PlanError(plan, plan.fault)
    return plan


CREATE_DRAFT = Tool(
    "odoo_create_draft",
    "Create one draft record with its lines. A retry is safe: it returns the same plan.",
    (
        MODEL,
        Parameter(
            "values",
            "json",
            "Fields as JSON. Names can stand for ids:",
            required=True,
            example=(
                '{"partner_id":"Juniper Hollow '
                'Inc","order_line":[{"product_id":"FURN_7777","product_uom_qty":2}]}'
            ),
        ),
        Parameter("expected_total", "number", "The total with tax on the source document, to check against."),
        COMPANY,
        _AGAIN,
    ),
    _create_draft,
    "plan",
    offered=lambda granted: "create" in granted,
    effect="adds",
)
EXECUTE_METHOD = Tool(
    "odoo_execute_method",
    "Create, write, unlink, or run an action. odoo://methods/{model} lists those granted. "
    "A person may have to approve.",
    (
        MODEL,
        Parameter("method", "text", "create, write, unlink or an action.", required=True),
        Parameter("ids", "ids", "The records."),
        Parameter("values", "json", "Fields as JSON, for create and write."),
        Parameter("kwargs", "json", "An action's options as JSON."),
        COMPANY,
        _AGAIN,
    ),
    _execute_method,
    "plan",
    offered=bool,
    effect="changes",
)
BATCH_EXECUTE = Tool(
    "odoo_batch_execute",
    "Several steps, checked together, with one approval. It stops at the first failure.",
    (
        Parameter(
            "operations",
            "json",
            "JSON list of {model, method, ids, values, kwargs, expected_total}. "
            '"$1" is the record of step 1. '
            "Method attach takes kwargs.filename:",
            required=True,
            example='[{"model":"sale.order","method":"create","values":{"partner_id":"Juniper Hollow Inc"}},'
            '{"model":"sale.order","method":"message_post","ids":["$1"],"kwargs":{"body":"Called"}}]',
        ),
        COMPANY,
        _AGAIN,
    ),
    _batch_execute,
    "plan",
    offered=bool,
    effect="changes",
)
ATTACH_FILE = Tool(
    "odoo_attach_file",
    "Attach a file from the user's workspace to a record.",
    (
        MODEL,
        Parameter("id", "integer", "The record.", required=True),
        Parameter("filename", "text", "The file's name only, with no folder.", required=True),
        COMPANY,
        _AGAIN,
    ),
    _attach_file,
    "plan",
    offered=lambda granted: "attach" in granted,
    effect="adds",
)
PLAN = Tool(
    "odoo_plan",
    "A plan's state and outcome.",
    (Parameter("plan", "text", "Its id.", required=True),),
    _plan,
    "outcome",
    offered=bool,
)
WRITE_TOOLS = (CREATE_DRAFT, EXECUTE_METHOD, BATCH_EXECUTE, ATTACH_FILE, PLAN)
