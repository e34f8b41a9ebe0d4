"""Time off and expenses. Their actions have Odoo 19's names and meaning on every version."""

from contextlib import suppress
from typing import Any

from odoogate.changes.change import harmless
from odoogate.changes.kinds.action import Action
from odoogate.changes.kinds.catalogue import KnownAction, Wizard
from odoogate.changes.records import fetch
from odoogate.changes.values import SET
from odoogate.errors import invalid
from odoogate.odoo.backend import MissingMethodError
from odoogate.odoo.writer import Writer

_REPORTS, _REPORT, _HELD = "hr.expense.sheet", "sheet_id", "expense_line_ids"


class LeaveApproval(Action):
    async def start(self, writer: Writer) -> Any:
        # Up to Odoo 18 the second approval has a method of its own, which would also skip a first one.
        if all(target.record["state"] == "validate1" for target in self.targets):
            with suppress(MissingMethodError):
                return await writer.run(self.model.name, "action_validate", self.ids)
        return await super().start(writer)


class Expense(Action):
    """Up to Odoo 18 it is an expense's report that is submitted, approved or refused, and only as a whole."""

    @property
    def action(self) -> KnownAction:
        action = super().action
        if not self._in_reports:
            return action
        # Up to Odoo 16, "reported" means submitted. Since then it means in a report that is still a draft.
        older = (
            {"draft": ["draft", "reported"]}
            if "submitted" in self.model.fields["state"].choices
            else {"submitted": ["reported"]}
        ) | {"paid": ["done"]}
        changes: dict[str, Any] = {
            part: {"state": [name for state in states["state"] for name in older.get(state, [state])]}
            for part, states in (("requires", action.requires), ("expect", action.expect))
        }
        changes["wizards"] = [_for_report(wizard) for wizard in action.wizards]
        return action.model_copy(update=changes)

    async def guard(self) -> None:
        await super().guard()
        if not self._in_reports:
            return
        for name in (_REPORT, "employee_id", "payment_mode"):
            if len({str(target.record[name]) for target in self.targets if name in target.record}) > 1:
                raise invalid(f"these expenses differ in {name}. Use a step for each expense report.")
        if not self._report:
            self._require_reportable()
            return
        reports = await self.scope.session.model(_REPORTS)
        held = (
            (await fetch(self.scope, reports, [self._report], [_HELD])).get(self._report, {}).get(_HELD, [])
        )
        if others := sorted(set(held) - {target.ref for target in self.targets}):
            raise invalid(
                f"this Odoo handles an expense report as a whole, and this one also holds "
                f"{await self.named(self.model.name, others)}. If those are meant too, add them to ids."
            )

    async def start(self, writer: Writer) -> Any:
        if not self._in_reports:
            return await super().start(writer)
        if self.step.method == "action_submit":
            return await writer.run(
                _REPORTS, "action_submit_sheet", [self._report or await self._new_report()]
            )
        if "approval_state" in (await harmless(self.scope.session.model(_REPORTS))).fields:
            return await writer.run(_REPORTS, f"{self.step.method}_expense_sheets", [self._report])
        if self.step.method == "action_approve":
            return await writer.run(_REPORTS, "approve_expense_sheets", [self._report])
        return await writer.run(_REPORTS, "refuse_sheet", [self._report], reason=self.options["reason"])

    async def answer(
        self, wizard: Wizard, context: dict[str, Any], values: dict[str, Any] | None = None
    ) -> Any:
        active = {"active_model": _REPORTS, "active_ids": [self._report], "active_id": self._report}
        return await super().answer(wizard, context | active if self._in_reports else context, values)

    @property
    def _in_reports(self) -> bool:
        return _REPORT in self.model.fields

    @property
    def _report(self) -> int:
        return int(self.targets[0].record.get(_REPORT, 0))

    def _require_reportable(self) -> None:
        """As Odoo's own button, which up to Odoo 16 only opens a form."""
        for target in self.targets:
            total = self.total(target)
            if not target.record.get("product_id") or (total and not total.amount):
                raise invalid(f"{target.name} cannot be submitted without product_id and an amount.")

    async def _new_report(self) -> int:
        first = self.targets[0].record
        values = {name: first[name] for name in ("name", "employee_id", "company_id")}
        self.step.outcome = ["its expense report may have been made, but it was not submitted"]
        return await harmless(self.writer.create(_REPORTS, {**values, _HELD: [[SET, 0, self.ids]]}))


def _for_report(wizard: Wizard) -> Wizard:
    values = {name: value for name, value in wizard.values.items() if value != "$ids"}
    return wizard.model_copy(update={"values": values})
