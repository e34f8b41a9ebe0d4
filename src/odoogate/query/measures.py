"""What an aggregate groups by and what it measures, checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.schema import NUMBER, TIME, Field, Model
from odoogate.query import money
from odoogate.query.branch import as_label
from odoogate.query.calendar import PERIODS, WEEKDAYS
from odoogate.query.scope import Path, Scope
from odoogate.tasks import together

FUNCTIONS = ("sum", "avg", "min", "max", "count", "count_distinct")
_COUNTS = ("count", "__count", "id:count", "*:count", "count(*)", "*")
_SPELLINGS = {"average": "avg", "mean": "avg", "distinct": "count_distinct", "total": "sum"}


@dataclass(frozen=True)
class Dimension:
    title: str
    path: Path
    period: str | None = None

    @property
    def field(self) -> Field:
        return self.path[-1].field


@dataclass(frozen=True)
class Measure:
    title: str
    field: Field | None  # None counts records
    function: str
    pricing: money.Pricing | None = None


COUNT = Measure("count", None, "count")


async def dimension(scope: Scope, model: Model, text: str) -> Dimension:
    name, _, period = (part.strip() for part in text.partition(":"))
    path = await as_label(scope, await scope.shortest(await scope.path(model, name)))
    owner, field = path[-1]
    if field.type in ("html", "json") or money.is_money(owner, field):
        raise invalid(
            f"cannot group by {name}: it is {'text' if field.type in ('html', 'json') else 'an amount'}."
        )
    if any(step.field.to_many for step in path):
        scope.note(f"a record counts once under each of its {name}, so the groups overlap")
    if field.type not in TIME:
        if period:
            raise invalid(f"{quoted(text)} in group_by: only a date takes a period. Totals go in measures.")
        return Dimension(name, path)
    if not period:
        scope.note(f"{name} is grouped by month; other periods are {', '.join(PERIODS)}")
    period = period.lower() or "month"
    if period not in PERIODS:
        raise invalid(f"{quoted(period)} is not a period. Use one of: {', '.join(PERIODS)}.")
    if period == "week":
        scope.note(f"weeks start on {WEEKDAYS[scope.identity.week_start - 1]} and are named by that day")
    if field.type == "datetime":
        scope.note(f"times are in {scope.identity.zone.key}")
    return Dimension(f"{name}:{period}", path, period)


async def measure(scope: Scope, model: Model, text: str) -> Measure:
    if text.lower() in _COUNTS and text not in model.fields:
        return COUNT
    name, function = split_measure(text)
    path = await as_label(scope, await scope.shortest(await scope.path(model, name)))
    field = path[-1].field
    if len(path) > 1 or field.to_many:
        raise invalid(f"cannot measure {name}: it is on related records. Aggregate their model instead.")
    if not function and field.type in NUMBER:
        function = "sum"
        scope.note(f"measure {name} was read as {name}:sum")
    allowed = FUNCTIONS if field.type in NUMBER else FUNCTIONS[2:] if field.type in TIME else FUNCTIONS[4:]
    if function not in allowed:
        raise invalid(
            f"{quoted(text)} is not a measure. {name} takes: {', '.join(f'{name}:{f}' for f in allowed)}."
        )
    money.note_company(scope, field)
    pricing = None if function.startswith("count") else money.pricing(model, field)
    if pricing and not (pricing.source or pricing.current or pricing.converted):
        raise GateError(
            Code.PERMISSION_DENIED, f"this user cannot read the currency of {name}, so it cannot be totalled."
        )
    return Measure(f"{name}:{function}", field, function, pricing)


async def require_currency(scope: Scope, model: Model, value: Measure, keys: Sequence[Dimension]) -> None:
    """A line with no currency of its own is in that of its document, so its totals must be split by that."""
    field = value.field
    if (
        field is None
        or value.pricing
        or value.function.startswith("count")
        or not money.is_money(model, field)
    ):
        return
    links = [link for link in model.fields.values() if link.type == "many2one" and link.stored]
    parents = await together(scope.session.model(link.relation) for link in links)
    paths = [
        f"{link.name}.currency_id"
        for link, parent in zip(links, parents, strict=True)
        if "currency_id" in parent.fields and _lists(parent, model)
    ]
    if paths and not any(key.title in paths for key in keys):
        raise invalid(
            f"{field.name} is in the currency of the record that it belongs to. "
            "Add that record's currency_id to group_by, as a path."
        )


def _lists(parent: Model, model: Model) -> bool:
    return any(field.type == "one2many" and field.relation == model.name for field in parent.fields.values())


def split_measure(text: str) -> tuple[str, str]:
    """`amount:sum`, or as SQL and Odoo also write it, `sum(amount)` and `total:sum(amount)`."""
    if distinct := re.fullmatch(r"count\(distinct +([\w.]+)\)", text, re.IGNORECASE):
        return distinct[1], "count_distinct"
    if call := re.fullmatch(r"(?:\w+:)?(\w+)\(([\w.]+)\)", text):
        function, name = call.groups()
    else:
        name, _, function = text.partition(":")
    function = function.strip().lower()
    return name.strip(), _SPELLINGS.get(function, function)
