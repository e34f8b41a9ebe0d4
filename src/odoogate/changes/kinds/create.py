"""Creating a record, as a draft where it has a state."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from odoogate.changes import books
from odoogate.changes.kinds.edit import Edit
from odoogate.changes.readback import Comparison
from odoogate.changes.records import Target, fetch
from odoogate.changes.request import Operation
from odoogate.changes.wording import Wording
from odoogate.errors import invalid
from odoogate.odoo.backend import RefusedError
from odoogate.odoo.drafts import LINES, leave_period
from odoogate.query.money import pricing
from odoogate.query.table import Money

# Required, with no default, and still filled in by Odoo's own create.
_FILLED_IN = frozenset({"partner_invoice_id", "partner_shipping_id", "pricelist_id"})
_LEAVE = "hr.leave"


class Create(Edit):
    right = "create"

    async def read(self, operation: Operation) -> None:
        self.only(operation, "values", "expected_total")
        owner, listed = self.model.company_field, self.scope.exposure.rule(self.model.name).writable
        if owner and owner.derived and owner.name in listed:  # it has chosen the step's company all the same
            rest = {name: value for name, value in operation.values.items() if name != owner.name}
            operation = replace(operation, values=rest)
        await self.read_values(operation, None)
        await self._require_required(operation)
        kind = self.step.values.get("move_type", operation.values.get("move_type", "entry"))
        if "invoice_line_ids" in operation.values and kind == "entry":
            raise invalid(
                "invoice_line_ids needs move_type: in_invoice for a bill, out_invoice for an invoice."
            )
        if self.model.name in LINES and not self.scope.call.faults:
            await self._estimate()

    async def guard(self) -> None:
        await super().guard()
        await books.refuse_duplicate(self, self._ref, self._expected_record())
        await self.guard_contacts({})

    async def describe(self) -> list[str]:
        lines = await Wording(self.scope).changes(self.model, self.step.values, None)
        draft, facts = self._draft(), self.step.facts
        if "total" in facts and await self.scope.exposure.field(self.model, "amount_total"):
            untaxed, total = Decimal(facts["untaxed"]), Decimal(facts["total"])
            amounts = (self.money(draft, amount) for amount in (untaxed, total - untaxed, total))
            lines.append("Untaxed {}; tax {}; total {}".format(*amounts))
        if self.step.expected_total is not None:
            lines.append(f"Expected total: {self.money(draft, self.step.expected_total)}")
        what = f"draft {self.noun}" if self._starts_as_draft else self.noun
        deletable = await self.writer.may(self.model.name, "unlink", [])
        undo = (
            "It can be undone until it is changed." if deletable else "This Odoo user cannot delete it again."
        )
        return [f"Create {what}", *lines, " ".join([undo, *self.mail_notice()])]

    def foresee(self) -> tuple[str, list[Target]]:
        return self.model.name, [self._draft()]

    def amounts(self) -> list[Money | None]:
        if self.model.name in LINES:
            return [self.total(self._draft())]
        fields = self.model.fields
        priced = [value for name, value in self.step.values.items() if pricing(self.model, fields[name])]
        return [self.money(self._draft(), value) for value in priced] or [None] * self.has_total

    def locks(self) -> list[str]:
        # One create at a time per user and model, so that a lost reply's record can be told from others.
        return [
            f"new {self.model.name} {self.scope.identity.server.uid}",
            *books.bill_locks(self, self._expected_record()),
        ]

    async def mark(self) -> None:
        if self.model.name in LINES and "filled" not in self.step.facts:
            self.step.facts["filled"] = await (await self.document(self.values)).completed()
        elif self.model.name == _LEAVE:
            self.step.facts["filled"] = await leave_period(self.writer, self.model, self.values) | self.values
        await self.watch(self.model.name)

    async def send(self) -> None:
        state = {"state": "draft"} if self._starts_as_draft and not self.model.fields["state"].derived else {}
        values = {**self.step.facts.get("filled", self.values), **state}
        self.step.records = [await self.writer.create(self.model.name, values)]

    async def confirm(self) -> bool:
        step = self.step
        candidates = await fetch(self.scope, self.model, step.records or await self.appeared([]), step.values)
        compared = {id_: Comparison(self.scope) for id_ in candidates}
        for id_, comparison in compared.items():
            await comparison.record(self.model, self.values, {}, candidates[id_])
        recognised = step.records or [id_ for id_, comparison in compared.items() if comparison.recognised]
        if len(recognised) != 1:
            return False
        step.records, step.made = recognised, [(self.model.name, recognised[0])]
        if not candidates:
            step.outcome = [f"created {self.model.name} #{recognised[0]}, which this user cannot read"]
            return True
        (target,) = await self.reload(recognised)
        step.outcome = [
            f"created {self.model.name} {(await self.told(recognised))[0]}",
            *compared[target.id].differences,
        ]
        step.outcome += await self._resolved_names()
        await self.note_total(target)
        return True

    @property
    def _ref(self) -> str:
        return f"${len(self.job.gives) + 1}"

    @property
    def _starts_as_draft(self) -> bool:
        if self.model.name == _LEAVE:  # it is a request at once, also where Odoo has a draft state for it
            return False
        return "state" in self.model.fields and "draft" in self.model.fields["state"].choices

    def _expected_record(self) -> dict[str, Any]:
        facts, step = self.step.facts, self.step
        record = {"state": "draft"} if self._starts_as_draft else {}
        totals = (
            dict.fromkeys(("amount_total", "amount_residual"), facts["total"]) if "total" in facts else {}
        )
        currency = {"currency_id": facts["currency"]} if "currency" in facts else {}
        values = {name: value for name, value in step.values.items() if not self.model.fields[name].to_many}
        return {
            **record,
            **values,
            **totals,
            **currency,
            "company_id": step.company,
            "expected_total": step.expected_total,
        }

    def _draft(self) -> Target:
        lines = [command[2] for command in self.step.values.get(LINES.get(self.model.name, ""), ())]
        return Target(self._ref, f"the record of step {self._ref[1:]}", self._expected_record(), lines)

    async def _resolved_names(self) -> list[str]:
        """A plan that ran at once was never previewed, so say which products its lines came to."""
        lines = {
            name: value for name, value in self.values.items() if self.model.fields[name].type == "one2many"
        }
        named = any(
            self.model.fields[name].relation and "product_id" in command[2]
            for name in lines
            for command in lines[name]
        )
        return await Wording(self.scope).changes(self.model, lines, None) if named else []

    async def _require_required(self, operation: Operation) -> None:
        fields = await self.scope.usable(self.model, self.scope.exposure.rule(self.model.name).writable)
        absent = [
            f.name
            for f in fields
            if f.required and not f.depends and f.name not in {*operation.values, *_FILLED_IN}
        ]
        defaults = await self.writer.defaults(self.model.name, absent) if absent else {}
        if missing := [name for name in absent if not defaults.get(name)]:
            raise invalid(f"a new {self.model.name} needs {' and '.join(missing)}.")

    async def _estimate(self) -> None:
        step = self.step
        if _has_placeholder(step.values):
            return  # it rests on a record that does not exist yet
        try:
            filled, estimate = await (await self.document(step.values)).filled()
        except RefusedError:
            return  # the create itself will say what Odoo minds
        step.facts |= {
            "untaxed": str(estimate.untaxed),
            "total": str(estimate.total),
            "currency": estimate.currency_id,
        }
        step.facts["filled"] = filled


def _has_placeholder(value: Any) -> bool:
    if isinstance(value, dict):
        return "$" in value or any(map(_has_placeholder, value.values()))
    return isinstance(value, list) and any(map(_has_placeholder, value))
