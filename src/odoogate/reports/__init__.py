"""Named business reports, built on checked queries only, so that both boundaries hold."""

from dataclasses import replace

from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.query.scope import Call, Scope
from odoogate.query.table import Table
from odoogate.reports import ageing, documents, pipeline, revenue, stock
from odoogate.reports.report import Report, read_request

REPORTS = {
    report.name: report
    for report in (
        ageing.RECEIVABLES,
        ageing.PAYABLES,
        revenue.REVENUE,
        documents.CUSTOMERS,
        documents.QUOTATIONS,
        documents.OPEN_INVOICES,
        stock.STOCK,
        pipeline.PIPELINE,
        documents.OVERDUE_TASKS,
    )
}
_LACKS = (Code.NOT_EXPOSED, Code.PERMISSION_DENIED, Code.MODEL_NOT_INSTALLED)


async def run_report(scope: Scope, name: str, **arguments: str | int) -> Table:
    if name not in REPORTS:
        hint = did_you_mean(near(name, REPORTS))
        raise invalid(f"there is no report {quoted(name)}.{hint} The reports are: {', '.join(REPORTS)}.")
    report = REPORTS[name]
    scope.call.operation, scope.call.model = name, report.needs[0].model
    # Its paths are the report's own, and go only where its needs say.
    scope = replace(scope, follows=True)
    request = read_request(scope, report, arguments)
    scope.call.raise_faults()
    try:
        await report.require(scope)
        # Odoo does not tell a user whether a record rule limits them.
        scope.note("only records that this user may see in Odoo are counted")
        return await report.run(scope, request)
    except GateError as error:
        if error.code not in _LACKS:
            raise
        raise GateError(error.code, f"the {name} report cannot run: {error.message}") from None


async def is_usable(scope: Scope, report: Report) -> bool:
    try:
        await report.require(replace(scope, call=Call()))
    except GateError as error:
        if error.code not in _LACKS:
            raise
        return False
    return len(models := {need.model for need in report.needs}) == len(await scope.session.readable(models))
