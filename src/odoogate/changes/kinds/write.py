"""Changing the fields and lines of records."""

from odoogate.changes import books
from odoogate.changes.kinds.edit import Edit
from odoogate.changes.readback import Comparison
from odoogate.changes.records import Target
from odoogate.changes.request import Operation
from odoogate.changes.values import linked
from odoogate.changes.wording import Wording
from odoogate.errors import invalid
from odoogate.odoo.drafts import LINES
from odoogate.query.money import pricing
from odoogate.query.table import Money


class Write(Edit):
    async def read(self, operation: Operation) -> None:
        self.only(operation, "ids", "values", "expected_total")
        await self.read_values(operation, self.targets[0].record)
        if self._touches_lines and len(self.targets) > 1:
            raise invalid("lines belong to one record. Use a step for each.")

    async def guard(self) -> None:
        values = self.step.values
        for target in self.targets:
            if values.keys() & {"ref", "partner_id", "move_type"}:
                await books.refuse_duplicate(self, target.ref, {**target.record, **values})
            await self.guard_contacts(target.record)

    async def describe(self) -> list[str]:
        lines, words = [], Wording(self.scope)
        for target, shown in zip(self.targets, await self.shown_targets(), strict=True):
            lines += [shown, *await words.changes(self.model, self.step.values, target.record)]
        several = len(self.targets) > 1
        self.step.facts["changes"] = (
            await words.changes(self.model, self.step.values, None) if several else lines[1:]
        )
        undo = (
            "Lines cannot be put back by undo."
            if self._touches_lines
            else "It can be undone until it is changed again."
        )
        return [f"Change {self.noun}", *lines, " ".join([undo, *self.mail_notice()])]

    def foresee(self) -> tuple[str, list[Target]]:
        for target in self.targets:
            for name, value in self.step.values.items():
                own = self.model.fields[name]
                if own.type != "one2many":
                    target.record[name] = (
                        linked(value, target.record.get(name) or []) if own.to_many else value
                    )
            if self._moves_total:
                target.record = {
                    k: v for k, v in target.record.items() if k not in ("amount_total", "amount_residual")
                }
        return super().foresee()

    def amounts(self) -> list[Money | None]:
        return [None] if self._moves_total else super().amounts()

    def locks(self) -> list[str]:
        bills = (
            lock
            for target in self.targets
            for lock in books.bill_locks(self, {**target.record, **self.step.values})
        )
        return [*super().locks(), *bills]

    async def mark(self) -> None:
        self.step.before = {
            target.id: {name: target.record[name] for name in self.step.values} for target in self.targets
        }
        if (lines := LINES.get(self.model.name, "")) in self.step.values:
            document = await self.document({**self.targets[0].record, **self.values})
            self.step.facts["filled"] = {**self.values, lines: await document.completed_lines()}

    async def send(self) -> None:
        await self.writer.write(self.model.name, self.ids, self.step.facts.get("filled", self.values))

    async def confirm(self) -> bool:
        step, comparison = self.step, Comparison(self.scope)
        targets = await self.reload(self.ids)
        for target in targets:
            await comparison.record(self.model, self.values, step.before[target.id], target.record)
        if not (step.answered or comparison.recognised):
            return False
        step.records, step.made = self.ids, comparison.new_lines
        step.after = {target.id: {name: target.record[name] for name in step.values} for target in targets}
        step.outcome = [f"changed {self.model.name} {shown}" for shown in await self.told(self.ids)]
        step.outcome += comparison.differences or step.facts["changes"]
        for target in targets:
            await self.note_total(target)
        return True

    @property
    def _touches_lines(self) -> bool:
        return any(self.model.fields[name].type == "one2many" for name in self.step.values)

    @property
    def _moves_total(self) -> bool:
        fields = [self.model.fields[name] for name in self.step.values]
        priced = any(
            pricing(self.model, own) or own.name in ("currency_id", "pricelist_id", "quantity")
            for own in fields
        )
        return priced or self._touches_lines
