"""The team: who is in it, their gates, and the exposure that they share."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from math import inf

from pydantic import SecretStr

from odoogate.api import company_policy
from odoogate.changes.workspace import Workspace
from odoogate.errors import Code, GateError, invalid
from odoogate.settings import Settings
from odoogate.store import Store
from odoogate.store.people import Person
from odoogate.team.assignments import Assignments
from odoogate.team.member import Member, Share
from odoogate.team.tokens import Tokens
from odoogate.team.vault import Vault
from odoogate.tools.audit import Entry

_MOST_MEMBERS = 200  # kept ready in memory; others are opened again when they next call
_ATTEMPT_SECONDS = 900
_EVERYONE = "sign-in"
LOCK_OUT_SECONDS = 70  # Odoo's own lock-out lasts 60


class Team:
    def __init__(self, settings: Settings) -> None:
        if not settings.url:
            raise GateError(Code.INVALID_CONFIG, "ODOO_URL must be set: it is the Odoo that the team uses.")
        self.settings = settings
        self.store = Store(settings.home, settings.store_address)
        self.vault = Vault(settings.home, settings.master_key)
        self.tokens = Tokens(self.store, settings.server)
        self.fixed = company_policy(settings)
        self.turns: dict[asyncio.Task[None], int] = {}  # the chat turns that are running, and whose they are
        self.renewal = f"Make a new API key in Odoo, and sign in with it at {settings.address}/sign-in"
        self._exposure = (0, Assignments())
        self._turns = asyncio.Semaphore(settings.odoo_concurrency)
        self._members: dict[tuple[int, str | None], Member] = {}  # the least lately used first
        self._shares: dict[int, Share] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._locks_out = False

    async def open(self) -> None:
        """Fails now, and not at someone's first call, if the store or the master key is wrong."""
        sealed = [person.sealed_key for person in await self.persons() if person.sealed_key]
        self.vault.unseal(sealed[0] if sealed else self.vault.seal(""))

    async def close(self) -> None:
        for turn in self.turns:
            turn.cancel()
        await asyncio.gather(*self.turns, return_exceptions=True)
        for key in list(self._members):
            self._retire(key)
        await asyncio.gather(*self._closing)
        await self.store.close()

    async def persons(self, **equal: object) -> list[Person]:
        return await self.store.read(
            lambda database: database.people.persons(server=self.settings.server, **equal)
        )

    async def strangers(self) -> str | None:
        """A warning, if the store's people are all of another address or database, and so out of sight."""
        servers = {
            person.server for person in await self.store.read(lambda database: database.people.persons())
        }
        if not servers or self.settings.server in servers:
            return None
        places = (server.partition(" ") for server in sorted(servers))
        told = "; ".join(
            f"--url {url}" + (f" --db {db}" if db else " and no database") for url, _, db in places
        )
        return (
            f"The people in this store signed in under other settings, and do not count under these: {told}."
        )

    async def enrol(self, login: str, key: str, face: str) -> Person:
        """Verify a person's key with Odoo, and keep it in place of their last one."""
        if not re.fullmatch(r"[0-9a-f]{40}", key):
            raise invalid(
                "that is not an API key, which is 40 digits and letters a to f. A password is not taken."
            )
        await self.open()  # a replica that began on an empty store may have another master key than the rest
        trial = Member(self._as(login, key), self.store, self._share(-1))  # strangers count as one person
        try:
            identity = await trial.session.identity()
            internal = identity.login.casefold() == login.casefold() and await trial.account.is_internal()
            created = await trial.account.created() if internal else ""
        except GateError as error:
            if error.code not in (Code.AUTHENTICATION_FAILED, Code.PERMISSION_DENIED):
                raise
            internal = False
        finally:
            self._locks_out |= trial.locks_out
            await trial.close()
        if not internal:
            await self.record("", face, "sign_in", outcome=Code.AUTHENTICATION_FAILED)
            raise GateError(
                Code.AUTHENTICATION_FAILED,
                "Odoo does not accept this key for an internal user of that login.",
            )
        person = Person(
            self.settings.server, identity.server.uid, identity.login, identity.name, created, None
        )
        await self.record(person.login, face, "sign_in")
        return await self.store.write(
            lambda database: database.people.keep(person, lambda: self.vault.seal(key))
        )

    async def sign_in(self, login: str, key: str, address: str) -> Person:
        """As `enrol`, for a stranger: attempts are counted across all replicas."""
        own = f"sign-in {address} {login.casefold()}"
        # Old versions lock out the gateway's address, and so everyone, after ten failures in a row.
        most = {own: 5, f"sign-in {address}": 20, _EVERYONE: 8 if self._locks_out else 1_000}
        attempt = await self.store.write(lambda database: database.people.attempt(most, _ATTEMPT_SECONDS))
        if attempt is None:
            raise GateError(
                Code.RATE_LIMITED, f"too many failed sign-ins. Try again in {_ATTEMPT_SECONDS // 60} minutes."
            )
        person = await self.enrol(login, key, "console")
        await self.store.write(lambda database: database.people.forgive(attempt, own, _EVERYONE))
        return person

    @asynccontextmanager
    async def member(self, person: Person | None) -> AsyncIterator[Member]:
        """A person's gates, under the policy that holds now. None is the server's one configured user."""
        key = (person.uid, person.sealed_key) if person else (0, None)
        known = self._members.get(key)
        if known and not known.users and time.monotonic() - (known.doubted_at or inf) >= LOCK_OUT_SECONDS:
            self._retire(key)
            self._members[key] = self._open(person, last_try=True)
        member = self._members[key] = self._members.pop(key) if key in self._members else self._open(person)
        member.users += 1
        try:
            await member.follow(self.fixed or (await self.exposure())[1])
            yield member
        finally:
            member.users -= 1
            self._shed(key)

    async def exposure(self) -> tuple[int, Assignments]:
        newer = await self.store.read(lambda database: database.exposure.newer_than(self._exposure[0]))
        if newer and newer[0] > self._exposure[0]:
            self._exposure = (newer[0], Assignments.model_validate_json(newer[1]))
        return self._exposure

    async def expose(self, by: str, seen: int, what: str, change: Callable[[Assignments], object]) -> None:
        """Change the exposure, unless someone else has since version `seen`."""
        if self.fixed:
            raise GateError(
                Code.PERMISSION_DENIED,
                "the policy is fixed by ODOOGATE_POLICY, so it cannot be changed here.",
            )
        changed = (await self.exposure())[1].model_copy(deep=True)
        change(changed)
        entry = self._entry(by, "console", "exposure", what, "OK")
        if not await self.store.write(
            lambda database: database.exposure.add(seen, changed.model_dump_json(), entry)
        ):
            raise invalid("someone has changed the exposure since this page was loaded. Load it again.")

    async def record(
        self, login: str, face: str, tool: str, operation: str = "", outcome: str = "OK"
    ) -> None:
        await self.store.append(self._entry(login, face, tool, operation, outcome))

    async def tidy(self) -> None:
        await self.store.write(lambda database: database.people.sweep())
        if days := self.settings.audit_days:
            # Off the writers' own thread, so that calls are audited between its rounds.
            await self.store.read(
                lambda database: database.audit.prune(datetime.now(UTC) - timedelta(days=days))
            )

    def _entry(self, login: str, face: str, tool: str, operation: str, outcome: str) -> Entry:
        return Entry(login, self.settings.db or "", face, tool, "", operation, (), 0, 0, str(outcome))

    def _open(self, person: Person | None, *, last_try: bool = False) -> Member:
        if person is None:
            return Member(
                self.settings, self.store, self._share(0), folder=Workspace(self.settings.workspace_folder)
            )
        if person.sealed_key is None:
            raise GateError(
                Code.AUTHENTICATION_FAILED,
                f"Odoo no longer accepts the key of {person.login}. {self.renewal}",
            )

        async def refused() -> str:
            # During a lock-out old versions refuse good keys too, so only a refusal after it is final.
            if member.locks_out and not (last_try and member.session.login is None):
                member.doubted_at = member.doubted_at or time.monotonic()
            else:
                await self.store.write(lambda database: database.people.forget_key(person))
            return f"Odoo no longer accepts your API key. {self.renewal}"

        settings = self._as(person.login, self.vault.unseal(person.sealed_key))
        member = Member(settings, self.store, self._share(person.uid), refused)
        return member

    def _share(self, uid: int) -> Share:
        if uid not in self._shares:
            self._shares[uid] = Share(self.settings, self._turns, alone=uid == 0)
        return self._shares[uid]

    def _as(self, login: str, key: str) -> Settings:
        return self.settings.model_copy(update={"username": login, "api_key": SecretStr(key)})

    def _shed(self, used: tuple[int, str | None]) -> None:
        """Let go of this person's members from earlier sign-ins, and of the least lately used."""
        for key, member in list(self._members.items()):
            if key == used:
                return
            if not member.users and (key[0] == used[0] or len(self._members) > _MOST_MEMBERS):
                self._retire(key)

    def _retire(self, key: tuple[int, str | None]) -> None:
        """Apart from any request, since closing waits for the member's running plans."""
        closing = asyncio.create_task(self._members.pop(key).close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)


@asynccontextmanager
async def open_team(settings: Settings) -> AsyncIterator[Team]:
    """For a command. The master key is not checked, so that a team whose key is lost can be looked after."""
    team = Team(settings)
    try:
        yield team
    finally:
        await team.close()
