"""Checks a list of operations as a whole, each against what the earlier ones will leave."""

from collections import defaultdict
from decimal import Decimal

from odoogate.changes.change import Change, Job
from odoogate.changes.kinds import kind_of
from odoogate.changes.kinds.custom import Custom
from odoogate.changes.plan import Desk, Step
from odoogate.changes.records import Target, load, not_found
from odoogate.changes.request import Operation, fingerprint
from odoogate.changes.values import Reading
from odoogate.errors import Code, GateError, invalid
from odoogate.odoo.identity import Company
from odoogate.odoo.schema import Model
from odoogate.policy.grants import grants, is_protected, require_grant
from odoogate.query import scope as query
from odoogate.query.scope import Scope
from odoogate.query.table import Table

_DRAFTS = ("draft", "sent")
_VERBS = {"create": "create", "write": "change", "unlink": "delete"}


def grant_for(scope: Scope, step: Step) -> str:
    method = step.undoes or step.method
    known = kind_of(step.model, method) is not Custom
    grant = require_grant(scope.exposure.policy, step.model, method, known=known)
    if grant == "read" and known:
        raise GateError(Code.INVALID_CONFIG, f'the policy grants {method} as "read", but it changes records.')
    return grant


async def require_method(scope: Scope, operation: Operation) -> None:
    if not is_protected(operation.model):  # which gets its own refusal, exposed or not
        await scope.model(operation.model)
    grant_for(scope, Step(model=operation.model, method=operation.method))


def only_reads(scope: Scope, operation: Operation) -> bool:
    return grants(scope.exposure.policy, operation.model).get(operation.method) == "read"


async def ask_method(scope: Scope, desk: Desk, operation: Operation) -> Table:
    change = await resolve(Job(scope, desk, again=False, planning=True), operation)
    assert isinstance(change, Custom), "only a method that odoogate does not know can be granted as read"
    scope.call.ids = change.ids
    return await change.ask()


async def resolve(job: Job, operation: Operation) -> Change:
    """An operation with its names resolved, and not yet held against the rules."""
    scope = job.scope
    step = Step(
        model=operation.model,
        method=operation.method,
        ids=operation.ids,
        expected_total=operation.expected_total,
    )
    await require_method(scope, operation)
    model = await scope.model(step.model)
    typed = await scope.usable(model, operation.values)
    if step.method == "create" and model.company_field and "company_id" in operation.values:
        link = query.Step(model, model.company_field)
        step.company = await Reading(scope, job.earlier).value(link, operation.values["company_id"])
    change = await open_step(job, step, [own.name for own in typed])
    await change.read(operation)
    if scope.call.faults:  # Odoo 14 calls every field read-only to someone who may not write
        await _require_right(change)
    scope.call.raise_faults()
    return change


async def _require_right(change: Change) -> None:
    existing = [target.ref for target in change.targets if isinstance(target.ref, int)]
    if change.right and not await change.writer.may(change.model.name, change.right, existing):
        what = ", ".join(target.name for target in change.targets) or change.model.name
        raise GateError(Code.PERMISSION_DENIED, f"this Odoo user may not {_VERBS[change.right]} {what}.")


async def plan_step(change: Change) -> list[str]:
    """Complete a step, and say why it needs a person, if it does."""
    step, scope = change.step, change.scope
    await _require_right(change)
    await change.guard()
    title, *lines = await change.describe()
    company = f" in {scope.companies[0].name}" if len(scope.identity.companies) > 1 else ""
    step.preview, step.locks = [title + company, *lines, *change.warnings], change.locks()
    reasons = [_by_grant(change), _by_amount(change), change.insists_on_person()]
    finish_step(change)
    return [reason for reason in reasons if reason]


def finish_step(change: Change) -> None:
    change.job.gives.append(change.foresee())
    change.job.steps.append(change.step)


async def rehearse(job: Job, steps: list[Step]) -> None:
    """Raises if the plan is no longer the one that was previewed. Nothing is sent."""
    for step in steps:
        grant_for(job.scope, step)
        previewed = step.seen
        change = await open_step(job, step.model_copy(deep=True), list(step.values))
        if change.step.seen != previewed:
            named = ", ".join(target.name for target in change.targets)
            raise invalid(f"{named} changed after the preview.")
        await change.guard()
        finish_step(change)


