"""From a value as Odoo sends it to a typed cell."""

import json
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from odoogate.odoo.schema import NUMBER, TIME, Field
from odoogate.query.scope import Scope
from odoogate.query.table import Cell
from odoogate.text import from_html, visible

_ANY_FLOAT = Context(prec=400, rounding=ROUND_HALF_UP)


def decimal(value: Any) -> Decimal:
    """Fifteen digits are all that a float holds; the rest is noise, like 7.7700000000000005."""
    return Decimal(f"{value:.15g}") if isinstance(value, float) else Decimal(value or 0)


def to_places(amount: Decimal, places: int) -> Decimal:
    """Also for a barcode that was scanned into a price, which has more digits than Decimal's default."""
    return amount.quantize(Decimal(10) ** -places, context=_ANY_FLOAT)


def plain_cell(scope: Scope, field: Field, value: Any) -> Cell:
    """For every type but relations and money."""
    if field.type == "boolean":
        return bool(value)
    if field.type in NUMBER:
        return float(decimal(value)) if field.type in ("float", "monetary") else int(value or 0)
    if value is False or value is None:
        return None
    if field.type in TIME:
        if field.type == "datetime":
            scope.note(f"times are in {scope.identity.zone.key}")
        return scope.calendar.local(value)
    text = json.dumps(value, ensure_ascii=False) if field.type == "json" else str(value)
    return visible(from_html(text) if field.type == "html" else text) or None
