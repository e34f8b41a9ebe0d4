"""The audit log: each row's hash covers its own content and the row before it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select

from odoogate.store.connection import Connections
from odoogate.store.tables import audit, audit_head
from odoogate.tools.audit import Entry

# Part of the stored format: rows written by a release must verify in every later one.
HASHED = (
    "id", "at", "user", "database", "face", "tool", "model", "operation", "ids", "count", "duration_ms",
    "outcome", "plan",
)  # fmt: skip
_HEAD, _MOVE_HEAD, _INSERT = select(audit_head).with_for_update(), audit_head.update(), audit.insert()


@dataclass(frozen=True)
class Verdict:
    rows: int
    head: str
    fault: str | None = None


class AuditChain:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def append(self, entry: Entry) -> None:
        with self._connections.transaction(write=True) as connection:
            last_id, previous = connection.execute(_HEAD).one()
            row = {
                **vars(entry),
                "id": last_id + 1,
                "at": _stamp(datetime.now(UTC)),
                "ids": ",".join(map(str, entry.ids)),
            }
            row["hash"] = _hash(previous, row)
            connection.execute(_INSERT, row)
            connection.execute(_MOVE_HEAD, {"last_id": row["id"], "hash": row["hash"]})

    def rows(
        self,
        limit: int | None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        refused: bool = False,
        **equal: str | None,
    ) -> Iterator[Mapping[str, Any]]:
        """Newest first."""
        conditions = [audit.c[name] == value for name, value in equal.items() if value]
        conditions += [audit.c.at >= _stamp(since)] if since else []
        conditions += [audit.c.at < _stamp(until)] if until else []
        conditions += [audit.c.outcome != "OK"] if refused else []
        with self._connections.transaction(write=False) as connection:
            query = select(audit).where(*conditions).order_by(audit.c.id.desc()).limit(limit)
            for row in connection.execute(query):
                yield row._asdict()

    def verify(self) -> Verdict:
        count, previous = 0, ""
        with self._connections.transaction(write=False) as connection:
            for row in connection.execute(select(audit).order_by(audit.c.id)).mappings():
                if row["id"] != count + 1:
                    return Verdict(count, previous, f"row {count + 1} is missing")
                if row["hash"] != _hash(previous, dict(row)):
                    return Verdict(count, previous, f"row {row['id']} was changed")
                count, previous = count + 1, row["hash"]
            if [tuple(head) for head in connection.execute(select(audit_head))] != [(count, previous)]:
                return Verdict(count, previous, f"the chain should not end at row {count}")
        return Verdict(count, previous)


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def _hash(previous: str, row: Mapping[str, Any]) -> str:
    return hashlib.sha256(
        json.dumps([previous, *(row[name] for name in HASHED)], default=repr).encode()
    ).hexdigest()
