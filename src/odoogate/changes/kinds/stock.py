"""Validating transfers and applying stock counts."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from odoogate.changes.change import harmless
from odoogate.changes.kinds.action import Action
from odoogate.changes.kinds.wizards import follow_setting, unanswered
from odoogate.changes.records import fetch, lines_field, names
from odoogate.changes.request import Operation, amount
from odoogate.changes.values import CHANGE
from odoogate.errors import Code, GateError, invalid
from odoogate.odoo.backend import MissingMethodError
from odoogate.odoo.domains import all_of, leaf
from odoogate.odoo.selection import Record
from odoogate.query.cells import decimal
from odoogate.query.scope import Step
from odoogate.query.table import as_text

_MOVES, _QUANTS = "stock.move", "stock.quant"


class Transfer(Action):
    """The quantities that were previewed are entered, so that exactly those move."""

    worded = ("quantities",)

    async def settle_questions(self) -> None:
        if not isinstance(self.one_record().ref, int):
            raise invalid("a transfer can be validated only once it exists. Give its id.")
        await super().guard()
        moves = await self._moves()
        wanted = self.step.options.get("quantities")
        done = self._ready(moves) if wanted is None else await self._share_out(moves, wanted)
        if not any(done.values()):
            raise invalid(
                'nothing is reserved or entered for this transfer. Give kwargs {"quantities":{"product":1}}.'
            )
        backorder = self.action.wizards[0]
        if all(done[move["id"]] >= decimal(move["product_uom_qty"]) for move in moves):
            self.step.options.pop("backorder", None)
        else:
            await follow_setting(self, backorder)
            if "backorder" not in self.step.options:
                raise invalid(f"only part of the transfer would move, so it is {unanswered(backorder)}")
        self.step.facts["done"] = {str(id_): float(quantity) for id_, quantity in done.items()}

    async def read_option(self, name: str, value: Any) -> Any:
        if name != "quantities":
            return await super().read_option(name, value)
        if not isinstance(value, dict) or not value:
            raise invalid(
                'quantities gives each product\'s quantity, like {"FURN_7777":2}. Products left out move 0.'
            )
        moves = await self.scope.model(_MOVES)
        product, reading = Step(moves, moves.fields["product_id"]), self.reading()
        read = {
            str(await reading.value(product, key)): float(amount(key, quantity))
            for key, quantity in value.items()
        }
        if len(read) < len(value):
            raise invalid("quantities names one product twice. Give each product once, with its sum.")
        return read

    async def details(self) -> list[str]:
        moves, model = await self._moves(), await self.scope.model(_MOVES)
        await self.scope.step(model, "product_uom_qty")
        products = await names(self.scope, "product.product", (move["product_id"] for move in moves))
        unit = model.first("product_uom", "uom_id")
        shown = unit and await self.scope.exposure.field(model, unit.name)
        units = (
            await names(self.scope, "uom.uom", (move[unit.name] for move in moves)) if unit and shown else {}
        )
        done = self.step.facts["done"]
        return [
            f"{products[move['product_id']]}: "
            f"{as_text(done[str(move['id'])])} of {as_text(float(move['product_uom_qty']))}"
            + (f" {units[move[unit.name]]}" if unit and shown else "")
            for move in moves
        ]

    async def send(self) -> None:
        moves, parts = await self.scope.session.model(_MOVES), lines_field(self.model)
        assert parts, "every version's transfer has moves"
        entered = [
            [
                CHANGE,
                int(id_),
                {"quantity": done, "picked": bool(done)}
                if "picked" in moves.fields
                else {"quantity_done": done},
            ]
            for id_, done in self.step.facts["done"].items()
        ]
        self.step.outcome = ["its quantities may have been entered, but no goods moved"]
        await harmless(self.writer.write(self.model.name, self.ids, {parts.name: entered}))
        await super().send()

    async def confirm(self) -> bool:
        unfinished = self.step.outcome
        if not await super().confirm():
            self.step.outcome = unfinished
            return False
        backorders = await self.scope.reader.ids(self.model.name, leaf("backorder_id", "in", self.ids), 20)
        self.step.outcome += [f"backorder {shown}" for shown in await self.told(backorders)]
        if bool(backorders) != self.step.options.get("backorder", bool(backorders)):
            self.step.outcome.append("Odoo decided otherwise on the backorder than was asked")
        return True

    async def _moves(self) -> list[Record]:
        ids = [move["id"] for move in self.one_record().lines if move["state"] not in ("done", "cancel")]
        fields = (
            "product_id",
            "product_uom_qty",
            "product_uom",
            "uom_id",
            "quantity",
            "picked",
            "quantity_done",
            "reserved_availability",
        )
        return list((await fetch(self.scope, await self.scope.session.model(_MOVES), ids, fields)).values())

    def _ready(self, moves: list[Record]) -> dict[int, Decimal]:
        """As Odoo's own button: what someone has entered, or else what is reserved."""
        entered = {
            m["id"]: decimal(m.get("quantity_done") or (m.get("picked") and m["quantity"])) for m in moves
        }
        reserved = {
            move["id"]: decimal(move.get("quantity", move.get("reserved_availability"))) for move in moves
        }
        return entered if any(entered.values()) else reserved

    async def _share_out(self, moves: list[Record], wanted: dict[str, float]) -> dict[int, Decimal]:
        left = {int(product): decimal(quantity) for product, quantity in wanted.items()}
        done = {}
        for move in moves:
            done[move["id"]] = max(
                Decimal(0), min(left.get(move["product_id"], Decimal(0)), decimal(move["product_uom_qty"]))
            )
            left[move["product_id"]] = left.get(move["product_id"], Decimal(0)) - done[move["id"]]
        if wrong := [product for product, quantity in left.items() if quantity]:
            listed = await self.named("product.product", wrong)
            raise invalid(f"the quantity of {listed} must be between 0 and what this transfer asks for.")
        return done


