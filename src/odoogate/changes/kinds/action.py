"""Runs an action from the catalogue: its method, the wizards that come back, and the state to expect."""

from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar

from odoogate.changes import books
from odoogate.changes.change import Change, harmless, not_done
from odoogate.changes.kinds.catalogue import KnownAction, Wizard, known_action
from odoogate.changes.kinds.wizards import at_path, follow_setting, unanswered, wizard_in
from odoogate.changes.records import Target, fetch, names
from odoogate.changes.request import Operation
from odoogate.changes.values import SET, substituted
from odoogate.changes.wording import Wording
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.odoo.domains import all_of, among, leaf
from odoogate.odoo.schema import Field
from odoogate.odoo.writer import Writer
from odoogate.query.scope import Step
from odoogate.text import visible

_MOST_WIZARDS = 4
_OLDER_NAMES = {"lost_reason_id": "lost_reason"}


class Action(Change):
    worded: ClassVar[tuple[str, ...]] = ()  # options that `details` puts into words

    @property
    def action(self) -> KnownAction:
        found = known_action(self.model.name, self.step.method)
        assert found, "kind_of chose this class"
        return found

    @property
    def options(self) -> dict[str, Any]:
        return dict(substituted(self.step.options, self.job.record_of))

    async def read(self, operation: Operation) -> None:
        action = self.action
        self.only(operation, "ids", *["kwargs"] * bool(action.options), *["expected_total"] * action.commits)
        if action.needs and action.needs not in self.model.fields:
            raise GateError(
                Code.MODEL_NOT_INSTALLED, f"{self.model.name} has no {operation.method} in this Odoo."
            )
        for name, value in operation.kwargs.items():
            if value is not None:
                await self.scope.attempt(self._take_option(name, value))
        self.scope.call.raise_faults()
        required = [name for name, kind in action.options.items() if kind.endswith("!")]
        if missing := [name for name in required if name not in self.step.options]:
            raise invalid(f"{operation.method} needs {' and '.join(missing)} in kwargs.")
        if action.opens:
            await self.require_right(action.opens.model)
        await self.settle_questions()

    async def settle_questions(self) -> None:
        for wizard in self.action.wizards:
            await follow_setting(self, wizard)

    async def require_right(self, model: str) -> None:
        """So that nobody approves what Odoo is sure to refuse."""
        if not await self.writer.may(model, "create", []):
            raise GateError(
                Code.PERMISSION_DENIED,
                f"{self.step.method} needs the right to create {model}, which this Odoo user lacks.",
            )

    async def guard(self) -> None:
        for target in self.targets:
            for name, allowed in self.action.requires.items():
                if target.record.get(name, allowed[0]) not in allowed:
                    await self._refuse_state(target, name, allowed)
            if await self._is_so_already(target):
                raise invalid(f"{target.name} needs no {self.step.method}: it is so already.")
            # What earlier steps leave to invoice is known only once they have run.
            if (
                self.action.invoices
                and not self.job.gives
                and target.record["invoice_status"] != "to invoice"
            ):
                raise invalid(f"{target.name} has nothing to invoice: it is invoiced, or not delivered yet.")
            if self.action.commits:
                await books.refuse_wrong_total(self, target)

    async def describe(self) -> list[str]:
        title = self.action.title
        totals = [await books.open_total(self, target) for target in self.targets if self.action.commits]
        return [
            title.format(self.noun) if "{}" in title else f"{title} {self.noun}",
            *await self.shown_targets(),
            *chain.from_iterable(totals),
            *await self._shown_options(),
            *await self.details(),
            self.consequences(),
        ]

    def consequences(self) -> str:
        action = self.action
        return " ".join([action.effect, action.undo, *["It may send e-mail."] * action.mail])

    async def details(self) -> list[str]:
        words, fields = Wording(self.scope), await self.scope.usable(self.model, self.action.shows)
        return [
            f"{own.label} on {target.name}: {await words.value(own, target.record[own.name])}"
            for target in self.targets
            for own in fields
            if target.record.get(own.name)
        ]

    def foresee(self) -> tuple[str, list[Target]]:
        for target in self.targets:
            target.record |= {name: values[0] for name, values in self.action.expect.items()}
        if self.action.invoices:
            number = len(self.job.gives) + 1
            order = self.targets[0].record
            draft = {name: value for name, value in order.items() if name in ("partner_id", "currency_id")}
            draft |= {"state": "draft", "move_type": self.action.invoices, "company_id": self.step.company}
            return "account.move", [Target(f"${number}", f"the invoice of step {number}", draft)]
        return super().foresee()

    async def mark(self) -> None:
        self.step.before = await fetch(self.scope, self.model, self.ids, self._watched)

    async def send(self) -> None:
        action, writer = self.action, self.writer.using(**self.action.context)
        if action.writes:
            await writer.write(self.model.name, self.ids, action.writes)
            return
        if action.opens:
            await self.answer(action.opens, {})
            return
        reply = await self.start(writer)
        for _ in range(_MOST_WIZARDS):
            asked = wizard_in(reply)
            if asked is None or await self.confirm():  # some methods do their work, and then make an offer
                return
            # An action that is stored in Odoo has its context as Python text, for a browser to evaluate.
            context = reply.get("context")
            reply = await self.answer(self._wizard(asked), context if isinstance(context, dict) else {})

    async def start(self, writer: Writer) -> Any:
        return await writer.run(self.model.name, self.step.method, self.ids, **self._arguments())

    async def confirm(self) -> bool:
        step = self.step
        now = await fetch(self.scope, self.model, self.ids, self._watched)
        step.outcome = [
            f"{step.method}: {self.model.name} {shown}"
            for shown in await self.told(self.ids, only=("state", "amount_total", "stage_id"))
        ]
        states = dict.fromkeys(record.get("state") for record in now.values())
        step.outcome += [remark for state, remark in self.action.remarks.items() if state in states]
        if self.action.invoices:
            return await self._confirm_invoices(now)
        step.records, step.after = self.ids, now
        done = all(
            id_ in now and self._as_expected(now[id_]) and now[id_] != step.before[id_] for id_ in self.ids
        )
        if done and self.action.family:
            step.outcome += [f"still open: {shown}" for shown in await self.told(await self._open_family())]
        return done

    async def answer(
        self, wizard: Wizard, context: dict[str, Any], values: dict[str, Any] | None = None
    ) -> Any:
        """Without the context that came with it, a wizard returns true and does nothing."""
        active = {"active_model": self.model.name, "active_ids": self.ids, "active_id": self.ids[0]}
        writer = self.writer.using(
            **{**active, **context, **self.action.context, **self.scope.reader.context}
        )
        given = {"$ids": [[SET, 0, self.ids]], **{f"${name}": value for name, value in self.options.items()}}
        filled = {name: given.get(value, value) for name, value in wizard.values.items()}
        opened = await harmless(writer.create(wizard.model, {**filled, **(values or {})}))
        button = wizard.press if self.options.get(wizard.ask or "", True) else wizard.otherwise
        return await writer.run(wizard.model, str(button), [opened])

    def one_record(self) -> Target:
        if len(self.targets) != 1:
            raise invalid(f"{self.step.method} takes one record at a time. Use a batch for several.")
        return self.targets[0]

    @property
    def _watched(self) -> list[str]:
        action = self.action
        link = [action.already.partition(".")[0]] if action.already else []
        return [*action.expect, *["invoice_ids"] * bool(action.invoices), *link]

    async def _is_so_already(self, target: Target) -> bool:
        action = self.action
        if not action.expect or action.requires or not self._as_expected(target.record):
            return False
        return not action.already or bool(await at_path(self, target, action.already))

    async def _open_family(self) -> list[int]:
        link = self.model.first(*self.action.family)
        shared = [id_ for target in self.targets if link and (id_ := target.record.get(link.name))]
        if not link or not shared:
            return []
        domain = all_of(among(link.name, shared), leaf("state", "not in", ["done", "cancel"]))
        return await self.scope.reader.ids(self.model.name, domain, 20)

    async def _shown_options(self) -> list[str]:
        words, lines = Wording(self.scope), []
        asking = {wizard.ask: wizard for wizard in self.action.wizards}
        for name, value in self.step.options.items():
            if name in asking:
                lines.append(asking[name].yes if value else asking[name].no)
            elif name not in self.worded:
                label = name.removesuffix("_id").replace("_", " ").capitalize()
                lines.append(f"{label}: {await words.value(self._field(name), value)}")
        return [line for line in lines if line]

    def _as_expected(self, record: dict[str, Any]) -> bool:
        return all(record.get(name) in values for name, values in self.action.expect.items())

    def _arguments(self) -> dict[str, Any]:
        """The options that are fields of the record go to the method; the others answer its wizards."""
        fields = {name: self.model.first(name, _OLDER_NAMES.get(name, name)) for name in self.options}
        return {own.name: self.options[name] for name, own in fields.items() if own}

    def _wizard(self, model: str) -> Wizard:
        wizard = next((each for each in self.action.wizards if each.model == model), None)
        if wizard is None:
            raise not_done(f"Odoo opened the dialog {model}, which a person has to answer in Odoo itself.")
        choice = self.options.get(wizard.ask) if wizard.ask else True
        if choice is None or not (choice or wizard.otherwise):
            raise not_done(unanswered(wizard))
        return wizard

    async def _confirm_invoices(self, now: dict[int, dict[str, Any]]) -> bool:
        step, invoices = self.step, await self.scope.session.model("account.move")
        old = {id_ for record in step.before.values() for id_ in record["invoice_ids"]}
        step.watching = invoices.name
        step.records = await self.appeared(
            among("id", [i for r in now.values() for i in r["invoice_ids"] if i not in old])
        )
        step.made = [(invoices.name, id_) for id_ in step.records]
        step.outcome = [
            f"created account.move {shown}" for shown in await self.told(step.records, invoices)
        ] or step.outcome
        return bool(step.records)

    async def _take_option(self, name: str, value: Any) -> None:
        options = self.action.options
        if name not in options:
            hint = did_you_mean(near(name, options))
            raise invalid(
                f"{self.step.method} has no kwarg {quoted(name)}.{hint} It takes: {', '.join(options)}."
            )
        # Blank text is no answer. As a number it would be read as 0, and as a date it would undo the default.
        if not isinstance(value, str) or visible(value).strip():
            read = await self.read_option(name, value)
            if read is not False or options[name] == "boolean":
                self.step.options[name] = read

    async def read_option(self, name: str, value: Any) -> Any:
        return await self.reading().value(Step(self.model, self._field(name)), value)

    def _field(self, name: str) -> Field:
        """An option is read and shown as a field of its type would be."""
        kind = self.action.options[name].rstrip("!")
        relation = kind if "." in kind else ""
        blank = replace(self.model.fields["id"], name=name, label=name, decimals=None)
        return replace(blank, type="many2one" if relation else kind, relation=relation)

    async def _refuse_state(self, target: Target, name: str, allowed: list[Any]) -> None:
        shown = await self.scope.exposure.field(self.model, name)
        present = f", and it is {target.record[name]}" if shown else ""
        keys = " or ".join(key for key in allowed if key in self.model.fields[name].choices)
        raise invalid(f"{self.step.method} needs the {name} of {target.name} to be {keys}{present}.")

    async def named(self, model: str, ids: list[int]) -> str:
        return ", ".join((await names(self.scope, model, ids)).values())
