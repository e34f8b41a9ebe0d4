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
from odoogate.tasks import together
from odoogate.text import visible

_CODES = ("code", "default_code", "x_code", "login")
_SHOWN_CODES = {
    "account.account": ("code",),
    "product.product": ("default_code",),
    "product.template": ("default_code",),
}
_CANDIDATES = 8
_AT_ONCE = 50
_ID = r"[1-9]\d{0,8}"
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
    digits = re.fullmatch(rf"(?:\(hidden\) )?(#?)({_ID})", text)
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
    return (await _named(scope, model, [text], limit)).get(text, [])


async def named_each(scope: Scope, model: Model, texts: list[str]) -> dict[str, list[Ref]]:
    """The same for many texts. One that is left out has to be asked for alone."""
    parts = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
    found = await together(_named(scope, model, part, 4 * _AT_ONCE) for part in parts)
    return {text: records for part in found for text, records in part.items()}


async def _named(scope: Scope, model: Model, texts: list[str], limit: int) -> dict[str, list[Ref]]:
    found = await _tagged(scope, model, texts)
    if not (left := [text for text in texts if text not in found]):
        return found
    fields = [*await name_fields(scope, model), *await _code_fields(scope, model)]
    ids: dict[str, list[int]] = {}
    for lang in dict.fromkeys([scope.identity.lang, *(["en_US"] if fields[0].translated else [])]):
        domain = any_of(*(_called(text, fields) for text in left))
        records = await _find(scope, model, fields, domain, limit, lang)
        if len(records) == limit and len(left) > 1:  # a name's twin may be cut off
            break
        ids |= {text: some for text in left if (some := _bearers(text, fields, records))}
        if not (left := [text for text in left if text not in ids]):
            break
    shown = await refs(scope, model.name, (Link(id_) for some in ids.values() for id_ in some))
    return found | {text: [shown[id_] for id_ in some] for text, some in ids.items()}


async def _tagged(scope: Scope, model: Model, texts: list[str]) -> dict[str, list[Ref]]:
    """Those that are a record as a result shows it: `Name #id`."""
    tags = [tag for text in texts if (tag := re.fullmatch(rf"(.+) #({_ID})", text, re.DOTALL))]
    shown = await refs(scope, model.name, (Link(int(tag[2])) for tag in tags))
    meant = ((tag, shown[int(tag[2])]) for tag in tags)
    return {tag[0]: [ref] for tag, ref in meant if ref.name and ref.name.lower() == tag[1].lower()}


def _words(text: str) -> set[str]:
    coded = re.match(r"\[(.+?)\] ", text)  # as Odoo shows a product
    return {text, *([coded[1]] if coded else [])}


def _called(text: str, fields: list[Field]) -> Domain:
    words = [literal_pattern(word) for word in sorted(_words(text))]
    by_id = [leaf("id", "=", int(text))] if re.fullmatch(_ID, text) else []
    return any_of(*(leaf(field.name, "=ilike", word) for field in fields for word in words), *by_id)


def _bearers(text: str, fields: list[Field], records: list[Record]) -> list[int]:
    """Odoo 14 cuts the text to a short field's size, so "germany" finds the country with code GE."""
    words = {word.lower() for word in _words(text)}  # casefold would take Maße for Masse
    return [
        record["id"]
        for record in records
        if str(record["id"]) == text
        or any(record[field.name].lower() in words for field in fields if record[field.name])
    ]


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
