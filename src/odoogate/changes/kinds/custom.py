"""A method that the policy grants by name, and that odoogate knows nothing of."""

import json
from typing import Any

from odoogate.changes.change import Change, not_done
from odoogate.changes.kinds.wizards import wizard_in
from odoogate.changes.records import fetch
from odoogate.changes.request import Operation
from odoogate.changes.wording import Wording
from odoogate.errors import invalid, quoted
from odoogate.policy.secrets import why_secret
from odoogate.query.table import Room, Table
from odoogate.text import visible

# The wire's own arguments, and those by which Odoo's methods take fields to read or write.
_RESERVED = ("context", "ids", "domain", "fields", "vals", "vals_list", "values", "default")


class Custom(Change):
    right = None  # the method decides

    async def read(self, operation: Operation) -> None:
        self.only(operation, "ids", "kwargs")
        for name in operation.kwargs:
            if name in _RESERVED or name.startswith(("default_", "_")) or not name.isidentifier():
                raise invalid(f"{quoted(name)} cannot be passed to a method.")
        try:
            self.step.options = json.loads(json.dumps(operation.kwargs, allow_nan=False))
        except (TypeError, ValueError):
            raise invalid("kwargs must be plain JSON.") from None

    async def describe(self) -> list[str]:
        options = [f"{name}: {json.dumps(value)}" for name, value in self.step.options.items()]
        unknown = "odoogate does not know what it does. It may send e-mail, and may not be undoable."
        return [
            f"Run {self.step.method} on {self.model.name}",
            *await self.shown_targets(),
            *options,
            unknown,
        ]

    async def mark(self) -> None:
        self.step.before = {target.id: target.record for target in self.targets}

    async def send(self) -> None:
        if dialog := wizard_in(await self._call()):
            raise not_done(
                f"not done: Odoo opened the dialog {dialog}, which a person has to answer in Odoo itself."
            )

    async def confirm(self) -> bool:
        step, words = self.step, Wording(self.scope)
        if not step.answered:  # there is no telling what it would have left behind
            return False
        step.records, step.outcome = self.ids, []
        for id_, now in (
            await fetch(self.scope, self.model, self.ids, next(iter(step.before.values())))
        ).items():
            moved = [name for name, value in now.items() if value != step.before[id_][name]]
            shown = {
                own.name: now[own.name]
                for own in await self.scope.usable(self.model, moved)
                if not own.to_many
            }
            step.after[id_] = {name: now[name] for name in moved}
            changes = await words.changes(self.model, shown, step.before[id_])
            step.outcome += [f"{step.method}: {self.model.name} {(await self.told([id_]))[0]}", *changes]
        step.before = {}
        return True

    async def ask(self) -> Table:
        """Run a method that the policy says changes nothing, and give what it returns."""
        text = json.dumps(await self._exposed(await self._call()), ensure_ascii=False)
        room = Room(["result"])
        return Table(("result",), room.take([(visible(text),)]), room.notes)

    async def _call(self) -> Any:
        return await self.writer.run(self.model.name, self.step.method, self.ids, **self.step.options)

    async def _exposed(self, value: Any) -> Any:
        """Without the entries that are named like a secret, or like a field of this model that is hidden."""
        if isinstance(value, list):
            return [await self._exposed(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: await self._exposed(item)
            for key, item in value.items()
            if not why_secret(self.model.name, key, "char")
            and (key not in self.model.fields or await self.scope.exposure.field(self.model, key))
        }
