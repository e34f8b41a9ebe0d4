import pytest
from jobs_staff import MAIN, act, customer, goods, make, on_hand, read, shelf, unique
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2", "14")
PICKING, VALIDATE, COUNT = "stock.picking", "button_validate", "action_apply_inventory"


@pytest.fixture
async def gate(working_as):
    return await working_as("warehouse-operator")


@pytest.fixture
async def counter(gate, connect, odoo):
    """Up to Odoo 17 a count takes an Inventory administrator, and anyone else is told so beforehand."""
    if odoo.version >= 18:
        return gate
    kwargs = {"location_id": shelf(odoo), "counted": 1}
    await refusal(gate.execute("product.product", COUNT, [goods(odoo)], kwargs=kwargs), "PERMISSION_DENIED")
    return await connect(policy="warehouse-operator", allow_write=True)


def delivery(odoo, *products):
    """Five of each, for a customer whose phone makes Odoo offer a text message."""
    lines = [(0, 0, {"product_id": product, "product_uom_qty": 5}) for product in products]
    phones = {name: "+1 202 555 0143" for name in ("phone", "mobile") if odoo.has("res.partner", name)}
    order = make(odoo, "sale.order", partner_id=customer(odoo, **phones), order_line=lines)
    odoo.call("sale.order", "action_confirm", [order])
    (picking,) = read(odoo, "sale.order", order, "picking_ids")
    odoo.call(PICKING, "action_assign", [picking])
    return picking


def left_open(odoo, picking):
    later = [("picking_id.backorder_id", "=", picking), ("state", "!=", "cancel")]
    return {
        m["product_id"][0]: m["product_qty"]
        for m in odoo.rows("stock.move", later, ["product_id", "product_qty"])
    }


async def test_a_full_delivery_moves_the_goods_and_sends_no_text(gate, odoo):
    product = goods(odoo, 8)
    picking = delivery(odoo, product)
    await act(gate, PICKING, VALIDATE, picking)
    assert (read(odoo, PICKING, picking, "state"), on_hand(odoo, product)) == ("done", 3)
    assert not left_open(odoo, picking)
    assert not odoo.rows("mail.message", [("model", "=", PICKING), ("message_type", "=", "sms")], ["id"])


@pytest.mark.parametrize("backorder", [True, False])
async def test_a_part_delivery_moves_only_what_was_named(gate, odoo, backorder):
    some, none = goods(odoo, 8), goods(odoo, 8)
    picking = delivery(odoo, some, none)
    quantities = {read(odoo, "product.product", some, "name"): 2}
    plan = await act(gate, PICKING, VALIDATE, picking, quantities=quantities, backorder=backorder)
    assert ("stays open" if backorder else "is cancelled") in plan.preview
    assert (on_hand(odoo, some), on_hand(odoo, none)) == (6, 8)
    assert left_open(odoo, picking) == ({some: 3, none: 5} if backorder else {})


async def test_a_short_delivery_is_not_done_until_the_backorder_is_decided(gate, odoo):
    product = goods(odoo, 2)
    picking = delivery(odoo, product)
    said = await refusal(gate.execute(PICKING, VALIDATE, [picking]), "INVALID_INPUT")
    assert "not done" in said
    assert '{"backorder":true} or {"backorder":false}' in said
    for wrong in ({str(product): 6}, {str(product): -1}, {str(product): 1, f"#{product}": 1}):
        kwargs = {"quantities": wrong, "backorder": True}
        assert "quantit" in await refusal(
            gate.execute(PICKING, VALIDATE, [picking], kwargs=kwargs), "INVALID_INPUT"
        )
    await refusal(gate.execute(PICKING, VALIDATE, [picking], kwargs={"skip_sms": False}), "INVALID_INPUT")
    assert on_hand(odoo, product) == 2
    await act(gate, PICKING, VALIDATE, picking, backorder=True)
    assert (on_hand(odoo, product), left_open(odoo, picking)) == (0, {product: 3})


async def test_a_receipt_brings_the_goods_in(gate, odoo):
    product = goods(odoo)
    line = {"product_id": product, "product_qty": 4, "price_unit": 1}
    order = make(odoo, "purchase.order", partner_id=customer(odoo), order_line=[(0, 0, line)])
    odoo.call("purchase.order", "button_confirm", [order])
    await act(gate, PICKING, VALIDATE, *read(odoo, "purchase.order", order, "picking_ids"))
    assert on_hand(odoo, product) == 4


