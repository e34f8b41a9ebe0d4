"""Seeded trials: one request, one mishap, the retries that an agent would make, and then a count in Odoo.

`make trials` runs the long series.
"""

import asyncio
import random
import signal
import threading
from itertools import product

import pytest
from once_books import Books, committing, plan_or_error, settled, stored_plans
from once_process import PROCESSES, STAGES, ended, start
from support.proxy import Exchange

from odoogate import GateError

WORK = {
    "create": ["create"],
    "write": ["write"],
    "post": ["action_post"],
    "note": ["message_post"],
    "payment": ["action_register_payment"],
    "attachment": ["attach"],
    "batch": ["create", "attach", "action_post", "action_register_payment"],
}
NEEDS_A_PERSON = {"action_post", "action_register_payment"}
KILLS = [*STAGES, "sent", "committed"]
MISHAPS = ["request lost", "reply lost", "late commit", "race", *KILLS]
SHORT = [
    ("batch", "reply lost"), ("create", "late commit"), ("payment", "race"), ("write", "committed"),
    ("batch", "between steps"), ("attachment", "stored"), ("note", "sent"),
]  # fmt: skip


def series(count):
    """Every pairing once, and then more of them by chance."""
    pairs = list(product(WORK, MISHAPS))
    return pairs + random.Random(0).sample(list(product(WORK, MISHAPS[:4])), count - len(pairs))


class Trial:
    def __init__(self, odoo, office, work, seed):
        self.office, self.gate, self.proxy = office, office.gate, office.proxy
        self.books, self.methods = Books(odoo), WORK[work]
        self.chance = random.Random(f"{odoo.version} {seed}")
        self.step = self.chance.randrange(len(self.methods))
        self.older = {plan.id for plan in stored_plans(office.home)}
        self.struck, self.release, self.landed = threading.Event(), threading.Event(), None
        record = {"create": "$1", "action_register_payment": self.books.posted}.get(
            self.methods[0], self.books.draft
        )
        record = record() if callable(record) else record
        self.operations = [
            self.books.operation(method, None if method == "create" else record) for method in self.methods
        ]
        self.books.put_file(office.home)

    async def run(self, mishap):
        await (
            self.kill(mishap) if mishap in KILLS else self.race() if mishap == "race" else self.lose(mishap)
        )
        for _ in range(self.chance.randint(1, 2)):
            await self.retry()
        self.release.set()
        if self.landed:
            assert await asyncio.to_thread(self.landed.wait, 60)
        await self.retry()
        await self.judge(mishap)

    async def decisive_call(self, gate):
        """The call that makes the change: the request itself, or a person's approval of it."""
        if not NEEDS_A_PERSON & set(self.methods):
            return "batch", self.operations, {}
        plan = await gate.batch(self.operations)
        assert (plan.state, self.counts()) == ("pending", [0] * len(self.methods))
        return "approve", plan.id, {"by": "a person"}

    async def lose(self, mishap):
        gate = await self.office.open(timeout=2) if mishap == "late commit" else self.gate
        act = {"request lost": Exchange.drop, "reply lost": Exchange.drop_reply}.get(mishap, self.commit_late)
        self.strike(act)
        for _ in range(8):  # on a busy machine the short time-out can hit a read first
            method, argument, options = await self.decisive_call(self.gate)
            answer = await plan_or_error(getattr(gate, method)(argument, **options))
            self.believe(answer)
            if self.struck.is_set() or any(self.counts()):
                return
        pytest.fail(f"the change was never sent: {answer}")

    async def kill(self, stage):
        planning = stage in ("planning", "stored")
        call = ("batch", self.operations, {}) if planning else await self.decisive_call(self.gate)

        def at_the_proxy(exchange):
            if stage == "committed":
                exchange.ask_odoo()
            process.kill()
            (self.commit_late if stage == "sent" else Exchange.drop)(exchange)

        if stage not in STAGES:
            self.strike(at_the_proxy)
        process = start(self.office.settings, call, stage=stage, step=self.step)
        assert await ended(process) == -signal.SIGKILL

    async def race(self):
        call = await self.decisive_call(self.gate)
        dissent = [("reject", *call[1:])] * (call[0] == "approve" and self.chance.random() < 0.4)
        calls = [call, call, *(dissent or [call])]
        barrier = PROCESSES.Barrier(len(calls))
        racers = [start(self.office.settings, each, barrier=barrier) for each in calls]
        assert [await ended(racer) for racer in racers] == [0] * len(racers)

    def strike(self, act):
        def once(exchange):
            self.struck.set()
            act(exchange)

        self.proxy.fault(once, committing(self.methods[self.step]))

    def commit_late(self, exchange):
        self.landed = threading.Event()
        self.release.wait(100)
        exchange.ask_odoo()
        self.landed.set()
        exchange.drop()

    async def retry(self):
        answer = await plan_or_error(self.gate.batch(self.operations))
        assert not isinstance(answer, GateError), answer
        if answer.state == "pending":
            assert not any(self.counts())
            answer = await settled(self.gate.approve(answer.id, by="a person"))
        self.believe(answer)

    def believe(self, answer):
        """What an answer calls committed is in Odoo at that moment."""
        if not isinstance(answer, GateError):
            for records, count in zip(answer.records, self.counts(), strict=True):
                assert count == 1 or not records, answer

    async def judge(self, mishap):
        ids = [plan.id for plan in stored_plans(self.office.home) if plan.id not in self.older]
        views, counts = [await self.gate.plan(id_) for id_ in ids], self.counts()
        story = "\n".join(map(str, views))
        assert max(counts) <= 1, story
        for position, method in enumerate(self.methods):
            assert sum(map(committing(method), self.proxy.requests)) <= 1, story
            assert sum(bool(view.records[position]) for view in views) == counts[position], story
        for plan in stored_plans(self.office.home):
            if plan.id in ids and any(step.sent_at for step in plan.steps):
                assert plan.decided_by == ("a person" if NEEDS_A_PERSON & set(self.methods) else None), story
        if mishap in ("request lost", "about to send"):
            assert views[0].state == "unknown", story
        elif len(self.methods) == 1:
            assert counts == [1], story

    def counts(self):
        return [self.books.count(method) for method in self.methods]


def cases(pairs):
    return pytest.mark.parametrize(("seed", "work", "mishap"), [(n, *pair) for n, pair in enumerate(pairs)])


@pytest.mark.on("19-json2")
@cases(SHORT)
async def test_a_change_happens_at_most_once_and_is_told_truly(odoo, office, quick, seed, work, mishap):
    await Trial(odoo, office, work, seed).run(mishap)


@pytest.mark.slow
@pytest.mark.on("19-json2", "14")
@cases(series(100))
async def test_the_same_holds_for_every_mishap_on_every_kind_of_change(
    odoo, office, quick, seed, work, mishap
):
    await Trial(odoo, office, work, seed).run(mishap)
