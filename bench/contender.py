"""What every contender shares: a log of its calls, and for a server, its process."""

import json
import re
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import perf_counter

import httpx2
from mcp import Client, StdioServerParameters, types


class WrongAnswerError(Exception):
    """A figure for a wrong answer means nothing, so this ends the run."""


@dataclass(frozen=True)
class Call:
    sent: str
    received: str
    seconds: float


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def plain(rows):
    """Odoo's rows in the form that all answers are compared in."""

    def cell(name, value):
        if name == "date_order":  # one peer writes it as ISO 8601
            return value.replace("T", " ").removesuffix("+00:00")
        return f"{value[1]} #{value[0]}" if isinstance(value, list) and len(value) == 2 else value

    return [
        {name: None if value is False else cell(name, value) for name, value in row.items()} for row in rows
    ]


class Contender:
    name: str

    def __init__(self, running):
        self.running, self.admin, self.calls = running, running.accounts["admin"], []

    async def order_with_lines(self, order, fields, line_fields):
        (head,) = await self.search("sale.order", [["id", "=", order]], fields, 1)
        return head, await self.search("sale.order.line", [["order_id", "=", order]], line_fields, 100)

    @staticmethod
    def months(groups):
        return {group["date_order:month"][0][:7]: group["amount_total:sum"] for group in groups}


class Plain(Contender):
    """Asks in Odoo's own methods, by its `call`."""

    async def search(self, model, domain, fields, limit):
        # Odoo has no default but every field, so this asks for what odoogate shows of a partner.
        fields = fields or ["display_name", "is_company", "email", "phone", "city", "country_id"]
        return plain(
            await self.call(model, "search_read", domain=domain, fields=fields, limit=limit, order="id")
        )

    async def describe(self, model):
        fields = await self.call(
            model, "fields_get", attributes=["type", "required", "relation", "selection"]
        )
        return {name: field["type"] for name, field in fields.items()}

    async def count(self, model, domain):
        return await self.call(model, "search_count", domain=domain)

    async def by_month(self, domain):
        grouping = {"groupby": ["date_order:month"], "aggregates": ["amount_total:sum"]}
        return self.months(await self.call("sale.order", "formatted_read_group", domain=domain, **grouping))


class Direct(Plain):
    """JSON-2 on kept connections: the floor for time, and the truth for every answer."""

    name = "direct"

    @asynccontextmanager
    async def open(self):
        headers = {"Authorization": f"Bearer {self.admin.key}", "X-Odoo-Database": self.running.database}
        address = f"{self.running.url}/json/2/"
        async with httpx2.AsyncClient(
            base_url=address, headers=headers, trust_env=False, timeout=120
        ) as http:
            self.http = http
            yield self

    async def call(self, model, method, **arguments):
        started = perf_counter()
        reply = await self.http.post(f"{model}/{method}", json=arguments)
        self.calls.append(Call(compact(arguments), reply.text, perf_counter() - started))
        if reply.is_error:
            raise WrongAnswerError(f"Odoo refused {method} on {model}: {reply.text[:500]}")
        return reply.json()


class Server(Contender):
    """An MCP server over stdio. Its home and working folder are its own, so it reads nobody's settings."""

    def __init__(self, running, folder: Path, *, writes=False):
        super().__init__(running)
        self.folder, self.writes = folder / self.name, writes
        self.workspace = self.folder / "workspace"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.command = self.launch()

    @asynccontextmanager
    async def open(self):
        login = {
            "ODOO_URL": self.running.url,
            "ODOO_DB": self.running.database,
            "ODOO_API_KEY": self.admin.key,
        }
        with NamedTemporaryFile("r") as self._pid:
            # The client does not tell the process id, so a shell notes it and then becomes the server.
            script = 'echo $$ > "$0"; exec "$@" 2>> stderr.log'
            server = StdioServerParameters(
                command="sh",
                args=["-c", script, self._pid.name, *self.command],
                env={**login, "HOME": str(self.folder), **self.settings()},
                cwd=self.folder,
            )
            async with Client(server, elicitation_callback=_approve) as self.client:
                self.tools = (await self.client.list_tools()).tools
                yield self

    async def text(self, tool, **arguments):
        arguments = {name: value for name, value in arguments.items() if value is not None}
        started = perf_counter()
        result = await self.client.call_tool(tool, arguments)
        seconds = perf_counter() - started
        text = "".join(part.text for part in result.content)
        self.calls.append(Call(tool + compact(arguments), text, seconds))
        if result.is_error:
            raise WrongAnswerError(f"{self.name} refused {tool}: {text[:500]}")
        return text

    def listing(self, *, trimmed=False):
        """The read tools as a model is given them."""
        tools = [tool for tool in self.tools if self.lists(tool, trimmed)]
        return compact(
            [{"name": t.name, "description": t.description, "parameters": t.input_schema} for t in tools]
        )

    def lists(self, tool, trimmed):
        return tool.annotations.read_only_hint

    def megabytes(self, kind="VmRSS"):
        status = Path("/proc", Path(self._pid.name).read_text().strip(), "status").read_text()
        return int(re.search(rf"{kind}:\s*(\d+)", status)[1]) / 1024


class Relay(Server, Plain):
    name = "relay"

    def launch(self):
        return [sys.executable, "-P", str(Path(__file__).with_name("relay.py"))]

    def settings(self):
        return {}

    def lists(self, tool, trimmed):
        return False

    async def call(self, model, method, **arguments):
        return json.loads(await self.text("call", path=f"{model}/{method}", body=arguments))


async def _approve(context, question):
    """The person at the client, who agrees at once."""
    return types.ElicitResult(action="accept", content={"approve": True})
