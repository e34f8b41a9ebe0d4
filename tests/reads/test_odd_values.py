"""Fields that Odoo searches wrongly, values that people mistype, and guesses that find nothing."""

from datetime import date
from decimal import Decimal

import pytest
from support.checks import column, ids, refusal

from odoogate import Money
from odoogate.odoo import reader

pytestmark = pytest.mark.on("19-json2", "14")


async def exported(gate, model, domain=None, **options):
    return [row async for page in gate.export(model, domain, **options) for row in page.rows]


@pytest.fixture
def leads(odoo):
    """Makes leads for one test: their values would upset other tests' totals."""
    made = []

    def make(*values):
        made.extend(odoo.call("crm.lead", "create", {"name": "Odd value", **each}) for each in values)
        return [("id", "in", made)]

    yield make
    odoo.call("crm.lead", "unlink", made)


@pytest.mark.parametrize(
    ("model", "field"),
    [("res.partner", "credit"), ("product.product", "qty_available"), ("product.template", "qty_available")],
)
async def test_a_filter_on_a_computed_number_agrees_with_its_values(admin, odoo, model, field):
    held = {row["id"]: row[field] for row in odoo.rows(model, [], [field])}
    some = next(value for value in held.values() if value > 0)
    for operator, value, holds in [
        ("=", 0, lambda x: x == 0),
        ("!=", 0, lambda x: x != 0),
        ("in", [some, 7], lambda x: x in (some, 7)),
        ("<", some, lambda x: x < some),
    ]:
        found = await exported(admin, model, [(field, operator, value)], fields=["id"])
        assert {id_ for (id_,) in found} == {id_ for id_, x in held.items() if holds(x)}, operator


async def test_a_computed_number_can_be_tested_beyond_a_relation(admin, odoo):
    partners = odoo.rows("res.partner", [("active", "in", [True, False])], ["credit"])
    owing = [row["id"] for row in partners if row["credit"]]
    found = await admin.aggregate("sale.order", [("partner_id.credit", "!=", 0)])
    assert found.rows == [(odoo.call("sale.order", "search_count", [("partner_id", "in", owing)]),)]


async def test_a_cost_can_be_one_of_several(admin):
    found = await admin.search(
        "product.product", [("standard_price", "in", [8, 55])], fields=["standard_price"]
    )
    assert {cost.amount for cost in column(found, "standard_price")} == {8, 55}


async def test_stock_is_valued_in_its_own_companys_currency(admin):
    table = await admin.aggregate("stock.quant", group_by=["company_id"], measures=["value:sum", "count"])
    currencies = {row[0].name: row[1].currency for row in table.rows if row[0]}
    assert currencies["Lindenquell Handel GmbH"] == "EUR"
    assert [(sum(column(table, "count")),)] == (await admin.aggregate("stock.quant")).rows


@pytest.mark.parametrize("text", ["FURN_7777", "[FURN_7777] Office Chair"])
async def test_a_product_is_found_by_the_code_in_its_name(admin, odoo, text):
    found = await admin.search("product.product", [("display_name", "ilike", text)])
    assert ids(found) == [odoo.id_of("product.product", "FURN_7777", "default_code")]


async def test_mistyped_years_are_read_and_grouped(admin, leads):
    days = ["0202-03-04", "0999-01-31", "2026-05-06", "9999-12-31"]
    domain = leads(*({"date_deadline": day, "date_closed": f"{day} 23:59:59"} for day in days))
    table = await admin.search("crm.lead", domain, fields=["date_deadline", "date_closed"])
    assert column(table, "date_deadline") == [date.fromisoformat(day) for day in days]
    months = await admin.aggregate("crm.lead", domain, group_by=["date_deadline:month"])
    assert months.rows == [(day[:7], 1) for day in days]
    ends = await admin.aggregate("crm.lead", domain, measures=["date_deadline:min", "date_deadline:max"])
    assert ends.rows == [(date(202, 3, 4), date.max)]


async def test_an_amount_of_any_length_is_read(admin, leads):
    table = await admin.search("crm.lead", leads({"expected_revenue": 1e27}), fields=["expected_revenue"])
    assert column(table, "expected_revenue") == [Money(Decimal("1e27"), "USD")]


async def test_an_export_has_empty_dates_last(admin, leads):
    domain = leads({}, {"date_deadline": "2026-01-02"}, {"date_deadline": "2026-03-04"})
    rows = await exported(admin, "crm.lead", domain, fields=["date_deadline"], order="date_deadline desc")
    assert [day for _, day in rows] == [date(2026, 3, 4), date(2026, 1, 2), None]


async def test_a_number_that_no_record_has_is_no_fault_of_odoo(admin):
    assert (await admin.search("sale.order", [("id", "=", 10**17)])).total == 0
    await refusal(admin.search("sale.order", f"[('name','=',0x{'f' * 6000})]"), "INVALID_INPUT")


async def test_a_negated_guess_is_not_taken_for_its_opposite(admin):
    told = await refusal(admin.search("account.move", [("payment_state", "=", "unpaid")]), "INVALID_INPUT")
    assert "Did you mean not_paid?" in told


@pytest.mark.parametrize(
    ("model", "condition", "advice"),
    [
        ("res.partner", ("country_id.name", "=", "germany"), "ilike"),
        ("account.move.line", ("account_id", "=", 400000), "code in quotes"),
    ],
)
async def test_an_empty_result_says_what_may_have_been_meant(admin, model, condition, advice):
    table = await admin.search(model, [condition])
    assert not table.rows
    assert advice in str(table)


async def test_a_distinct_count_may_be_written_as_in_sql(admin):
    typed = await admin.aggregate("sale.order", measures=["COUNT(DISTINCT partner_id)"])
    assert typed == await admin.aggregate("sale.order", measures=["partner_id:count_distinct"])


async def test_a_bundle_of_nothing_is_refused(admin):
    await refusal(admin.read_resource("odoo://bundle/,"), "INVALID_INPUT")


@pytest.mark.on("14")
async def test_a_long_list_is_not_repeated_in_every_group(connect, proxy, monkeypatch):
    gate = await connect(url=proxy.url)
    question = {"domain": [("id", "in", list(range(1, 5000)))], "group_by": ["partner_id"]}
    by_odoo = await gate.aggregate("sale.order", **question)
    monkeypatch.setattr(reader, "ECHOED_VALUES", 5000)
    proxy.requests.clear()
    assert await gate.aggregate("sale.order", **question) == by_odoo
    assert "search_read" in [request.method for request in proxy.requests]


async def test_a_term_that_says_unpaid_keeps_that_in_its_filter(admin):
    found = await admin.read_resource("odoo://find-model/unpaid vendor bills")
    assert '["amount_residual","!=",0]' in column(found, "domain")[0]
