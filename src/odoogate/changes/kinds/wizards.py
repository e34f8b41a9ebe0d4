"""The questions that Odoo asks during an action."""

from typing import Any

from odoogate.changes.change import Change
from odoogate.changes.kinds.catalogue import Wizard
from odoogate.changes.records import Target, fetch
from odoogate.errors import invalid

_SETTLED = {"always": True, "never": False}


def wizard_in(reply: Any) -> str | None:
    """A dialog coming back means that the work is not done."""
    is_dialog = isinstance(reply, dict) and reply.get("target") == "new" and reply.get("res_model")
    return str(reply["res_model"]) if is_dialog else None


def unanswered(wizard: Wizard) -> str:
    choices = f'{{"{wizard.ask}":true}}' + (f' or {{"{wizard.ask}":false}}' if wizard.otherwise else "")
    return (
        f"not done: Odoo asks whether to {wizard.question}. Ask the user, "
        f"then repeat the call with kwargs {choices} added."
    )


async def follow_setting(change: Change, wizard: Wizard) -> None:
    """Where a setting answers in the user's place, Odoo does not ask, and would ignore another answer."""
    for target in change.targets if wizard.setting else ():
        setting = await at_path(change, target, str(wizard.setting))
        settled = _SETTLED.get(setting)
        if settled is not None and change.step.options.setdefault(str(wizard.ask), settled) != settled:
            raise invalid(
                f"for {target.name}, Odoo is set {setting} to {wizard.question}. "
                f"Leave {wizard.ask} out of kwargs, or have a person change its operation type."
            )


async def at_path(change: Change, target: Target, path: str) -> Any:
    """A field of a related record, for checks. None where this Odoo, or the record, lacks it."""
    link, name = path.split(".")
    id_ = target.record.get(link)
    if not id_ or not isinstance(id_, int):
        return None
    related = await change.scope.session.model(change.model.fields[link].relation)
    return (await fetch(change.scope, related, [id_], [name])).get(id_, {}).get(name)
