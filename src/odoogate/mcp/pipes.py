"""Standard input and output on the event loop. The SDK's own go through a thread three times for a call."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any


class _Lines:
    """As much of a text file as the SDK's transport uses."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        await self._writer.drain()


@asynccontextmanager
async def piped() -> AsyncIterator[Any]:
    """None where the loop cannot watch them: on Windows, and for files and terminals."""
    if not _are_pipes():
        yield None
        return
    source, sink = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    os.dup2(2, 1)  # as the SDK does, so that a stray print cannot break a message
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)
    reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), source)
    writing, flow = await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, sink)
    writing.set_write_buffer_limits(0)  # a flush waits for the last byte
    with closing(reading), closing(asyncio.StreamWriter(writing, flow, None, loop)) as writer:
        yield _Lines(reader, writer)


def _are_pipes() -> bool:
    try:
        source, sink, _ = (os.fstat(number) for number in range(3))
    except OSError:
        return False
    kinds = {stat.S_IFMT(source.st_mode), stat.S_IFMT(sink.st_mode)}
    # On one socket for both, asyncio would take input for the end of output.
    return (
        os.name == "posix" and kinds <= {stat.S_IFIFO, stat.S_IFSOCK} and not os.path.samestat(source, sink)
    )
