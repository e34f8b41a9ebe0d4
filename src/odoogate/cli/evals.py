"""`odoogate eval`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from odoogate.cli.options import AsFormat, needing_extra, with_provider_settings
from odoogate.cli.sandbox import Name, opened
from odoogate.errors import did_you_mean, invalid, near, quoted

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from odoogate.evals.run import Grade
    from odoogate.query.table import Table
    from odoogate.settings import Settings


class Script(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"


@with_provider_settings
def evaluate(
    settings: "Settings",
    only: Annotated[
        list[str] | None, typer.Argument(metavar="[TASK]...", help="Default: all of them.")
    ] = None,
    script: Annotated[Script | None, typer.Option(help="Run these scripted attempts, not a model.")] = None,
    name: Name = "eval",
    form: AsFormat = None,
) -> None:
    """Grade a model on business tasks, in a fresh sandbox. It never touches your own Odoo."""
    import asyncio
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from odoogate.cli.output import show

    with needing_extra("agent"):
        from odoogate.agents.roles import Roles
        from odoogate.agents.vendors import Choice
        from odoogate.evals.run import grades
        from odoogate.evals.script import Scripted
        from odoogate.evals.task import tasks

    for unknown in set(only or ()) - tasks().keys():
        hint = did_you_mean(near(unknown, tasks())) or f" There are: {', '.join(tasks())}."
        raise invalid(f"there is no task {quoted(unknown)}.{hint}")
    chosen, choice = [tasks()[each] for each in only or tasks()], Choice() if script else Choice.of(settings)
    with opened("19", None, name) as sandbox:
        running = sandbox.reset()
    try:
        with TemporaryDirectory() as home:
            graded = grades(
                running,
                Path(home),
                chosen,
                lambda task: Scripted(getattr(task, script)) if script else choice,
                Roles(settings.home),
            )
            show(asyncio.run(_table(graded, f"the {script} scripts" if script else settings.provider)), form)
    finally:
        sandbox.down()


async def _table(grades: "AsyncIterator[Grade]", who: str) -> "Table":
    from odoogate.query.table import Row, Table

    rows: list[Row] = []
    async for grade in grades:
        task, said = grade.task, grade.conversation
        typer.echo(f"{task.name}: {grade.fault or 'passed'}", err=True)
        calls = sum(item.kind in ("call", "plan") for item in said.items)
        rows.append(
            (task.name, task.role, not grade.fault, calls, said.tokens, round(grade.seconds, 1), grade.fault)
        )
    passed = sum(row[2] is True for row in rows)
    columns = ("task", "role", "passed", "calls", "tokens", "seconds", "why_not")
    return Table(columns, rows, [f"{passed} of {len(rows)} passed, with {who}"])
