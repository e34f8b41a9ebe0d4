"""A related field that is not stored is a path under another name, and is followed as one.

Odoo reads such a copy with elevated rights, so it would show a hidden record's value. It also filters on
it with a join, whose meaning differs between versions.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

from odoogate.odoo.schema import Field, Model
from odoogate.query.domain import All, AnyOf, Not
from odoogate.query.hops import includes_empty
from odoogate.query.predicates import Empty, Family, Hop, Test
from odoogate.query.scope import Path, Scope, Step
from odoogate.tasks import together

_readable: WeakKeyDictionary[Model, bool] = WeakKeyDictionary()  # lasts as long as this user's schema


async def original_path(scope: Scope, path: Path) -> Path:
    """The same path, with each copy replaced by the steps that it stands for."""
    steps: list[Step] = []
    for step in path:
        source = await _source(scope, step)
        steps += await original_path(scope, source) if source else [step]
    return tuple(steps)


async def original_test(scope: Scope, model: Model, test: Test) -> Test:
    """The same test, on the fields that its copies stand for."""
    match test:
        case Not():
            return Not(await original_test(scope, model, test.item))
        case All() | AnyOf():
            return type(test)(tuple(await together(original_test(scope, model, item) for item in test.items)))
        case Family():
            return test
        case Hop():
            test = replace(test, test=await original_test(scope, test.target, test.test))
    path = await original_path(scope, (Step(model, test.field),))
    if not all(step.field.searchable for step in path):
        return test
    or_empty = not isinstance(test, Hop) and includes_empty(test, negate=False)
    found: Test = replace(test, field=path[-1].field)
    for link, target in zip(path[-2::-1], path[:0:-1], strict=True):
        hop = Hop(link.field, target.model, found)
        found = AnyOf((hop, Empty(link.field))) if or_empty else hop
    return found


async def _source(scope: Scope, step: Step) -> Path | None:
    """None where the user has no way to the original: Odoo then means the copy to be theirs."""
    model, copy = step
    if copy.stored or copy.delegated or len(copy.related) < 2:
        return None
    steps = []
    for name in copy.related[:-1]:
        link = model.fields.get(name)
        if link is None or not await _leads_on(scope, link):
            return None
        steps.append(Step(model, link))
        model = await scope.session.model(link.relation)
    original = model.fields.get(copy.related[-1])
    return (*steps, Step(model, original)) if original else None


async def _leads_on(scope: Scope, link: Field) -> bool:
    if link.type != "many2one" or not scope.exposure.model(link.relation):
        return False
    target = await scope.session.model(link.relation)
    if target not in _readable:
        _readable[target] = await scope.session.obstacle(target.name) is None
    return _readable[target]
