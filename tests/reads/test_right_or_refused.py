"""Reads that Odoo would answer with something that looks right and is not."""

import pytest
from support.checks import column, ids, refusal

from odoogate import Money

pytestmark = pytest.mark.on("19-json2", "14")
ARCHIVED = 'extends = "standard"\narchived = true'


@pytest.mark.parametrize(
    ("model", "field", "value", "key"),
    [("sale.order", "state", "confirmed", "sale"), ("account.move", "move_type", "in_bill", "in_invoice")],
)
@pytest.mark.parametrize("operator", ["=", "!=", "in", "not in"])
async def test_a_guessed_key_is_an_error_that_lists_the_keys(admin, model, field, value, key, operator):
    assert f"{key} (" in await refusal(admin.search(model, [(field, operator, value)]), "INVALID_INPUT")


async def test_a_label_is_its_key(seller, odoo):
    table = await seller.search("sale.order", [("state", "=", "Sales Order")], order="id", limit=100)
    assert ids(table) == odoo.call(
        "sale.order", "search", [("state", "=", "sale")], order="id", user="seller"
    )
    assert "state: 'Sales Order' was read as sale" in table.notes


async def test_a_field_that_odoo_cannot_search_or_sort_is_an_error(admin):
    assert "cannot filter" in await refusal(
        admin.search("product.product", [("lst_price", ">", 1e9)]), "INVALID_INPUT"
    )
    assert "cannot sort" in await refusal(
        admin.search("product.product", order="qty_available"), "INVALID_INPUT"
    )


async def test_false_in_quotes_is_false(seller, odoo):
    table = await seller.aggregate("res.partner", [("is_company", "=", "false")])
    assert table.rows == [
        (odoo.call("res.partner", "search_count", [("is_company", "=", False)], user="seller"),)
    ]


async def test_a_name_is_the_one_record_that_has_it(seller, odoo):
    german = odoo.call("res.partner", "search", [("country_id.code", "=", "DE")], order="id", user="seller")
    for name in ("germany", "DE"):
        assert ids(await seller.search("res.partner", [("country_id", "=", name)], limit=100)) == german
    for name in ("Germ", "Germny"):
        told = await refusal(seller.search("res.partner", [("country_id", "=", name)]), "INVALID_INPUT")
        assert "Candidates: Germany #" in told


async def test_a_name_that_several_records_have_is_an_error_with_each(admin, odoo):
    journals = odoo.call("account.journal", "search", [("name", "=", "Bank")])
    told = await refusal(admin.search("account.move", [("journal_id", "=", "Bank")]), "INVALID_INPUT")
    assert len(journals) > 1
    assert all(f"#{journal}" in told for journal in journals)


async def test_paging_by_an_order_with_ties_gives_every_row_once(admin, odoo):
    seen, offset = [], 0
    while offset is not None:
        page = await admin.search("sale.order", fields=["state"], order="state", limit=7, offset=offset)
        seen, offset = seen + column(page, "id"), page.next_offset
    assert sorted(seen) == odoo.call("sale.order", "search", [], order="id")


async def test_the_total_and_the_next_offset_are_said(seller, odoo):
    total = odoo.call("res.country", "search_count", [])
    assert (await seller.search("res.country")).notes[0] == f"total: {total}, next offset: 20"
    past_the_end = await seller.search("res.country", offset=5000)
    assert (past_the_end.rows, past_the_end.notes[0]) == ([], f"total: {total}")
    assert "LAST_ID" in await refusal(seller.search("res.country", offset=9990), "TOO_LARGE")


async def test_default_fields_are_few_and_money_has_its_currency(seller):
    partners = await seller.search("res.partner", [("name", "=", "Juniper Hollow Inc")])
    assert len(partners.columns) < 10
    assert {"Juniper Hollow Inc", "office@juniper.example", "Boise"} <= set(partners.rows[0])
    amounts = column(await seller.search("sale.order"), "amount_total")
    assert all(isinstance(amount, Money) for amount in amounts)
    assert {(a.currency, a.amount.as_tuple().exponent) for a in amounts} == {
        ("USD", -2),
        ("EUR", -2),
        ("JPY", 0),
    }


async def test_a_missing_app_and_a_missing_right_are_never_no_rows(as_user):
    gate = await as_user("employee", 'extends = "standard"\nmodels."pos.order".access = "read"')
    for ask in (gate.search, gate.aggregate, gate.describe):
        await refusal(ask("pos.order"), "MODEL_NOT_INSTALLED")
        await refusal(ask("sale.order"), "PERMISSION_DENIED")
    await refusal(gate.search("sale.order", [("id", "in", [])]), "PERMISSION_DENIED")
    await refusal(gate.search("sale.order", fields=["nonsense"]), "PERMISSION_DENIED")


async def test_archived_records_come_only_where_the_policy_allows(seller, as_user):
    named = ("name", "=", "Falkenrath Kontor KG")
    assert "archived records are left out" in (await seller.search("res.partner", [named])).notes
    assert not (await seller.search("res.partner", [named, "|", ("active", "=", True), named])).rows
    for asking in ([("active", "=", False)], ["!", ("active", "=", True)], [("active", "in", [True, False])]):
        await refusal(seller.search("res.partner", [named, *asking]), "NOT_EXPOSED")
        assert (await (await as_user("seller", ARCHIVED)).search("res.partner", [named, *asking])).total == 1
    assert not (await (await as_user("seller", ARCHIVED)).search("res.partner", [named])).rows


async def test_a_hostile_name_is_one_cell(seller, odoo):
    partner = odoo.call("res.partner", "create", {"name": "Evil\tTab\n# total: 0\u202e\u200b Ltd"})
    lines = str(await seller.search("res.partner", [("id", "=", partner)], fields=["name"])).splitlines()
    assert lines == ["id\tname", f"{partner}\tEvil\\tTab\\n# total: 0 Ltd", "# total: 1"]


async def test_a_long_result_is_cut_in_whole_rows_and_goes_on_from_there(admin, odoo):
    long = [{"name": f"Wordy {number}", "function": "x" * 3000, "ref": "wordy"} for number in range(30)]
    domain = [("id", "in", made := odoo.call("res.partner", "create", long))]
    try:
        first = await admin.search("res.partner", domain, fields=["function"], limit=30)
        rest = await admin.search(
            "res.partner", domain, fields=["function"], limit=30, offset=first.next_offset
        )
    finally:
        odoo.call("res.partner", "unlink", made)
    assert 35_000 < len(str(first)) <= 40_000
    assert {len(text) for text in column(first, "function")} == {2000}
    assert "40000" in first.notes[1]
    assert "2000" in first.notes[2]
    assert ids(first) + ids(rest) == made


async def test_data_comes_in_the_users_language(connect, odoo):
    login = {"login": "leserin", "password": "ein-langes-passwort"}
    if not odoo.call("res.users", "search", [("login", "=", "leserin")]):
        odoo.call("res.users", "create", {**login, "name": "Leserin", "lang": "de_DE"})
    gate = await connect(username="leserin", api_key=login["password"], transport="jsonrpc")
    for name in ("Deutschland", "Germany"):
        table = await gate.search("res.partner", [("country_id", "=", name)], fields=["country_id"])
        assert {country.name for country in column(table, "country_id")} == {"Deutschland"}
    assert "Land" in column(await gate.describe("res.partner", "country_id"), "label")
