"""The one error that odoogate raises, and the codes that callers can act on."""

from enum import StrEnum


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


class GateError(Exception):
    """Reads `CODE: what is wrong. What to do.` and holds no traceback, key or SQL."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
