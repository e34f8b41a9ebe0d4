"""What partners owed on a day, by how overdue it was then.

Today's open items do not give a past day's debts. An item's balance on that day is what is open of it
now, plus whatever was reconciled against it later, or with a draft entry, which Odoo 19 allows.
"""

from datetime import date
from functools import partial
from typing import Any, NamedTuple

from odoogate.errors import Code, GateError
from odoogate.odoo.domains import all_of, any_of, leaf
from odoogate.query.scope import Scope
from odoogate.query.table import Money, Table
from odoogate.reports.figures import largest_first, look_up, ranked, rows_shown, totals
from odoogate.reports.ledger import LAST_DAYS, TITLES, Amount, Ledger, as_money
from odoogate.reports.report import Need, Report, Request
from odoogate.tasks import together


class _Side(NamedTuple):
    account_type: str
    internal_type: str  # the same, up to Odoo 15
    sign: int
    meaning: str


async def _aged(side: _Side, scope: Scope, request: Request) -> Table:
    as_of = request.as_of
    accounts = await _accounts(scope, side)
    items = [
        ("account_id", "in", accounts),
        ("parent_state", "=", "posted"),
        ("date", "<=", as_of),
        *request.matching("partner_id"),
    ]
    ledger = Ledger(scope, items, as_of, side.sign)
    jobs = [ledger.crowded(), *(_settled_later(scope, items, as_of, sign, accounts) for sign in (1, -1))]
    answers: list[Any] = await together(jobs)
    crowded, later = answers[0], answers[1] + answers[2]
    first = await ledger.leading(later, crowded, rows_shown(scope, request.limit)) if crowded else None
    lines, wholes = first or (await ledger.everyone(later), None)
    notes = [f"{side.meaning} at the end of {as_of}, by days overdue then; posted items, in company currency"]
    columns = ("partner", *TITLES, "total")
    return await ranked(scope, columns, largest_first(lines, -1), "res.partner", request.limit, notes, wholes)


async def _require_whole_ledger(scope: Scope) -> None:
    """Sellers and buyers can read their invoices' items but not the payments, so their balances are false."""
    # Odoo describes this field to just those groups that its rules let see every journal item.
    if "total_invoiced" not in (await scope.session.model("res.partner")).fields:
        raise GateError(
            Code.PERMISSION_DENIED,
            "this Odoo user has no accounting rights, and so does not see every payment. "
            "open_invoices lists the invoices that they can see.",
        )


async def _accounts(scope: Scope, side: _Side) -> list[Any]:
    model = await scope.model("account.account")
    field = "account_type" if "account_type" in model.fields else "internal_type"
    return [row[0] for row in await look_up(scope, model.name, [(field, "=", getattr(side, field))], ["id"])]


async def _settled_later(
    scope: Scope, items: list[Any], as_of: date, sign: int, accounts: list[int]
) -> list[Amount]:
    link, other = ("debit_move_id", "credit_move_id")[::sign]
    keys = [f"{link}.{key}" for key in ("partner_id", "company_id", "date_maturity:day", "date:day")]
    # These joins only spare reading the whole ledger. What counts is decided by `items`, as the user.
    day = as_of.isoformat()
    candidates = all_of(
        leaf(f"{link}.account_id", "in", accounts),
        leaf(f"{link}.date", "<=", day),
        any_of(leaf("max_date", ">", day), leaf(f"{other}.parent_state", "!=", "posted")),
    )
    domain, amounts = [(link, "any", items)], []
    for tally in await totals(scope, "account.partial.reconcile", domain, keys, ["amount:sum"], candidates):
        partner, company, due, booked = tally.keys
        overdue = (as_of - date.fromisoformat(due or booked)).days
        money = as_money(tally.values[0])
        column = sum(overdue > days for days in LAST_DAYS)
        amounts.append(Amount(partner, company, column, Money(sign * money.amount, money.currency)))
    return amounts


def _report(name: str, side: _Side) -> Report:
    needs = (
        Need(
            "account.move.line",
            "account_id partner_id company_id date date_maturity amount_residual parent_state",
            {"parent_state": ("posted",)},
        ),
        Need(
            "account.account",
            "account_type|internal_type",
            {"account_type": (side.account_type,), "internal_type": (side.internal_type,)},
        ),
        Need("account.partial.reconcile", "amount max_date debit_move_id credit_move_id company_id"),
    )
    summary = f"{side.meaning.capitalize()}, per partner, by days overdue"
    return Report(
        name, summary, ("as_of", "search"), needs, partial(_aged, side), precondition=_require_whole_ledger
    )


RECEIVABLES = _report("aged_receivables", _Side("asset_receivable", "receivable", 1, "owed to us"))
PAYABLES = _report("aged_payables", _Side("liability_payable", "payable", -1, "owed by us"))
