"""Opens the store, and brings it up to this release's format."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from odoogate.errors import Code, GateError
from odoogate.store.audit import AuditChain
from odoogate.store.connection import Connections
from odoogate.store.conversations import ConversationTable
from odoogate.store.people import PeopleTables
from odoogate.store.plans import PlanTable
from odoogate.store.shelves import ExposureTable, UploadTable
from odoogate.store.sqlite import REVISION, create

MIGRATIONS = Path(__file__).with_name("migrations")
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


class Database:
    def __init__(self, home: Path, url: str | None = None) -> None:
        self.connections = Connections(home, url)
        try:
            self._migrate()
        except GateError:
            self.close()
            raise
        self.audit = AuditChain(self.connections)
        self.plans = PlanTable(self.connections)
        self.people = PeopleTables(self.connections)
        self.exposure = ExposureTable(self.connections)
        self.uploads = UploadTable(self.connections)
        self.conversations = ConversationTable(self.connections)

    def close(self) -> None:
        self.connections.close()

    def _migrate(self) -> None:
        with self.connections.transaction(write=False) as connection:
            revision = _revision(connection)
        if revision > REVISION:
            raise GateError(
                Code.STORE_UNAVAILABLE, "the store was written by a newer odoogate. Upgrade this one."
            )
        if revision < REVISION:
            with self.connections.transaction(write=True) as connection:
                # Asked again, since another process may have had its turn first.
                if connection.dialect.name == "sqlite" and not _revision(connection):
                    create(connection.exec_driver_sql)
                else:
                    upgrade(connection)


def upgrade(connection: Connection, revision: str = REVISION) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table(_VERSION.name):
        return ""
    return str(connection.scalar(select(_VERSION)) or "")
