"""The team server: people, tokens, OAuth clients, sign-in attempts, exposure and uploads."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _owner() -> list[sa.Column[Any]]:
    return [
        sa.Column("server", sa.String, primary_key=True),
        sa.Column("uid", sa.Integer, primary_key=True, autoincrement=False),
    ]


def upgrade() -> None:
    op.create_table(
        "people",
        *_owner(),
        *_required(sa.String, "login", "name", "created"),
        sa.Column("sealed_key", sa.Text),
    )
    op.create_table(
        "tokens",
        sa.Column("hash", sa.String, primary_key=True),
        sa.Column("family", sa.String, nullable=False, index=True),
        *_required(sa.String, "kind", "server", "label"),
        *_required(sa.Integer, "uid"),
        *_required(sa.Text, "details"),
        *_required(sa.Float, "created_at"),
        sa.Column("expires_at", sa.Float),
        *_required(sa.Boolean, "spent"),
    )
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.String, primary_key=True),
        *_required(sa.Text, "sealed"),
        sa.Column("expires_at", sa.Float),
    )
    op.create_table(
        "attempts",
        sa.Column("key", sa.String, nullable=False, index=True),
        *_required(sa.Float, "expires_at"),
    )
    op.create_table(
        "exposures",
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        *_required(sa.String, "author"),
        *_required(sa.Float, "created_at"),
        *_required(sa.Text, "body"),
    )
    op.create_table(
        "uploads",
        *_owner(),
        sa.Column("name", sa.String, primary_key=True),
        *_required(sa.Integer, "size"),
        *_required(sa.Float, "created_at"),
        *_required(sa.LargeBinary, "content"),
    )
    op.create_index("ix_audit_user", "audit", ["user"])
