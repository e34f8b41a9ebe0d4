"""A plan as the agent, or the person asked to approve it, reads it."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from odoogate import limits
from odoogate.changes.plan import Plan, State, Step
from odoogate.errors import Code, GateError
from odoogate.text import one_line

_ENDINGS = {
    State.RUNNING: "it is still running; ask odoo_plan for the outcome, and do not send it again",
    State.REJECTED: "a person rejected it; nothing was written",
    State.EXPIRED: "nobody approved it in time; nothing was written",
}


@dataclass(frozen=True)
class PlanView:
    id: str
    state: State
    records: list[list[int]]  # per step: the records that it made or changed
    preview: str  # whole, for the person who decides
    lines: list[str] = field(repr=False)
    notes: list[str] = field(repr=False)
    fault: GateError | None = None
    odoo_said: str = field(default="", repr=False)  # for people only
    why: str = field(default="", repr=False)  # it needs a person
    needs_second: bool = False
    attached: tuple[str, ...] = ()  # the names of the files that are now in Odoo

    @property
    def question(self) -> str:
        """All that a person should read before deciding."""
        return f"{self.preview}\nIt needs approval because {self.why}." if self.why else self.preview

    def __str__(self) -> str:
        fault = [str(self.fault)] if self.fault else []
        return "\n".join(
            [f"plan {self.id} {self.state}", *fault, *self.lines, *(f"# {note}" for note in self.notes)]
        )

    def as_json(self) -> dict[str, Any]:
        fault = self.fault and str(self.fault)
        return {
            "plan": self.id,
            "state": self.state,
            "records": self.records,
            "fault": fault,
            "text": str(self),
        }


class PlanError(GateError):
    """A plan that failed, or whose outcome is not known. Its lines say which steps are committed."""

    def __init__(self, view: PlanView, fault: GateError) -> None:
        super().__init__(fault.code, f"plan {view.id} {view.state}: {fault.message}")
        self.plan = view

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *str(self.plan).splitlines()[2:]])


def view(plan: Plan, zone: tzinfo | None, notes: list[str], approvals: str = "") -> PlanView:
    preview = _numbered([step.preview for step in plan.steps])
    started = plan.state in (State.RUNNING, State.DONE, State.FAILED, State.UNKNOWN)
    lines = (
        _numbered([_progress(plan, step) for step in plan.steps])
        if started
        else preview * (plan.state is State.PENDING)
    )
    kept, room = [], limits.RESULT_CHARS - limits.NOTE_CHARS
    for line in lines:
        short = line if len(line) <= limits.VALUE_CHARS else line[: limits.VALUE_CHARS - 1] + "…"
        # Each step's first line always stays: it says whether the step is committed.
        if (room := room - len(short) - 1) > 200 * len(plan.steps) or not line.startswith(" "):
            kept.append(short if room > 200 * len(plan.steps) else short[:199])
    cut = ["long values and details are cut here; the person who approves sees them whole"] * (kept != lines)
    return PlanView(
        id=plan.id,
        state=plan.state,
        records=[step.records if step.status == "done" else [] for step in plan.steps],
        preview="\n".join(preview),
        lines=kept,
        notes=[one_line(note) for note in (*_ending(plan, zone, approvals), *cut, *notes)],
        fault=_fault(plan),
        odoo_said=plan.fault.odoo_said if plan.fault else "",
        needs_second=bool(plan.second_from),
        attached=tuple(
            s.options["filename"] for s in plan.steps if (s.method, s.status) == ("attach", "done")
        ),
        why=" and ".join(plan.needs_person),
    )


def _numbered(blocks: list[list[str]]) -> list[str]:
    """Indented, so that no value can pose as a step, a state or a note."""
    return [
        f"{f'{number}.' if not position else '  '} {one_line(line)}"
        for number, block in enumerate(blocks, 1)
        for position, line in enumerate(block)
    ]


def _progress(plan: Plan, step: Step) -> list[str]:
    if step.status == "done":
        first, *rest = step.outcome or [step.preview[0]]
        return [first if plan.state is State.DONE else f"committed: {first}", *rest]
    word = {
        "waiting": "not run",
        "failed": "failed",
        "sent": "running" if plan.state is State.RUNNING else "unknown",
    }
    return [f"{word[step.status]}: {step.preview[0]}", *(step.outcome if step.status == "failed" else ())]


def _ending(plan: Plan, zone: tzinfo | None, approvals: str) -> list[str]:
    if plan.state is State.PENDING:
        until = datetime.fromtimestamp(plan.expires_at, zone).strftime("%Y-%m-%d %H:%M")
        where = (
            f"approve it at {approvals}/{plan.id}"
            if approvals
            else f"run `odoogate approve {plan.id}` themselves"
        )
        if plan.second_from:
            where = (
                f"have a second person, from {' and '.join(plan.second_from)}, "
                f"{where if approvals else 'approve it in the console'}"
            )
        return [
            f"nothing is written until a person approves it, by {until}, "
            f"because {' and '.join(plan.needs_person) or 'it was not started'}",
            f"ask the user to {where}; odoo_plan then gives the outcome",
        ]
    if plan.state is State.STALE and plan.fault:
        return [f"{plan.fault.message} Nothing was written; make the request again for a new preview"]
    if plan.state is State.FAILED and any(step.status == "done" for step in plan.steps):
        return ["the committed steps stay in Odoo; go on with a request for the others only"]
    return [_ENDINGS[plan.state]] if plan.state in _ENDINGS else []


def _fault(plan: Plan) -> GateError | None:
    if plan.state is State.UNKNOWN:
        return GateError(
            Code.OUTCOME_UNKNOWN,
            "Odoo's reply was lost, and the change was not found, though it may yet be made. Do not retry. "
            "Ask odoo_plan later, or have a person look in Odoo.",
        )
    return (
        GateError(plan.fault.code, plan.fault.message) if plan.state is State.FAILED and plan.fault else None
    )
