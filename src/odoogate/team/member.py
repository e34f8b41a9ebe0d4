"""One person's own way to Odoo. Nothing in it is shared with another person but the wait for a turn."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from odoogate.api import caller_of
from odoogate.changes.plan import Desk, Files
from odoogate.changes.workspace import plain_name
from odoogate.errors import Code, GateError, did_you_mean, near, quoted
from odoogate.odoo.account import Account
from odoogate.odoo.backend import RefusedError, Server
from odoogate.odoo.rpc import RpcBackend
from odoogate.odoo.session import Session
from odoogate.policy.rules import Policy
from odoogate.settings import Settings
from odoogate.store import Store
from odoogate.tasks import Memo
from odoogate.team.assignments import NOTHING, Assignments
from odoogate.tools.gate import Gate

OWN_TURNS = 4  # so that one busy person holds only a few places in the queue for Odoo
_GROUP_SECONDS = 60


class Share:
    """What one person may use of a replica. It outlasts their Member, which a new sign-in replaces."""

    def __init__(self, settings: Settings, shared: asyncio.Semaphore, *, alone: bool = False) -> None:
        turns = settings.odoo_concurrency
        self.own = asyncio.Semaphore(turns if alone else min(OWN_TURNS, max(1, turns // 2)))
        self.shared = shared
        self._most = settings.calls_per_minute
        self._left, self._at = float(self._most), time.monotonic()

    def admit(self) -> None:
        """So many calls a minute, which may come all at once."""
        now = time.monotonic()
        self._left, self._at = min(self._most, self._left + (now - self._at) * self._most / 60), now
        if self._left < 1:
            raise GateError(
                Code.RATE_LIMITED, f"you have made over {self._most} calls in a minute. Wait a little."
            )
        self._left -= 1


@dataclass
class _Turns:
    """A Backend that waits for its turn, and says so when Odoo no longer accepts the key."""

    backend: RpcBackend
    share: Share
    refused: Callable[[], Awaitable[str]] | None
    _server: Server | None = None

    async def server(self) -> Server:
        try:
            if self._server is None:  # logging in is Odoo's dearest request
                async with self.share.own, self.share.shared:
                    self._server = await self.backend.server()
            return self._server
        except GateError as error:
            raise await self._told(error) from None

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool = False) -> Any:
        try:
            async with self.share.own, self.share.shared:
                return await self.backend.call(model, method, arguments, bulk=bulk)
        except GateError as error:
            raise await self._told(error) from None

    async def _told(self, error: GateError) -> GateError:
        if error.code is Code.AUTHENTICATION_FAILED and self.refused:
            return RefusedError(error.code, await self.refused())
        return error


@dataclass(frozen=True)
class Uploads:
    store: Store
    server: str
    session: Session
    page: str
    otherwise: Files | None = None

    async def read(self, name: str) -> bytes:
        uid, name = (await self.session.backend.server()).uid, plain_name(name)
        if content := await self.store.read(
            lambda database: database.uploads.content(self.server, uid, name)
        ):
            return content
        if self.otherwise:
            return await self.otherwise.read(name)
        there = await self.store.read(lambda database: database.uploads.listed(self.server, uid))
        hint = did_you_mean(near(name, (upload.name for upload in there), 0.7))
        raise GateError(
            Code.NOT_FOUND,
            f"the workspace has no file {quoted(name)}.{hint} The user uploads files at {self.page}",
        )


class Member:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        share: Share,
        refused: Callable[[], Awaitable[str]] | None = None,
        folder: Files | None = None,
    ) -> None:
        """`settings` hold this person's login and key. Without `refused` they are the server's one user."""
        self._backend = RpcBackend(settings)
        self.session = Session(_Turns(self._backend, share, refused))
        self.account = Account(self.session)
        self.users = 0  # requests that are using it
        self.doubted_at: float | None = None  # when Odoo refused the key, in what may be a lock-out
        self._policy: Policy | GateError = NOTHING
        self._groups: Memo[None, set[int]] = Memo(_GROUP_SECONDS)
        self.files = Uploads(store, settings.server, self.session, f"{settings.address}/connections", folder)
        desk = Desk(store, self.files, settings.server, settings.plan_lifetime)
        caller = replace(caller_of(settings, "console"), approvals=f"{settings.address}/approvals")
        self.console = Gate(self.session, self.policy, store, desk, caller)
        agent = replace(caller, face="http", admit=share.admit)
        self.agent = Gate(self.session, self.policy, store, desk, agent)

    @property
    def locks_out(self) -> bool:
        return self._backend.locks_out

    def policy(self) -> Policy:
        if isinstance(self._policy, GateError):
            raise GateError(self._policy.code, self._policy.message)
        return self._policy

    async def follow(self, exposure: Assignments | Policy) -> None:
        """Take up the policy that holds now. If that cannot be told, calls fail."""
        if isinstance(exposure, Policy):
            self._policy = exposure
            return
        try:
            by_group = any(each.kind == "group" for each in exposure.assigned)
            groups = await self._groups.get(None, self.account.group_ids) if by_group else set()
            uid = (await self.session.backend.server()).uid if exposure.assigned else 0
            self._policy = exposure.policy(exposure.name_for(uid, groups))
        except GateError as error:
            self._policy = error

    async def close(self) -> None:
        await self.agent.finish()
        await self.console.finish()
        self._groups.close()
        self.session.close()
        await self._backend.close()
