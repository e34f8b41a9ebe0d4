"""What a report is, what it needs, and what it was asked."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.schema import Model
from odoogate.query.scope import Scope
from odoogate.query.table import Table
from odoogate.query.values import literal_pattern
from odoogate.tasks import together


@dataclass(frozen=True)
class Need:
    """Fields of one model, with the selection keys relied on. `a|b` is whichever this version has."""

    model: str
    fields: str
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    async def require(self, scope: Scope) -> None:
        model = await scope.model(self.model)
        for either in self.fields.split():
            found = model.first(*either.split("|"))
            if found is None:
                raise await _absent(scope, model, either)
            if not (decision := await scope.exposure.field(model, found.name)):
                raise GateError(
                    Code.NOT_EXPOSED, f"it needs {model.name}.{found.name}, and {decision.reason}."
                )
            if missing := [key for key in self.keys.get(found.name, ()) if key not in found.choices]:
                raise GateError(
                    Code.MODEL_NOT_INSTALLED,
                    f"it needs {model.name}.{found.name} to have the value {missing[0]}.",
                )


@dataclass(frozen=True)
class Request:
    as_of: date
    date_from: date | None = None
    date_to: date | None = None
    group_by: str = ""
    search: str = ""
    limit: int | None = None

    def during(self, field: str) -> list[Any]:
        bounds = ((">=", self.date_from), ("<=", self.date_to))
        return [(field, operator, day) for operator, day in bounds if day]

    def matching(self, *fields: str) -> list[Any]:
        """The search text, taken as it is written, in any of the fields."""
        conditions = [(field, "ilike", literal_pattern(self.search)) for field in fields]
        return [*["|"] * (len(fields) - 1), *conditions] if self.search else []


@dataclass(frozen=True)
class Report:
    name: str
    summary: str
    takes: tuple[str, ...]
    needs: tuple[Need, ...]
    run: Callable[[Scope, Request], Awaitable[Table]]
    groupings: tuple[str, ...] = ()  # the first is the default
    precondition: Callable[[Scope], Awaitable[None]] | None = None

    @property
    def usage(self) -> str:
        return ", ".join([*self.takes, *([f"group_by={'|'.join(self.groupings)}"] if self.groupings else [])])

    async def require(self, scope: Scope) -> None:
        await together(scope.model(need.model) for need in self.needs if scope.exposure.model(need.model))
        for need in self.needs:
            await need.require(scope)
        if self.precondition:
            await self.precondition(scope)


def read_request(scope: Scope, report: Report, arguments: Mapping[str, Any]) -> Request:
    """Faults go to the call. An argument that a report would ignore is one."""
    given: dict[str, Any] = {"as_of": scope.calendar.today(), "group_by": next(iter(report.groupings), "")}
    for name, value in arguments.items():
        try:
            given[name] = _argument(scope, report, name, value)
        except GateError as error:
            scope.call.faults.append(error)
    request = Request(**given)
    if request.date_from and request.date_to and request.date_from > request.date_to:
        scope.call.faults.append(invalid("date_from is after date_to."))
    return request


def _argument(scope: Scope, report: Report, name: str, value: Any) -> Any:
    if name == "group_by" and report.groupings:
        if value.lower() not in report.groupings:
            raise invalid(f"cannot group by {quoted(value)}. Use one of: {', '.join(report.groupings)}.")
        return value.lower()
    if name not in (*report.takes, "limit"):
        raise invalid(f"the {report.name} report has no {name}. It takes: {report.usage}, limit, company.")
    if name not in ("date_from", "date_to", "as_of"):
        return value
    start, end = scope.calendar.span(value)
    if isinstance(start, datetime):
        day = start.astimezone(scope.identity.zone).date()
        scope.note(f"{name} was read as the whole day {day}")
        return day
    return start if name == "date_from" else end - timedelta(days=1)


async def _absent(scope: Scope, model: Model, either: str) -> GateError:
    await scope.session.require_readable(model.name)
    names = either.split("|")
    if any(await together(scope.session.has_field(model.name, name) for name in names)):
        return GateError(
            Code.PERMISSION_DENIED, f"it needs {model.name}.{names[0]}, which this Odoo user may not read."
        )
    return GateError(
        Code.MODEL_NOT_INSTALLED, f"it needs {model.name}.{names[0]}, which this Odoo does not have."
    )
