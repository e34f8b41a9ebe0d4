"""Puts a Gate together from settings. Every face starts here."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Literal

from odoogate.changes.plan import Desk
from odoogate.changes.workspace import Workspace
from odoogate.odoo.rpc import RpcBackend
from odoogate.odoo.session import Session
from odoogate.policy.rules import Policy, load_policy
from odoogate.settings import Settings, load_settings
from odoogate.store import Store
from odoogate.tools.gate import Gate
from odoogate.tools.road import Caller


@asynccontextmanager
async def connect(
    url: str | None = None,
    api_key: str | None = None,
    *,
    db: str | None = None,
    username: str | None = None,
    company_id: int | None = None,
    transport: Literal["auto", "json2", "jsonrpc"] | None = None,
    policy: str | PathLike[str] | None = None,
    default_limit: int | None = None,
    timeout: float | None = None,  # noqa: ASYNC109 - a setting: it bounds each request, not this block
    max_response_bytes: int | None = None,
    allow_write: bool | None = None,
    workspace: str | PathLike[str] | None = None,
    plan_lifetime: float | None = None,
    home: str | PathLike[str] | None = None,
) -> AsyncIterator[Gate]:
    """A gate to one Odoo, as one user. What is not given comes from the config file and the environment."""
    settings = load_settings(
        url=url,
        api_key=api_key,
        db=db,
        username=username,
        company_id=company_id,
        transport=transport,
        policy=policy and fspath(policy),
        default_limit=default_limit,
        timeout=timeout,
        max_response_bytes=max_response_bytes,
        allow_write=allow_write,
        workspace=workspace,
        plan_lifetime=plan_lifetime,
        home=Path(home) if home else None,
    )
    async with open_gate(settings, "python") as gate:
        gate.policy()
        yield gate


@asynccontextmanager
async def open_gate(settings: Settings, face: str) -> AsyncIterator[Gate]:
    """Touches neither Odoo, the policy nor the store until a call needs them."""
    async with AsyncExitStack() as stack:
        store = Store(settings.home, settings.store_address)
        stack.push_async_callback(store.close)
        backend = RpcBackend(settings)
        stack.push_async_callback(backend.close)
        session = Session(backend)
        stack.callback(session.close)
        desk = Desk(store, Workspace(settings.workspace_folder), settings.server, settings.plan_lifetime)
        gate = Gate(
            session, cache(lambda: load_policy(settings.policy)), store, desk, caller_of(settings, face)
        )
        stack.push_async_callback(gate.finish)
        yield gate


def company_policy(settings: Settings) -> Policy | None:
    """None where nobody has set one."""
    return load_policy(settings.policy) if settings.has_policy else None


def caller_of(settings: Settings, face: str) -> Caller:
    return Caller(
        face,
        settings.username,
        settings.db,
        settings.company_id,
        settings.default_limit,
        settings.allow_write,
        str(settings.workspace_folder),
    )
