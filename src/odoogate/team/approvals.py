"""Which plans a person may see and decide on, and running them as the one who asked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from hashlib import sha256

from odoogate.changes.plan import Plan, State
from odoogate.changes.second import Second, as_second
from odoogate.changes.view import PlanError, PlanView
from odoogate.errors import Code, GateError
from odoogate.store.people import Person
from odoogate.team.member import Member
from odoogate.team.team import Team
from odoogate.tools.audit import Entry

_SHOWN = 100


@dataclass(frozen=True)
class Case:
    plan: Plan
    second: Second | None  # set if it is someone else's

    @property
    def can_approve(self) -> bool:
        return self.plan.state is State.PENDING and (self.second is not None or not self.plan.second_from)


@dataclass(frozen=True)
class Approvals:
    team: Team
    person: Person
    member: Member

    async def inbox(self) -> list[Case]:
        server, uid = await self._server(), self.person.uid
        own = await self.team.store.read(
            lambda database: database.plans.latest(_SHOWN, server=server, uid=uid)
        )
        waiting = await self.team.store.read(
            lambda database: database.plans.latest(5 * _SHOWN, State.PENDING, server=server)
        )
        plans = sorted({plan.id: plan for plan in (*own, *waiting)}.values(), key=lambda plan: -plan.number)
        return [case for plan in plans if (case := await self._case(plan))]

    async def open(self, plan_id: str) -> tuple[Case, PlanView]:
        """Brought up to date: it may have expired, or its lost reply may be found now."""
        async with self._as_asker(await self._find(plan_id)) as asker:
            view = await asker.console.look(plan_id)
        return await self._find(plan_id), view

    async def decide(self, plan_id: str, *, approve: bool) -> None:
        case = await self._find(plan_id)
        outcome = "OK"
        try:
            async with self._as_asker(case) as asker:
                if approve and case.second:
                    await asker.account.is_internal()  # a dead key is found while the plan can still wait
                if approve:
                    await asker.console.approve(plan_id, by=self.person.login, second=case.second)
                else:
                    await asker.console.reject(plan_id, by=self.person.login)
        except GateError as error:
            outcome = str(error.code)
            if not isinstance(error, PlanError):  # which the plan's page tells
                raise
        finally:
            if case.second:  # the gate's own rows are the asker's
                await self._record("approve" if approve else "reject", plan_id, outcome)

    async def file(self, plan_id: str, number: int) -> tuple[str, bytes]:
        """The very content that a step would attach."""
        case = await self._find(plan_id)
        steps = case.plan.steps[number - 1 : number]
        if steps and steps[0].method == "attach":
            async with self._as_asker(case) as asker:
                content = await asker.files.read(name := steps[0].options["filename"])
            if sha256(content).hexdigest() == steps[0].options["sha256"]:
                return name, content
        raise GateError(Code.NOT_FOUND, "that file is no longer in the workspace.")

    async def _record(self, word: str, plan_id: str, outcome: str) -> None:
        who = (self.person.login, self.team.settings.db or "", "console")
        await self.team.store.append(Entry(*who, word, "", word, (), 0, 0, outcome, plan_id))

    async def _server(self) -> str:
        return await self.member.session.whole_name(self.team.settings.server)

    async def _find(self, plan_id: str) -> Case:
        plan = await self.team.store.get(plan_id)
        case = await self._case(plan) if plan and plan.server == await self._server() else None
        if case is None:
            raise GateError(Code.NOT_FOUND, "there is no such plan for you.")
        return case

    async def _case(self, plan: Plan) -> Case | None:
        if plan.uid == self.person.uid:
            return Case(plan, None)
        second = await as_second(self.member.session, plan)
        return Case(plan, second) if second else None

    @asynccontextmanager
    async def _as_asker(self, case: Case) -> AsyncIterator[Member]:
        """A plan runs with its asker's own key, whoever approves it."""
        asker: Person | None = self.person
        if self.team.settings.mcp_api_key:
            async with self.team.member(None) as configured:
                if (await configured.session.backend.server()).uid == case.plan.uid:
                    yield configured
                    return
        if case.second:
            asker = next(iter(await self.team.persons(uid=case.plan.uid)), None)
        if asker is None:
            raise GateError(
                Code.NOT_FOUND, f"{case.plan.login}, who asked for this, is no longer in the team."
            )
        try:
            async with self.team.member(asker) as member:
                yield member
        except GateError as error:
            if case.second and error.code is Code.AUTHENTICATION_FAILED and not isinstance(error, PlanError):
                raise GateError(
                    Code.PERMISSION_DENIED,
                    f"Odoo no longer accepts the key of {case.plan.login}, who asked for this. "
                    "They have to sign in with a new one first.",
                ) from None
            raise