class Count(Action):
    """Of a quant, or of a product at a location where it has none yet."""

    right = None  # counting a product takes no right to change it
    worded = ("counted",)

    async def read(self, operation: Operation) -> None:
        quants = await self.scope.session.model(_QUANTS)
        if "inventory_quantity_set" not in quants.fields:
            raise GateError(Code.MODEL_NOT_INSTALLED, f"this Odoo has no {operation.method} for this user.")
        await super().read(operation)
        if not isinstance(self.one_record().ref, int):
            raise invalid("only what exists can be counted. Give its id.")
        if not await self.writer.may(_QUANTS, "write", [] if self._is_first else self.ids):
            raise GateError(Code.PERMISSION_DENIED, "this Odoo user may not count this stock.")
        # Up to Odoo 17, which alone have this method, anyone else's count is entered and then refused.
        with suppress(MissingMethodError):
            if not await self.writer.in_group(_QUANTS, "stock.group_stock_manager"):
                raise GateError(
                    Code.PERMISSION_DENIED, "in this Odoo, only an Inventory administrator may apply a count."
                )

    async def guard(self) -> None:
        target, options = self.one_record(), self.step.options
        if options["counted"] < 0:
            raise invalid("counted cannot be negative.")
        location = options.get("location_id") or target.record["location_id"]
        own = all_of(leaf("id", "=", location), leaf("usage", "in", ["internal", "transit"]))
        if not await self.scope.reader.count("stock.location", own):
            raise invalid(f"{target.name} can be counted only in one of the company's own locations.")
        if self._is_first:
            await self._require_no_stock()

    async def details(self) -> list[str]:
        counted = as_text(self.step.options["counted"])
        if self._is_first or not await self.scope.exposure.field(self.model, "quantity"):
            return [f"Counted: {counted}"]
        return [f"On hand: {as_text(float(self.one_record().record['quantity']))} → {counted}"]

    async def send(self) -> None:
        writer, options = self.writer.using(inventory_mode=True), self.step.options
        values, ids = {"inventory_quantity": options["counted"]}, self.ids
        self.step.outcome = ["the count may have been entered, but it was not applied"]
        if self._is_first:
            place = {"product_id": ids[0], "location_id": options["location_id"]}
            ids = [await harmless(writer.create(_QUANTS, {**values, **place}))]
        else:
            await harmless(writer.write(_QUANTS, ids, values))
        await writer.run(_QUANTS, self.step.method, ids)

    async def confirm(self) -> bool:
        step, quants, ids = self.step, await self.scope.session.model(_QUANTS), await self._quants()
        now = await fetch(self.scope, quants, ids, ["quantity", "inventory_quantity_set"])
        # Odoo clears away a quant that is counted down to nothing, and rounds to the unit's precision.
        off = decimal(sum(quant["quantity"] for quant in now.values())) - decimal(step.options["counted"])
        if any(quant["inventory_quantity_set"] for quant in now.values()) or abs(off) > Decimal("0.005"):
            return False
        step.records = self.ids
        if self._is_first:
            step.lines_after = {_QUANTS: now}
        else:
            step.after = now
        step.outcome = [f"counted {_QUANTS} {shown}" for shown in await self.told(ids, quants)]
        return True

    @property
    def _is_first(self) -> bool:
        return self.model.name != _QUANTS

    async def _quants(self) -> list[int]:
        if not self._is_first:
            return self.ids
        here = leaf("location_id", "=", self.step.options["location_id"])
        return await self.scope.reader.ids(_QUANTS, all_of(leaf("product_id", "=", self.ids[0]), here), 20)

    async def _require_no_stock(self) -> None:
        name = self.one_record().name
        product = (await fetch(self.scope, self.model, self.ids, ["is_storable", "type", "tracking"]))[
            self.ids[0]
        ]
        if not product.get("is_storable", product["type"] == "product") or product["tracking"] != "none":
            raise invalid(f"{name} is not stocked, or is tracked by lot or serial. Count it in Odoo itself.")
        if await self._quants():
            raise invalid(f"{name} has a {_QUANTS} at that location. Search for it, and count that.")
