"""A stage can have a message that Odoo sends to the customer of each record that enters it."""

from typing import Any

from odoogate.changes.change import Change
from odoogate.changes.records import fetch

_STAGE, _CUSTOMER = "stage_id", "partner_id"
_MESSAGES = ("mail_template_id", "rating_template_id", "sms_template_id", "template_id")
_TASK_PARENTS = ("project_id", "parent_id")  # a task that has no customer takes theirs


async def reaches_customer(change: Change) -> bool:
    """For a step that creates records, or writes to them."""
    if _STAGE not in change.model.fields or not change.model.fields[_STAGE].relation:
        return False
    if not await _has_any(change, _STAGE, await _entered(change), _MESSAGES):
        return False
    if change.model.name != "project.task":
        return True
    for record in [target.record for target in change.targets] or [{}]:
        task = {**record, **change.step.values}
        if task.get(_CUSTOMER) or any(
            [await _has_any(change, link, task.get(link), (_CUSTOMER,)) for link in _TASK_PARENTS]
        ):
            return True
    return False


async def _entered(change: Change) -> Any:
    """A record that is new, or new to a project, starts in the first stage."""
    values = change.step.values
    if _STAGE in values or (change.targets and "project_id" not in values):
        return values.get(_STAGE)
    given = {f"default_{name}": value for name, value in values.items() if type(value) is int}
    return (await change.writer.using(**given).defaults(change.model.name, [_STAGE])).get(_STAGE)


async def _has_any(change: Change, link: str, id_: Any, names: tuple[str, ...]) -> bool:
    session, own = change.scope.session, change.model.first(link)
    if not own or type(id_) is not int or await session.obstacle(own.relation):
        return False
    found = (await fetch(change.scope, await session.model(own.relation), [id_], names)).get(id_, {})
    return any(found.get(name) for name in names)
