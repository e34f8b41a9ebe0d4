"""Notes, messages and activities."""

from odoogate.changes.kinds.action import Action
from odoogate.changes.records import fetch
from odoogate.changes.request import Operation
from odoogate.changes.scalars import as_html
from odoogate.errors import invalid
from odoogate.odoo.domains import Domain, all_of, leaf
from odoogate.query.table import Money
from odoogate.text import from_html

_MESSAGES, _ACTIVITIES = "mail.message", "mail.activity"


class _OnChatter(Action):
    right = None  # each model has its own rule for who may post

    async def guard(self) -> None:
        self.one_record()

    def amounts(self) -> list[Money | None]:
        return []

    def _about(self, model_field: str) -> Domain:
        return all_of(leaf(model_field, "=", self.model.name), leaf("res_id", "=", self.ids[0]))

    async def _find(self, model_field: str, field: str, text: str) -> bool:
        """The new message or activity that holds the text."""
        step, model = self.step, await self.scope.session.model(self.step.watching)
        found = await fetch(self.scope, model, await self.appeared(self._about(model_field)), [field])
        read = from_html if model.fields[field].type == "html" else str
        ids = [id_ for id_, record in found.items() if read(record[field] or "").split() == text.split()]
        step.records, step.made = self.ids, [(model.name, id_) for id_ in ids[:1]]
        return bool(ids)


class Note(_OnChatter):
    worded = ("to_customer",)

    async def read(self, operation: Operation) -> None:
        await super().read(operation)
        target = self.one_record()
        if self.step.options.get("to_customer"):
            customer = target.ref if self.model.name == "res.partner" else target.record.get("partner_id")
            if not isinstance(customer, int) or not customer:
                raise invalid(f"{target.name} has no customer to write to yet.")
            if not await self.scope.reader.with_archived.count(
                "res.partner", all_of(leaf("id", "=", customer), leaf("email", "like", "@"))
            ):
                raise invalid(
                    f"the customer of {target.name} has no e-mail address, so nothing would arrive."
                )
            self.step.facts["customer"] = customer

    async def details(self) -> list[str]:
        if "customer" not in self.step.facts:
            return []
        return [
            f"It is E-MAILED to {await self.named('res.partner', [self.step.facts['customer']])} and "
            "all followers."
        ]

    def consequences(self) -> str:
        return "It cannot be called back." if "customer" in self.step.facts else super().consequences()

    def insists_on_person(self) -> str | None:
        return "a message reaches a customer" if "customer" in self.step.facts else None

    async def mark(self) -> None:
        await self.watch(_MESSAGES, self._about("model"))

    async def send(self) -> None:
        customer = self.step.facts.get("customer")
        audience = (
            {"subtype_xmlid": "mail.mt_comment", "partner_ids": [customer]}
            if customer
            else {"subtype_xmlid": "mail.mt_note"}
        )
        await self.writer.post(self.model.name, self.ids[0], as_html(self.step.options["body"]), **audience)

    async def confirm(self) -> bool:
        if not await self._find("model", "body", self.step.options["body"]):
            return False
        what = "sent a message" if "customer" in self.step.facts else "posted an internal note"
        self.step.outcome = [f"{what} on {self.label(self.targets[0])}"]
        return True


class ScheduleActivity(_OnChatter):
    async def read(self, operation: Operation) -> None:
        await super().read(operation)
        options = self.step.options
        options["date_deadline"] = options.get("date_deadline") or self.scope.calendar.today().isoformat()
        options["user_id"] = options.get("user_id") or self.scope.identity.server.uid
        # The assignee is mailed the summary and the note.
        employee = all_of(leaf("id", "=", options["user_id"]), leaf("share", "=", False))
        if not await self.scope.reader.count("res.users", employee):
            raise invalid("user_id must be an employee's user, not a customer's.")

    async def mark(self) -> None:
        await self.watch(_ACTIVITIES, self._about("res_model"))

    async def send(self) -> None:
        kind = {"act_type_xmlid": "mail.mail_activity_data_todo", "automated": False}
        await self.writer.run(self.model.name, "activity_schedule", self.ids, **kind, **self.options)

    async def confirm(self) -> bool:
        step = self.step
        if not await self._find("res_model", "summary", step.options["summary"]):
            return False
        where = self.label(self.targets[0])
        step.outcome = [
            f"scheduled activity #{step.made[0][1]} on {where}, due {step.options['date_deadline']}"
        ]
        return True


class CompleteActivity(_OnChatter):
    async def read(self, operation: Operation) -> None:
        await super().read(operation)
        if not isinstance(self.one_record().ref, int):
            raise invalid("an activity can be completed only on a record that exists. Give its id.")
        if not self.step.options.get("activity_id") and len(ids := await self._open()) == 1:
            self.step.options["activity_id"] = ids[0]

    async def guard(self) -> None:
        ids = await self._open()
        if self.step.options.get("activity_id") not in ids:
            listed = (
                f"Give activity_id in kwargs, one of: {', '.join(map(str, ids))}." if ids else "It has none."
            )
            raise invalid(f"which open activity of {self.targets[0].name} is meant? {listed}")

    async def mark(self) -> None:
        """Its id is enough to look it up by."""

    async def send(self) -> None:
        options = self.step.options
        feedback = options.get("feedback") or False
        await self.writer.run(_ACTIVITIES, "action_feedback", [options["activity_id"]], feedback=feedback)

    async def confirm(self) -> bool:
        step, activity = self.step, self.step.options["activity_id"]
        if activity in await self._open():
            return False
        step.records = self.ids
        step.after = await fetch(self.scope, self.model, self.ids, ["activity_ids"])
        step.outcome = [f"completed activity #{activity} of {self.model.name} {self.targets[0].name}"]
        return True

    async def _open(self) -> list[int]:
        return await self.scope.reader.ids(_ACTIVITIES, self._about("res_model"), 100)
