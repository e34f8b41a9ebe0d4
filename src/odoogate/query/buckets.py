"""Totals along a relation to very many records, without one of Odoo's groups for each of them.

Odoo computes a name for every group, which for 60,000 customers takes seconds. So the customers are first
grouped, as the user, by what the path takes from them, and their documents then totalled a bucket at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from odoogate import limits
from odoogate.errors import Code, GateError
from odoogate.odoo.domains import Domain, among, any_of, leaf
from odoogate.odoo.groups import Key, Total
from odoogate.odoo.reader import Reader
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.selection import Link, Record, brought
from odoogate.query.scope import Path

MANY = 2_000  # up to so many groups are simply fetched
LEAST_SHARE = 100  # a request costs as much as naming so many records


class Bucket(NamedTuple):
    domain: Domain
    record: Record  # the link to one of its related records, which stands for them all


@dataclass(frozen=True)
class Passage:
    """A many2one that is grouped by only on the way to `fields` of its model."""

    link: Field
    target: Model
    fields: list[Field]

    async def sort(self, reader: Reader, ids: list[int]) -> tuple[list[Bucket], Domain] | None:
        """The buckets of those related records, and what is left: no record, or a hidden one."""
        if len(ids) > limits.RELATED_IDS:
            return None
        name, most = self.link.name, len(ids) // LEAST_SHARE
        keys, members = [Key(field) for field in self.fields], Total(self.target.fields["id"], "array_agg")
        try:
            groups = await reader.with_archived.groups(
                self.target.name, among("id", ids), keys, [members], most + 1
            )
        except GateError as error:  # some models can be read and not grouped
            if error.code is not Code.PERMISSION_DENIED:
                raise
            return None
        if len(groups) > most:
            return None
        buckets, left = [], set(ids)
        for values, _, (some,) in groups:
            far = {field.name: value for field, value in zip(self.fields, values, strict=True)}
            record = {name: Link(some[0]), brought(name): [{"id": some[0], **far}]}
            buckets.append(Bucket(among(name, some), record))
            left.difference_update(some)
        return buckets, any_of(leaf(name, "=", False), among(name, sorted(left)))


def find_passage(reader: Reader, paths: Sequence[Path], direct: Sequence[Field]) -> Passage | None:
    """`direct` are the fields that are keys in themselves."""
    for link in dict.fromkeys(path[0].field for path in paths):
        through = [path for path in paths if path[0].field is link]
        if link in direct or link.type != "many2one" or not link.stored or min(map(len, through)) < 2:
            continue
        fields = list(dict.fromkeys(path[1].field for path in through))
        few_values = all(
            field.column and field.type in ("many2one", "selection", "boolean") for field in fields
        )
        if few_values and reader.dialect.lists_distinct and reader.can_group(fields, []):
            return Passage(link, through[0][1].model, fields)
    return None
