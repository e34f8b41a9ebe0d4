"""Counts and totals as a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from odoogate import limits
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.schema import Model
from odoogate.odoo.selection import Link
from odoogate.query import money
from odoogate.query.labels import refs
from odoogate.query.measures import (
    COUNT,
    Dimension,
    Measure,
    dimension,
    measure,
    require_currency,
    split_measure,
)
from odoogate.query.order import Term, parse_order, require_names
from odoogate.query.scope import Scope, Step
from odoogate.query.search import bounded
from odoogate.query.table import HIDDEN, Cell, Money, Ref, Room, Table
from odoogate.query.tally import Grouping, Tally
from odoogate.query.where import Where, where
from odoogate.tasks import together


@dataclass(frozen=True)
class _Ranking:
    by: Dimension | Measure
    descending: bool


async def aggregate(
    scope: Scope,
    model: str,
    domain: object = None,
    group_by: Sequence[str] = (),
    measures: Sequence[str] = (),
    order: str = "",
    limit: int | None = None,
) -> Table:
    most = bounded(scope, model, limit, limits.GROUPS, limits.GROUPS)
    matching, grouping = await check_grouping(scope, model, domain, group_by, measures)
    asked = await scope.attempt(_rankings(grouping, order))
    await scope.settle(matching.model)
    rankings = asked or _default_rankings(grouping)
    runnable = await matching.domain(scope)
    picked = None
    if (
        len(rankings) == 1
        and isinstance(rankings[0].by, Measure)
        and rankings[0].descending
        and grouping.dimensions
    ):
        picked = await grouping.largest(runnable, rankings[0].by, most + 1)
    tallies = await grouping.all(runnable) if picked is None else picked
    if not tallies:
        matching.note_if_empty(scope)
    total = None if picked is not None and len(picked) > most else len(tallies)
    if asked or len(tallies) > most:
        _note_mixed(grouping, rankings, tallies, complete=total is not None)
    await _sort(grouping, tallies, rankings)
    return await _table(grouping, tallies, most, total)


async def check_grouping(
    scope: Scope, model_name: str, domain: object, group_by: Sequence[str], measures: Sequence[str]
) -> tuple[Where, Grouping]:
    """Faults stay in the scope until it is settled."""
    model = await scope.model(model_name)
    if len(group_by) > limits.GROUP_KEYS or len(measures) > limits.MEASURES:
        raise GateError(
            Code.TOO_LARGE,
            f"an aggregate takes {limits.GROUP_KEYS} group_by and {limits.MEASURES} measures at most.",
        )
    matching = await where(scope, model, domain)
    keys = [await scope.attempt(dimension(scope, model, text)) for text in group_by]
    values = [await scope.attempt(measure(scope, model, text)) for text in measures or ["count"]]
    grouping = Grouping(
        scope,
        model,
        list({key.title: key for key in keys if key}.values()),
        list({value.title: value for value in values if value}.values()),
    )
    await scope.attempt(_check_splits(grouping, model))
    for value in grouping.measures:
        await scope.attempt(require_currency(scope, model, value, grouping.dimensions))
    return matching, grouping


async def name_keys(grouping: Grouping, tallies: list[Tally], only: Dimension | None = None) -> None:
    """Put a Ref in place of each Link."""
    positions = [i for i, key in enumerate(grouping.dimensions) if key.field.relation and only in (None, key)]

    async def name(position: int) -> dict[int, Ref]:
        links = (tally.keys[position] for tally in tallies)
        relation = grouping.dimensions[position].field.relation
        return await refs(grouping.scope, relation, (link for link in links if isinstance(link, Link)))

    named = dict(zip(positions, await together(map(name, positions)), strict=True))
    for tally in tallies:
        tally.keys = tuple(
            named[i][key.id] if i in named and isinstance(key, Link) else key
            for i, key in enumerate(tally.keys)
        )


async def _check_splits(grouping: Grouping, model: Model) -> None:
    scope, owner = grouping.scope, grouping.owner
    if sum(any(step.field.to_many for step in key.path) for key in grouping.dimensions) > 1:
        raise invalid(
            "only one group_by can go through a to-many field. Aggregate the related model instead."
        )
    if owner and len(scope.companies) > 1 and not await scope.exposure.field(model, owner.name):
        raise GateError(
            Code.NOT_EXPOSED, f"money is totalled per company, and {owner.name} is not exposed. Pass company."
        )


async def _rankings(grouping: Grouping, order: str) -> list[_Ranking]:
    rankings = [
        _Ranking(found, term.descending) for term in parse_order(order) if (found := _meant(grouping, term))
    ]
    for ranking in rankings:
        if isinstance(ranking.by, Dimension):
            await require_names(grouping.scope, ranking.by.path[-1])
    return rankings


def _meant(grouping: Grouping, term: Term) -> Dimension | Measure | None:
    columns: list[Dimension | Measure] = [*grouping.dimensions, *grouping.measures]
    name, function = split_measure(term.name)
    if term.name in ("count", "__count", "id:count"):
        return COUNT
    exact = [column for column in columns if column.title in (term.name, f"{name}:{function}")]
    found = exact or [column for column in columns if column.title.partition(":")[0] == term.name]
    if len(found) == 1:
        return found[0]
    if not grouping.scope.call.faults:  # or the column that it names may be the faulty one
        titles = ", ".join(dict.fromkeys([*(column.title for column in columns), "count"]))
        raise invalid(
            f"order {quoted(term.name)} does not name one column of the result. Use one of: {titles}."
        )
    return None


def _default_rankings(grouping: Grouping) -> list[_Ranking]:
    """Periods in their own order, and within them the largest first."""
    periods = [_Ranking(key, descending=False) for key in grouping.dimensions if key.period]
    return [*periods, _Ranking(grouping.measures[0], descending=True)]


def _note_mixed(grouping: Grouping, rankings: list[_Ranking], tallies: list[Tally], complete: bool) -> None:
    """The largest groups can all be in one currency, just because its unit is small."""
    for by in (ranking.by for ranking in rankings):
        if (
            isinstance(by, Measure)
            and by.pricing
            and by.field
            and (len(_currencies(tallies)) > 1 or not complete)
        ):
            money.note_comparison(grouping.scope, grouping.model, by.field)


def _currencies(tallies: list[Tally]) -> set[tuple[str | None, ...]]:
    return {tuple(value.currency for value in tally.values if isinstance(value, Money)) for tally in tallies}


async def _sort(grouping: Grouping, tallies: list[Tally], rankings: list[_Ranking]) -> None:
    tallies.sort(key=lambda tally: [sortable(key) for key in (*tally.keys, tally.company, *tally.values)])
    for ranking in reversed(rankings):
        if isinstance(ranking.by, Dimension):
            await name_keys(grouping, tallies, only=ranking.by)
        pick = _picker(grouping, ranking.by)
        tallies.sort(key=lambda tally: sortable(pick(tally)), reverse=ranking.descending)
        tallies.sort(key=lambda tally: pick(tally) in (None, HIDDEN))


def _picker(grouping: Grouping, by: Dimension | Measure) -> Callable[[Tally], Any]:
    if by is COUNT:
        return lambda tally: tally.size
    if isinstance(by, Dimension):
        return lambda tally: tally.keys[grouping.dimensions.index(by)]
    return lambda tally: tally.values[grouping.measures.index(by)]


def sortable(value: Any) -> tuple[Any, ...]:
    match value:
        case Link():
            return (0, value.id)
        case Ref():
            return (0, value.hidden, (value.name or "").casefold(), value.id)
        case Money():
            return (0, value.amount, value.currency or "")
        case str():
            return (0, value.casefold(), value)
    return (1 + (value is None),) if value in (None, HIDDEN) else (0, value)


async def _table(grouping: Grouping, tallies: list[Tally], most: int, total: int | None) -> Table:
    scope, shown = grouping.scope, tallies[:most]
    await name_keys(grouping, shown)
    companies = await _company_column(grouping, tallies, complete=total is not None)
    keys = [key.title for key in grouping.dimensions] + (
        [grouping.owner.name] if companies and grouping.owner else []
    )
    columns = (*keys, *(value.title for value in grouping.measures))
    room = Room(columns)
    rows = room.take(
        (
            *tally.keys,
            *([companies.get(tally.company and tally.company.id)] if companies else []),
            *tally.values,
        )
        for tally in shown
    )
    if not rows and not grouping.dimensions:
        rows, total = [tuple(_of_nothing(value) for value in grouping.measures)], 1
    notes = []
    if total is None or len(rows) < total:
        notes.append(
            f"{len(rows)} groups of {total or 'more'} are shown; narrow the domain or change order for others"
        )
    if splits := ["currency"] * (len(_currencies(tallies)) > 1) + ["company"] * bool(companies):
        notes.append(f"split by {' and '.join(splits)}; never add amounts in different currencies")
    return Table(columns, rows, [*notes, *room.notes, *scope.call.notes], total)


async def _company_column(grouping: Grouping, tallies: list[Tally], complete: bool) -> dict[Any, Ref]:
    """Empty where the column would say nothing new."""
    owner, scope = grouping.owner, grouping.scope
    if owner is None or any(key.path == (Step(grouping.model, owner),) for key in grouping.dimensions):
        return {}
    links = {tally.company and tally.company.id: tally.company for tally in tallies}
    if len(links) < 2 and (complete or len(scope.companies) < 2):
        return {}
    return await refs(scope, owner.relation, filter(None, links.values()))


def _of_nothing(measure: Measure) -> Cell:
    return 0 if measure.function in ("sum", "count", "count_distinct") else None
