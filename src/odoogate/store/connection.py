"""Connections to the store: a SQLite file, or PostgreSQL for replicas. On both, writers take turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from odoogate.errors import Code, GateError
from odoogate.store.chain import unavailable
from odoogate.store.sqlite import FILE, WAIT_SECONDS, connect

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
        self._engine = (
            _postgresql(url)
            if url
            else create_engine(URL.create("sqlite", database=str(home / FILE)), creator=lambda: connect(home))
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
            if dialect == "sqlite":
                raise unavailable(cause) from error
            # PostgreSQL's own words name its host, and can quote a statement.
            advice = "Check ODOOGATE_STORE_URL, and that PostgreSQL is running."
            raise unavailable(type(cause).__name__, advice) from error

    def close(self) -> None:
        self._engine.dispose()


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
    options = f"-c lock_timeout={WAIT_SECONDS}s -c idle_in_transaction_session_timeout=60s"
    options = " ".join([options, *url.normalized_query.get("options", ())])
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="READ COMMITTED",  # a writer must see what was written while it waited
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"connect_timeout": WAIT_SECONDS, "options": options},
        )
    except ImportError:
        raise GateError(
            Code.INVALID_CONFIG, "a PostgreSQL store needs the extra: pip install 'odoogate[server]'."
        ) from None
