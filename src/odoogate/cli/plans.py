"""The commands by which a person decides on plans."""

import textwrap
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from odoogate.cli.options import AsFormat, through_gate, with_settings
from odoogate.errors import Code, GateError, quoted

if TYPE_CHECKING:
    from odoogate.changes.plan import Plan
    from odoogate.changes.view import PlanView
    from odoogate.settings import Settings
    from odoogate.tools.gate import Gate

PlanId = Annotated[str, typer.Argument(help="The plan's id.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
_BY = "terminal"


@with_settings
def plans(
    settings: "Settings",
    plan: Annotated[str | None, typer.Argument(help="Show this plan whole.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also those that no longer wait.")] = False,
    form: AsFormat = None,
) -> None:
    """List the plans that wait for a person, or show one."""
    from odoogate.changes.plan import State
    from odoogate.cli.output import show
    from odoogate.query.table import Row, Table
    from odoogate.store.database import Database

    if plan:
        _print(through_gate(_as_planned(settings, plan), lambda gate: gate.plan(plan)), whole=True)
        return
    with closing(Database(settings.home, settings.store_address)) as database:
        found = database.plans.latest(200, None if everything else State.PENDING)
    rows: list[Row] = []
    for each in found:
        lapsed = each.state is State.PENDING and each.expires_at <= datetime.now(UTC).timestamp()
        made = datetime.fromtimestamp(int(each.created_at), UTC).astimezone()
        if everything or not lapsed:
            rows.append(
                (each.id, State.EXPIRED.value if lapsed else each.state.value, made, each.login, _gist(each))
            )
    show(Table(("plan", "state", "made", "user", "what"), rows), form)


@with_settings
def approve(settings: "Settings", plan: PlanId, yes: Yes = False) -> None:
    """Show a plan, ask, and run exactly that. Exits with 1 unless it ends done."""

    async def decide(gate: "Gate") -> "PlanView":
        return await _with_consent(gate, await gate.plan(plan), yes)

    _end(through_gate(_as_planned(settings, plan), decide), "done")


@with_settings
def reject(settings: "Settings", plan: PlanId) -> None:
    """Reject a plan that waits."""
    _end(through_gate(_as_planned(settings, plan), lambda gate: gate.reject(plan, by=_BY)), "rejected")


@with_settings
def undo(settings: "Settings", plan: PlanId) -> None:
    """Propose the reverse of a plan that wrote fields or made drafts. The proposal waits for approval."""
    _print(through_gate(_as_planned(settings, plan), lambda gate: gate.undo(plan)), whole=True)


def _gist(plan: "Plan") -> str:
    """Enough to tell one plan from another: what its first step does, and to which record."""
    title, *details = plan.steps[0].preview
    subject = textwrap.shorten("; ".join(details[:-1]), 100, placeholder=" …")
    rest = len(plan.steps) - 1
    return f"{title}: {subject}" + f", then {rest} more step{'s' * (rest > 1)}" * (rest > 0)


async def _with_consent(gate: "Gate", plan: "PlanView", yes: bool) -> "PlanView":
    from odoogate.changes.view import PlanError

    if plan.state != "pending":
        return plan
    typer.echo(plan.question, err=True)
    if not yes and not typer.confirm("Make this change in Odoo?", err=True):
        return plan

    async def progress(done: int, steps: int) -> None:
        if steps > 1:
            typer.echo(f"{done} of {steps} steps are committed", err=True)

    try:
        return await gate.approve(plan.id, by=_BY, progress=progress)
    except PlanError as error:
        return error.plan


def _as_planned(settings: "Settings", plan_id: str) -> "Settings":
    """Under the policy that the plan was made under, which a terminal's own settings may not name."""
    from odoogate.store.database import Database

    with closing(Database(settings.home, settings.store_address)) as database:
        plan = database.plans.get(plan_id)
    if plan is None:
        raise GateError(
            Code.NOT_FOUND, f"there is no plan {quoted(plan_id)} in {settings.home}. Check ODOOGATE_HOME."
        )
    if plan.policy.startswith("console:") or plan.policy == "none":
        raise GateError(
            Code.PERMISSION_DENIED, f"plan {plan.id} belongs to the team server. Open it in the console."
        )
    workspace = Path(plan.workspace) if plan.workspace else settings.workspace
    return settings.model_copy(update={"policy": plan.policy, "workspace": workspace, "allow_write": True})


def _print(plan: "PlanView", *, whole: bool = False) -> None:
    from odoogate.text import one_line

    if plan.state == "pending":
        typer.echo(f"plan {plan.id} pending\n{plan.question}" if whole else f"plan {plan.id} pending")
        typer.echo(f"# `odoogate approve {plan.id}` runs it, and `odoogate reject {plan.id}` drops it")
        return
    typer.echo(str(plan))
    if whole:
        typer.echo(f"\nIt was previewed as:\n{plan.preview}")
    if plan.odoo_said:
        typer.echo(f"Odoo's own words: {one_line(plan.odoo_said)}")


def _end(plan: "PlanView", wanted: str) -> None:
    _print(plan)
    if plan.state != wanted:
        raise typer.Exit(1)
