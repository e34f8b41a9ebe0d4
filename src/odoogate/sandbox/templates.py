"""The two databases that instances are copied from: Odoo's apps with demo data, then that plus the seed."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from odoogate.sandbox.home import Progress, private, write_json
from odoogate.sandbox.mail import MailSink
from odoogate.sandbox.postgres import Postgres
from odoogate.sandbox.process import Daemon, failure, poll, tail
from odoogate.sandbox.server import INSIDE, Server

APPS = (
    "sale_management",
    "account",
    "purchase",
    "stock",
    "crm",
    "project",
    "hr",
    "hr_holidays",
    "hr_expense",
    "mrp",
)
SEED = INSIDE / "seed.py"
BUILD_TIMEOUT = 3600


def fingerprint() -> str:
    """Changes whenever a new copy would differ from an old one."""
    return _digest(" ".join(APPS) + SEED.read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


class Templates:
    """The caller holds this version's lock, and keeps PostgreSQL running."""

    def __init__(self, builder: Server, cluster: Postgres, progress: Progress) -> None:
        self._builder = builder
        self._cluster = cluster
        self._progress = progress
        self._base = replace(builder, database=f"{builder.database}_base_{_digest(' '.join(APPS))}")
        self._seeded = replace(builder, database=f"{builder.database}_seed_{fingerprint()}")
        self._accounts = builder.folder / "accounts.json"
        self._installer = Daemon("Odoo's installation", builder.folder / "install")

    def copy_to(self, server: Server) -> dict[str, dict[str, str]]:
        """Gives the server a fresh database, building whatever is missing first. Returns its accounts."""
        if not self._exists(self._seeded):
            if not self._exists(self._base):
                self._install()
            self._seed()
            self._drop_outdated()
        self._progress("Copying the database")
        self._copy(self._seeded, server)
        accounts: dict[str, dict[str, str]] = json.loads(self._accounts.read_text())
        return accounts

    def _exists(self, template: Server) -> bool:
        return template.filestore.exists() and template.database in self._cluster.databases()

    def _copy(self, origin: Server, target: Server) -> None:
        self._cluster.create(target.database, template=origin.database)
        shutil.rmtree(target.filestore, ignore_errors=True)
        shutil.copytree(origin.filestore, target.filestore)

    @contextmanager
    def _building(self, template: Server) -> Iterator[Server]:
        """Work happens under another name, so that a build cut short is never taken for a template."""
        draft, sink = self._builder, MailSink(private(self._builder.folder))
        self._installer.stop()
        shutil.rmtree(draft.filestore, ignore_errors=True)
        try:
            draft.configure(self._cluster.socket_folder, sink.start())
            yield draft
        finally:
            self._installer.stop()
            sink.daemon.stop()
        self._cluster.freeze(draft.database, template.database)
        shutil.rmtree(template.filestore, ignore_errors=True)
        draft.filestore.rename(template.filestore)

    def _install(self) -> None:
        major = self._builder.source.major
        # The generic chart of accounts moved into `account` in 17; demo data became opt-in in 19.
        apps = [*APPS, "l10n_generic_coa"] if major < 17 else APPS
        options = ["--init", ",".join(apps), "--stop-after-init", "--no-http"]
        options += ["--with-demo"] if major >= 19 else []
        self._progress(f"Building the Odoo {major} database; this takes a few minutes, once")
        with self._building(self._base) as draft:
            self._cluster.create(draft.database)
            process = self._installer.start(draft.command("server", *options), draft.environment)
            if not self._follow_installer() or process.wait():
                raise failure(f"Could not build the Odoo {major} database", self._installer.log)

    def _follow_installer(self) -> bool:
        """Reports each module as it is installed. False if the time ran out."""
        said = set()

        def finished() -> bool:
            step = installing(self._installer.log)
            if step and step not in said:
                said.add(step)
                self._progress(step)
            return not self._installer.alive()

        return poll(finished, BUILD_TIMEOUT)

    def _seed(self) -> None:
        self._progress("Adding the sandbox's users, companies and documents")
        with self._building(self._seeded) as draft:
            self._copy(self._base, draft)
            printed = draft.shell(SEED.read_text(encoding="utf-8"), "add the sandbox's data")
            write_json(self._accounts, json.loads(printed.splitlines()[-1]))

    def _drop_outdated(self) -> None:
        for filestore in self._builder.filestore.parent.iterdir():
            if filestore not in (self._base.filestore, self._seeded.filestore):
                self._cluster.drop(filestore.name)
                shutil.rmtree(filestore)


def installing(log: Path) -> str | None:
    """The module that Odoo's log last named. `base` is counted alone, before the total is known."""
    steps = re.findall(r"Loading module (\w+) \((\d+)/(\d+)\)", tail(log))
    if not steps:
        return None
    module, number, total = steps[-1]
    return f"Installing {module}" if total == "1" else f"Installing module {number} of {total}: {module}"
