"""What Odoo would make of a new order or invoice. Nothing is stored.

Up to Odoo 15, prices, taxes and terms are filled in by the form and not by `create`, so they are asked of
the form's own onchange methods.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from odoogate.odoo.schema import Field, Model
from odoogate.odoo.writer import Writer
from odoogate.tasks import together

LINES = {"account.move": "invoice_line_ids", "purchase.order": "order_line", "sale.order": "order_line"}
_FROM_PARTNER = ("payment_term_id", "invoice_payment_term_id", "fiscal_position_id", "pricelist_id")
_HEADER = (*_FROM_PARTNER, "currency_id", "journal_id", "date", "date_order", "partner_shipping_id")
_TAXES = ("tax_ids", "tax_id", "taxes_id")
_QUANTITIES = ("product_qty", "product_uom_qty", "quantity")
_FROM_PRODUCT = ("price_unit", *_TAXES, "product_uom_id", "product_uom")


@dataclass(frozen=True)
class Estimate:
    untaxed: Decimal
    total: Decimal
    currency_id: int


@dataclass(frozen=True)
class Draft:
    writer: Writer
    model: Model
    line: Model
    values: Mapping[str, Any]  # with the company

    async def filled(self) -> tuple[dict[str, Any], Estimate]:
        """The values to create it with, and its totals. Rounding over the whole may move those by a cent."""
        typed = {"default_move_type": self.values["move_type"]} if "move_type" in self.values else {}
        writer = self.writer.using(**typed)
        quantity = self.line.first(*_QUANTITIES)
        usual = await writer.defaults(self.line.name, [quantity.name] if quantity else [])
        lines = [{**usual, **command[2]} for command in self.values.get(self._lines, ())]
        if writer.reader.dialect.specifications:
            return dict(self.values), await self._by_specification(writer, lines)
        return await self._by_form(writer, lines)

    @property
    def _lines(self) -> str:
        return LINES[self.model.name]

    async def _by_specification(self, writer: Writer, lines: list[dict[str, Any]]) -> Estimate:
        asked = {name for line in lines for name in line} | {"price_subtotal", "price_total", *_FROM_PRODUCT}
        specification: dict[str, Any] = {
            name: {} for name in (*self.values, *_HEADER) if name in self.model.fields
        }
        specification[self._lines] = {"fields": {name: {} for name in asked if name in self.line.fields}}
        values = {**self.values, self._lines: [[0, 0, line] for line in lines]}
        form = (
            await writer.run(
                self.model.name, "onchange", [], values=values, field_names=[], fields_spec=specification
            )
        )["value"]
        priced = [command[2] for command in form.get(self._lines, ())]
        return _estimate(priced, "price_subtotal", "price_total", form["currency_id"])

    async def _by_form(self, writer: Writer, lines: list[dict[str, Any]]) -> tuple[dict[str, Any], Estimate]:
        given = {name: value for name, value in self.values.items() if name != self._lines}
        blank = writer.using(**{f"default_{name}": value for name, value in given.items()})
        header = {**await _onchange(blank, self.model, given, _HEADER, []), **given}
        filled = await together(self._line(writer, header, line) for line in lines)
        priced = await together(self._taxed(writer, line) for line in filled)
        values = {
            name: header[name] for name in (*_FROM_PARTNER, *given) if header.get(name) or name in given
        }
        values[self._lines] = [[0, 0, line] for line in filled]
        return values, _estimate(priced, "total_excluded", "total_included", header["currency_id"])

    async def _line(self, writer: Writer, header: dict[str, Any], line: dict[str, Any]) -> dict[str, Any]:
        if not line.get("product_id"):
            return line
        names = [name for name in _FROM_PRODUCT if name in self.line.fields]
        form = {**dict.fromkeys(names, False), **line, str(self.model.fields[self._lines].inverse): header}
        offered = await _onchange(writer, self.line, form, ("account_id",), ["product_id"])
        return {**{name: offered[name] for name in names if name in offered}, **line}

    async def _taxed(self, writer: Writer, line: dict[str, Any]) -> Any:
        taxes = next((_ids(line[name]) for name in _TAXES if line.get(name)), [])
        quantity = next((line[name] for name in _QUANTITIES if name in line), 1)
        price = line.get("price_unit", 0) * (1 - line.get("discount", 0) / 100)
        return await writer.run("account.tax", "compute_all", taxes, price_unit=price, quantity=quantity)


async def _onchange(
    writer: Writer, model: Model, values: Mapping[str, Any], more: tuple[str, ...], changed: list[str]
) -> dict[str, Any]:
    shown = {name: "1" for name in (*values, *more) if name in model.fields}
    reply = await writer.run(
        model.name, "onchange", [], values=values, field_name=changed, field_onchange=shown
    )
    return {name: _writable(model.fields[name], value) for name, value in reply.get("value", {}).items()}


def _writable(field: Field, value: Any) -> Any:
    if field.to_many:
        return [[6, 0, _ids(value)]]
    return value[0] if field.relation and value else value


def _ids(commands: list[Any]) -> list[int]:
    return [
        id_
        for command in commands
        for id_ in (command[2] if command[0] == 6 else command[1:2] if command[0] in (1, 4) else ())
    ]


def _estimate(lines: list[Any], untaxed: str, total: str, currency_id: int) -> Estimate:
    sums = (
        sum((Decimal(str(line.get(name) or 0)) for line in lines), Decimal(0)) for name in (untaxed, total)
    )
    return Estimate(next(sums), next(sums), currency_id)
