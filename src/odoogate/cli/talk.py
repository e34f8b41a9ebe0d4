"""A conversation on a terminal."""

import asyncio
import json
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import typer

from odoogate.agents.agent import Agent
from odoogate.agents.conversation import Conversation, Item
from odoogate.agents.roles import Roles
from odoogate.agents.uploads import read_upload
from odoogate.agents.vendors import Choice
from odoogate.api import company_policy
from odoogate.changes.view import PlanError
from odoogate.changes.workspace import Workspace
from odoogate.cli.output import show
from odoogate.errors import invalid
from odoogate.query.table import Table
from odoogate.settings import Settings
from odoogate.text import one_line
from odoogate.tools.gate import Gate


def _read_into(line: Future[str]) -> None:
    line.set_running_or_notify_cancel()
    try:
        # Past the buffer, whose lock a thread must not hold when Python exits.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as raw:
            line.set_result(raw.readline().decode(sys.stdin.encoding))
    except (OSError, ValueError):
        line.set_exception(invalid(f"the input cannot be read as {sys.stdin.encoding} text."))


class Talk:
    def __init__(self, settings: Settings, gate: Gate, name: str) -> None:
        role = Roles(settings.home).find(name)
        self._gate = gate.under(role.policy(company_policy(settings)), "agent")
        self._agent = Agent(self._gate, role, Choice.of(settings))
        self._workspace = Workspace(settings.workspace_folder)
        self._conversation = Conversation(role=name)
        self._writing = False
        if role.writes and not settings.allow_write:
            typer.echo(f"Without --allow-write, {name} can only read.", err=True)

    async def turn(self, question: str, files: list[Path]) -> bool:
        """Whether it went well."""
        conversation = self._conversation
        uploads = [read_upload(*self._workspace.take_in(path)) for path in files]
        await self._agent.ask(conversation, question, self._hear, uploads)
        while conversation.waiting_for and sys.stdin.isatty() and await self._decide():
            await self._agent.resume(conversation, self._hear)
        plans = [await self._gate.look(plan) for plan in conversation.plans_of_turn]
        for plan in plans:  # from the plans themselves, whatever the model said
            typer.secho(f"In Odoo: plan {plan.id} is {plan.state}.", bold=True)
        stopped = any(item.kind == "notice" and item.failed for item in conversation.last_turn)
        return not stopped and not any(plan.fault or plan.state in ("stale", "expired") for plan in plans)

    async def read(self, prompt: str) -> str:
        typer.echo(prompt, nl=False, err=True)
        line: Future[str] = Future()
        # Not asyncio's own threads: after Ctrl-C it would wait for this one, and so for Enter.
        threading.Thread(target=_read_into, args=(line,), daemon=True).start()
        return (await asyncio.wrap_future(line)).removeprefix("\ufeff").strip()

    async def _decide(self) -> bool:
        for plan in self._conversation.waiting_for:
            answer = (
                await self.read(f"Approve plan {plan}? [y]es, [n]o, or Enter to leave it waiting: ")
            ).lower()
            if answer not in ("y", "yes", "n", "no"):
                return False
            try:
                decide = self._gate.approve if answer.startswith("y") else self._gate.reject
                typer.echo(str(await decide(plan, by="terminal")))
            except PlanError as error:
                typer.echo(str(error))
        return True

    async def _hear(self, event: Item | str) -> None:
        if isinstance(event, str):
            # Marked, so that the model's words cannot pass for a plan or for odoogate's own.
            typer.echo(("" if self._writing else "│ ") + event.replace("\n", "\n│ "), nl=False)
            self._writing = True
            return
        if self._writing:
            typer.echo()
            self._writing = False
        if event.kind == "notice":
            typer.secho(event.text, fg="red" if event.failed else None, bold=True, err=event.failed)
        elif event.kind in ("call", "plan"):
            typer.secho(one_line(f"{event.tool} {json.dumps(event.arguments, ensure_ascii=False)}"), dim=True)
            await self._show_result(event)

    async def _show_result(self, item: Item) -> None:
        if item.plan and (plan := await self._gate.look(item.plan)).state == "pending":
            typer.echo(f"plan {plan.id} pending\n{plan.question}\n# `odoogate approve {plan.id}` runs it")
        elif item.table is None:
            typer.echo(item.text)
        elif item.tool != "odoo_describe_model":
            show(
                Table(tuple(item.table["columns"]), [tuple(row) for row in item.cells], item.table["notes"]),
                None,
            )
