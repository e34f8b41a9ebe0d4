"""What a tool is, and how its arguments are read."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from odoogate.changes.view import PlanView
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.query.domain import decode, require_short, unquoted
from odoogate.query.scope import Call
from odoogate.query.table import Result

Answer = Result | PlanView
Kind = Literal["text", "integer", "number", "boolean", "names", "ids", "json"]
_ITEMS = {"names": "string", "ids": "integer"}
# What models call a parameter when they have another gateway, or Odoo's own API, in mind.
_MEANT = {
    **dict.fromkeys(("filter", "filters", "where", "conditions", "args", "query", "search"), "domain"),
    **dict.fromkeys(("id", "ids", "record_id", "record_ids", "res_id"), "domain"),
    **dict.fromkeys(("sort", "order_by", "orderby"), "order"),
    **dict.fromkeys(("aggregates", "fields", "metrics"), "measures"),
    **dict.fromkeys(("columns", "field_names"), "fields"),
    "model_name": "model",
    "report": "name",
}
_LONGEST_TEXT = 2_000
_MOST_ARGUMENTS = 50
_compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, skipkeys=True, default=str).encode


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    description: str
    required: bool = False
    example: str = ""  # JSON, in every language the same
    choices: tuple[str, ...] = ()

    def schema(self, translate: Callable[[str], str]) -> dict[str, Any]:
        """Exactly one JSON type, since each of the big clients breaks on some way of saying "either"."""
        schema: dict[str, Any] = {"type": "string" if self.kind in ("text", "json") else self.kind}
        if self.kind in _ITEMS:
            schema = {"type": "array", "items": {"type": _ITEMS[self.kind]}}
        if self.choices:
            schema["enum"] = list(self.choices)
        schema["description"] = f"{translate(self.description)} {self.example}".strip()
        return schema


MODEL = Parameter("model", "text", "Technical name:", required=True, example="sale.order")
COMPANY = Parameter("company", "text", "Id or name. Default: all.")


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: tuple[Parameter, ...]
    run: Callable[
        ..., Awaitable[Answer]
    ]  # takes a Scope, or a Clerk if it has `offered`, then the arguments by name
    operation: str
    offline: Callable[..., Result | None] | None = None  # takes a Call; answers what needs no Odoo
    # For the tools that --allow-write turns on: whether it has a use, given the methods that are granted.
    offered: Callable[[set[str]], bool] | None = None
    effect: Literal["reads", "adds", "changes"] = "reads"

    def input_schema(self, translate: Callable[[str], str] = str) -> dict[str, Any]:
        properties = {parameter.name: parameter.schema(translate) for parameter in self.parameters}
        required = [parameter.name for parameter in self.parameters if parameter.required]
        return {"type": "object", "properties": properties, **({"required": required} if required else {})}

    def read_arguments(self, given: Mapping[str, Any], call: Call) -> dict[str, Any]:
        """Faults go to `call`, to be told together with those that only the live schema shows."""
        known = {parameter.name: parameter for parameter in self.parameters}
        if len(given) > _MOST_ARGUMENTS:
            raise GateError(
                Code.TOO_LARGE,
                f"over {_MOST_ARGUMENTS} arguments. {self.name} takes: {', '.join(known) or 'none'}.",
            )
        arguments: dict[str, Any] = {}
        for key, value in given.items():
            name = unquoted(key)
            try:
                if value is None or (value == "" and name in known):
                    continue
                if name not in known or name in arguments:
                    raise self._unknown(name, known)
                arguments[name] = _READERS[known[name].kind](name, value)
            except GateError as error:
                if error.code is not Code.INVALID_INPUT:
                    raise
                call.faults.append(error)
        if missing := [
            name for name, parameter in known.items() if parameter.required and name not in arguments
        ]:
            call.faults.append(invalid(f"{self.name} needs {' and '.join(missing)}."))
            call.raise_faults()
        return arguments

    def _unknown(self, name: str, known: Mapping[str, Parameter]) -> GateError:
        if name in known:
            return invalid(f"{name} is given twice.")
        if name == "context":
            return invalid("context cannot be set: language, time zone and companies are the user's own.")
        meant = [_MEANT[name]] if _MEANT.get(name) in known else near(name, known)
        hint = did_you_mean(meant) + (
            ' For ids: [["id","in",[1,2]]].' if meant == ["domain"] and "id" in name else ""
        )
        return invalid(
            f"{self.name} has no argument {quoted(name)}.{hint} It takes: {', '.join(known) or 'none'}."
        )


def _text(name: str, value: Any) -> str:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    if isinstance(value, bool) or not isinstance(value, str | int | date):
        raise invalid(f"{name} is text, not {quoted(value)}.")
    if len(text := str(value).strip()) > _LONGEST_TEXT:
        raise GateError(Code.TOO_LARGE, f"{name} is over {_LONGEST_TEXT} characters. Shorten it.")
    return text


def _integer(name: str, value: Any) -> int:
    if not re.fullmatch(r"-?\d{1,18}(\.0*)?", str(value).strip()) or not isinstance(value, str | int | float):
        raise invalid(f"{name} is a whole number, not {quoted(value)}.")
    return int(str(value).strip().partition(".")[0])


def _boolean(name: str, value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise invalid(f"{name} is true or false, not {quoted(value)}.")
    return str(value).lower() == "true"


def _names(name: str, value: Any) -> list[str]:
    shape = f'Write {name} as a list of names, like ["name","state"].'
    if isinstance(value, str):
        value = decode(value, name, shape) if value.lstrip().startswith(("[", "(")) else [value]
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise invalid(f"{quoted(value)} is not a list of names. {shape}")
    return [unquoted(part) for item in _bounded(name, value) for part in item.split(",") if part.strip()]


def _bounded(name: str, value: Any) -> Any:
    """Its own parser reads it. A real list or object is held to the size that it may have as text."""
    with suppress(RecursionError, ValueError):  # that parser says what is wrong
        require_short(value if isinstance(value, str) else _compact(value), name)
    return value


_READERS: dict[Kind, Callable[[str, Any], Any]] = {
    "text": _text,
    "integer": _integer,
    "names": _names,
    "boolean": _boolean,
    **dict.fromkeys(("number", "ids", "json"), _bounded),
}
