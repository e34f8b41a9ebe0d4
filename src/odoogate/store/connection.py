"""Connections to the store: a SQLite file, or PostgreSQL for replicas. On both, writers take turns."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from odoogate.errors import Code, GateError
from odoogate.files import make_private

FILE = "odoogate.sqlite3"
_WAIT_SECONDS = 10
_BEGIN = {  # a reader's, and a writer's
    # A writer that first only read could not wait for its turn, and would fail at once.
    "sqlite": ("BEGIN", "BEGIN IMMEDIATE"),
    "postgresql": (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "SELECT pg_advisory_xact_lock(1868853103)",
    ),
}


class Connections:
    def __init__(self, home: Path, url: str | None = None) -> None:
        self._path = home / FILE
        self._engine = (
            _postgresql(url)
            if url
            else create_engine(URL.create("sqlite", database=str(self._path)), creator=self._sqlite)
        )

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        dialect = self._engine.dialect.name
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(_BEGIN[dialect][write])
                yield connection
        except (SQLAlchemyError, OSError) as error:
            cause = getattr(error, "strerror", None) or getattr(error, "orig", None) or "it is damaged"
            advice = "Check ODOOGATE_HOME and its free space."
            if dialect != "sqlite":  # PostgreSQL's own words name its host, and can quote a statement
                cause, advice = (
                    type(cause).__name__,
                    "Check ODOOGATE_STORE_URL, and that PostgreSQL is running.",
                )
            raise GateError(
                Code.STORE_UNAVAILABLE,
                f"the store cannot be used ({cause}), and without an audit row no data is given. {advice}",
            ) from error

    def close(self) -> None:
        self._engine.dispose()

    def _sqlite(self) -> sqlite3.Connection:
        make_private(self._path.parent)
        if not self._path.exists():
            self._path.touch(mode=0o600)
        connection = sqlite3.connect(
            self._path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        deadline = time.monotonic() + _WAIT_SECONDS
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


def _postgresql(text: str) -> Engine:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise GateError(
            Code.INVALID_CONFIG, "ODOOGATE_STORE_URL must look like postgresql://user:password@host/database."
        )
    # A replica that vanishes in mid-write must not hold the turn for good.
    options = f"-c lock_timeout={_WAIT_SECONDS}s -c idle_in_transaction_session_timeout=60s"
    options = " ".join([options, *url.normalized_query.get("options", ())])
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="READ COMMITTED",  # a writer must see what was written while it waited
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"connect_timeout": _WAIT_SECONDS, "options": options},
        )
    except ImportError:
        raise GateError(
            Code.INVALID_CONFIG, "a PostgreSQL store needs the extra: pip install '.[server]'."
        ) from None
