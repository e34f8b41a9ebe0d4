"""A request's JSON. A file in it is encoded a piece at a time, as it is sent."""

import secrets
from base64 import b64encode
from collections.abc import AsyncIterator
from math import ceil
from typing import Any

from pydantic_core import to_json

from odoogate.odoo.backend import File

_PIECE = 3 * 2**16  # a multiple of three, so that the pieces' base64 can be joined


def encode(body: Any) -> tuple[bytes | AsyncIterator[bytes], int]:
    """The content, and its length. With a file, it can be sent only once."""
    files: dict[str, bytes] = {}

    def mark(file: File) -> str:
        files[marker := secrets.token_hex(16)] = file.content
        return marker

    text = to_json(body, fallback=mark)
    length = len(text) + sum(4 * ceil(len(content) / 3) - len(marker) for marker, content in files.items())
    return _pieces(text, files) if files else text, length


async def _pieces(text: bytes, files: dict[str, bytes]) -> AsyncIterator[bytes]:
    for marker, content in files.items():
        before, _, text = text.partition(marker.encode())
        yield before
        for start in range(0, len(content), _PIECE):
            yield b64encode(content[start : start + _PIECE])
    yield text
