"""The one road of every call: arguments, policy, Odoo, audit, result."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from odoogate.changes.plan import Desk, Plan, Step
from odoogate.changes.view import PlanError
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.identity import Company, Identity
from odoogate.odoo.reader import Reader
from odoogate.odoo.session import Session
from odoogate.policy.exposure import Exposure
from odoogate.policy.grants import granted_methods
from odoogate.policy.rules import MODEL_NAME, Policy
from odoogate.policy.slips import find_slips, refuse_slips
from odoogate.query.scope import Call, Scope
from odoogate.query.table import Table
from odoogate.tasks import Memo
from odoogate.tools import registry
from odoogate.tools.audit import AuditLog, Entry
from odoogate.tools.tool import Answer, Tool

if TYPE_CHECKING:
    from odoogate.changes.clerk import Clerk

log = logging.getLogger(__name__)

Progress = Callable[[int, int], Awaitable[None]]  # steps that have run, and steps in all


@dataclass(frozen=True)
class Caller:
    face: str
    username: str | None = None  # as configured; Odoo has the last word
    database: str | None = None
    company_id: int | None = None
    default_limit: int = 20
    allow_write: bool = False
    workspace: str = ""
    approvals: str = ""  # the console's page for plans
    admit: Callable[[], None] | None = None  # raises for a call too many


class Road:
    def __init__(
        self,
        session: Session,
        policy: Callable[[], Policy],
        audit: AuditLog,
        desk: Desk | None,
        caller: Caller,
    ) -> None:
        """A face that never changes anything has no desk."""
        self.policy = policy
        self._session = session
        self._audit = audit
        self._desk = desk
        self._caller = caller
        self._exposure: Exposure | None = None
        self._slips: Memo[None, list[str]] = Memo(session.remember)
        self._running: set[asyncio.Task[None]] = set()

    def tools(self) -> list[Tool]:
        """Those that are listed, and the only ones that can be called."""
        granted: set[str] = set()
        if self._caller.allow_write:
            with suppress(GateError):  # each call says what is wrong with the policy
                granted = granted_methods(self.policy())
        return [tool for tool in registry.TOOLS.values() if tool.offered is None or tool.offered(granted)]

    async def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, progress: Progress | None = None
    ) -> Answer:
        """Run a tool by its MCP name. `str()` of the answer is what an agent reads."""
        async with self._audited(tool if MODEL_NAME.fullmatch(tool) else "?") as call:
            if self._caller.admit:
                self._caller.admit()
            found = registry.find_tool(tool)
            if not isinstance(arguments, Mapping | None):
                raise invalid("the arguments are not a JSON object. Send the call again, whole.")
            call.operation, call.model = found.operation, (arguments or {}).get("model")
            if found.offered:
                self._require_offered(found)
            given = found.read_arguments(arguments or {}, call)
            answer: Answer | None = found.offline(call, **given) if found.offline else None
            if answer is None:
                scope = await self._scope(call, given.pop("company", None))
                answer = await found.run(
                    await self._clerk(scope, tool, progress) if found.offered else scope, **given
                )
            call.raise_faults()
            call.count = len(answer.rows) if isinstance(answer, Table) else len(call.ids)
            return answer

    def under(self, policy: Policy, face: str) -> Self:
        """The same user's road under another policy. The caller sees to it that this is no wider."""
        other = type(self)(
            self._session, lambda: policy, self._audit, self._desk, replace(self._caller, face=face)
        )
        other._running = self._running
        return other

    async def finish(self) -> None:
        """Wait for the plans that are still running though their calls were cancelled."""
        await asyncio.gather(*self._running, return_exceptions=True)

    def _require_offered(self, tool: Tool) -> None:
        if not self._caller.allow_write:
            raise GateError(
                Code.NOT_EXPOSED, f"{tool.name} is off: odoogate was started without --allow-write."
            )
        self.policy()
        if tool not in self.tools():
            raise GateError(
                Code.NOT_EXPOSED, f"{tool.name} is off: the policy grants nothing that it can do."
            )

    async def _clerk(self, scope: Scope, tool: str, progress: Progress | None = None) -> "Clerk":
        from odoogate.changes.clerk import Clerk  # which a process that only reads never loads

        async def record(plan: Plan, step: Step) -> None:
            done = step.status == "done"
            outcome = "OK" if done else plan.fault.code if plan.fault else Code.OUTCOME_UNKNOWN
            ids = (
                step.records
                if step.method == "create"
                else [ref for ref in step.ids if isinstance(ref, int)] or step.records
            )
            row = Call(model=step.model, operation=step.method, plan=plan.id)
            entry = self._entry(tool, row, time.time() - step.sent_at, outcome)
            await self._audit.append(replace(entry, ids=tuple(ids), count=len(ids) * done))
            if progress:
                with suppress(Exception):  # whoever listened may be gone; the plan goes on
                    await progress(sum(each.status == "done" for each in plan.steps), len(plan.steps))

        assert self._desk, "only a face with a desk allows changes"
        desk = replace(self._desk, server=await self._session.whole_name(self._desk.server))
        return Clerk(scope, desk, record, self._running, self._caller.workspace, self._caller.approvals)

    async def _scope(self, call: Call, company: str | None, *, despite_slips: bool = False) -> Scope:
        session, policy, caller = self._session, self.policy(), self._caller
        if self._exposure is None or self._exposure.policy is not policy:
            self._exposure, self._slips = Exposure(policy, session), Memo(session.remember)
        exposure, slips, identity = self._exposure, self._slips, await session.identity()
        self._require_own_key(identity)
        if policy.typed and not despite_slips:
            refuse_slips(policy, await slips.get(None, lambda: find_slips(policy, session)))
        scope = Scope(
            session=session,
            exposure=exposure,
            identity=identity,
            companies=identity.companies,
            reader=Reader(
                session.backend, await session.dialect(), {"lang": identity.lang, "tz": identity.zone.key}
            ),
            call=call,
            default_limit=caller.default_limit,
            follows=policy.follow_relations,
            writes=caller.allow_write,
        )
        if caller.company_id:
            scope = scope.within(_configured_company(identity, caller.company_id))
        return scope.within(_company(scope.companies, company)) if company else scope

    def _require_own_key(self, identity: Identity) -> None:
        # JSON-2 takes no login, so a key of someone else would silently answer as them.
        expected = self._caller.username
        if (
            identity.server.transport == "json2"
            and expected
            and expected.casefold() != identity.login.casefold()
        ):
            raise GateError(
                Code.AUTHENTICATION_FAILED,
                f"the key is not that of {expected}. Correct ODOO_USERNAME or ODOO_API_KEY.",
            )

    @asynccontextmanager
    async def _audited(
        self, tool: str, call: Call | None = None, *, only_if_rows: bool = False
    ) -> AsyncIterator[Call]:
        call, started, outcome = call or Call(), time.perf_counter(), "OK"
        self._audit.prepare()
        try:
            yield call
        except asyncio.CancelledError:
            outcome = "CANCELLED"
            raise
        except Exception as error:  # noqa: BLE001 - whatever it is, it is audited and told as a clear error
            told = _as_told(tool, call, error)
            outcome = told.code.value
            raise told from (None if told is error else error)
        finally:
            if call.ids or outcome != "OK" or not only_if_rows:
                try:
                    await self._audit.append(self._entry(tool, call, time.perf_counter() - started, outcome))
                except GateError as error:
                    raise _as_told(tool, call, error) from None

    def _entry(self, tool: str, call: Call, seconds: float, outcome: str) -> Entry:
        given = outcome == "OK"
        model = call.model.strip() if isinstance(call.model, str) else ""
        return Entry(
            user=self._session.login or self._caller.username or "",
            database=self._caller.database or "",
            face=self._caller.face,
            tool=tool,
            model=model if MODEL_NAME.fullmatch(model) else "",
            operation=call.operation or "",
            ids=tuple(call.ids) if given else (),
            count=(call.count or len(call.ids)) if given else 0,
            duration_ms=round(seconds * 1000),
            outcome=str(outcome),
            plan=call.plan,
        )


