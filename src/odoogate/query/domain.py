"""Reads a domain, in any shape that has one meaning, into a tree. It knows nothing of models."""

import ast
import html
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted

T = TypeVar("T")

SHAPE = 'Write a list of conditions, like [["state","=","sale"],["name","ilike","acme"]].'
PATTERNS = ("like", "ilike", "=like", "=ilike")
ORDERINGS = ("<", "<=", ">", ">=")
FAMILY = ("child_of", "parent_of")
OPPOSITES = {"!=": "=", "not in": "in", "not any": "any", **{f"not {name}": name for name in PATTERNS}}
OPERATORS = ("=", "in", *ORDERINGS, *PATTERNS, *FAMILY, "any", *OPPOSITES)
_SPELLINGS = {"==": "=", "<>": "!=", "not_in": "not in", "=<": "<=", "=>": ">="}
_JSON_NAMES = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class Not(Generic[T]):
    item: "Tree[T]"


@dataclass(frozen=True)
class All(Generic[T]):
    items: tuple["Tree[T]", ...]


@dataclass(frozen=True)
class AnyOf(Generic[T]):
    items: tuple["Tree[T]", ...]


Tree: TypeAlias = T | Not[T] | All[T] | AnyOf[T]


@dataclass(frozen=True)
class Condition:
    path: str
    operator: str  # one of OPERATORS, or what was typed if it is none of them
    value: Any  # a Tree under `any`


def parse_domain(given: object, note: Callable[[str], None]) -> Tree[Condition]:
    return _Parser(note).domain(decode(given, "domain", SHAPE) if isinstance(given, str) else given)


def decode(text: str, what: str, shape: str) -> Any:
    """JSON text, or Python text that holds only literals."""
    require_short(text, what)
    try:
        value = _literal(text.strip() or "[]")
        return _literal(value) if isinstance(value, str) else value  # encoded twice
    except (ValueError, SyntaxError, TypeError):
        raise invalid(
            f"{what} is not valid JSON: {quoted(text)}. {shape} Values are literals, not code."
        ) from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None


def require_short(text: str, what: str) -> None:
    if len(text) > limits.ARGUMENT_CHARS:
        raise GateError(Code.TOO_LARGE, f"{what} is over {limits.ARGUMENT_CHARS} characters. Shorten it.")


def unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'`" else name


def unknown_operator(operator: str) -> GateError:
    hint = "" if operator in ("any!", "=?") else did_you_mean(near(operator, OPERATORS, 0.75))
    return invalid(
        f"{quoted(operator)} is not an allowed operator.{hint} Use one of: {', '.join(OPERATORS)}."
    )


def _literal(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # Python warns of escapes like \%, and keeps them
            return ast.literal_eval(_JsonNames().visit(ast.parse(text, mode="eval")))


class _JsonNames(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        repr(node.value)  # raises for a hexadecimal number that is too long to be named in an error
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JSON_NAMES[node.id]) if node.id in _JSON_NAMES else node


class _Parser:
    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._conditions = 0
        self._terms = 0

    def domain(self, given: object) -> Tree[Condition]:
        tree = All(()) if given in (None, {}, [[]]) else self._list(given, 1)
        if _depth(tree) > limits.LEVELS:
            raise _too_deep()
        return tree

    def _list(self, given: object, level: int) -> Tree[Condition]:
        if level > limits.LEVELS:
            raise _too_deep()
        if _is_condition(given):
            self._note("domain was read as a list of one condition")
            return self._condition(given, level)
        if not isinstance(given, list | tuple):
            raise invalid(f"{quoted(given)} is not a domain. {SHAPE}")
        self._terms += len(given)
        if self._terms > 4 * limits.CONDITIONS:
            raise _too_many()
        operands: list[Tree[Condition]] = []
        for term in reversed(given):
            operands.append(
                self._operator(term, operands) if isinstance(term, str) else self._operand(term, level)
            )
        return _joined(All, operands[::-1])

    def _operator(self, term: str, operands: list[Tree[Condition]]) -> Tree[Condition]:
        if term not in ("&", "|", "!"):
            raise invalid(f'{quoted(term)} in the domain is neither a condition nor "&", "|" or "!". {SHAPE}')
        if len(operands) < (1 if term == "!" else 2):
            raise invalid(
                f'"{term}" in the domain lacks a condition. It comes before its conditions: ["|", a, b].'
            )
        first = operands.pop()
        if term == "!":
            return first.item if isinstance(first, Not) else Not(first)
        return _joined(All if term == "&" else AnyOf, [first, operands.pop()])

    def _operand(self, term: object, level: int) -> Tree[Condition]:
        if _is_condition(term):
            return self._condition(term, level)
        if (
            isinstance(term, list | tuple)
            and term
            and (not isinstance(term[0], str) or term[0] in ("&", "|", "!"))
        ):
            return self._list(term, level + 1)
        raise invalid(f"{quoted(term)} is not a condition of three parts: field, operator, value. {SHAPE}")

    def _condition(self, term: Any, level: int) -> Tree[Condition]:
        self._conditions += 1
        if self._conditions > limits.CONDITIONS:
            raise _too_many()
        if isinstance(term, dict):
            named = {unquoted(key): value for key, value in term.items()}
            term = (named["field"], named["operator"], named["value"])
        path, typed, value = term
        if (path, typed, value) in ((1, "=", 1), (0, "=", 1)):  # Odoo's own constants
            return All(()) if path else AnyOf(())
        if not isinstance(path, str) or not isinstance(typed, str):
            raise invalid(f"{quoted(term)} does not start with a field and an operator. {SHAPE}")
        operator = self._spelt(typed)
        if operator in ("any", "not any"):
            inner = decode(value, "the domain under any", SHAPE) if isinstance(value, str) else value
            value = self._list(inner, level + 1)
        return Condition(unquoted(path), operator, value)

    def _spelt(self, typed: str) -> str:
        plain = html.unescape(
            typed.lower().replace("\\u003e", ">").replace("\\u003c", "<").replace("\\u003d", "=")
        )
        plain = " ".join(plain.split())
        plain = _SPELLINGS.get(plain, plain)
        if plain != typed and plain in OPERATORS:
            self._note(f"operator {typed} was read as {plain}")
        return plain


def _is_condition(term: object) -> bool:
    if isinstance(term, dict):
        return sorted(unquoted(str(key)) for key in term) == ["field", "operator", "value"]
    if not isinstance(term, list | tuple) or len(term) != 3:
        return False
    return isinstance(term[0], str | int) and term[0] not in ("&", "|", "!") and isinstance(term[1], str)


def _joined(kind: type[All[T]] | type[AnyOf[T]], items: list[Tree[T]]) -> Tree[T]:
    """A run of one operator is one level, however it was nested."""
    flat = [part for item in items for part in (item.items if isinstance(item, kind) else (item,))]
    return flat[0] if len(flat) == 1 else kind(tuple(flat))


def _depth(tree: Tree[Condition]) -> int:
    level, depth = [tree], 0
    while level := [child for node in level for child in _children(node)]:
        depth += 1
    return depth


def _children(node: Tree[Condition]) -> tuple[Tree[Condition], ...]:
    if isinstance(node, Condition):
        return (node.value,) if node.operator in ("any", "not any") else ()
    return (node.item,) if isinstance(node, Not) else node.items


def _too_deep() -> GateError:
    return GateError(Code.TOO_LARGE, f"the domain is nested over {limits.LEVELS} levels deep. Flatten it.")


def _too_many() -> GateError:
    return GateError(
        Code.TOO_LARGE, f'the domain has over {limits.CONDITIONS} conditions. Use "in" with a list of values.'
    )
