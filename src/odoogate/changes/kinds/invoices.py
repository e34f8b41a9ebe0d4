"""Posting invoices and bills, and paying them."""

from decimal import Decimal
from typing import Any

from odoogate.changes import books
from odoogate.changes.kinds.action import Action
from odoogate.changes.kinds.catalogue import Wizard
from odoogate.changes.records import Target, fetch
from odoogate.changes.request import Operation
from odoogate.errors import invalid
from odoogate.odoo.domains import all_of, leaf
from odoogate.odoo.reader import Sort
from odoogate.query.cells import decimal
from odoogate.query.scope import Step
from odoogate.query.table import Money

_PAYMENTS = "account.payment"
_LIQUID = leaf("type", "in", ["bank", "cash"])
_REGISTER = Wizard(
    model="account.payment.register",
    press="action_create_payments",
    # Ungrouped, an invoice with instalments is paid in full whatever the amount; and nothing is written off.
    values={"group_payment": True, "payment_difference_handling": "open"},
)


class Post(Action):
    async def guard(self) -> None:
        await super().guard()
        for target in self.targets:
            if target.record.get("move_type", "entry") != "entry":
                self._require_postable(target)
            await books.refuse_duplicate(self, target.ref, target.record)

    def _require_postable(self, target: Target) -> None:
        """What Odoo is sure to refuse is refused before a batch has made its draft."""
        kind, total = target.record["move_type"], self.total(target)
        needed = [] if "receipt" in kind else ["partner_id", *["invoice_date"] * kind.startswith("in_")]
        missing = [name for name in needed if not target.record.get(name)]
        missing += ["invoice_line_ids"] * bool(total and not total.amount and not target.lines)
        if missing:
            raise invalid(f"{target.name} cannot be posted without {' and '.join(missing)}. Set it first.")
        if total and total.amount < 0:
            raise invalid(
                f"{target.name} cannot be posted with a total below 0. "
                "A credit note has move_type in_refund or out_refund, and positive amounts."
            )

    def locks(self) -> list[str]:
        return [
            *super().locks(),
            *(lock for target in self.targets for lock in books.bill_locks(self, target.record)),
        ]


