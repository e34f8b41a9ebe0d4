"""The tables as they are at REVISION. A change here needs a migration."""

from sqlalchemy import BigInteger, Column, Integer, MetaData, String, Table, Text

REVISION = "0001"

metadata = MetaData()

audit = Table(
    "audit",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column(
        "at", String, nullable=False, index=True
    ),  # ISO 8601 in UTC, as text so that it hashes the same everywhere
    Column("user", String, nullable=False),
    Column("database", String, nullable=False),
    Column("face", String, nullable=False),
    Column("tool", String, nullable=False),
    Column("model", String, nullable=False),
    Column("operation", String, nullable=False),
    Column("ids", Text, nullable=False),
    Column("count", Integer, nullable=False),
    Column("duration_ms", Integer, nullable=False),
    Column("outcome", String, nullable=False),
    Column("hash", String, nullable=False),
)

# One row: where the chain ends. Writers take turns on it, and it shows rows cut from the end.
audit_head = Table(
    "audit_head",
    metadata,
    Column("last_id", BigInteger, nullable=False),
    Column("hash", String, nullable=False),
)
