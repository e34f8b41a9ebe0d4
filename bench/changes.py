"""Quotations and a bill, through the faces that can ask for a change or approve it."""

import re
from itertools import count

from bench.contender import WrongAnswerError, compact
from bench.work import VENDOR, Bill

ORDER = "sale.order"
_numbers = count(1)  # no two requests are the same, or the second would only return the first's plan


class Changes:
    def __init__(self, faces):
        self.faces = faces

    async def prepare(self):
        call = self.faces.direct.call
        await call("res.partner", "create", vals_list=[{"name": VENDOR, "is_company": True}])
        self.codes = [f"PART-{number}" for number in range(200)]
        rows = [{"name": code.title(), "default_code": code} for code in self.codes]
        self.products = await call("product.product", "create", vals_list=rows)
        (self.customer,) = await call("res.partner", "search", domain=[["name", "=", "Hoshizora Kagu KK"]])

    def quotation(self, customer="Hoshizora Kagu KK", products=("Workshop Day",)):
        lines = [[0, 0, {"product_id": product}] for product in products]
        return {"partner_id": customer, "client_order_ref": f"B{next(_numbers)}", "order_line": lines}

    async def work(self):
        """By name, what to time. What it needs beforehand is done here."""
        faces = self.faces

        def draft(face, *more, **named):
            values = compact(self.quotation(*more, **named))
            return lambda: _done(face("odoo_create_draft", model=ORDER, values=values))

        def direct(lines):
            values = self.quotation(self.customer, self.products[:lines])
            return lambda: faces.direct.call(ORDER, "create", vals_list=[values])

        async def waiting(face):
            return (
                await face("odoo_create_draft", model=ORDER, values=self.quotation(), again=True)
            ).split()[1]

        batch = [{"model": ORDER, "method": "create", "values": self.quotation()} for _ in range(20)]
        on_terminal, in_console = await waiting(faces.python), await waiting(faces.http)
        return {
            "Odoo alone: a quotation": direct(1),
            "Python: a quotation": draft(faces.python),
            "HTTP: a quotation": draft(faces.http),
            "`odoogate approve` of a quotation": lambda: _done(
                faces.command("approve", on_terminal, "--yes")
            ),
            "Console: approving a quotation": lambda: self._approve(in_console),
            "Odoo alone: a quotation of 200 lines": direct(200),
            "Python: a quotation of 200 lines, by code": draft(faces.python, products=self.codes),
            "Python: a batch of 20 quotations": lambda: _done(
                faces.python("odoo_batch_execute", operations=batch)
            ),
            "Stdio: a bill, entered, attached, posted and paid": self._bill,
        }

    async def _approve(self, plan):
        if "Outcome" not in await self.faces.page(f"/approvals/{plan}", decision="approve"):
            raise WrongAnswerError(f"the console did not run plan {plan}")

    async def _bill(self):
        bookkeeper, bill = self.faces.bookkeeper, Bill(next(_numbers))
        (bookkeeper.workspace / bill.filename).write_bytes(bill.receipt)
        await _done(bookkeeper.pay_bill(bill))


async def _done(call):
    if not re.match(r"plan \w+ done", text := await call):
        raise WrongAnswerError(f"a change was not done: {text[:500]}")
