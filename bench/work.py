"""The questions and the job. Each takes its inputs from the round, and gives what is compared with Odoo."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

from bench.contender import WrongAnswerError

ORDER = ["name", "partner_id", "date_order", "state", "amount_total", "user_id"]
LINE = ["product_id", "product_uom_qty", "price_unit", "price_subtotal"]
VENDOR = "Bench Stationers"


async def plant(direct):
    """The demo data has too few orders. These are dated at noon, so their month is the same in UTC."""
    chance, today = Random(0), datetime.now(UTC)
    customers = await direct.call(
        "res.partner", "search", domain=[["is_company", "=", True], ["company_id", "=", False]]
    )
    goods = [["sale_ok", "=", True], ["type", "=", "consu"], ["company_id", "=", False]]
    products = await direct.call("product.product", "search", domain=goods)
    await direct.call("res.partner", "create", vals_list=[{"name": VENDOR, "is_company": True}])
    (first,) = await direct.call("sale.order", "search_read", fields=["pricelist_id"], order="id", limit=1)
    pricelist = first["pricelist_id"] and first["pricelist_id"][0]  # one currency, so that sums are right

    def order():
        lines = [
            {"product_id": id_, "product_uom_qty": chance.randint(1, 40)}
            for id_ in chance.sample(products, 4)
        ]
        customer, day = chance.choice(customers), today - timedelta(days=chance.randrange(180))
        return {
            "partner_id": customer,
            "pricelist_id": pricelist,
            "date_order": f"{day:%F} 12:{chance.randrange(60):02}:00",
            "order_line": [[0, 0, line] for line in lines],
        }

    return await direct.call("sale.order", "create", vals_list=[order() for _ in range(140)])


def _only(rows, fields):
    return [[row[name] for name in fields] for row in rows]


@dataclass(frozen=True)
class Round:
    number: int
    orders: list[int]

    @property
    def shift(self):
        return self.number * 7 % 40

    @property
    def later_orders(self):
        return [["id", ">=", self.orders[self.shift]]]

    async def partners(self, who):
        rows = await who.search("res.partner", [["id", ">", self.shift]], None, 20)
        return _only(rows, ["id", "email", "phone"])  # the default fields that all have in common

    async def hundred_orders(self, who):
        return _only(await who.search("sale.order", self.later_orders, ORDER, 100), ["id", *ORDER])

    async def describe(self, who):
        kinds = await who.describe("sale.order")
        return {name: kinds.get(name) for name in ORDER}

    async def count(self, who):
        return await who.count("sale.order.line", [["product_uom_qty", ">", self.shift]])

    async def by_month(self, who):
        return {month: round(total, 2) for month, total in (await who.by_month(self.later_orders)).items()}

    async def one_order(self, who):
        head, lines = await who.order_with_lines(self.orders[self.shift], ORDER, LINE)
        return _only([head], ORDER), _only(lines, LINE)

    async def search(self, who):
        fields = ["name", "email", "city"]
        return _only(await who.search("res.partner", [["id", ">", self.shift]], fields, 20), ["id", *fields])


READS = {
    "20 partners, default fields": Round.partners,
    "100 orders, six fields": Round.hundred_orders,
    "Describe `sale.order`": Round.describe,
    "A count": Round.count,
    "A sum by month": Round.by_month,
    "An order with its lines": Round.one_order,
}


def check(who, what, answer, truth):
    if answer != truth:
        raise WrongAnswerError(f"{who.name}, {what}:\n  answered {answer}\n  Odoo has {truth}")


class Bill:
    """Its receipt is tiny, since one peer has the model type the file out in base64."""

    def __init__(self, number):
        self.vendor, self.total, self.filename = VENDOR, 90.5 + number, f"receipt-{number}.txt"
        self.header = {
            "move_type": "in_invoice",
            "ref": f"R-{1000 + number}",
            "invoice_date": f"{datetime.now(UTC):%F}",
        }
        self.line = {"name": "Printer paper", "quantity": 1, "price_unit": self.total, "tax_ids": []}
        self.receipt = (
            f"{VENDOR}\nReceipt {self.header['ref']}\nPrinter paper\nTotal {self.total:.2f} USD\n".encode()
        )

    async def check(self, who, direct):
        fields = ["state", "amount_total", "amount_residual"]
        ours = [
            ["ref", "=", self.header["ref"]],
            ["move_type", "=", "in_invoice"],
            ["partner_id.name", "=", VENDOR],
        ]
        bills = await direct.search("account.move", ours, fields, 2)
        check(who, "the bill", _only(bills, fields), [["posted", self.total, 0]])
        attached = [["res_model", "=", "account.move"], ["res_id", "=", bills[0]["id"]]]
        files = await direct.search("ir.attachment", attached, ["checksum"], 2)
        check(who, "the receipt", _only(files, ["checksum"]), [[hashlib.sha1(self.receipt).hexdigest()]])
