"""The small text files that people write for odoogate, and the folder that holds them."""

import re
import stat
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from odoogate.errors import Code, GateError

BACKSLASHES = "Put a path with backslashes in single quotes."


def read_text(path: Path, *, optional: bool = False) -> str:
    """An `optional` file may be absent. One that is there and cannot be read is always an error."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        if optional and isinstance(error, FileNotFoundError | NotADirectoryError):
            return ""
        raise GateError(
            Code.INVALID_CONFIG, f"cannot read {path}: {error.strerror}. Check the path."
        ) from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:  # UTF-16 without its mark passes for UTF-8
        raise GateError(Code.INVALID_CONFIG, f"{path} is not UTF-8 text. Save it again as UTF-8.")
    return text


def read_toml(path: Path, *, optional: bool = False) -> dict[str, Any]:
    return parse_toml(read_text(path, optional=optional), str(path))


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GateError(
            Code.INVALID_CONFIG, f"{origin} is not valid TOML: {error}. {_advice(text, str(error))}"
        ) from None


def _advice(text: str, error: str) -> str:
    """For the slips that cannot be seen, or look right. The line itself may hold a key."""
    found = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    if odd := re.search("[\xa0\u2000-\u200f\u2018-\u201f\u202f\u3000\ufeff]", line):
        return f"That line has a {unicodedata.name(odd[0]).lower()}. Type it again in a plain text editor."
    return BACKSLASHES if "\\" in line else "Correct that line."


def make_private(folder: Path) -> None:
    """A folder for this user alone. One that others share on purpose, like /tmp, is left as it is."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    if mode & 0o077 and not mode & stat.S_ISVTX:
        folder.chmod(0o700)
