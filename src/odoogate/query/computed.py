"""Conditions on fields that Odoo computes as it reads them, tested on the values themselves.

Each such field brings its own search code, which may ignore the operator, miss zeros or match everything.
"""

from typing import Any

from odoogate.odoo.domains import EVERYTHING, Domain, among, leaf
from odoogate.odoo.reader import Reader, read_in_chunks
from odoogate.odoo.schema import NUMBER, TIME, Field, Model
from odoogate.odoo.selection import Link, Selection
from odoogate.query.cells import decimal
from odoogate.query.predicates import Compare, Empty
from odoogate.query.values import ORDER_TESTS

_TYPES = NUMBER | TIME | {"boolean", "selection", "many2one"}


def is_computed(field: Field) -> bool:
    """Not so a field that exists only to be searched, and reads as empty."""
    own = not field.related or field.delegated
    unstored = not (field.column or field.per_company)
    return field.type in _TYPES and own and unstored and bool(field.derived or field.depends)


async def sift(reader: Reader, model: Model, ids: list[int], test: Empty | Compare, negate: bool) -> Domain:
    """A domain that is right for the records of `ids`."""
    name, active = test.field.name, model.active
    either = leaf(active.name, "in", [True, False]) if active and active.searchable else EVERYTHING
    # With archived records switched on, a template's stock would include its archived variants.
    records = await read_in_chunks(reader.using(active_test=True), Selection(model, [name], {}), ids, either)
    passing = {record["id"] for record in records if _holds(test, record[name]) != negate}
    if len(passing) > len(ids) / 2:
        return among("id", [id_ for id_ in ids if id_ not in passing], negate=True)
    return among("id", sorted(passing))


def _holds(test: Empty | Compare, value: Any) -> bool:
    if isinstance(test, Empty):
        return not value
    if test.field.type in NUMBER:
        value = float(decimal(value))
    elif not value:
        return False
    elif isinstance(value, Link):
        value = value.id
    return value in test.value if test.operator == "in" else ORDER_TESTS[test.operator](value, test.value)
