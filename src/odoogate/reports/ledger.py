"""The items that are open now, by partner and by how overdue they were on a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, cast

from odoogate.odoo.domains import EVERYTHING, Domain, all_of, among, any_of, leaf
from odoogate.odoo.selection import Link
from odoogate.query.scope import Scope
from odoogate.query.states import identity_of
from odoogate.query.table import Money
from odoogate.query.tally import Tally
from odoogate.reports.figures import Line, largest, largest_first, totals
from odoogate.tasks import together

TITLES = ("not_due", "1-30", "31-60", "61-90", "91-120", "older")
LAST_DAYS = (0, 30, 60, 90, 120)  # how overdue the items of each column but the last can be
MANY_PARTNERS = 2_000  # Odoo names the partner of each group, which past this takes longer than ranking
_ITEM, _RESIDUAL = "account.move.line", "amount_residual:sum"


class Amount(NamedTuple):
    partner: Link | None
    company: Link | None
    column: int
    money: Money


@dataclass(frozen=True)
class Ledger:
    """`later`, wherever it is taken, is what has been settled of the items since the day."""

    scope: Scope
    items: list[Any]
    as_of: date
    sign: int

    async def crowded(self) -> list[int]:
        """The companies that have open items with many partners."""
        tallies = await totals(self.scope, _ITEM, self._open, ["company_id"], ["partner_id:count_distinct"])
        return [tally.keys[0].id for tally in tallies if cast("int", tally.values[0]) > MANY_PARTNERS]

    async def everyone(self, later: list[Amount]) -> list[Line]:
        return self._lines([*await self._by_column(["partner_id"]), *later])

    async def leading(
        self, later: list[Amount], crowded: list[int], count: int
    ) -> tuple[list[Line], list[Line]] | None:
        """Of a crowded company the `count` largest lines, of another all, and of each its total."""
        leaders = await together(self._leaders(later, company, count) for company in crowded)
        if not all(leaders):
            return None
        ids = {line.key.id for lines in leaders for line in lines}
        only = any_of(
            among("company_id", crowded, negate=True),
            among("partner_id", sorted(ids)),
            leaf("partner_id", "=", False),
        )
        theirs, whole = await together([self._by_column(["partner_id"], only), self._by_column([])])
        theirs += [
            each
            for each in later
            if identity_of(each.company) not in crowded or not each.partner or each.partner.id in ids
        ]
        lines = self._lines(theirs)
        wholes = self._lines([each._replace(partner=None) for each in (*whole, *later)])
        # A total that comes to nothing in every column has no line.
        return (
            (lines, wholes) if {line.section for line in lines} == {line.section for line in wholes} else None
        )

    async def _leaders(self, later: list[Amount], company: int, count: int) -> list[Line]:
        """Odoo ranks by what is open now, so those who have settled something since are ranked here.

        There are none unless all owe something, since a partner whose total is 0 may have a line or not, and
        more than those whom Odoo left out, since it chooses freely among equals.
        """
        settled = [each for each in later if identity_of(each.company) == company]
        moved = sorted({each.partner.id for each in settled if each.partner})
        these, others = (
            all_of(leaf("company_id", "=", company), among("partner_id", moved, negate=negate))
            for negate in (False, True)
        )
        asked = (self.scope, _ITEM, self._open)
        # One to tell a tie by, and one for the items without a partner, whatever was settled of them.
        first = await largest(*asked, "partner_id", _RESIDUAL, others, count + 2, self.sign)
        if first is None:
            return []
        tallies = [*first, *(await totals(*asked, ["partner_id"], [_RESIDUAL], these) if moved else ())]
        amounts = [each for each in (*settled, *(_amount(tally, 0) for tally in tallies)) if each.partner]
        lines = largest_first(self._lines(amounts), -1)[:count]
        least = [self.sign * as_money(tally.values[0]).amount for tally in first]
        unseen = max(0, min(least)) if len(first) == count + 2 else 0
        return lines if len(lines) == count and lines[-1].values[-1].amount > unseen else []

    @property
    def _open(self) -> list[Any]:
        return [*self.items, ("amount_residual", "!=", 0)]

    async def _by_column(self, keys: Sequence[str], only: Domain = EVERYTHING) -> list[Amount]:
        found = await together(
            totals(self.scope, _ITEM, [*self._open, *self._due(column)], keys, [_RESIDUAL], only)
            for column in range(len(TITLES))
        )
        return [_amount(tally, column) for column, tallies in enumerate(found) for tally in tallies]

    def _due(self, column: int) -> list[Any]:
        def within(field: str) -> list[Any]:
            day = self.as_of
            newer = [(field, ">=", day - timedelta(LAST_DAYS[column]))] if column < len(LAST_DAYS) else []
            return newer + ([(field, "<", day - timedelta(LAST_DAYS[column - 1]))] if column else [])

        # An item with no due date is due on its own date.
        return ["|", within("date_maturity"), [("date_maturity", "=", False), *within("date")]]

    def _lines(self, amounts: list[Amount]) -> list[Line]:
        sums: dict[tuple[Any, ...], tuple[Amount, list[Decimal]]] = {}
        for each in amounts:
            key = (identity_of(each.partner), identity_of(each.company), each.money.currency)
            zero = abs(each.money.amount) * 0  # with the currency's decimals
            sums.setdefault(key, (each, [zero] * len(TITLES)))[1][each.column] += (
                self.sign * each.money.amount
            )
        return [_line(first, columns) for first, columns in sums.values() if any(columns)]


def as_money(cell: object) -> Money:
    assert isinstance(cell, Money)
    return cell


def _amount(tally: Tally, column: int) -> Amount:
    return Amount(tally.keys[0] if tally.keys else None, tally.company, column, as_money(tally.values[0]))


def _line(first: Amount, columns: list[Decimal]) -> Line:
    values = tuple(Money(Decimal(value), first.money.currency) for value in (*columns, sum(columns)))
    return Line(first.partner, first.company, values)
