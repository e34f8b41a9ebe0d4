from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product

import pytest
from support.checks import refusal

from odoogate.reports.ledger import Ledger

pytestmark = pytest.mark.on("19-json2", "14")

BUCKETS = ("not_due", "1-30", "31-60", "61-90", "91-120", "older")
# Forwards from each item's booked balance, whereas the report works backwards from what is open now.
LEDGER = """
import json
kind = "a.account_type" if "account_type" in env["account.account"]._fields else "a.internal_type"
found = {}
for day in %r:
    env.cr.execute(f'''
        SELECT {kind}, l.partner_id, l.company_id, %%(day)s::date - COALESCE(l.date_maturity, l.date),
               l.balance::text, (l.balance - COALESCE((
                   SELECT SUM(CASE WHEN p.debit_move_id = l.id THEN p.amount ELSE -p.amount END)
                   FROM account_partial_reconcile p
                   JOIN account_move_line o ON o.id = p.debit_move_id + p.credit_move_id - l.id
                   WHERE l.id IN (p.debit_move_id, p.credit_move_id)
                     AND o.date <= %%(day)s AND o.parent_state = 'posted'), 0))::text
        FROM account_move_line l JOIN account_account a ON a.id = l.account_id
        WHERE {kind} ~ '(receivable|payable)$' AND l.parent_state = 'posted' AND l.date <= %%(day)s
    ''', {"day": day})
    found[day] = env.cr.fetchall()
print(json.dumps(found))
"""


def bucket(overdue):
    limits = zip(BUCKETS, (0, 30, 60, 90, 120, float("inf")), strict=True)
    return next(name for name, last in limits if overdue <= last)


def expected(items, kind, sign, company):
    cells, balance = defaultdict(Decimal), 0
    for account, partner, owner, overdue, booked, left in items:
        if account.endswith(kind) and owner == company:
            cells[partner, bucket(overdue)] += sign * Decimal(left)
            balance += sign * Decimal(booked)
    return {key: amount for key, amount in cells.items() if amount}, balance


def reported(table, company):
    rows = [row for row in table if row["total"].currency == company["currency_id"][1]]
    totals = [row for row in rows if row["partner"] == "Total"]
    cells = {
        (row["partner"] and row["partner"].id, name): row[name].amount
        for row in rows
        for name in BUCKETS
        if row not in totals and row[name].amount
    }
    assert all(row["total"].amount == sum(row[name].amount for name in BUCKETS) for row in rows)
    return cells, sum(row["total"].amount for row in totals)


async def test_each_bucket_and_the_total_match_the_ledger_on_any_day(books, ask):
    today = datetime.now(UTC).date()
    days = [str(today - timedelta(back)) for back in (-10, 0, 6, 20, 40, 41, 75, 125)]
    ledger, gate = books.compute(LEDGER % days), await ask("bookkeeper")
    companies = books.rows("res.company", [], ["currency_id"], user="bookkeeper")
    for day in days:
        for kind, sign in (("receivable", 1), ("payable", -1)):
            table = await gate.report(f"aged_{kind}s", as_of=day, limit=500)
            for company in companies:
                assert reported(table, company) == expected(ledger[day], kind, sign, company["id"]), day


async def test_a_payment_dated_in_the_future_does_not_count_today(ask):
    gate = await ask("bookkeeper")
    now = await gate.report("aged_payables", search="figures debtor")
    later = await gate.report("aged_payables", search="figures debtor", as_of="+5d")
    assert [str(row["total"]) for table in (now, later) for row in table] == [
        *["659.00 USD"] * 2,
        *["619.00 USD"] * 2,
    ]


async def test_the_total_covers_the_rows_that_a_limit_leaves_out(ask):
    gate = await ask("bookkeeper")
    whole, cut = [await gate.report("aged_receivables", limit=n, company="1") for n in (500, 1)]
    assert cut.rows == [whole.rows[0], whole.rows[-1]]
    assert f"1 rows of {len(whole.rows) - 1} are shown" in str(cut)


@pytest.mark.parametrize("name", ["aged_receivables", "aged_payables"])
async def test_a_seller_who_sees_invoices_but_not_payments_gets_no_balance(seller, name):
    assert "no accounting rights" in await refusal(seller.report(name), "PERMISSION_DENIED")


async def test_ageing_goes_through_the_items_settled_later_and_not_the_whole_ledger(books, ask, monkeypatch):
    gate = await ask("bookkeeper")
    whole = await gate.report("aged_receivables")
    items = books.call("account.move.line", "search_count", [("matched_credit_ids", "!=", False)])
    monkeypatch.setattr("odoogate.limits.RELATED_IDS", max(items - 1, len(whole.rows)))
    monkeypatch.setattr("odoogate.query.hops.FEW", 1)
    assert (await gate.report("aged_receivables")).rows == whole.rows


async def test_among_many_partners_the_first_rows_and_the_totals_are_the_same(ask, monkeypatch):
    async def counted(*arguments):
        rankings.append(await leading(*arguments))
        return rankings[-1]

    gate, leading, rankings = await ask("bookkeeper"), Ledger.leading, []
    monkeypatch.setattr(Ledger, "leading", counted)
    for name, day, limit in product(
        ("aged_receivables", "aged_payables"), ("today", "-20d", "-41d", "-75d"), (1, 3)
    ):
        whole = await gate.report(name, as_of=day, limit=limit)
        with monkeypatch.context() as patched:
            patched.setattr("odoogate.reports.ledger.MANY_PARTNERS", 2)
            first = await gate.report(name, as_of=day, limit=limit)
        assert first.rows == whole.rows, (name, day)
    assert sum(map(bool, rankings)) >= 4
