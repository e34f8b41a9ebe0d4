"""Each person's conversations in the console."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, select

from odoogate.store.connection import Connections
from odoogate.store.tables import conversations

_MOST = 200


class Key(NamedTuple):
    server: str
    uid: int
    id: str


class ConversationTable:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def titles(self, server: str, uid: int) -> dict[str, str]:
        query = select(conversations.c.id, conversations.c.title).filter_by(server=server, uid=uid)
        with self._connections.transaction(write=False) as connection:
            return dict(
                connection.execute(query.order_by(conversations.c.updated_at.desc()).limit(_MOST)).all()
            )

    def body(self, key: Key) -> str | None:
        with self._connections.transaction(write=False) as connection:
            return _body(connection, key)

    def add(self, key: Key, title: str, body: str) -> None:
        row = {**key._asdict(), "title": title, "updated_at": time.time(), "busy_until": 0, "body": body}
        with self._connections.transaction(write=True) as connection:
            connection.execute(conversations.insert(), row)

    def take(self, key: Key, seconds: float) -> str | None:
        """Its body, unless a turn is running in it, on any replica."""
        free = (
            conversations.update().filter_by(**key._asdict()).where(conversations.c.busy_until < time.time())
        )
        with self._connections.transaction(write=True) as connection:
            if connection.execute(free.values(busy_until=time.time() + seconds)).rowcount != 1:
                return None
            return _body(connection, key)

    def hold(self, key: Key, seconds: float) -> None:
        """For longer, unless it has been released."""
        held = conversations.update().filter_by(**key._asdict()).where(conversations.c.busy_until > 0)
        with self._connections.transaction(write=True) as connection:
            connection.execute(held.values(busy_until=time.time() + seconds))

    def save(self, key: Key, title: str, body: str, *, release: bool) -> None:
        values = {
            "title": title,
            "updated_at": time.time(),
            "body": body,
            **({"busy_until": 0} if release else {}),
        }
        with self._connections.transaction(write=True) as connection:
            connection.execute(conversations.update().filter_by(**key._asdict()).values(values))

    def delete(self, key: Key) -> None:
        with self._connections.transaction(write=True) as connection:
            connection.execute(conversations.delete().filter_by(**key._asdict()))


def _body(connection: Connection, key: Key) -> str | None:
    body: str | None = connection.scalar(select(conversations.c.body).filter_by(**key._asdict()))
    return body
