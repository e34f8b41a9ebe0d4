"""The same tool call through each face. Each gives the text that came back."""

import asyncio
import json
import re
import secrets
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from time import perf_counter

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import odoogate
from bench.contender import Direct, WrongAnswerError
from bench.gate import Gate
from odoogate.cli.demo_console import inherited
from odoogate.odoo.rpc import RpcBackend
from odoogate.sandbox.process import free_port, poll

COMMAND = [sys.executable, "-m", "odoogate"]
_TOKEN = secrets.token_hex(24)
_EXPOSURE = "odoogate.exposure.toml"
_COMMANDS = {
    "odoo_describe_model": "describe",
    "odoo_search_read": "search",
    "odoo_aggregate": "aggregate",
    "odoo_report": "report",
}


class Faces:
    def __init__(self, running, folder):
        self.running, self.folder, self.home = running, folder, folder / "home"
        self.login = {"url": running.url, "db": running.database, "api_key": running.accounts["admin"].key}
        self.environment = inherited() | {f"ODOO_{name.upper()}": value for name, value in self.login.items()}
        self.environment |= {"ODOOGATE_HOME": str(self.home), "ODOOGATE_POLICY": "standard"}

    @asynccontextmanager
    async def open(self):
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.gate = await enter(
                odoogate.connect(**self.login, policy="standard", home=self.home, allow_write=True)
            )
            self.stdio = (await enter(Gate(self.running, self.folder).open())).text
            self.bookkeeper = await enter(Gate(self.running, self.folder, writes=True).open())
            address = await enter(self._serving())
            bearer = {"Authorization": f"Bearer {_TOKEN}"}
            http = await enter(httpx2.AsyncClient(headers=bearer, trust_env=False, timeout=300))
            self._agent = await enter(Client(streamable_http_client(f"{address}/mcp", http_client=http)))
            self._browser = await enter(httpx2.AsyncClient(base_url=address, trust_env=False, timeout=300))
            await self.page("/sign-in", login="admin", key=self.login["api_key"])
            self.direct = await enter(Direct(self.running).open())
            (wizard,) = await self.direct.call(
                _EXPOSURE, "create", vals_list=[{"text": 'extends = "standard"'}]
            )
            await self.direct.call(_EXPOSURE, "action_import", ids=[wizard])
            yield self

    async def addon(self, question):
        """From posting in Discuss to the stored answer, which is looked for every 50 ms."""
        call = self.direct.call
        chat = await call("discuss.channel", "odoogate_open_chat")
        await call("discuss.channel", "message_post", ids=[chat], body=question, message_type="comment")
        for _ in range(2_400):
            (last,) = await call(
                "odoogate.question", "search_read", domain=[], fields=["state", "answer"], limit=1
            )
            if last["state"] == "done" and "<table" in last["answer"]:
                return
            if last["state"] in ("done", "failed"):
                break
            await asyncio.sleep(0.05)
        raise WrongAnswerError(f"the addon did not answer {question!r}: {last}")

    async def python(self, tool, **arguments):
        return str(await self.gate.call(tool, arguments))

    async def http(self, tool, **arguments):
        return (await self._agent.call_tool(tool, arguments)).content[0].text

    async def cli(self, tool, **arguments):
        given = dict(arguments)
        first = [
            given.pop("model", None) or given.pop("name"),
            *[json.dumps(given.pop("domain", []))] * ("domain" in arguments),
        ]
        options = [
            f"--{name.replace('_', '-')}={','.join(value) if isinstance(value, list) else value}"
            for name, value in given.items()
        ]
        return (await self.command(_COMMANDS[tool], *first, *options)).removesuffix("\n")

    async def command(self, *arguments):
        return await asyncio.to_thread(
            subprocess.check_output,
            [*COMMAND, *arguments],
            env=self.environment,
            text=True,
            stderr=subprocess.PIPE,
        )

    async def page(self, path, **form):
        """With a form, it is posted."""
        if form:
            if path == "/sign-in":
                self._csrf = _csrf(await self.page(path))
            reply = await self._browser.post(path, data={**form, "csrf": self._csrf}, follow_redirects=True)
            self._csrf = _csrf(reply.text)
        else:
            reply = await self._browser.get(path)
        return reply.raise_for_status().text

    @asynccontextmanager
    async def _serving(self):
        port = free_port()
        variables = self.environment | {"MCP_API_KEY": _TOKEN}
        server = await asyncio.create_subprocess_exec(
            *COMMAND, "serve", f"--port={port}", "--allow-write", env=variables, stderr=subprocess.DEVNULL
        )
        try:
            await asyncio.to_thread(poll, lambda: _is_up(port), 60)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            await server.wait()


class Waiting:
    """Adds up the time in which this process has a request open to Odoo."""

    def __init__(self):
        self.seconds, self._open, self._since, call = 0, 0, 0, RpcBackend.call

        async def timed(*arguments, **named):
            self._since, self._open = self._since if self._open else perf_counter(), self._open + 1
            try:
                return await call(*arguments, **named)
            finally:
                self._open -= 1
                self.seconds += 0 if self._open else perf_counter() - self._since

        RpcBackend.call = timed


def _csrf(page):
    return re.search(r'name="csrf" value="(\w+)"', page)[1]


def _is_up(port):
    with suppress(httpx2.HTTPError):
        return httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success
    return False
