"""Reads an `order` argument."""

import re
from typing import NamedTuple

from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.reader import Sort
from odoogate.odoo.schema import Model
from odoogate.query import money
from odoogate.query.copies import original_path
from odoogate.query.domain import unquoted
from odoogate.query.labels import label_of
from odoogate.query.scope import Scope, Step


class Term(NamedTuple):
    name: str
    descending: bool


def parse_order(text: str) -> list[Term]:
    terms = []
    for part in filter(None, map(str.strip, text.split(","))):
        match = re.fullmatch(r"(-?)(\S+)(?:\s+(asc|desc))?(?:\s+nulls\s+last)?", part, re.IGNORECASE)
        if not match or (match[1] and match[3]):
            raise invalid(
                f'order {quoted(part)} is not a field and a direction. Write "date_order desc, name".'
            )
        terms.append(Term(unquoted(match[2]), bool(match[1]) or (match[3] or "").lower() == "desc"))
    if len(terms) > 8:
        raise GateError(Code.TOO_LARGE, "order has over 8 terms. Keep the first few.")
    return terms


async def sorts(scope: Scope, model: Model, text: str) -> list[Sort]:
    found = [await scope.attempt(_sort(scope, model, term)) for term in parse_order(text)]
    return [sort for sort in found if sort]


async def require_names(scope: Scope, step: Step) -> None:
    """The order of related records would tell of their names."""
    if step.field.relation and not await label_of(scope, step.field.relation):
        raise GateError(
            Code.NOT_EXPOSED,
            f"cannot sort by {step.field.name}: the names of {step.field.relation} are not exposed.",
        )


async def _sort(scope: Scope, model: Model, term: Term) -> Sort:
    path = await original_path(scope, await scope.shortest(await scope.path(model, term.name)))
    if len(path) > 1:
        raise invalid(f"cannot sort by {term.name}: it is on a related record. Use a field of {model.name}.")
    step = path[0]
    if step.field.name == "display_name" and model.name_field:
        step = await scope.step(model, model.name_field.name)
    if not step.field.sortable:
        raise invalid(f"Odoo cannot sort by {model.name}.{step.field.name}. Sort by a stored field.")
    await require_names(scope, step)
    money.note_comparison(scope, model, step.field)
    return Sort(step.field, term.descending)
