"""Checks a parsed domain against this user's live schema and the policy."""

import re
from typing import Any

from odoogate import limits
from odoogate.errors import Code, GateError, invalid
from odoogate.odoo.schema import Field, Model
from odoogate.query import money
from odoogate.query.domain import (
    FAMILY,
    OPERATORS,
    OPPOSITES,
    PATTERNS,
    All,
    AnyOf,
    Condition,
    Not,
    Tree,
    unknown_operator,
)
from odoogate.query.lookup import name_fields, named, record_id, shown_code
from odoogate.query.predicates import Compare, Empty, Family, Hop, Test
from odoogate.query.scope import Scope, Step
from odoogate.query.values import is_blank, listed, one_of, pattern_test, plain_test
from odoogate.tasks import together

_PARENT_FIELDS = {"stock.location": "location_id"}


async def check(scope: Scope, model: Model, tree: Tree[Condition], hops: int = 0) -> Test:
    """Faults are kept in the scope, and the result is of no use if there were any."""
    if isinstance(tree, Condition):
        return await scope.attempt(_condition(scope, model, tree, hops)) or AnyOf(())
    if isinstance(tree, Not):
        return Not(await check(scope, model, tree.item, hops))
    items = tuple(await together(check(scope, model, item, hops) for item in tree.items))
    return All(items) if isinstance(tree, All) else AnyOf(items)


async def _condition(scope: Scope, model: Model, condition: Condition, hops: int) -> Test:
    if condition.operator not in OPERATORS:
        await scope.attempt(scope.path(model, condition.path, hops))
        raise unknown_operator(condition.operator)
    path = await scope.path(model, condition.path, hops)
    operator = OPPOSITES.get(condition.operator, condition.operator)
    hops += len(path) - 1
    path = await scope.shortest(path)
    for owner, field in path:
        if not field.searchable and field.name != "display_name":
            raise invalid(
                f"Odoo cannot filter on {owner.name}.{field.name}: it is computed. Filter on a stored field."
            )
    test = await _last_step(scope, path[-1], operator, condition.value, hops)
    if condition.operator in OPPOSITES:
        test = Not(test)
    for link, target in zip(path[-2::-1], path[:0:-1], strict=True):
        test = Hop(link.field, target.model, test)
    return test


async def _last_step(scope: Scope, step: Step, operator: str, value: Any, hops: int) -> Test:
    model, field = step
    if operator in FAMILY and (field.relation or field.name == "id"):
        return await _family(scope, step, operator, value)
    if field.relation:
        return await _relation(scope, step, operator, value, hops)
    if operator in ("any", *FAMILY):
        raise invalid(f"{operator} needs a relation, and {model.name}.{field.name} is of type {field.type}.")
    if field.name == "display_name":
        return await _by_name(scope, step, operator, value)
    if value:
        money.note_comparison(scope, model, field)
    money.note_company(scope, field)
    return plain_test(scope, field, operator, value)


async def _by_name(scope: Scope, step: Step, operator: str, value: Any) -> Test:
    model, field = step
    if operator not in ("=", "in"):
        return await _name_matches(scope, model, operator, value)
    items = _few(field, listed(scope, field, operator, value))
    found = await together(
        named(scope, model, str(item), limits.LIST_VALUES) for item in items if not is_blank(item)
    )
    test = one_of(model.fields["id"], [ref.id for refs in found for ref in refs], or_empty=False)
    return AnyOf((test, Empty((await name_fields(scope, model))[0]))) if any(map(is_blank, items)) else test


async def _name_matches(scope: Scope, model: Model, operator: str, value: Any) -> Test:
    if operator not in PATTERNS:
        raise invalid(f"{operator} does not apply to a {model.name} record. Use =, in or ilike.")
    names, code = await name_fields(scope, model), await shown_code(scope, model)
    tests = [pattern_test(scope, field, operator, value) for field in names]
    if code and value:
        tests.append(pattern_test(scope, code, operator, value))
        if both := re.fullmatch(r"\[([^]]+)\] ?(.*)", str(value)):
            name = pattern_test(scope, names[0], operator, both[2])
            tests.append(All((pattern_test(scope, code, f"={operator.lstrip('=')}", both[1]), name)))
    return AnyOf(tuple(tests))


async def _relation(scope: Scope, step: Step, operator: str, value: Any, hops: int) -> Test:
    field = step.field
    if operator == "any":
        scope.allow_hops(f"{field.name} any", hops + 1)
        target = await scope.related(step)
        return Hop(field, target, await check(scope, target, value, hops + 1))
    if operator not in ("=", "in"):
        target = await scope.related(step)
        return Hop(field, target, await _name_matches(scope, target, operator, value))
    ids, or_empty = await _ids(scope, step, operator, value)
    if not field.to_many:
        return one_of(field, ids, or_empty=or_empty)
    # Odoo would match a hidden record by its id, and count one as "not empty".
    target = await scope.session.model(field.relation)
    some: list[Test] = [Hop(field, target, Compare(target.fields["id"], "in", ids))] if ids else []
    return AnyOf((*some, Not(Hop(field, target, All(())))) if or_empty else tuple(some))


async def _ids(scope: Scope, step: Step, operator: str, value: Any) -> tuple[list[int], bool]:
    """The records meant, and whether "none" is among them."""
    as_odoo_reads = isinstance(value, list | tuple) and [type(item) for item in value] == [int, str]
    if as_odoo_reads and operator == "=":
        value = value[0]
    items = listed(scope, step.field, operator, value)
    given = [item for item in items if not is_blank(item) and item not in ("false", "False", 0)]
    _few(step.field, [item for item in given if isinstance(item, str) and not item.strip().isdecimal()])
    ids = await together(scope.attempt(record_id(scope, step, item)) for item in given)
    return [id_ for id_ in ids if id_], len(given) < len(items)


def _few(field: Field, names: list[Any]) -> list[Any]:
    if len(names) > limits.ROWS:
        raise GateError(Code.TOO_LARGE, f"the list for {field.name} has over {limits.ROWS} names. Use ids.")
    return names


async def _family(scope: Scope, step: Step, operator: str, value: Any) -> Test:
    model, field = step
    target = await scope.related(step) if field.relation else model
    # As in Odoo, a link from a model to itself names the hierarchy, and the test is on the record.
    own = target.name == model.name and not field.to_many
    usual = target.first(_PARENT_FIELDS.get(target.name, "parent_id"), "x_parent_id")
    parent = field if own and field.relation else usual
    if parent is None or parent.relation != target.name:
        raise invalid(f"{target.name} is not a hierarchy, so {operator} does not apply. Use = or in.")
    parent_step = await scope.step(target, parent.name)
    seeds, _ = await _ids(scope, Step(model, field) if field.relation else parent_step, "in", _as_list(value))
    test = Family(parent, tuple(seeds), upward=operator == "parent_of")
    return test if own else Hop(field, target, test)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]
