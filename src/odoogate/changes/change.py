"""What every kind of change does, from being read to being read back."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from odoogate.changes.plan import Desk, Step
from odoogate.changes.records import Target, load, summaries
from odoogate.changes.request import Operation
from odoogate.changes.values import Reading, substituted
from odoogate.errors import Code, GateError, invalid
from odoogate.odoo.backend import RefusedError
from odoogate.odoo.domains import EVERYTHING, Domain, all_of, leaf
from odoogate.odoo.reader import Sort
from odoogate.odoo.schema import Model
from odoogate.odoo.writer import Writer
from odoogate.query.cells import decimal
from odoogate.query.money import Pricing
from odoogate.query.scope import Scope
from odoogate.query.table import Money

T = TypeVar("T")
_TOTAL_FIELDS = ("amount_total", "total_amount_currency", "total_amount", "amount")
_NOUNS = {
    "account.move": "invoice or entry",
    "crm.lead": "lead",
    "hr.expense": "expense",
    "hr.leave": "time off",
    "mrp.production": "manufacturing order",
    "product.product": "product",
    "product.template": "product",
    "project.project": "project",
    "project.task": "task",
    "purchase.order": "purchase order",
    "res.partner": "contact",
    "sale.order": "sales order",
    "stock.picking": "transfer",
    "stock.quant": "stock",
}


@dataclass
class Job:
    """One pass over a plan's steps: to plan them, to rehearse them, or to run them."""

    scope: Scope
    desk: Desk
    again: bool
    steps: list[Step] = field(default_factory=list)
    planning: bool = False
    gives: list[tuple[str, list[Target]]] = field(default_factory=list)  # per step, before they have run
    known: dict[tuple[str, int | str], Target] = field(default_factory=dict)
    bills: dict[str, int | str] = field(default_factory=dict)  # which bill has each vendor reference
    ceiling: int | None = None  # a later plan may have made the records above it

    def earlier(self, number: int, model: str) -> list[Target]:
        if number > len(self.gives):
            raise invalid(f'"${number}" must be an earlier step of the same batch.')
        given, targets = self.gives[number - 1]
        if given != model or not targets:
            raise invalid(f'"${number}" is {f"a {given}" if targets else "no"} record, not a {model} one.')
        return targets

    def record_of(self, number: int) -> int:
        records = self.steps[number - 1].records
        if len(records) != 1:
            raise invalid(f"step {number} gave {len(records)} records where one is needed.")
        return records[0]


