"""No bill twice, and none posted at a total other than the one meant."""

import pytest
from edits.world import bill, creating, made, make, stored, unique
from support.checks import refusal

from odoogate.errors import Code

pytestmark = pytest.mark.on("19-json2", "14")
MOVE = "account.move"


def count(odoo, vendor):
    return odoo.call(MOVE, "search_count", [("commercial_partner_id", "=", vendor)])


async def test_a_twin_is_refused_whatever_its_case_spaces_or_contact(odoo, books, partner):
    first = made(await books.create_draft(MOVE, bill(partner, "Ré 10_0%/a")))
    contact = make(odoo, "res.partner", name=unique(), parent_id=partner)
    for vendor, ref in (
        (partner, "Ré 10_0%/a"),
        (partner, " RÉ10_0 %/A\u00a0"),
        (contact, "ré 10_0%/\u200ba"),
    ):
        assert f"#{first}" in await refusal(books.create_draft(MOVE, bill(vendor, ref)), Code.DUPLICATE)
    assert count(odoo, partner) == 1


async def test_what_is_no_twin_passes(odoo, world, books, partner):
    # Of another day, since Odoo 14 itself refuses an exact twin of a cancelled bill.
    cancelled = made(await books.create_draft(MOVE, bill(partner, "A-1", invoice_date="2026-03-02")))
    odoo.call(MOVE, "button_cancel", [cancelled])
    others = [
        *(bill(partner, ref) for ref in ("A-1", "A-11", "", " ", False)),
        bill(partner, "A-1", move_type="in_refund"),
        bill(partner, "A-1", company_id=world.eu),
    ]
    assert (await books.batch([creating(MOVE, values) for values in others])).state == "done"
    assert count(odoo, partner) == 8


async def test_twins_in_one_batch_make_nothing(odoo, books, partner):
    steps = [creating(MOVE, bill(partner, ref)) for ref in ("B 1", "b1")]
    assert "step 2" in await refusal(books.batch(steps), Code.DUPLICATE)
    assert count(odoo, partner) == 0


async def test_a_twin_is_refused_on_write_and_on_post(odoo, books, partner):
    plan = await books.batch([creating(MOVE, bill(partner, ref)) for ref in ("C1", "C2")])
    (first,), (second,) = plan.records
    await refusal(books.execute(MOVE, "write", [second], values={"ref": "c 1"}), Code.DUPLICATE)
    await refusal(books.execute(MOVE, "write", [first, second], values={"ref": "C3"}), Code.DUPLICATE)
    made(await books.execute(MOVE, "write", [first], values={"ref": "c1"}))
    odoo.call(MOVE, "write", [second], {"ref": "C 1"})
    assert f"#{first}" in await refusal(books.execute(MOVE, "action_post", [second]), Code.DUPLICATE)


async def test_only_a_person_lets_a_twin_through(odoo, books, partner):
    first = made(await books.create_draft(MOVE, bill(partner, "D1")))
    plan = await books.create_draft(MOVE, bill(partner, "d 1"), again=True)
    assert (plan.state, count(odoo, partner)) == ("pending", 1)
    assert f"#{first}" in plan.preview.partition("DUPLICATE")[2]
    made(await books.approve(plan.id, by="test"))
    assert count(odoo, partner) == 2


async def test_a_gross_price_entered_as_net_cannot_be_posted_until_corrected(odoo, world, books, partner):
    values = bill(partner, "R1", {"name": "Lunch", "price_unit": 90, "tax_ids": [world.tax_name]})
    post = {"model": MOVE, "method": "action_post", "ids": ["$1"]}
    await refusal(books.batch([creating(MOVE, values, expected_total=90), post]), Code.INVALID_INPUT)
    assert count(odoo, partner) == 0
    plan = await books.create_draft(MOVE, values, expected_total=90)
    assert "MISMATCH: the total is 103.50 USD, not the expected 90.00 USD" in str(plan)
    id_ = made(plan)
    await refusal(books.execute(MOVE, "action_post", [id_]), Code.INVALID_INPUT)
    (line,) = stored(odoo, MOVE, id_, "invoice_line_ids")
    corrected = {"invoice_line_ids": [{"id": line, "price_unit": 78.26}]}
    assert "MISMATCH" not in str(await books.execute(MOVE, "write", [id_], values=corrected))
    made(await books.approve((await books.execute(MOVE, "action_post", [id_])).id, by="test"))
    assert stored(odoo, MOVE, id_, "amount_total") == pytest.approx(90)


@pytest.mark.on("19-json2")
async def test_a_total_that_was_summed_in_floating_point_is_no_mismatch(books, partner):
    values = bill(partner, "R2", {"name": "Stamps", "price_unit": 0.3, "tax_ids": []})
    plan = await books.create_draft(MOVE, values, expected_total=0.1 + 0.2)
    assert (plan.state, "MISMATCH" in str(plan)) == ("done", False)


async def test_invoice_lines_need_a_type(books, partner):
    values = {name: value for name, value in bill(partner, "E1").items() if name != "move_type"}
    assert "in_invoice" in await refusal(books.create_draft(MOVE, values), Code.INVALID_INPUT)


async def test_a_journal_name_is_that_of_the_bills_company(odoo, world, books, partner):
    journals = odoo.rows(
        "account.journal", [("type", "=", "purchase"), ("code", "=", "BILL")], ["name", "company_id"]
    )
    own = {row["company_id"][0]: row for row in journals}
    name = own[world.eu]["name"]
    assert name == own[world.us]["name"]
    for company in (world.us, world.eu):
        plan = await books.create_draft(MOVE, bill(partner, "F1", journal_id=name, company_id=company))
        assert stored(odoo, MOVE, made(plan), "journal_id") == own[company]["id"]
        assert f"#{own[company]['id']}" in plan.preview.partition("Journal: ")[2].splitlines()[0]
    foreign = bill(partner, "F2", journal_id=own[world.eu]["id"], company_id=world.us)
    await refusal(books.create_draft(MOVE, foreign), Code.INVALID_INPUT)
