"""The names of related records, for those that both boundaries let through.

Odoo computes a many2one's name with elevated rights, so that name is never shown as it comes.
"""

import time
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from odoogate.errors import Code, GateError
from odoogate.odoo.reader import read_in_chunks
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.selection import Link, Selection
from odoogate.query.scope import Scope
from odoogate.query.table import Ref
from odoogate.text import visible

_MOST_REMEMBERED = 20_000
# Per user's model: names that this user was lately seen to have a right to. An entry is found only by
# the name that Odoo sends now, so it can show nothing stale, and nothing that was not shown before.
_seen: WeakKeyDictionary[Model, dict[tuple[Any, ...], tuple[float, str]]] = WeakKeyDictionary()


async def label_of(scope: Scope, relation: str) -> tuple[Model, Field] | None:
    if not scope.exposure.model(relation):
        return None
    model = await scope.session.model(relation)
    label = await scope.exposure.label(model)
    return (model, label) if label else None


async def inline_label(scope: Scope, relation: str) -> tuple[str, ...] | None:
    """The fields to ask for beside a many2one: its label, and one that makes Odoo check the right."""
    if found := await label_of(scope, relation):
        model, label = found
        if own := model.name_field or model.first("create_date"):
            return (label.name, own.name)
    return None


async def refs(scope: Scope, relation: str, links: Iterable[Link]) -> dict[int, Ref]:
    by_id = {link.id: link for link in links}
    found = await label_of(scope, relation) if by_id else None
    if found is None:
        return {id_: Ref(id_) for id_ in by_id}
    model, label = found
    seen = _seen.setdefault(model, {})
    stamp = (label.name, *(company.id for company in scope.companies))
    names = {
        id_: name for id_, link in by_id.items() if (name := _known(scope, model, link, stamp)) is not None
    }
    if len(seen) > _MOST_REMEMBERED:
        seen.clear()
    for id_, name in (await _read(scope, model, label, [id_ for id_ in by_id if id_ not in names])).items():
        names[id_] = name
        if by_id[id_].label:
            seen[id_, by_id[id_].label, *stamp] = (time.monotonic() + scope.session.remember, name)
    return {id_: Ref(id_, visible(names[id_])) if id_ in names else Ref(id_, hidden=True) for id_ in by_id}


def _known(scope: Scope, model: Model, link: Link, stamp: tuple[Any, ...]) -> str | None:
    if link.checked or (link.label and link.label == _own(scope, model.name, link.id)):
        return link.label
    until, name = _seen[model].get((link.id, link.label, *stamp), (0, None))
    return name if until > time.monotonic() else None


def _own(scope: Scope, model: str, id_: int) -> str | None:
    """The user read these when they connected."""
    if model == "res.currency" and id_ in scope.identity.currencies:
        return scope.identity.currencies[id_].code
    companies = scope.identity.companies if model == "res.company" else ()
    return next((company.name for company in companies if company.id == id_), None)


async def _read(scope: Scope, model: Model, label: Field, ids: list[int]) -> dict[int, str]:
    try:
        records = await read_in_chunks(
            scope.reader.with_archived, Selection(model, [label.name], {}), ids, []
        )
    except GateError as error:
        if error.code is not Code.PERMISSION_DENIED:
            raise
        return {}
    return {record["id"]: record[label.name] or "" for record in records}
