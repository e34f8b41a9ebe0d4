"""Turns a checked domain into one that Odoo can run on a single model, with the same meaning everywhere.

No path reaches Odoo as a join, because Odoo skips record rules on some joins and does not say which.
Each hop is a search of its own, by the same user.
"""

from dataclasses import dataclass, replace

from odoogate import limits
from odoogate.errors import Code, GateError
from odoogate.odoo.domains import EVERYTHING, NOTHING, Domain, all_of, among, any_of, leaf
from odoogate.odoo.reader import Reader, read_in_chunks
from odoogate.odoo.schema import NUMBER, TEXT, Field, Model
from odoogate.odoo.selection import Selection
from odoogate.query.computed import is_computed, sift
from odoogate.query.domain import PATTERNS, All, AnyOf, Not
from odoogate.query.predicates import Compare, Empty, Family, Hop, Test
from odoogate.query.values import ORDER_TESTS
from odoogate.tasks import together

# Up to this many related records are simply fetched. Beyond it, the smaller side is found first.
FEW = 5_000
_FEW_VALUES = 100
_INVERSE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class _ManyError(Exception):
    """A first try met more than FEW records."""


async def to_domain(reader: Reader, model: Model, test: Test, within: Domain) -> Domain:
    """The records of `within` that pass."""
    return await _Walk(reader.with_archived, model).narrow(test, within)


@dataclass(frozen=True)
class _Walk:
    reader: Reader
    model: Model
    first_try: bool = False

    async def narrow(self, test: Test, within: Domain) -> Domain:
        return all_of(within, await self._domain(test, False, within))

    async def _domain(self, test: Test, negate: bool, within: Domain) -> Domain:
        """Right for the records of `within`; the others are filtered out anyway."""
        if (direct := self._direct(test, negate)) is not None:
            return direct
        match test:
            case Not():
                return await self._domain(test.item, not negate, within)
            case All() | AnyOf():
                both = isinstance(test, All) != negate
                if both:
                    known = (self._direct(item, negate) for item in test.items)
                    within = all_of(within, *(domain for domain in known if domain is not None))
                parts = await together(self._domain(item, negate, within) for item in test.items)
                return all_of(*parts) if both else any_of(*parts)
            case Hop():
                return await self._hop(test, negate, within)
            case Family():
                return among("id", await self._family(test), negate=negate)
        if is_computed(test.field):
            return await sift(self.reader, self.model, await self._ids(self.model, within), test, negate)
        return await self._except(_leaf(test, not negate), within)

    def _direct(self, test: Test, negate: bool) -> Domain | None:
        """The domain, if it takes no request to write."""
        match test:
            case Not():
                return self._direct(test.item, not negate)
            case All() | AnyOf():
                parts = [self._direct(item, negate) for item in test.items]
                known = [part for part in parts if part is not None]
                if len(known) < len(parts):
                    return None
                return all_of(*known) if isinstance(test, All) != negate else any_of(*known)
            case Empty() | Compare() if is_computed(test.field):
                return None
            case Empty() | Compare() if self._trusted(test) or not includes_empty(test, negate):
                return _leaf(test, negate)
        return None

    def _trusted(self, test: Empty | Compare | Hop) -> bool:
        """Whether Odoo itself is right about this test when empty values pass it."""
        field = test.field
        # Before 19, "not in" can fail on translated text, and on a one2many it matches nothing if one of
        # the ids belongs to no record.
        fragile = field.type == "one2many" or (
            field.translated and isinstance(test, Compare) and test.operator == "in"
        )
        return self.reader.dialect.negates_computed or (field.column and not fragile)

    async def _except(self, opposite: Domain, within: Domain) -> Domain:
        """Before 19, a computed field's search often ignores the operator, or misses empty values."""
        return among("id", await self._ids(self.model, all_of(within, opposite)), negate=True)

    async def _hop(self, hop: Hop, negate: bool, within: Domain) -> Domain:
        far = replace(self, model=hop.target)
        try:
            ids = await replace(far, first_try=True)._matches(hop.test, hop.field.members)
        except _ManyError:
            if self.first_try:
                raise
            ids = await far._matches(hop.test, all_of(hop.field.members, await self._linked(hop, within)))
        if negate and ids and not self._trusted(hop):
            return await self._except(among(hop.field.name, ids), within)
        return among(hop.field.name, ids, negate=negate)

    async def _matches(self, test: Test, within: Domain) -> list[int]:
        return await self._ids(self.model, await self.narrow(test, within))

    async def _linked(self, hop: Hop, within: Domain) -> Domain:
        """The related records that this side points to, if this side is the smaller one."""
        far = replace(self, model=hop.target)._direct(hop.test, False)
        here = await self.reader.count(self.model.name, within)
        if here > limits.RELATED_IDS:
            return EVERYTHING
        if here > FEW and far is not None and await self.reader.count(hop.target.name, far) <= here:
            return EVERYTHING
        name, ids = hop.field.name, set[int]()
        async for records in self.reader.scan(Selection(self.model, [name], {}), within):
            values = [record[name] for record in records if record[name]]
            ids.update(
                (id_ for many in values for id_ in many)
                if hop.field.to_many
                else (link.id for link in values)
            )
            if len(ids) > limits.RELATED_IDS:
                return EVERYTHING
        return among("id", sorted(ids))

    async def _family(self, family: Family) -> list[int]:
        name = family.parent.name
        found = generation = set(await self._ids(self.model, among("id", list(family.seeds))))
        while generation:
            if family.upward:
                records = await read_in_chunks(
                    self.reader, Selection(self.model, [name], {}), sorted(generation), []
                )
                step = among("id", [record[name].id for record in records if record[name]])
            else:
                step = among(name, sorted(generation))
            generation = set(await self._ids(self.model, step)) - found
            found = found | generation
            if len(found) > limits.RELATED_IDS:
                raise too_many(self.model)
        return sorted(found)

    async def _ids(self, model: Model, domain: Domain) -> list[int]:
        most = FEW if self.first_try else limits.RELATED_IDS
        ids = [] if domain == NOTHING else await self.reader.ids(model.name, domain, most + 1)
        if len(ids) > most:
            raise _ManyError if self.first_try else too_many(model)
        return ids


