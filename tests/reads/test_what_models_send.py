"""Arguments in the shapes that language models really give them."""

import pytest
from support.checks import column, ids, refusal

pytestmark = pytest.mark.on("19-json2", "14")
JUNIPER = "Juniper Hollow Inc"


def search(gate, model="res.partner", **arguments):
    return gate.call("odoo_search_read", {"model": model, **arguments})


async def test_a_domain_gives_the_same_rows_in_every_shape(seller, odoo):
    name = "True North, null & False"
    found = odoo.call("res.partner", "search", [("name", "=", name)])
    found = found or [odoo.call("res.partner", "create", {"name": name})]
    for domain in (
        [["name", "=", name]],
        f'[["name","=","{name}"]]',
        f"[('name','=','{name}')]",
        ["name", "ILIKE", name],
        [{"field": "name", "operator": "==", "value": name}],
    ):
        assert ids(await search(seller, domain=domain)) == found


async def test_an_operator_binds_the_conditions_after_it(admin, odoo):
    domain = [["is_company", "=", True], "|", ["city", "=", "Boise"], ["city", "=", "Sendai"]]
    assert ids(await search(admin, domain=domain)) == odoo.call("res.partner", "search", domain, order="id")


@pytest.mark.parametrize("argument", ["filters", "ids", "id"])
async def test_an_argument_that_the_tool_lacks_is_never_ignored(seller, argument):
    assert "Did you mean domain?" in await refusal(search(seller, **{argument: [1]}), "INVALID_INPUT")


async def test_loose_spellings_are_the_declared_arguments(seller):
    plain = await search(seller, fields=["name", "email"], limit=5)
    assert len(plain.rows) == 5
    for fields in (
        "name, email",
        '["name","email"]',
        "['name','email']",
        ["name,email"],
        ['"name"', "email"],
    ):
        assert await search(seller, fields=fields, limit="5", order="", offset=None, company=None) == plain
    assert (
        await seller.call(
            "odoo_search_read", {'"model"': "res.partner", "fields": "name,email", "limit": 5.0}
        )
        == plain
    )
    assert await search(seller, fields=[], domain="") == await search(seller)


@pytest.mark.parametrize(("limit", "rows"), [(0, 20), (-1, 20), (5000, 100)])
async def test_a_limit_out_of_range_is_bounded_and_said(seller, limit, rows):
    table = await search(seller, "res.country", limit=limit)
    assert len(table.rows) == rows
    assert f"limit {limit} was read as {rows}" in table.notes


@pytest.mark.parametrize("argument", ["fields", "domain"])
async def test_a_wrapped_array_is_refused_with_the_right_shape(seller, argument):
    assert "like [" in await refusal(search(seller, **{argument: {"item": ["name"]}}), "INVALID_INPUT")


async def test_renamed_fields_are_one_error_with_each_near_match(seller, odoo):
    names = {"product_uom": "product_uom_id", "tax_id": "tax_ids"}
    wrong = names if odoo.version == 19 else {new: old for old, new in names.items()}
    told = await refusal(search(seller, "sale.order.line", fields=list(wrong)), "INVALID_INPUT")
    assert all(f"'{typed}' for this user. Did you mean {meant}" in told for typed, meant in wrong.items())


async def test_every_fault_of_a_call_is_told_at_once(seller):
    domain = [["state", "=", "confirmed"], ["date_order", ">", "03/04/2026"], ["name", "contains", "S"]]
    call = search(
        seller, "sale.order", domain=domain, fields=["customer"], order="totl", limit="many", sort="id"
    )
    told = await refusal(call, "INVALID_INPUT")
    for part in (
        "'confirmed'",
        "ambiguous",
        "'contains'",
        "mean partner_id",
        "'totl'",
        "'many'",
        "mean order",
    ):
        assert part in told


async def test_an_order_may_name_a_measure_by_its_field(seller):
    table = await seller.aggregate(
        "sale.order", group_by=["partner_id"], measures=["amount_total:sum"], order="amount_total desc"
    )
    amounts = [money.amount for money in column(table, "amount_total:sum")]
    assert len(amounts) > 2
    assert amounts == sorted(amounts, reverse=True)


async def test_a_missing_or_misspelt_model_says_what_to_write(seller):
    assert "needs model" in await refusal(seller.call("odoo_search_read", {}), "INVALID_INPUT")
    assert "Did you mean sale.order" in await refusal(search(seller, "sale.orders"), "NOT_EXPOSED")
    assert "Did you mean sale.order" in await refusal(search(seller, "Sale Order"), "INVALID_INPUT")
    assert "technical model name" in await refusal(search(seller, "res.users/../../x"), "INVALID_INPUT")


async def test_a_printed_record_can_be_pasted_back(seller, odoo):
    by_id = await search(
        seller, "sale.order", domain=[["partner_id", "=", odoo.id_of("res.partner", JUNIPER)]]
    )
    partner = column(by_id, "partner_id")[0]
    for value in (
        str(partner),
        f"#{partner.id}",
        str(partner.id),
        [partner.id, partner.name],
        JUNIPER.lower(),
    ):
        assert ids(await search(seller, "sale.order", domain=[["partner_id", "=", value]])) == ids(by_id)
