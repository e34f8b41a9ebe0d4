"""A plan as it is stored, and what the core needs from the store and the workspace.

Plans outlive releases: a field may be added with a default, but none may be renamed or change its meaning.
"""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, Protocol

from pydantic import BaseModel, Field

from odoogate.errors import Code


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    REJECTED = "rejected"
    EXPIRED = "expired"
    STALE = "stale"


class Step(BaseModel):
    # What is to be done, with every name resolved. "$1" in ids, and {"$": 1} in values, is step 1's record.
    model: str
    method: str
    company: int = 0
    ids: list[int | str] = []
    values: dict[str, Any] = {}
    options: dict[str, Any] = {}
    expected_total: Decimal | None = None

    # What was found when it was planned.
    undoes: str | None = None  # the method whose grant covers this step
    facts: dict[str, Any] = {}
    seen: str = ""  # a digest of the records as they were previewed
    preview: list[str] = []
    locks: list[str] = []  # plans that share one do not run at the same time

    # How it went. "sent" is stored before the request leaves.
    status: Literal["waiting", "sent", "done", "failed"] = "waiting"
    sent_at: float = 0
    answered: bool = False
    watching: str = ""  # the model in which it makes a record,
    floor: int = 0  # and the highest id there before it was sent
    before: dict[int, dict[str, Any]] = {}
    after: dict[int, dict[str, Any]] = {}  # its effect stands while these values do,
    lines_after: dict[str, dict[int, dict[str, Any]]] = {}  # and these, of other models,
    made: list[tuple[str, int]] = []  # or while one of these records does
    left: dict[int, str] = {}  # digests of its records as it left them
    records: list[int] = []  # what "$n" stands for
    outcome: list[str] = []
    audited: bool = False

    def rivals(self, earlier: "Step") -> bool:
        """Whether the record that this step made could be taken for the one that `earlier` should have."""
        if self.status not in ("sent", "done") or self.sent_at <= earlier.sent_at:
            return False
        if self.method == "create":
            return self.watching == earlier.watching
        ids = [*self.ids, *earlier.ids]
        overlap = len(set(ids)) < len(ids) or any(isinstance(ref, str) for ref in ids)  # "$1" may be any
        return overlap and (self.model, self.method) == (earlier.model, earlier.method)


class Fault(BaseModel):
    code: Code
    message: str
    odoo_said: str = ""  # for people only: it may hold what the policy hides


class Plan(BaseModel):
    id: str
    server: str
    uid: int
    login: str
    policy: str
    asked: str  # a fingerprint of the request as it was typed,
    meant: str  # and as it was understood
    again: bool = False
    needs_person: list[str] = []  # why; with no reason it runs at once
    second_from: list[str] = []  # the Odoo groups that its approver, someone else, must be in
    workspace: str = ""  # the folder of its files, for a terminal whose own settings name another
    steps: list[Step]
    state: State = State.PENDING
    created_at: float
    expires_at: float
    ended_at: float | None = None
    decided_by: str | None = None
    fault: Fault | None = None

    # Kept by the store beside the plan.
    number: int = Field(default=0, exclude=True)
    version: int = Field(default=0, exclude=True)
    beat_at: float = Field(default=0, exclude=True)

    @property
    def locks(self) -> set[str]:
        return {lock for step in self.steps for lock in step.locks}

    @property
    def unsettled(self) -> Step | None:
        """The step that was sent, and has not been read back."""
        return next((step for step in self.steps if step.status == "sent"), None)

    def stakes(self, step: Step) -> set[str]:
        """The bill references and open amounts that a step uses up. Odoo itself guards neither."""
        if step.method != "action_register_payment":
            return {lock for lock in step.locks if lock.startswith("bill ")}
        paid = ([ref] if isinstance(ref, int) else self.steps[int(ref[1:]) - 1].records for ref in step.ids)
        return {f"open {id_}" for ids in paid for id_ in ids}


class PlanStore(Protocol):
    """Every method raises STORE_UNAVAILABLE, and each is atomic across processes."""

    async def get(self, plan_id: str) -> Plan | None: ...

    async def alike(self, fingerprints: list[str]) -> list[Plan]:
        """The latest plans for the same request, newest first."""

    async def since(self, plan: Plan) -> list[Plan]:
        """The other plans on this Odoo, whoever's they are, that were at work after this one was made."""

    async def add(self, plan: Plan, newest_alike: int) -> bool:
        """False if a plan for the same request has been added since number `newest_alike`."""

    async def save(self, plan: Plan) -> bool:
        """False if the plan has changed since it was read."""

    async def claim(self, plan: Plan, alive_since: float) -> bool:
        """Like `save`, but also false while a live running plan holds one of its locks.

        One that holds a lock and has been silent since before `alive_since` can save nothing afterwards.
        """

    async def beat(self, plan_id: str) -> None:
        """Say that the plan's runner is alive."""

    async def expect(self, server: str, model: str, record: int, total: Decimal) -> None: ...

    async def expected(self, server: str, model: str, record: int) -> Decimal | None: ...


class Files(Protocol):
    async def read(self, name: str) -> bytes: ...


@dataclass(frozen=True)
class Desk:
    """What changes need besides Odoo."""

    store: PlanStore
    files: Files
    server: str  # which Odoo and database
    lifetime: float  # seconds that a plan waits for a person
