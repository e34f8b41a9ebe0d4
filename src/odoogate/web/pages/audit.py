"""The audit log: a person's own rows, or everyone's for a manager."""

import io
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from urllib.parse import urlencode

from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from odoogate.errors import invalid, quoted
from odoogate.query.formats import Format, Writer
from odoogate.store.audit import Filter, as_table
from odoogate.web.pages.page import Visit, page

_ROWS = 50
_DAYS = 14
_EXACT = ("user", "tool", "model", "plan")


def _asked(visit: Visit) -> dict[str, str]:
    return {
        name: visit.request.query_params.get(name, "").strip()
        for name in (*_EXACT, "since", "until", "refused")
    }


def _filter(visit: Visit) -> Filter:
    asked = _asked(visit)
    own = {} if visit.is_manager else {"user": visit.person.login, "database": visit.team.settings.db}
    equal = {**{name: asked[name] for name in _EXACT}, **own}
    return Filter(
        equal,
        _start_of(visit, asked["since"], 0),
        _start_of(visit, asked["until"], 1),
        bool(asked["refused"]),
    )


def _start_of(visit: Visit, day: str, days_on: int) -> datetime | None:
    try:
        return (
            datetime.combine(date.fromisoformat(day) + timedelta(days_on), time.min, visit.zone).astimezone(
                UTC
            )
            if day
            else None
        )
    except (ValueError, OverflowError):
        raise invalid(f"{quoted(day)} is not a day, like 2026-07-28.") from None


async def _audit(visit: Visit) -> Response:
    wanted, store, verdict = _filter(visit), visit.team.store, None
    if visit.request.method == "POST":
        visit.require_manager()
        verdict = await store.read(lambda database: database.audit.verify())
    before = visit.request.query_params.get("before", "")
    older = int(before) if before.isascii() and before.isdecimal() and len(before) < 18 else None
    rows = await store.read(lambda database: database.audit.page(wanted, _ROWS + 1, older))
    days = [datetime.now(UTC).date() - timedelta(back) for back in reversed(range(_DAYS))]
    recent = replace(wanted, since=datetime.combine(days[0], time.min, UTC), until=None, refused=False)
    counts = await store.read(lambda database: database.audit.per_day(recent))
    bars = [(day, *counts.get(day.isoformat(), (0, 0))) for day in days]
    asked = _asked(visit)
    query = urlencode({name: value for name, value in asked.items() if value})
    return visit.render(
        "audit.html",
        rows=rows[:_ROWS],
        more=len(rows) > _ROWS,
        asked=asked,
        query=query,
        bars=bars,
        verdict=verdict,
    )


async def _export(visit: Visit) -> Response:
    wanted, store = _filter(visit), visit.team.store
    pages = await store.read(lambda database: database.audit.pages(wanted))

    async def chunks() -> AsyncIterator[str]:
        writer = Writer(Format.CSV, text := io.StringIO())
        while (rows := await store.read(lambda _: next(pages, None))) is not None:
            writer.write(as_table(rows))
            yield text.getvalue()
            text.seek(0)
            text.truncate()

    return StreamingResponse(
        chunks(), media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="audit.csv"'}
    )


ROUTES = [Route("/audit", page(_audit), methods=["GET", "POST"]), Route("/audit.csv", page(_export))]
