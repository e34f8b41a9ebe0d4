"""One named instance: its own database, Odoo process and mail sink."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.sandbox import addon, environment, templates
from odoogate.sandbox.home import Progress, is_locked, locked, private, sandbox_home, write_json
from odoogate.sandbox.mail import MailSink
from odoogate.sandbox.postgres import Postgres
from odoogate.sandbox.process import LOOPBACK, Daemon, free_port
from odoogate.sandbox.running import Account, Running, answers
from odoogate.sandbox.server import Server
from odoogate.sandbox.source import OLDEST, Source, fetch

_NO_ADDON = "none"


class Sandbox:
    """A disposable real Odoo. It keeps running in the background until `down`."""

    def __init__(
        self,
        version: str = "19",
        *,
        source: Path | None = None,
        name: str = "demo",
        progress: Progress | None = None,
    ) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,29}", name):
            raise GateError(
                Code.INVALID_INPUT,
                f"{name!r} cannot name a sandbox. Use up to 30 lower-case letters, digits, _ and -.",
            )
        self._source = Source.read(source.expanduser().resolve()) if source else None
        self._major = self._source.major if self._source else _major(version)
        self._progress = progress or (lambda _message: None)
        self._label = _label(self._major, self._source)
        self._database = f"{self._label}_{name}"
        home = sandbox_home()
        self._shared = home / "versions" / self._label
        self.folder = home / "instances" / self._database
        self._state_file = self.folder / "state.json"
        self._cluster = Postgres(home, self._progress)
        self._odoo = Daemon("Odoo", self.folder / "odoo")
        self._addon = addon.fingerprint()  # read once, so that an edit does not restart Odoo under a test
        self._sink = MailSink(self.folder)
        self.companion = Daemon("The team server", self.folder / "gateway")  # stopped with Odoo

    def up(self) -> Running:
        """Starts the instance unless it runs, building whatever is missing first."""
        with self._changing():
            outdated = self._state().get("template") != templates.fingerprint()
            current = not outdated and self._state().get("addon") in (_NO_ADDON, self._addon)
            return (self.status() if current else None) or self._start(fresh=outdated)

    def reset(self) -> Running:
        """Starts the instance on a fresh copy of the data, with an empty mail sink."""
        with self._changing():
            return self._start(fresh=True)

    def down(self) -> None:
        """Stops the instance and keeps its data. PostgreSQL stops with the last instance."""
        if self.folder.exists():
            with self._changing():
                self._stop()
                self._release_postgres()

    def status(self) -> Running | None:
        state = self._state()
        daemons = (self._odoo, self._sink.daemon, self._cluster.daemon)
        return self._running(state) if state.get("ready") and all(each.alive() for each in daemons) else None

    def shell(self, code: str) -> str:
        """Runs Python in `odoo shell`, commits, and returns what it printed. It starts the instance first."""
        self.up()
        with self._cluster.in_use():
            return self.server().shell(code)

    def mails(self) -> list[EmailMessage]:
        """What Odoo has sent since the last reset, oldest first."""
        return self._sink.messages()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with locked(self.folder / "lock", on_wait=self._say_waiting):
                yield
        except OSError as error:
            raise GateError(
                Code.ODOO_UNAVAILABLE,
                f"The sandbox cannot use its files: {error}. Free some space, or set ODOOGATE_SANDBOX_DIR.",
            ) from error

    def _say_waiting(self) -> None:
        self._progress("Waiting for another process that is preparing the sandbox")

    def _state(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._state_file.read_text()))
        except (OSError, ValueError):
            return {}

    def _update(self, **changes: object) -> dict[str, Any]:
        state = self._state() | changes
        write_json(self._state_file, state)
        return state

    def _running(self, state: dict[str, Any]) -> Running:
        accounts = {role: Account(**account) for role, account in state["accounts"].items()}
        return Running(f"http://{LOOPBACK}:{state['port']}", self._database, state["version"], accounts)

    def server(self) -> Server:
        """The instance's Odoo command line, for running another process on its database."""
        with locked(self._shared / "setup.lock", on_wait=self._say_waiting):
            source = self._source or fetch(self._major, self._shared, self._progress)
            python = environment.prepare(source, self._shared, self._progress)
            if not source.takes_assistant:
                return Server(source, python, self.folder, self._database)
            environment.extend(python, addon.requirements(), self._shared, self._progress)
        return Server(source, python, self.folder, self._database, addon.FOLDER)

    def _start(self, *, fresh: bool) -> Running:
        self._stop()
        try:
            server = self.server()
            with self._cluster.in_use():
                if fresh or self._database not in self._cluster.databases():
                    self._renew(server)
                return self._serve(server)
        except BaseException:
            self._stop()
            self._release_postgres()
            raise

    def _renew(self, server: Server) -> None:
        self._update(template=None, addon=None)
        shutil.rmtree(self._sink.maildir, ignore_errors=True)
        builder = Server(
            server.source, server.python, private(self._shared / "build"), f"build_{self._label}"
        )
        with locked(self._shared / "build.lock", on_wait=self._say_waiting):
            accounts = templates.Templates(builder, self._cluster, self._progress).copy_to(server)
        self._update(template=templates.fingerprint(), accounts=accounts)

    def _serve(self, server: Server) -> Running:
        server.configure(self._cluster.socket_folder, self._sink.start())
        self._add_assistant(server)
        self._progress(f"Starting Odoo {server.source.major}")
        # The last port again if it is free, so that a client's configuration stays right.
        port = free_port(self._state().get("port", 0))
        running = self._running(self._update(port=port, version=server.source.major))
        self._odoo.start(server.command("server", f"--http-port={port}"), server.environment)
        self._odoo.wait_until(lambda: answers(running), timeout=180)
        self._update(ready=True)
        return running

    def _add_assistant(self, server: Server) -> None:
        if server.addons:
            addon.lend_package(server.library)
            if self._state().get("addon") != self._addon:
                self._progress("Installing the assistant addon")
                addon.install(server)
        self._update(addon=self._addon if server.addons else _NO_ADDON)

    def _stop(self) -> None:
        self.companion.stop()
        self._odoo.stop()
        self._sink.daemon.stop()
        self._update(ready=False)

    def _release_postgres(self) -> None:
        self._cluster.stop_unless(lambda: any(map(is_locked, self.folder.parent.glob("*/odoo.pid"))))


def _major(version: str) -> int:
    found = re.fullmatch(r"(\d\d)(\.0)?", version)
    if not found or int(found[1]) < OLDEST:
        raise GateError(
            Code.INVALID_INPUT, f"{version!r} is not a version of Odoo from {OLDEST} on. Give one such as 19."
        )
    return int(found[1])


def _label(major: int, source: Source | None) -> str:
    """Each source tree gets its own environment and templates."""
    tree = f"s{hashlib.sha256(bytes(source.root)).hexdigest()[:6]}" if source else ""
    return f"odoo{major}{tree}"
