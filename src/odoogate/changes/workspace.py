"""The one folder that files are attached from."""

import asyncio
import os
import re
import stat
from collections.abc import Iterator
from itertools import count
from pathlib import Path, PurePath
from typing import Final
from unicodedata import normalize

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.text import one_line

# Slashes and backslashes, what looks like them, and the colon of a Windows drive or stream.
_SEPARATORS = re.compile("[/\\\\:\u2044\u2215\u2216\u2571\u2572\u27cb\u27cd\u29f5\u29f8\u29f9]")
_FORMS: Final = ("NFC", "NFD")


def plain_name(name: object) -> str:
    """Checked before the disk is touched."""
    text = name if isinstance(name, str) else ""
    folded = normalize("NFKC", text)
    odd = _SEPARATORS.search(folded) or ".." in folded or re.search(r"%[0-9a-fA-F]{2}", folded)
    if (
        not text.strip()
        or odd
        or folded.lstrip().startswith(".")
        or one_line(text) != text
        or re.search("[\ud800-\udfff]", text)
        or len(text.encode()) > 255
    ):
        raise invalid(
            f"{quoted(name)} is not a plain file name. Give only the name of a file in the workspace."
        )
    return text


def free_names(name: str) -> Iterator[str]:
    """For a file whose name another has: a plan may be waiting to attach that one."""
    path = PurePath(name)
    yield name
    yield from (f"{path.stem} ({number}){path.suffix}" for number in count(2))


class Workspace:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def read(self, name: str) -> bytes:
        return await asyncio.to_thread(self._read, plain_name(name))

    def take_in(self, path: Path) -> tuple[str, bytes]:
        """Copies in a file that a person named. No agent can call this."""
        try:
            source = path.expanduser().resolve(strict=True)
            _require_plain(path.name, source.stat(), links=True)
            content = source.read_bytes()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name in free_names(plain_name(path.name)):
                target = self._folder / name
                if not os.path.lexists(target):
                    target.write_bytes(content)
                if target.is_file() and not target.is_symlink() and target.read_bytes() == content:
                    break
        except OSError as error:
            raise invalid(f"{path} cannot be put into the workspace: {error.strerror}.") from None
        return name, content

    def _read(self, name: str) -> bytes:
        # A name that came from a Mac has its accents as separate characters, which nobody can see or type.
        spellings = [self._folder / each for each in (name, *(normalize(form, name) for form in _FORMS))]
        path = next(filter(os.path.lexists, spellings), spellings[0])
        try:
            found = path.lstat()
            _require_plain(name, found)
            # It may have been swapped since: do not follow a link, or wait on a pipe.
            flags = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK"))
            with open(path, "rb", opener=lambda file, mode: os.open(file, mode | flags)) as file:
                if not os.path.samestat(found, os.fstat(file.fileno())):
                    raise invalid(f"{quoted(name)} was replaced while it was being read. Try again.")
                content = file.read(found.st_size + 1)
        except FileNotFoundError:
            there = [entry.name for entry in self._folder.glob("[!.]*")]
            hint = (
                did_you_mean(near(name, there, 0.7))
                or " Ask the user to put it there; `odoogate doctor` names the folder."
            )
            raise GateError(Code.NOT_FOUND, f"the workspace has no file {quoted(name)}.{hint}") from None
        except OSError as error:
            raise invalid(f"{quoted(name)} cannot be read: {error.strerror}.") from None
        if len(content) != found.st_size:
            raise invalid(f"{quoted(name)} is still being written. Try again.")
        return content


def _require_plain(name: str, found: os.stat_result, *, links: bool = False) -> None:
    if not stat.S_ISREG(found.st_mode) or (found.st_nlink > 1 and not links):
        raise invalid(f"{quoted(name)} is a link, a folder or a special file. Only plain files are attached.")
    if found.st_size > limits.FILE_BYTES:
        raise GateError(Code.TOO_LARGE, f"{quoted(name)} is over {limits.FILE_BYTES // 2**20} MiB.")
    if not found.st_size:
        raise invalid(f"{quoted(name)} is empty.")
