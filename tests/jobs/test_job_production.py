import pytest
from jobs_staff import act, at_once, goods, made, make, on_hand, read
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2")
ORDER, FINISH = "mrp.production", "button_mark_done"


@pytest.fixture
async def gate(working_as):
    return await working_as("production-operator")


@pytest.fixture
async def started(gate, odoo):
    """A confirmed order for 4 of a product, each made of 2 of a part, of which there are 20."""
    product, part = goods(odoo), goods(odoo, 20)
    template, name = read(odoo, "product.product", product, "product_tmpl_id", "name")
    lines = [(0, 0, {"product_id": part, "product_qty": 2})]
    make(odoo, "mrp.bom", product_tmpl_id=template, consumption="warning", bom_line_ids=lines)
    order = made(await at_once(gate.execute(ORDER, "create", values={"product_id": name, "product_qty": 4})))
    await act(gate, ORDER, "action_confirm", order)
    return order, product, part


def consume(odoo, order, parts):
    used = (
        {"quantity": parts, "picked": True} if odoo.has("stock.move", "picked") else {"quantity_done": parts}
    )
    odoo.call("stock.move", "write", read(odoo, ORDER, order, "move_raw_ids"), used)


async def test_a_finished_order_turns_its_parts_into_the_product(gate, odoo, started):
    order, product, part = started
    await act(gate, ORDER, FINISH, order)
    assert (read(odoo, ORDER, order, "state"), on_hand(odoo, product), on_hand(odoo, part)) == ("done", 4, 12)


@pytest.mark.parametrize("backorder", [True, False])
async def test_part_of_an_order_is_finished_once_the_backorder_is_decided(gate, odoo, started, backorder):
    order, product, part = started
    odoo.call(ORDER, "write", [order], {"qty_producing": 3})
    consume(odoo, order, 6)
    asking = await gate.execute(ORDER, FINISH, [order])
    assert "Quantity Producing" in asking.preview
    said = await refusal(gate.approve(asking.id, by="a test"), "ODOO_VALIDATION_ERROR")
    assert '{"backorder":true} or {"backorder":false}' in said
    plan = await act(gate, ORDER, FINISH, order, backorder=backorder)
    assert (read(odoo, ORDER, order, "state"), on_hand(odoo, product), on_hand(odoo, part)) == ("done", 3, 14)
    rest = odoo.rows(ORDER, [("product_id", "=", product), ("id", "!=", order)], ["product_qty", "name"])
    assert [each["product_qty"] for each in rest] == [1] * backorder
    assert all(each["name"] in str(plan) for each in rest)


async def test_other_consumption_than_planned_is_not_done_until_it_is_accepted(gate, odoo, started):
    order, product, part = started
    odoo.call(ORDER, "write", [order], {"qty_producing": 4})
    consume(odoo, order, 9)
    plan = await gate.execute(ORDER, FINISH, [order])
    said = await refusal(gate.approve(plan.id, by="a test"), "ODOO_VALIDATION_ERROR")
    assert "not done" in said
    assert '{"accept_consumption":true}' in said
    assert on_hand(odoo, product) == 0
    await act(gate, ORDER, FINISH, order, accept_consumption=True)
    assert (on_hand(odoo, product), on_hand(odoo, part)) == (4, 11)
