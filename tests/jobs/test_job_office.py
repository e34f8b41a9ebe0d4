"""Time off, expenses, approvals and projects."""

import pytest
from jobs_staff import act, approved, at_once, customer, goods, made, make, read, unique
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2")
on_both = pytest.mark.on("19-json2", "14")
LEAVE, EXPENSE, PURCHASE, TASK = "hr.leave", "hr.expense", "purchase.order", "project.task"


@pytest.fixture
async def hr(working_as):
    return await working_as("hr-operator")


@pytest.fixture
async def manager(working_as):
    return await working_as("approval-manager")


@pytest.fixture
def employee(odoo):
    name, boss = unique("Wren Tolliver"), odoo.uid("approval-manager")
    managers = {"leave_manager_id": boss, "expense_manager_id": boss}
    id_ = make(odoo, "hr.employee", name=name, work_email=f"{name[-6:]}@staff.example", **managers)
    if odoo.version == 18:  # it approves no expenses of someone who has no bank account
        holder = read(odoo, "hr.employee", id_, "work_contact_id")
        account = make(odoo, "res.partner.bank", acc_number=unique("Account"), partner_id=holder)
        odoo.call("hr.employee", "write", [id_], {"bank_account_id": account})
    return name


async def time_off(hr, odoo, employee, validation):
    kind = unique("Study leave")
    free = {19: {"requires_allocation": False}, 14: {}}.get(odoo.version, {"requires_allocation": "no"})
    make(odoo, "hr.leave.type", name=kind, leave_validation_type=validation, **free)
    days = {"request_date_from": "2030-03-04", "request_date_to": "2030-03-05"}
    values = {"employee_id": employee, "holiday_status_id": kind, **days}
    return made(await approved(hr, hr.execute(LEAVE, "create", values=values)))


async def drafted(hr, odoo, employee, name, **more):
    amount = "total_amount_currency" if odoo.has(EXPENSE, "total_amount_currency") else "total_amount"
    values = {"name": name, "employee_id": employee, "product_id": "Meals", "date": "2026-03-02", amount: 42}
    expense = made(await at_once(hr.execute(EXPENSE, "create", values=values | more)))
    assert read(odoo, EXPENSE, expense, amount) == 42
    return expense


async def submitted(hr, odoo, employee, name):
    expense = await drafted(hr, odoo, employee, name)
    await act(hr, EXPENSE, "action_submit", expense)
    return expense


def states(odoo, *expenses):
    """Up to Odoo 16, a submitted expense is called reported."""
    older = {"reported": "submitted"} if odoo.version <= 16 else {}
    return [older.get(state := read(odoo, EXPENSE, each, "state"), state) for each in expenses]


@on_both
async def test_two_step_time_off_is_granted_only_by_its_second_approval(hr, manager, odoo, employee):
    leave = await time_off(hr, odoo, employee, "both")
    first = await act(manager, LEAVE, "action_approve", leave)
    assert read(odoo, LEAVE, leave, "state", "number_of_days") == ("validate1", 2)
    assert [day[:10] for day in read(odoo, LEAVE, leave, "date_from", "date_to")] == [
        "2030-03-04",
        "2030-03-05",
    ]
    assert "second approv" in str(first)
    await act(hr, LEAVE, "action_approve", leave)
    assert read(odoo, LEAVE, leave, "state") == "validate"


async def test_time_off_is_refused(hr, odoo, employee):
    leave = await time_off(hr, odoo, employee, "hr")
    await act(hr, LEAVE, "action_refuse", leave)
    assert read(odoo, LEAVE, leave, "state") == "refuse"


async def test_the_twin_of_an_expense_is_never_approved_with_it(hr, manager, odoo, employee):
    first, lunch, twin = [await submitted(hr, odoo, employee, name) for name in ("A", "Lunch", "Lunch too")]
    await act(manager, EXPENSE, "action_approve", first, not_a_duplicate=True)
    plan = await manager.execute(EXPENSE, "action_approve", [lunch])
    said = await refusal(manager.approve(plan.id, by="a test"), "ODOO_VALIDATION_ERROR")
    assert '{"not_a_duplicate":true}' in said
    assert states(odoo, lunch, twin) == ["submitted", "submitted"]
    await act(manager, EXPENSE, "action_approve", lunch, not_a_duplicate=True)
    assert states(odoo, lunch, twin) == ["approved", "submitted"]

    await refusal(hr.execute(EXPENSE, "action_refuse", [twin]), "INVALID_INPUT")
    await act(hr, EXPENSE, "action_refuse", twin, reason="Claimed twice")
    assert states(odoo, lunch, twin) == ["approved", "refused"]
    told = read(odoo, EXPENSE, twin, "sheet_id") if odoo.has(EXPENSE, "sheet_id") else twin
    assert odoo.rows("mail.message", [("res_id", "=", told), ("body", "ilike", "Claimed twice")], ["id"])


