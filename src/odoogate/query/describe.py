"""A model's usable fields: all of them in brief, or a few in full."""

import re
from collections.abc import Sequence

from odoogate.errors import did_you_mean, invalid, near, quoted
from odoogate.odoo.schema import Field, Model
from odoogate.query import money
from odoogate.query.defaults import PLUMBING
from odoogate.query.scope import Scope
from odoogate.query.table import Room, Row, Table
from odoogate.text import visible

_BRIEF_KEYS = 12
_FOR_FORMS = re.compile(r"_(count|label|placeholder|tooltip|popover|warning|warning_text|warn_msg)$")
_LEGEND = "after a type, * is required and ~ cannot be filtered on"


async def readable_model(scope: Scope, name: str) -> Model:
    """Odoo describes a model to anyone, so the right to read it is tested apart."""
    model = await scope.model(name)
    await scope.session.require_readable(name)
    return model


async def describe(scope: Scope, model: str, query: str = "") -> Table:
    found = await readable_model(scope, model)
    await scope.settle(found)
    fields = await scope.exposure.usable(found)
    if not query:
        shown = [field for field in fields if not _is_technical(scope, field)]
        more = f"; query gives labels, help and {len(fields) - len(shown)} technical fields" * (
            len(shown) < len(fields)
        )
        return in_brief(found, shown, more)
    words = query.casefold().replace(",", " ").split()
    matching = [field for field in fields if _matches(field, words)]
    if not matching:
        hint = (
            did_you_mean(near(query, (field.name for field in fields)))
            or " Leave query out to list them all."
        )
        raise invalid(f"no exposed field of {model} matches {quoted(query)}.{hint}")
    return await in_full(scope, found, matching)


def in_brief(model: Model, fields: Sequence[Field], more: str = "") -> Table:
    rows = [(field.name, _kind(model, field) + _marks(field), _brief_detail(field)) for field in fields]
    return _fitted(("field", "type", "values"), rows, [_LEGEND + more])


async def in_full(scope: Scope, model: Model, fields: Sequence[Field]) -> Table:
    helps = await scope.session.help(model.name, [field.name for field in fields])
    rows = [
        (
            field.name,
            _kind(model, field),
            visible(field.label),
            _abilities(field),
            field.relation
            or ", ".join(f"{key}={visible(label)}" for key, label in field.choices.items())
            or None,
            " ".join(visible(helps[field.name]).split()) or None,
        )
        for field in fields
    ]
    return _fitted(("field", "type", "label", "use", "values", "help"), rows, [])


def _is_technical(scope: Scope, field: Field) -> bool:
    """Chatter, what Odoo computes for its own forms, and lists of bare ids."""
    if field.name.startswith("x_"):
        return False
    for_forms = not (field.stored or field.searchable) and (
        field.type == "boolean" or _FOR_FORMS.search(field.name)
    )
    company_setting = not field.stored and not field.relation and field.related[:1] == ("company_id",)
    nameless = field.to_many and not scope.exposure.model(field.relation)
    return bool(for_forms or company_setting or nameless or PLUMBING.fullmatch(field.name))


def _fitted(columns: tuple[str, ...], rows: Sequence[Row], notes: list[str]) -> Table:
    room = Room(columns)
    kept = room.take(rows)
    cut = [f"{len(kept)} fields of {len(rows)} are shown; narrow them with query"] * (len(kept) < len(rows))
    return Table(columns, kept, [*cut, *room.notes, *notes], len(rows))


def _matches(field: Field, words: list[str]) -> bool:
    text = f"{field.name} {field.label}".casefold()
    return any(word in text for word in words)


def _kind(model: Model, field: Field) -> str:
    return "monetary" if money.pricing(model, field) else field.type


def _marks(field: Field) -> str:
    return "*" * field.required + "~" * (not field.searchable and field.name != "display_name")


def _brief_detail(field: Field) -> str | None:
    keys = list(field.choices)
    values = field.relation or "|".join(keys[:_BRIEF_KEYS]) + (
        f"|… of {len(keys)}" if len(keys) > _BRIEF_KEYS else ""
    )
    # A custom field's name may say nothing, like x_studio_char_field_1a2b.
    label = f"({visible(field.label)})" if field.name.startswith("x_") else ""
    return f"{values} {label}".strip() or None


def _abilities(field: Field) -> str | None:
    able = {
        "required": field.required,
        "filter": field.searchable or field.name == "display_name",
        "sort": field.sortable,
    }
    return " ".join(name for name, has in able.items() if has) or None
