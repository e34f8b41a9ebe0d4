"""A turn as a Discuss message. Only ids from a tool's result become links; all text stays text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup
from odoo import api

from odoogate.agents.conversation import Item
from odoogate.agents.prose import as_html
from odoogate.errors import Code
from odoogate.query.table import Ref

_RESULTS = ("odoo_search_read", "odoo_aggregate", "odoo_report")
_RECORD = re.compile(r"record/([\w.]+)/\d+")
_REFUSALS = (Code.NOT_EXPOSED, Code.PERMISSION_DENIED)


def render(env: api.Environment, items: Sequence[Item]) -> Markup:
    """`env` gives the fields' labels, in the asker's language."""
    return Markup('<div class="o_odoogate_answer">%s</div>') % Markup().join(_parts(env, items))


def link(model: str, id_: int, text: str) -> Markup:
    anchor = Markup('<a href="/odoo/m-{0}/{1}" data-oe-model="{0}" data-oe-id="{1}">{2}</a>')
    return anchor.format(model, id_, text)


def _parts(env: api.Environment, items: Sequence[Item]) -> Iterator[Markup]:
    said = " ".join(item.text for item in items if item.kind == "answer")
    for item in items:
        if item.kind == "answer":
            # Odoo takes a line of `--` for an email's signature, and folds the rest of its parent away.
            yield Markup('<div class="o_odoogate_words">%s</div>') % Markup(as_html(item.text))
        elif item.kind == "notice":
            yield Markup('<p class="text-danger">%s</p>') % item.text
    for item in items:
        if item.failed and item.text.startswith(_REFUSALS) and item.kind == "call" and item.text not in said:
            yield _note(item.text)  # the model may have kept quiet about it
        elif item.table and item.tool in _RESULTS:
            yield _table(env, item, item.table) + _notes(item.table)
        elif item.table and (record := _RECORD.search(str(item.arguments.get("uri")))):
            yield _record(env, record[1], item, item.table) + _notes(item.table)


def _table(env: api.Environment, item: Item, table: dict[str, Any]) -> Markup:
    model = item.model or str(item.arguments.get("model", "")).strip()
    fields = [_field(env, model, column) for column in table["columns"]]
    head = [Markup("<th>%s</th>") % _title(env, *pair) for pair in zip(table["columns"], fields, strict=True)]
    rows = []
    for values, texts in zip(table["rows"], item.cells, strict=True):
        cells = [
            Markup('<td class="text-end">%s</td>' if _is_figure(value) else "<td>%s</td>")
            % _shown(env, field, value, text)
            for field, value, text in zip(fields, values, texts, strict=True)
        ]
        if item.model:
            cells[0] = Markup("<td>%s</td>") % link(model, values[0], f"#{values[0]}")
        rows.append(cells)
    return _grid("text-nowrap", [head, *rows]) if rows else Markup()


def _record(env: api.Environment, model: str, item: Item, table: dict[str, Any]) -> Markup:
    rows = []
    for (name, value), (_, text) in zip(table["rows"], item.cells, strict=True):
        field = _field(env, model, name)
        shown = link(model, value, f"#{value}") if name == "id" else _shown(env, field, value, text)
        rows.append([Markup("<th>%s</th><td>%s</td>") % (_title(env, name, field), shown)])
    return _grid("text-wrap", rows)


def _grid(style: str, rows: list[list[Markup]]) -> Markup:
    body = Markup().join(Markup("<tr>%s</tr>") % Markup().join(cells) for cells in rows)
    # Odoo would fold a cell's lines after `--` or `>` away, as an email's signature or quotation.
    body = body.replace("\n", " ")
    return Markup('<div class="o_odoogate_table %s"><table>%s</table></div>') % (style, body)


def _is_figure(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, dict) and "amount" in value)


def _shown(env: api.Environment, field: Any, value: Any, text: str) -> str:
    if field and field.relational and isinstance(value, dict | list):
        refs = value if isinstance(value, list) else [value]
        return Markup("; ").join(_reference(field.comodel_name, ref) for ref in refs)
    if field and field.type == "selection" and isinstance(value, str):
        return dict(field._description_selection(env)).get(value, text)
    return text


def _reference(model: str, ref: dict[str, Any]) -> str:
    if ref.get("hidden"):
        return str(Ref(ref["id"], hidden=True)) if "id" in ref else "(hidden)"
    return link(model, ref["id"], ref["name"] or f"#{ref['id']}")


def _field(env: api.Environment, model: str | None, column: str) -> Any:
    """The field at the end of a column's path, if the column is one."""
    field = None
    for name in column.partition(":")[0].split("."):
        field = env[model]._fields.get(name) if model in env else None
        model = field.comodel_name if field else None
    return field


def _title(env: api.Environment, column: str, field: Any) -> str:
    path, _, how = column.partition(":")
    if not field or "." in path:
        return column
    return field._description_string(env) + (f" ({how})" if how else "")


def _note(text: str) -> Markup:
    return Markup('<p class="o_odoogate_note text-muted">%s</p>') % text


def _notes(table: dict[str, Any]) -> Markup:
    return Markup().join(map(_note, table["notes"]))
