"""The store's SQLite file, with the standard library alone.

A process that only reads from Odoo needs no more, and is spared SQLAlchemy's 13 MB and 70 ms.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from odoogate.files import make_private
from odoogate.store import chain
from odoogate.tools.audit import Entry

FILE = "odoogate.sqlite3"
REVISION = "0003"  # of the store's format, on PostgreSQL too
SCHEMA = Path(__file__).with_name("schema.sql")
WAIT_SECONDS = 10


class AuditFile:
    """Appends to the log of a store that is new, or of this release's format. For one thread at a time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    def open(cls, home: Path) -> "AuditFile | None":
        """None for a store of another format."""
        with _explained():
            connection, usable = connect(home), False
            try:
                if not _revision(connection):
                    with _writing(connection):
                        if not _revision(connection):  # another process may have had its turn first
                            create(connection.execute)
                usable = _revision(connection) == REVISION
            finally:
                if not usable:
                    connection.close()
        return cls(connection) if usable else None

    def append(self, *entries: Entry) -> None:
        with _explained(), _writing(self._connection):
            chain.extend(self._connection.execute, entries)

    def close(self) -> None:
        self._connection.close()


def connect(home: Path) -> sqlite3.Connection:
    make_private(home)
    path = home / FILE
    if not path.exists():
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA cache_size = -256")  # KiB: the system's own cache has the rest
            return connection
        except sqlite3.Error as error:
            # The switch to WAL does not wait for a process that makes it at the same moment.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)


def create(execute: Callable[[str], Iterable[object]]) -> None:
    """What the migrations end in. `executescript` would first end the caller's transaction."""
    for statement in SCHEMA.read_text(encoding="utf-8").split(";\n"):
        execute(statement)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise chain.unavailable(getattr(error, "strerror", None) or error) from error


def _writing(connection: sqlite3.Connection) -> sqlite3.Connection:
    """For `with`, which commits or rolls back."""
    connection.execute("BEGIN IMMEDIATE")
    return connection


def _revision(connection: sqlite3.Connection) -> str:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchall():
        return ""
    return "".join(number for (number,) in connection.execute("SELECT version_num FROM alembic_version"))
