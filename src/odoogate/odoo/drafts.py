"""What Odoo would make of a new order or invoice. Nothing is stored.

Up to Odoo 15, prices, taxes and terms are filled in by the form and not by `create`, so they are asked of
the form's own onchange methods.
"""

import json
from bisect import bisect_right
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from odoogate.odoo.backend import MissingMethodError
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.writer import Writer
from odoogate.tasks import together

LINES = {"account.move": "invoice_line_ids", "purchase.order": "order_line", "sale.order": "order_line"}
_FROM_PARTNER = ("payment_term_id", "invoice_payment_term_id", "fiscal_position_id", "pricelist_id")
_HEADER = (
    *_FROM_PARTNER, "currency_id", "company_currency_id", "journal_id", "date", "date_order",
    "partner_shipping_id",
)  # fmt: skip
_PARTIES = ("partner_id", "company_id", "move_type", "invoice_date")
_TOTALS_SINCE_18 = ("base_amount_currency", "total_amount_currency")
_TAXES = ("tax_ids", "tax_id", "taxes_id")
_QUANTITIES = ("product_qty", "product_uom_qty", "quantity")
_FROM_PRODUCT = ("price_unit", "discount", *_TAXES, "product_uom_id", "product_uom")
# Where the quantities are kept from which a product has another price.
_BREAKS = {
    "purchase.order": ("product.supplierinfo", "min_qty"),
    "sale.order": ("product.pricelist.item", "min_quantity"),
}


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
        """The values to create it with, and its totals."""
        if self._computes:
            return await self._by_specification()
        header, values = await self._by_form()
        lines = [command[2] for command in values[self._lines]]
        by = self._sum_of_lines if self.model.name == "account.move" else self._total_of_order
        return values, await by(header, lines)

    async def completed(self) -> dict[str, Any]:
        """The values to create it with."""
        if not self._computes:
            return (await self._by_form())[1]
        return (await self._by_specification())[0] if self._forgets_quantity else dict(self.values)

    async def completed_lines(self) -> list[Any]:
        """The commands to write to an existing one, whose other fields are among the values."""
        if self._computes:
            return list(self.values[self._lines])
        header = {name: self.values[name] for name in (*_HEADER, *_PARTIES) if name in self.values}
        new = iter(await self._offered(header))
        return [[0, 0, next(new)] if command[0] == 0 else command for command in self.values[self._lines]]

    @property
    def _computes(self) -> bool:
        return self.writer.reader.dialect.specifications

    @property
    def _forgets_quantity(self) -> bool:
        """Creating a purchase takes the vendor's price for the least quantity, whatever the line's."""
        return self.model.name == "purchase.order"

    @property
    def _lines(self) -> str:
        return LINES[self.model.name]

    @property
    def _typed(self) -> Writer:
        kind = self.values.get("move_type")
        return self.writer.using(default_move_type=kind) if kind else self.writer

    async def _new_lines(self) -> list[dict[str, Any]]:
        quantity = self.line.first(*_QUANTITIES)
        usual = await self._typed.defaults(self.line.name, [quantity.name] if quantity else [])
        return [{**usual, **command[2]} for command in self.values.get(self._lines, ()) if command[0] == 0]

    async def _by_specification(self) -> tuple[dict[str, Any], Estimate]:
        lines = await self._new_lines()
        given = {name: value for name, value in self.values.items() if name != self._lines}
        # As a person fills the form in: lines that come with the header are priced before it applies.
        blank = self._typed.using(**{f"default_{name}": value for name, value in given.items()})
        shown: dict[str, Any] = {name: {} for name in (*given, *_HEADER) if name in self.model.fields}
        header = {**await self._form(blank, {}, [], shown), **given}
        asked = {name for line in lines for name in line} | {*_FROM_PRODUCT}
        shown |= {name: {} for name in ("tax_totals",) if name in self.model.fields}
        shown[self._lines] = {"fields": {name: {} for name in asked if name in self.line.fields}}
        entered = {**header, self._lines: [[0, 0, line] for line in lines]}
        # Only a form's first call gives the lines back.
        form = await self._form(self._typed, entered, [] if self._forgets_quantity else [self._lines], shown)
        priced = [command[2] for command in form.get(self._lines, ())]
        values = dict(self.values)
        if self._forgets_quantity and lines:
            values[self._lines] = [
                [0, 0, {"price_unit": offer["price_unit"], **line}]
                for line, offer in zip(lines, priced, strict=True)
            ]
        # Taxes may be rounded over the whole document, so its total is not always the sum of its lines.
        totals = form.get("tax_totals") or {}
        names = _TOTALS_SINCE_18 if _TOTALS_SINCE_18[1] in totals else ("amount_untaxed", "amount_total")
        return values, _estimate([totals], *names, header["currency_id"])

    async def _form(
        self, writer: Writer, values: dict[str, Any], changed: list[str], shown: dict[str, Any]
    ) -> dict[str, Any]:
        reply = await writer.run(
            self.model.name, "onchange", [], values=values, field_names=changed, fields_spec=shown
        )
        return dict(reply["value"])

    async def _by_form(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The form's header, and the values to create it with."""
        given = {name: value for name, value in self.values.items() if name != self._lines}
        # Odoo 16 fails on a bill that has a default currency.
        chosen = {name: value for name, value in given.items() if name != "currency_id"}
        blank = self._typed.using(**{f"default_{name}": value for name, value in chosen.items()})
        header = {**await _onchange(blank, self.model, given, _HEADER, []), **given}
        if "pricelist_id" in given:  # the form has just put the customer's own in its place
            pricelist = {"pricelist_id": given["pricelist_id"]}
            header |= await _onchange(blank, self.model, pricelist, ("currency_id",), ["pricelist_id"])
        kept = (*_FROM_PARTNER, *["currency_id"] * (self.model.name == "purchase.order"))
        values = {name: header[name] for name in kept if header.get(name)} | given
        return header, {**values, self._lines: [[0, 0, line] for line in await self._offered(header)]}

    async def _offered(self, header: dict[str, Any]) -> list[dict[str, Any]]:
        """The new lines, with what the form offers for their products. Like lines share a call."""
        lines, breaks = await self._new_lines(), await self._breaks()

        def alike(line: dict[str, Any]) -> Any:
            unit = line.get("product_uom") or line.get("product_uom_id")
            band = _quantity(line) if unit else bisect_right(breaks, _quantity(line))
            return line.get("product_id"), unit, "price_unit" in line or [band]

        offers = await _once_each(lines, alike, lambda line: self._offer(header, line))
        # A pricelist's discount belongs to its own price, and not to one that was typed.
        return [
            {**offer, **({"discount": 0} if "price_unit" in line and "discount" in offer else {}), **line}
            for line, offer in zip(lines, offers, strict=True)
        ]

    async def _breaks(self) -> list[float]:
        if self.model.name not in _BREAKS:
            return []
        model, name = _BREAKS[self.model.name]
        rows = await self.writer.reader.backend.call(
            model,
            "search_read",
            {"domain": [[name, ">", 0]], "fields": [name], "context": self.writer.reader.context},
            bulk=True,
        )
        return sorted({row[name] for row in rows})

    async def _offer(self, header: dict[str, Any], line: dict[str, Any]) -> dict[str, Any]:
        if not line.get("product_id"):
            return {}
        names = [name for name in _FROM_PRODUCT if name in self.line.fields]
        asked = {name: line[name] for name in ("product_id", *_QUANTITIES) if name in line}
        form = {**dict.fromkeys(names, False), **asked, str(self.model.fields[self._lines].inverse): header}
        offered = await _onchange(self._typed, self.line, form, ("account_id",), ["product_id"])
        # Choosing a product resets the unit, and on a purchase the quantity, so they are entered after it.
        later = {
            name: line[name] for name in ("product_uom", "product_uom_id", "product_qty") if name in line
        }
        if later and "price_unit" not in line:
            offered |= await _onchange(self._typed, self.line, form | offered | later, (), list(later))
        return {name: offered[name] for name in names if name in offered}

    async def _total_of_order(self, header: dict[str, Any], lines: list[dict[str, Any]]) -> Estimate:
        totals = ("amount_untaxed", "amount_total")
        shown = [*totals, self._lines, *(f"{self._lines}.{name}" for line in lines for name in line)]
        known = {name: header[name] for name in (*_HEADER, *_PARTIES) if name in header}
        reply = await self.writer.run(
            self.model.name,
            "onchange",
            [],
            values={**known, self._lines: [[0, 0, line] for line in lines]},
            field_name=[self._lines],
            field_onchange=dict.fromkeys(shown, "") | {self._lines: "1"},
        )
        return _estimate([reply.get("value", {})], *totals, header["currency_id"])

    async def _sum_of_lines(self, header: dict[str, Any], lines: list[dict[str, Any]]) -> Estimate:
        foreign = header["currency_id"] != header.get("company_currency_id")

        async def taxed(line: dict[str, Any]) -> Any:
            taxes, amounts = _taxable(line)
            if foreign:  # only this one rounds to another currency's decimals
                with suppress(MissingMethodError):
                    method, currency = "json_friendly_compute_all", header["currency_id"]
                    return await self.writer.run(
                        "account.tax", method, taxes, currency_id=currency, **amounts
                    )
            return await self.writer.run("account.tax", "compute_all", taxes, **amounts)

        priced = await _once_each(lines, _taxable, taxed)
        return _estimate(priced, "total_excluded", "total_included", header["currency_id"])


async def leave_period(writer: Writer, model: Model, values: Mapping[str, Any]) -> dict[str, Any]:
    """Up to Odoo 16, `create` books time off for today, whichever days were requested."""
    period = ("date_from", "date_to", "number_of_days")
    if writer.reader.dialect.specifications:
        return {}
    usual = await writer.defaults(model.name, ["employee_id", "request_date_from", "request_date_to"])
    form = {**dict.fromkeys(period, False), **usual, **values}
    found = form | await _onchange(writer, model, form, (), ["request_date_from"])
    return {name: found[name] for name in period}


async def _once_each(
    lines: list[dict[str, Any]],
    key: Callable[[dict[str, Any]], Any],
    ask: Callable[[dict[str, Any]], Coroutine[Any, Any, Any]],
) -> list[Any]:
    keys = [json.dumps(key(line)) for line in lines]
    distinct = dict(zip(keys, lines, strict=True))
    answers = dict(zip(distinct, await together(map(ask, distinct.values())), strict=True))
    return [answers[each] for each in keys]


def _quantity(line: dict[str, Any]) -> float:
    return float(next((line[name] for name in _QUANTITIES if name in line), 1))


def _taxable(line: dict[str, Any]) -> tuple[list[int], dict[str, float]]:
    taxes = next((_ids(line[name]) for name in _TAXES if line.get(name)), [])
    price = line.get("price_unit", 0) * (1 - line.get("discount", 0) / 100)
    return taxes, {"price_unit": price, "quantity": _quantity(line)}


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
