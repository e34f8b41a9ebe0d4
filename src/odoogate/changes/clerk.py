"""A plan's life: the same request finds the same plan, and only consent or the policy starts it."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from hashlib import sha256

from odoogate.changes import runner
from odoogate.changes.change import Job
from odoogate.changes.effects import stands
from odoogate.changes.kinds.attach import file_name
from odoogate.changes.plan import Desk, Fault, Plan, State, Step
from odoogate.changes.planner import plan_step, require_method, resolve
from odoogate.changes.request import Operation, fingerprint
from odoogate.changes.runner import Observer, Runner
from odoogate.changes.second import Second, groups_demanded, require_second
from odoogate.changes.undo import plan_reverse
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.query.scope import Scope

RECENT_SECONDS = 12 * 3600  # for this long, a request that was done is not done again unasked
WAIT_SECONDS = 25.0  # for a plan that another call is running, or whose records another plan holds
_MOST_ATTEMPTS = 10
_Planning = Callable[[Job], Awaitable[list[str]]]


@dataclass(frozen=True)
class Clerk:
    scope: Scope
    desk: Desk
    observer: Observer
    running: set[asyncio.Task[None]]  # runs that outlive a cancelled call; the owner waits for them
    workspace: str = ""
    approvals: str = ""  # the console's page for plans, if there is one

    async def submit(self, operations: list[Operation], *, again: bool) -> Plan:
        for operation in operations:
            await require_method(self.scope, operation)
        self.scope.call.raise_faults()
        files = [await self._digest(operation) for operation in operations if operation.method == "attach"]

        async def planning(job: Job) -> list[str]:
            reasons = []
            for number, operation in enumerate(operations, 1):
                try:
                    reasons += await plan_step(await resolve(job, operation))
                except GateError as error:
                    where = (
                        f"step {number}: {error.message} Nothing was done."
                        if len(operations) > 1
                        else error.message
                    )
                    raise GateError(error.code, where) from None
            return reasons

        return await self._submit([[asdict(operation) for operation in operations], files], planning, again)

    async def undo(self, plan_id: str) -> Plan:
        original = await self.look(plan_id)
        return await self._submit(["undo", original.id], lambda job: plan_reverse(job, original), again=False)

    async def look(self, plan_id: str) -> Plan:
        plan = await self.desk.store.get(plan_id)
        if plan is None or (plan.server, plan.uid) != (self.desk.server, self.scope.identity.server.uid):
            raise GateError(Code.NOT_FOUND, f"this user has no plan {quoted(plan_id)} on this Odoo.")
        self.scope.call.plan = plan.id
        return await self._brought_up_to_date(plan)

    async def decide(self, plan_id: str, *, approve: bool, by: str, second: Second | None = None) -> Plan:
        """A person's word. No tool leads here."""
        plan = await self.look(plan_id)
        if plan.state is not State.PENDING:
            return await self._outcome(plan)
        if approve:
            require_second(self.scope.exposure.policy, plan, second)
            return await self._start(plan, by)
        plan.state, plan.decided_by, plan.ended_at = State.REJECTED, by, time.time()
        await self.desk.store.save(plan)
        return await self.look(plan_id)

    async def _submit(self, content: object, planning: _Planning, again: bool) -> Plan:
        who = (self.desk.server, self.scope.identity.server.uid)
        asked = fingerprint(who, sorted(company.id for company in self.scope.companies), content)
        for _ in range(_MOST_ATTEMPTS):
            plan = await self._attempt(asked, planning, again)
            # Nobody has seen the preview of a plan that runs at once, so a new one can take its place.
            if plan.state is not State.STALE or plan.needs_person:
                break
        return plan

    async def _attempt(self, asked: str, planning: _Planning, again: bool) -> Plan:
        # Before any check: the first try's own effect would fail them.
        if earlier := await self._answered(asked, again):
            return await self._resume(earlier)
        try:
            plan = await self._draw_up(asked, planning, again)
        except GateError:
            if earlier := await self._answered(asked, again):  # a twin call got there first
                return await self._resume(earlier)
            raise
        return await self._file(plan)

    async def _answered(self, asked: str, again: bool) -> Plan | None:
        earlier = await self._binding(await self.desk.store.alike([asked]), again)
        return None if earlier and _unstarted(earlier) else earlier

    async def _file(self, plan: Plan) -> Plan:
        store = self.desk.store
        while True:
            alike = await store.alike([plan.asked, plan.meant])
            earlier = await self._binding(alike, plan.again)
            if earlier and _unstarted(earlier) and (plan.needs_person or plan.meant != earlier.meant):
                # It was cleared to run under a policy, or on records, that have changed since.
                earlier.state, earlier.ended_at = State.STALE, time.time()
                earlier.fault = Fault(code=Code.INVALID_INPUT, message="a later plan took its place.")
                await store.save(earlier)
            elif earlier:
                return await self._resume(earlier)
            else:
                if plan.again:
                    await self._warn_of_repeats(plan, alike)
                if await store.add(plan, alike[0].number if alike else 0):
                    return await self._resume(plan)

    async def _warn_of_repeats(self, plan: Plan, alike: list[Plan]) -> None:
        sent = next((each for each in alike if each.unsettled or _has_effect(each)), None)
        repeated = [f"plan {sent.id}, for the same request, is {sent.state}"] if sent else []
        doubts = await Runner(self.scope, self.desk, plan, self.observer).doubts()
        plan.needs_person = list(dict.fromkeys([*plan.needs_person, *repeated, *doubts]))

    async def _draw_up(self, asked: str, planning: _Planning, again: bool) -> Plan:
        identity, now = self.scope.identity, time.time()
        job = Job(self.scope.at_a_glance(), self.desk, again, planning=True)
        reasons = [*await planning(job), *["it repeats a request on purpose"] * again]
        return Plan(
            id="".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(8)),
            server=self.desk.server,
            uid=identity.server.uid,
            login=identity.login,
            policy=self.scope.exposure.policy.source,
            asked=asked,
            meant=fingerprint(self.desk.server, identity.server.uid, [_meaning(step) for step in job.steps]),
            again=again,
            needs_person=list(dict.fromkeys(reasons)),
            second_from=groups_demanded(self.scope.exposure.policy, job.steps) if reasons else [],
            workspace=self.workspace,
            steps=job.steps,
            created_at=now,
            expires_at=now + self.desk.lifetime,
        )

    async def _binding(self, alike: list[Plan], again: bool) -> Plan | None:
        """The earlier plan that answers this request, if there is one."""
        superseded = False  # a person had it run again, knowing that an earlier outcome was unknown
        for stored in alike:
            plan = await self._brought_up_to_date(stored)
            if plan.state in (State.PENDING, State.RUNNING):
                return plan
            if plan.state is State.UNKNOWN:
                if not again and not superseded:
                    return plan
            elif _has_effect(plan):
                recent = time.time() - (plan.ended_at or 0) < RECENT_SECONDS
                if not again and recent and await stands(self.scope, plan):
                    return plan
                superseded = True
        return None

    async def _resume(self, plan: Plan) -> Plan:
        self.scope.call.plan = plan.id
        if plan.state is State.PENDING:
            return plan if plan.needs_person else await self._start(plan, None)
        self.scope.note(
            "this request was made before and is not run again; to repeat it on purpose, pass again"
        )
        return await self._outcome(plan)

    async def _start(self, plan: Plan, by: str | None) -> Plan:
        deadline = time.monotonic() + WAIT_SECONDS
        while plan.state is State.PENDING:
            plan.state, plan.decided_by = State.RUNNING, by
            # From the claim on, a cancelled call must not leave the plan half run.
            task = asyncio.create_task(self._claim_and_run(plan))
            self.running.add(task)
            task.add_done_callback(self.running.discard)
            await asyncio.shield(task)
            plan = await self.look(plan.id)
            if plan.state is State.PENDING:
                if time.monotonic() > deadline:
                    raise invalid(
                        f"plan {plan.id} was not started: another is changing the same records. Try again."
                    )
                await asyncio.sleep(0.1)
        return await self._outcome(plan)

    async def _claim_and_run(self, plan: Plan) -> None:
        if await self.desk.store.claim(plan, time.time() - runner.LEASE_SECONDS):
            await Runner(self.scope, self.desk, plan, self.observer).run()

    async def _outcome(self, plan: Plan) -> Plan:
        deadline = time.monotonic() + WAIT_SECONDS
        while plan.state is State.RUNNING and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            plan = await self.look(plan.id)
        return plan

    async def _brought_up_to_date(self, plan: Plan) -> Plan:
        now = time.time()
        if plan.state is State.PENDING and now >= plan.expires_at:
            plan.state, plan.ended_at = State.EXPIRED, now
            await self.desk.store.save(plan)
        elif (plan.state is State.RUNNING and now - plan.beat_at > runner.LEASE_SECONDS) or (
            plan.state is State.UNKNOWN and not self.scope.call.sent
        ):
            await Runner(self.scope, self.desk, plan, self.observer).recover()
        else:
            return plan
        return await self.desk.store.get(plan.id) or plan

    async def _digest(self, operation: Operation) -> str:
        return sha256(await self.desk.files.read(file_name(operation))).hexdigest()


def _unstarted(plan: Plan) -> bool:
    """It needs nobody, but the call that made it has not started it, and may be gone."""
    return plan.state is State.PENDING and not plan.needs_person


def _has_effect(plan: Plan) -> bool:
    return any(step.status == "done" for step in plan.steps)


def _meaning(step: Step) -> dict[str, object]:
    parts = step.model_dump(include={"model", "method", "company", "values", "options", "expected_total"})
    return {**parts, "ids": sorted(step.ids, key=str)}
