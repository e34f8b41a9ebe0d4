"""Invoiced revenue, as Odoo's own invoice analysis counts it."""

from odoogate.odoo.domains import leaf
from odoogate.query.aggregate import sortable
from odoogate.query.scope import Scope
from odoogate.query.table import Table
from odoogate.reports.figures import largest_first, leading, ranked
from odoogate.reports.report import Need, Report, Request

_MODEL = "account.invoice.report"
_SALES = ("out_invoice", "out_refund")
# The model holds receipts too, but does not list their type among its keys, so no checked domain can name it.
_WITH_RECEIPTS = leaf("move_type", "in", [*_SALES, "out_receipt"])
_GROUPINGS = {  # the key, and the model that it leads to
    "month": ("invoice_date:month", ""),
    "customer": ("commercial_partner_id", "res.partner"),
    "product": ("product_id", "product.product"),
    "country": ("country_id", "res.country"),
    "quarter": ("invoice_date:quarter", ""),
    "year": ("invoice_date:year", ""),
}


async def _revenue(scope: Scope, request: Request) -> Table:
    key, relation = _GROUPINGS[request.group_by]
    searched = (
        ("product_id", "product_id.default_code")
        if request.group_by == "product"
        else ("commercial_partner_id",)
    )
    domain = [
        ("state", "=", "posted"),
        *request.during("invoice_date"),
        *request.matching(*searched),
    ]
    lines, wholes = await leading(scope, _MODEL, domain, key, "price_subtotal:sum", _WITH_RECEIPTS)
    lines = largest_first(lines, 0) if relation else sorted(lines, key=lambda line: sortable(line.key))
    period = f"{request.date_from or 'the start'} to {request.date_to or 'the latest'}"
    notes = [f"posted invoices less credit notes, before tax, in company currency, {period}"]
    if request.search:
        notes.append(f"search matched the {'product' if request.group_by == 'product' else 'customer'}")
    return await ranked(scope, (request.group_by, "revenue"), lines, relation, request.limit, notes, wholes)


REVENUE = Report(
    "revenue",
    "Invoiced sales before tax, net of credit notes, in company currency",
    ("date_from", "date_to", "search"),
    (
        Need(
            _MODEL,
            "invoice_date state move_type commercial_partner_id product_id country_id "
            "price_subtotal company_id",
            {"state": ("posted",), "move_type": _SALES},
        ),
    ),
    _revenue,
    tuple(_GROUPINGS),
)
