"""What the gateway keeps. SQLAlchemy is imported on the store's own thread, beside the first request."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from odoogate.changes.plan import Plan
from odoogate.tools.audit import Entry

if TYPE_CHECKING:
    from odoogate.store.database import Database

T = TypeVar("T")


class Store:
    """The core's AuditLog and PlanStore."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="odoogate-store")
        self._database: Database | None = None
        self._opening: Future[object] | None = None

    def prepare(self) -> None:
        self._opening = self._opening or self._thread.submit(self._open)

    async def append(self, entry: Entry) -> None:
        await self._run(lambda: self._open().audit.append(entry))

    async def get(self, plan_id: str) -> Plan | None:
        return await self._run(lambda: self._open().plans.get(plan_id))

    async def alike(self, fingerprints: list[str]) -> list[Plan]:
        return await self._run(lambda: self._open().plans.alike(fingerprints))

    async def since(self, plan: Plan) -> list[Plan]:
        return await self._run(lambda: self._open().plans.since(plan))

    async def add(self, plan: Plan, newest_alike: int) -> bool:
        return await self._run(lambda: self._open().plans.add(plan, newest_alike))

    async def save(self, plan: Plan) -> bool:
        return await self._run(lambda: self._open().plans.save(plan))

    async def claim(self, plan: Plan, alive_since: float) -> bool:
        return await self._run(lambda: self._open().plans.claim(plan, alive_since))

    async def beat(self, plan_id: str) -> None:
        await self._run(lambda: self._open().plans.beat(plan_id))

    async def expect(self, server: str, model: str, record: int, total: Decimal) -> None:
        await self._run(lambda: self._open().plans.expect(server, model, record, total))

    async def expected(self, server: str, model: str, record: int) -> Decimal | None:
        return await self._run(lambda: self._open().plans.expected(server, model, record))

    async def close(self) -> None:
        await self._run(lambda: self._database.close() if self._database else None)
        self._thread.shutdown()

    def _open(self) -> "Database":
        if self._database is None:
            from odoogate.store.database import Database

            self._database = Database(self._home)
        return self._database

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))
