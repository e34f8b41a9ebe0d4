"""The few reads that everything is built from, with one meaning on every version."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import Backend, MissingMethodError
from odoogate.odoo.dialect import Dialect
from odoogate.odoo.domains import Domain, all_of, leaf
from odoogate.odoo.schema import NUMBER, TIME, Field, Model
from odoogate.tasks import together

Record: TypeAlias = dict[str, Any]
SCAN_PAGE = 2_000
ECHOED_VALUES = 1_000_000  # read_group repeats the domain in every group; this many make some 8 MB


class EchoError(GateError):
    """Odoo's groups would be larger than the records that they are of."""

    def __init__(self) -> None:
        super().__init__(Code.TOO_LARGE, "there are too many groups for so wide a domain. Narrow either.")


class Link(NamedTuple):
    """A many2one's value. Odoo computes `label` with elevated rights unless `checked`."""

    id: int
    label: str | None = None
    checked: bool = False


class Sort(NamedTuple):
    field: Field
    descending: bool = False


class Page(NamedTuple):
    records: list[Record]
    total: int


class Key(NamedTuple):
    field: Field
    period: str | None = None  # day, month, quarter or year


class Total(NamedTuple):
    field: Field
    function: str


class Group(NamedTuple):
    keys: tuple[Any, ...]  # a period is its first instant, as Odoo stores it
    size: int
    totals: tuple[Any, ...]  # None where every value is NULL


@dataclass(frozen=True)
class Selection:
    """What to read from a model. `labels` gives, per many2one, the related fields that name it."""

    model: Model
    fields: Sequence[str]
    labels: Mapping[str, tuple[str, ...]]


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
        largest: Total | None = None,
    ) -> list[Group]:
        """Up to `limit` groups: those with the `largest` total first, NULL counting as largest."""
        if self.dialect.formatted_groups:
            try:
                return await self._formatted_groups(model, domain, keys, totals, limit, largest)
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
            groupby=[_key_spec(key) for key in keys],
            limit=most,
            orderby=f"{aliases[largest]} desc" if largest else False,
            lazy=False,
        )
        if len(rows) == most < limit:
            raise EchoError
        return [_group(row, _labelled_keys(row, keys), list(aliases.values())) for row in rows]

    async def _formatted_groups(
        self,
        model: str,
        domain: Domain,
        keys: Sequence[Key],
        totals: Sequence[Total],
        limit: int,
        largest: Total | None,
    ) -> list[Group]:
        specs = {total: f"{total.field.name}:{total.function}" for total in totals}
        rows = await self._call(
            model,
            "formatted_read_group",
            domain=domain,
            groupby=[_key_spec(key) for key in keys],
            aggregates=["__count", *specs.values()],
            limit=limit,
            order=f"{specs[largest]} desc" if largest else None,
        )
        return [
            _group(row, [_key(key, row[_key_spec(key)]) for key in keys], list(specs.values()))
            for row in rows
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
        model = selection.model
        window = {"domain": domain, "limit": limit, "offset": offset, "order": self._order(sorts)}
        fields = list(dict.fromkeys(["id", *selection.fields]))  # an empty list would mean every field
        if self.dialect.specifications:
            # Some addons override the method without count_limit, so it is sent only where it saves work.
            reply = await self._read_specified(
                selection, fields, window | ({} if counted else {"count_limit": 1})
            )
        elif counted:
            reply = await self._call(model.name, "web_search_read", fields=fields, **window)
        else:
            reply = {"records": await self._search_read(model, fields, window), "length": 0}
        for name in fields:
            if model.fields[name].type == "many2one":
                for record in reply["records"]:
                    record[name] = _link(record[name], selection.labels.get(name))
            elif model.fields[name].type in TIME:
                for record in reply["records"]:
                    record[name] = _padded(record[name])
        return Page(reply["records"], reply["length"])

    async def _search_read(self, model: Model, fields: list[str], window: Mapping[str, Any]) -> Any:
        # search_read drops active_test before it reads, and with it the archived members of a to-many field.
        if self.context.get("active_test", True) or not any(model.fields[name].to_many for name in fields):
            return await self._call(model.name, "search_read", fields=fields, **window)
        ids = await self._call(model.name, "search", **window)
        return await self._call(model.name, "read", ids=ids, fields=fields) if ids else []

    async def _read_specified(
        self, selection: Selection, fields: list[str], window: Mapping[str, Any]
    ) -> Any:
        # Asking for a related record's own field makes Odoo check the user's right to that record, which
        # asking for its display_name alone does not. One hidden record fails the call; then ask for ids.
        bare: dict[str, Any] = {name: {} for name in fields}
        named: dict[str, Any] = {
            name: {"fields": {key: {} for key in label}} for name, label in selection.labels.items()
        }
        try:
            return await self._call(
                selection.model.name, "web_search_read", specification=bare | named, **window
            )
        except GateError as error:
            if error.code is not Code.PERMISSION_DENIED or not named:
                raise
        return await self._call(selection.model.name, "web_search_read", specification=bare, **window)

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


def _link(value: Any, label: tuple[str, ...] | None = None) -> Link | None:
    if not value:
        return None
    if isinstance(value, dict) and label:
        return Link(value["id"], value[label[0]] or "", checked=True)
    return Link(value) if isinstance(value, int) else Link(value[0], value[1])


def _padded(value: Any) -> Any:
    """Odoo sends a mistyped year like 0202 without its zero, which would neither parse nor sort."""
    return "0" * (4 - value.index("-")) + value if isinstance(value, str) else value


def _key_spec(key: Key) -> str:
    return f"{key.field.name}:{key.period}" if key.period else key.field.name


def _key(key: Key, value: Any) -> Any:
    if key.field.type == "many2one":
        return _link(value)
    value = value[0] if isinstance(value, list) else value  # a period comes as [first instant, label]
    return _padded(value) if key.field.type in TIME else value


def _labelled_keys(row: Record, keys: Sequence[Key]) -> list[Any]:
    """read_group names a period only by a translated label; its start is in the group's domain."""
    own = [term for term in row.get("__domain", ()) if isinstance(term, list) and term[1] == ">="]
    values = []
    for key in keys:
        value = row[_key_spec(key)]
        if key.period and value:
            # The group's own conditions stand before the caller's up to Odoo 16, and after them since.
            value = (
                row["__range"][_key_spec(key)]["from"] if _key_spec(key) in row.get("__range", ()) else None
            )
            value = value or next(term[2] for term in own if term[0] == key.field.name)
        values.append(_key(key, value))
    return values


def _group(row: Record, keys: list[Any], totals: list[str]) -> Group:
    values = tuple(None if row[name] is False else _padded(row[name]) for name in totals)
    return Group(tuple(keys), row["__count"], values)
