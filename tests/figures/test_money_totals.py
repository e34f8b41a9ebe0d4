from collections import Counter
from decimal import Decimal

import pytest
from support.checks import column, refusal

from odoogate.odoo.identity import Currency
from odoogate.odoo.schema import parse_model
from odoogate.query import money

pytestmark = pytest.mark.on("19-json2", "14")

EU = "Lindenquell Handel GmbH"
WIDER = """extends = "standard"
[models]
"sale.report" = { access = "read" }
"purchase.report" = { access = "read" }
"account.invoice.report" = { fields = ["partner_id", "move_type", "company_id", "price_subtotal"] }
"""
PER_DOLLAR = {"USD": 1, "EUR": Decimal("0.8"), "JPY": 150}
MINE = [("origin", "=", "Figures")]


def totals(table, measure):
    return {(row["company_id"].id, row[measure].currency): row[measure].amount for row in table}


@pytest.mark.parametrize(
    ("model", "field", "currency"),
    [
        ("sale.order", "amount_total", "currency_id"),
        ("sale.order", "amount_undiscounted", "currency_id"),
        ("sale.order.line", "price_unit", "currency_id"),
        ("account.move", "amount_total_signed", "company_currency_id"),
        ("account.move.line", "debit", "company_currency_id"),
        ("account.move.line", "amount_currency", "currency_id"),
    ],
)
async def test_a_total_is_split_by_currency_and_company(books, ask, model, field, currency):
    sums = Counter()
    for row in books.rows(
        model, [(currency, "!=", False)], [field, currency, "company_id"], user="figures_euro"
    ):
        sums.update({(row["company_id"][0], row[currency][1]): Decimal(str(row[field]))})
    table = await (await ask("figures_euro")).aggregate(model, measures=[f"{field}:sum"])
    assert {key: amount for key, amount in totals(table, f"{field}:sum").items() if key[1]} == pytest.approx(
        sums
    )
    assert "never add amounts in different currencies" in str(table)


@pytest.mark.parametrize("user", ["figures_dollar", "figures_euro"])
@pytest.mark.parametrize(
    ("model", "field", "source", "own", "domain"),
    [
        ("sale.report", "price_subtotal", "sale.order", "amount_untaxed", []),
        ("purchase.report", "untaxed_total", "purchase.order", "amount_untaxed", []),
        (
            "account.invoice.report",
            "price_subtotal",
            "account.move",
            "amount_untaxed_signed",
            [("move_type", "in", ["out_invoice", "out_refund"])],
        ),
    ],
)
async def test_an_analysis_model_is_in_each_companys_own_currency(
    books, ask, user, model, field, source, own, domain
):
    partners = [books.id_of("res.partner", f"Figures {name}") for name in ("Plain", "Archived", "Debtor")]
    domain = [*domain, ("partner_id", "in", partners)]
    codes = {row["id"]: row["currency_id"][1] for row in books.rows("res.company", [], ["currency_id"])}
    sums = Counter()
    for row in books.rows(source, domain, [own, "currency_id", "company_id"]):
        company, amount = row["company_id"][0], Decimal(str(row[own]))
        if not own.endswith("signed"):
            amount = amount * PER_DOLLAR[codes[company]] / PER_DOLLAR[row["currency_id"][1]]
        sums.update({(company, codes[company]): amount})
    gate, listed = await ask(user, WIDER), Counter()
    for row in await gate.search(model, domain, fields=["company_id", field]):
        listed.update({(row["company_id"].id, row[field].currency): row[field].amount})
    table = await gate.aggregate(model, domain, measures=[f"{field}:sum"])
    assert len(sums) == 2
    assert totals(table, f"{field}:sum") == pytest.approx(sums, abs=Decimal("0.02"))
    assert dict(listed) == pytest.approx(sums, abs=Decimal("0.02"))


async def test_counts_and_quantities_are_not_split(books, ask):
    gate = await ask("figures_euro")
    assert (await gate.aggregate("sale.order", MINE)).rows == [(14,)]
    lines = [("order_id.origin", "=", "Figures")]
    assert (await gate.aggregate("sale.order.line", lines, measures=["product_uom_qty:sum"])).rows == [(105,)]


async def test_company_scopes_a_total_by_id_or_name_in_each_currencys_decimals(books, ask):
    gate = await ask("figures_dollar")
    for company in (EU, books.id_of("res.company", EU)):
        table = await gate.aggregate("sale.order", MINE, measures=["amount_total:sum"], company=company)
        assert str(table).splitlines()[:3] == ["amount_total:sum", "1100.00 USD", "525.00 EUR"]
    yen = await gate.aggregate(
        "sale.order", [*MINE, ("currency_id", "=", "JPY")], measures=["amount_total:avg"]
    )
    assert str(yen).splitlines()[1] == "818 JPY"


