"""Different plans that want the same thing, and calls and stores that give out half way."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
from once_books import MOVE, Books, committing, plan_or_error, settled, stored_plans
from once_process import ended, start
from support.checks import refusal
from support.proxy import Exchange, Hold

from odoogate.changes import runner
from odoogate.store.database import Database
from odoogate.store.sqlite import FILE

pytestmark = pytest.mark.on("19-json2", "14")
on_19 = pytest.mark.on("19-json2")
PAY = "action_register_payment"


class Late(Hold):
    """The caller loses the connection at once, and Odoo gets the request when it is released."""

    def __call__(self, exchange):
        self.exchange = exchange
        exchange.drop()

    def release(self):
        self.exchange.ask_odoo()


def in_store(home, statement):
    with closing(sqlite3.connect(home / FILE, isolation_level=None, timeout=30)) as connection:
        return connection.execute(statement).fetchall()


async def until(condition):
    while not condition():  # noqa: ASYNC110 - it watches another connection's rows
        await asyncio.sleep(0.05)


async def test_two_users_racing_for_one_bill_reference_make_one_bill(odoo, office, books):
    gates = [office.gate, await office.open(**{**odoo.login("admin"), "url": office.proxy.url})]
    bills = [books.values("in_invoice", 100, ref="AB 7"), books.values("in_invoice", 200, ref="ab7")]
    office.proxy.fault(hold := Hold(), committing("create"))
    first = asyncio.create_task(gates[0].create_draft(MOVE, bills[0]))
    await hold.arrived()
    known = len(stored_plans(office.home))
    second = asyncio.create_task(plan_or_error(gates[1].create_draft(MOVE, bills[1])))
    await until(lambda: second.done() or len(stored_plans(office.home)) > known)
    hold.release()
    assert ((await first).state, (await second).code) == ("done", "DUPLICATE")
    assert books.count("create") == 1


async def test_two_payments_racing_for_one_open_amount_pay_once(office, books):
    gate, invoice = office.gate, books.posted()
    plans = [await gate.execute(MOVE, PAY, [invoice], kwargs={"amount": amount}) for amount in (60, 70)]
    ends = await asyncio.gather(*(settled(gate.approve(plan.id, by="a person")) for plan in plans))
    assert sorted(plan.state for plan in ends) == ["done", "stale"]
    assert books.payments() in ([60], [70])


async def test_a_bill_that_odoo_may_yet_make_holds_its_reference(office, books, quick):
    gate, other = office.gate, books.values("in_invoice", 200, ref="L 1")
    office.proxy.fault(late := Late(), committing("create"))
    lost = await settled(gate.create_draft(MOVE, books.values("in_invoice", ref="L1")))
    assert f"plan {lost.id} may yet" in await refusal(gate.create_draft(MOVE, other), "DUPLICATE")
    insisting = await gate.create_draft(MOVE, other, again=True)
    assert f"plan {lost.id} may yet" in insisting.question
    late.release()
    assert (await gate.approve(insisting.id, by="a person")).state == "stale"
    assert ((await gate.plan(lost.id)).state, books.count("create")) == ("done", 1)


async def test_a_payment_that_odoo_may_yet_make_holds_the_open_amount(office, books, quick):
    gate, invoice = office.gate, books.posted()

    async def pay(amount):
        plan = await gate.execute(MOVE, PAY, [invoice], kwargs={"amount": amount})
        return await settled(gate.approve(plan.id, by="a person"))

    office.proxy.fault(late := Late(), committing(PAY))
    assert [(await pay(amount)).state for amount in (60, 70)] == ["unknown", "failed"]
    late.release()
    assert (await pay(40)).state == "done"
    assert books.payments() == [60, 40]


@on_19
async def test_a_lost_request_holds_a_reference_for_a_while_only(office, books, quick, monkeypatch):
    office.proxy.fault(Exchange.drop, committing("create"))
    await settled(office.gate.create_draft(MOVE, books.values("in_invoice", ref="W1")))
    monkeypatch.setattr(runner, "LATE_SECONDS", 0)
    assert (await office.gate.create_draft(MOVE, books.values("in_invoice", 200, ref="W1"))).state == "done"


@on_19
async def test_a_write_to_a_draft_needs_a_person_if_it_is_posted_meanwhile(office, books):
    gate, invoice = office.gate, books.draft()
    post = await gate.execute(MOVE, "action_post", [invoice])
    office.proxy.fault(hold := Hold(), committing("action_post"))
    posting = asyncio.create_task(gate.approve(post.id, by="a person"))
    await hold.arrived()
    writing = asyncio.create_task(gate.execute(MOVE, "write", [invoice], values={"ref": "late"}))
    await until(lambda: writing.done() or stored_plans(office.home)[0].id != post.id)
    hold.release()
    assert ((await posting).state, (await writing).state) == ("done", "pending")
    assert not books.read(invoice, "ref")


@on_19
async def test_writes_to_one_record_at_once_all_land(office, books):
    invoice, values = books.draft(), {"ref": "a", "invoice_origin": "b", "payment_reference": "c"}
    writes = (office.gate.execute(MOVE, "write", [invoice], values={name: values[name]}) for name in values)
    assert [plan.state for plan in await asyncio.gather(*writes)] == ["done"] * 3
    assert {name: books.read(invoice, name) for name in values} == values


@on_19
async def test_a_plan_left_unstarted_does_not_outlive_the_policy_that_cleared_it(office, books, policy_file):
    steps = [books.operation("create")]
    await ended(start(office.settings, ("batch", steps, {}), stage="stored"))
    strict = policy_file('extends = "bookkeeper"\n[models."account.move"]\ncreate = "approve"')
    plan = await (await office.open(policy=strict)).batch(steps)
    assert (plan.state, plan.why, books.count("create")) == ("pending", "the policy asks for that", 0)


@on_19
async def test_a_runner_that_slept_through_its_lease_can_send_nothing(office, books):
    invoice = books.posted()
    ids = [(await office.gate.execute(MOVE, PAY, [invoice], kwargs={"amount": n})).id for n in (60, 70)]
    with closing(Database(office.home)) as database:
        table = database.plans
        sleeper, other = (table.get(id_) for id_ in ids)
        sleeper.state = other.state = type(sleeper.state).RUNNING
        assert table.claim(sleeper, 0)
        assert not table.claim(other, 0)
        assert table.claim(other, time.time() + 1)
        assert not table.save(sleeper)
        other.state = sleeper.state = type(sleeper.state).FAILED
        sleeper.version += 1
        assert all([table.save(other), table.save(sleeper)])  # so that they hold no locks for other tests


@on_19
async def test_a_cancelled_call_still_finishes_its_batch(office, books):
    steps = [books.operation("create"), books.operation("message_post", "$1")]
    office.proxy.fault(hold := Hold(), committing("create"))
    call = asyncio.create_task(office.gate.batch(steps))
    await hold.arrived()
    call.cancel()
    await asyncio.wait([call])
    hold.release()
    await office.gate.finish()
    assert [books.count(step["method"]) for step in steps] == [1, 1]
    retry = await office.gate.batch(steps)
    assert (retry.state, retry.records[0]) == ("done", books.moves())


@on_19
@pytest.mark.parametrize("table", ["audit", "plans"])
async def test_a_store_that_fails_after_sending_gives_the_plan_and_loses_no_row(
    odoo, connect, proxy, home, quick, table
):
    books = Books(odoo)
    gate = await connect("bookkeeper", "bookkeeper", url=proxy.url, allow_write=True)

    def break_the_store(exchange):
        event = "INSERT" if table == "audit" else "UPDATE"
        in_store(
            home, f"CREATE TRIGGER broken BEFORE {event} ON {table} BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        exchange.forward()

    proxy.fault(break_the_store, committing("create"))
    text = await refusal(gate.create_draft(MOVE, books.values()), "OUTCOME_UNKNOWN")
    in_store(home, "DROP TRIGGER broken")
    retry = await gate.create_draft(MOVE, books.values())
    assert f"plan {retry.id} unknown" in text
    assert (retry.state, [books.moves()]) == ("done", retry.records)
    assert in_store(home, "SELECT plan, outcome FROM audit WHERE operation = 'create'") == [(retry.id, "OK")]


@on_19
async def test_each_step_is_audited_without_its_values(office, books):
    books.put_file(office.home)
    steps = [books.operation("create"), *(books.operation(m, "$1") for m in ("attach", "action_post"))]
    plan = await office.gate.batch(steps)
    (invoice,) = (await office.gate.approve(plan.id, by="a person")).records[0]
    rows = in_store(office.home, f"SELECT operation, ids FROM audit WHERE plan = '{plan.id}' ORDER BY id")
    assert [row[0] for row in rows] == ["plan", "create", "attach", "action_post", "approve"]
    assert all(str(invoice) in ids for _, ids in rows[1:4])
    everything = str(in_store(office.home, "SELECT * FROM audit"))
    assert not [value for value in (books.mark, "2026-06-15", "Work") if value in everything]
