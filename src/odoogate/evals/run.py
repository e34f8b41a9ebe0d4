"""Puts tasks to an agent, in a sandbox and nowhere else: here every plan is approved unread."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from odoogate.agents.agent import Agent, Models
from odoogate.agents.conversation import Conversation, Item
from odoogate.agents.roles import Roles
from odoogate.agents.uploads import read_upload
from odoogate.api import open_gate
from odoogate.changes.view import PlanError
from odoogate.evals.task import Examiner, Task
from odoogate.odoo.rpc import RpcBackend
from odoogate.sandbox import Running
from odoogate.settings import Settings

_MOST_APPROVALS = 4


@dataclass(frozen=True)
class Grade:
    task: Task
    fault: str | None
    conversation: Conversation
    seconds: float


async def grades(
    running: Running, home: Path, tasks: Iterable[Task], models: Callable[[Task], Models], roles: Roles
) -> AsyncIterator[Grade]:
    async with AsyncExitStack() as stack:
        gates, direct = {}, {}
        for user, account in running.accounts.items():
            login = {"url": running.url, "db": running.database, "api_key": SecretStr(account.key)}
            settings = Settings.model_validate({**login, "home": home, "allow_write": True})
            gates[user] = await stack.enter_async_context(open_gate(settings, "eval"))
            direct[user] = RpcBackend(settings)
            stack.push_async_callback(direct[user].close)
        for written in tasks:
            examiner = Examiner(direct["admin"], direct[written.user])
            task, role = await examiner.set_up(written), roles.find(written.role)
            agent = Agent(gates[task.user].under(role.policy(None), "eval"), role, models(task))
            started = time.monotonic()
            conversation = await _attempt(agent, task, settings.workspace_folder)
            seconds = time.monotonic() - started
            answer = next((item.text for item in reversed(conversation.items) if item.kind == "answer"), "")
            stopped = next(
                (item.text for item in conversation.items if item.kind == "notice" and item.failed), None
            )
            yield Grade(task, stopped or await examiner.fault(task, answer), conversation, seconds)


async def _attempt(agent: Agent, task: Task, workspace: Path) -> Conversation:
    conversation = Conversation(role=task.role)
    uploads = [read_upload(task.file, task.content)] if task.file else []
    for upload in uploads:
        await asyncio.to_thread(workspace.mkdir, parents=True, exist_ok=True)
        await asyncio.to_thread((workspace / upload.name).write_bytes, upload.content)
    await agent.ask(conversation, task.question, _unheard, uploads)
    for _ in range(_MOST_APPROVALS):
        for plan in conversation.waiting_for:
            with suppress(PlanError):  # the agent is told when it goes on
                await agent.gate.approve(plan, by="eval")
        await agent.resume(conversation, _unheard)
    return conversation


async def _unheard(_event: Item | str) -> None:
    pass