@pytest.mark.on("19-json2")
@pytest.mark.parametrize(("setting", "backorder"), [("never", True), ("always", False)])
async def test_a_backorder_choice_that_odoo_would_overrule_is_refused(gate, odoo, setting, backorder):
    product, name = goods(odoo, 2), unique("Job")
    kind = {"name": name, "sequence_code": name, "code": "outgoing", "company_id": MAIN, "sequence": 999}
    kind = make(odoo, "stock.picking.type", **kind, create_backorder=setting)
    customers = odoo.rows("stock.location", [("usage", "=", "customer")], ["id"])[0]["id"]
    route = {"location_id": shelf(odoo), "location_dest_id": customers}
    move = {"product_id": product, "product_uom_qty": 5, **route}
    move |= {"name": name} if odoo.has("stock.move", "name") else {}
    picking = make(odoo, PICKING, picking_type_id=kind, **route, move_ids=[(0, 0, move)])
    odoo.call(PICKING, "action_confirm", [picking])
    overruled = gate.execute(PICKING, VALIDATE, [picking], kwargs={"backorder": backorder})
    assert setting in await refusal(overruled, "INVALID_INPUT")
    await act(gate, PICKING, VALIDATE, picking, backorder=not backorder)
    assert bool(left_open(odoo, picking)) is not backorder


@pytest.mark.on("19-json2")
@pytest.mark.parametrize("counted", [5, 0, 8])
async def test_a_count_becomes_the_quantity_on_hand(counter, odoo, counted):
    product = goods(odoo, 8)
    here = [("product_id", "=", product), ("location_id", "=", shelf(odoo))]
    (quant,) = await counter.search("stock.quant", here, fields=["quantity"])
    plan = await act(counter, "stock.quant", COUNT, quant["id"], counted=counted)
    assert f"8 → {counted}" in plan.preview
    assert on_hand(odoo, product) == counted


@pytest.mark.on("19-json2")
async def test_a_product_that_has_no_stock_yet_is_counted_at_a_location(counter, odoo):
    product = goods(odoo)
    kwargs = {"location_id": "WH/Stock", "counted": 7}
    plan = await act(counter, "product.product", COUNT, product, **kwargs)
    assert (await counter.execute("product.product", COUNT, [product], kwargs=kwargs)).id == plan.id
    assert on_hand(odoo, product) == 7
    recount = counter.execute("product.product", COUNT, [product], kwargs={**kwargs, "counted": 9})
    assert "stock.quant" in await refusal(recount, "INVALID_INPUT")
    (quant,) = odoo.call("stock.quant", "search", [("product_id", "=", product), ("quantity", "=", 7)])
    await act(counter, "stock.quant", COUNT, quant, counted=4)
    await refusal(counter.execute("product.product", COUNT, [product], kwargs=kwargs), "INVALID_INPUT")


@pytest.mark.on("19-json2")
async def test_only_plain_goods_in_own_locations_are_counted_from_nothing(counter, odoo):
    customers = odoo.rows("stock.location", [("usage", "=", "customer")], ["id"])[0]["id"]
    for product, location in [
        (goods(odoo), customers),
        (goods(odoo, tracking="lot"), shelf(odoo)),
        (odoo.id_of("product.product", "Workshop Day"), shelf(odoo)),
    ]:
        count = counter.execute(
            "product.product", COUNT, [product], kwargs={"location_id": location, "counted": 1}
        )
        await refusal(count, "INVALID_INPUT")


@pytest.mark.on("14")
async def test_a_count_is_refused_where_odoo_has_none(gate, odoo):
    product = goods(odoo, 8)
    quant = odoo.rows("stock.quant", [("product_id", "=", product)], ["id"])[0]
    await refusal(
        gate.execute("stock.quant", COUNT, [quant["id"]], kwargs={"counted": 1}), "MODEL_NOT_INSTALLED"
    )
    first = gate.execute(
        "product.product", COUNT, [goods(odoo)], kwargs={"location_id": shelf(odoo), "counted": 1}
    )
    await refusal(first, "MODEL_NOT_INSTALLED")
