"""Secrets that stand for a person. Only their hashes are stored, and each kind opens only its own door."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.store import Store
from odoogate.store.people import Person, Token

_MOST_CONNECTIONS = 50


class Kind(StrEnum):
    GATEWAY = "gateway"  # for /mcp, made by its owner
    ACCESS = "access"  # for /mcp, made through OAuth
    REFRESH = "refresh"
    CODE = "code"
    SESSION = "session"  # for the console, and the only kind that can approve


LIFETIMES = {
    Kind.GATEWAY: None,
    Kind.ACCESS: 3600,
    Kind.REFRESH: 30 * 86_400,
    Kind.CODE: 120,
    Kind.SESSION: 12 * 3600,
}


@dataclass(frozen=True)
class Tokens:
    store: Store
    server: str

    def mint(
        self, person: Person, kind: Kind, label: str = "", family: str = "", **details: Any
    ) -> tuple[str, Token]:
        secret, now, lifetime = f"og{kind[0]}_{secrets.token_hex(24)}", time.time(), LIFETIMES[kind]
        family = family or secrets.token_hex(6)
        return secret, Token(
            _hash(secret),
            kind,
            family,
            self.server,
            person.uid,
            label[:80],
            details,
            now,
            lifetime and now + lifetime,
        )

    async def issue(self, person: Person, kind: Kind, label: str = "", **details: Any) -> str:
        if kind is not Kind.SESSION and len(await self.connections(person)) >= _MOST_CONNECTIONS:
            raise GateError(
                Code.TOO_LARGE, f"a person has {_MOST_CONNECTIONS} connections at most. Revoke one."
            )
        secret, token = self.mint(person, kind, label, **details)
        await self.store.write(lambda database: database.people.add_tokens(token))
        return secret

    async def holder(self, secret: str, *kinds: Kind) -> tuple[Token, Person] | None:
        found = await self.store.read(lambda database: database.people.holder(self.server, _hash(secret)))
        return found if found and found[0].kind in kinds else None

    async def connections(self, person: Person) -> list[Token]:
        return await self.store.read(
            lambda database: database.people.tokens_of(person, Kind.GATEWAY, Kind.REFRESH)
        )

    async def revoke(self, person: Person, family: str) -> bool:
        return await self.store.write(lambda database: database.people.revoke(person, family))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