@dataclass
class Change:
    """A subclass fills in the parts that its kind has."""

    job: Job
    scope: Scope  # within the step's company
    model: Model
    step: Step
    targets: list[Target]
    warnings: list[str] = field(default_factory=list)

    right: ClassVar[str | None] = "write"  # what Odoo must let this user do to the records

    async def read(self, operation: Operation) -> None:
        """Check what was typed, and put it into the step."""

    async def guard(self) -> None:
        """The rules that rest on live data. They are run again at approval, and just before sending."""

    async def describe(self) -> list[str]:
        raise NotImplementedError

    def foresee(self) -> tuple[str, list[Target]]:
        """Leave the targets as this step will, and say what it gives to later ones."""
        return self.model.name, self.targets

    async def mark(self) -> None:
        """Note what is needed to recognise the effect, should the reply be lost."""

    async def send(self) -> None:
        raise NotImplementedError

    async def finish(self) -> None:
        """What follows the change itself, and does no harm if done twice."""

    async def confirm(self) -> bool:
        """Whether the effect is there. It writes the outcome, and changes nothing in Odoo."""
        raise NotImplementedError

    def why_not_done(self) -> str:
        return "Odoo took the request without an error, but the change is not there."

    def amounts(self) -> list[Money | None]:
        """What is at stake; None where that cannot be known beforehand."""
        return [self.total(target) for target in self.targets] if self.has_total else []

    def insists_on_person(self) -> str | None:
        return None

    def locks(self) -> list[str]:
        return [f"{self.model.name} {target.ref}" for target in self.targets if isinstance(target.ref, int)]

    @property
    def has_total(self) -> bool:
        return self.model.first(*_TOTAL_FIELDS) is not None

    @property
    def noun(self) -> str:
        """What a person calls the record."""
        kind = self.step.values.get("move_type") or (self.targets and self.targets[0].record.get("move_type"))
        if self.model.name == "account.move" and kind and len(self.targets) < 2:
            return self.model.fields["move_type"].choices[kind].lower()
        return _NOUNS.get(self.model.name, self.model.name)

    @property
    def writer(self) -> Writer:
        return Writer(self.scope.reader)

    @property
    def ids(self) -> list[int]:
        return [target.id for target in self.targets]

    @property
    def values(self) -> dict[str, Any]:
        return dict(substituted(self.step.values, self.job.record_of))

    def reading(self, **options: Any) -> Reading:
        return Reading(self.scope, self.job.earlier, **options)

    def only(self, operation: Operation, *parts: str) -> None:
        """Nothing that was typed is ignored."""
        for part in ("ids", "values", "kwargs", "expected_total"):
            if getattr(operation, part) not in (None, [], {}) and part not in parts:
                raise invalid(f"{operation.method} takes no {part}. It takes: {', '.join(parts)}.")
        if "ids" in parts and not operation.ids:
            raise invalid(f"{operation.method} needs ids: the records to act on.")

    def money(self, target: Target, amount: Any) -> Money:
        currencies = self.scope.identity.currencies
        currency = currencies.get(target.record.get("currency_id", 0)) or self.scope.companies[0].currency
        return Pricing(None).money(decimal(amount), currency)

    def total(self, target: Target) -> Money | None:
        name = next((name for name in _TOTAL_FIELDS if name in target.record), None)
        return self.money(target, target.record[name]) if name else None

    async def shown_targets(self) -> list[str]:
        existing = [target.ref for target in self.targets if isinstance(target.ref, int)]
        texts = await summaries(self.scope, self.model, existing, for_person=True)
        touched = {ref for step in self.job.steps if step.model == self.model.name for ref in step.ids}
        return [
            texts[target.ref] + ", as it is BEFORE the earlier steps" * (target.ref in touched)
            if isinstance(target.ref, int)
            else target.name
            for target in self.targets
        ]

    def label(self, target: Target) -> str:
        """For an outcome. A record that an earlier step gave is named in that step's line."""
        return f"{self.model.name} {target.name}" if target.id in self.step.ids else f"#{target.id}"

    async def told(
        self, ids: Sequence[int], model: Model | None = None, only: Sequence[str] = ()
    ) -> list[str]:
        return list(
            (await summaries(self.scope, model or self.model, ids, for_person=False, only=only)).values()
        )

    async def reload(self, ids: Sequence[int]) -> list[Target]:
        targets = await load(self.scope, self.model, ids, self.step.values)
        self.step.left = {target.id: target.digest for target in targets}
        return targets

    async def watch(self, model: str, among: Domain = EVERYTHING) -> None:
        newest = Sort((await self.scope.session.model(model)).fields["id"], descending=True)
        highest = await self.scope.reader.with_archived.ids(model, all_of(self._mine(), among), 1, [newest])
        self.step.watching, self.step.floor = model, highest[0] if highest else 0

    async def appeared(self, domain: Domain) -> list[int]:
        """What this user has made in the watched model since the step was sent."""
        below = leaf("id", "<=", self.job.ceiling) if self.job.ceiling is not None else []
        since = all_of(self._mine(), leaf("id", ">", self.step.floor), below, domain)
        return await self.scope.reader.with_archived.ids(self.step.watching, since, 20)

    def _mine(self) -> Domain:
        return leaf("create_uid", "=", self.scope.identity.server.uid)


async def harmless(call: Awaitable[T]) -> T:
    """For a call that only prepares: whatever became of it, the change itself was not made."""
    try:
        return await call
    except RefusedError:
        raise
    except GateError as error:
        raise RefusedError(error.code, error.message) from None


def not_done(message: str) -> RefusedError:
    return RefusedError(Code.ODOO_VALIDATION_ERROR, message)