def too_many(model: Model) -> GateError:
    return GateError(
        Code.TOO_LARGE,
        f"this call has to go through over {limits.RELATED_IDS} {model.name} records. Narrow the domain, for "
        "example by date or company.",
    )


def includes_empty(test: Empty | Compare, negate: bool) -> bool:
    if isinstance(test, Empty):
        return not negate
    # An empty number reads as 0, and so it compares as 0.
    holds = (
        test.field.type in NUMBER
        and test.operator in ORDER_TESTS
        and ORDER_TESTS[test.operator](0, test.value)
    )
    return holds != negate


def _leaf(test: Empty | Compare, negate: bool) -> Domain:
    """Versions disagree on NULL, so whether an empty value passes is spelt out."""
    field = test.field
    if isinstance(test, Empty):
        return _emptiness(field, negate)
    if field.type == "boolean":
        return leaf(field.name, "=", not negate)
    name, operator, value = field.name, test.operator, test.value
    if operator == "in":
        alone = len(value) == 1
        domain = leaf(name, ("in", "not in", "=", "!=")[2 * alone + negate], value[0] if alone else value)
        if field.per_company and field.type in NUMBER and not negate:  # Odoo 14 fails on a list for these
            domain = (
                any_of(*(leaf(name, "=", item) for item in value)) if len(value) <= _FEW_VALUES else domain
            )
    elif operator in PATTERNS:
        domain = ["!", (name, operator, value)] if negate else leaf(name, operator, value)
    else:
        domain = leaf(name, _INVERSE[operator] if negate else operator, value)
        if field.type in TEXT and not negate:
            domain = all_of(domain, _emptiness(field, negate=True))
    if includes_empty(test, negate) and field.name != "id":
        return any_of(domain, _emptiness(field, negate=False))
    return domain


def _emptiness(field: Field, negate: bool) -> Domain:
    if field.type == "boolean":
        return leaf(field.name, "=", negate)
    blanks: list[object] = [False]
    if field.type in NUMBER:
        # Odoo 19 counts an empty amount as 0.0, and not as 0.
        zero = 0.0 if field.type == "monetary" else 0
        blanks = [zero, False] if field.column else [zero]
    elif field.type in TEXT and (field.column or field.related):
        blanks = [False, ""]
    tests = [leaf(field.name, "!=" if negate else "=", blank) for blank in blanks]
    return all_of(*tests) if negate else any_of(*tests)
