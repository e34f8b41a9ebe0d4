"""What else must change with a field of an order or invoice.

Up to Odoo 15 the form sees to that, and `write` does not: a bill would get a currency that its lines lack.
"""

from typing import Any

from odoogate.changes.change import Change
from odoogate.changes.values import CHANGE
from odoogate.errors import invalid
from odoogate.odoo.drafts import LINES

_ADDRESSES = ("partner_invoice_id", "partner_shipping_id")
_FIXED = ("currency_id", "move_type", "partner_id")
_DUE = ("invoice_date_due", "invoice_payment_term_id")


async def refuse_half_changes(change: Change) -> None:
    if not await _left_to_the_form(change):
        return
    values, model = change.step.values, change.model.name
    if model == "account.move" and (fixed := [name for name in _FIXED if _differs(change, name)]):
        raise invalid(
            f"this Odoo would not give the lines a new {fixed[0]}. Make a new draft, or change it in Odoo."
        )
    if model == "sale.order" and _differs(change, "partner_id") and not values.keys() >= set(_ADDRESSES):
        raise invalid(
            f"this Odoo would keep the old customer's addresses. Give {' and '.join(_ADDRESSES)} too."
        )
    if any(verb == CHANGE and "product_id" in line for verb, _, line in values.get(LINES[model], ())):
        raise invalid("this Odoo would keep the old product's price and taxes. Remove the line, and add one.")


async def recomputing(change: Change) -> dict[str, Any]:
    """An empty list of lines has Odoo work out again when a draft is due."""
    values, records = change.step.values, [target.record for target in change.targets]
    moves_due = values.keys() & set(_DUE) or (
        "invoice_date" in values and any(record.get("invoice_payment_term_id") for record in records)
    )
    drafts = all(record.get("state") == "draft" and record.get("move_type") != "entry" for record in records)
    return {"invoice_line_ids": []} if moves_due and drafts and await _left_to_the_form(change) else {}


def unconverted(change: Change) -> list[str]:
    repriced = change.model.name in LINES and any(
        _differs(change, n) for n in ("currency_id", "pricelist_id")
    )
    return ["The lines keep their prices: nothing is converted or priced anew."] * repriced


def _differs(change: Change, name: str) -> bool:
    values = change.step.values
    return name in values and any(target.record.get(name) != values[name] for target in change.targets)


async def _left_to_the_form(change: Change) -> bool:
    if change.model.name not in LINES:
        return False
    line = await change.scope.session.model(change.model.fields[LINES[change.model.name]].relation)
    return not line.fields["price_unit"].depends
