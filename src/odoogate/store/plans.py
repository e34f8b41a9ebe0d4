"""Plans, and the totals that drafts are expected to have. Every change of state is compare-and-set."""

import time
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, Row, Select, func, or_, select

from odoogate.changes.plan import Plan, State
from odoogate.store.connection import Connections
from odoogate.store.tables import expected_totals, plans

_LOOK_BACK = 50


class PlanTable:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def get(self, plan_id: str) -> Plan | None:
        if "\0" in plan_id:  # PostgreSQL would refuse the question
            return None
        return next(iter(self._read(select(plans).where(plans.c.id == plan_id))), None)

    def latest(
        self, limit: int, state: State | None = None, *, server: str | None = None, uid: int | None = None
    ) -> list[Plan]:
        given = {"state": state, "server": server, "uid": uid}
        query = select(plans).filter_by(**{name: value for name, value in given.items() if value is not None})
        return self._read(query.order_by(plans.c.number.desc()).limit(limit))

    def alike(self, fingerprints: list[str]) -> list[Plan]:
        return self._read(
            select(plans).where(_any_of(fingerprints)).order_by(plans.c.number.desc()).limit(_LOOK_BACK)
        )

    def since(self, plan: Plan) -> list[Plan]:
        others = (plans.c.server == plan.server, plans.c.id != plan.id)
        return self._read(select(plans).where(*others, plans.c.beat_at >= plan.created_at))

    def add(self, plan: Plan, newest_alike: int) -> bool:
        with self._connections.transaction(write=True) as connection:
            newest = connection.scalar(
                select(func.max(plans.c.number)).where(_any_of([plan.asked, plan.meant]))
            )
            if (newest or 0) != newest_alike:
                return False
            fixed = plan.model_dump(include={"id", "server", "uid", "asked", "meant"})
            connection.execute(plans.insert(), {**fixed, **_changing(plan), "version": plan.version})
        return True

    def save(self, plan: Plan) -> bool:
        with self._connections.transaction(write=True) as connection:
            saved = _replace(connection, plan)
        plan.version += saved
        return saved

    def claim(self, plan: Plan, alive_since: float) -> bool:
        at_work = select(plans).where(plans.c.state == State.RUNNING, plans.c.server == plan.server)
        with self._connections.transaction(write=True) as connection:
            holders = [row for row in connection.execute(at_work).all() if _plan(row).locks & plan.locks]
            saved = all(row.beat_at < alive_since for row in holders) and _replace(connection, plan)
            if saved and holders:
                # A silent runner may only be asleep. It must not wake and send what it checked before.
                overtaken = plans.update().where(plans.c.id.in_([row.id for row in holders]))
                connection.execute(overtaken.values(version=plans.c.version + 1))
        plan.version += saved
        return saved

    def beat(self, plan_id: str) -> None:
        with self._connections.transaction(write=True) as connection:
            connection.execute(plans.update().where(plans.c.id == plan_id), {"beat_at": time.time()})

    def expect(self, server: str, model: str, record: int, total: Decimal) -> None:
        key = {"server": server, "model": model, "record": record}
        with self._connections.transaction(write=True) as connection:
            connection.execute(expected_totals.delete().filter_by(**key))
            connection.execute(expected_totals.insert(), {**key, "total": str(total)})

    def expected(self, server: str, model: str, record: int) -> Decimal | None:
        with self._connections.transaction(write=False) as connection:
            total = connection.scalar(
                select(expected_totals.c.total).filter_by(server=server, model=model, record=record)
            )
        return None if total is None else Decimal(total)

    def _read(self, query: Select[Any]) -> list[Plan]:
        with self._connections.transaction(write=False) as connection:
            return [_plan(row) for row in connection.execute(query)]


def _any_of(fingerprints: list[str]) -> Any:
    return or_(plans.c.asked.in_(fingerprints), plans.c.meant.in_(fingerprints))


def _changing(plan: Plan) -> dict[str, Any]:
    return {"state": plan.state.value, "beat_at": time.time(), "body": plan.model_dump_json()}


def _replace(connection: Connection, plan: Plan) -> bool:
    unchanged = plans.update().where(plans.c.id == plan.id, plans.c.version == plan.version)
    return connection.execute(unchanged.values(**_changing(plan), version=plan.version + 1)).rowcount == 1


def _plan(row: Row[Any]) -> Plan:
    plan = Plan.model_validate_json(row.body)
    plan.number, plan.version, plan.beat_at = row.number, row.version, row.beat_at
    return plan
