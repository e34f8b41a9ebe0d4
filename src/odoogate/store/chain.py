"""How a row joins the audit log: its hash covers its own content and the row before it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.tools.audit import Entry

# Runs a statement with :named parameters, as both sqlite3 and SQLAlchemy take them.
Execute = Callable[[str, Mapping[str, Any]], Iterable[Any]]

# Part of the stored format: rows written by a release must verify in every later one.
HASHED = (
    "id", "at", "user", "database", "face", "tool", "model", "operation", "ids", "count", "duration_ms",
    "outcome", "plan",
)  # fmt: skip
_INSERT = 'INSERT INTO audit ("{}", hash) VALUES (:{}, :hash)'.format('", "'.join(HASHED), ", :".join(HASHED))
_to_json = json.JSONEncoder(default=repr).encode


def extend(execute: Execute, entries: Iterable[Entry]) -> None:
    """Within a writer's transaction."""
    heads = list(execute("SELECT last_id, hash FROM audit_head", {}))
    if len(heads) != 1 or not isinstance(heads[0][0], int):
        raise unavailable("it is damaged", "Run odoogate audit verify.")
    last_id, previous = heads[0]
    now = stamp(datetime.now(UTC))
    for entry in entries:
        last_id += 1
        row = {**vars(entry), "id": last_id, "at": now, "ids": ",".join(map(str, entry.ids))}
        row["hash"] = previous = digest(previous, [row[name] for name in HASHED])
        execute(_INSERT, row)
    execute("UPDATE audit_head SET last_id = :id, hash = :hash", {"id": last_id, "hash": previous})


def unavailable(cause: object, advice: str = "Check ODOOGATE_HOME and its free space.") -> GateError:
    return GateError(
        Code.STORE_UNAVAILABLE,
        f"the store cannot be used ({cause}), and without an audit row no data is given. {advice}",
    )


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def digest(previous: str, content: list[Any]) -> str:
    return hashlib.sha256(_to_json([previous, *content]).encode()).hexdigest()
