"""Opens the store, and brings it up to this release's format."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from odoogate.errors import Code, GateError
from odoogate.store.audit import AuditChain
from odoogate.store.connection import Connections
from odoogate.store.conversations import ConversationTable
from odoogate.store.people import PeopleTables
from odoogate.store.plans import PlanTable
from odoogate.store.shelves import ExposureTable, UploadTable
from odoogate.store.tables import REVISION

MIGRATIONS = Path(__file__).with_name("migrations")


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
        if revision == REVISION:  # the usual case, which spares importing Alembic
            return
        if revision > REVISION:
            raise GateError(
                Code.STORE_UNAVAILABLE, "the store was written by a newer odoogate. Upgrade this one."
            )
        from alembic import command
        from alembic.config import Config

        with self.connections.transaction(write=True) as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, REVISION)


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return ""
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")) or "")
