"""What Odoo would take without a word is read as it was meant, or refused."""

import pytest
from edits.world import creating, made, make, order, stored, unique
from support.checks import refusal

from odoogate.errors import Code

pytestmark = pytest.mark.on("19-json2", "14")
PARTNER, ORDER = "res.partner", "sale.order"


async def test_state_totals_defaults_and_unknown_fields_are_refused_though_listed(odoo, world, gate):
    id_ = made(await gate.create_draft(ORDER, order(world, {"product_id": world.plain})))
    for values, code, words in (
        ({"state": "sale"}, Code.NOT_EXPOSED, "action_confirm"),
        ({"amount_total": 5}, Code.NOT_EXPOSED, "computes"),
        ({"create_date": "2020-01-01"}, Code.NOT_EXPOSED, "computes"),
        ({"default_state": "sale"}, Code.INVALID_INPUT, "defaults"),
        ({"context": {"default_state": "sale"}}, Code.INVALID_INPUT, "no field"),
        ({"order_line": [{"default_state": "sale"}]}, Code.INVALID_INPUT, "defaults"),
        ({"order_line": [{"state": "sale"}]}, Code.NOT_EXPOSED, "state"),
    ):
        assert words in await refusal(gate.execute(ORDER, "write", [id_], values=values), code)
        assert words in await refusal(gate.create_draft(ORDER, order(world) | values), code)
    context = {"context": {"default_state": "sale"}}
    await refusal(gate.execute(ORDER, "create", values=order(world), kwargs=context), Code.INVALID_INPUT)
    assert stored(odoo, ORDER, id_, "state") == "draft"


@pytest.mark.on("19-json2")
async def test_no_ids_or_absent_ids_are_no_success(odoo, gate, partner):
    for method, values in (("write", {"street": "x"}), ("unlink", None)):
        for ids in ([], None, [0], [-1], [True], [1.5], ["$1"]):
            await refusal(gate.execute(PARTNER, method, ids, values=values), Code.INVALID_INPUT)
        await refusal(gate.execute(PARTNER, method, [partner, 99999999], values=values), Code.NOT_FOUND)
    assert stored(odoo, PARTNER, partner, "street") is False


async def test_each_form_of_a_many2one_is_the_same_record(odoo, world, gate):
    id_, name = world.customer, world.customer_name
    forms = [id_, float(id_), str(id_), f"#{id_}", [id_, name], name.upper(), f"{name} #{id_}"]
    plan = await gate.batch([creating(PARTNER, {"name": unique(), "parent_id": form}) for form in forms])
    assert [stored(odoo, PARTNER, child, "parent_id") for (child,) in plan.records] == [id_] * len(forms)
    assert plan.preview.count(f"{name} #{id_}") == len(forms)


async def test_a_many2one_that_is_not_one_live_record_is_refused(odoo, gate, partner):
    twin = unique()
    twins = [make(odoo, PARTNER, name=twin) for _ in range(2)]
    archived = make(odoo, PARTNER, name=unique(), active=False)
    for value in (twin, unique(), archived, 99999999, True, -1, 2.5, twins, {"id": twins[0]}, {"$": 1}, "$1"):
        await refusal(
            gate.execute(PARTNER, "write", [partner], values={"parent_id": value}), Code.INVALID_INPUT
        )


async def test_a_product_code_stands_for_its_product(odoo, world, gate):
    plan = await gate.create_draft(ORDER, order(world, {"product_id": "furn_7777"}))
    (line,) = stored(odoo, ORDER, made(plan), "order_line")
    product = odoo.id_of("product.product", "FURN_7777", "default_code")
    assert stored(odoo, "sale.order.line", line, "product_id") == product
    assert f"#{product}" in str(plan)


