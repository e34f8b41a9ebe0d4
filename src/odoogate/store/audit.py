"""The audit log: reading it, verifying its chain, and removing old rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection, case, func, select, text

from odoogate.errors import Code, GateError
from odoogate.query.table import Table
from odoogate.store import chain
from odoogate.store.connection import Connections
from odoogate.store.tables import audit, audit_head
from odoogate.tools.audit import Entry

# Removing old rows is itself a row, which holds the id and hash of the last one removed.
_RETENTION = "retention"
_PAGE = 1_000
_ROUND = 5_000
_SHOWN = (
    "id",
    "at",
    "user",
    "face",
    "tool",
    "model",
    "operation",
    "count",
    "duration_ms",
    "outcome",
    "plan",
    "ids",
)
_HEAD = select(audit_head)
_CHAIN = select(*(audit.c[name] for name in chain.HASHED), audit.c.hash).order_by(audit.c.id)


@dataclass(frozen=True)
class Verdict:
    rows: int
    head: str
    fault: str | None = None


@dataclass(frozen=True)
class Filter:
    equal: Mapping[str, str | None]
    since: datetime | None = None
    until: datetime | None = None
    refused: bool = False

    def conditions(self) -> list[Any]:
        return [
            *(audit.c[name] == value for name, value in self.equal.items() if value),
            *([audit.c.at >= chain.stamp(self.since)] if self.since else []),
            *([audit.c.at < chain.stamp(self.until)] if self.until else []),
            *([audit.c.outcome != "OK"] if self.refused else []),
        ]


class AuditChain:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def append(self, *entries: Entry) -> None:
        with self._connections.transaction(write=True) as connection:
            append_row(connection, *entries)

    def page(self, wanted: Filter, limit: int, before: int | None = None) -> list[dict[str, Any]]:
        """Newest first."""
        query = select(audit).where(*wanted.conditions(), *([audit.c.id < before] if before else []))
        with self._connections.transaction(write=False) as connection:
            return [
                row._asdict() for row in connection.execute(query.order_by(audit.c.id.desc()).limit(limit))
            ]

    def pages(self, wanted: Filter) -> Iterator[list[dict[str, Any]]]:
        """Every match. There is always at least one page."""
        yield (rows := self.page(wanted, _PAGE))
        while len(rows) == _PAGE:
            yield (rows := self.page(wanted, _PAGE, rows[-1]["id"]))

    def per_day(self, wanted: Filter) -> dict[str, tuple[int, int]]:
        """Calls, and the refusals among them, for each day in UTC."""
        day = func.substr(audit.c.at, 1, 10).label("day")
        refused = func.sum(case((audit.c.outcome != "OK", 1), else_=0))
        with self._connections.transaction(write=False) as connection:
            rows = connection.execute(
                select(day, func.count(), refused).where(*wanted.conditions()).group_by("day")
            )
            return {day: (calls, int(refusals)) for day, calls, refusals in rows}

    def prune(self, before: datetime) -> int:
        """Remove the rows that are older, a bounded number at a time so that writers are not held up."""
        removed, cut = 0, chain.stamp(before)
        while True:
            with self._connections.transaction(write=True) as connection:
                oldest = connection.execute(_CHAIN.limit(_ROUND)).all()
                old = list(takewhile(lambda row: row.at < cut, oldest))
                if not old:
                    return removed
                # Else a row could be made to vanish by dating it back.
                if fault := _walk(old, *_start(connection)).fault:
                    raise GateError(
                        Code.STORE_UNAVAILABLE, f"old audit rows are kept, as the chain is broken: {fault}."
                    )
                last, count = old[-1], len(old)
                connection.execute(audit.delete().where(audit.c.id <= last.id))
                append_row(
                    connection, Entry("", "", _RETENTION, "prune", "", last.hash, (last.id,), count, 0, "OK")
                )
            removed += count
            if count < _ROUND:
                return removed

    def verify(self) -> Verdict:
        with self._connections.transaction(write=False) as connection:
            first, previous = _start(connection)
            with connection.execute(_CHAIN, execution_options={"yield_per": _PAGE}) as rows:
                verdict = _walk(rows, first, previous)
            last = first + verdict.rows
            if verdict.fault or [tuple(head) for head in connection.execute(_HEAD)] == [(last, verdict.head)]:
                return verdict
        return Verdict(verdict.rows, verdict.head, f"the chain should not end at row {last}")


def _start(connection: Connection) -> tuple[int, str]:
    """The id and hash of the last row that retention removed."""
    pruned = select(audit.c.ids, audit.c.operation).filter_by(face=_RETENTION).order_by(audit.c.id.desc())
    start, previous = connection.execute(pruned.limit(1)).first() or ("0", "")
    return int(start) if str(start).isdecimal() else 0, previous


def _walk(rows: Iterable[Iterable[Any]], first: int, previous: str) -> Verdict:
    last = first
    for *content, stored in rows:
        if content[0] != last + 1:
            return Verdict(last - first, previous, f"row {last + 1} is missing")
        if stored != chain.digest(previous, content):
            return Verdict(last - first, previous, f"row {last + 1} was changed")
        last, previous = last + 1, stored
    return Verdict(last - first, previous)


def as_table(rows: list[dict[str, Any]]) -> Table:
    return Table(_SHOWN, [tuple(row[name] for name in _SHOWN) for row in rows])


def append_row(connection: Connection, *entries: Entry) -> None:
    chain.extend(lambda statement, values: connection.execute(text(statement), values), entries)
