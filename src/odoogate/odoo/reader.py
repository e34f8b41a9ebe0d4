"""The few reads that everything is built from, with one meaning on every version."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import Backend, MissingMethodError
from odoogate.odoo.dialect import Dialect
from odoogate.odoo.domains import Domain, all_of, leaf
from odoogate.odoo.groups import Group, Key, Rank, Total, as_group, as_key, labelled_keys
from odoogate.odoo.schema import NUMBER, TIME, Field, Model
from odoogate.odoo.selection import Record, Selection
from odoogate.tasks import together

SCAN_PAGE = 2_000
ECHOED_VALUES = 1_000_000  # read_group repeats the domain in every group; this many make some 8 MB


class EchoError(GateError):
    """Odoo's groups would be larger than the records that they are of."""

    def __init__(self) -> None:
        super().__init__(Code.TOO_LARGE, "there are too many groups for so wide a domain. Narrow either.")


class Sort(NamedTuple):
    field: Field
    descending: bool = False


class Page(NamedTuple):
    records: list[Record]
    total: int


@dataclass(frozen=True)
class Reader:
    backend: Backend
    dialect: Dialect
    context: Mapping[str, Any]
    bulk: bool = False

    def using(self, **context: Any) -> "Reader":
        return replace(self, context={**self.context, **context})

    @property
    def working(self) -> "Reader":
        """For data that is a step towards a result, and so is not held to the result's size cap."""
        return replace(self, bulk=True)

    @property
    def with_archived(self) -> "Reader":
        """For ids and stored values only: the flag also changes what computed fields count."""
        return self.working.using(active_test=False)

    @property
    def _frugal(self) -> "Reader":
        """For a name or a record rule Odoo then loads the columns that it needs, and not all of them.

        That spares a fifth of a small read, but would slow a computed field that needs many.
        """
        return self.using(prefetch_fields=False)

    async def count(self, model: str, domain: Domain) -> int:
        return int(await self._call(model, "search_count", domain=domain))

    async def ids(
        self, model: str, domain: Domain, limit: int, sorts: Sequence[Sort] = (), offset: int = 0
    ) -> list[int]:
        order = self._order(sorts)
        return list(await self._call(model, "search", domain=domain, limit=limit, offset=offset, order=order))

    async def records(
        self, selection: Selection, domain: Domain, limit: int, sorts: Sequence[Sort] = ()
    ) -> list[Record]:
        return (await self._read(selection, domain, limit, 0, sorts, counted=False)).records

    async def scan(self, selection: Selection, domain: Domain) -> AsyncIterator[list[Record]]:
        """Every match, a page at a time, in order of id."""
        after = domain
        while records := await self.working.records(selection, after, SCAN_PAGE):
            last, more = records[-1]["id"], len(records) == SCAN_PAGE
            yield records
            if not more:
                return
            after = all_of(domain, leaf("id", ">", last))

    async def page(
        self, selection: Selection, domain: Domain, limit: int, offset: int, sorts: Sequence[Sort]
    ) -> Page:
        """One page and the number of matches. An empty number or date sorts last in both directions."""
        first, *later = self.in_turn(domain, sorts)
        if not later:
            return await self._counted(selection, domain, limit, offset, sorts)
        name = sorts[0].field.name
        if not offset:
            peek = replace(selection, fields=[*selection.fields, name])
            page = await self._counted(peek, domain, limit, 0, sorts)
            if not page.records or page.records[0][name]:
                return page
        filled = await self._counted(selection, first, limit, offset, sorts)
        rest = max(0, offset - filled.total)
        empty = await self._counted(selection, later[0], limit, rest, sorts)
        return Page((filled.records + empty.records)[:limit], filled.total + empty.total)

    def in_turn(self, domain: Domain, sorts: Sequence[Sort]) -> list[Domain]:
        """The parts to read one after the other, so that empty values come last."""
        if self.dialect.specifications or not (sorts and _empties_lead(sorts[0])):
            return [domain]
        return [all_of(domain, leaf(sorts[0].field.name, operator, False)) for operator in ("!=", "=")]

    def can_group(self, keys: Sequence[Field], totalled: Sequence[Field]) -> bool:
        """Whether Odoo itself computes these groups, and rightly."""
        dialect = self.dialect
        return (
            all(key.groupable and not key.per_company for key in keys)
            and all(field.column and not field.to_many for field in totalled)
            and (dialect.groups_translations or not any(field.translated for field in (*keys, *totalled)))
            # read_group silently drops a total of a field that is also a key, and fails on id as a key.
            and (dialect.specifications or not any(key in totalled or key.name == "id" for key in keys))
        )

    async def groups(
        self,
        model: str,
        domain: Domain,
        keys: Sequence[Key],
        totals: Sequence[Total],
        limit: int,
        rank: Rank | None = None,
    ) -> list[Group]:
        """Up to `limit` groups: the first by `rank`, or any."""
        if self.dialect.formatted_groups:
            try:
                return await self._formatted_groups(model, domain, keys, totals, limit, rank)
            except MissingMethodError:
                self.dialect.formatted_groups = False
        aliases = {total: f"total_{position}" for position, total in enumerate(totals)}
        listed = sum(len(term[2]) for term in domain if isinstance(term[-1], list))
        most = min(limit, ECHOED_VALUES // max(listed, 1) + 2)
        rows = await self._call(
            model,
            "read_group",
            domain=domain,
            fields=[f"{alias}:{total.function}({total.field.name})" for total, alias in aliases.items()]
            or ["id"],
            groupby=[key.spec for key in keys],
            limit=most,
            orderby=f"{aliases[rank.total]} {rank.direction}" if rank else False,
            lazy=False,
        )
        if len(rows) == most < limit:
            raise EchoError
        return [as_group(row, labelled_keys(row, keys), list(aliases.values())) for row in rows]

    async def linked(self, model: str, domain: Domain, link: Field) -> tuple[list[int], int]:
        """The ids of a many2one in the matches, and how many match. It takes `dialect.lists_distinct`."""
        (group,) = await self.groups(model, domain, [], [Total(link, "array_agg_distinct")], 1)
        return [id_ for id_ in group.totals[0] or () if id_], group.size

    async def _formatted_groups(
        self,
        model: str,
        domain: Domain,
        keys: Sequence[Key],
        totals: Sequence[Total],
        limit: int,
        rank: Rank | None,
    ) -> list[Group]:
        specs = {total: f"{total.field.name}:{total.function}" for total in totals}
        rows = await self._frugal._call(
            model,
            "formatted_read_group",
            domain=domain,
            groupby=[key.spec for key in keys],
            aggregates=["__count", *specs.values()],
            limit=limit,
            # Odoo's own order would join the related records.
            order=f"{specs[rank.total]} {rank.direction}" if rank else "__count",
        )
        return [
            as_group(row, [as_key(key, row[key.spec]) for key in keys], list(specs.values())) for row in rows
        ]

    async def _counted(
        self, selection: Selection, domain: Domain, limit: int, offset: int, sorts: Sequence[Sort]
    ) -> Page:
        page = await self._read(selection, domain, limit, offset, sorts, counted=True)
        if offset and not page.records:  # past the end, Odoo says that nothing matches
            return Page([], await self.count(selection.model.name, domain))
        return page

    async def _read(
        self,
        selection: Selection,
        domain: Domain,
        limit: int,
        offset: int,
        sorts: Sequence[Sort],
        counted: bool,
    ) -> Page:
        model, fields = selection.model, selection.names
        window = {"domain": domain, "limit": limit, "offset": offset, "order": self._order(sorts)}
        reader = self._frugal if selection.plain else self
        if self.dialect.specifications:
            # Some addons override the method without count_limit, so it is sent only where it saves work.
            return await reader._read_specified(selection, window | ({} if counted else {"count_limit": 1}))
        if counted:
            reply = await reader._call(model.name, "web_search_read", fields=fields, **window)
        else:
            reply = {"records": await reader._search_read(model, fields, window), "length": 0}
        flat = replace(selection, nested={})  # these versions bring no related records
        return Page(flat.understand(reply["records"]), reply["length"])

    async def _search_read(self, model: Model, fields: list[str], window: Mapping[str, Any]) -> Any:
        # search_read drops active_test before it reads, and with it the archived members of a to-many field.
        if self.context.get("active_test", True) or not any(model.fields[name].to_many for name in fields):
            return await self._call(model.name, "search_read", fields=fields, **window)
        ids = await self._call(model.name, "search", **window)
        return await self._call(model.name, "read", ids=ids, fields=fields) if ids else []

    async def _read_specified(self, selection: Selection, window: Mapping[str, Any]) -> Page:
        # Asking for a related record's own field makes Odoo check the user's right to that record, which
        # asking for its display_name alone does not. One hidden record fails the call; then ask for ids.
        asked = selection.specification(window["limit"])
        try:
            reply = await self._call(selection.model.name, "web_search_read", specification=asked, **window)
        except GateError as error:
            if error.code is Code.PERMISSION_DENIED and (selection.labels or selection.nested):
                return await self._read_specified(replace(selection, labels={}, nested={}), window)
            if error.code is Code.TOO_LARGE and selection.nested:  # read apart, they are not held to the cap
                return await self._read_specified(replace(selection, nested={}), window)
            raise
        return Page(selection.understand(reply["records"]), reply["length"])

    def _order(self, sorts: Sequence[Sort]) -> str:
        terms = []
        for sort in sorts:
            last = " nulls last" if self.dialect.specifications and _empties_lead(sort) else ""
            terms.append(f"{sort.field.name} desc{last}" if sort.descending else sort.field.name)
        if not any(sort.field.name == "id" for sort in sorts):  # pages of an order with ties lose rows
            terms.append("id desc" if sorts and sorts[0].descending else "id")
        return ", ".join(terms)

    async def _call(self, model: str, method: str, **arguments: Any) -> Any:
        return await self.backend.call(model, method, {**arguments, "context": self.context}, bulk=self.bulk)


async def read_in_chunks(
    reader: Reader, selection: Selection, ids: Sequence[int], domain: Domain
) -> list[Record]:
    """Those of the records that the user can read."""
    chunks = [list(ids[start : start + SCAN_PAGE]) for start in range(0, len(ids), SCAN_PAGE)]
    pages = await together(
        reader.records(selection, all_of(leaf("id", "in", chunk), domain), SCAN_PAGE) for chunk in chunks
    )
    return [record for page in pages for record in page]


def _empties_lead(sort: Sort) -> bool:
    """PostgreSQL puts NULL first when descending, which would make "the largest" and "the latest" empty."""
    field = sort.field
    always_set = field.required or field.name in ("id", "create_date", "write_date")
    return sort.descending and field.type in NUMBER | TIME and not always_set
