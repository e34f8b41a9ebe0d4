"""Odoo's exceptions as gateway errors, classed by name: an HTTP status has too many meanings.

Odoo's own message is never passed on as it is. It can quote SQL, and records that the policy or the user's
rights keep hidden.
"""

import logging
import re
from collections.abc import Mapping
from typing import Any

from odoogate.errors import Code
from odoogate.odoo.backend import MissingMethodError, RefusedError

log = logging.getLogger(__name__)

# Only these are sent again after a fault: a write may have been committed before its reply was lost.
READS = frozenset(
    {"context_get", "default_get", "fields_get", "formatted_read_group", "read", "read_group", "search"}
    | {
        "search_count",
        "search_read",
        "web_search_read",
        "has_access",
        "check_access_rights",
        "check_access_rule",
    }
    | {"onchange", "compute_all", "session_info", "check_object_reference"}
)

BAD_KEY = (
    "Odoo did not accept the key for this database and user: it is wrong, expired or revoked. "
    "Make a new API key in Odoo under Preferences > Security, set ODOO_API_KEY and restart odoogate."
)
BAD_LOGIN = (
    "Odoo did not accept this ODOO_USERNAME with this ODOO_API_KEY. The login is misspelt, or the key or "
    "password is wrong, expired, revoked or another user's; with two-factor login only a key works. Correct "
    "them and restart odoogate. After many failed logins Odoo may refuse even the right ones for a minute."
)
NOT_A_KEY = (
    "ODOO_API_KEY does not look like an API key, which is 40 digits and letters a to f. Copy the key again, "
    "or for a password set ODOO_DB and ODOO_USERNAME too and leave ODOO_TRANSPORT at auto."
)
BAD_DATABASE = (
    "Odoo has no database by the name in ODOO_DB, or has several and none is named. Set ODOO_DB to the "
    "name that Odoo shows beside the user's own in developer mode; on odoo.com it is usually the subdomain."
)
MAYBE_DONE = "Odoo may have carried the request out: do not send it again before checking."
_BY_NAME = {
    "AccessDenied": (Code.AUTHENTICATION_FAILED, BAD_KEY),
    "Unauthorized": (Code.AUTHENTICATION_FAILED, BAD_KEY),
    "AccessError": (
        Code.PERMISSION_DENIED,
        "this Odoo user may not read {model}, or something that a requested field of it is computed from. "
        "Leave it out, or ask an Odoo administrator for the right.",
    ),
    "MissingError": (Code.NOT_FOUND, "a {model} record was deleted while it was being read. Try again."),
    "RequestEntityTooLarge": (Code.TOO_LARGE, "Odoo refused the request's size. Narrow the domain."),
    "MemoryError": (Code.TOO_LARGE, "Odoo ran out of memory on this request. Narrow it."),
    "QueryCanceled": (
        Code.ODOO_UNAVAILABLE,
        "Odoo's database gave up on the query. Narrow it, or try again.",
    ),
    "OperationalError": (Code.ODOO_UNAVAILABLE, "Odoo cannot reach its database. Try again."),
    "PoolError": (Code.ODOO_UNAVAILABLE, "Odoo has no free database connection. Try again."),
}


def classify(error: Mapping[str, Any], model: str, method: str) -> RefusedError:
    name = str(error.get("name")).rpartition(".")[2]
    message = str(error.get("message"))
    log.debug("Odoo raised %s in %s.%s: %s", name, model, method, message)
    if name in ("NotFound", "AttributeError") and re.search(rf"\b{re.escape(method)}'", message):
        return MissingMethodError(model, method)
    if _lacks_database(name, message, method):
        return RefusedError(Code.INVALID_CONFIG, BAD_DATABASE)
    if _lacks_model(name, message, model):
        return RefusedError(
            Code.MODEL_NOT_INSTALLED,
            f"this Odoo has no model {model}. Its app is not installed, or not in this version.",
        )
    if method not in READS and name in ("UserError", "ValidationError", "RedirectWarning", "AccessError"):
        code = Code.PERMISSION_DENIED if name == "AccessError" else Code.ODOO_VALIDATION_ERROR
        why = (
            "this Odoo user lacks a right that it needs"
            if name == "AccessError"
            else "a person can read why in the plan"
        )
        return RefusedError(
            code, f"Odoo refused {method} on {model}: {why}.", "" if name == "AccessError" else message
        )
    if name in _BY_NAME:
        code, text = _BY_NAME[name]
        return RefusedError(code, text.format(model=model))
    return RefusedError(
        Code.ODOO_VALIDATION_ERROR,
        f"Odoo refused {method} on {model} with {name if name.isidentifier() else 'an error'}. "
        "Try other fields or conditions; Odoo's log has the details.",
    )


def _lacks_database(name: str, message: str, method: str) -> bool:
    if name == "KeyError":
        return method == "authenticate"  # PostgreSQL has the database, but it is not one of Odoo's
    return name == "OperationalError" and bool(re.search(r'database ".*" does not exist', message))


def _lacks_model(name: str, message: str, model: str) -> bool:
    # JSON-RPC says it in a UserError, in the user's language: a few words around the model's name.
    # Japanese and Chinese put no space around it.
    in_short = re.fullmatch(rf".{{0,30}}(?<![\w.]){re.escape(model)}(?![\w.]).{{0,30}}", message, re.ASCII)
    return name in ("NotFound", "UserError", "KeyError") and bool(in_short)
