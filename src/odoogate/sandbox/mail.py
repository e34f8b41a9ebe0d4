"""A loopback SMTP server that keeps Odoo's mail in a folder instead of sending it."""

import email
import email.policy
import socket
import sys
from email.message import EmailMessage
from pathlib import Path

from odoogate.sandbox.process import LOOPBACK, Daemon, free_port


class MailSink:
    def __init__(self, folder: Path) -> None:
        self.maildir = folder / "mail"
        self.daemon = Daemon("The mail sink", folder / "sink")

    def start(self) -> int:
        """Starts it and returns its port."""
        port = free_port()
        server = ["-m", "aiosmtpd", "--nosetuid", "--smtputf8", "--listen", f"{LOOPBACK}:{port}"]
        self.daemon.start([sys.executable, *server, "--class", "aiosmtpd.handlers.Mailbox", self.maildir])
        self.daemon.wait_until(lambda: _listens(port), timeout=30)
        return port

    def messages(self) -> list[EmailMessage]:
        files = sorted(self.maildir.glob("new/*"), key=lambda file: (file.stat().st_mtime_ns, file.name))
        return [email.message_from_bytes(file.read_bytes(), policy=email.policy.default) for file in files]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
