"""The one road of every call: arguments, policy, Odoo, audit, result."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias, cast

from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.identity import Company, Identity
from odoogate.odoo.reader import Reader
from odoogate.odoo.session import Session
from odoogate.policy.exposure import Exposure
from odoogate.policy.rules import MODEL_NAME, Policy
from odoogate.policy.slips import find_slips, refuse_slips
from odoogate.query.scope import Call, Scope
from odoogate.query.search import check_search
from odoogate.query.table import Result, Table
from odoogate.tasks import Memo
from odoogate.tools import registry
from odoogate.tools.audit import AuditLog, Entry
from odoogate.tools.review import check_policy, explain

log = logging.getLogger(__name__)

DomainArgument: TypeAlias = str | Sequence[Any] | None
CompanyArgument: TypeAlias = int | str | None


@dataclass(frozen=True)
class Caller:
    face: str
    username: str | None = None  # as configured; Odoo has the last word
    database: str | None = None
    company_id: int | None = None
    default_limit: int = 20


class Gate:
    """Odoo as one user may see it under one policy. Every method raises only GateError."""

    def __init__(
        self, session: Session, policy: Callable[[], Policy], audit: AuditLog, caller: Caller
    ) -> None:
        self.policy = policy
        self._session = session
        self._audit = audit
        self._caller = caller
        self._exposure: Exposure | None = None
        self._slips: Memo[int, list[str]] = Memo(session.remember)

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Run a tool by its MCP name. `str()` of the result is what an agent reads."""
        async with self._audited(tool if MODEL_NAME.fullmatch(tool) else "?") as call:
            found = registry.find_tool(tool)
            call.operation = found.operation
            call.model = (arguments or {}).get("model")
            given = found.read_arguments(arguments or {}, call)
            result = found.offline(call, **given) if found.offline else None
            if result is None:
                result = await found.run(await self._scope(call, given.pop("company", None)), **given)
            call.raise_faults()
            call.count = len(result.rows) if isinstance(result, Table) else len(call.ids)
            return result

    async def info(self) -> Table:
        return await self._table(registry.SERVER_INFO.name)

    async def describe(self, model: str, query: str | None = None) -> Table:
        return await self._table(registry.DESCRIBE.name, model=model, query=query)

    async def search(
        self,
        model: str,
        domain: DomainArgument = None,
        *,
        fields: Sequence[str] | None = None,
        order: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        company: CompanyArgument = None,
    ) -> Table:
        page = {"order": order, "limit": limit, "offset": offset}
        return await self._table(
            registry.SEARCH.name, model=model, domain=domain, fields=fields, company=company, **page
        )

    async def aggregate(
        self,
        model: str,
        domain: DomainArgument = None,
        *,
        group_by: Sequence[str] | None = None,
        measures: Sequence[str] | None = None,
        order: str | None = None,
        limit: int | None = None,
        company: CompanyArgument = None,
    ) -> Table:
        groups = {"group_by": group_by, "measures": measures, "order": order, "limit": limit}
        return await self._table(
            registry.AGGREGATE.name, model=model, domain=domain, company=company, **groups
        )

    async def report(
        self,
        name: str,
        *,
        date_from: date | str | None = None,
        date_to: date | str | None = None,
        as_of: date | str | None = None,
        group_by: str | None = None,
        search: str | None = None,
        limit: int | None = None,
        company: CompanyArgument = None,
    ) -> Table:
        dates = {"date_from": date_from, "date_to": date_to, "as_of": as_of}
        rest = {"group_by": group_by, "search": search, "limit": limit, "company": company}
        return await self._table(registry.REPORT.name, name=name, **dates, **rest)

    async def read_resource(self, uri: str) -> Result:
        return await self.call(registry.READ_RESOURCE.name, {"uri": uri})

    async def export(
        self,
        model: str,
        domain: DomainArgument = None,
        *,
        fields: Sequence[str] | None = None,
        order: str | None = None,
        company: CompanyArgument = None,
    ) -> AsyncIterator[Table]:
        """Every match, uncut, a page at a time. Each page is audited before it is given."""
        arguments = {"model": model, "domain": domain, "fields": fields, "order": order, "company": company}
        call = Call(model=model, operation="export")
        async with self._audited(registry.SEARCH.name, call):
            given = registry.SEARCH.read_arguments(arguments, call)
            scope = await self._scope(call, given.pop("company", None))
            pages = (await check_search(scope, **given, newest_first=False)).stream()
            page: Table | None = await anext(pages)
        while page is not None:
            yield page
            call.ids, call.count = [], 0
            async with self._audited(registry.SEARCH.name, call, only_if_rows=True):
                page = await anext(pages, None)

    async def explain(self, model: str, field: str | None = None) -> Table:
        """Whether a model or field can leave, and by which rule. It is no tool: it names hidden fields."""
        async with self._audited("explain", Call(model=model, operation="explain")) as call:
            return await explain(await self._scope(call, None), model, field)

    async def check_policy(self) -> Table:
        """What the policy names and this Odoo, or this user, lacks."""
        async with self._audited("policy_check", Call(operation="check")) as call:
            return await check_policy(await self._scope(call, None, despite_slips=True))

    async def _table(self, tool: str, /, **arguments: Any) -> Table:
        return cast(Table, await self.call(tool, arguments))

    async def _scope(self, call: Call, company: str | None, *, despite_slips: bool = False) -> Scope:
        session, policy = self._session, self.policy()
        if self._exposure is None or self._exposure.policy is not policy:
            self._exposure, self._slips = Exposure(policy, session), Memo(session.remember)
        exposure, identity = self._exposure, await session.identity()
        self._require_own_key(identity)
        if policy.typed and not despite_slips:
            refuse_slips(policy, await self._slips.get(0, lambda: find_slips(policy, session)))
        reader = Reader(
            session.backend, await session.dialect(), {"lang": identity.lang, "tz": identity.zone.key}
        )
        caller = self._caller
        scope = Scope(
            session,
            exposure,
            identity,
            identity.companies,
            reader,
            call,
            caller.default_limit,
            policy.follow_relations,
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
        except GateError as error:
            outcome = error.code.value
            raise
        except asyncio.CancelledError:
            outcome = "CANCELLED"
            raise
        except Exception as error:
            log.exception("%s failed unexpectedly", tool)
            outcome = Code.ODOO_UNAVAILABLE.value
            message = (
                f"odoogate could not process Odoo's reply ({type(error).__name__}). Its log has the details."
            )
            raise GateError(Code.ODOO_UNAVAILABLE, message) from error
        finally:
            if call.ids or outcome != "OK" or not only_if_rows:
                await self._audit.append(self._entry(tool, call, started, outcome))

    def _entry(self, tool: str, call: Call, started: float, outcome: str) -> Entry:
        sent = outcome == "OK"
        model = call.model.strip() if isinstance(call.model, str) else ""
        return Entry(
            user=self._session.login or self._caller.username or "",
            database=self._caller.database or "",
            face=self._caller.face,
            tool=tool,
            model=model if MODEL_NAME.fullmatch(model) else "",
            operation=call.operation or "",
            ids=tuple(call.ids) if sent else (),
            count=(call.count or len(call.ids)) if sent else 0,
            duration_ms=round((time.perf_counter() - started) * 1000),
            outcome=outcome,
        )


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
