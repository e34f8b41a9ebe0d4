"""A model that follows a script."""

import json
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pydantic_ai import messages as m
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from odoogate.agents.roles import Role
from odoogate.agents.simulated import rows_of
from odoogate.evals.task import Step


@dataclass(frozen=True)
class Scripted:
    steps: Sequence[Step]

    @asynccontextmanager
    async def open(self, role: Role, needed: Collection[str]) -> AsyncIterator[Model]:
        yield FunctionModel(stream_function=self._stream)

    async def _stream(
        self, messages: list[m.ModelMessage], _: AgentInfo
    ) -> AsyncIterator[str | DeltaToolCalls]:
        parts = (part for message in messages for part in message.parts)
        results = [str(part.content) for part in parts if isinstance(part, m.ToolReturnPart)]
        step = dict(self.steps[len(results)]) if len(results) < len(self.steps) else {}
        if tool := step.pop("tool", None):
            yield {0: DeltaToolCall(tool, json.dumps(step), tool_call_id=f"call{len(results)}")}
        elif column := step.get("say"):
            yield "; ".join(row[column] for row in rows_of(results[-1])) or "Nothing."
        else:
            yield results[-1].splitlines()[0] if results else "Done."
