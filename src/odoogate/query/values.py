"""Conditions on plain fields: what a typed value means for a field of each type."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from operator import ge, gt, le, lt
from typing import Any

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.odoo.schema import NUMBER, TEXT, TIME, Field
from odoogate.query.calendar import Span
from odoogate.query.domain import ORDERINGS, PATTERNS, All, AnyOf
from odoogate.query.predicates import Compare, Empty, Test
from odoogate.query.scope import Scope

ORDER_TESTS: dict[str, Callable[[Any, Any], bool]] = {"<": lt, "<=": le, ">": gt, ">=": ge}
_TRUTHS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_MOST_KEYS = 30
_INTEGERS = 2**31  # PostgreSQL holds none beyond, and Odoo 14 fails on one


def plain_test(scope: Scope, field: Field, operator: str, value: Any) -> Test:
    if field.type == "boolean" and operator in ("=", "in"):
        truths = {truth_of(scope, field, item) for item in listed(scope, field, operator, value)}
        return one_of(field, [True] if True in truths else [], or_empty=False in truths)
    if field.type == "selection":
        return _selection_test(scope, field, operator, value)
    if field.type in TIME and operator in ("=", "in", *ORDERINGS):
        return _time_test(scope, field, operator, value)
    if field.type in NUMBER and operator in ("=", "in", *ORDERINGS):
        return _number_test(scope, field, operator, value)
    if field.type in TEXT or field.type == "reference":
        return _text_test(scope, field, operator, value)
    hint = ' For a month, write ["date","=","2026-07"].' if field.type in TIME else ""
    raise invalid(f"{operator} does not apply to {field.name}, which is of type {field.type}.{hint}")


def listed(scope: Scope, field: Field, operator: str, value: Any) -> list[Any]:
    """The values of an `=` or `in`, whichever of the two was given a list."""
    items = list(value) if isinstance(value, list | tuple | set) else [value]
    if len(items) > limits.LIST_VALUES:
        raise GateError(
            Code.TOO_LARGE, f"the list for {field.name} has over {limits.LIST_VALUES} values. Split it."
        )
    if operator == "=" and isinstance(value, list | tuple | set):
        if not items:
            raise invalid(f"{field.name} is compared with an empty list. To test for no value, use false.")
        scope.note(f"{field.name} was compared with a list, which was read as in")
    if operator == "in" and isinstance(value, str) and re.search(r"^\s*[\[(]|,", value):
        raise invalid(f"in needs a list for {field.name}, not the text {quoted(value)}.")
    return [single(field, item) for item in items]


def single(field: Field, value: Any) -> Any:
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise invalid(f"the value for {field.name} holds a character that Odoo cannot store.")
    if value is None or isinstance(value, str | int | float | Decimal | date):
        return value
    raise invalid(
        f'{quoted(value)} is not a single value for {field.name}. Write ["{field.name}","in",[a, b]].'
    )


def is_blank(value: Any) -> bool:
    return value is None or value is False or value == ""


def one_of(field: Field, values: list[Any], *, or_empty: bool) -> Test:
    tests: list[Test] = [Compare(field, "in", list(dict.fromkeys(values)))] if values else []
    return AnyOf((*tests, Empty(field)) if or_empty else tuple(tests))


def pattern_test(scope: Scope, field: Field, operator: str, value: Any) -> Test:
    text = _text(field, single(field, value))
    if not text.strip("%"):
        return Empty(field) if not text and operator.startswith("=") else All(())
    if not operator.startswith("=") and re.search(r"(?<!\\)[%_]", text):
        scope.note(r"in a pattern % is any text and _ any character; \% and \_ are the signs themselves")
    # A backslash that escapes nothing can only be meant as itself.
    return Compare(field, operator, re.sub(r"\\[\\%_]?", lambda match: match[0].ljust(2, "\\"), text))


def literal_pattern(text: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", text)


def truth_of(scope: Scope, field: Field, value: Any) -> bool:
    if isinstance(value, bool) or value is None:
        return bool(value)
    truth = _TRUTHS.get(str(value).strip().lower())
    if truth is None:
        raise invalid(f"{field.name} is true or false, not {quoted(value)}.")
    scope.note(f"{field.name}: {quoted(value)} was read as {str(truth).lower()}")
    return truth


def _text(field: Field, value: Any) -> str:
    if isinstance(value, bool) or value is None:
        raise invalid(f'{field.name} is text. To test whether it is set, write ["{field.name}","!=",false].')
    return str(value)


def _text_test(scope: Scope, field: Field, operator: str, value: Any) -> Test:
    if operator in PATTERNS:
        return pattern_test(scope, field, operator, value)
    if operator in ORDERINGS:
        return Compare(field, operator, _text(field, single(field, value)))
    items = listed(scope, field, operator, value)
    texts = [_text(field, item) for item in items if not is_blank(item)]
    if any(text.lower() in ("false", "null", "none") for text in texts):
        scope.note(f"{field.name} was compared with a word in quotes; false without quotes means empty")
    # Odoo 14 cuts a value to the field's size first, and so would match a shorter one.
    fitting = [text for text in texts if not field.size or len(text) <= field.size]
    return one_of(field, fitting, or_empty=len(texts) < len(items))


def _selection_test(scope: Scope, field: Field, operator: str, value: Any) -> Test:
    if operator in ORDERINGS:
        bound = selection_key(scope, field, single(field, value))
        if not all(key.isdecimal() for key in field.choices):
            raise invalid(f"the values of {field.name} have no order. Use in, with: {_keys(field)}.")
        keys = [key for key in field.choices if ORDER_TESTS[operator](int(key), int(bound))]
        return one_of(field, keys, or_empty=False)
    if operator in PATTERNS:
        return one_of(
            field, _keys_like(scope, field, operator, _text(field, single(field, value))), or_empty=False
        )
    items = listed(scope, field, operator, value)
    keys = [selection_key(scope, field, item) for item in items if not is_blank(item)]
    return one_of(field, keys, or_empty=len(keys) < len(items))


def selection_key(scope: Scope, field: Field, value: Any) -> str:
    text = str(value)
    if text in field.choices:
        return text
    folded = text.strip().casefold()
    meant = [key for key, label in field.choices.items() if folded in (key.casefold(), label.casefold())]
    if len(meant) != 1:
        hint = did_you_mean(meant or _near_keys(field, folded))
        raise invalid(f"{quoted(value)} is not a value of {field.name}.{hint} Its keys are: {_keys(field)}.")
    scope.note(f"{field.name}: {quoted(value)} was read as {meant[0]}")
    return meant[0]


def _near_keys(field: Field, text: str) -> list[str]:
    """The nearest spelling to "unpaid" is "paid", which means the opposite."""
    stem = re.sub(r"^(un|non|not|in)[ _-]?", "", text)
    if stem == text:
        return near(text, field.choices, 0.8)
    return near(f"not_{stem}", field.choices.keys() - {stem}, 0.9) or near(
        text, field.choices.keys() - {stem}, 0.8
    )


def _keys_like(scope: Scope, field: Field, operator: str, text: str) -> list[str]:
    if operator.startswith("=") and "%" not in text:
        return [selection_key(scope, field, text)]
    part = text.strip("%").casefold()
    starts, ends = (operator.startswith("=") and edge != "%" for edge in (text[0:1], text[-1:]))
    pattern = re.compile("^" * starts + re.escape(part) + "$" * ends)
    keys = [key for key in field.choices if pattern.search(key.casefold())]
    keys = keys or [key for key, label in field.choices.items() if pattern.search(label.casefold())]
    if not keys:
        raise invalid(f"no value of {field.name} is like {quoted(text)}. Its keys are: {_keys(field)}.")
    scope.note(f"{field.name} like {quoted(text)} was read as: {', '.join(keys[:_MOST_KEYS])}")
    return keys


def _keys(field: Field) -> str:
    shown = [f"{key} ({label})" for key, label in list(field.choices.items())[:_MOST_KEYS]]
    more = len(field.choices) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def number(field: Field, value: Any) -> Decimal:
    if isinstance(value, str):
        value = value.strip().removeprefix("#")
        usable = bool(re.fullmatch(r"[+-]?(\d{1,18}(\.\d{0,18})?|\.\d{1,18})", value))
    else:
        usable = type(value) in (int, float, Decimal) and abs(value) < 10**18
    if not usable:
        raise invalid(f"{field.name} is a number, like 1234.5, with no separator or unit: {quoted(value)}.")
    return Decimal(str(value))


def _number_test(scope: Scope, field: Field, operator: str, value: Any) -> Test:
    if operator in ORDERINGS:
        bound = number(field, single(field, value))
        if not _storable(field, bound):  # Odoo 14 would round the bound, and move records across it
            below = operator.startswith("<")
            operator, bound = (
                ("<=" if below else ">="),
                _rounded(field, bound, ROUND_FLOOR if below else ROUND_CEILING),
            )
        return Compare(field, operator, _wire(field, bound))
    numbers = [
        Decimal(0) if is_blank(item) else number(field, item)
        for item in listed(scope, field, operator, value)
    ]
    possible = [item for item in numbers if field.name != "id" or abs(item) < _INTEGERS]
    others = [_wire(field, item) for item in possible if item and _storable(field, item)]
    return one_of(field, others, or_empty=0 in numbers)


def _rounded(field: Field, value: Decimal, rounding: str) -> Decimal:
    return (
        value
        if field.decimals is None
        else value.scaleb(field.decimals).to_integral(rounding).scaleb(-field.decimals)
    )


def _storable(field: Field, value: Decimal) -> bool:
    return _rounded(field, value, ROUND_FLOOR) == value


def _wire(field: Field, value: Decimal) -> int | float:
    return int(value) if field.decimals == 0 else float(value)


def _time_test(scope: Scope, field: Field, operator: str, value: Any) -> Test:
    if operator in ORDERINGS:
        span = _span(scope, field, single(field, value))
        if operator == "<" and field.type == "date" and "23:59:59" in str(value):
            operator = "<="
        bound = span.start if operator in ("<", ">=") else span.end
        return Compare(field, "<" if operator.startswith("<") else ">=", _moment(scope, field, bound))
    items = listed(scope, field, operator, value)
    if len(items) > limits.CONDITIONS:
        raise GateError(
            Code.TOO_LARGE, f"the list for {field.name} has over {limits.CONDITIONS} dates. Use a range."
        )
    return AnyOf(tuple(Empty(field) if is_blank(item) else _during(scope, field, item) for item in items))


def _during(scope: Scope, field: Field, value: Any) -> Test:
    start, end = (_moment(scope, field, edge) for edge in _span(scope, field, value))
    return All((Compare(field, ">=", start), Compare(field, "<", end)))


def _span(scope: Scope, field: Field, value: Any) -> Span:
    calendar = scope.calendar
    span = calendar.span(value)
    if field.type == "datetime":
        scope.note(f"times are in {scope.identity.zone.key}")
    elif isinstance(span.start, datetime):
        if span.start.time() not in (time.min, time(23, 59, 59)) and str(value).strip().lower() != "now":
            raise invalid(
                f"{field.name} holds days, not times. Write {span.start.date()} instead of {quoted(value)}."
            )
        span = calendar.span(span.start.date())
    if not str(value).strip()[:4].isdecimal():
        scope.note(f"{quoted(value)} is {str(span.start)[:19]}")
    return span


def _moment(scope: Scope, field: Field, moment: date) -> str:
    return scope.calendar.instant(moment) if field.type == "datetime" else moment.isoformat()
