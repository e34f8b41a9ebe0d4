"""What to read from a model: how Odoo is asked for it, and how its records are understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from odoogate import limits
from odoogate.odoo.schema import TIME, Model

Record: TypeAlias = dict[str, Any]


class Link(NamedTuple):
    """A many2one's value. Odoo computes `label` with elevated rights unless `checked`."""

    id: int
    label: str | None = None
    checked: bool = False


@dataclass(frozen=True)
class Selection:
    """`labels` gives, per many2one, the related fields that name it.

    `nested` gives, per relation, what to read of its records in the same request. Odoo may bring all of
    them, some or none; those that it does are in the record, under `brought(name)`.
    """

    model: Model
    fields: Sequence[str]
    labels: Mapping[str, tuple[str, ...]]
    nested: Mapping[str, "Selection"] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(["id", *self.fields]))  # an empty list would mean every field

    @property
    def plain(self) -> bool:
        """Whether Odoo computes nothing for it but names."""
        return all(self.model.fields[name].stored or name == "display_name" for name in self.fields)

    def can_nest(self, name: str, inner: "Selection") -> bool:
        """Only columns. One request has one cache, which a field that Odoo computes with elevated rights
        can fill with lists and totals of hidden records.

        Odoo checks the user's right to a related record only when more than its id and display_name is read.
        """
        fields = [inner.model.fields[each] for each in inner.names]
        columns = all(each.column and not each.to_many and each.name != "display_name" for each in fields)
        return self.model.fields[name].stored and columns and len(fields) > 1

    def specification(self, records: int) -> dict[str, Any]:
        """For web_search_read, to read so many records."""
        asked: dict[str, Any] = {name: {} for name in self.names}
        for name, label in self.labels.items():
            asked[name] = {"fields": {key: {} for key in label}}
        for name, inner in self.nested.items():
            asked[name] = {"fields": asked[name].get("fields", {}) | inner.specification(records)}
            if self.model.fields[name].to_many:
                asked[name]["limit"] = limits.RELATED_ROWS // records
        return asked

    def understand(self, records: list[Record]) -> list[Record]:
        """In place: a many2one becomes a Link, and a to-many field its ids."""
        for name, inner in self.nested.items():
            for record in records:
                many = isinstance(record[name], list)
                # Past a specification's limit, a record is only its id.
                whole = [
                    dict(each)
                    for each in (record[name] if many else [record[name]])
                    if each and len(each) > 1
                ]
                record[brought(name)] = inner.understand(whole)
                if many:
                    record[name] = [each["id"] for each in record[name]]
        for name in self.names:
            kind, label = self.model.fields[name].type, self.labels.get(name)
            if kind == "many2one":
                for record in records:
                    record[name] = as_link(record[name], label)
            elif kind in TIME:
                for record in records:
                    record[name] = padded(record[name])
        return records


def brought(name: str) -> str:
    return f"{name}."


def as_link(value: Any, label: tuple[str, ...] | None = None) -> Link | None:
    if not value:
        return None
    if isinstance(value, dict):
        return Link(value["id"], value[label[0]] or "", checked=True) if label else Link(value["id"])
    return Link(value) if isinstance(value, int) else Link(value[0], value[1])


def padded(value: Any) -> Any:
    """Odoo sends a mistyped year like 0202 without its zero, which would neither parse nor sort."""
    return "0" * (4 - value.index("-")) + value if isinstance(value, str) else value
