"""The team's people, their tokens, and the OAuth clients that they consent to."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlalchemy import Row, func, or_, select

from odoogate.store.connection import Connections
from odoogate.store.tables import attempts, conversations, oauth_clients, people, tokens, uploads


@dataclass(frozen=True)
class Person:
    server: str
    uid: int
    login: str
    name: str
    created: str
    sealed_key: str | None = field(repr=False)


@dataclass(frozen=True)
class Token:
    hash: str
    kind: str
    family: str
    server: str
    uid: int
    label: str
    details: dict[str, Any]
    created_at: float
    expires_at: float | None
    spent: bool = False


class PeopleTables:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def keep(self, person: Person, seal: Callable[[], str]) -> Person:
        """The key is sealed during the writer's turn, so that a rotation cannot pass it by."""
        own = {"server": person.server, "uid": person.uid}
        with self._connections.transaction(write=True) as connection:
            # In a restored Odoo database the id can be someone else's now.
            same = select(people.c.uid).filter_by(**own, created=person.created)
            if connection.scalar(same) is None:
                for table in (tokens, conversations, uploads):
                    connection.execute(table.delete().filter_by(**own))
            kept = replace(person, sealed_key=seal())
            connection.execute(people.delete().filter_by(**own))
            connection.execute(people.insert(), asdict(kept))
        return kept

    def persons(self, **equal: Any) -> list[Person]:
        with self._connections.transaction(write=False) as connection:
            return [
                Person(**row._asdict())
                for row in connection.execute(select(people).filter_by(**equal).order_by("login"))
            ]

    def forget_key(self, person: Person) -> None:
        """Unless it has been renewed meanwhile."""
        own = {"server": person.server, "uid": person.uid, "sealed_key": person.sealed_key}
        with self._connections.transaction(write=True) as connection:
            connection.execute(people.update().filter_by(**own).values(sealed_key=None))

    def remove(self, person: Person) -> None:
        with self._connections.transaction(write=True) as connection:
            for table in (tokens, conversations, uploads, people):
                connection.execute(table.delete().filter_by(server=person.server, uid=person.uid))

    def reseal(self, rotate: Callable[[str], str]) -> int:
        count = 0
        with self._connections.transaction(write=True) as connection:
            for table, column in ((people, people.c.sealed_key), (oauth_clients, oauth_clients.c.sealed)):
                for sealed in connection.scalars(select(column).where(column.is_not(None))).all():
                    count += connection.execute(
                        table.update().where(column == sealed).values({column: rotate(sealed)})
                    ).rowcount
        return count

    def forget_sealed(self) -> int:
        """For a lost master key. Returns how many people's keys that were."""
        with self._connections.transaction(write=True) as connection:
            connection.execute(oauth_clients.delete())
            stored = people.update().where(people.c.sealed_key.is_not(None))
            return connection.execute(stored.values(sealed_key=None)).rowcount

    def add_tokens(self, *new: Token, spending: str | None = None) -> bool:
        """With `spending`, only if that token is not spent yet, and it then is."""
        with self._connections.transaction(write=True) as connection:
            unspent = tokens.update().filter_by(hash=spending, spent=False).values(spent=True)
            if spending and connection.execute(unspent).rowcount != 1:
                return False
            connection.execute(
                tokens.insert(), [{**asdict(token), "details": json.dumps(token.details)} for token in new]
            )
        return True

    def holder(self, server: str, token_hash: str) -> tuple[Token, Person] | None:
        with self._connections.transaction(write=False) as connection:
            row = connection.execute(
                select(tokens).filter_by(hash=token_hash, server=server).where(_live())
            ).first()
            person = row and connection.execute(select(people).filter_by(server=server, uid=row.uid)).first()
        return (_token(row), Person(**person._asdict())) if row and person else None

    def tokens_of(self, person: Person, *kinds: str) -> list[Token]:
        query = (
            select(tokens)
            .filter_by(server=person.server, uid=person.uid, spent=False)
            .where(_live(), tokens.c.kind.in_(kinds))
        )
        with self._connections.transaction(write=False) as connection:
            return [_token(row) for row in connection.execute(query.order_by(tokens.c.created_at))]

    def revoke(self, person: Person, family: str) -> bool:
        with self._connections.transaction(write=True) as connection:
            return (
                connection.execute(
                    tokens.delete().filter_by(server=person.server, uid=person.uid, family=family)
                ).rowcount
                > 0
            )

    def add_client(self, client_id: str, seal: Callable[[], str], expires_at: float) -> None:
        with self._connections.transaction(write=True) as connection:
            connection.execute(
                oauth_clients.insert(), {"id": client_id, "sealed": seal(), "expires_at": expires_at}
            )

    def client(self, client_id: str) -> str | None:
        with self._connections.transaction(write=False) as connection:
            sealed: str | None = connection.scalar(select(oauth_clients.c.sealed).filter_by(id=client_id))
        return sealed

    def keep_client(self, client_id: str) -> None:
        with self._connections.transaction(write=True) as connection:
            connection.execute(oauth_clients.update().filter_by(id=client_id).values(expires_at=None))

    def attempt(self, most: dict[str, int], seconds: float) -> float | None:
        """Count an attempt under each key, before it is made. None if one of them has had its fill."""
        now = time.time()
        with self._connections.transaction(write=True) as connection:
            for key, limit in most.items():
                recent = select(func.count()).where(attempts.c.key == key, attempts.c.expires_at > now)
                if (connection.scalar(recent) or 0) >= limit:
                    return None
            connection.execute(attempts.insert(), [{"key": key, "expires_at": now + seconds} for key in most])
        return now + seconds

    def forgive(self, attempt: float, *keys: str) -> None:
        """Take back one attempt, and all of those under `keys`."""
        with self._connections.transaction(write=True) as connection:
            connection.execute(
                attempts.delete().where(or_(attempts.c.expires_at == attempt, attempts.c.key.in_(keys)))
            )

    def sweep(self) -> None:
        with self._connections.transaction(write=True) as connection:
            for table in (tokens, oauth_clients, attempts):
                connection.execute(table.delete().where(table.c.expires_at < time.time()))


def _live() -> Any:
    return or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > time.time())


def _token(row: Row[Any]) -> Token:
    return Token(**{**row._asdict(), "details": json.loads(row.details)})