async def test_list_prices_are_kept_apart_by_currency(ask):
    gate, mine = await ask("figures_euro"), [("name", "in", ["Figures Bolt", "Figures Nut"])]
    for model in ("product.product", "product.template"):
        table = await gate.aggregate(model, mine, measures=["list_price:sum"])
        assert list(map(str, column(table, "list_price:sum"))) == ["8.00 EUR", "0.04 USD"]


@pytest.mark.parametrize("model", ["product.product", "product.template"])
async def test_a_cost_is_the_current_companys_and_says_so(ask, model):
    mine = [("name", "in", ["Figures Bolt", "Figures Nut"])]
    for user, cost, company in (
        ("figures_dollar", "7.00 USD", "My Company"),
        ("figures_euro", "8.00 EUR", EU),
    ):
        table = await (await ask(user)).aggregate(model, mine, measures=["standard_price:sum"])
        assert [str(cell) for row in table.rows for cell in row] == [cost]
        assert f"standard_price differs by company; this is for {company}" in str(table)


async def test_a_partners_receivable_says_that_it_is_one_companys(ask):
    table = await (await ask("figures_euro")).search(
        "res.partner", [("name", "=", "Figures Debtor")], fields=["credit"]
    )
    assert str(table.rows[0][1]) == "89.00 EUR"
    assert f"credit differs by company; this is for {EU}" in table.notes


async def test_a_ranking_across_currencies_is_flagged_even_if_one_currency_fills_it(ask):
    table = await (await ask("figures_euro")).aggregate(
        "sale.order", group_by=["state"], measures=["amount_total:sum"], limit=1
    )
    assert "amount_total is compared as a bare number, whatever its currency" in table.notes


@pytest.mark.on("14")
async def test_a_line_without_a_currency_is_totalled_only_by_its_documents(connect):
    gate = await connect(policy='extends = "standard"\n[models]\n"sale.order.option" = { access = "read" }')
    asked = {"model": "sale.order.option", "measures": ["price_unit:sum"]}
    assert "currency_id" in await refusal(gate.aggregate(**asked), "INVALID_INPUT")
    split = await gate.aggregate(**asked, group_by=["order_id.currency_id"])
    assert split.columns == ("order_id.currency_id", "price_unit:sum")


MONEY = {  # every float of these models that is money, on either version
    "account.account": "current_balance",
    "account.invoice.report": "price_subtotal price_subtotal_currency price_total price_total_currency "
    "price_average price_margin inventory_value",
    "account.move.line": "price_unit",
    "account.tax": "",
    "crm.lead": "",
    "crm.team": "invoiced invoiced_target quotations_amount",
    "hr.expense": "price_unit unit_amount untaxed_amount",
    "mrp.bom.byproduct": "",
    "product.pricelist.item": "fixed_price price_round price_surcharge price_min_margin price_max_margin",
    "product.product": "price price_extra lst_price list_price standard_price "
    "suggest_estimated_price value_svl",
    "project.task": "",
    "purchase.report": "price_total price_average untaxed_total",
    "res.company": "",
    "res.partner": "credit_limit",
    "sale.order.line": "price_unit technical_price_unit price_tax price_reduce amount_to_invoice_at_date",
    "sale.report": "price_unit price_total price_subtotal untaxed_amount_to_invoice untaxed_amount_invoiced "
    "discount_amount",
    "stock.move": "price_unit standard_price",
    "stock.quant": "",
}


def test_floats_are_money_only_where_they_mean_money(odoo):
    for name, listed in MONEY.items():
        model = parse_model(name, odoo.call(name, "fields_get", attributes=["type"]))
        floats = [field for field in model.fields.values() if field.type == "float"]
        found = {field.name for field in floats if money.is_money(model, field)}
        assert found == set(listed.split()) & {field.name for field in floats}, name


@pytest.mark.parametrize(
    ("amount", "shown"), [("0.0041234", "0.004123"), ("33.33333", "33.33"), ("0", "0.00")]
)
def test_an_average_unit_price_is_not_rounded_away(amount, shown):
    average = money.Pricing(None, exact=True).money(Decimal(amount), Currency("USD", 2, True), rounded=True)
    assert str(average) == f"{shown} USD"
