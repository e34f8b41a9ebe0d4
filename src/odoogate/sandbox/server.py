"""Odoo on one database: its configuration, its command line and its shell."""

import configparser
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from odoogate.sandbox import postgres
from odoogate.sandbox.process import LOOPBACK, Command, run
from odoogate.sandbox.source import Source

INSIDE = Path(__file__).parent / "inside"

# Without the signal a running server would go on using its cached rights and rules.
_SHELL = """\
exec(compile({code!r}, "<sandbox>", "exec"), dict(globals()))
env.cr.commit()
env.registry.signal_changes()
"""


@dataclass(frozen=True)
class Server:
    source: Source
    python: Path
    folder: Path
    database: str
    addons: Path | None = None
    """The folder of the assistant addon, for an Odoo that has it."""

    @property
    def library(self) -> Path:
        return self.folder / "library"

    @property
    def filestore(self) -> Path:
        return self.folder / "data" / "filestore" / self.database

    @property
    def environment(self) -> dict[str, str]:
        """Next to nothing is inherited: Odoo 19 takes settings from ODOO_* and PG* variables."""
        kept = {
            name: os.environ[name] for name in ("PATH", "TMPDIR", "LD_LIBRARY_PATH") if name in os.environ
        }
        kept |= {"PYTHONPATH": str(self.library)} if self.addons else {}
        return {**kept, "HOME": str(self.folder), "TZ": "UTC", "PYTHONUTF8": "1"}

    def configure(self, socket_folder: Path, smtp_port: int) -> None:
        config = configparser.RawConfigParser()
        config["options"] = {
            "addons_path": ",".join(map(str, filter(None, [*self.source.addons, self.addons]))),
            "data_dir": str(self.folder / "data"),
            "db_host": str(socket_folder),
            "db_port": postgres.PORT,
            "db_user": postgres.USER,
            "db_name": self.database,
            "dbfilter": f"^{self.database}$",
            "list_db": "False",
            "admin_passwd": secrets.token_urlsafe(),
            "http_interface": LOOPBACK,
            "smtp_server": LOOPBACK,
            "smtp_port": str(smtp_port),
            "email_from": "odoo@sandbox.example",
            "max_cron_threads": "1" if self.addons else "0",
            # These count virtual memory, which a few dozen threads exceed; Odoo would restart mid-request.
            "limit_memory_soft": "0",
            "limit_memory_hard": "0",
        }
        with (self.folder / "odoo.conf").open("w", encoding="utf-8") as file:
            config.write(file)

    def command(self, verb: str, *options: str) -> Command:
        launch: Command = [self.python, INSIDE / "launch.py", self.source.root]
        return [*launch, verb, "--config", self.folder / "odoo.conf", *options]

    def run(self, what: str, *options: str) -> None:
        """Starts Odoo with these options, and lets it stop once it has loaded."""
        command = self.command("server", "--stop-after-init", "--no-http", *options)
        run(what, command, self.folder / "shell.log", cwd=self.folder, env=self.environment)

    def shell(self, code: str, what: str = "run the code in Odoo's shell") -> str:
        command = self.command("shell", "--no-http", "--log-level=warn")
        log = self.folder / "shell.log"
        return run(what, command, log, stdin=_SHELL.format(code=code), cwd=self.folder, env=self.environment)