@on_both
async def test_an_expense_report_is_approved_or_refused_only_as_a_whole(hr, manager, odoo, employee):
    if not odoo.has(EXPENSE, "sheet_id"):
        pytest.skip("this Odoo has no expense reports")
    claim = {"employee_id": odoo.id_of("hr.employee", employee), "product_id": goods(odoo)}
    price = "total_amount_currency" if odoo.has(EXPENSE, "total_amount_currency") else "unit_amount"
    price = "total_amount" if odoo.version == 16 else price
    both = [make(odoo, EXPENSE, name=f"Taxi {fare}", **claim, **{price: fare}) for fare in (12, 30)]
    await approved(hr, hr.execute(EXPENSE, "action_submit", both))
    assert "Taxi 30" in await refusal(manager.execute(EXPENSE, "action_approve", both[:1]), "INVALID_INPUT")
    assert states(odoo, *both) == ["submitted", "submitted"]
    await approved(manager, manager.execute(EXPENSE, "action_approve", both))
    assert states(odoo, *both) == ["approved", "approved"]
    await approved(hr, hr.execute(EXPENSE, "action_refuse", both, kwargs={"reason": "Private"}))
    assert states(odoo, *both) == ["refused", "refused"]


async def test_a_foreign_expense_takes_its_amount_only_in_its_own_currency(hr, odoo, employee):
    expense = await drafted(hr, odoo, employee, "Lunch", currency_id="EUR")
    assert read(odoo, EXPENSE, expense, "currency_id") == odoo.id_of("res.currency", "EUR")
    if odoo.has(EXPENSE, "total_amount_currency"):
        other = hr.execute(EXPENSE, "write", [expense], values={"total_amount": 50})
        assert "takes it as total_amount_currency" in await refusal(other, "NOT_EXPOSED")


async def test_a_manager_confirms_approves_and_cancels_purchases(manager, odoo):
    lines = [(0, 0, {"product_id": goods(odoo), "product_qty": 2, "price_unit": 5})]
    new, waiting = (make(odoo, PURCHASE, partner_id=customer(odoo), order_line=lines) for _ in range(2))
    odoo.call(PURCHASE, "write", [waiting], {"state": "to approve"})
    await act(manager, PURCHASE, "button_confirm", new)
    await act(manager, PURCHASE, "button_approve", waiting)
    assert [read(odoo, PURCHASE, each, "state") for each in (new, waiting)] == ["purchase", "purchase"]
    await act(manager, PURCHASE, "button_cancel", new)
    state, (receipt,) = read(odoo, PURCHASE, new, "state", "picking_ids")
    assert state == read(odoo, "stock.picking", receipt, "state") == "cancel"


async def test_a_project_gets_a_task_that_is_moved_done_and_archived(working_as, odoo):
    gate, name = await working_as("project-manager"), unique("Kiln move")
    project = made(await approved(gate, gate.execute("project.project", "create", values={"name": name})))
    stage = make(odoo, "project.task.type", name=f"{name} doing", project_ids=[(4, project)])
    hours = "allocated_hours" if odoo.has(TASK, "allocated_hours") else "planned_hours"
    values = {"name": "Pack", "project_id": name, "user_ids": ["Job project-manager"], hours: 3}
    task = made(await at_once(gate.create_draft(TASK, values)))
    await approved(gate, gate.execute(TASK, "write", [task], values={"stage_id": f"{name} doing"}))
    assert read(odoo, TASK, task, "project_id", "stage_id") == (project, stage)
    if odoo.has(TASK, "state"):
        await at_once(gate.execute(TASK, "mark_done", [task]))
        assert read(odoo, TASK, task, "state") == "1_done"
    else:
        await refusal(gate.execute(TASK, "mark_done", [task]), "MODEL_NOT_INSTALLED")
    await act(gate, "project.project", "action_archive", project)
    assert read(odoo, TASK, task, "active") is False