def _as_told(tool: str, call: Call, error: Exception) -> GateError:
    if not isinstance(error, GateError):
        log.error("%s failed unexpectedly", tool, exc_info=error)
        message = (
            f"odoogate could not process Odoo's reply ({type(error).__name__}). Its log has the details."
        )
        error = GateError(Code.ODOO_UNAVAILABLE, message)
    if call.sent and not isinstance(error, PlanError):
        return GateError(
            Code.OUTCOME_UNKNOWN,
            f"plan {call.plan} unknown: a change was sent to Odoo, and then this went wrong ({error.code}). "
            "Do not retry. Ask odoo_plan later.",
        )
    return error


def _listing(companies: Sequence[Company]) -> str:
    return "; ".join(f"{company.name} #{company.id}" for company in companies)


def _configured_company(identity: Identity, company_id: int) -> Company:
    for company in identity.companies:
        if company.id == company_id:
            return company
    raise GateError(
        Code.INVALID_CONFIG,
        f"ODOO_COMPANY_ID {company_id} is not one of this user's: {_listing(identity.companies)}.",
    )


def _company(companies: Sequence[Company], text: str) -> Company:
    wanted = text.casefold()
    exact = [
        c
        for c in companies
        if wanted in (str(c.id), f"#{c.id}", c.name.casefold(), f"{c.name} #{c.id}".casefold())
    ]
    if len(exact) != 1:
        raise invalid(
            f"company {quoted(text)} is not one of those open to you. Use one of: {_listing(companies)}."
        )
    return exact[0]
