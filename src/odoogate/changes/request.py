"""Reads what a write tool was given. It knows nothing of models."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.query.domain import decode, unquoted

REFERENCE = re.compile(r"\$([1-9]\d{0,2})")
_KEYS = ("model", "method", "ids", "values", "kwargs", "expected_total")
_SHAPE = 'Write operations like [{"model":"sale.order","method":"action_confirm","ids":[7]}].'
_DEEPEST = 8


@dataclass(frozen=True)
class Operation:
    model: str
    method: str
    ids: list[int | str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    kwargs: dict[str, Any] = field(default_factory=dict)
    expected_total: Decimal | None = None


def read_operations(given: Any) -> list[Operation]:
    items = decode(given, "operations", _SHAPE) if isinstance(given, str) else given
    if not isinstance(items, list | tuple) or not items:
        raise invalid(f"operations is not a list of steps. {_SHAPE}")
    if len(items) > limits.STEPS:
        raise GateError(Code.TOO_LARGE, f"a batch has {limits.STEPS} steps at most. Split it.")
    operations = []
    for number, item in enumerate(items, 1):
        try:
            operations.append(read_operation(_object("a step", item)))
        except GateError as error:
            raise GateError(error.code, f"step {number}: {error.message}") from None
    return operations


def read_operation(given: dict[str, Any]) -> Operation:
    if unknown := [key for key in given if key not in _KEYS]:
        hint = did_you_mean(near(unknown[0], _KEYS))
        raise invalid(f"there is no key {quoted(unknown[0])}.{hint} A step has: {', '.join(_KEYS)}.")
    model, method = given.get("model"), given.get("method")
    if (
        not isinstance(model, str)
        or not isinstance(method, str)
        or not re.fullmatch(r"\w{1,80}", method.strip(), re.ASCII)
    ):
        raise invalid("model and method must each be a technical name.")
    return Operation(
        model.strip(),
        method.strip(),
        _ids(given.get("ids")),
        _object("values", given.get("values")),
        _object("kwargs", given.get("kwargs")),
        amount("expected_total", given["expected_total"])
        if given.get("expected_total") not in (None, "")
        else None,
    )


def amount(name: str, value: Any) -> Decimal:
    if isinstance(value, float):
        value = f"{value:.15g}"  # a caller's own sum, 0.1 + 0.2, is meant as 0.3
    if isinstance(value, bool) or not re.fullmatch(r"-?\d{1,15}(\.\d{1,18})?", str(value).strip()):
        raise invalid(f"{name} is a number, like 1234.5, with no separator or currency: {quoted(value)}.")
    return Decimal(str(value).strip())


def fingerprint(*parts: Any) -> str:
    """The same for the same content, whatever the order of keys, and for 1.0 as for 1."""
    return hashlib.sha256(json.dumps(_canonical(parts), sort_keys=True).encode()).hexdigest()


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, bool | str) or value is None:
        return value
    return (
        ["number", f"{Decimal(str(value)).normalize():f}"]
        if isinstance(value, int | float | Decimal)
        else str(value)
    )


def _ids(given: Any) -> list[int | str]:
    if isinstance(given, str):
        given = (
            decode(given, "ids", "Write ids like [7].")
            if given.lstrip().startswith("[")
            else given.split(",")
        )
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if len(items) > limits.ROWS:
        raise GateError(Code.TOO_LARGE, f"ids has over {limits.ROWS} entries. Split it.")
    ids: list[int | str] = []
    for text in (str(item).strip() for item in items):
        number = re.fullmatch(r"#?([1-9]\d{0,8})(\.0)?", text)
        if not number and not REFERENCE.fullmatch(text):
            raise invalid(
                f'{quoted(text)} is not an id. Write ids like [7], or ["$1"] for the record of step 1.'
            )
        ids.append(int(number[1]) if number else text)
    return list(dict.fromkeys(ids))


def _object(name: str, given: Any) -> dict[str, Any]:
    shape = f'Write {name} as an object, like {{"name":"x"}}.'
    value = decode(given, name, shape) if isinstance(given, str) and given.strip() else given
    if value is None or value in ("", []):
        return {}
    if not isinstance(value, dict):
        raise invalid(f"{name} is not an object. {shape}")
    return dict(_unquoted(value, 0))


def _unquoted(value: Any, depth: int) -> Any:
    if depth > _DEEPEST:
        raise GateError(Code.TOO_LARGE, f"values are nested over {_DEEPEST} levels deep.")
    if isinstance(value, list | tuple):
        if len(value) > limits.LINES:
            raise GateError(Code.TOO_LARGE, f"a list of values has over {limits.LINES} entries. Split it.")
        return [_unquoted(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) > limits.COLUMNS:
        raise GateError(
            Code.TOO_LARGE, f"an object has over {limits.COLUMNS} keys. Write fewer fields at once."
        )
    plain = {unquoted(str(key)): _unquoted(item, depth + 1) for key, item in value.items()}
    if len(plain) < len(value):
        raise invalid("a key is given twice.")
    return plain
