"""What a search shows, and in which order, when the caller does not say."""

import re

from odoogate.odoo.reader import Sort
from odoogate.odoo.schema import Field, Model
from odoogate.query import money
from odoogate.query.scope import Scope

# Names of every version; those that a server or a user lacks, or a policy hides, are passed over.
CHOSEN = {
    "account.move": (
        "name move_type partner_id invoice_date invoice_date_due state payment_state amount_total "
        "amount_residual"
    ),
    "account.move.line": "date move_name account_id partner_id name debit credit parent_state",
    "crm.lead": "name type partner_id stage_id user_id expected_revenue probability date_deadline",
    "product.product": "display_name type categ_id lst_price uom_id",
    "product.template": "name default_code type categ_id list_price uom_id",
    "project.project": "name partner_id user_id date_start date",
    "project.task": "name project_id stage_id state user_id user_ids date_deadline priority",
    "purchase.order": "name partner_id date_order state amount_total",
    "res.company": "name currency_id country_id",
    "res.partner": "display_name is_company email phone city country_id",
    "res.users": "name login",
    "sale.order": "name partner_id date_order state amount_total",
    "sale.order.line": "order_id product_id product_uom_qty price_unit price_subtotal",
    "stock.quant": "product_id location_id quantity reserved_quantity",
}
_NEWEST_BY = {
    "account.move": "date",
    "account.move.line": "date",
    "purchase.order": "date_order",
    "sale.order": "date_order",
}
_MOST_DERIVED = 8
# The plumbing of chatter, portal and ratings, which most business models share.
PLUMBING = re.compile(
    r"(message|activity|my_activity|website_message|rating|access)_.*|has_message|__last_update|parent_path"
    r"|(create|write)_uid|write_date|color"
)


async def default_fields(scope: Scope, model: Model) -> list[str]:
    chosen = await scope.usable(model, CHOSEN.get(model.name, "").split())
    if len(chosen) < 2:
        candidates = [field for field in model.fields.values() if _rank(model, field) is not None]
        candidates.sort(key=lambda field: (_rank(model, field), not field.required))
        chosen = (await scope.usable(model, (field.name for field in candidates)))[:_MOST_DERIVED]
    return [field.name for field in chosen]


async def default_sorts(scope: Scope, model: Model) -> list[Sort]:
    """Odoo's own order cannot be asked for with a tie-breaker, so paging by it could lose rows."""
    if model.name in _NEWEST_BY:
        return [Sort(field, descending=True) for field in await scope.usable(model, [_NEWEST_BY[model.name]])]
    return []


def _rank(model: Model, field: Field) -> int | None:
    """How much a field says about a record of a model that nobody chose fields for."""
    name = field.name.removeprefix("x_studio_").removeprefix("x_")
    if field is model.name_field or (field.name == "display_name" and not model.name_field):
        return 0
    if (
        not field.column
        or PLUMBING.fullmatch(field.name)
        or name in ("id", "active", "display_name", "create_date")
    ):
        return None
    if name in ("code", "state", "status", "stage_id", "partner_id", "date") or money.pricing(model, field):
        return 1
    if name in ("currency_id", "company_id", "sequence", "complete_name"):
        return None
    kinds = ("many2one", "selection", "date", "datetime", "char", "float", "integer", "boolean")
    return 2 + (not field.required) * (1 + kinds.index(field.type)) if field.type in kinds else None
