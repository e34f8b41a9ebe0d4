"""What the gateway keeps. SQLAlchemy is imported on the store's own thread, beside the first request."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from odoogate.tools.audit import Entry

if TYPE_CHECKING:
    from odoogate.store.database import Database

T = TypeVar("T")


class Store:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="odoogate-store")
        self._database: Database | None = None
        self._opening: Future[object] | None = None

    def prepare(self) -> None:
        self._opening = self._opening or self._thread.submit(self._open)

    async def append(self, entry: Entry) -> None:
        await self._run(lambda: self._open().audit.append(entry))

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
