"""The checked form of a domain. Every test is true or false of a record, so "not" is its exact opposite."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from odoogate.odoo.schema import Field, Model
from odoogate.query.domain import Tree


@dataclass(frozen=True)
class Empty:
    """No value: false, no text, zero, or no related record."""

    field: Field


@dataclass(frozen=True)
class Compare:
    """`in` a list of values none of which is empty, an ordering, or a pattern that needs some text."""

    field: Field
    operator: str
    value: Any


@dataclass(frozen=True)
class Hop:
    """Some related record that the user can read, archived or not, passes `test`."""

    field: Field
    target: Model
    test: "Test"


@dataclass(frozen=True)
class Family:
    """One of `seeds`, or a descendant (an ancestor, if `upward`) through records that the user can read."""

    parent: Field
    seeds: tuple[int, ...]
    upward: bool


Leaf: TypeAlias = Empty | Compare | Hop | Family
Test: TypeAlias = Tree[Leaf]
