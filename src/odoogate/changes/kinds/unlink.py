"""Deleting records."""

from odoogate.changes.change import Change
from odoogate.changes.records import Target, fetch
from odoogate.changes.request import Operation


class Unlink(Change):
    right = "unlink"

    async def read(self, operation: Operation) -> None:
        self.only(operation, "ids")

    async def describe(self) -> list[str]:
        more = ["Odoo may delete its draft and cancelled quotations too."] * (
            self.model.name == "res.partner"
        )
        return [f"Delete {self.noun}", *await self.shown_targets(), *more, "It cannot be undone."]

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
