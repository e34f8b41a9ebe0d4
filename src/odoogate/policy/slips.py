"""Names in a policy file that Odoo does not have. A misspelt name would leave the real one exposed."""

from odoogate.errors import Code, GateError, did_you_mean, near
from odoogate.odoo.schema import Schemas
from odoogate.policy.rules import Policy
from odoogate.tasks import together


async def find_slips(policy: Policy, session: Schemas) -> list[str]:
    """Only the slips that widen exposure. The others expose less, and `policy check` lists them."""
    found = await together(
        _in_rule(policy, session, name)
        for name, rule in policy.typed.items()
        if rule.restricts or rule.approve_above is not None or rule.second_approver
    )
    return [slip for slips in found for slip in slips]


async def _in_rule(policy: Policy, session: Schemas, name: str) -> list[str]:
    meant = near(name, policy.rules.keys() - policy.typed.keys(), 0.8)
    hidden = policy.typed[name].hide
    if not (meant or hidden):
        return []
    try:
        model = await session.model(name)
    except GateError as error:
        if error.code is not Code.MODEL_NOT_INSTALLED:
            raise
        return [f'models."{name}" is not a model of this Odoo.{did_you_mean(meant)}'] if meant else []
    return [
        f'models."{name}".hide names {field}, which is not a field.{did_you_mean(near(field, model.fields))}'
        for field in hidden
        if field not in model.fields and not await session.has_field(name, field)
    ]


def refuse_slips(policy: Policy, slips: list[str]) -> None:
    if slips:
        raise GateError(
            Code.INVALID_CONFIG, f"policy {policy.name}: {' '.join(slips)} Correct the policy file."
        )
