from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from support.checks import column, ids, refusal

from odoogate.query.table import Ref
from odoogate.reports import REPORTS
from odoogate.reports.report import Need

pytestmark = pytest.mark.on("19-json2", "14")


def bare(cell):
    return cell.id if isinstance(cell, Ref) else cell[0] if isinstance(cell, list) else cell or None


def exact(number):
    return Decimal(str(number))


def currencies(books):
    return {row["id"]: row["currency_id"][1] for row in books.rows("res.company", [], ["currency_id"])}


def invoiced(books, *domain):
    """Each sales line of the ledger, with its currency and its key under each grouping."""
    product = (
        ("exclude_from_invoice_tab", "=", False) if books.version < 16 else ("display_type", "=", "product")
    )
    sales = [("parent_state", "=", "posted"), ("move_id.move_type", "=like", "out_%"), product, *domain]
    lines = books.rows(
        "account.move.line", sales, ["balance", "move_id", "product_id", "company_currency_id"]
    )
    fields = ["invoice_date", "commercial_partner_id", "partner_id"]
    moves = {row["id"]: row for row in books.rows("account.move", [], fields)}
    countries = {
        r["id"]: r["country_id"] for r in books.rows("res.partner", [], ["country_id"], active_test=False)
    }
    for line in (line for line in lines if line["balance"]):
        move = moves[line["move_id"][0]]
        day, customer = move["invoice_date"], bare(move["commercial_partner_id"])
        keys = {"month": day[:7], "year": day[:4], "quarter": f"{day[:4]}-Q{(int(day[5:7]) + 2) // 3}"}
        keys |= {"customer": customer, "product": bare(line["product_id"])}
        keys["country"] = bare(countries.get(bare(move["partner_id"])) or countries.get(customer))
        yield keys, line["company_currency_id"][1], -exact(line["balance"])


def revenue_of(lines, group_by):
    sums = Counter()
    for keys, currency, amount in lines:
        sums.update({(keys[group_by], currency): amount, ("Total", currency): amount})
    return {key: amount for key, amount in sums.items() if amount}


def revenue_in(table):
    return {(bare(row[0]), row[-1].currency): row[-1].amount for row in table.rows if row[-1].amount}


@pytest.mark.parametrize("user", ["bookkeeper", "figures_euro"])
async def test_revenue_is_the_ledgers_in_each_companys_own_currency(books, ask, user):
    gate, lines = await ask(user), list(invoiced(books))
    for group_by in REPORTS["revenue"].groupings:
        table = await gate.report("revenue", group_by=group_by, limit=500)
        assert revenue_in(table) == revenue_of(lines, group_by), group_by


async def test_revenue_of_more_customers_than_fit_is_the_largest_and_the_whole_total(ask, monkeypatch):
    gate = await ask("bookkeeper")
    whole = await gate.report("revenue", group_by="customer", limit=2)
    monkeypatch.setattr("odoogate.limits.GROUPS", 2)
    cut = await gate.report("revenue", group_by="customer", limit=2)
    assert cut.rows == whole.rows
    assert any("2 rows of" in note for note in cut.notes)


async def test_revenue_counts_receipts_and_credit_notes_but_no_draft_or_purchase(ask):
    table = await (await ask("bookkeeper")).report("revenue", group_by="customer", search="figures debtor")
    assert [str(amount) for amount in column(table, "revenue")[:2]] == ["10656.75 USD", "89.00 EUR"]


async def test_revenue_includes_the_first_and_last_day_asked(books, ask):
    mine = [("partner_id.name", "=", "Figures Debtor"), ("move_type", "=", "out_invoice")]
    days = sorted({row["invoice_date"] for row in books.rows("account.move", mine, ["invoice_date"])})
    during = [("move_id.invoice_date", ">=", days[1]), ("move_id.invoice_date", "<=", days[3])]
    table = await (await ask("bookkeeper")).report("revenue", date_from=days[1], date_to=days[3])
    assert revenue_in(table) == revenue_of(invoiced(books, *during), "month")


async def test_revenue_by_product_searches_codes_and_says_when_nothing_matches(ask):
    table = await (await ask("bookkeeper")).report("revenue", group_by="product", search="FIG_1")
    assert (table.rows, table.notes[0]) == ([], "total: 0")


