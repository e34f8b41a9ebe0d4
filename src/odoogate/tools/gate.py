"""The typed face of the tools, and what only a person may do: explain, approve, reject, undo."""

from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, TypeAlias, cast

from odoogate.changes.second import Second
from odoogate.changes.view import PlanView
from odoogate.query.scope import Call
from odoogate.query.search import check_search
from odoogate.query.table import Result, Table
from odoogate.tools import registry, writes
from odoogate.tools.review import check_policy, explain
from odoogate.tools.road import Progress, Road

DomainArgument: TypeAlias = str | Sequence[Any] | None
CompanyArgument: TypeAlias = int | str | None


class Gate(Road):
    """Odoo as one user may use it under one policy. Every method raises only GateError."""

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
        return cast(Result, await self.call(registry.READ_RESOURCE.name, {"uri": uri}))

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

    async def create_draft(
        self,
        model: str,
        values: Mapping[str, Any],
        *,
        expected_total: Decimal | float | None = None,
        company: CompanyArgument = None,
        again: bool = False,
    ) -> PlanView:
        rest = {"expected_total": expected_total, "company": company, "again": again}
        return await self._plan(writes.CREATE_DRAFT.name, model=model, values=values, **rest)

    async def execute(
        self,
        model: str,
        method: str,
        ids: Sequence[int] | None = None,
        *,
        values: Mapping[str, Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        company: CompanyArgument = None,
        again: bool = False,
    ) -> PlanView | Table:
        """A Table only for a method that the policy grants as "read"."""
        given = {"model": model, "method": method, "ids": ids, "values": values, "kwargs": kwargs}
        return cast(
            PlanView | Table,
            await self.call(writes.EXECUTE_METHOD.name, {**given, "company": company, "again": again}),
        )

    async def batch(
        self, operations: Sequence[Mapping[str, Any]], *, company: CompanyArgument = None, again: bool = False
    ) -> PlanView:
        return await self._plan(
            writes.BATCH_EXECUTE.name, operations=operations, company=company, again=again
        )

    async def attach(
        self, model: str, record: int, filename: str, *, company: CompanyArgument = None, again: bool = False
    ) -> PlanView:
        return await self._plan(
            writes.ATTACH_FILE.name, model=model, id=record, filename=filename, company=company, again=again
        )

    async def plan(self, plan: str) -> PlanView:
        return await self._plan(writes.PLAN.name, plan=plan)

    async def look(self, plan: str) -> PlanView:
        """As `plan`, for a person's own page: it is no call of an agent's, and leaves no audit row."""
        clerk = await self._clerk(await self._scope(Call(), None), "look")
        return writes.seen_by(clerk, await clerk.look(plan))

    async def approve(
        self, plan: str, *, by: str, progress: Progress | None = None, second: Second | None = None
    ) -> PlanView:
        """Call it only on a person's word, never on an agent's. `by` says who gave it, or where."""
        async with self._audited("approve", Call(operation="approve")) as call:
            self._require_offered(writes.PLAN)
            clerk = await self._clerk(await self._scope(call, None), "approve", progress)
            return writes.raising(
                writes.seen_by(clerk, await clerk.decide(plan, approve=True, by=by, second=second))
            )

    async def reject(self, plan: str, *, by: str) -> PlanView:
        async with self._audited("reject", Call(operation="reject")) as call:
            clerk = await self._clerk(await self._scope(call, None), "reject")
            return writes.seen_by(clerk, await clerk.decide(plan, approve=False, by=by))

    async def undo(self, plan: str) -> PlanView:
        """A new plan that reverses this one. It always waits for a person."""
        async with self._audited("undo", Call(operation="plan")) as call:
            self._require_offered(writes.PLAN)
            clerk = await self._clerk(await self._scope(call, None), "undo")
            return writes.seen_by(clerk, await clerk.undo(plan))

    async def _table(self, tool: str, /, **arguments: Any) -> Table:
        return cast(Table, await self.call(tool, arguments))

    async def _plan(self, tool: str, /, **arguments: Any) -> PlanView:
        return cast(PlanView, await self.call(tool, arguments))
