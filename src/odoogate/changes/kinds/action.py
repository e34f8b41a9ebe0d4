"""Runs an action from the catalogue: its method, the wizards that come back, and the state to expect."""

from dataclasses import replace
from typing import Any

from odoogate.changes import books
from odoogate.changes.change import Change, harmless, not_done
from odoogate.changes.kinds.catalogue import KnownAction, Wizard, known_action
from odoogate.changes.records import Target, fetch, names
from odoogate.changes.request import Operation
from odoogate.changes.values import SET, substituted
from odoogate.changes.wording import Wording
from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.odoo.domains import among
from odoogate.odoo.schema import Field
from odoogate.query.scope import Step

_MOST_WIZARDS = 4
_OLDER_NAMES = {"lost_reason_id": "lost_reason"}


class Action(Change):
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
                self.step.options[name] = await self.scope.attempt(self._option(name, value))
        required = [name for name, kind in action.options.items() if kind.endswith("!")]
        if missing := [name for name in required if operation.kwargs.get(name) in (None, "")]:
            raise invalid(f"{operation.method} needs {' and '.join(missing)} in kwargs.")

    async def guard(self) -> None:
        for target in self.targets:
            for name, allowed in self.action.requires.items():
                if target.record.get(name, allowed[0]) not in allowed:
                    await self._refuse_state(target, name, allowed)
            if self.action.expect and not self.action.requires and self._as_expected(target.record):
                raise invalid(f"{target.name} needs no {self.step.method}: it is so already.")
            if self.action.commits:
                await books.refuse_wrong_total(self, target)

    async def describe(self) -> list[str]:
        action, words = self.action, Wording(self.scope)
        options = [
            f"{name}: {await words.value(self._field(name), value)}"
            for name, value in self.step.options.items()
            if not isinstance(value, dict) or "$" in value
        ]
        consequences = " ".join([action.effect, action.undo, *["It may send e-mail."] * action.mail])
        return [
            f"{action.title} {self.noun}",
            *await self.shown_targets(),
            *options,
            *await self.details(),
            consequences,
        ]

    async def details(self) -> list[str]:
        return []

    def foresee(self) -> tuple[str, list[Target]]:
        for target in self.targets:
            target.record |= {name: values[0] for name, values in self.action.expect.items()}
        if self.action.invoices:
            number = len(self.job.gives) + 1
            draft = {"state": "draft", "company_id": self.step.company}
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
        reply = await writer.run(self.model.name, self.step.method, self.ids, **self._arguments())
        for _ in range(_MOST_WIZARDS):
            asked = wizard_in(reply)
            if asked is None or await self.confirm():  # some methods do their work, and then make an offer
                return
            reply = await self.answer(self._wizard(asked), reply.get("context") or {})

    async def confirm(self) -> bool:
        step = self.step
        now = await fetch(self.scope, self.model, self.ids, self._watched)
        step.outcome = [
            f"{step.method}: {self.model.name} {shown}"
            for shown in await self.told(self.ids, only=("state", "amount_total", "stage_id"))
        ]
        if self.action.invoices:
            return await self._confirm_invoices(now)
        step.records, step.after = self.ids, now
        return all(
            id_ in now and self._as_expected(now[id_]) and now[id_] != step.before[id_] for id_ in self.ids
        )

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
        return [*self.action.expect, *["invoice_ids"] * self.action.invoices]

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

    async def _option(self, name: str, value: Any) -> Any:
        options = self.action.options
        if name not in options:
            hint = did_you_mean(near(name, options))
            raise invalid(
                f"{self.step.method} has no kwarg {quoted(name)}.{hint} It takes: {', '.join(options)}."
            )
        return await self.read_option(name, value)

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


def wizard_in(reply: Any) -> str | None:
    """A dialog coming back means that the work is not done."""
    is_dialog = isinstance(reply, dict) and reply.get("target") == "new" and reply.get("res_model")
    return str(reply["res_model"]) if is_dialog else None


def unanswered(wizard: Wizard) -> str:
    choices = f'{{"{wizard.ask}":true}}' + (f' or {{"{wizard.ask}":false}}' if wizard.otherwise else "")
    return (
        f"not done: Odoo asks whether to {wizard.question}. Ask the user, "
        f"then repeat the call with kwargs {choices}."
    )
