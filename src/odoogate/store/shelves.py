"""What a team keeps in the store so that every replica has it: the exposure, and each person's uploads."""

import time
from typing import NamedTuple

from sqlalchemy import func, select

from odoogate import limits
from odoogate.errors import Code, GateError
from odoogate.store.audit import append_row
from odoogate.store.connection import Connections
from odoogate.store.tables import exposures, uploads
from odoogate.tools.audit import Entry


class Upload(NamedTuple):
    name: str
    size: int
    created_at: float


class ExposureTable:
    """Every version is kept. The last one holds."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def newer_than(self, version: int) -> tuple[int, str] | None:
        query = select(exposures.c.version, exposures.c.body).where(exposures.c.version > version)
        with self._connections.transaction(write=False) as connection:
            row = connection.execute(query.order_by(exposures.c.version.desc()).limit(1)).first()
        return (row.version, row.body) if row else None

    def add(self, after: int, body: str, entry: Entry) -> bool:
        with self._connections.transaction(write=True) as connection:
            if (connection.scalar(select(func.max(exposures.c.version))) or 0) != after:
                return False
            connection.execute(
                exposures.insert(),
                {"version": after + 1, "author": entry.user, "created_at": time.time(), "body": body},
            )
            append_row(connection, entry)  # together, so that no change goes unaudited
        return True


class UploadTable:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def listed(self, server: str, uid: int) -> list[Upload]:
        query = select(uploads.c.name, uploads.c.size, uploads.c.created_at).filter_by(server=server, uid=uid)
        with self._connections.transaction(write=False) as connection:
            return [Upload(*row) for row in connection.execute(query.order_by(uploads.c.name))]

    def content(self, server: str, uid: int, name: str) -> bytes | None:
        with self._connections.transaction(write=False) as connection:
            content: bytes | None = connection.scalar(
                select(uploads.c.content).filter_by(server=server, uid=uid, name=name)
            )
        return content

    def put(self, server: str, uid: int, name: str, content: bytes) -> None:
        """Never over another file: a plan may be waiting to attach that one."""
        own = {"server": server, "uid": uid}
        with self._connections.transaction(write=True) as connection:
            sizes = dict(connection.execute(select(uploads.c.name, uploads.c.size).filter_by(**own)).all())
            if name in sizes:
                raise GateError(
                    Code.INVALID_INPUT,
                    f"the workspace already has {name}. Delete that one, or rename this one.",
                )
            if len(sizes) >= limits.UPLOADS or sum(sizes.values()) + len(content) > limits.UPLOAD_BYTES:
                raise GateError(
                    Code.TOO_LARGE,
                    f"a workspace holds {limits.UPLOADS} files and {limits.UPLOAD_BYTES // 2**20} "
                    "MiB. Delete some.",
                )
            connection.execute(
                uploads.insert(),
                {**own, "name": name, "size": len(content), "created_at": time.time(), "content": content},
            )

    def delete(self, server: str, uid: int, name: str) -> None:
        with self._connections.transaction(write=True) as connection:
            connection.execute(uploads.delete().filter_by(server=server, uid=uid, name=name))