async def open_step(job: Job, step: Step, also: list[str]) -> Change:
    """Before any step has run: its targets are as the earlier steps will leave them."""
    scope, model = job.scope, await job.scope.model(step.model)
    ids = [ref for ref in step.ids if isinstance(ref, int)]
    loaded = await load(scope, model, ids) if ids else []
    future = [
        target for ref in step.ids if isinstance(ref, str) for target in job.earlier(int(ref[1:]), model.name)
    ]
    company = _company(scope, model, step, [*loaded, *future])
    scope, step.company = scope.within(company), company.id
    if ids and also:  # some values differ by company
        loaded = await load(scope, model, ids, also)
    _require_active(scope, model, step, loaded)
    step.seen = fingerprint([target.digest for target in loaded])
    targets = [*(_as_left(job, model, target) for target in loaded), *future]
    if gone := [target for target in targets if target.record.get("deleted")]:
        raise invalid(f"an earlier step deletes {gone[0].name}.")
    return kind_of(step.model, step.method)(job, scope, model, step, targets)


async def live_step(job: Job, step: Step) -> Change:
    """After the earlier steps have run."""
    model = await job.scope.model(step.model)
    scope = job.scope.within(_company(job.scope, model, step, []))
    ids = [
        id_
        for ref in step.ids
        for id_ in ([ref] if isinstance(ref, int) else job.steps[int(ref[1:]) - 1].records)
    ]
    if step.method == "unlink" and step.status == "sent":  # they should be gone
        targets = [Target(id_, f"#{id_}", {}) for id_ in ids]
    else:
        targets = await load(scope, model, list(dict.fromkeys(ids)), step.values) if ids else []
    return kind_of(step.model, step.method)(job, scope, model, step, targets)


def _as_left(job: Job, model: Model, target: Target) -> Target:
    earlier = job.known.setdefault((model.name, target.ref), target)
    for name in target.record.keys() - earlier.record.keys() - {"amount_total", "amount_residual"}:
        earlier.record[name] = target.record[name]
    return earlier


def _company(scope: Scope, model: Model, step: Step, targets: list[Target]) -> Company:
    """The record's own company: it decides which names are meant, and where a cost lands."""
    owner = model.company_field
    ids = (
        {step.company}
        if step.company
        else {target.record.get(owner.name) for target in targets if owner} - {False, None}
    )
    if len(ids) > 1:
        raise invalid("these records belong to different companies. Use a step for each company.")
    found = [company for company in scope.companies if not ids or company.id in ids]
    if not found:
        raise GateError(Code.PERMISSION_DENIED, "this change is in a company that is not open to this call.")
    return found[0]


def _require_active(scope: Scope, model: Model, step: Step, targets: list[Target]) -> None:
    if model.active and step.method != "action_unarchive" and not scope.exposure.policy.archived:
        for target in targets:
            if not target.record.get(model.active.name, True):
                raise not_found(model.name, target.id)


def _by_grant(change: Change) -> str | None:
    step, grant = change.step, grant_for(change.scope, change.step)
    if grant == "read":
        raise invalid(
            f"{step.method} changes nothing, so it is no step of a plan. Call odoo_execute_method with it."
        )
    if step.undoes:
        return "it undoes another plan"
    if grant == "drafts" and change.targets and "state" not in change.model.fields:
        return f"a {step.model} is never a draft"
    if grant == "drafts" and any(
        target.record.get("state", "draft") not in _DRAFTS for target in change.targets
    ):
        return f"the {step.model} is no longer a draft"
    return "the policy asks for that" if grant == "approve" else None


def _by_amount(change: Change) -> str | None:
    ceilings = change.scope.exposure.rule(change.step.model).approve_above
    if ceilings is None:
        return None
    if not isinstance(ceilings, dict):
        ceilings = {change.scope.companies[0].currency.code: ceilings}
    sums: dict[str | None, Decimal] = defaultdict(Decimal)
    for money in change.amounts():
        if money is None:
            return "its amount is not known beforehand"
        sums[money.currency] += abs(money.amount)
    # No rate is guessed: a currency that has no ceiling has none to be under.
    over = any(total > Decimal(str(ceilings.get(currency or "", -1))) for currency, total in sums.items())
    return "its amount is above the policy's ceiling" if over else None