async def test_stock_by_warehouse_is_what_odoo_shows_on_the_product(books, ask):
    table = await (await ask("figures_stock")).report("stock", limit=500)
    for warehouse in books.rows("stock.warehouse", [], ["view_location_id"], user="figures_stock"):
        held = [("stock_quant_ids", "!=", False)]
        here = {"location": warehouse["view_location_id"][0], "active_test": False}
        products = books.rows("product.product", held, ["qty_available", "free_qty"], **here)
        assert {
            row["product"].id: (row["on_hand"], row["free"])
            for row in table
            if bare(row["warehouse"]) == warehouse["id"]
        } == {
            row["id"]: pytest.approx((row["qty_available"], row["free_qty"]))
            for row in products
            if row["qty_available"] or row["free_qty"]
        }


async def test_stock_counts_shelves_and_places_outside_a_warehouse_but_not_customers(ask):
    gate = await ask("figures_stock")
    places = await gate.report("stock", search="fig_1")
    assert [row[2:5] for row in places.rows] == [(30.3, 12, 18.3), (5, 0, 5), (2, 0, 2)]
    assert places.rows[2][1] is None
    assert (await gate.report("stock", search="figures bolt", group_by="product")).rows[0][1:] == (
        37.3, 12, 25.3, "Units"
    )  # fmt: skip
    erfurt = await gate.report("stock", search="fig_1", company="Lindenquell Handel GmbH")
    assert column(erfurt, "on_hand") == [5]


@pytest.mark.parametrize("user", ["figures_dollar", "figures_euro"])
async def test_the_pipeline_adds_up_open_opportunities(books, ask, user):
    keys = {"stage": "stage_id", "salesperson": "user_id", "team": "team_id", "month": "date_deadline"}
    fields = [*keys.values(), "company_id", "expected_revenue", "prorated_revenue"]
    still_open = [
        ("type", "=", "opportunity"),
        "|",
        ("stage_id", "=", False),
        ("stage_id.is_won", "=", False),
    ]
    leads, gate = books.rows("crm.lead", still_open, fields, user=user), await ask(user)
    codes = currencies(books) | {None: "EUR" if user == "figures_euro" else "USD"}
    for group_by, field in keys.items():
        sums = defaultdict(Counter)
        for lead in leads:
            key, company = bare(lead[field]), bare(lead["company_id"])
            own = {
                "n": 1,
                "expected": exact(lead["expected_revenue"]),
                "weighted": exact(lead["prorated_revenue"]),
            }
            for name in (key[:7] if isinstance(key, str) else key, "Total"):
                sums[name, company, codes[company]].update(own)
        assert {
            (bare(row[group_by]), bare(row["company"]), row["expected"].currency): Counter(
                n=row["count"], expected=row["expected"].amount, weighted=row["weighted"].amount
            )
            for row in await gate.report("pipeline", group_by=group_by, limit=500)
        } == sums


def stated_sums(table):
    note = next(note for note in table.notes if " of all: " in note)
    parts = (part.split()[:2] for part in note.partition(": ")[2].split("; "))
    return sorted((currency, Decimal(amount)) for amount, currency in parts)


def sums_of(records, field):
    sums = Counter()
    for record in records:
        sums.update({(record["currency_id"][1], record["company_id"][0]): exact(record[field])})
    return sorted((currency, amount) for (currency, _), amount in sums.items())


@pytest.mark.parametrize("user", ["seller", "figures_euro"])
async def test_quotations_are_listed_newest_first_and_totalled_per_currency(books, ask, user):
    fields = ["amount_total", "currency_id", "company_id", "date_order"]
    orders = books.rows("sale.order", [("state", "in", ["draft", "sent"])], fields, user=user)
    table = await (await ask(user)).report("quotations", limit=3)
    assert ids(table) == [row["id"] for row in sorted(orders, key=lambda row: row["date_order"])[::-1][:3]]
    assert table.total == len(orders)
    assert stated_sums(table) == sums_of(orders, "amount_total")


async def test_open_invoices_are_those_that_odoo_calls_unpaid(books, ask):
    unpaid = [("move_type", "=", "out_invoice"), ("state", "=", "posted")]
    unpaid.append(("payment_state", "in", ["not_paid", "partial", "blocked"]))
    fields = ["amount_residual", "currency_id", "company_id", "invoice_date_due"]
    invoices = [row for row in books.rows("account.move", unpaid, fields) if row["amount_residual"]]
    table = await (await ask("bookkeeper")).report("open_invoices", limit=100)
    today = datetime.now(ZoneInfo("America/New_York")).date()
    late = {row["id"]: max(0, (today - date.fromisoformat(row["invoice_date_due"])).days) for row in invoices}
    assert all(row["days_overdue"] == late[row["id"]] for row in table)
    assert column(table, "days_overdue") == sorted(late.values(), reverse=True)[:100]
    assert stated_sums(table) == sums_of(invoices, "amount_residual")


