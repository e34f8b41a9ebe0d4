"""Two small tools for concurrent work: run together, and compute once."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


async def together(jobs: Iterable[Coroutine[Any, Any, V]]) -> list[V]:
    """Results in order. The first failure is raised as itself, and cancels the other jobs."""
    pending = list(jobs)
    if len(pending) < 2:
        return [await job for job in pending]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in pending]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


class Memo(Generic[K, V]):
    """Values that last `seconds`. Concurrent askers share one load, and a failure is not kept."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[K, tuple[float, asyncio.Future[V]]] = {}

    async def get(self, key: K, load: Callable[[], Awaitable[V]]) -> V:
        self.forget(key, older_than=self._seconds)
        if key not in self._entries:
            future = asyncio.ensure_future(load())
            future.add_done_callback(lambda _: self._drop_if_failed(key, future))
            self._entries[key] = (time.monotonic(), future)
        # One asker's cancellation must not fail the others.
        return await asyncio.shield(self._entries[key][1])

    def forget(self, key: K, older_than: float) -> None:
        entry = self._entries.get(key)
        if entry and entry[1].done() and time.monotonic() - entry[0] >= older_than:
            del self._entries[key]

    def close(self) -> None:
        for _, future in self._entries.values():
            future.cancel()

    def _drop_if_failed(self, key: K, future: asyncio.Future[V]) -> None:
        failed = future.cancelled() or future.exception() is not None
        if failed and key in self._entries and self._entries[key][1] is future:
            del self._entries[key]
