"""The audit chain, plans, and expected totals."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column(
            "id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("at", sa.String, nullable=False, index=True),
        *(
            sa.Column(name, sa.String, nullable=False)
            for name in ("user", "database", "face", "tool", "model", "operation")
        ),
        sa.Column("ids", sa.Text, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("duration_ms", sa.Integer, nullable=False),
        sa.Column("outcome", sa.String, nullable=False),
        sa.Column("plan", sa.String, nullable=False),
        sa.Column("hash", sa.String, nullable=False),
    )
    head = op.create_table(
        "audit_head",
        sa.Column("last_id", sa.BigInteger, nullable=False),
        sa.Column("hash", sa.String, nullable=False),
    )
    op.bulk_insert(head, [{"last_id": 0, "hash": ""}])
    op.create_table(
        "plans",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("server", sa.String, nullable=False),
        sa.Column("uid", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String, nullable=False, index=True) for name in ("asked", "meant", "state")),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("beat_at", sa.Float, nullable=False, index=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "expected_totals",
        sa.Column("server", sa.String, primary_key=True),
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("record", sa.Integer, primary_key=True),
        sa.Column("total", sa.String, nullable=False),
    )
