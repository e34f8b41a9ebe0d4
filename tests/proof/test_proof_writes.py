"""What is in a hidden field or a hidden record appears in no preview, outcome or error of a change."""

from uuid import uuid4

import pytest
from proof.markers import MARKERS, POLICY, stamp

from odoogate import GateError
from odoogate.tools.writes import WRITE_TOOLS

pytestmark = pytest.mark.on("19-jsonrpc", "14")
MARKER = MARKERS[1]
ORDER, MOVE, PARTNER, PRODUCT = "sale.order", "account.move", "res.partner", "product.product"
_CUSTOMER = ("partner_id", "partner_invoice_id", "partner_shipping_id")
_WRITABLE = {
    ORDER: [*_CUSTOMER, "order_line", "note", "client_order_ref"],
    MOVE: ["move_type", "partner_id", "ref", "invoice_line_ids"],
    PARTNER: ["street", "email", "parent_id", "category_id"],
    PRODUCT: ["name", "barcode"],
}


def granting():
    policy = POLICY + '"ir.attachment" = { create = "approve" }\n'
    for model, names in _WRITABLE.items():
        start = f'"{model}" = {{ '
        grants = "".join(f'{key} = "approve", ' for key in ("create", "write", "delete"))
        actions = ", ".join(f'{name} = "approve"' for name in ("action_confirm", "action_post"))
        policy = policy.replace(start, f"{start}{grants}writable = {names}, actions = {{ {actions} }}, ")
    return policy


def step(model, method, *ids, **rest):
    return {"model": model, "method": method, "ids": list(ids), **rest}


async def texts(gate, tool, arguments, *, approve):
    """All that the agent, or the person who approves, is shown."""
    try:
        plan = await gate.call(tool, arguments)
    except GateError as error:
        return [f"refused {error}"]
    shown = [str(plan), plan.preview]
    try:
        shown += [str(await gate.approve(plan.id, by="test"))] if approve else []
    except GateError as error:
        shown.append(str(error))
    return [*shown, str(await gate.call("odoo_plan", {"plan": plan.id}))]


def previewed(ids):
    """These are never approved, since other proofs rest on their records."""
    partner, hidden, line = ids["partner"], ids["hidden_partner"], ids["hidden_line"]
    return [
        step(ORDER, "write", ids["blind_order"], values=dict.fromkeys(_CUSTOMER, partner)),
        step(ORDER, "action_confirm", ids["order"], ids["blind_order"]),
        step(MOVE, "write", ids["order_invoice"], ids["blind_order_invoice"], values={"ref": "x"}),
        step(PARTNER, "write", partner, values={"category_id": []}),
    ], [
        step(ORDER, "unlink", ids["order"], ids["blind_order"]),
        step(PRODUCT, "unlink", ids["product"]),
        step(ORDER, "write", ids["order"], values={"client_order_ref": "x"}),
        step(ORDER, "write", ids["order"], values={"order_line": [[2, line]]}),
        step(ORDER, "write", ids["order"], values={"order_line": [{"id": line, "name": "x"}]}),
        step(MOVE, "action_post", ids["blind_order_invoice"]),
        step(PARTNER, "write", hidden, values={"street": "x"}),
        step(PARTNER, "write", partner, values={"email": "x@example.com"}),
        step(PARTNER, "write", partner, values={"category_id": [ids["hidden_tag"]]}),
        *(
            step(ORDER, "create", values={"partner_id": each})
            for each in (hidden, MARKER[:-1], f"x #{hidden}")
        ),
    ]


async def test_markers_never_show_in_a_change(world, open_gate, tmp_path):
    stamp(world, MARKER)
    (tmp_path / "note.txt").write_text(uuid4().hex)
    gate, ids = await open_gate(granting(), allow_write=True, workspace=tmp_path), world.ids
    # A customer and a product of their own, since other proofs count the documents of the planted ones.
    contact = {"name": "Marked", "email": f"{MARKER}@example.com", "ref": MARKER}
    customer = world.odoo.call(PARTNER, "create", contact)
    product = world.odoo.call(
        PRODUCT, "create", {"name": "Marked", "default_code": MARKER, "type": "service"}
    )
    lines = [{"product_id": product}]
    quotation = {"partner_id": customer, "order_line": lines}
    invoice = {"move_type": "out_invoice", "partner_id": customer, "invoice_line_ids": lines}
    batch = [
        step(ORDER, "create", values=quotation | {"note": "x"}),
        step(ORDER, "action_confirm", "$1"),
        step(MOVE, "create", values=invoice),
        step(MOVE, "action_post", "$3"),
    ]
    run = [
        ("odoo_create_draft", {"model": ORDER, "values": quotation, "expected_total": 7}),
        ("odoo_batch_execute", {"operations": batch}),
        ("odoo_attach_file", {"model": ORDER, "id": ids["blind_order"], "filename": "note.txt"}),
        ("odoo_execute_method", step(ORDER, "write", ids["blind_order"], values={"note": uuid4().hex})),
    ]
    assert {tool for tool, _ in run} | {"odoo_plan"} == {tool.name for tool in WRITE_TOOLS}
    pending, refused = previewed(ids)
    cases = [
        *((*call, "done") for call in run),
        *(("odoo_execute_method", call, "pending") for call in pending),
        *(("odoo_execute_method", call, "refused") for call in refused),
    ]
    for tool, arguments, ending in cases:
        shown = await texts(gate, tool, arguments, approve=ending == "done")
        assert MARKER not in "\n".join(shown).lower(), arguments
        assert ending in shown[-1].split()[:3], shown[-1]


async def test_odoos_own_error_gives_no_marker_away(world, connect):
    barcode = uuid4().hex
    world.odoo.call(PRODUCT, "create", {"name": "Marked", "default_code": MARKER, "barcode": barcode})
    gate = await connect(policy=granting(), allow_write=True)
    plan = await gate.create_draft(PRODUCT, {"name": "Clash", "barcode": barcode})
    with pytest.raises(GateError) as caught:
        await gate.approve(plan.id, by="test")
    failed = await gate.plan(plan.id)
    assert (MARKER in failed.odoo_said) is (world.odoo.version > 14)  # Odoo 14 does not name the other
    assert MARKER not in f"{caught.value} {failed} {failed.as_json()}"
    assert "barcode" in str(failed).lower()
