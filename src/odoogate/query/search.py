"""Records as rows: one page of them, or all of them as a stream."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from odoogate import limits
from odoogate.errors import Code, GateError, invalid
from odoogate.odoo.domains import Domain, all_of, among
from odoogate.odoo.reader import SCAN_PAGE, Sort
from odoogate.odoo.selection import Record, Selection
from odoogate.query.branch import Branch, UnreadError, as_label
from odoogate.query.defaults import default_fields, default_sorts
from odoogate.query.denials import explain_denial
from odoogate.query.money import pricing
from odoogate.query.order import sorts
from odoogate.query.scope import Path, Scope
from odoogate.query.table import Room, Row, Table
from odoogate.query.where import Where, where

_EXPORT_WINDOW = 50_000


@dataclass(frozen=True)
class Search:
    """A checked search. The first column is always the id."""

    scope: Scope
    where: Where
    columns: dict[str, Path]
    sorts: list[Sort]

    async def page(self, limit: int, offset: int) -> Table:
        scope, branch = self.scope, self._branch(whole=False)
        domain, selection = await self.where.domain(scope), await branch.nested_selection()
        read = partial(scope.reader.page, domain=domain, limit=limit, offset=offset, sorts=self.sorts)
        try:
            records, total = await read(selection)
        except GateError as error:
            if error.code is not Code.PERMISSION_DENIED:
                raise
            raise await explain_denial(scope, selection, read, error) from None
        await branch.follow(records)
        room = Room(self.columns)
        rows, shown, cuts = self._fit(branch, records, room)
        scope.call.ids += [record["id"] for record in records[:shown]]
        if not total:
            self.where.note_if_empty(scope)
        following = offset + shown if shown and offset + shown < total else None
        paging = f"total: {total}" + (f", next offset: {following}" if following else "")
        return Table(
            tuple(self.columns), rows, [paging, *cuts, *room.notes, *scope.call.notes], total, following
        )

    async def stream(self) -> AsyncIterator[Table]:
        """Every match, uncut, a page at a time. There is always at least one page."""
        domain, selection = await self.where.domain(self.scope), await self._branch(whole=True).selection()
        total = await self.scope.reader.count(self.where.model.name, domain)
        amounts = tuple(name for name, path in self.columns.items() if pricing(*path[-1]))
        empty = Table(tuple(self.columns), [], total=total, money_columns=amounts)
        pages = 0
        async for records in self._pages(selection, domain):
            branch = self._branch(whole=True)
            await branch.follow(records)
            rows = [row for record in records for row in self._rows(branch, record)]
            self.scope.call.ids = [record["id"] for record in records]
            pages += 1
            yield replace(empty, rows=rows, notes=self.scope.call.notes)
        if not pages:
            yield replace(empty, notes=self.scope.call.notes)

    async def _pages(self, selection: Selection, domain: Domain) -> AsyncIterator[list[Record]]:
        reader = self.scope.reader.working
        if not self.sorts:
            async for records in reader.scan(selection, domain):
                yield records
            return
        # An offset makes PostgreSQL sort again, so take ids by the window and rows by the page.
        for part in reader.in_turn(domain, self.sorts):
            offset = 0
            while ids := await reader.ids(selection.model.name, part, _EXPORT_WINDOW, self.sorts, offset):
                for start in range(0, len(ids), SCAN_PAGE):
                    page = all_of(among("id", ids[start : start + SCAN_PAGE]), part)
                    yield await reader.records(selection, page, SCAN_PAGE, self.sorts)
                offset += len(ids)

    def _branch(self, whole: bool) -> Branch:
        branch = Branch(self.scope, self.where.model, whole=whole)
        for position, path in enumerate(self.columns.values()):
            branch.add(position, path)
        return branch

    def _rows(self, branch: Branch, record: Record) -> Iterator[Row]:
        for count, cells in enumerate(branch.rows(record)):
            if count:
                self.scope.note("rows with the same id are one record; its own values are on the first")
            yield (record["id"], *map(cells.get, range(1, len(self.columns))))

    def _fit(self, branch: Branch, records: list[Record], room: Room) -> tuple[list[Row], int, list[str]]:
        """The rows of as many whole records as fit, how many those are, and what to say of the rest."""
        kept: list[Row] = []
        for shown, record in enumerate(records):
            rows, whole = self._admit(branch, record, room)
            if whole:
                kept += rows
            elif shown:
                return kept, shown, [f"cut to {shown} records to fit {limits.RESULT_CHARS} characters"]
            elif rows:
                return (
                    rows,
                    1,
                    [f"record {record['id']} is cut at {len(rows)} rows; search the related model for all"],
                )
            else:
                raise GateError(
                    Code.TOO_LARGE, f"one row is over {limits.RESULT_CHARS} characters. Ask for fewer fields."
                )
        return kept, len(records), []

    def _admit(self, branch: Branch, record: Record, room: Room) -> tuple[list[Row], bool]:
        rows: list[Row] = []
        try:
            for row in self._rows(branch, record):
                if (admitted := room.admit(row)) is None:
                    return rows, False
                rows.append(admitted)
        except UnreadError:
            return rows, False
        return rows, True


async def check_search(
    scope: Scope,
    model: str,
    domain: object = None,
    fields: Sequence[str] = (),
    order: str = "",
    *,
    newest_first: bool = True,
) -> Search:
    root = await scope.model(model)
    if len(fields) > limits.COLUMNS:
        raise GateError(Code.TOO_LARGE, f"fields has over {limits.COLUMNS} entries. Ask for fewer.")
    names = list(dict.fromkeys(["id", *(fields or await default_fields(scope, root))]))
    matching = await where(scope, root, domain)
    paths = [await scope.attempt(_column(scope, matching, name)) for name in names]
    ordering = await scope.attempt(sorts(scope, root, order))
    await scope.settle(root)
    columns = {name: path for name, path in zip(names, paths, strict=True) if path}
    return Search(
        scope, matching, columns, ordering or (await default_sorts(scope, root) if newest_first else [])
    )


async def search(
    scope: Scope,
    model: str,
    domain: object = None,
    fields: Sequence[str] = (),
    order: str = "",
    limit: int | None = None,
    offset: int = 0,
) -> Table:
    rows = bounded(scope, model, limit, scope.default_limit, limits.ROWS)
    if offset < 0:
        scope.call.faults.append(invalid("offset cannot be negative."))
    if offset + rows > limits.WINDOW:
        raise GateError(
            Code.TOO_LARGE,
            f'offset + limit is over {limits.WINDOW}. Order by id and add ["id",">",LAST_ID] instead.',
        )
    return await (await check_search(scope, model, domain, fields, order)).page(rows, offset)


def bounded(scope: Scope, model: str, limit: int | None, default: int, most: int) -> int:
    most = scope.exposure.rule(model).limit or most
    default = min(default, most)
    if limit is not None and not 0 < limit <= most:
        scope.note(f"limit {limit} was read as {most if limit > 0 else default}")
    return min(limit, most) if limit and limit > 0 else default


async def _column(scope: Scope, matching: Where, name: str) -> Path:
    if name == "*":
        raise invalid('fields cannot be "*". Name the fields, or leave fields out for the usual ones.')
    return await as_label(scope, await scope.path(matching.model, name))
