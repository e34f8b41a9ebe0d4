"""Whether what a plan did still stands in Odoo. While it does, the same request is not run again."""

from collections.abc import Iterable, Iterator
from typing import Any

from odoogate.changes.change import Change
from odoogate.changes.plan import Plan, Step
from odoogate.changes.records import fetch
from odoogate.changes.values import CHANGE
from odoogate.query.scope import Scope

_CANCELLED = ("cancel", "canceled", "rejected")
_Values = dict[int, dict[str, Any]]


async def changed_lines(change: Change) -> dict[str, _Values]:
    """The values of the lines that a step changed, which its own record does not show."""
    found: dict[str, _Values] = {}
    for name, commands in change.step.values.items():
        own = change.model.fields[name]
        if own.type == "one2many" and (asked := {id_: new for verb, id_, new in commands if verb == CHANGE}):
            line = await change.scope.session.model(own.relation)
            now = await fetch(change.scope, line, list(asked), _names(asked))
            found[line.name] = {id_: {each: now[id_][each] for each in asked[id_]} for id_ in now}
    return found


async def stands(scope: Scope, plan: Plan) -> bool:
    """One record that it made is enough, since running it again would make that one twice."""
    done = [step for step in plan.steps if step.status == "done"]
    if makers := [step for step in done if step.made]:
        return any([await _made_stands(scope, step) for step in makers])
    settled: set[tuple[str, int, str]] = set()
    for step in reversed(done):  # a later step's value replaces an earlier one's
        for model, left in ((step.model, step.after), *step.lines_after.items()):
            now = await _now(scope, step, model, left, _names(left))
            for id_, name, value in _cells(left):
                if (model, id_, name) not in settled and now.get(id_, {}).get(name) != value:
                    return False
                settled.add((model, id_, name))
    return True


async def _made_stands(scope: Scope, step: Step) -> bool:
    if step.method == "create" and not step.left:
        return True  # this user could never read it, so not finding it says nothing
    for model, id_ in step.made:
        now = await _now(scope, step, model, [id_], ["state"])
        if id_ in now and now[id_].get("state") not in _CANCELLED:
            return True
    return False


async def _now(scope: Scope, step: Step, model: str, ids: Iterable[int], names: Iterable[str]) -> _Values:
    company = next((each for each in scope.identity.companies if each.id == step.company), None)
    scope = scope.within(company) if company else scope
    return await fetch(scope, await scope.session.model(model), list(ids), names)


def _cells(records: _Values) -> Iterator[tuple[int, str, Any]]:
    return ((id_, name, value) for id_, values in records.items() for name, value in values.items())


def _names(records: _Values) -> list[str]:
    return [name for _, name, _ in _cells(records)]
