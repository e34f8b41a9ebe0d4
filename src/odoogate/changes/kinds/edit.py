"""What creating and writing share: both take values."""

from typing import Any

from odoogate.changes import books, contacts, stages
from odoogate.changes.change import Change
from odoogate.changes.kinds.catalogue import state_advice
from odoogate.changes.records import Target
from odoogate.changes.request import Operation
from odoogate.errors import invalid
from odoogate.odoo.drafts import LINES, Draft

_MAILS = "Someone who is assigned to it may get an e-mail."


class Edit(Change):
    async def read_values(self, operation: Operation, record: dict[str, Any] | None) -> None:
        if not operation.values:
            raise invalid(f'{operation.method} needs values, like {{"name":"x"}}.')
        if operation.expected_total is not None and not await self.scope.usable(self.model, ["amount_total"]):
            raise invalid(f"{self.model.name} has no exposed total, so expected_total does not apply.")
        reading = self.reading(state_advice=state_advice(self.scope.exposure.policy, self.model.name))
        kind = await reading.values(
            self.model, {k: v for k, v in operation.values.items() if k == "move_type"}, None
        )
        narrow = books.tax_use(self.model.name, {**(record or {}), **kind})
        reading = self.reading(state_advice=reading.state_advice, narrow=narrow)
        self.step.values = await reading.values(self.model, operation.values, record)

    async def guard(self) -> None:
        if self.job.planning and await stages.reaches_customer(self):
            self.step.facts["stage_message"] = True
            self.warnings.append("Its stage SENDS A MESSAGE to the customer.")

    def insists_on_person(self) -> str | None:
        if self.step.facts.get("stage_message"):
            return "a message reaches a customer"
        return "it also changes a contact" if self.step.facts.get("changes_contact") else None

    async def guard_contacts(self, record: dict[str, Any]) -> None:
        started = any(step.status == "done" for step in self.job.steps)
        values = self.values if started else self.step.values
        effects = await contacts.side_effects(self.scope, self.model, values, record)
        if effects and self.job.planning:
            self.warnings += effects
            self.step.facts["changes_contact"] = True

    async def document(self, values: dict[str, Any]) -> Draft:
        line = await self.scope.session.model(self.model.fields[LINES[self.model.name]].relation)
        return Draft(self.writer, self.model, line, {**values, "company_id": self.step.company})

    def mail_notice(self) -> list[str]:
        assigns = any(self.model.fields[name].relation == "res.users" for name in self.step.values)
        return [_MAILS] * assigns

    async def note_total(self, target: Target) -> None:
        expected, desk = self.step.expected_total, self.job.desk
        if expected is not None:
            await desk.store.expect(desk.server, self.model.name, target.id, expected)
        elif self.step.method == "write" and self.model.name in LINES:
            expected = await desk.store.expected(desk.server, self.model.name, target.id)
        if expected is not None and (total := self.total(target)) and total.amount != expected:
            self.step.outcome.append(f"MISMATCH: {await books.mismatch(self, target, expected)}")
