"""Where a policy demands that someone other than the asker approves."""

from dataclasses import dataclass

from odoogate.changes.plan import Plan, Step
from odoogate.errors import Code, GateError
from odoogate.odoo.account import Account
from odoogate.odoo.domains import among
from odoogate.odoo.session import Session
from odoogate.policy.rules import Policy


@dataclass(frozen=True)
class Second:
    """Proof, from their own Odoo session, that a person may decide on one plan."""

    plan: str
    login: str
    groups: frozenset[str]


def groups_demanded(policy: Policy, steps: list[Step]) -> list[str]:
    rules = (policy.rules.get(step.model) for step in steps)
    return sorted(
        {group for rule in rules if (group := (rule and rule.second_approver) or policy.second_approver)}
    )


async def as_second(session: Session, plan: Plan) -> Second | None:
    """None unless this user is another person, in every group demanded, and can read the plan's records."""
    identity, account = await session.identity(), Account(session)
    if not plan.second_from or identity.server.uid == plan.uid:
        return None
    if not {step.company for step in plan.steps} <= {company.id for company in identity.companies}:
        return None
    for group in plan.second_from:
        if not await account.in_group(group):
            return None
    for step in plan.steps:
        if not await _can_read(session, step):
            return None
    return Second(plan.id, identity.login, frozenset(plan.second_from))


async def _can_read(session: Session, step: Step) -> bool:
    if await session.obstacle(step.model):
        return False
    # The preview shows these fields, and Odoo may keep one of them to a group.
    shown = step.values.keys() if step.method in ("create", "write") else set()
    if not shown <= (await session.model(step.model)).fields.keys():
        return False
    gone = step.method == "unlink" and step.status == "done"
    ids = [] if gone else sorted({ref for ref in step.ids if isinstance(ref, int)})
    reader = (await Account(session).reader()).with_archived
    return not ids or await reader.count(step.model, among("id", ids)) == len(ids)


def require_second(policy: Policy, plan: Plan, second: Second | None) -> None:
    demanded = {*plan.second_from, *groups_demanded(policy, plan.steps)} if plan.needs_person else set()
    if not demanded or (second and second.plan == plan.id and demanded <= second.groups):
        return
    advice = (
        "They approve it in the team server's console."
        if demanded == set(plan.second_from)
        else "Reject it, and ask again."
    )
    raise GateError(
        Code.PERMISSION_DENIED,
        f"plan {plan.id} needs a second person, from {' and '.join(sorted(demanded))}. {advice}",
    )
