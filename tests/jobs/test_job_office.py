"""Time off, expenses, approvals and projects."""

import pytest
from jobs_staff import act, approved, at_once, customer, goods, made, make, read, unique
from support.checks import refusal

pytestmark = pytest.mark.on("19-json2")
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
    make(odoo, "hr.employee", name=name, leave_manager_id=boss, expense_manager_id=boss)
    return name


async def time_off(hr, odoo, employee, validation):
    kind = unique("Study leave")
    make(odoo, "hr.leave.type", name=kind, requires_allocation=False, leave_validation_type=validation)
    days = {"request_date_from": "2030-03-04", "request_date_to": "2030-03-05"}
    values = {"employee_id": employee, "holiday_status_id": kind, **days}
    return made(await approved(hr, hr.execute(LEAVE, "create", values=values)))


async def submitted(hr, employee, name):
    values = {"name": name, "employee_id": employee, "product_id": "Meals", "date": "2026-03-02"}
    expense = made(
        await at_once(hr.execute(EXPENSE, "create", values={**values, "total_amount_currency": 42}))
    )
    await act(hr, EXPENSE, "action_submit", expense)
    return expense


async def test_two_step_time_off_is_granted_only_by_its_second_approval(hr, manager, odoo, employee):
    leave = await time_off(hr, odoo, employee, "both")
    first = await act(manager, LEAVE, "action_approve", leave)
    assert read(odoo, LEAVE, leave, "state", "number_of_days") == ("validate1", 2)
    assert "second approv" in str(first)
    await act(hr, LEAVE, "action_approve", leave)
    assert read(odoo, LEAVE, leave, "state") == "validate"


async def test_time_off_is_refused(hr, odoo, employee):
    leave = await time_off(hr, odoo, employee, "hr")
    await act(hr, LEAVE, "action_refuse", leave)
    assert read(odoo, LEAVE, leave, "state") == "refuse"


async def test_the_twin_of_an_expense_is_never_approved_with_it(hr, manager, odoo, employee):
    lunch, twin = await submitted(hr, employee, "Lunch"), await submitted(hr, employee, "Lunch too")
    plan = await manager.execute(EXPENSE, "action_approve", [lunch])
    said = await refusal(manager.approve(plan.id, by="a test"), "ODOO_VALIDATION_ERROR")
    assert '{"not_a_duplicate":true}' in said
    assert [read(odoo, EXPENSE, each, "state") for each in (lunch, twin)] == ["submitted", "submitted"]
    await act(manager, EXPENSE, "action_approve", lunch, not_a_duplicate=True)
    assert [read(odoo, EXPENSE, each, "state") for each in (lunch, twin)] == ["approved", "submitted"]

    await refusal(hr.execute(EXPENSE, "action_refuse", [twin]), "INVALID_INPUT")
    await act(hr, EXPENSE, "action_refuse", twin, reason="Claimed twice")
    assert [read(odoo, EXPENSE, each, "state") for each in (lunch, twin)] == ["approved", "refused"]
    assert odoo.rows("mail.message", [("res_id", "=", twin), ("body", "ilike", "Claimed twice")], ["id"])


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
    values = {"name": "Pack", "project_id": name, "user_ids": ["Job project-manager"], "allocated_hours": 3}
    task = made(await at_once(gate.create_draft(TASK, values)))
    await approved(gate, gate.execute(TASK, "write", [task], values={"stage_id": f"{name} doing"}))
    await at_once(gate.execute(TASK, "mark_done", [task]))
    assert read(odoo, TASK, task, "project_id", "stage_id", "state") == (project, stage, "1_done")
    await act(gate, "project.project", "action_archive", project)
    assert read(odoo, TASK, task, "active") is False
