"""What Odoo is asked to group by and to total, and how its groups are understood."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from odoogate.odoo.schema import TIME, Field
from odoogate.odoo.selection import Record, as_link, padded


class Key(NamedTuple):
    field: Field
    period: str | None = None  # day, month, quarter or year

    @property
    def spec(self) -> str:
        return f"{self.field.name}:{self.period}" if self.period else self.field.name


class Total(NamedTuple):
    field: Field
    function: str


class Rank(NamedTuple):
    total: Total
    direction: str = "desc"  # NULL counts as largest


class Group(NamedTuple):
    keys: tuple[Any, ...]  # a period is its first instant, as Odoo stores it
    size: int
    totals: tuple[Any, ...]  # None where every value is NULL


def as_key(key: Key, value: Any) -> Any:
    if key.field.type == "many2one":
        return as_link(value)
    value = value[0] if isinstance(value, list) else value  # a period comes as [first instant, label]
    return padded(value) if key.field.type in TIME else value


def labelled_keys(row: Record, keys: Sequence[Key]) -> list[Any]:
    """read_group names a period only by a translated label; its start is in the group's domain."""
    own = [term for term in row.get("__domain", ()) if isinstance(term, list) and term[1] == ">="]
    values = []
    for key in keys:
        value = row[key.spec]
        if key.period and value:
            # The group's own conditions stand before the caller's up to Odoo 16, and after them since.
            value = row["__range"][key.spec]["from"] if key.spec in row.get("__range", ()) else None
            value = value or next(term[2] for term in own if term[0] == key.field.name)
        values.append(as_key(key, value))
    return values


def as_group(row: Record, keys: list[Any], totals: list[str]) -> Group:
    values = tuple(None if row[name] is False else padded(row[name]) for name in totals)
    return Group(tuple(keys), row["__count"], values)