@pytest.mark.on("19-json2")
async def test_values_are_never_coerced(odoo, world, gate, partner):
    for values in (
        *({"color": value} for value in (2.9, "1,000", 2**31, float("nan"), True)),
        *({"street": value} for value in ({"a": 1}, ["a"], True, "a\0b")),
        {"is_company": "perhaps"},
    ):
        await refusal(gate.execute(PARTNER, "write", [partner], values=values), Code.INVALID_INPUT)
    for day in ("2026-07-28 10:30", "03/04/2026", "2026-07", "2026-02-30", "0026-07-28", "9999-12-31"):
        await refusal(gate.create_draft(ORDER, order(world, validity_date=day)), Code.INVALID_INPUT)
    await refusal(gate.create_draft("crm.lead", {"name": " \u200b"}), Code.INVALID_INPUT)
    made(await gate.execute(PARTNER, "write", [partner], values={"is_company": "false", "color": "3"}))
    assert [stored(odoo, PARTNER, partner, name) for name in ("is_company", "color")] == [False, 3]


async def test_a_time_is_the_users_own(odoo, world, writer):
    gate = await writer("standard", "seller")
    id_ = made(await gate.create_draft(ORDER, order(world, commitment_date="2026-07-28 09:00")))
    assert stored(odoo, ORDER, id_, "commitment_date") == "2026-07-27 21:00:00"


async def test_text_survives_in_an_html_field(gate, partner):
    plan = await gate.execute(PARTNER, "write", [partner], values={"comment": "Ask <bob@x.com>\n& co"})
    assert "Odoo stored" not in str(plan)
    (row,) = await gate.search(PARTNER, [["id", "=", partner]], fields=["comment"])
    assert row["comment"] == "Ask <bob@x.com>\n& co"


async def test_the_outcome_lists_what_odoo_changed(world, gate, partner):
    plan = await gate.execute(PARTNER, "write", [partner], values={"website": "example.com"})
    assert "Odoo stored website as http://example.com, not example.com" in str(plan)
    plan = await gate.create_draft(
        ORDER, order(world, {"product_id": world.plain, "product_uom_qty": 1.23456})
    )
    assert "not 1.23456" in str(plan)


async def test_lines_are_added_changed_and_removed(odoo, world, gate):
    line = {"product_id": world.plain}
    id_ = made(await gate.create_draft(ORDER, order(world, line, [0, 0, line], [0, False, line])))
    first, second, third = stored(odoo, ORDER, id_, "order_line")
    lines = [{"id": str(first), "product_uom_qty": 2}, [1, second, {"product_uom_qty": 3}], [2, third], line]
    made(await gate.execute(ORDER, "write", [id_], values={"order_line": lines}))
    rows = odoo.rows("sale.order.line", [("order_id", "=", id_)], ["product_uom_qty"])
    assert [row["product_uom_qty"] for row in rows] == [2, 3, 1]
    assert third not in [row["id"] for row in rows]


@pytest.mark.on("19-json2")
async def test_no_command_reaches_past_the_records_own_lines(odoo, world, gate):
    line = {"product_id": world.plain}
    (id_,), (other,) = (await gate.batch([creating(ORDER, order(world, line)) for _ in range(2)])).records
    (own,), (foreign,) = (stored(odoo, ORDER, each, "order_line") for each in (id_, other))
    commands = [
        [1, foreign, {"name": "x"}],
        {"id": foreign, "name": "x"},
        [2, foreign],
        [3, own],
        [4, foreign],
    ]
    for lines in (
        *([command] for command in (*commands, [5], [6, 0, [foreign]], foreign, {})),
        *(False, None, [], "", [2, own], [{"id": own, "name": "x"}, [2, own]]),
        [{"product_id": {"name": "New"}}],
    ):
        await refusal(gate.execute(ORDER, "write", [id_], values={"order_line": lines}), Code.INVALID_INPUT)
    await refusal(
        gate.execute(ORDER, "write", [id_, other], values={"order_line": [line]}), Code.INVALID_INPUT
    )
    for unlisted in ({"order_id": other}, {"qty_delivered": 1}):
        values = {"order_line": [{"id": own, **unlisted}]}
        await refusal(gate.execute(ORDER, "write", [id_], values=values), Code.NOT_EXPOSED)
    assert [stored(odoo, ORDER, each, "order_line") for each in (id_, other)] == [[own], [foreign]]


