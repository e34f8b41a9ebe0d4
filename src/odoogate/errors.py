"""The one error that odoogate raises, and the codes that callers can act on."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum

from odoogate.text import one_line


class Code(StrEnum):
    """Why a call failed. The names are public: clients match on them."""

    INVALID_INPUT = "INVALID_INPUT"
    INVALID_CONFIG = "INVALID_CONFIG"
    NOT_EXPOSED = "NOT_EXPOSED"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    MODEL_NOT_INSTALLED = "MODEL_NOT_INSTALLED"
    NOT_FOUND = "NOT_FOUND"
    AUTHENTICATION_FAILED = "AUTHENTICATION_FAILED"
    TRANSPORT_UNSUPPORTED = "TRANSPORT_UNSUPPORTED"
    ODOO_UNAVAILABLE = "ODOO_UNAVAILABLE"
    ODOO_VALIDATION_ERROR = "ODOO_VALIDATION_ERROR"
    TOO_LARGE = "TOO_LARGE"
    RATE_LIMITED = "RATE_LIMITED"
    STORE_UNAVAILABLE = "STORE_UNAVAILABLE"
    DUPLICATE = "DUPLICATE"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"


class GateError(Exception):
    """Reads `CODE: what is wrong. What to do.` and holds no traceback, key or SQL."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = one_line(message)

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def invalid(message: str) -> GateError:
    return GateError(Code.INVALID_INPUT, message)


def quoted(value: object) -> str:
    """What the caller typed, short enough and inert enough to stand in a message."""
    text = repr(value)
    return text if len(text) <= 80 else text[:79] + "…"


def near(word: str, choices: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """The few choices that `word` may be a slip for, best first."""
    by_lower = {choice.lower(): choice for choice in choices}
    return [by_lower[match] for match in get_close_matches(word[:80].lower(), by_lower, 3, cutoff)]


def did_you_mean(matches: Iterable[str]) -> str:
    listed = " or ".join(matches)
    return f" Did you mean {listed}?" if listed else ""
