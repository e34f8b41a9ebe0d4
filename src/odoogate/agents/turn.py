"""One turn: the model and the tools take turns until there is an answer, a plan that waits, or a bound.

It drives pydantic-ai's models directly. Its Agent class is not needed for that, and is what would look
for a newer version on the network.
"""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import messages as m
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.tools import ToolDefinition

from odoogate.agents.conversation import Conversation, Item, Listener
from odoogate.agents.roles import Role
from odoogate.agents.uploads import Upload
from odoogate.changes.plan import State
from odoogate.changes.view import PlanError, PlanView
from odoogate.errors import GateError
from odoogate.query.table import Table, as_text
from odoogate.text import visible
from odoogate.tools.gate import Gate
from odoogate.tools.registry import TOOLS

log = logging.getLogger(__name__)

FILES_LINE = "Files in the workspace: "
ABOUT_LINE = "The record that I have open: "
NEWS_LINE = "odoogate, on the plans that waited:"
_KEPT_TURNS = 10


@dataclass(frozen=True)
class Bounds:
    steps: int = 12
    calls: int = 40
    tokens: int = 300_000
    reply_tokens: int = 8_000
    seconds: float = 180


class _StopError(Exception):
    """The turn ends here, for a reason that the person is told."""


@dataclass
class Turn:
    gate: Gate
    role: Role
    model: Model
    conversation: Conversation
    listener: Listener
    bounds: Bounds = field(default_factory=Bounds)
    _messages: list[m.ModelMessage] = field(default_factory=list)
    _failures: set[str] = field(default_factory=set)
    _calls: int = 0
    _tokens: int = 0
    _deadline: float = 0

    async def run(self, texts: list[str], uploads: Sequence[Upload], about: str) -> None:
        conversation = self.conversation
        self._messages = _recent(m.ModelMessagesTypeAdapter.validate_python(conversation.messages))
        self._messages.append(self._request([m.UserPromptPart(_content(texts, uploads, about))]))
        self._deadline = asyncio.get_running_loop().time() + self.bounds.seconds
        try:
            await self._steps()
        except (TimeoutError, _StopError) as error:
            reason = str(error) or f"The turn was stopped after {self.bounds.seconds:g} s."
            await self._show(Item(kind="notice", text=reason, failed=True))
        finally:
            self._remember()
            conversation.tokens += self._tokens
            conversation.updated_at = time.time()

    def _request(self, parts: Sequence[m.ModelRequestPart]) -> m.ModelRequest:
        return m.ModelRequest(parts, instructions=self.role.full_instructions)

    async def _steps(self) -> None:
        for _ in range(self.bounds.steps):
            async with asyncio.timeout_at(self._deadline):
                response = await self._respond()
            calls = [part for part in response.parts if isinstance(part, m.ToolCallPart)]
            text = "".join(part.content for part in response.parts if isinstance(part, m.TextPart)).strip()
            if not (text or calls):
                raise _StopError("The model gave no answer.")
            # Every call needs its result in the history, even if the turn is cut short.
            results = [
                m.ToolReturnPart(call.tool_name, "Not known: the turn was stopped.", call.tool_call_id)
                for call in calls
            ]
            self._messages += [response, *[self._request(results)] * bool(calls)]
            if text:
                await self._show(Item(kind="answer", text=visible(text)))
            for call, result in zip(calls, results, strict=True):
                await self._call(call, result)
            if not calls or self.conversation.waiting_for:
                return
            if self._tokens > self.bounds.tokens:
                raise _StopError(f"The turn was stopped after {self._tokens} tokens.")
        raise _StopError(f"The turn was stopped after {self.bounds.steps} steps.")

    async def _respond(self) -> m.ModelResponse:
        tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=tool.input_schema(),
                strict=False,
            )
            for tool in self.gate.tools()
        ]
        try:
            async with model_request_stream(
                self.model,
                self._messages,
                model_settings={"max_tokens": self.bounds.reply_tokens},
                model_request_parameters=ModelRequestParameters(function_tools=tools),
                instrument=False,
            ) as stream:
                async for event in stream:
                    if words := _words(event):
                        await self.listener(visible(words))
                response = stream.get()
            m.ModelMessagesTypeAdapter.dump_json([response])  # half a surrogate pair could not be stored
        except Exception as error:  # each vendor's library has its own, and their text can quote the key
            log.debug("the provider failed with %s", type(error).__name__)
            raise _StopError(_provider_fault(error)) from error
        self._tokens += response.usage.total_tokens
        # A stream that ends without a reason was cut, and half a tool call could be another call.
        unfinished = response.finish_reason is None and not isinstance(self.model, FunctionModel)
        if unfinished or response.finish_reason in ("length", "content_filter", "error"):
            raise _StopError("The model's reply was cut off, so none of it was used.")
        return response

    async def _call(self, call: m.ToolCallPart, result: m.ToolReturnPart) -> None:
        self._calls += 1
        if self._calls > self.bounds.calls:
            raise _StopError(f"The turn was stopped after {self.bounds.calls} tool calls.")
        item = Item(kind="call", tool=visible(call.tool_name)[:80])
        given = _arguments(call)
        item.arguments = given if isinstance(given, dict) else {}
        try:
            async with asyncio.timeout_at(self._deadline_for(call.tool_name)):
                answer: object = await self.gate.call(call.tool_name, given)
        except GateError as error:
            answer, item.failed = error, True
        result.content = item.text = str(answer)
        if isinstance(answer, Table):
            item.table, item.cells = (
                answer.as_json(),
                [[as_text(cell) for cell in row] for row in answer.rows],
            )
        plan = answer.plan if isinstance(answer, PlanError) else answer
        if isinstance(plan, PlanView):
            item.kind, item.plan = "plan", plan.id
            if plan.state is State.PENDING and plan.id not in self.conversation.waiting_for:
                self.conversation.waiting_for.append(plan.id)
        await self._show(item)
        same = json.dumps([call.tool_name, item.arguments], sort_keys=True)
        if item.failed and same in self._failures:
            raise _StopError("The model repeated a call that had failed, so the turn was stopped.")
        self._failures |= {same} if item.failed else set()

    def _deadline_for(self, tool: str) -> float | None:
        """A change that has begun is waited for: it would go on all the same, and nobody would be told."""
        changes = tool in TOOLS and TOOLS[tool].effect != "reads"
        return None if changes and asyncio.get_running_loop().time() < self._deadline else self._deadline

    async def _show(self, item: Item) -> None:
        self._remember()  # the listener may store it, and the process be killed next
        await self.conversation.show(item, self.listener)

    def _remember(self) -> None:
        kept = [_without_files(message) for message in self._messages]
        self.conversation.messages = m.ModelMessagesTypeAdapter.dump_python(kept, mode="json")


