"""Runs a stored plan, once.

That a step is being sent is stored first. So after any crash or lost reply there is a step to look for,
and nothing is ever sent a second time.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from odoogate.changes.change import Change, Desk, Job
from odoogate.changes.plan import Fault, Plan, State, Step
from odoogate.changes.planner import live_step, rehearse
from odoogate.changes.wording import redacted
from odoogate.errors import Code, GateError
from odoogate.odoo.backend import RefusedError
from odoogate.query.scope import Scope

BEAT_SECONDS = 2.0
LEASE_SECONDS = 12.0  # a runner that has been silent for this long is taken to be dead
LOOKS = (0.0, 0.5, 1.5)  # pauses before looking for the effect of a step whose reply was lost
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
        plan = self.plan
        sent = next((step for step in plan.steps if step.status == "sent"), None)
        with suppress(_OvertakenError):
            if sent and not await self._looked_up(sent):
                if plan.state is not State.UNKNOWN:
                    await self._end(State.UNKNOWN)
                return
            finished = all(step.status == "done" for step in plan.steps)
            plan.fault = (
                None if finished else Fault(code=Code.ODOO_UNAVAILABLE, message="its run was interrupted.")
            )
            await self._end(State.DONE if finished else State.FAILED)
            if sent:
                await self.observer(plan, sent)

    async def _steps(self) -> State:
        plan = self.plan
        try:
            if plan.needs_person:
                await rehearse(Job(self.scope, self.desk, plan.again), plan.steps)
        except GateError as error:
            self._fail(error)
            return State.STALE if error.code in _CHANGED else State.FAILED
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
            await self.observer(plan, step)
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
                found = await change.confirm()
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
        others = (each for plan in await self.desk.store.since(self.plan) for each in plan.steps)
        later = [each.floor for each in others if each.rivals(step)]
        job.ceiling = min(later, default=None)
        trial = step.model_copy(deep=True)
        try:
            found = await (await live_step(job, trial)).confirm()
        except GateError:
            return False
        if found:
            trial.status = "done"
            vars(step).update(vars(trial))
        return found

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
