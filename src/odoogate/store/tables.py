"""The tables of this release. A change here needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Float, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()

audit = Table(
    "audit",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column(
        "at", String, nullable=False, index=True
    ),  # ISO 8601 in UTC, as text so that it hashes the same everywhere
    Column("user", String, nullable=False, index=True),
    Column("database", String, nullable=False),
    Column("face", String, nullable=False),
    Column("tool", String, nullable=False),
    Column("model", String, nullable=False),
    Column("operation", String, nullable=False),
    Column("ids", Text, nullable=False),
    Column("count", Integer, nullable=False),
    Column("duration_ms", Integer, nullable=False),
    Column("outcome", String, nullable=False),
    Column("plan", String, nullable=False),
    Column("hash", String, nullable=False),
)

# One row: where the chain ends. Writers take turns on it, and it shows rows cut from the end.
audit_head = Table(
    "audit_head",
    metadata,
    Column("last_id", BigInteger, nullable=False),
    Column("hash", String, nullable=False),
)

plans = Table(
    "plans",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("server", String, nullable=False),
    Column("uid", Integer, nullable=False),
    Column("asked", String, nullable=False, index=True),
    Column("meant", String, nullable=False, index=True),
    Column("state", String, nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("beat_at", Float, nullable=False, index=True),
    Column("body", Text, nullable=False),  # the Plan, as JSON
)

expected_totals = Table(
    "expected_totals",
    metadata,
    Column("server", String, primary_key=True),
    Column("model", String, primary_key=True),
    Column("record", Integer, primary_key=True),
    Column("total", String, nullable=False),
)

# The team server's tables. `server` names one Odoo database: a key goes only to the one it came from.
people = Table(
    "people",
    metadata,
    Column("server", String, primary_key=True),
    Column("uid", Integer, primary_key=True, autoincrement=False),
    Column("login", String, nullable=False),
    Column("name", String, nullable=False),
    Column("created", String, nullable=False),  # in Odoo: it tells a renamed user from another with their id
    Column("sealed_key", Text),  # encrypted; NULL once Odoo has refused it
)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("family", String, nullable=False, index=True),  # one connection: revoked together
    Column("server", String, nullable=False),
    Column("uid", Integer, nullable=False),
    Column("label", String, nullable=False),
    Column("details", Text, nullable=False),  # JSON
    Column("created_at", Float, nullable=False),
    Column("expires_at", Float),
    Column("spent", Boolean, nullable=False),
)

oauth_clients = Table(
    "oauth_clients",
    metadata,
    Column("id", String, primary_key=True),
    Column("sealed", Text, nullable=False),  # encrypted, since it holds the client's secret
    Column("expires_at", Float),  # NULL once someone has consented to it
)

attempts = Table(
    "attempts",
    metadata,
    Column("key", String, nullable=False, index=True),
    Column("expires_at", Float, nullable=False),
)

exposures = Table(
    "exposures",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("author", String, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("body", Text, nullable=False),  # the Assignments, as JSON
)

uploads = Table(
    "uploads",
    metadata,
    Column("server", String, primary_key=True),
    Column("uid", Integer, primary_key=True, autoincrement=False),
    Column("name", String, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

conversations = Table(
    "conversations",
    metadata,
    Column("server", String, primary_key=True),
    Column("uid", Integer, primary_key=True, autoincrement=False),
    Column("id", String, primary_key=True),
    Column("title", String, nullable=False),
    Column("updated_at", Float, nullable=False),
    Column("busy_until", Float, nullable=False),  # a turn is running in it until then
    Column("body", Text, nullable=False),  # the Conversation, as JSON
)
