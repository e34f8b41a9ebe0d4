"""Invoices to change, requests that change them, and the truth about both, read straight from Odoo."""

from contextlib import closing
from dataclasses import dataclass, field
from uuid import uuid4

from odoogate import GateError, PlanError
from odoogate.store.database import Database

MOVE = "account.move"
USER = "bookkeeper"
_COMMITS = {  # the request by which each kind of step takes effect
    "create": (MOVE, "create"),
    "write": (MOVE, "write"),
    "action_post": (MOVE, "action_post"),
    "message_post": (MOVE, "message_post"),
    "attach": ("ir.attachment", "create"),
    "action_register_payment": ("account.payment.register", "action_create_payments"),
}


def committing(method):
    return lambda request: (request.model, request.method) == _COMMITS[method]


def stored_plans(home):
    with closing(Database(home)) as database:
        return database.plans.latest(100_000)


async def settled(call):
    """The plan that a call gives, whether it ended well or not."""
    try:
        return await call
    except PlanError as error:
        return error.plan


async def plan_or_error(call):
    try:
        return await settled(call)
    except GateError as error:
        return error


@dataclass
class Books:
    """One customer or vendor of its own, so that whatever is found under that name was made here."""

    odoo: object
    mark: str = field(default_factory=lambda: f"Once {uuid4().hex[:10]}")

    def __post_init__(self):
        self.partner = self.odoo.call("res.partner", "create", {"name": self.mark})

    def values(self, kind="out_invoice", price=100, **more):
        line = {"name": "Work", "quantity": 1, "price_unit": price, "tax_ids": [[6, 0, []]]}
        head = {"move_type": kind, "partner_id": self.partner, "invoice_date": "2026-06-15"}
        return {**head, "invoice_line_ids": [[0, 0, line]], **more}

    def draft(self, **more):
        return self.odoo.call(MOVE, "create", self.values(**more), user=USER)

    def posted(self, **more):
        self.odoo.call(MOVE, "action_post", [invoice := self.draft(**more)], user=USER)
        return invoice

    def moves(self, *domain):
        kinds = ("move_type", "in", ["out_invoice", "in_invoice"])
        return self.odoo.call(MOVE, "search", [("partner_id", "=", self.partner), kinds, *domain])

    def read(self, record, name, model=MOVE):
        return self.odoo.call(model, "read", [record], [name])[0][name]

    def payments(self):
        paid = self.odoo.rows("account.payment", [("partner_id", "=", self.partner)], ["amount"])
        return [payment["amount"] for payment in paid]

    def count(self, method):
        """How often a step of `operation` has taken effect."""
        if method == "action_register_payment":
            return len(self.payments())
        if method in ("create", "action_post"):
            return len(self.moves(*[("state", "=", "posted")] * (method == "action_post")))
        model, name = {
            "write": ("account.move.line", "name"),
            "attach": ("ir.attachment", "name"),
            "message_post": ("mail.message", "body"),
        }[method]
        about = [("res_model", "=", MOVE), ("res_id", "in", self.moves())] * (method == "attach")
        return self.odoo.call(model, "search_count", [(name, "like", f"{self.mark} {method}"), *about])

    def operation(self, method, record=None):
        """Where it can be, a step that would show if it ran twice."""
        text = f"{self.mark} {method}"
        given = {
            "create": {"values": self.values()},
            "write": {"values": {"invoice_line_ids": [{"name": text, "price_unit": 5}]}},
            "action_post": {},
            "message_post": {"kwargs": {"body": text}},
            "attach": {"kwargs": {"filename": f"{text}.txt"}},
            "action_register_payment": {"kwargs": {"amount": 30}},
        }[method]
        return {"model": MOVE, "method": method, **({"ids": [record]} if record else {}), **given}

    def put_file(self, home, content="a receipt"):
        (home / "workspace").mkdir(parents=True, exist_ok=True)
        (path := home / "workspace" / f"{self.mark} attach.txt").write_text(content)
        return path.name
