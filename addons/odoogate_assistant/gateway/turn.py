"""One question's turn through the gateway. No transaction is open while the provider thinks."""

import asyncio
import logging
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from odoo import api
from odoo.modules.registry import Registry

from odoogate.agents.catalogue import Endpoint
from odoogate.agents.conversation import Conversation, Item
from odoogate.agents.roles import DEFAULT, Roles
from odoogate.errors import Code, GateError
from odoogate.odoo.session import Session
from odoogate.policy.rules import Policy
from odoogate.tools.audit import Entry
from odoogate.tools.gate import Gate
from odoogate.tools.road import Caller

from .backend import InProcessBackend

_logger = logging.getLogger(__name__)

SECONDS = 85  # posting the answer fits in the rest of 90


@dataclass(frozen=True)
class Turn:
    """All that a turn needs, as plain values."""

    question_id: int
    uid: int
    text: str
    about: str
    history: list[Any]
    policy: Policy
    place: Endpoint | None
    model: str | None
    started: float = field(default_factory=time.monotonic)

    def take(self, registry: Registry) -> Conversation:
        """Whatever goes wrong is a failed notice among the conversation's items."""
        conversation = Conversation(role=DEFAULT, messages=self.history)
        try:
            asyncio.run(self._ask(registry, conversation))
        except Exception as error:  # noqa: BLE001 - the asker is told, and the next question is answered
            conversation.items.append(failure(error))
        return conversation

    async def _ask(self, registry: Registry, conversation: Conversation) -> None:
        # These take seconds and memory, which only a process that answers should pay.
        from odoogate.agents.agent import Agent
        from odoogate.agents.turn import Bounds
        from odoogate.agents.vendors import Choice

        _quieten_libraries()
        role = Roles().find(DEFAULT)
        policy, left = role.policy(self.policy), SECONDS - (time.monotonic() - self.started)
        with closing(InProcessBackend(registry, self.uid)) as backend, closing(Session(backend)) as session:
            gate = Gate(session, lambda: policy, CallLog(registry, self.question_id), None, Caller("odoo"))
            # The agent's own bound would leave out the time that it takes to choose a model.
            agent = Agent(gate, role, Choice(self.place, self.model), Bounds(seconds=2 * SECONDS))
            async with asyncio.timeout(left):
                await agent.ask(conversation, self.text, _unheard, about=self.about)


@dataclass(frozen=True)
class CallLog:
    """The gateway's AuditLog. Each row is committed at once, so it outlives a turn that fails."""

    registry: Registry
    question_id: int

    def prepare(self) -> None:
        pass

    async def append(self, entry: Entry) -> None:
        try:
            with self.registry.cursor() as cr:
                api.Environment(cr, api.SUPERUSER_ID, {})["odoogate.call"]._record(self.question_id, entry)
        except Exception as error:
            _logger.exception("A tool call could not be audited")
            raise GateError(
                Code.STORE_UNAVAILABLE, "the call could not be audited, so its result is withheld."
            ) from error


def failure(error: Exception) -> Item:
    if isinstance(error, GateError):
        text = str(error)
    elif isinstance(error, TimeoutError):
        text = f"There was no answer after {SECONDS} s, so I stopped. Ask again, or ask for less."
    elif isinstance(error, ImportError):
        _logger.error("The agent libraries cannot be imported: %s", error)
        text = "Odoo's Python lacks the agent libraries. An administrator has to install odoogate[agent]."
    else:
        _logger.error("A question failed", exc_info=error)
        text = f"Something went wrong ({type(error).__name__}). Odoo's log has the details."
    return Item(kind="notice", text=text, failed=True)


def _quieten_libraries() -> None:
    """At Odoo's usual level they log the provider's address and its errors. `--log-handler` still wins."""
    for logger in map(logging.getLogger, ("httpx2", "google_genai")):
        logger.setLevel(logger.level or logging.WARNING)


async def _unheard(_event: Item | str) -> None:
    """Discuss gets the answer whole."""