class Payment(Action):
    """Odoo's wizard pays whatever it is told, on a paid bill too."""

    worded = ("amount",)

    async def read(self, operation: Operation) -> None:
        await super().read(operation)
        await self.require_right(_REGISTER.model)
        target, options = self.one_record(), self.step.options
        options.setdefault("payment_date", self.scope.calendar.today().isoformat())
        if "journal_id" not in options:
            options["journal_id"] = await self._bank()
        elif not await self._is_liquid(options["journal_id"]):
            raise invalid("journal_id must be a bank or cash journal.")
        # Of a record that exists, the person approves a figure, not "whatever is open by then".
        if "amount" not in options and isinstance(target.ref, int) and (left := await self._open(target)):
            options["amount"], self.step.facts["whole"] = float(left), True

    async def read_option(self, name: str, value: Any) -> Any:
        return await self.reading(narrow={"account.journal": _LIQUID}).value(
            Step(self.model, self._field(name)), value
        )

    async def guard(self) -> None:
        await super().guard()
        target = self.one_record()
        left, amount = await self._open(target), self._amount(target)
        if left is not None and left <= 0:
            raise invalid(f"{target.name} has nothing left to pay.")
        if amount is not None and (amount <= 0 or self.money(target, amount).amount != amount):
            raise invalid("amount must be above 0, and in the decimals of the invoice's currency.")
        if left is not None and amount is not None and amount > left:
            shown = await self.scope.exposure.field(self.model, "amount_residual")
            still = f"the {self.money(target, left)} that is" if shown else "what is"
            raise invalid(f"{self.money(target, amount)} is more than {still} open on {target.name}.")

    async def details(self) -> list[str]:
        (paid,) = self.amounts()
        shown = "amount" in self.step.options and "whole" not in self.step.facts
        if paid is None or not (shown or await self.scope.exposure.field(self.model, "amount_residual")):
            return ["Pays all that is open."]
        return [f"Pays {paid}"]

    def foresee(self) -> tuple[str, list[Target]]:
        target, number = self.one_record(), len(self.job.gives) + 1
        if "amount_residual" in target.record:
            target.record["amount_residual"] = decimal(target.record["amount_residual"]) - (
                self._amount(target) or 0
            )
        return _PAYMENTS, [
            Target(f"${number}", f"the payment of step {number}", {"company_id": self.step.company})
        ]

    def amounts(self) -> list[Money | None]:
        amount = self._amount(target := self.one_record())
        return [None if amount is None else self.money(target, amount)]

    def locks(self) -> list[str]:
        return [*super().locks(), f"new {_PAYMENTS} {self.scope.identity.server.uid}"]

    async def mark(self) -> None:
        await self.watch(_PAYMENTS)
        self.step.facts["paid"] = float(self._amount(self.one_record()) or 0)

    async def send(self) -> None:
        values = {
            **self.options,
            "amount": self.step.facts["paid"],
            "currency_id": self.one_record().record["currency_id"],
        }
        await self.answer(_REGISTER, {}, values)

    async def confirm(self) -> bool:
        step, payments = self.step, await self.scope.session.model(_PAYMENTS)
        links = ("reconciled_bill_ids", "reconciled_invoice_ids", "invoice_ids")
        found = await fetch(self.scope, payments, await self.appeared([]), ["amount", *links])
        step.records = [
            id_ for id_, paid in found.items() if any(self.ids[0] in paid.get(link, ()) for link in links)
        ]
        step.made = [(_PAYMENTS, id_) for id_ in step.records]
        paid = sum(decimal(found[id_]["amount"]) for id_ in step.records)
        step.outcome = [
            f"paid {self.money(self.one_record(), paid)} with {_PAYMENTS} "
            f"{await self.named(_PAYMENTS, step.records)}",
            *await self._still_open(),
            *[f"Odoo stored the amount as {paid}, not {step.facts['paid']}"]
            * (paid != decimal(step.facts["paid"])),
        ][not step.records :]
        return bool(step.records)

    async def _still_open(self) -> list[str]:
        target = self.one_record()
        now = (await fetch(self.scope, self.model, self.ids, ["amount_residual"])).get(target.id)
        if not now or not await self.scope.exposure.field(self.model, "amount_residual"):
            return [f"on {self.label(target)}"]
        return [f"{self.money(target, now['amount_residual'])} is open on {self.label(target)}"]

    def _amount(self, target: Target) -> Decimal | None:
        amount = self.step.options.get("amount", target.record.get("amount_residual"))
        return None if amount is None else decimal(amount)

    async def _open(self, target: Target) -> Decimal | None:
        """Since Odoo 18 a payment can wait for its bank statement, leaving the invoice's figure as it is."""
        record = target.record
        if record.get("payment_state") in ("paid", "in_payment", "reversed"):
            return Decimal(0)
        if "amount_residual" not in record:
            return None
        left = decimal(record["amount_residual"])
        if isinstance(target.ref, int) and "matched_payment_ids" in self.model.fields:
            ids = (await fetch(self.scope, self.model, [target.ref], ["matched_payment_ids"]))[target.ref][
                "matched_payment_ids"
            ]
            payments = await fetch(
                self.scope, await self.scope.session.model(_PAYMENTS), ids, ["amount", "move_id", "state"]
            )
            waiting = (
                p for p in payments.values() if not p["move_id"] and p["state"] in ("in_process", "paid")
            )
            left -= sum(decimal(payment["amount"]) for payment in waiting)
        return left

    async def _is_liquid(self, journal: Any) -> bool:
        domain = all_of(leaf("id", "=", journal), _LIQUID)
        return isinstance(journal, int) and bool(await self.scope.reader.count("account.journal", domain))

    async def _bank(self) -> int:
        journals = await self.scope.session.model("account.journal")
        domain = all_of(
            leaf("type", "=", "bank"), leaf("company_id", "in", list(self.scope.companies[0].lineage))
        )
        found = await self.scope.reader.ids(journals.name, domain, 1, [Sort(journals.fields["sequence"])])
        if not found:
            raise invalid("this company has no bank journal. Give journal_id in kwargs.")
        return found[0]
