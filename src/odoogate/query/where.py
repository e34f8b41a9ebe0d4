"""Which records a call is about: the caller's domain, within the archive rule and the company."""

from collections.abc import Iterator
from dataclasses import dataclass

from odoogate.errors import Code, GateError
from odoogate.odoo.domains import EVERYTHING, Domain, all_of, any_of, leaf
from odoogate.odoo.schema import TEXT, Model
from odoogate.query.conditions import check
from odoogate.query.copies import original_test
from odoogate.query.domain import All, AnyOf, Not, parse_domain
from odoogate.query.hops import to_domain
from odoogate.query.predicates import Compare, Empty, Hop, Test
from odoogate.query.scope import Scope


@dataclass(frozen=True)
class Where:
    model: Model
    test: Test
    archived: bool  # whether archived records may match

    async def domain(self, scope: Scope, within: Domain = EVERYTHING) -> Domain:
        """Runs the hops, so it comes after every check."""
        test = await original_test(scope, self.model, self.test)
        return await to_domain(
            scope.reader, self.model, test, all_of(self._archive(), self._company(scope), within)
        )

    def note_if_empty(self, scope: Scope) -> None:
        if self.model.active and not self.archived:
            scope.note("archived records are left out")
        for test in _comparisons(self.test):
            if test.field.type in TEXT and test.operator in ("in", "like", "=like"):
                scope.note(
                    f"{test.field.name} was matched in its exact case; ilike finds a part, in any case"
                )
            elif test.field.relation == "account.account":
                scope.note(f"a number for {test.field.name} is an id; write an account's code in quotes")

    def _archive(self) -> Domain:
        # Odoo drops its own filter as soon as a domain mentions the field, even inside an OR.
        active = self.model.active
        if active is None or not active.searchable:
            return EVERYTHING
        return leaf(active.name, "in", [True, False]) if self.archived else leaf(active.name, "=", True)

    def _company(self, scope: Scope) -> Domain:
        # Most models have a record rule for this. A custom one may not.
        field = self.model.company_field
        if not (scope.narrowed and field and field.column):
            return EVERYTHING
        return any_of(leaf(field.name, "=", False), leaf(field.name, "in", list(scope.companies[0].lineage)))


async def where(scope: Scope, model: Model, domain: object) -> Where:
    return await scope.attempt(_where(scope, model, domain)) or Where(model, AnyOf(()), archived=False)


async def _where(scope: Scope, model: Model, domain: object) -> Where:
    test = await check(scope, model, parse_domain(domain, scope.note))
    mentions, allowed = list(_asks_for_archived(model, test, negate=False)), scope.exposure.policy.archived
    if any(mentions) and not allowed:
        raise GateError(
            Code.NOT_EXPOSED,
            "the policy does not let a domain ask for archived records. Leave out that condition.",
        )
    return Where(model, test, archived=allowed and bool(mentions))


def _comparisons(test: Test) -> Iterator[Compare]:
    """Those that are not negated, and so may be why nothing matches."""
    if isinstance(test, All | AnyOf):
        for item in test.items:
            yield from _comparisons(item)
    elif isinstance(test, Hop):
        yield from _comparisons(test.test)
    elif isinstance(test, Compare):
        yield test


def _asks_for_archived(model: Model, test: Test, negate: bool) -> Iterator[bool]:
    """One answer for each condition on the archive flag."""
    if isinstance(test, Not):
        yield from _asks_for_archived(model, test.item, not negate)
    elif isinstance(test, All | AnyOf):
        for item in test.items:
            yield from _asks_for_archived(model, item, negate)
    elif isinstance(test, Empty | Compare) and model.active and test.field.name == model.active.name:
        yield isinstance(test, Empty) != negate
