"""A conversation as it is shown and stored. Fields may be added with defaults, but never changed."""

import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic import BaseModel, Field

from odoogate.changes.plan import State
from odoogate.errors import Code, GateError, invalid
from odoogate.reports import REPORTS

QUESTION_CHARS = 20_000
OPEN = (State.PENDING, State.RUNNING)  # a turn goes on once none of its plans is


def check_question(question: str) -> None:
    if not question.strip():
        raise invalid("write a question.")
    if len(question) > QUESTION_CHARS:
        raise GateError(Code.TOO_LARGE, f"a question can be {QUESTION_CHARS} characters at most.")


class Item(BaseModel):
    """One thing that happened. Only an "answer" is the model's own words."""

    kind: Literal["question", "answer", "call", "plan", "notice"]
    text: str = ""
    files: list[str] = []
    tool: str = ""
    arguments: dict[str, Any] = {}
    failed: bool = False
    table: dict[str, Any] | None = None  # as Table.as_json gives it
    cells: list[list[str]] = []  # and as text
    plan: str = ""

    @property
    def model(self) -> str:
        """The model whose ids the table's first column holds, if it does."""
        report = REPORTS.get(str(self.arguments.get("name"))) if self.tool == "odoo_report" else None
        if report and self.table and self.table["columns"][0] == "id":
            return report.needs[0].model
        return str(self.arguments.get("model", "")).strip() if self.tool == "odoo_search_read" else ""


Listener = Callable[[Item | str], Awaitable[None]]  # a str is more of the answer that is being written


class Conversation(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    role: str
    items: list[Item] = []
    messages: list[Any] = []  # the model's view of it, in pydantic-ai's JSON and without the files' content
    waiting_for: list[str] = []  # plans that a person has to decide on before the turn goes on
    left_waiting: list[str] = []  # plans of earlier turns, which the model last saw pending
    answering: bool = False  # as stored: a turn has begun, and not ended
    tokens: int = 0  # as the provider counts them
    updated_at: float = Field(default_factory=time.time)

    async def show(self, item: Item, listener: Listener) -> None:
        self.items.append(item)
        await listener(item)

    @property
    def title(self) -> str:
        return next((item.text[:80] for item in self.items if item.kind == "question"), "New conversation")

    @property
    def last_turn(self) -> list[Item]:
        """From the last question on."""
        return self.items[
            max((i for i, item in enumerate(self.items) if item.kind == "question"), default=0) :
        ]

    @property
    def plans_of_turn(self) -> list[str]:
        return list(dict.fromkeys(item.plan for item in self.last_turn if item.plan))
