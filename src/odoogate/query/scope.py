"""One call's view of Odoo: who asks, in which companies, under which policy, and what to tell them."""

from collections.abc import Coroutine, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.odoo.glance import Glance
from odoogate.odoo.identity import Company, Identity
from odoogate.odoo.reader import Reader
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.session import Session
from odoogate.policy.exposure import Exposure
from odoogate.policy.rules import MODEL_NAME
from odoogate.query.calendar import Calendar

T = TypeVar("T")
_FIXABLE = (Code.NOT_EXPOSED, Code.INVALID_INPUT)  # the caller can mend these, so they are told together
_MOST_FAULTS = 12


class Step(NamedTuple):
    model: Model
    field: Field


Path: TypeAlias = tuple[Step, ...]


@dataclass
class Call:
    """What one call gathers on its way: for the reply, and for the audit row."""

    faults: list[GateError] = field(default_factory=list)
    remarks: set[str] = field(default_factory=set)
    model: str | None = None
    operation: str | None = None
    ids: list[int] = field(default_factory=list)
    count: int = 0
    plan: str = ""
    sent: bool = False  # a change has left for Odoo

    @property
    def notes(self) -> list[str]:
        """In an order that does not depend on which request came back first, and within their room."""
        notes: list[str] = []
        room = limits.NOTE_CHARS - 600  # the rest is for paging and cutting
        for remark in sorted(self.remarks):
            if (room := room - len(remark) - 3) < 0:
                return [*notes, f"{len(self.remarks) - len(notes)} more notes are left out"]
            notes.append(remark)
        return notes

    @property
    def has_enough_faults(self) -> bool:
        """More than a reply tells, so that further ones are not worth looking into."""
        return len(self.faults) > _MOST_FAULTS

    def raise_faults(self) -> None:
        if self.faults:
            code = min((fault.code for fault in self.faults), key=_FIXABLE.index)
            messages = sorted({fault.message for fault in self.faults})
            more = " There are more." * (len(messages) > _MOST_FAULTS)
            raise GateError(code, " ".join(messages[:_MOST_FAULTS]) + more)


@dataclass(frozen=True)
class Scope:
    session: Session
    exposure: Exposure
    identity: Identity
    companies: tuple[Company, ...]
    reader: Reader
    call: Call
    default_limit: int
    follows: bool  # whether paths may go through relations
    writes: bool  # whether the write tools are on

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.identity.zone, self.identity.week_start)

    @property
    def narrowed(self) -> bool:
        return "allowed_company_ids" in self.reader.context

    def within(self, company: Company) -> "Scope":
        return replace(self, companies=(company,), reader=self.reader.using(allowed_company_ids=[company.id]))

    def at_a_glance(self) -> "Scope":
        """For one pass over a plan's steps that sends none of them."""
        return replace(self, reader=replace(self.reader, backend=Glance(self.reader.backend)))

    def note(self, remark: str) -> None:
        self.call.remarks.add(remark)

    async def attempt(self, check: Coroutine[Any, Any, T]) -> T | None:
        """Run one check, and keep its fault so that the caller hears of all faults at once."""
        try:
            return await check
        except GateError as error:
            if error.code not in _FIXABLE:
                raise
            self.call.faults.append(error)
            return None

    async def settle(self, model: Model) -> None:
        """End the checks. No advice on a model is of use to someone who may not read it."""
        if self.call.faults:
            await self.session.require_readable(model.name)
            self.call.raise_faults()

    async def model(self, name: str) -> Model:
        decision = self.exposure.model(name)
        if decision:
            return await self.session.model(name)
        if exposed := self.exposure.models():
            advice = did_you_mean(near(name, exposed, 0.7)) or " odoo_server_info lists the exposed models."
        else:
            advice = " No model is exposed: whoever manages odoogate has to give this user a policy."
        if not MODEL_NAME.fullmatch(name):
            raise invalid(f"{quoted(name)} is not a technical model name, like sale.order.{advice}")
        raise GateError(Code.NOT_EXPOSED, f"{name} is not exposed: {decision.reason}.{advice}")

    async def related(self, step: Step) -> Model:
        if not self.exposure.model(step.field.relation):
            raise GateError(
                Code.NOT_EXPOSED,
                f"{step.field.name} leads to {step.field.relation}, which is not exposed. "
                f"Use {step.field.name} itself, with ids.",
            )
        return await self.session.model(step.field.relation)

    async def step(self, model: Model, name: str) -> Step:
        if name not in model.fields:  # it may have been added a moment ago
            model = await self.session.model(model.name, fresh=True)
        if name not in model.fields:
            hint = did_you_mean(await self._similar(model, name)) or " odoo_describe_model lists the fields."
            raise invalid(f"{model.name} has no field {quoted(name)} for this user.{hint}")
        if not (decision := await self.exposure.field(model, name)):
            raise GateError(
                Code.NOT_EXPOSED, f"{model.name}.{name} is not exposed: {decision.reason}. Leave it out."
            )
        return Step(model, model.fields[name])

    async def path(self, model: Model, text: str, hops: int = 0) -> Path:
        """A dotted path, checked hop by hop. `hops` have been taken to reach `model`."""
        *links, last = text.split(".")
        if links:
            self.allow_hops(text, hops + len(links))
        steps = []
        for name in links:
            steps.append(step := await self.step(model, name))
            if not step.field.relation:
                raise invalid(
                    f"{quoted(text)}: {model.name}.{name} is not a relation, so no path leads on from it."
                )
            model = await self.related(step)
        return (*steps, await self.step(model, last))

    def allow_hops(self, text: str, hops: int) -> None:
        if not self.follows:
            raise GateError(
                Code.NOT_EXPOSED,
                f"{quoted(text)} follows a relation, which the policy forbids. Search the related model "
                "first, then filter by its ids.",
            )
        if hops > limits.HOPS:
            raise GateError(
                Code.TOO_LARGE,
                f"{quoted(text)} goes over {limits.HOPS} hops. Start from a model that is nearer.",
            )

    async def shortest(self, path: Path) -> Path:
        """A stored copy on the record itself (`parent_state` for `move_id.state`) spares a hop."""
        (model, link), names = path[0], tuple(step.field.name for step in path)
        if len(path) == 2 and link.required and link.type == "many2one" and not path[1].field.translated:
            for copy in model.fields.values():
                if copy.related == names and copy.stored and await self.exposure.field(model, copy.name):
                    return (Step(model, copy),)
        return path

    async def usable(self, model: Model, names: Iterable[str]) -> list[Field]:
        return [model.fields[name] for name in names if await self.exposure.field(model, name)]

    async def _similar(self, model: Model, name: str) -> Sequence[str]:
        if self.call.has_enough_faults:
            return []
        fields = await self.exposure.usable(model)
        by_label = {field.label: field.name for field in fields}
        by_name = near(name, (field.name for field in fields))
        labelled = [
            by_label[label] for label in near(name.removesuffix("_id").replace("_", " "), by_label, 0.9)
        ]
        return list(dict.fromkeys(labelled + by_name))[:3]
