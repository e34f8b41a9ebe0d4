"""The reports that list records."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

from odoogate.query.labels import refs
from odoogate.query.scope import Scope
from odoogate.query.search import search
from odoogate.query.table import Table
from odoogate.reports.figures import totals
from odoogate.reports.report import Need, Report, Request

_CUSTOMER = "display_name email phone city country_id"
_QUOTATION = "name partner_id date_order validity_date state user_id amount_total"
_INVOICE = "name partner_id invoice_date invoice_date_due amount_total amount_residual"
_TASK = "name project_id stage_id user_ids|user_id date_deadline"
_OPEN = ("draft", "sent")
_CLOSED = ("1_done", "1_canceled")
_TEMPLATE_FLAGS = ("has_template_ancestor", "has_project_template")


async def _customers(scope: Scope, request: Request) -> Table:
    domain = [("customer_rank", ">", 0), *request.matching("display_name")]
    table = await _list(scope, request, "res.partner", domain, _CUSTOMER, "name")
    return _noted(table, "contacts that Odoo counts as customers: those invoiced, or entered as one")


async def _quotations(scope: Scope, request: Request) -> Table:
    domain = [("state", "in", _OPEN), *request.during("date_order"), *request.matching("name", "partner_id")]
    table = await _list(scope, request, "sale.order", domain, _QUOTATION, "date_order desc")
    return _noted(table, await _sum(scope, "sale.order", domain, "amount_total"))


async def _open_invoices(scope: Scope, request: Request) -> Table:
    domain = [
        ("move_type", "=", "out_invoice"),
        ("state", "=", "posted"),
        ("amount_residual", "!=", 0),
        *request.during("invoice_date"),
        *request.matching("name", "partner_id"),
    ]
    table = await _list(scope, request, "account.move", domain, _INVOICE, "invoice_date_due")
    return _noted(
        _with_days_overdue(table, "invoice_date_due", request.as_of),
        await _sum(scope, "account.move", domain, "amount_residual"),
        "invoices that are open now; aged_receivables also counts unapplied credit notes and payments",
    )


async def _overdue_tasks(scope: Scope, request: Request) -> Table:
    model = await scope.model("project.task")
    domain = [("date_deadline", "<", request.as_of), *request.matching("name", "project_id")]
    if "state" in model.fields:
        domain.append(("state", "not in", _CLOSED))
    else:  # up to Odoo 16 the stage closes a task
        stages = await scope.model("project.task.type")
        domain += [
            ("stage_id", "not any", [(flag, "=", True)])
            for flag in ("fold", "is_closed")
            if flag in stages.fields
        ]
    domain += [(flag, "=", False) for flag in _TEMPLATE_FLAGS if flag in model.fields]
    fields = _TASK.replace("user_ids|user_id", "user_ids" if "user_ids" in model.fields else "user_id")
    table = await _list(scope, request, model.name, domain, fields, "date_deadline")
    note = f"tasks that are open now, with a deadline before {request.as_of}"
    return _noted(_with_days_overdue(table, "date_deadline", request.as_of), note)


async def _list(
    scope: Scope, request: Request, model: str, domain: list[Any], fields: str, order: str
) -> Table:
    table = await search(scope, model, domain, fields.split(), order, request.limit)
    # A report has no offset.
    count = f"total: {table.total}" + (f", of which {len(table.rows)} are shown" if table.next_offset else "")
    return replace(table, notes=[count, *table.notes[1:]], next_offset=None)


async def _sum(scope: Scope, model: str, domain: list[Any], field: str) -> str:
    tallies = await totals(scope, model, domain, [], [f"{field}:sum"])
    companies = await refs(scope, "res.company", (tally.company for tally in tallies if tally.company))
    parts = [
        f"{tally.values[0]}"
        + (f" in {companies[tally.company.id]}" if tally.company and len(companies) > 1 else "")
        for tally in tallies
    ]
    return f"{field} of all: {'; '.join(sorted(parts)) or 0}"


def _with_days_overdue(table: Table, column: str, as_of: date) -> Table:
    def days(due: object) -> int | None:
        day = due.date() if isinstance(due, datetime) else due
        return max(0, (as_of - day).days) if isinstance(day, date) else None

    position = table.columns.index(column)
    return replace(
        table,
        columns=(*table.columns, "days_overdue"),
        rows=[(*row, days(row[position])) for row in table.rows],
    )


def _noted(table: Table, *notes: str) -> Table:
    return replace(table, notes=[table.notes[0], *notes, *table.notes[1:]])


CUSTOMERS = Report(
    "customers",
    "Customers, with their contact details",
    ("search",),
    (Need("res.partner", f"{_CUSTOMER} name customer_rank"),),
    _customers,
)
QUOTATIONS = Report(
    "quotations",
    "Quotations not yet confirmed, newest first, with their total",
    ("date_from", "date_to", "search"),
    (Need("sale.order", f"{_QUOTATION} company_id", {"state": _OPEN}),),
    _quotations,
)
OPEN_INVOICES = Report(
    "open_invoices",
    "Unpaid customer invoices, longest due first, with their total",
    ("date_from", "date_to", "search"),
    (
        Need(
            "account.move",
            f"{_INVOICE} move_type state company_id",
            {"move_type": ("out_invoice",), "state": ("posted",)},
        ),
    ),
    _open_invoices,
)
OVERDUE_TASKS = Report(
    "overdue_tasks",
    "Open tasks past their deadline, oldest first",
    ("as_of", "search"),
    (Need("project.task", f"{_TASK} state|stage_id", {"state": _CLOSED}), Need("project.task.type", "fold")),
    _overdue_tasks,
)
