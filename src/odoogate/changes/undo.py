"""The reverse of a plan that wrote fields or made drafts."""

from odoogate.changes.change import Job
from odoogate.changes.plan import Plan, State, Step
from odoogate.changes.planner import live_step, open_step, plan_step
from odoogate.changes.values import SET
from odoogate.errors import invalid


async def plan_reverse(job: Job, plan: Plan) -> list[str]:
    if plan.state is not State.DONE:
        raise invalid(f"plan {plan.id} is {plan.state}. Only a plan that is done can be undone.")
    created = {made for step in plan.steps if step.method == "create" for made in step.made}
    checked: set[tuple[str, int]] = set()
    reverse: list[Step] = []
    for step in reversed(plan.steps):
        own = [id_ for id_ in step.records if (step.model, id_) not in created]
        if step.method not in ("create", "write", "attach") or (step.method == "attach" and own):
            raise invalid(f"{step.method} cannot be undone. Only field writes and new drafts can.")
        if step.method != "attach":
            await _require_untouched(job, plan, step, checked)
            reverse += await _reversed(job, step, own)
    reasons = []
    for step in reverse:
        reasons += await plan_step(await open_step(job, step, list(step.values)))
    return reasons


async def _require_untouched(job: Job, plan: Plan, step: Step, checked: set[tuple[str, int]]) -> None:
    """Only the last step that touched a record knows how the plan left it."""
    as_run = Job(job.scope, job.desk, plan.again, plan.steps)
    change = await live_step(as_run, step.model_copy(update={"ids": step.records}))
    for target in change.targets:
        if (step.model, target.id) not in checked and target.digest != step.left.get(target.id):
            raise invalid(f"{target.name} has changed since plan {plan.id}, so that plan cannot be undone.")
        checked.add((step.model, target.id))


async def _reversed(job: Job, step: Step, written: list[int]) -> list[Step]:
    same = {"model": step.model, "company": step.company, "undoes": step.undoes or step.method}
    if step.method == "create":
        return [Step.model_validate({**same, "method": "unlink", "ids": step.records})]
    fields = (await job.scope.model(step.model)).fields
    if written and any(fields[name].type == "one2many" for name in step.values):
        raise invalid("a change to lines cannot be undone. Make the opposite change instead.")
    return [
        Step.model_validate({**same, "method": "write", "ids": [id_], "values": values})
        for id_ in written
        if (
            values := {
                name: [[SET, 0, old]] if fields[name].to_many else old
                for name, old in step.before[id_].items()
            }
        )
    ]
