"""A typed text, number, date, choice or switch, as the value that Odoo is sent."""

import html
from datetime import datetime, time
from typing import Any

from odoogate import limits
from odoogate.errors import invalid, quoted
from odoogate.odoo.schema import NUMBER, TEXT, TIME, Field
from odoogate.query.scope import Scope
from odoogate.query.values import number, selection_key, truth_of
from odoogate.text import visible

_YEARS = range(1001, 9998)  # the calendar moves a day beyond these to its own first or last one


def as_html(text: str) -> str:
    return "<p>" + html.escape(text).replace("\n", "<br>") + "</p>"


def scalar(scope: Scope, found: Field, value: Any) -> Any:
    if found.type == "boolean":
        return truth_of(scope, found, value)
    if found.type == "selection":
        return selection_key(scope, found, value)
    if found.type in TIME:
        return _moment(scope, found, value)
    if found.type in NUMBER:
        exact = number(found, value)
        if found.type == "integer" and (exact % 1 or abs(exact) >= 2**31):
            raise invalid(f"{found.name} is a whole number below 2147483648, not {quoted(value)}.")
        return int(exact) if found.type == "integer" else float(exact)
    if found.type not in TEXT or isinstance(value, bool):
        raise invalid(f"{found.name}, of type {found.type}, cannot take {quoted(value)}.")
    return _text(scope, found, value)


def _text(scope: Scope, found: Field, value: Any) -> str:
    # Some clients send every number with a decimal point.
    typed = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = visible(typed)  # what a person cannot see in a preview, they cannot consent to
    if text.split() != typed.split():
        scope.note(f"{found.name}: invisible characters were left out")
    if len(text) > (found.size or limits.ARGUMENT_CHARS):
        raise invalid(f"{found.name} holds {found.size or limits.ARGUMENT_CHARS} characters at most.")
    return as_html(text) if found.type == "html" else text


def _moment(scope: Scope, found: Field, value: Any) -> str:
    start, end = scope.calendar.span(value)
    if start.year not in _YEARS:
        raise invalid(f"{found.name} cannot be in the year of {quoted(value)}. Write it like 2026-07-28.")
    if (end - start).days > 1:
        raise invalid(f"{found.name} is one day, not the period {quoted(value)}. Write it like 2026-07-28.")
    if found.type == "datetime":
        return scope.calendar.instant(start)
    if isinstance(start, datetime) and start.time() != time.min:
        raise invalid(f"{found.name} holds days, not times. Write {start.date()} instead of {quoted(value)}.")
    return start.isoformat()[:10]
