"""odoogate, on its defaults: the `standard` policy and the audit log in SQLite."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bench.contender import Server, compact
from odoogate.cli.clients import launch

_NUMBERS = (
    "id",
    "count",
    "amount_total",
    "amount_total:sum",
    "product_uom_qty",
    "price_unit",
    "price_subtotal",
)


class Gate(Server):
    name = "odoogate"

    def launch(self):
        entry = launch(self.folder)
        return [entry["command"], *entry["args"], *["--allow-write", "--policy", "bookkeeper"] * self.writes]

    def settings(self):
        return {}

    async def rows(self, tool, **arguments):
        text = await self.text(tool, **arguments)
        header, *rows = (line.split("\t") for line in text.splitlines() if not line.startswith("# "))
        return [
            {name: self._cell(name, cell) for name, cell in zip(header, row, strict=False)} for row in rows
        ]

    def _cell(self, name, cell):
        if not cell:
            return None
        if name == "date_order":
            local = datetime.fromisoformat(cell).replace(tzinfo=ZoneInfo(self.admin.tz))
            return f"{local.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
        return float(cell.split()[0]) if name.rpartition(".")[2] in _NUMBERS else cell

    async def search(self, model, domain, fields, limit):
        asked = {"model": model, "domain": compact(domain), "fields": fields}
        return await self.rows("odoo_search_read", **asked, limit=limit, order="id")

    async def describe(self, model):
        return {
            row["field"]: row["type"].rstrip("*~")
            for row in await self.rows("odoo_describe_model", model=model)
        }

    async def count(self, model, domain):
        return (await self.rows("odoo_aggregate", model=model, domain=compact(domain)))[0]["count"]

    async def by_month(self, domain):
        grouping = {"group_by": ["date_order:month"], "measures": ["amount_total:sum"]}
        rows = await self.rows("odoo_aggregate", model="sale.order", domain=compact(domain), **grouping)
        return {row["date_order:month"]: row["amount_total:sum"] for row in rows}

    async def order_with_lines(self, order, fields, line_fields):
        paths = {name: f"order_line.{name}" for name in line_fields}
        rows = await self.search("sale.order", [["id", "=", order]], [*fields, *paths.values()], 1)
        return rows[0], [{name: row[path] for name, path in paths.items()} for row in rows]

    async def pay_bill(self, bill):
        values = {**bill.header, "partner_id": bill.vendor, "invoice_line_ids": [bill.line]}
        move = {"model": "account.move", "ids": ["$1"]}
        operations = [
            {"model": "account.move", "method": "create", "values": values, "expected_total": bill.total},
            {**move, "method": "attach", "kwargs": {"filename": bill.filename}},
            {**move, "method": "action_post"},
            {**move, "method": "action_register_payment"},
        ]
        return await self.text("odoo_batch_execute", operations=compact(operations))
