"""Writes a file, under the home, that only this user can read."""

import os
import tempfile
from pathlib import Path

from odoogate.errors import Code, GateError
from odoogate.files import make_private


def write_private(home: Path, name: str, text: str) -> None:
    """The file has mode 0600 from its first byte, and a reader finds the old text or the new, whole."""
    path = home / name
    try:
        make_private(home)
        make_private(path.parent)
        _replace(path, text.encode())
    except OSError as error:
        raise GateError(
            Code.INVALID_CONFIG,
            f"cannot write {path}: {error.strerror}. Check the folder and its free space.",
        ) from None


def _replace(path: Path, content: bytes) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
