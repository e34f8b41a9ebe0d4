"""Encrypts what must be read back, under a master key that is not in the store."""

import base64
import hashlib
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from pydantic import SecretStr

from odoogate.errors import Code, GateError
from odoogate.files import make_private, read_text

FILE = "master.key"
_SHORTEST = 32


class Vault:
    """The first key encrypts, and any of them decrypts. The file may be rotated, so each use reads it."""

    def __init__(self, home: Path, master_key: SecretStr | None) -> None:
        self._given = master_key.get_secret_value().split(",") if master_key else None
        self._file = home / FILE
        if any(len(key.strip()) < _SHORTEST for key in self._given or ()):
            raise GateError(
                Code.INVALID_CONFIG,
                f"ODOOGATE_MASTER_KEY needs {_SHORTEST} random characters or more. A comma separates keys.",
            )

    def seal(self, text: str) -> str:
        return self._ring().encrypt(text.encode()).decode()

    def unseal(self, sealed: str) -> str:
        try:
            return self._ring().decrypt(sealed).decode()
        except InvalidToken:
            raise GateError(
                Code.INVALID_CONFIG,
                "the store was encrypted under another master key. Set ODOOGATE_MASTER_KEY to it, "
                f"or restore {FILE}. If it is lost, run `odoogate key reset`.",
            ) from None

    def unseal_recent(self, sealed: str, seconds: int) -> str | None:
        """For text that has been through a browser."""
        with suppress(InvalidToken, ValueError):
            return self._ring().decrypt(sealed, ttl=seconds).decode()
        return None

    def rotate(self, reseal: Callable[[Callable[[str], str]], int]) -> int:
        """Encrypt everything again under the first key, which for the file is a new one."""
        old = self._keys()
        if self._given is None:  # the old keys stay until nothing needs them
            self._write([secrets.token_urlsafe(32), *old]).replace(self._file)
        count = reseal(lambda sealed: self.seal(self.unseal(sealed)))
        if self._given is None:
            self._write([key for key in self._keys() if key not in old]).replace(self._file)
        return count

    def _keys(self) -> list[str]:
        if self._given is None and not self._file.exists():
            made = self._write([secrets.token_urlsafe(32)])
            with suppress(FileExistsError):  # another process was first
                os.link(made, self._file)
            made.unlink()
        if keys := self._given or read_text(self._file).split():
            return keys
        raise GateError(Code.INVALID_CONFIG, f"{self._file} is empty. Restore it, or delete it.")

    def _ring(self) -> MultiFernet:
        digests = (hashlib.sha256(key.strip().encode()).digest() for key in self._keys())
        return MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])

    def _write(self, keys: list[str]) -> Path:
        make_private(self._file.parent)
        with NamedTemporaryFile("w", dir=self._file.parent, delete=False) as file:
            file.write("\n".join(keys) + "\n")
            file.flush()
            os.fsync(file.fileno())
        return Path(file.name)
