"""What the core needs from a way of reaching Odoo."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from odoogate.errors import Code, GateError


@dataclass(frozen=True)
class Server:
    """The Odoo that a backend has reached, and as whom."""

    version: str
    major: int
    transport: str
    database: str | None
    uid: int


class File:
    """An argument that reaches Odoo as base64 text, without ever being held whole in that form."""

    def __init__(self, content: bytes) -> None:
        self.content = content


class RefusedError(GateError):
    """The request certainly had no effect: it never left, or Odoo raised and rolled it back."""

    def __init__(self, code: Code, message: str, said: str = "") -> None:
        super().__init__(code, message)
        self.said = said  # Odoo's words for its users, which may quote hidden data


class MissingMethodError(RefusedError):
    """This Odoo lacks a method. Version probes catch it; anywhere else it is an ordinary error."""

    def __init__(self, model: str, method: str) -> None:
        super().__init__(
            Code.TRANSPORT_UNSUPPORTED,
            f"this Odoo has no method {method} on {model}. odoogate supports Odoo 14 and later.",
        )


class Backend(Protocol):
    """Runs model methods as one Odoo user. Every failure is a GateError."""

    async def server(self) -> Server: ...

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool = False) -> Any:
        """Call a method with named arguments, among them `ids` and `context`.

        A `bulk` reply is working data, not a result, so the hard response limit applies to it
        rather than the configured cap.
        """