async def test_customers_are_the_contacts_that_odoo_ranks_as_such(books, ask):
    gate = await ask("seller")
    ranked = books.rows("res.partner", [], ["customer_rank"], user="seller")
    assert (await gate.report("customers")).total == sum(row["customer_rank"] > 0 for row in ranked)
    assert column(await gate.report("customers", search="hoshizora"), "city") == ["Sendai"]
    assert not (await gate.report("customers", search="hoshi%ora")).rows


async def test_overdue_tasks_leave_out_closed_archived_and_template_tasks(books, ask):
    gate = await ask("figures_project")
    table = await gate.report("overdue_tasks", search="figures")
    assert column(table, "name") == ["Figures later", "Figures late", "Figures no stage"]
    (task,) = books.rows("project.task", [("name", "=", "Figures late")], ["date_deadline"])
    due = (
        datetime.fromisoformat(task["date_deadline"])
        .replace(tzinfo=UTC)
        .astimezone(ZoneInfo("Pacific/Auckland"))
    )
    on_the_day = await gate.report("overdue_tasks", search="figures", as_of=due.date())
    assert [(row["name"], row["days_overdue"]) for row in on_the_day] == [("Figures later", 31)]


@pytest.mark.parametrize("name", REPORTS)
async def test_a_report_says_whose_view_it_is_and_reads_no_row_at_a_time(books, connect, proxy, name):
    gate = await connect("admin", url=proxy.url)
    await gate.report(name)
    proxy.requests.clear()
    table = await gate.report(name, limit=100)
    assert "only records that this user may see in Odoo are counted" in table.notes
    warehouses = books.call("stock.warehouse", "search_count", []) if name == "stock" else 0
    assert len(proxy.requests) <= (16 if name.startswith("aged") else 7) + warehouses
    assert len(str(table)) < 600 + 170 * len(table.rows)


@pytest.mark.parametrize("name", REPORTS)
async def test_a_report_fails_where_the_policy_hides_a_field_that_it_needs(connect, name):
    need = REPORTS[name].needs[0]
    field = [field for field in need.fields.split() if "|" not in field][-1]
    policy = f'extends = "standard"\n[models."{need.model}"]\naccess = "read"\nhide = ["{field}"]'
    text = await refusal((await connect("admin", policy=policy)).report(name), "NOT_EXPOSED")
    assert f"the {name} report cannot run: it needs {need.model}.{field}" in text


@pytest.mark.parametrize("name", ["aged_payables", "revenue", "quotations", "open_invoices", "pipeline"])
async def test_a_report_fails_for_a_user_without_the_app(as_user, name):
    text = await refusal((await as_user("employee")).report(name), "PERMISSION_DENIED")
    assert f"the {name} report cannot run" in text


@pytest.mark.on("19-json2")
@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("aged_receivables", {"date_from": "2026-01-01"}, "has no date_from"),
        ("open_invoices", {"as_of": "2026-01-01"}, "has no as_of"),
        ("stock", {"as_of": "2026-01-01"}, "has no as_of"),
        ("customers", {"group_by": "country"}, "has no group_by"),
        ("revenue", {"group_by": "salesperson"}, "month, customer"),
        ("revenue", {"date_from": "2026-02", "date_to": "2026-01"}, "after date_to"),
        ("revenue", {"date_to": "03/04/2026"}, "ambiguous"),
        ("aged", {}, "aged_receivables"),
    ],
)
async def test_an_argument_that_would_be_ignored_is_refused(admin, name, arguments, said):
    assert said in await refusal(admin.report(name, **arguments), "INVALID_INPUT")


@pytest.mark.on("19-json2")
async def test_a_time_of_day_or_a_far_year_is_read_as_a_day(admin):
    table = await admin.report("aged_payables", as_of="2026-07-28T23:30:00Z")
    assert "as_of was read as the whole day 2026-07-29" in table.notes
    assert not (await admin.report("aged_payables", as_of="0001-01")).rows


@pytest.mark.parametrize(
    ("need", "said"),
    [
        (Need("sale.order", "x_absent"), "sale.order.x_absent, which this Odoo does not have"),
        (Need("sale.order", "state", {"state": ("absent",)}), "sale.order.state to have the value absent"),
    ],
)
async def test_a_report_fails_where_the_server_lacks_a_field_or_a_key(admin, monkeypatch, need, said):
    monkeypatch.setitem(REPORTS, "quotations", replace(REPORTS["quotations"], needs=(need,)))
    assert said in await refusal(admin.report("quotations"), "MODEL_NOT_INSTALLED")
