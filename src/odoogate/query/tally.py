"""Computes groups exactly.

Odoo groups by the record's own fields wherever it can. The gateway then merges those parts along
relations, into weeks, and across empty values. Where Odoo cannot group, each record is a part.
Money is always kept apart by currency and by company.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from odoogate import limits
from odoogate.errors import Code, GateError
from odoogate.odoo.domains import Domain, all_of, leaf
from odoogate.odoo.groups import Group, Key, Rank, Total
from odoogate.odoo.reader import EchoError
from odoogate.odoo.schema import TIME, Field, Model
from odoogate.odoo.selection import Link, Record
from odoogate.query import buckets
from odoogate.query.branch import Branch
from odoogate.query.cells import plain_cell, to_places
from odoogate.query.hops import too_many
from odoogate.query.measures import Dimension, Measure
from odoogate.query.scope import Scope
from odoogate.query.states import OverlapError, combine, group_state, identity_of, row_state, totals_for
from odoogate.query.table import HIDDEN, Cell
from odoogate.tasks import together

# SQL counts these as a person does. It would count empty text, and would not count an unset number.
_COUNTABLE = ("many2one", "selection", "date", "datetime")


class _Part(NamedTuple):
    record: Record
    size: int
    states: list[Any]  # per measure: a Decimal, an extreme or None, a count, or a set of values


@dataclass
class Tally:
    """One group. A key is a Link for a relation, and a cell otherwise."""

    keys: tuple[Any, ...]
    company: Link | None
    size: int
    values: list[Cell] = field(default_factory=list)


@dataclass(frozen=True)
class Grouping:
    scope: Scope
    model: Model
    dimensions: Sequence[Dimension]
    measures: Sequence[Measure]

    @property
    def owner(self) -> Field | None:
        """The company field, if totals have to be kept apart by it."""
        owned = any(measure.pricing and not measure.pricing.current for measure in self.measures)
        return self.model.company_field if owned else None

    async def all(self, domain: Domain) -> list[Tally]:
        if self._native():
            try:
                return await self._merge(await self._per_company(domain, from_rows=False))
            except (OverlapError, EchoError):
                pass
            except GateError as error:  # Odoo fails to name a period at either end of the calendar
                if error.code is not Code.ODOO_VALIDATION_ERROR or not any(key.period for key in self._keys):
                    raise
        return await self._merge(await self._per_company(domain, from_rows=True))

    async def largest(self, domain: Domain, by: Measure, count: int, sign: int = 1) -> list[Tally] | None:
        """The `count` groups that are largest `by` a measure times `sign`, if Odoo can pick them itself.

        Amounts that are converted for each company give that many for each.
        """
        one_to_one = all(
            len(dimension.path) == 1 and dimension.field.type in ("many2one", "selection")
            for dimension in self.dimensions
        )
        if not (self._native() and one_to_one) or (by.field and by.function != "sum"):
            return None
        total = Total(by.field, "sum") if by.field else Total(self.model.fields["id"], "count")
        totals = list(dict.fromkeys([*self._totals, total]))
        rank = Rank(total, "desc" if sign > 0 else "asc")
        try:
            found = await together(
                scope.reader.working.groups(self.model.name, part, self._keys, totals, count, rank)
                for scope, part in self._runs(domain)
            )
            groups = [group for some in found for group in some]
            if any(group.totals[totals.index(total)] is None for group in groups):
                return None  # PostgreSQL ranked an empty sum first
            parts = self._from_groups(groups, self._keys)
            tallies = await self._merge(parts)
        except (EchoError, OverlapError):
            return None
        return tallies if len(tallies) == len(parts) else None  # the rest of a merged group may be cut off

    def _converted(self) -> bool:
        return any(measure.pricing and measure.pricing.converted for measure in self.measures)

    def _splitters(self) -> list[Field]:
        sources = [measure.pricing.source for measure in self.measures if measure.pricing]
        return list(dict.fromkeys(field for field in (self.owner, *sources) if field))

    @cached_property
    def _keys(self) -> list[Key]:
        periods: dict[Field, set[str | None]] = {field: {None} for field in self._splitters()}
        for dimension in self.dimensions:
            own = dimension.period if len(dimension.path) == 1 else None
            periods.setdefault(dimension.path[0].field, set()).add(own)
        # Odoo's weeks differ by version, so weeks, like several periods at once, are made of days.
        return [
            Key(field, "day" if len(wanted) > 1 or "week" in wanted else next(iter(wanted)))
            for field, wanted in periods.items()
        ]

    @cached_property
    def _totals(self) -> list[Total]:
        return list(dict.fromkeys(total for measure in self.measures for total in totals_for(measure)))

    def _native(self) -> bool:
        counted = [m.field for m in self.measures if m.field and m.function.startswith("count")]
        return all(
            field.type in _COUNTABLE or field.name == "id" for field in counted
        ) and self.scope.reader.can_group(
            [key.field for key in self._keys], [total.field for total in self._totals]
        )

    def _runs(self, domain: Domain) -> list[tuple[Scope, Domain]]:
        if not (self._converted() and self.owner):
            return [(self.scope, domain)]
        own = self.owner.name
        runs = [(self.scope.within(c), all_of(domain, leaf(own, "=", c.id))) for c in self.scope.companies]
        if self.owner.stored and not self.owner.required:
            runs.append((self.scope, all_of(domain, leaf(own, "=", False))))
        return runs

    async def _per_company(self, domain: Domain, *, from_rows: bool) -> list[_Part]:
        parts = await together(
            (self._rows if from_rows else self._groups)(*run) for run in self._runs(domain)
        )
        return [part for some in parts for part in some]

    async def _groups(self, scope: Scope, domain: Domain) -> list[_Part]:
        paths = [dimension.path for dimension in self.dimensions]
        passage = buckets.find_passage(scope.reader, paths, self._splitters())
        if passage is None:
            return await self._parts(scope, domain, self._keys)
        few = await scope.reader.working.groups(
            self.model.name, domain, self._keys, self._totals, buckets.MANY + 1
        )
        if len(few) <= buckets.MANY:
            return self._from_groups(few, self._keys)
        return await self._by_buckets(scope, domain, passage) or await self._parts(scope, domain, self._keys)

    async def _by_buckets(self, scope: Scope, domain: Domain, passage: buckets.Passage) -> list[_Part] | None:
        linked, size = await scope.reader.working.linked(self.model.name, domain, passage.link)
        if not (found := await passage.sort(self.scope.reader, linked)):
            return None
        filled, left = found
        keys = [key for key in self._keys if key.field is not passage.link]
        parts, *more = await together(
            [
                self._parts(scope, all_of(domain, left), self._keys),
                *(self._parts(scope, all_of(domain, bucket.domain), keys) for bucket in filled),
            ]
        )
        for bucket, some in zip(filled, more, strict=True):
            parts += [part._replace(record=part.record | bucket.record) for part in some]
        # A record that moves between two of these requests would be in both buckets, or in neither.
        return parts if sum(part.size for part in parts) == size else None

    async def _parts(self, scope: Scope, domain: Domain, keys: list[Key]) -> list[_Part]:
        most = limits.RELATED_IDS
        groups = await scope.reader.working.groups(self.model.name, domain, keys, self._totals, most + 1)
        if len(groups) > most:
            raise GateError(
                Code.TOO_LARGE, f"there are over {most} groups. Narrow the domain, or group by less."
            )
        return self._from_groups(groups, keys)

    def _from_groups(self, groups: list[Group], keys: list[Key]) -> list[_Part]:
        return [self._from_group(group, keys) for group in groups if group.size]

    def _from_group(self, group: Group, keys: list[Key]) -> _Part:
        record = {key.field.name: _inside(key, value) for key, value in zip(keys, group.keys, strict=True)}
        totals = dict(zip(self._totals, group.totals, strict=False))
        states = [
            group_state(m, group.size, *(totals[total] for total in totals_for(m))) for m in self.measures
        ]
        return _Part(record, group.size, states)

    async def _rows(self, scope: Scope, domain: Domain) -> list[_Part]:
        if await scope.reader.count(self.model.name, domain) > limits.RELATED_IDS:
            raise too_many(self.model)
        branch, parts = self._branch(), []
        selection = await branch.selection([*self._splitters(), *(m.field for m in self.measures if m.field)])
        async for records in scope.reader.scan(selection, domain):
            await branch.add_archived(records)
            parts += [_Part(record, 1, [row_state(m, record) for m in self.measures]) for record in records]
        return parts

    def _branch(self) -> Branch:
        branch = Branch(self.scope, self.model, whole=True)
        for position, dimension in enumerate(self.dimensions):
            branch.add(position, dimension.path)
        return branch

    async def _merge(self, parts: list[_Part]) -> list[Tally]:
        branch, owner = self._branch(), self.owner
        await branch.follow([part.record for part in parts], named=False)
        merged: dict[Hashable, tuple[Tally, list[Any], list[Any]]] = {}
        for record, size, states in parts:
            company = record[owner.name] if owner else None
            currencies = [self._currency(measure, record) for measure in self.measures]
            for keys in product(*(self._values(branch, record, dimension) for dimension in self.dimensions)):
                identity = (*map(identity_of, keys), identity_of(company), *currencies)
                if identity not in merged:
                    fresh = [set(state) if isinstance(state, set) else state for state in states]
                    merged[identity] = (Tally(keys, company, size), fresh, currencies)
                    continue
                tally, sofar, _ = merged[identity]
                tally.size += size
                sofar[:] = map(combine, self.measures, sofar, states)
        for tally, sofar, currencies in merged.values():
            tally.values = [
                self._value(*each, tally.size) for each in zip(self.measures, sofar, currencies, strict=True)
            ]
        return [tally for tally, _, _ in merged.values()]

    def _currency(self, measure: Measure, record: Record) -> Any:
        pricing = measure.pricing
        return pricing and pricing.currency(
            self.scope, record[pricing.source.name] if pricing.source else None
        )

    def _values(self, branch: Branch, record: Record, dimension: Dimension) -> list[Any]:
        keys = (self._key(dimension, value) for value in branch.reach(record, dimension.path))
        return list({identity_of(key): key for key in keys}.values())

    def _key(self, dimension: Dimension, value: Any) -> Any:
        if value is HIDDEN or dimension.field.relation or (value is None and len(dimension.path) > 1):
            return value
        if dimension.period:
            return (
                self.scope.calendar.label(self.scope.calendar.local(value), dimension.period)
                if value
                else None
            )
        return plain_cell(self.scope, dimension.field, value)

    def _value(self, measure: Measure, state: Any, currency: Any, size: int) -> Cell:
        if measure.field is None or measure.function.startswith("count"):
            return len(state) if isinstance(state, set) else int(state)
        if measure.field.type in TIME:
            return plain_cell(self.scope, measure.field, state)
        average = measure.function == "avg"
        amount: Decimal = state / size if average else state
        if measure.pricing:
            return measure.pricing.money(amount, currency, rounded=average)
        return int(amount) if measure.field.type == "integer" and not average else float(to_places(amount, 9))


def _inside(key: Key, value: Any) -> Any:
    """Noon of a period's first day. Odoo's time zone tables can put its midnight an hour off from ours."""
    if value and key.period and key.field.type == "datetime":
        return str(datetime.fromisoformat(value) + timedelta(hours=12))
    return value
