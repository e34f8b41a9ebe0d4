"""Whether a role can do its job for this user, under this company's policy."""

from odoogate.agents.roles import Role
from odoogate.policy.grants import grants
from odoogate.tools.gate import Gate


async def missing(role: Role, gate: Gate) -> list[str]:
    """`gate` is under the role's policy. Nothing missing means that the role is usable."""
    gaps = []
    for model in role.needs:
        ((_, leaves, because), *_) = (await gate.explain(model, "id")).rows
        if leaves != "yes":
            gaps.append(f"{model}: {because}")
    if not role.writes:
        return gaps if (await gate.info()).rows[-1][1] else ["no model is exposed to this user"]
    if not any(tool.offered for tool in gate.tools()):
        return [*gaps, "changes are off (--allow-write), or the policy grants none of the role's"]
    own, here = role.policy(None), gate.policy()
    for model in role.needs:
        if withheld := grants(own, model).keys() - grants(here, model).keys():
            gaps.append(f"{model}: the policy does not grant {', '.join(sorted(withheld))}")
    return gaps
