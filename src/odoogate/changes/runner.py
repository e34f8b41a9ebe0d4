"""Runs a stored plan, once.

That a step is being sent is stored first. So after any crash or lost reply there is a step to look for,
and nothing is ever sent a second time.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from odoogate.changes.change import Change, Job
from odoogate.changes.effects import changed_lines
from odoogate.changes.plan import Desk, Fault, Plan, State, Step
from odoogate.changes.planner import live_step, rehearse
from odoogate.changes.wording import redacted
from odoogate.errors import Code, GateError
from odoogate.odoo.backend import RefusedError
from odoogate.query.scope import Scope

BEAT_SECONDS = 2.0
LEASE_SECONDS = 12.0  # a runner that has been silent for this long is taken to be dead
LOOKS = (0.0, 0.5, 1.5)  # pauses before looking for the effect of a step whose reply was lost
LATE_SECONDS = 900.0  # Odoo may go on with a request for this long after its caller has gone
_CHANGED = (Code.INVALID_INPUT, Code.NOT_FOUND, Code.DUPLICATE, Code.NOT_EXPOSED, Code.TOO_LARGE)

Observer = Callable[[Plan, Step], Awaitable[None]]


class _OvertakenError(Exception):
    """Another process has taken this runner for dead, and settled the plan."""


@dataclass
class Runner:
    scope: Scope
    desk: Desk
    plan: Plan
    observer: Observer

    async def run(self) -> None:
        """For a plan that this process has claimed."""
        heart = asyncio.create_task(self._beat())
        try:
            with suppress(_OvertakenError):
                await self._end(await self._steps())
        finally:
            heart.cancel()

    async def recover(self) -> None:
        """Settle a plan whose runner died, or whose outcome was unknown. It only reads Odoo."""
        plan, sent = self.plan, self.plan.unsettled
        with suppress(_OvertakenError):
            if sent and not await self._looked_up(sent):
                if plan.state is not State.UNKNOWN:
                    await self._end(State.UNKNOWN)
                return
            plan.state = State.RUNNING  # of those who look at the same time, only one goes on
            await self._save()
            for step in plan.steps:
                if step.sent_at and not step.audited:
                    await self._audit(step)
            finished = all(step.status == "done" for step in plan.steps)
            if not finished and not plan.fault:
                message = "its run was interrupted. The steps that are not run can be asked for again."
                plan.fault = Fault(code=Code.ODOO_UNAVAILABLE, message=message)
            await self._end(State.DONE if finished else State.FAILED)

    async def doubts(self) -> list[str]:
        """Other plans that Odoo may yet carry out on a bill reference or an open amount of this one."""
        plan, lately = self.plan, time.time() - LATE_SECONDS
        stakes = {stake for step in plan.steps for stake in plan.stakes(step)}
        others = await self.desk.store.since(plan.model_copy(update={"created_at": lately})) if stakes else []
        found = []
        for other in others:
            sent = other.unsettled
            if sent and sent.sent_at > lately and other.stakes(sent) & stakes:
                theirs = Runner(self.scope, self.desk, other, self.observer)
                if other.uid != plan.uid or not await theirs._looked_up(sent):
                    found.append(f"plan {other.id} may yet make the same bill or pay the same invoice")
        return found

    async def _steps(self) -> State:
        plan = self.plan
        try:
            # First, so that what it finds committed is there for the rules to see.
            if not plan.again and (doubts := await self.doubts()):
                raise RefusedError(
                    Code.DUPLICATE,
                    f"{doubts[0]}: its outcome is unknown. Wait, or pass again and a person will decide.",
                )
            # One that needs no person too: it may need one by now, as for a draft that was posted.
            await rehearse(Job(self.scope.at_a_glance(), self.desk, plan.again), plan.steps)
        except GateError as error:
            self._fail(error)
            return (
                State.STALE
                if error.code in _CHANGED and not isinstance(error, RefusedError)
                else State.FAILED
            )
        for step in plan.steps:
            try:
                change = await live_step(self._job(), step)
                await change.guard()
                await change.mark()
            except GateError as error:
                step.status = "failed"
                self._fail(error)
                return State.FAILED
            await self._send(change)
            await self._save()
            await self._audit(step)
            if step.status != "done":
                return State.FAILED if step.status == "failed" else State.UNKNOWN
        return State.DONE

    async def _send(self, change: Change) -> None:
        step = change.step
        step.status, step.sent_at = "sent", time.time()
        await self._save()
        self.scope.call.sent = True
        try:
            try:
                await change.send()
                step.answered = True
            except RefusedError:
                raise
            except GateError:
                pass  # Odoo may have committed all the same
            await self._read_back(change)
        except RefusedError as error:
            step.status = "failed"
            self._fail(error)

    async def _read_back(self, change: Change) -> None:
        step = change.step
        for pause in LOOKS:
            await asyncio.sleep(pause)
            try:
                await change.finish()
                found = await _confirm(change)
            except GateError as error:
                if error.code is Code.STORE_UNAVAILABLE:
                    raise
                continue
            if found:
                step.status = "done"
                return
            if step.answered:
                raise RefusedError(Code.ODOO_VALIDATION_ERROR, change.why_not_done())
        step.outcome = []

    async def _looked_up(self, step: Step) -> bool:
        job = self._job()
        others = [plan for plan in await self.desk.store.since(self.plan) if plan.uid == self.plan.uid]
        later = [each.floor for plan in others for each in plan.steps if each.rivals(step)]
        job.ceiling = min(later, default=None)
        trial = step.model_copy(deep=True)
        try:
            found = await _confirm(await live_step(job, trial))
        except GateError:
            return False
        if found:
            trial.status, trial.audited = "done", False
            vars(step).update(vars(trial))
        return found

    async def _audit(self, step: Step) -> None:
        await self.observer(self.plan, step)
        step.audited = True

    def _job(self) -> Job:
        return Job(self.scope, self.desk, self.plan.again, self.plan.steps)

    def _fail(self, error: GateError) -> None:
        said = error.said if isinstance(error, RefusedError) else ""
        known = " ".join(line for step in self.plan.steps for line in step.preview)
        words = redacted(said, known)
        self.plan.fault = Fault(
            code=error.code, message=f"Odoo refused: {words}" if words else error.message, odoo_said=said
        )

    async def _end(self, state: State) -> None:
        self.plan.state, self.plan.ended_at = state, time.time()
        await self._save()

    async def _save(self) -> None:
        if not await self.desk.store.save(self.plan):
            raise _OvertakenError

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            with suppress(GateError):
                await self.desk.store.beat(self.plan.id)


async def _confirm(change: Change) -> bool:
    if found := await change.confirm():
        change.step.lines_after |= await changed_lines(change)
    return found
