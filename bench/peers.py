"""The two peers, each with its best documented settings and the calls that a good agent would make."""

import json
from base64 import b64encode
from importlib.metadata import version

from bench import installs
from bench.contender import Server, WrongAnswerError, plain

_WIZARD = "account.payment.register"


class Peer(Server):
    release: str

    def launch(self):
        return [installs.peer(self.name, self.release, version("mcp"))]

    async def call(self, tool, **arguments):
        answer = json.loads(await self.text(tool, **arguments))
        if answer.get("success") is False:
            raise WrongAnswerError(f"{self.name} refused {tool}: {answer}")
        return answer

    async def search(self, model, domain, fields, limit):
        found = await self.call(
            "search_records", model=model, domain=domain, fields=fields, limit=limit, order="id"
        )
        return plain(found[self.rows_key])

    async def pay_bill(self, bill):
        (vendor,) = await self.search("res.partner", [["name", "=", bill.vendor]], ["name"], 2)
        values = {**bill.header, "partner_id": vendor["id"], "invoice_line_ids": [[0, 0, bill.line]]}
        move = await self.create("account.move", values)
        await self.attach(move, bill)
        await self.run("account.move", "action_post", move)
        await self.run(_WIZARD, "action_create_payments", await self.payment_wizard(move))
        # Neither peer reads a change back, and an agent must know the outcome to report it.
        await self.search("account.move", [["id", "=", move]], ["name", "amount_total", "payment_state"], 1)


class McpServerOdoo(Peer):
    name, release, rows_key = "mcp-server-odoo", "0.9.0", "records"

    def settings(self):
        # Its other mode needs a module in Odoo, and cannot use JSON-2.
        writing = {"ODOO_YOLO": "true", "ODOO_MCP_ENABLE_METHOD_CALLS": "true"}
        mode = writing if self.writes else {"ODOO_YOLO": "read"}
        return {"ODOO_RPC_TRANSPORT": "json2", "ODOO_MCP_LOG_LEVEL": "ERROR", **mode}

    async def describe(self, model):
        return {
            field["name"]: field["type"] for field in (await self.call("get_fields", model=model))["fields"]
        }

    async def count(self, model, domain):
        return (await self.call("aggregate_records", model=model, domain=domain))["groups"][0]["__count"]

    async def by_month(self, domain):
        grouping = {"groupby": ["date_order:month"], "aggregates": ["amount_total:sum"]}
        return self.months(
            (await self.call("aggregate_records", model="sale.order", domain=domain, **grouping))["groups"]
        )

    async def create(self, model, values):
        return (await self.call("create_record", model=model, values=values))["record"]["id"]

    async def attach(self, move, bill):
        data = b64encode(bill.receipt).decode()
        await self.call(
            "upload_attachment", model="account.move", record_id=move, name=bill.filename, data=data
        )

    async def payment_wizard(self, move):
        # It takes no active_ids in a context, so the wizard is given the bill's payable line.
        payable = [["move_id", "=", move], ["account_type", "=", "liability_payable"]]
        (line,) = await self.search("account.move.line", payable, ["id"], 2)
        return await self.create(_WIZARD, {"line_ids": [[6, 0, [line["id"]]]]})

    async def run(self, model, method, record):
        await self.call("call_model_method", model=model, method=method, arguments=[[record]])


class OdooMcp(Peer):
    name, release, rows_key = "odoo-mcp", "1.3.0", "result"
    # What ODOO_MCP_TOOLS_INCLUDE would keep to match odoogate's read tools. Only execute_method can count.
    CORE = (
        "get_odoo_profile", "list_models", "get_model_fields", "search_records", "aggregate_records",
        "receivable_payable_aging", "execute_method",
    )  # fmt: skip

    def settings(self):
        methods = ["account.move.action_post", f"{_WIZARD}.action_create_payments"]
        writing = {
            "ODOO_MCP_ENABLE_WRITES": "1",
            "ODOO_MCP_ATTACHMENT_UPLOAD_ROOTS": str(self.workspace),
            "ODOO_MCP_ALLOWED_SIDE_EFFECT_METHODS": ",".join(methods),
        }
        login = {"ODOO_USERNAME": self.admin.login, "ODOO_PASSWORD": self.admin.key}
        return {
            **login,
            "ODOO_TRANSPORT": "json2",
            "ODOO_MCP_LOG_LEVEL": "ERROR",
            **(writing if self.writes else {}),
        }

    def lists(self, tool, trimmed):
        return tool.name in self.CORE if trimmed else super().lists(tool, trimmed)

    async def describe(self, model):
        fields = (await self.call("get_model_fields", model=model, relevance="top"))["result"]
        return {name: field["type"] for name, field in fields.items()}

    async def count(self, model, domain):
        return (
            await self.call("execute_method", model=model, method="search_count", kwargs={"domain": domain})
        )["result"]

    async def by_month(self, domain):
        grouping = {"group_by": ["date_order:month"], "measures": ["amount_total:sum"]}
        return self.months(
            (await self.call("aggregate_records", model="sale.order", domain=domain, **grouping))["rows"]
        )

    async def create(self, model, values, context=None):
        if "move_type" in values:  # read-only in a form, so it is given as Odoo's own Bills menu gives it
            context = {"default_move_type": values.pop("move_type")}
        # validate_write gives the approval too, so preview_write is spared.
        checked = await self.call(
            "validate_write", model=model, operation="create", values=values, context=context
        )
        made = (await self.call("execute_approved_write", approval=checked["approval"], confirm=True))[
            "result"
        ]
        return made[0] if isinstance(made, list) else made

    async def attach(self, move, bill):
        file = {"name": bill.filename, "datas_from_path": str(self.workspace / bill.filename)}
        await self.create("ir.attachment", {**file, "res_model": "account.move", "res_id": move})

    async def payment_wizard(self, move):
        context = {"active_model": "account.move", "active_ids": [move]}
        return await self.create(_WIZARD, {"group_payment": False}, context)

    async def run(self, model, method, record):
        await self.call("execute_method", model=model, method=method, kwargs={"ids": [record]})
