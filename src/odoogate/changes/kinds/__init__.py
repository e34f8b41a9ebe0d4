"""The kinds of change, and which one a method is."""

from odoogate.changes.change import Change
from odoogate.changes.kinds.action import Action
from odoogate.changes.kinds.attach import Attach
from odoogate.changes.kinds.catalogue import known_action
from odoogate.changes.kinds.chatter import CompleteActivity, Note, ScheduleActivity
from odoogate.changes.kinds.create import Create
from odoogate.changes.kinds.custom import Custom
from odoogate.changes.kinds.invoices import Payment, Post
from odoogate.changes.kinds.staff import Expense, LeaveApproval
from odoogate.changes.kinds.stock import Count, Transfer
from odoogate.changes.kinds.unlink import Unlink
from odoogate.changes.kinds.write import Write

_EDITS: dict[str, type[Change]] = {"create": Create, "write": Write, "unlink": Unlink, "attach": Attach}
_ACTIONS: dict[str, type[Change]] = {
    "method": Action,
    "post": Post,
    "payment": Payment,
    "transfer": Transfer,
    "count": Count,
    "leave": LeaveApproval,
    "expense": Expense,
    "note": Note,
    "schedule": ScheduleActivity,
    "complete": CompleteActivity,
}


def kind_of(model: str, method: str) -> type[Change]:
    action = known_action(model, method)
    return _EDITS.get(method) or (_ACTIONS[action.kind] if action else Custom)
