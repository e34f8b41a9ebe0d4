"""Reads columns along relations: one request per relation, never one per row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from odoogate import limits
from odoogate.odoo.domains import EVERYTHING, leaf
from odoogate.odoo.reader import read_in_chunks
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.selection import Link, Record, Selection, brought
from odoogate.query import money
from odoogate.query.cells import decimal, plain_cell
from odoogate.query.copies import original_path
from odoogate.query.hops import too_many
from odoogate.query.labels import inline_label, label_of, refs
from odoogate.query.scope import Path, Scope
from odoogate.query.table import HIDDEN, Cell, Ref
from odoogate.tasks import together

_MOST_NAMED = limits.VALUE_CHARS // 3  # more related records than this cannot fit in one cell


class UnreadError(Exception):
    """The rows go on into related records that were not read, since they would not fit."""


class Branch:
    """What to read from one model, with a child for each relation that a column goes through."""

    def __init__(self, scope: Scope, model: Model, *, whole: bool = False) -> None:
        self.scope = scope
        self.model = model
        self._whole = whole  # nothing is left out to fit a result
        self._columns: dict[int, Field] = {}
        self._pricings: dict[str, money.Pricing] = {}
        self._children: dict[str, Branch] = {}
        self._found: dict[int, Record] = {}
        self._unread: set[int] = set()
        self._refs: dict[str, dict[int, Ref]] = {}

    def add(self, position: int, path: Path) -> None:
        (self.model, field), *rest = path
        if rest:
            child = self._children.setdefault(
                field.name, Branch(self.scope, rest[0].model, whole=self._whole)
            )
            child.add(position, tuple(rest))
            return
        self._columns[position] = field
        money.note_company(self.scope, field)
        if pricing := money.pricing(self.model, field):
            self._pricings[field.name] = pricing

    async def selection(self, also: Sequence[Field] = ()) -> Selection:
        sources = [pricing.source for pricing in self._pricings.values() if pricing.source]
        fields = [
            *self._columns.values(),
            *(self.model.fields[name] for name in self._children),
            *sources,
            *also,
        ]
        links = [field for field in self._columns.values() if field.type == "many2one"]
        labels = await together(inline_label(self.scope, field.relation) for field in links)
        apart = await self._read_apart()
        return Selection(
            self.model,
            [field.name for field in fields if field.name not in apart],
            {field.name: label for field, label in zip(links, labels, strict=True) if label},
        )

    async def nested_selection(self) -> Selection:
        """With the next step of each path, which then needs no request of its own."""
        own = await self.selection()
        inner = {
            name: await child.selection() for name, child in self._children.items() if name in own.fields
        }
        return replace(own, nested={name: each for name, each in inner.items() if own.can_nest(name, each)})

    async def follow(self, records: list[Record], *, named: bool = True) -> None:
        """Read what `records` lead to. Names can wait until it is known which rows are shown."""
        await self.add_archived(records)
        jobs = [self._follow_child(name, records, named) for name in self._children]
        if named:
            relations = {field.name: field for field in self._columns.values() if field.relation}
            jobs += [self._name(field, records) for field in relations.values()]
            jobs.append(self._reconvert(records))
        await together(jobs)

    async def add_archived(self, records: list[Record]) -> None:
        """Odoo leaves archived records out of a to-many field, unless asked in a way that changes others."""
        apart = [name for name in await self._read_apart() if records and name not in records[0]]
        if apart:
            selection = Selection(self.model, apart, {})
            again = await read_in_chunks(self.scope.reader.with_archived, selection, _ids(records), [])
            by_id = {record["id"]: record for record in again}
            for record in records:
                record.update(by_id.get(record["id"]) or {name: [] for name in apart})

    def rows(self, record: Record) -> Iterator[dict[int, Cell]]:
        """One row, and a further one for each further record of a to-many path, as Odoo's export has it."""
        own = {position: self._cell(field, record) for position, field in self._columns.items()}
        if not self._children:
            yield own
            return
        related = [
            child._related_rows(self.model.fields[name], record[name])
            for name, child in self._children.items()
        ]
        for parts in zip_longest([own], *related):
            yield {position: cell for part in parts if part for position, cell in part.items()}

    def reach(self, record: Record, path: Path) -> list[Any]:
        """Odoo's values at the end of a path: None for an empty relation, HIDDEN for an unreadable one."""
        field, rest = path[0].field, path[1:]
        value = record[field.name]
        if not rest:
            return [Link(id_) for id_ in value] or [None] if field.to_many else [value]
        child = self._children[field.name]
        found = [child._found.get(id_) for id_ in _linked(field, value)]
        if field.to_many or not found:
            return [end for related in found if related for end in child.reach(related, rest)] or [None]
        return child.reach(found[0], rest) if found[0] else [HIDDEN]

    def _related_rows(self, field: Field, value: Any) -> Iterator[dict[int, Cell]]:
        for id_ in _linked(field, value):
            if id_ in self._unread:
                raise UnreadError
            if id_ in self._found:
                yield from self.rows(self._found[id_])
            elif not field.to_many:
                yield dict.fromkeys(self._positions(), HIDDEN)

    def _positions(self) -> Iterator[int]:
        return chain(self._columns, *(child._positions() for child in self._children.values()))

    def _cell(self, field: Field, record: Record) -> Cell:
        value = record[field.name]
        if field.to_many:
            named = self._refs[field.name]
            shown = tuple(ref for id_ in value if not (ref := named.get(id_) or Ref(id_)).hidden)
            return shown or None
        if field.relation:
            return self._refs[field.name][value.id] if value else None
        if pricing := self._pricings.get(field.name):
            currency = pricing.currency(self.scope, record[pricing.source.name] if pricing.source else None)
            return pricing.money(decimal(value), currency)
        return plain_cell(self.scope, field, value)

    async def _read_apart(self) -> list[str]:
        fields = [*self._columns.values(), *(self.model.fields[name] for name in self._children)]
        exposed = [field for field in fields if field.to_many and self.scope.exposure.model(field.relation)]
        return [field.name for field in exposed if (await self.scope.session.model(field.relation)).active]

    async def _follow_child(self, name: str, records: list[Record], named: bool) -> None:
        child, field = self._children[name], self.model.fields[name]
        ids = list(dict.fromkeys(id_ for record in records for id_ in _linked(field, record[name])))
        if not self._whole:
            ids, child._unread = ids[: limits.RELATED_ROWS], set(ids[limits.RELATED_ROWS :])
        if len(ids) > limits.RELATED_IDS:
            raise too_many(child.model)
        active = child.model.active
        either = leaf(active.name, "in", [True, False]) if active and active.searchable else EVERYTHING
        child._found = {each["id"]: each for record in records for each in record.get(brought(name), ())}
        if rest := [id_ for id_ in ids if id_ not in child._found]:
            related = await read_in_chunks(self.scope.reader.working, await child.selection(), rest, either)
            child._found |= {record["id"]: record for record in related}
        await child.follow([child._found[id_] for id_ in ids if id_ in child._found], named=named)

    async def _name(self, field: Field, records: list[Record]) -> None:
        values = [record[field.name] for record in records if record[field.name]]
        if field.to_many:
            most = None if self._whole else _MOST_NAMED
            values = [Link(id_) for ids in values for id_ in ids[:most]]
        self._refs[field.name] = await refs(self.scope, field.relation, values)

    async def _reconvert(self, records: list[Record]) -> None:
        """Read another company's converted amounts again as that company, where they are its own."""
        names = [name for name, pricing in self._pricings.items() if pricing.converted]
        owner = self.model.company_field
        if not names or owner is None:
            return
        for company in self.scope.companies[1:]:
            own = {
                record["id"]: record
                for record in records
                if _linked(owner, record[owner.name]) == [company.id]
            }
            reader = self.scope.within(company).reader
            for record in await read_in_chunks(reader, Selection(self.model, names, {}), list(own), []):
                own[record["id"]].update(record)


async def as_label(scope: Scope, path: Path) -> Path:
    """display_name can spell out hidden fields, so it stands for the fullest name that does not."""
    path = await original_path(scope, path)
    model, field = path[-1]
    if field.name != "display_name":
        return path
    found = await label_of(scope, model.name)
    return (
        *path[:-1],
        await scope.step(model, found[1].name if found else (model.name_field or model.fields["id"]).name),
    )


def _ids(records: list[Record]) -> list[int]:
    return [record["id"] for record in records]


def _linked(field: Field, value: Any) -> list[int]:
    return list(value or ()) if field.to_many else [value.id] if value else []