def _content(texts: list[str], uploads: Sequence[Upload], about: str) -> list[m.UserContent]:
    content: list[m.UserContent] = [*texts]
    if about:
        content.append(ABOUT_LINE + about)
    if uploads:
        content.append(FILES_LINE + json.dumps([upload.name for upload in uploads], ensure_ascii=False))
    for upload in uploads:
        if upload.media_type == "text/plain":
            content.append(f"The file {upload.name} holds:\n{upload.text}")
        else:
            content.append(m.BinaryContent(upload.content, media_type=upload.media_type))
    return content


def _arguments(call: m.ToolCallPart) -> Any:
    """False for what is not JSON, which the gate then refuses and audits."""
    try:
        given = json.loads(call.args or "{}") if not isinstance(call.args, dict) else call.args
        json.dumps(given, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return False
    return given


def _words(event: object) -> str:
    if isinstance(event, m.PartStartEvent) and isinstance(event.part, m.TextPart):
        return event.part.content
    if isinstance(event, m.PartDeltaEvent) and isinstance(event.delta, m.TextPartDelta):
        return event.delta.content_delta
    return ""


def _provider_fault(error: Exception) -> str:
    status = error.status_code if isinstance(error, ModelHTTPError) else None
    if status is None:
        return "The provider could not be reached, or its reply broke off. Try again."
    why = {
        401: "did not accept the key",
        403: "did not accept the key",
        404: "does not have this model",
        429: "is limiting requests",
    }
    return f"The provider {why.get(status, 'refused the request')} (HTTP {status})."


def _recent(messages: list[m.ModelMessage]) -> list[m.ModelMessage]:
    starts = [
        i
        for i, message in enumerate(messages)
        if any(isinstance(part, m.UserPromptPart) for part in message.parts)
    ]
    return messages[starts[-_KEPT_TURNS] :] if len(starts) > _KEPT_TURNS else messages


def _without_files(message: m.ModelMessage) -> m.ModelMessage:
    if not isinstance(message, m.ModelRequest):
        return message
    parts = [
        replace(part, content=[each for each in part.content if isinstance(each, str)])
        if isinstance(part, m.UserPromptPart) and not isinstance(part.content, str)
        else part
        for part in message.parts
    ]
    return replace(message, parts=parts, instructions=None)
