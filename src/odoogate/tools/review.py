"""For the person who sets the policy: why something can leave, and what the policy names in vain."""

from odoogate.errors import Code, GateError, did_you_mean, near
from odoogate.odoo.account import Account
from odoogate.odoo.schema import Model
from odoogate.policy.exposure import Decision
from odoogate.policy.rules import EVERY_FIELD
from odoogate.policy.slips import find_slips
from odoogate.query.defaults import default_fields
from odoogate.query.scope import Scope
from odoogate.query.table import Row, Table
from odoogate.tasks import together

ERROR, NOTICE = "error", "notice"


async def explain(scope: Scope, name: str, path: str | None) -> Table:
    if not path:
        name, path = await _apart(scope, name)
    decision = await _of_model(scope, name)
    rows = [_verdict(name, decision)]
    if decision:
        model = await scope.session.model(name)
        if path:
            rows = await _along(scope, model, path)
        else:
            rows += [
                _verdict(f"{name}.{field}", await scope.exposure.field(model, field))
                for field in sorted(model.fields)
            ]
    elif path:
        rows = [_verdict(f"{name}.{path}", decision)]
    return Table(
        ("what", "leaves", "because"),
        rows,
        [f"policy {scope.exposure.policy.name}, as {scope.identity.login}"],
    )


async def _apart(scope: Scope, text: str) -> tuple[str, str | None]:
    """`res.partner.email` is a field, as a verdict names it; `res.partner.bank` is a model."""
    if text not in scope.exposure.policy.rules:
        for model in reversed(scope.exposure.models()):
            path = text.removeprefix(f"{model}.")
            readable = path != text and not await scope.session.obstacle(model)
            if readable and path.partition(".")[0] in (await scope.session.model(model)).fields:
                return model, path
    return text, None


async def _of_model(scope: Scope, name: str) -> Decision:
    decision = scope.exposure.model(name)
    if not decision:
        return _hinted(decision, near(name, scope.exposure.models(), 0.8))
    obstacle = await scope.session.obstacle(name)
    return Decision(False, _obstacle(obstacle)) if obstacle else decision


async def _along(scope: Scope, model: Model, path: str) -> list[Row]:
    name, _, rest = path.partition(".")
    decision = await scope.exposure.field(model, name)
    if name not in model.fields:
        decision = _hinted(decision, near(name, model.fields))
    rows = [_verdict(f"{model.name}.{name}", decision)]
    relation = model.fields[name].relation if decision else ""
    if not relation:
        return rows
    target = await _of_model(scope, relation)
    if rest and not scope.follows:
        target = Decision(False, "the policy sets follow_relations = false")
    if rest and target:
        return rows + await _along(scope, await scope.session.model(relation), rest)
    return [*rows, _verdict(f"{relation}.{rest}" if rest else f"names of {relation}", target)]


def _hinted(refusal: Decision, matches: list[str]) -> Decision:
    return Decision(False, refusal.reason + did_you_mean(matches).replace(" ", ". ", 1))


def _verdict(what: str, decision: Decision) -> Row:
    return (what, decision.verdict, decision.reason)


def _obstacle(error: GateError) -> str:
    return (
        "not installed"
        if error.code is Code.MODEL_NOT_INSTALLED
        else "this Odoo user has no right to read it"
    )


async def check_policy(scope: Scope) -> Table:
    """An error is a slip in the file. A notice is something that this user will not get."""
    policy = scope.exposure.policy
    rows: list[Row] = [(ERROR, None, slip) for slip in await find_slips(policy, scope.session)]
    named = [name for name, rule in policy.rules.items() if rule.access != "none"]
    for findings in await together(_findings(scope, name) for name in sorted(named)):
        rows += findings
    groups = {policy.second_approver, *(rule.second_approver for rule in policy.rules.values())}
    for group in sorted(filter(None, groups)):
        if not await Account(scope.session).is_group(group):
            rows.append(
                (ERROR, None, f"second_approver: this Odoo has no group {group}, so nobody could approve")
            )
    rows.sort(key=lambda row: row[0] != ERROR)
    note = f"policy {policy.name}: {len(named)} models probed as {scope.identity.login}"
    return Table(("level", "model", "finding"), rows, [note])


async def _findings(scope: Scope, name: str) -> list[Row]:
    typed = name in scope.exposure.policy.typed
    if not (decision := scope.exposure.model(name)):
        return [(ERROR, name, decision.reason)]
    if obstacle := await scope.session.obstacle(name):
        slip = typed and obstacle.code is Code.MODEL_NOT_INSTALLED
        return [(ERROR if slip else NOTICE, name, _obstacle(obstacle))]
    model = await scope.session.model(name)
    return [*(await _field_findings(scope, model) if typed else []), *await _missing_lookups(scope, model)]


async def _field_findings(scope: Scope, model: Model) -> list[Row]:
    rule = scope.exposure.policy.typed[model.name]
    rows: list[Row] = []
    for field in dict.fromkeys([*rule.fields, *rule.writable]):
        if field == EVERY_FIELD:
            continue
        if field in model.fields:
            if not (decision := await scope.exposure.field(model, field)):
                rows.append((ERROR, model.name, f"{field} is listed, but cannot leave: {decision.reason}"))
        elif await scope.session.has_field(model.name, field):
            rows.append((NOTICE, model.name, f"this Odoo user has no right to the field {field}"))
        else:
            rows.append(
                (ERROR, model.name, f"unknown field {field}.{did_you_mean(near(field, model.fields))}")
            )
    return rows


async def _missing_lookups(scope: Scope, model: Model) -> list[Row]:
    """Relations that a search shows unasked, or that the policy lists, and that would be bare ids."""
    wanted = dict.fromkeys([*await default_fields(scope, model), *scope.exposure.rule(model.name).fields])
    return [
        (
            NOTICE,
            model.name,
            f'look-up missing: {field.name} shows only ids until {field.relation} has access = "names"',
        )
        for field in await scope.usable(model, wanted)
        if field.relation and not scope.exposure.model(field.relation)
    ]
