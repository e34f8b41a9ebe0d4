"""Adds contacts, paid and open invoices, and orders, as SQL copies of one of each. It runs in `odoo shell`.

SHARE is set before it: 1 adds 100,000 contacts and 1,000,000 journal items.
"""

env, SHARE = globals()["env"], globals()["SHARE"]
CONTACTS, INVOICES, PAID, ORDERS = (int(most * SHARE) for most in (100_000, 262_000, 238_000, 50_000))


def copy(record, count, **columns):
    """Copy `n` of `count` gets the id that is returned, plus n."""
    table, cursor = record._table, env.cr
    cursor.execute(f"SELECT * FROM {table} LIMIT 0")
    names = [column.name for column in cursor.description]
    cursor.execute(f"SELECT setval('{table}_id_seq', nextval('{table}_id_seq') + {count})")
    base = cursor.fetchone()[0] - count
    columns = {"id": "{own}", **columns}
    values = [str(columns.get(name, f't."{name}"')).replace("{own}", f"({base} + n)") for name in names]
    cursor.execute(
        f"INSERT INTO {table} SELECT {', '.join(values)} "
        f"FROM {table} t, generate_series(1::bigint, {count}) n WHERE t.id = {record.id}"
    )
    return base


def contacts():
    name = "initcap(substr(md5({own}::text), 1, 7)) || ' Trading'"
    countries = [
        env.ref(f"base.{code}").id for code in ("de", "us", "fr", "jp", "be", "nz", "br", "in", "za", "ca")
    ]
    return copy(
        env["res.partner"].search([("name", "=", "Juniper Hollow Inc")]),
        CONTACTS,
        name=name,
        complete_name=name,
        commercial_company_name=name,
        email="'office@' || {own} || '.example'",
        commercial_partner_id="{own}",
        country_id=f"(ARRAY{countries})[1 + n % 10]",
    )


def entries(move, count, partner, day, paid):
    """Gives the ids that the copies of its receivable item count from."""
    residual = f"CASE WHEN {paid} THEN 0 ELSE {AMOUNT} END"
    name = f"'{move.journal_id.code}/L/' || lpad({{move}}::text, 7, '0')"
    totals = [f"amount_{kind}{signed}" for kind in ("total", "untaxed") for signed in ("", "_signed")]
    moves = copy(
        move,
        count,
        name=name.replace("{move}", "{own}"),
        **dict.fromkeys(("partner_id", "commercial_partner_id"), partner),
        **dict.fromkeys(("date", "invoice_date"), day),
        **dict.fromkeys(totals, AMOUNT),
        **dict.fromkeys(("amount_residual", "amount_residual_signed"), residual),
        invoice_date_due=f"{day} + 30",
        payment_state=f"CASE WHEN {paid} THEN 'paid' ELSE 'not_paid' END",
    )
    for line in move.line_ids.sorted(lambda line: line.account_type == "asset_receivable"):
        sign, is_open = (1 if line.balance > 0 else -1), line.account_type == "asset_receivable"
        base = copy(
            line,
            count,
            move_id=f"{moves} + n",
            move_name=name.replace("{move}", f"({moves} + n)"),
            partner_id=partner,
            **dict.fromkeys(("date", "invoice_date"), day),
            **dict.fromkeys(("balance", "amount_currency"), f"{sign} * {AMOUNT}"),
            **dict.fromkeys(("amount_residual", "amount_residual_currency"), residual if is_open else 0),
            debit=AMOUNT if sign > 0 else 0,
            credit=AMOUNT if sign < 0 else 0,
            date_maturity=f"{day} + 30" if is_open else "NULL",
            reconciled=paid if is_open else "false",
        )
    return base


def ledger(partner):
    """Five years of invoices. Nine in ten were paid, 40 days later."""
    mine = [("partner_id.name", "=", "Juniper Hollow Inc"), ("payment_state", "=", "paid")]
    invoice = env["account.move"].search([*mine, ("move_type", "=", "out_invoice")], order="id", limit=1)
    link = invoice.line_ids.matched_credit_ids
    day = "(current_date - 40 - (n * 37 % 1825)::int)"
    debits = entries(invoice, INVOICES, partner, day, f"n <= {PAID}")
    credits_ = entries(link.credit_move_id.move_id, PAID, partner, f"({day} + 40)", "true")
    amounts = dict.fromkeys(("amount", "debit_amount_currency", "credit_amount_currency"), AMOUNT)
    ends = {"debit_move_id": f"{debits} + n", "credit_move_id": f"{credits_} + n"}
    copy(link, PAID, **amounts, **ends, max_date=f"{day} + 40")


def orders(partner):
    order = env["sale.order"].search([("partner_id.name", "=", "Juniper Hollow Inc")], order="id", limit=1)
    state = "CASE WHEN n % 20 = 0 THEN 'draft' ELSE 'sale' END"
    heads = copy(
        order,
        ORDERS,
        name="'L' || {own}",
        partner_id=partner,
        state=state,
        date_order="now() - n * 37 % 43800 * interval '1 hour'",
        **dict.fromkeys(("amount_total", "amount_untaxed"), AMOUNT),
    )
    prices = dict.fromkeys(("price_subtotal", "price_total"), AMOUNT)
    copy(order.order_line, ORDERS, order_id=f"{heads} + n", order_partner_id=partner, state=state, **prices)


AMOUNT = "(50 + n * 7919 % 4950)"
env.cr.execute("SET LOCAL session_replication_role = replica")  # foreign keys are not checked row by row
# A few customers have many documents, and many have one.
customer = f"({contacts()} + 1 + floor({CONTACTS} * power(n * 7907 % 100003 / 100003.0::float, 3))::int)"
ledger(customer)
orders(customer)
env.cr.execute("ANALYZE")
