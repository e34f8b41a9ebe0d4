"""The queries that reports are made of, and the table of ranked lines with a total for each company."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from odoogate import limits
from odoogate.odoo.domains import EVERYTHING, Domain
from odoogate.odoo.selection import Link
from odoogate.query.aggregate import check_grouping, sortable
from odoogate.query.labels import refs
from odoogate.query.scope import Scope
from odoogate.query.search import bounded, check_search
from odoogate.query.table import Cell, Money, Ref, Room, Row, Table
from odoogate.query.tally import Grouping, Tally

_USUAL_ROWS = 100


async def totals(
    scope: Scope,
    model: str,
    domain: list[Any],
    group_by: Sequence[str],
    measures: Sequence[str],
    unchecked: Domain = EVERYTHING,
) -> list[Tally]:
    """Every group, however many. `unchecked` may name only fields that the report needs, and no input."""
    grouping, runnable = await _checked(scope, model, domain, group_by, measures, unchecked)
    return await grouping.all(runnable)


async def leading(
    scope: Scope, model: str, domain: list[Any], key: str, measure: str, unchecked: Domain
) -> tuple[list["Line"], list["Line"] | None]:
    """At least the largest lines that a table can show and, if there are more, each company's total."""
    grouping, runnable = await _checked(scope, model, domain, [key], [measure], unchecked)
    (amount,) = grouping.measures
    # Only such amounts are ranked within each company, and so in one currency.
    apart = amount.pricing and amount.pricing.converted
    picked = await grouping.largest(runnable, amount, limits.GROUPS + 1) if apart else None
    if picked is None or len(picked) <= limits.GROUPS:
        return lines_of(await grouping.all(runnable) if picked is None else picked), None
    whole = await replace(grouping, dimensions=[]).all(runnable)
    return lines_of(picked), [Line(None, tally.company, tuple(tally.values)) for tally in whole]


async def largest(
    scope: Scope,
    model: str,
    domain: list[Any],
    key: str,
    measure: str,
    unchecked: Domain,
    count: int,
    sign: int,
) -> list[Tally] | None:
    """So many groups with the largest measure times `sign`, if Odoo can pick them."""
    grouping, runnable = await _checked(scope, model, domain, [key], [measure], unchecked)
    return await grouping.largest(runnable, grouping.measures[0], count, sign)


async def _checked(
    scope: Scope,
    model: str,
    domain: list[Any],
    group_by: Sequence[str],
    measures: Sequence[str],
    unchecked: Domain,
) -> tuple[Grouping, Domain]:
    matching, grouping = await check_grouping(scope, model, domain, group_by, measures)
    await scope.settle(matching.model)
    return grouping, await matching.domain(scope, unchecked)


async def look_up(scope: Scope, model: str, domain: list[Any], fields: Sequence[str]) -> list[Row]:
    """Every row of a small model, archived ones too: old postings and stock still refer to them."""
    search = await check_search(scope, model, domain, fields, newest_first=False)
    search = replace(search, where=replace(search.where, archived=True))
    rows = [row async for page in search.stream() for row in page.rows]
    scope.call.ids = []
    return rows


@dataclass(frozen=True)
class Line:
    key: Any  # a Link, or a cell
    company: Link | None
    values: tuple[Any, ...]  # counts, and amounts in one currency

    @property
    def section(self) -> tuple[int, str]:
        currencies = (value.currency or "" for value in self.values if isinstance(value, Money))
        return (self.company.id if self.company else 0, next(currencies))


def lines_of(tallies: Iterable[Tally]) -> list[Line]:
    return [Line(tally.keys[0], tally.company, tuple(tally.values)) for tally in tallies]


async def ranked(
    scope: Scope,
    columns: Sequence[str],
    lines: list[Line],
    relation: str,
    limit: int | None,
    notes: list[str],
    wholes: list[Line] | None = None,
) -> Table:
    """Lines in their given order within each company, and under each company its total over all lines.

    `wholes` are those totals, where `lines` are only the first.
    """
    sections: dict[tuple[int, str], list[Line]] = defaultdict(list)
    for line in sorted(lines, key=lambda line: line.section):
        sections[line.section].append(line)
    # Take from each company in turn: their amounts cannot be ranked against each other.
    in_turn = [line for rank in zip_longest(*sections.values()) for line in rank if line]
    chosen = in_turn[: rows_shown(scope, limit)]
    names = await refs(scope, relation, (line.key for line in chosen if isinstance(line.key, Link)))
    companies = await refs(scope, "res.company", (line.company for line in lines if line.company))
    several = len(sections) > 1
    header = (columns[0], *["company"] * several, *columns[1:])

    def row(key: Any, line: Line, values: Iterable[Cell]) -> Row:
        company: list[Ref | None] = [companies[line.company.id] if line.company else None] * several
        return (names[key.id] if isinstance(key, Link) else key, *company, *values)

    room = Room(header)
    summed = (
        [[line] for line in sorted(wholes, key=lambda line: line.section)] if wholes else sections.values()
    )
    sums = room.take(row("Total", section[0], _sum(section)) for section in summed)
    fitting = room.take(row(line.key, line, line.values) for line in chosen)
    shown = sorted(zip(chosen, fitting, strict=False), key=lambda pair: pair[0].section)
    total = None if wholes else len(lines)
    cut = [f"{len(shown)} rows of {total or 'more'} are shown; a total covers them all"] * (
        len(shown) != total
    )
    return Table(
        header,
        [*(row for _, row in shown), *sums],
        [*["total: 0"] * (not lines), *notes, *cut, *room.notes, *scope.call.notes],
        total,
    )


def rows_shown(scope: Scope, limit: int | None) -> int:
    return bounded(scope, scope.call.model or "", limit, _USUAL_ROWS, limits.GROUPS)


def largest_first(lines: Iterable[Line], position: int) -> list[Line]:
    return sorted(lines, key=lambda line: (-line.values[position].amount, sortable(line.key)))


def _sum(lines: list[Line]) -> tuple[Any, ...]:
    """Of lines of one section, and so in one currency."""
    currencies = {value.currency for line in lines for value in line.values if isinstance(value, Money)}
    assert len(currencies) < 2, "lines are keyed by their currency"
    return tuple(
        Money(sum((each.amount for each in column), Decimal(0)), column[0].currency)
        if isinstance(column[0], Money)
        else sum(column)
        for column in zip(*(line.values for line in lines), strict=True)
    )
