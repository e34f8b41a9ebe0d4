"""Changing the fields and lines of records."""

from odoogate.changes import books, documents
from odoogate.changes.kinds.edit import Edit
from odoogate.changes.readback import Comparison
from odoogate.changes.records import Target, fetch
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
        await documents.refuse_half_changes(self)

    async def guard(self) -> None:
        await super().guard()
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
        changes = await words.changes(self.model, self.step.values, None) if several else lines[1:]
        self.step.facts["changes"] = [*changes, *documents.unconverted(self)]
        lines += documents.unconverted(self)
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
            if self.step.expected_total is not None:
                target.record["expected_total"] = self.step.expected_total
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
        elif more := await documents.recomputing(self):
            self.step.facts["filled"] = {**self.values, **more}

    async def send(self) -> None:
        await self.writer.write(self.model.name, self.ids, self.step.facts.get("filled", self.values))

    async def confirm(self) -> bool:
        self._follow_to_its_company()
        step, comparison = self.step, Comparison(self.scope)
        # Whoever hands a record over to a colleague may lose sight of it.
        seen = list(await fetch(self.scope, self.model, self.ids, [])) if step.answered else self.ids
        targets = await self.reload(seen)
        for target in targets:
            await comparison.record(self.model, self.values, step.before[target.id], target.record)
        if not (step.answered or comparison.recognised):
            return False
        step.records, step.made = self.ids, comparison.new_lines
        step.after = {target.id: {name: target.record[name] for name in step.values} for target in targets}
        unseen = [target for target in self.targets if target.id not in seen]
        step.after |= {target.id: {"id": None} for target in unseen}  # it stands until the record is back
        named = [
            *await self.told(seen),
            *(f"{each.name}, which this user can no longer read" for each in unseen),
        ]
        step.outcome = [f"changed {self.model.name} {shown}" for shown in named]
        step.outcome += comparison.differences or step.facts["changes"]
        for target in targets:
            await self.note_total(target)
        return True

    def _follow_to_its_company(self) -> None:
        owner, whole = self.model.company_field, self.job.scope
        for company in whole.identity.companies:
            if owner and company.id == self.values.get(owner.name):
                self.scope = whole.within(company)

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
