"""Connections to the SQLite file, shared safely by several processes."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import SQLAlchemyError

from odoogate.errors import Code, GateError
from odoogate.files import make_private

FILE = "odoogate.sqlite3"
_WAIT_SECONDS = 10


class Connections:
    def __init__(self, home: Path) -> None:
        self.path = home / FILE
        self._engine = create_engine(URL.create("sqlite", database=str(self.path)), creator=self._connect)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                # A writer that first only read could not wait for its turn, and would fail at once.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except (SQLAlchemyError, OSError) as error:
            cause = getattr(error, "strerror", None) or getattr(error, "orig", None) or "it is damaged"
            raise GateError(
                Code.STORE_UNAVAILABLE,
                f"the store cannot be used ({cause}), and without an audit row no data is given. "
                "Check ODOOGATE_HOME and its free space.",
            ) from error

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        make_private(self.path.parent)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(
            self.path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return connection
            except sqlite3.Error as error:
                # The switch to WAL does not wait for a process that makes it at the same moment.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    connection.close()
                    raise
                time.sleep(0.02)
