"""A role at work for one person. Every face holds its conversations through this."""

from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from pydantic_ai.models import Model

from odoogate.agents.conversation import OPEN, Conversation, Item, Listener, check_question
from odoogate.agents.roles import Role
from odoogate.agents.turn import NEWS_LINE, Bounds, Turn
from odoogate.agents.uploads import Upload
from odoogate.errors import Code, GateError
from odoogate.text import visible
from odoogate.tools.gate import Gate


class Models(Protocol):
    def open(self, role: Role, needed: Collection[str]) -> AbstractAsyncContextManager[Model]: ...


@dataclass(frozen=True)
class Agent:
    """`gate` is already under the role's policy. What goes wrong in a turn is told as a failed notice."""

    gate: Gate
    role: Role
    models: Models
    bounds: Bounds = field(default_factory=Bounds)

    async def ask(
        self,
        conversation: Conversation,
        question: str,
        listener: Listener,
        uploads: Sequence[Upload] = (),
        about: str = "",
    ) -> None:
        """`about` is the record that the person has open, as in `sale.order #7`."""
        check_question(question)
        files = [upload.name for upload in uploads]
        await conversation.show(Item(kind="question", text=visible(question), files=files), listener)
        await self._turn(conversation, listener, question, uploads, about)

    async def resume(self, conversation: Conversation, listener: Listener) -> None:
        """Goes on if a person has decided on every plan that the turn waited for."""
        plans = [await self.gate.look(plan) for plan in conversation.waiting_for]
        if plans and not any(plan.state in OPEN for plan in plans):
            await self._turn(conversation, listener, "", (), "")

    async def _turn(
        self, conversation: Conversation, listener: Listener, text: str, uploads: Sequence[Upload], about: str
    ) -> None:
        try:
            async with self.models.open(
                self.role, {need for each in uploads for need in each.needs}
            ) as model:
                texts = [each for each in (text, await self._news(conversation)) if each]
                turn = Turn(self.gate, self.role, model, conversation, listener, self.bounds)
                await turn.run(texts, uploads, about)
        except GateError as error:
            await conversation.show(Item(kind="notice", text=str(error), failed=True), listener)
        if self.role.writes and not conversation.waiting_for and (undone := await self._undone(conversation)):
            await conversation.show(Item(kind="notice", text=undone), listener)

    async def _news(self, conversation: Conversation) -> str:
        """What has become of the plans that the model last saw pending, wherever they were decided."""
        waited = dict.fromkeys([*conversation.left_waiting, *conversation.waiting_for])
        plans = [await self.gate.look(plan) for plan in waited]
        conversation.waiting_for = []
        conversation.left_waiting = [plan.id for plan in plans if plan.state in OPEN]
        decided = [str(plan) for plan in plans if plan.state not in OPEN]
        return "\n".join([NEWS_LINE, *decided]) if decided else ""

    async def _undone(self, conversation: Conversation) -> str:
        """What the plans say did not happen, whatever the model has said."""
        items = conversation.last_turn
        if any(item.failed and item.text.startswith(Code.OUTCOME_UNKNOWN) for item in items):
            return "Whether a change was made is not known. Look in Odoo before you ask again."
        plans = [await self.gate.look(plan) for plan in conversation.plans_of_turn]
        if not plans:
            return "No plan came of this turn, so it changed and attached nothing."
        left = [name for name in items[0].files if not any(name in plan.attached for plan in plans)]
        return f"Not attached: {', '.join(left)}." if left else ""
