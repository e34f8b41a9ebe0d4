"""Creating, writing and deleting records."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from odoogate.changes import books, contacts
from odoogate.changes.change import Change
from odoogate.changes.kinds.catalogue import state_advice
from odoogate.changes.readback import Comparison
from odoogate.changes.records import Target, fetch
from odoogate.changes.request import Operation
from odoogate.changes.values import linked
from odoogate.changes.wording import Wording
from odoogate.errors import invalid
from odoogate.odoo.backend import RefusedError
from odoogate.odoo.drafts import LINES, Draft
from odoogate.query.money import pricing
from odoogate.query.table import Money

# Required, with no default, and still filled in by Odoo's own create.
_FILLED_IN = frozenset({"partner_invoice_id", "partner_shipping_id", "pricelist_id"})
_MAILS = "Someone who is assigned to it may get an e-mail."


class _Edit(Change):
    async def _read_values(self, operation: Operation, record: dict[str, Any] | None) -> None:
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

    def insists_on_person(self) -> str | None:
        return "it also changes a contact" if self.step.facts.get("changes_contact") else None

    async def _guard_contacts(self, record: dict[str, Any]) -> None:
        started = any(step.status == "done" for step in self.job.steps)
        values = self.values if started else self.step.values
        effects = await contacts.side_effects(self.scope, self.model, values, record)
        if effects and self.job.planning:
            self.warnings += effects
            self.step.facts["changes_contact"] = True

    async def _document(self, values: dict[str, Any]) -> Draft:
        line = await self.scope.session.model(self.model.fields[LINES[self.model.name]].relation)
        return Draft(self.writer, self.model, line, {**values, "company_id": self.step.company})

    def _mail_notice(self) -> list[str]:
        assigns = any(self.model.fields[name].relation == "res.users" for name in self.step.values)
        return [_MAILS] * assigns + ["A stage can have an e-mail that goes to the customer."] * (
            "stage_id" in self.step.values
        )

    async def _note_total(self, target: Target) -> None:
        expected, desk = self.step.expected_total, self.job.desk
        if expected is not None:
            await desk.store.expect(desk.server, self.model.name, target.id, expected)
        elif self.step.method == "write" and self.model.name in LINES:
            expected = await desk.store.expected(desk.server, self.model.name, target.id)
        if expected is not None and (total := self.total(target)) and total.amount != expected:
            self.step.outcome.append(f"MISMATCH: {await books.mismatch(self, target, expected)}")


class Create(_Edit):
    right = "create"

    async def read(self, operation: Operation) -> None:
        self.only(operation, "values", "expected_total")
        owner, listed = self.model.company_field, self.scope.exposure.rule(self.model.name).writable
        if owner and owner.derived and owner.name in listed:  # it has chosen the step's company all the same
            rest = {name: value for name, value in operation.values.items() if name != owner.name}
            operation = replace(operation, values=rest)
        await self._read_values(operation, None)
        await self._require_required(operation)
        if "invoice_line_ids" in operation.values and operation.values.get("move_type", "entry") == "entry":
            raise invalid(
                "invoice_line_ids needs move_type: in_invoice for a bill, out_invoice for an invoice."
            )
        if self.model.name in LINES and not self.scope.call.faults:
            await self._estimate()

    async def guard(self) -> None:
        await books.refuse_duplicate(self, self._ref, self._expected_record())
        await self._guard_contacts({})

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
        return [
            f"Create {what}",
            *lines,
            " ".join(["It can be undone until it is changed.", *self._mail_notice()]),
        ]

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
            self.step.facts["filled"] = await (await self._document(self.values)).completed()
        await self.watch(self.model.name)

    async def send(self) -> None:
        state = {"state": "draft"} if self._starts_as_draft and not self.model.fields["state"].derived else {}
        self.step.records = [
            await self.writer.create(self.model.name, {**self.step.facts.get("filled", self.values), **state})
        ]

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
        await self._note_total(target)
        return True

    @property
    def _ref(self) -> str:
        return f"${len(self.job.gives) + 1}"

    @property
    def _starts_as_draft(self) -> bool:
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
            filled, estimate = await (await self._document(step.values)).filled()
        except RefusedError:
            return  # the create itself will say what Odoo minds
        step.facts |= {
            "untaxed": str(estimate.untaxed),
            "total": str(estimate.total),
            "currency": estimate.currency_id,
        }
        step.facts["filled"] = filled


class Write(_Edit):
    async def read(self, operation: Operation) -> None:
        self.only(operation, "ids", "values", "expected_total")
        await self._read_values(operation, self.targets[0].record)
        if self._touches_lines and len(self.targets) > 1:
            raise invalid("lines belong to one record. Use a step for each.")

    async def guard(self) -> None:
        values = self.step.values
        for target in self.targets:
            if values.keys() & {"ref", "partner_id", "move_type"}:
                await books.refuse_duplicate(self, target.ref, {**target.record, **values})
            await self._guard_contacts(target.record)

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
        return [f"Change {self.noun}", *lines, " ".join([undo, *self._mail_notice()])]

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
            document = await self._document({**self.targets[0].record, **self.values})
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
            await self._note_total(target)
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


class Unlink(Change):
    right = "unlink"

    async def read(self, operation: Operation) -> None:
        self.only(operation, "ids")

    async def describe(self) -> list[str]:
        return [f"Delete {self.noun}", *await self.shown_targets(), "It cannot be undone."]

    def foresee(self) -> tuple[str, list[Target]]:
        for target in self.targets:
            target.record = {"deleted": True}
        return self.model.name, []

    async def send(self) -> None:
        await self.writer.run(self.model.name, "unlink", self.ids)

    async def confirm(self) -> bool:
        if await fetch(self.scope, self.model, self.ids, []):
            return False
        self.step.outcome = [f"deleted {self.model.name} {', '.join(f'#{id_}' for id_ in self.ids)}"]
        return True


def _has_placeholder(value: Any) -> bool:
    if isinstance(value, dict):
        return "$" in value or any(map(_has_placeholder, value.values()))
    return isinstance(value, list) and any(map(_has_placeholder, value))
