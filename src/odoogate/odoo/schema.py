"""A model's fields as one user has them, in the same shape on every version."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from odoogate.odoo.domains import Domain, explicit

ATTRIBUTES = [
    "type", "string", "store", "required", "searchable", "sortable", "groupable", "relation", "selection",
    "related", "depends", "currency_field", "digits", "size", "translate", "company_dependent", "domain",
    "readonly", "relation_field", "states",
]  # fmt: skip

TEXT = frozenset({"char", "text", "html"})
NUMBER = frozenset({"integer", "float", "monetary", "many2one_reference"})
TIME = frozenset({"date", "datetime"})
TO_MANY = frozenset({"one2many", "many2many"})


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    type: str
    label: str
    stored: bool
    required: bool
    searchable: bool
    sortable: bool
    groupable: bool
    derived: bool  # Odoo computes it, and takes a written value without a word
    translated: bool
    per_company: bool
    delegated: bool  # kept on a parent record that always exists, as a variant's name is on its template
    relation: str  # the related model, or ""
    inverse: str | None  # the field by which a one2many's records point back
    choices: Mapping[str, str]  # a selection's labels by key
    related: tuple[str, ...]  # the path that this field is a copy of
    depends: tuple[str, ...]
    currency_field: str | None
    decimals: int | None
    size: int | None
    members: Domain  # which related records belong to a to-many field

    @property
    def to_many(self) -> bool:
        return self.type in TO_MANY

    @property
    def column(self) -> bool:
        """Whether PostgreSQL holds the value, so that Odoo's operators mean the same for every field."""
        return not self.per_company and (self.stored or (self.delegated and self.sortable))


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    fields: Mapping[str, Field]

    def first(self, *names: str) -> Field | None:
        return next((self.fields[name] for name in names if name in self.fields), None)

    @property
    def active(self) -> Field | None:
        """The field that is false on archived records."""
        return self.first("active", "x_active")

    @property
    def name_field(self) -> Field | None:
        found = self.first("name", "x_name")
        return found if found and found.type in TEXT else None

    @property
    def company_field(self) -> Field | None:
        found = self.first("company_id", "x_company_id")
        # A user's company_id is a preference, not the record's owner.
        return found if found and found.relation == "res.company" and self.name != "res.users" else None


class Schemas(Protocol):
    """What a policy is judged against: a user's session, or inside Odoo its registry."""

    async def model(self, name: str) -> Model: ...

    async def has_field(self, model: str, field: str) -> bool: ...


def parse_model(name: str, described: Mapping[str, Mapping[str, Any]]) -> Model:
    return Model(name, {key: _parse_field(key, described) for key in described})


def _parse_field(name: str, described: Mapping[str, Mapping[str, Any]]) -> Field:
    raw = described[name]
    kind = raw["type"]
    related = raw.get("related") or ()
    related = tuple(related.split(".") if isinstance(related, str) else related)  # a list on Odoo 14
    members = raw.get("domain") if kind in TO_MANY and raw.get("store") else None
    computed = raw.get("depends") and kind != "one2many"  # which depends on its own domain
    return Field(
        name=name,
        type=kind,
        label=raw.get("string") or name,
        stored=bool(raw.get("store")),
        required=bool(raw.get("required")),
        searchable=bool(raw.get("searchable")),
        sortable=bool(raw.get("sortable")) and kind not in TO_MANY,
        groupable=bool(raw.get("groupable", raw.get("sortable"))) and kind not in TO_MANY,
        derived=bool(_always_readonly(raw) and (computed or related or not raw.get("store"))),
        translated=bool(raw.get("translate")),
        per_company=bool(raw.get("company_dependent")),
        delegated=related[1:] == (name,) and _is_parent_link(related[0], described),
        relation=raw.get("relation") or "",
        inverse=raw.get("relation_field"),
        choices={str(key): label for key, label in raw.get("selection") or ()} if kind == "selection" else {},
        related=related,
        depends=tuple(raw.get("depends") or ()),
        currency_field=raw.get("currency_field"),
        decimals=0 if kind in ("integer", "many2one_reference") else (raw.get("digits") or (0, None))[1],
        size=raw.get("size"),
        members=explicit(members) if isinstance(members, list) else [],
    )


def _always_readonly(raw: Mapping[str, Any]) -> bool:
    """Up to Odoo 16, a field that is entered on drafts is read-only with an exception for that state."""
    by_state = (raw.get("states") or {}).values() if raw.get("store") else ()
    return bool(raw.get("readonly")) and all(dict(changes).get("readonly", True) for changes in by_state)


def _is_parent_link(link: str, described: Mapping[str, Mapping[str, Any]]) -> bool:
    return bool(described.get(link, {}).get("required"))
