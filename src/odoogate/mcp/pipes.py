"""Standard input and output on the event loop. The SDK's own go through a thread three times for a call."""

import asyncio
import os
import select
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any


class _Lines:
    """As much of a text file as the SDK's transport uses. Neither end is made non-blocking."""

    def __init__(self, source: int, sink: int) -> None:
        self._source, self._sink = source, sink
        self._reader = asyncio.StreamReader(limit=sys.maxsize)

    def receive(self) -> None:
        try:
            chunk = os.read(self._source, 2**16)
        except ConnectionError:
            chunk = b""
        self._reader.feed_data(chunk)
        if not chunk:
            asyncio.get_running_loop().remove_reader(self._source)
            self._reader.feed_eof()

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        content = text.encode()
        # A pipe that has room takes this much without blocking.
        if len(content) <= select.PIPE_BUF and select.select([], [self._sink], [], 0)[1]:
            self._send(content)
        else:
            await asyncio.to_thread(self._send, content)

    async def flush(self) -> None:
        """Nothing is held back."""

    def _send(self, content: bytes) -> None:
        while content:
            try:
                content = content[os.write(self._sink, content) :]
            except BlockingIOError:  # the client has made it non-blocking
                select.select([], [self._sink], [])


@contextmanager
def piped() -> Iterator[Any]:
    """None where the loop cannot watch them: on Windows, and for files and terminals."""
    if not _are_pipes():
        yield None
        return
    loop, source = asyncio.get_running_loop(), os.dup(0)
    lines = _Lines(source, os.dup(1))
    os.dup2(2, 1)  # as the SDK does, so that a stray print cannot break a message
    loop.add_reader(source, lines.receive)
    try:
        yield lines
    finally:
        loop.remove_reader(source)


def _are_pipes() -> bool:
    try:
        *kinds, _ = (stat.S_IFMT(os.fstat(number).st_mode) for number in range(3))
    except OSError:
        return False
    return os.name == "posix" and set(kinds) <= {stat.S_IFIFO, stat.S_IFSOCK}