async def test_a_many2many_only_links(odoo, gate, partner):
    name = unique()
    one, two = (make(odoo, "res.partner.category", name=each) for each in (name, unique()))
    for value, held in (([name], [one]), ([[4, two]], [one, two]), ([[3, one]], [two]), ([[5]], [])):
        made(await gate.execute(PARTNER, "write", [partner], values={"category_id": value}))
        assert sorted(stored(odoo, PARTNER, partner, "category_id")) == held
    for command in ([0, 0, {"name": "x"}], [1, one, {"name": "x"}], [2, one], {"name": "x"}, [3, name]):
        await refusal(
            gate.execute(PARTNER, "write", [partner], values={"category_id": [command]}), Code.INVALID_INPUT
        )


async def test_a_cost_lands_on_the_products_company(odoo, world, gate):
    def costs(id_):
        return [
            stored(odoo, "product.product", id_, "standard_price", allowed_company_ids=companies)
            for companies in ([world.eu, world.us], [world.us, world.eu])
        ]

    values = {"name": unique(), "standard_price": 12}
    owned = made(
        await gate.create_draft("product.product", values | {"company_id": "Lindenquell Handel GmbH"})
    )
    shared = made(await gate.create_draft("product.product", values, company=world.eu))
    assert costs(owned) == costs(shared) == [12, 0]
    plan = await gate.execute("product.product", "write", [owned], values={"standard_price": 13})
    assert "Cost: 12 → 13" in plan.preview
    assert costs(owned) == [13, 0]


async def test_a_batch_is_checked_whole_and_later_steps_use_earlier_records(odoo, world, gate):
    name = unique()
    steps = [
        creating(PARTNER, {"name": name}),
        creating(ORDER, order(world, {"product_id": world.plain}, partner_id="$1")),
        {"model": PARTNER, "method": "write", "ids": ["$1"], "values": {"street": "Elm Road"}},
    ]
    for change in ({"ids": ["$2"]}, {"ids": ["$4"]}, {"values": {"color": "red"}}, {"value": {}}):
        assert "step 4" in await refusal(gate.batch([*steps, steps[2] | change]), Code.INVALID_INPUT)
    assert not odoo.rows(PARTNER, [("name", "=", name)], ["id"])
    (contact,), (quotation,), _ = (await gate.batch(steps)).records
    assert stored(odoo, ORDER, quotation, "partner_id") == contact
    assert stored(odoo, PARTNER, contact, "street") == "Elm Road"


async def test_odoos_refusal_is_of_use_and_names_no_other_record(odoo, world, gate, partner):
    code, other = unique("bar").replace(" ", ""), unique("Secret")
    make(odoo, "product.product", name=other, barcode=code)
    make(odoo, ORDER, partner_id=partner, state="sent")
    for call, words in (
        (gate.execute("product.product", "write", [world.plain], values={"barcode": code}), "arcode"),
        (gate.execute(PARTNER, "write", [partner], values={"parent_id": partner}), "ecursi"),
        (gate.execute(PARTNER, "unlink", [partner]), "archiv"),
    ):
        text = await refusal(call, Code.ODOO_VALIDATION_ERROR)
        assert words in text
        assert not [word for word in other.split() if word in text]


async def test_a_name_is_matched_as_it_is_spelt_alone_or_among_others(odoo, world, gate):
    word = unique()
    names = [f"{word} {each}" for each in ("Maße", "Masse", "Fußmatte", "İnce")]
    products = [make(odoo, "product.product", name=name) for name in names]
    for count in (1, 4):
        id_ = made(await gate.create_draft(ORDER, order(world, *({"product_id": n} for n in names[:count]))))
        lines = odoo.rows("sale.order.line", [("order_id", "=", id_)], ["product_id"])
        assert [line["product_id"][0] for line in lines] == products[:count]
    for odd in ("a\0b", "a\ud800"):
        lines = [{"product_id": name} for name in (odd, *names)]
        assert "cannot store" in await refusal(
            gate.create_draft(ORDER, order(world, *lines)), Code.INVALID_INPUT
        )
