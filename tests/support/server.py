"""A real `odoogate serve` process, and clients for it."""

import re
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from odoogate.cli.demo_console import inherited
from odoogate.sandbox.process import free_port, poll

COMMAND = [sys.executable, "-m", "odoogate"]


class Server:
    """`with Server(odoo.running, home, "--allow-write", ODOOGATE_POLICY="sales") as server:`"""

    def __init__(self, running, home, *options, **variables):
        self.running, self.home, self._options = running, home, options
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home.parent / f"serve-{self.port}.log"
        odoo = {"ODOO_URL": running.url, "ODOO_DB": running.database, "ODOOGATE_HOME": str(home)}
        self.environment = inherited() | odoo | variables

    def __enter__(self):
        with self.log.open("a") as log:
            command = [*COMMAND, "serve", "--port", str(self.port), *self._options]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        poll(lambda: self.process.poll() is not None or self._is_up(), 120)
        assert self._is_up(), self.log.read_text()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(120)

    def run(self, *arguments, stdin=""):
        """Another odoogate command, with this server's settings."""
        command = [*COMMAND, *arguments]
        return subprocess.run(
            command, input=stdin, env=self.environment, text=True, capture_output=True, check=False
        )

    def sign_in(self, login, key=None):
        """The console over plain HTTP."""
        console = Console(base_url=self.url, trust_env=False, timeout=120)
        reply = console.submit("/sign-in", login=login, key=key or self.running.accounts[login].key)
        assert reply.status_code == 303, reply.text
        return console

    def token(self, login, key=None):
        with self.sign_in(login, key) as console:
            return re.search(r"ogg_\w+", console.submit("/connections", label="Test").text)[0]

    @asynccontextmanager
    async def agent(self, token, **options):
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
            Client(streamable_http_client(f"{self.url}/mcp", http_client=http), **options) as client,
        ):
            yield client

    def _is_up(self):
        with suppress(httpx2.HTTPError):
            return httpx2.get(f"{self.url}/healthz", trust_env=False).status_code == 200
        return False


class Console(httpx2.Client):
    def __enter__(self):
        return self  # it may have been used already

    def __exit__(self, *_):
        self.close()

    def submit(self, path, *, files=None, shown_on=None, **fields):
        """Posts a form with the CSRF token and version of the page that shows it."""
        page = self.get(shown_on or path).text
        hidden = dict(re.findall(r'name="(csrf|version)" value="(\w+)"', page))
        return self.post(path, data=hidden | fields, files=files)
