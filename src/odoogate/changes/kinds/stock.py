"""Validating transfers and applying stock counts."""

from decimal import Decimal
from typing import Any

from odoogate.changes.change import harmless
from odoogate.changes.kinds.action import Action, unanswered
from odoogate.changes.records import fetch, lines_field, names
from odoogate.changes.request import Operation, amount
from odoogate.changes.values import CHANGE
from odoogate.errors import invalid
from odoogate.odoo.domains import leaf
from odoogate.odoo.reader import Record
from odoogate.query.cells import decimal
from odoogate.query.scope import Step
from odoogate.query.table import as_text

_MOVES = "stock.move"


class Transfer(Action):
    """The quantities that were previewed are entered, so that exactly those move."""

    async def read(self, operation: Operation) -> None:
        await super().read(operation)
        if not isinstance(self.one_record().ref, int):
            raise invalid("a transfer can be validated only once it exists. Give its id.")
        await super().guard()
        self.scope.call.raise_faults()
        moves = await self._moves()
        wanted = self.step.options.get("quantities")
        done = self._ready(moves) if wanted is None else await self._share_out(moves, wanted)
        if not any(done.values()):
            raise invalid(
                'nothing is reserved or entered for this transfer. Give kwargs {"quantities":{"product":1}}.'
            )
        if (
            any(done[move["id"]] < decimal(move["product_uom_qty"]) for move in moves)
            and "backorder" not in self.step.options
        ):
            raise invalid(
                f"only part of the transfer would move, so it is {unanswered(self.action.wizards[0])}"
            )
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
        return {
            str(await reading.value(product, key)): float(amount(key, quantity))
            for key, quantity in value.items()
        }

    async def details(self) -> list[str]:
        moves, model = await self._moves(), await self.scope.model(_MOVES)
        await self.scope.step(model, "product_uom_qty")
        products = await names(self.scope, "product.product", (move["product_id"] for move in moves))
        done = self.step.facts["done"]
        return [
            f"{products[move['product_id']]}: "
            f"{as_text(done[str(move['id'])])} of {as_text(float(move['product_uom_qty']))}"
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
            self.step.outcome.append(
                "Odoo's setting for this operation, or a full delivery, decided on the backorder"
            )
        return True

    async def _moves(self) -> list[Record]:
        ids = [move["id"] for move in self.one_record().lines if move["state"] not in ("done", "cancel")]
        fields = (
            "product_id",
            "product_uom_qty",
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
    async def guard(self) -> None:
        if self.step.options["counted"] < 0:
            raise invalid("counted cannot be negative.")
        location = self.one_record().record["location_id"]
        found = await fetch(
            self.scope, await self.scope.session.model("stock.location"), [location], ["usage"]
        )
        if found.get(location, {}).get("usage") not in ("internal", "transit"):
            raise invalid(
                f"{self.one_record().name} is not in one of the company's own locations, "
                "so it is not counted."
            )

    async def send(self) -> None:
        writer = self.writer.using(inventory_mode=True)
        self.step.outcome = ["the count may have been entered, but it was not applied"]
        await harmless(
            writer.write(self.model.name, self.ids, {"inventory_quantity": self.step.options["counted"]})
        )
        await writer.run(self.model.name, self.step.method, self.ids)

    async def confirm(self) -> bool:
        step = self.step
        now = await fetch(self.scope, self.model, self.ids, ["quantity", "inventory_quantity_set"])
        # Odoo clears away a quant that is counted down to nothing.
        quant = now.get(self.ids[0], {"quantity": 0, "inventory_quantity_set": False})
        if quant["inventory_quantity_set"] or abs(quant["quantity"] - step.options["counted"]) >= 0.005:
            return False
        step.records, step.after = self.ids, now
        step.outcome = [f"counted {self.model.name} {shown}" for shown in await self.told(self.ids)]
        return True
