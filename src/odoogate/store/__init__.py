"""What the gateway keeps. It is opened on threads of its own, when it is first needed."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from odoogate.changes.plan import Plan
from odoogate.store.sqlite import AuditFile
from odoogate.tools.audit import Entry

if TYPE_CHECKING:
    from odoogate.store.audit import AuditChain
    from odoogate.store.database import Database

T = TypeVar("T")


class Store:
    """The core's AuditLog and PlanStore."""

    def __init__(self, home: Path, url: str | None = None) -> None:
        self.listener: Callable[[Entry], None] | None = None
        self._place = (home, url)
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="odoogate-store")
        self._readers = ThreadPoolExecutor(4, thread_name_prefix="odoogate-store")
        self._database: Database | None = None
        self._log: AuditFile | AuditChain | None = None  # the writer's alone
        self._opening: Future[object] | None = None
        self._lock = threading.Lock()
        self._waiting: list[Entry] = []
        self._commit: Future[None] | None = None  # of those
        self._joining = threading.Lock()

    async def read(self, work: "Callable[[Database], T]") -> T:
        return await self._run(self._readers, work)

    async def write(self, work: "Callable[[Database], T]") -> T:
        """In order, and to the end even if the caller is cancelled."""
        return await self._run(self._writer, work)

    def prepare(self) -> None:
        self._opening = self._opening or self._writer.submit(self._open_log)

    async def append(self, entry: Entry) -> None:
        """Rows that wait for the writer together are committed together."""
        with self._joining:
            self._waiting.append(entry)
            self._commit = commit = self._commit or self._writer.submit(self._append_waiting)
        await asyncio.shield(asyncio.wrap_future(commit))
        if self.listener:
            self.listener(entry)

    async def get(self, plan_id: str) -> Plan | None:
        return await self.read(lambda database: database.plans.get(plan_id))

    async def alike(self, fingerprints: list[str]) -> list[Plan]:
        return await self.read(lambda database: database.plans.alike(fingerprints))

    async def since(self, plan: Plan) -> list[Plan]:
        return await self.read(lambda database: database.plans.since(plan))

    async def add(self, plan: Plan, newest_alike: int) -> bool:
        return await self.write(lambda database: database.plans.add(plan, newest_alike))

    async def save(self, plan: Plan) -> bool:
        return await self.write(lambda database: database.plans.save(plan))

    async def claim(self, plan: Plan, alive_since: float) -> bool:
        return await self.write(lambda database: database.plans.claim(plan, alive_since))

    async def beat(self, plan_id: str) -> None:
        await self.write(lambda database: database.plans.beat(plan_id))

    async def expect(self, server: str, model: str, record: int, total: Decimal) -> None:
        await self.write(lambda database: database.plans.expect(server, model, record, total))

    async def expected(self, server: str, model: str, record: int) -> Decimal | None:
        return await self.read(lambda database: database.plans.expected(server, model, record))

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    def _append_waiting(self) -> None:
        with self._joining:
            entries, self._waiting, self._commit = self._waiting, [], None
        self._open_log().append(*entries)

    def _close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        if isinstance(self._log, AuditFile):
            self._log.close()
        if self._database:
            self._database.close()

    def _open_log(self) -> "AuditFile | AuditChain":
        home, url = self._place
        self._log = self._log or (None if url else AuditFile.open(home)) or self._open().audit
        return self._log

    def _open(self) -> "Database":
        with self._lock:
            if self._database is None:
                from odoogate.store.database import Database

                self._database = Database(*self._place)
            return self._database

    async def _run(self, threads: ThreadPoolExecutor, work: "Callable[[Database], T]") -> T:
        return await asyncio.shield(asyncio.wrap_future(threads.submit(lambda: work(self._open()))))
