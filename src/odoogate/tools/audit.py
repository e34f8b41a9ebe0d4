"""What is recorded of a call, and what the core needs from a store to record it."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Entry:
    """Names, ids and counts only: never a field's value, and nothing else that the caller typed."""

    user: str
    database: str
    face: str
    tool: str
    model: str
    operation: str
    ids: tuple[int, ...]
    count: int
    duration_ms: int
    outcome: str  # OK, CANCELLED, or an error's code
    plan: str = ""


class AuditLog(Protocol):
    def prepare(self) -> None:
        """Start opening the log, so that it is ready when Odoo has answered."""

    async def append(self, entry: Entry) -> None:
        """Raises STORE_UNAVAILABLE. Once begun, the write is not stopped by cancellation."""
