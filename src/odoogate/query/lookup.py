"""From what a person calls a record to its id. Only names and codes are searched, and only as the user."""

import re
from typing import Any

from odoogate.errors import Code, GateError, invalid, near, quoted
from odoogate.odoo.domains import Domain, any_of, leaf
from odoogate.odoo.schema import TEXT, Field, Model
from odoogate.odoo.selection import Link, Record, Selection
from odoogate.query.labels import refs
from odoogate.query.scope import Scope, Step
from odoogate.query.table import Ref
from odoogate.query.values import literal_pattern
from odoogate.text import visible

_CODES = ("code", "default_code", "x_code", "login")
_SHOWN_CODES = {
    "account.account": ("code",),
    "product.product": ("default_code",),
    "product.template": ("default_code",),
}
_CANDIDATES = 8
_LARGEST_ID = 2**31 - 1


async def name_fields(scope: Scope, model: Model) -> list[Field]:
    """Where a record's name is kept. Odoo's own name search also looks at e-mail, VAT and more."""
    label = await scope.exposure.label(model)
    full = model.first("complete_name", "display_name")
    fields = [model.name_field] if label and model.name_field else []
    if (
        label
        and label is not model.name_field
        and full
        and full.stored
        and await scope.exposure.field(model, full.name)
    ):
        fields.append(full)
    if not (searchable := [field for field in fields if field.searchable]):
        raise GateError(Code.NOT_EXPOSED, f"{model.name} has no exposed name to match. Use ids.")
    return searchable


async def shown_code(scope: Scope, model: Model) -> Field | None:
    """The code that is part of a record's name as it is shown, as in `[FURN_7777] Office Chair`."""
    codes = await scope.usable(model, _SHOWN_CODES.get(model.name, ()))
    return next((code for code in codes if code.searchable), None)


async def record_id(scope: Scope, step: Step, value: Any) -> int:
    """The one related record that `value` stands for: an id, a name, a code, or `Name #id`."""
    name = step.field.name
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and 0 < value <= _LARGEST_ID
        and value % 1 == 0
    ):
        return int(value)
    if not isinstance(value, str):
        raise invalid(f"{name} takes an id or a name, not {quoted(value)}. To test for no record, use false.")
    text = value.strip()
    digits = re.fullmatch(r"(?:\(hidden\) )?(#?)([1-9]\d{0,8})", text)
    if digits and (digits[1] or not await _could_be_code(scope, step)):
        scope.note(f"{name}: {quoted(value)} was read as id {digits[2]}")
        return int(digits[2])
    model = await scope.related(step)
    found = await named(scope, model, text)
    if len(found) != 1:
        raise await _no_single(scope, step, model, text, found)
    scope.note(f"{name}: {quoted(value)} was read as {found[0]}")
    return found[0].id


async def named(scope: Scope, model: Model, text: str, limit: int = 200) -> list[Ref]:
    """The records whose whole name or code is `text`, whatever its case."""
    if tagged := re.fullmatch(r"(.+) #([1-9]\d{0,8})", text, re.DOTALL):
        ref = (await refs(scope, model.name, [Link(int(tagged[2]))]))[int(tagged[2])]
        if ref.name and ref.name.casefold() == tagged[1].casefold():
            return [ref]
    fields = [*await name_fields(scope, model), *await _code_fields(scope, model)]
    wanted = {text.casefold()}
    if coded := re.match(r"\[(.+?)\] ", text):  # as Odoo shows a product
        wanted.add(coded[1].casefold())
    domain = any_of(
        *(leaf(field.name, "=ilike", literal_pattern(word)) for field in fields for word in sorted(wanted))
    )
    if is_id := re.fullmatch(r"[1-9]\d{0,8}", text):
        domain = any_of(domain, leaf("id", "=", int(text)))
    languages = dict.fromkeys([scope.identity.lang, *(["en_US"] if fields[0].translated else [])])
    for lang in languages:
        # Odoo 14 cuts the text to a short field's size, so "germany" finds the country with code GE.
        ids = [
            record["id"]
            for record in await _find(scope, model, fields, domain, limit, lang)
            if wanted & {str(record[field.name]).casefold() for field in fields}
            or (is_id and record["id"] == int(text))
        ]
        if ids:
            return list((await refs(scope, model.name, map(Link, ids))).values())
    return []


async def _code_fields(scope: Scope, model: Model) -> list[Field]:
    return [field for field in await scope.usable(model, _CODES) if field.type in TEXT and field.searchable]


async def _could_be_code(scope: Scope, step: Step) -> bool:
    """Digits are an id, unless the related records have codes, as accounts do."""
    if not scope.exposure.model(step.field.relation):
        return False
    return any(field.name != "login" for field in await _code_fields(scope, await scope.related(step)))


async def _find(
    scope: Scope, model: Model, fields: list[Field], domain: Domain, limit: int, lang: str
) -> list[Record]:
    selection = Selection(model, [field.name for field in fields], {})
    return await scope.reader.with_archived.using(lang=lang).records(selection, domain, limit)


async def _no_single(scope: Scope, step: Step, model: Model, text: str, found: list[Ref]) -> GateError:
    if found:
        listing = "; ".join(map(str, found[:_CANDIDATES]))
        return invalid(
            f"{step.field.name}: {quoted(text)} fits several {model.name} records: {listing}. Use an id."
        )
    name = (await name_fields(scope, model))[0]
    similar: list[Record] = []
    for part in dict.fromkeys((text, text[:3])):
        domain = leaf(name.name, "ilike", literal_pattern(part))
        records = await _find(scope, model, [name], domain, 200, scope.identity.lang)
        close = set(near(text, (record[name.name] or "" for record in records)))
        similar = similar or [record for record in records if part == text or record[name.name] in close]
    listing = "; ".join(
        f"{visible(record[name.name] or '')} #{record['id']}" for record in similar[:_CANDIDATES]
    )
    advice = f"Candidates: {listing}." if listing else f"Search {model.name} for it, or use ilike."
    return invalid(
        f"{step.field.name}: no {model.name} record that you can read is called {quoted(text)}. {advice}"
    )
