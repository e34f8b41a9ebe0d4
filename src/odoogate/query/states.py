"""A measure part of the way: its state in one of Odoo's groups or in one record, and how two combine."""

from decimal import Decimal
from typing import Any

from odoogate.odoo.groups import Total
from odoogate.odoo.schema import NUMBER, TIME
from odoogate.odoo.selection import Link, Record
from odoogate.query.cells import decimal
from odoogate.query.measures import Measure


class OverlapError(Exception):
    """Two of Odoo's groups fall together, and their distinct counts cannot be added."""


def totals_for(measure: Measure) -> list[Total]:
    """An average is a sum over a size, so it merges. An unset number counts as the 0 that it reads as."""
    if measure.field is None:
        return []
    own = Total(measure.field, "sum" if measure.function == "avg" else measure.function)
    extreme = measure.function in ("min", "max") and measure.field.type in NUMBER
    return [own, Total(measure.field, "count")] if extreme else [own]


def group_state(measure: Measure, size: int, value: Any = None, set_in: int | None = None) -> Any:
    if measure.field is None:
        return size
    if measure.function.startswith("count"):
        return value or 0
    if measure.field.type in TIME:
        return value
    if measure.function in ("min", "max") and (set_in or 0) < size:
        return combine(measure, decimal(value), Decimal(0))
    return decimal(value)


def row_state(measure: Measure, record: Record) -> Any:
    if measure.field is None:
        return 1
    value = record[measure.field.name]
    present = bool(value) or measure.field.type in (*NUMBER, "boolean")
    if measure.function == "count_distinct":
        return {identity_of(value) or 0} if present else set()
    if measure.function == "count":
        return int(present)
    return (value or None) if measure.field.type in TIME else decimal(value)


def combine(measure: Measure, first: Any, second: Any) -> Any:
    if measure.function in ("min", "max"):
        present = [value for value in (first, second) if value is not None]
        return (min if measure.function == "min" else max)(present, default=None)
    if measure.function != "count_distinct":
        return first + second
    if not isinstance(first, set):
        raise OverlapError
    first |= second
    return first


def identity_of(key: Any) -> Any:
    return key.id if isinstance(key, Link) else key
