"""The records that a change is about: as Odoo has them, for checks, and as the policy lets them be shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from odoogate.changes.request import fingerprint
from odoogate.errors import Code, GateError
from odoogate.odoo.drafts import LINES
from odoogate.odoo.reader import read_in_chunks
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.selection import Link, Record, Selection
from odoogate.query.branch import Branch, as_label
from odoogate.query.defaults import PLUMBING, default_fields
from odoogate.query.labels import refs
from odoogate.query.scope import Scope, Step
from odoogate.query.table import as_text, cut

_PARTS = {  # the lines that belong to a record, under each version's name
    **{model: (name,) for model, name in LINES.items()},
    "mrp.production": ("move_raw_ids",),
    "stock.picking": ("move_ids", "move_lines"),
}
_TOTALS = "amount_untaxed amount_tax amount_total"
_PREVIEW_ONLY = ("move_type", "amount_residual")  # in an outcome, the name and the total tell as much
_SUMMARIES = {
    "account.move": f"move_type partner_id ref invoice_date state {_TOTALS} amount_residual",
    "account.payment": "partner_id date journal_id amount state",
    "hr.expense": "employee_id product_id date total_amount state",
    "hr.leave": "employee_id holiday_status_id request_date_from request_date_to number_of_days state",
    "mrp.production": "product_id product_qty qty_produced state",
    "purchase.order": f"partner_id state {_TOTALS}",
    "sale.order": f"partner_id state {_TOTALS}",
    "stock.picking": "picking_type_id partner_id origin state",
}


@dataclass
class Target:
    """`record` holds plain values, a relation as its id. In planning it is as earlier steps leave it."""

    ref: int | str  # "$1" until step 1 has run
    name: str
    record: Record
    lines: list[Record] = field(default_factory=list)

    @property
    def id(self) -> int:
        assert isinstance(self.ref, int), "it exists by now"
        return self.ref

    @property
    def digest(self) -> str:
        # write_date is no use: it has whole seconds, and a note in the chatter can move it.
        return fingerprint(self.record, self.lines)


async def fetch(scope: Scope, model: Model, ids: Sequence[int], names: Iterable[str]) -> dict[int, Record]:
    """Those that the user can read, archived or not. These values are for checks and never shown."""
    selection = Selection(model, [name for name in dict.fromkeys(names) if name in model.fields], {})
    records = await read_in_chunks(scope.reader.with_archived, selection, ids, [])
    return {record["id"]: {name: _plain(value) for name, value in record.items()} for record in records}


async def load(scope: Scope, model: Model, ids: Sequence[int], also: Iterable[str] = ()) -> list[Target]:
    parts = lines_field(model)
    # A product's company is kept on its template, so it is not among the stored fields.
    links = [own.name for own in (parts, model.company_field) if own]
    found = await fetch(scope, model, ids, [*_own(model), *also, *links])
    if missing := [id_ for id_ in ids if id_ not in found]:
        raise not_found(model.name, missing[0])
    named = await names(scope, model.name, ids)
    targets = [Target(id_, named[id_], found[id_]) for id_ in ids]
    if parts:
        line = await scope.session.model(parts.relation)
        lines = await fetch(
            scope, line, [id_ for record in found.values() for id_ in record[parts.name]], _own(line)
        )
        for target in targets:
            target.lines = [lines[id_] for id_ in target.record[parts.name] if id_ in lines]
    return targets


def lines_field(model: Model) -> Field | None:
    return model.first(*_PARTS.get(model.name, ()))


def not_found(model: str, id_: int) -> GateError:
    return GateError(
        Code.NOT_FOUND, f"{model} #{id_} does not exist, is archived, or is hidden from you. Search for it."
    )


async def names(scope: Scope, model: str, ids: Iterable[int]) -> dict[int, str]:
    return {id_: as_text(cut(ref)) for id_, ref in (await refs(scope, model, map(Link, ids))).items()}


async def summaries(
    scope: Scope, model: Model, ids: Sequence[int], *, for_person: bool, only: Sequence[str] = ()
) -> dict[int, str]:
    """Each record's name and main values, as far as they are exposed."""
    wanted = _SUMMARIES.get(model.name, "").split() or await default_fields(scope, model)
    wanted = [name for name in wanted if name in only] or wanted
    wanted = [name for name in wanted if for_person or name not in _PREVIEW_ONLY]
    fields = await scope.usable(model, (name for name in wanted if name not in ("name", "display_name")))
    branch = Branch(scope, model)
    for position, shown in enumerate(fields):
        branch.add(position, await as_label(scope, (Step(model, shown),)))
    records = await read_in_chunks(scope.reader.with_archived, await branch.selection(), ids, [])
    await branch.follow(records)
    texts = await names(scope, model.name, ids)
    for record in records:
        cells = {
            fields[position]: as_text(cut(cell))
            for position, cell in sorted(next(branch.rows(record)).items())
        }
        parts = [
            f"{shown.label} {shown.choices.get(text, text)}" if for_person else f"{shown.name} {text}"
            for shown, text in cells.items()
            if text
        ]
        texts[record["id"]] += f" ({'; '.join(parts)})" if parts else ""
    return texts


def _own(model: Model) -> list[str]:
    return [
        name
        for name, own in model.fields.items()
        if own.stored and not own.to_many and not PLUMBING.fullmatch(name)
        and own.type not in ("binary", "json", "properties", "properties_definition")
    ]  # fmt: skip


def _plain(value: Any) -> Any:
    if isinstance(value, Link):
        return value.id
    return sorted(value) if isinstance(value, list) else False if value is None else value
