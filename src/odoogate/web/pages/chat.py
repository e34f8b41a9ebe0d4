"""The chat page. A turn streams as lines of JSON: words of the answer, or a piece of rendered page."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

from markupsafe import Markup
from starlette.datastructures import UploadFile
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from odoogate.agents.conversation import Conversation, Item, check_question
from odoogate.agents.prose import as_html
from odoogate.agents.roles import DEFAULT, Roles
from odoogate.changes.plan import Plan, State
from odoogate.errors import Code, GateError
from odoogate.team.approvals import Approvals
from odoogate.team.chats import Chats, Events
from odoogate.web.guard import CONTENT_POLICY
from odoogate.web.pages.approvals import record_link
from odoogate.web.pages.page import Visit, fragment, page, redirect

_SCRIPTED = f"{CONTENT_POLICY}; form-action 'self'; script-src 'self'; connect-src 'self'"
_MOST_BARS = 24
_MOST_FILES = 10


def _chats(visit: Visit) -> Chats:
    if not find_spec("pydantic_ai"):
        raise GateError(Code.INVALID_CONFIG, "the chat needs the extra: pip install 'odoogate[agent]'.")
    return Chats(visit.team, visit.person)


async def _chat(visit: Visit) -> Response:
    chats, id_ = _chats(visit), visit.request.path_params.get("id")
    conversation = await chats.find(id_) if id_ else None
    if visit.request.method == "POST":
        return await _act(visit, chats, conversation)
    items = (
        [await _rendered(visit, conversation, item) for item in conversation.items] if conversation else []
    )
    resumable = bool(conversation and await chats.can_resume(conversation))
    shown = visit.render(
        "chat.html",
        conversation=conversation,
        items=items,
        resumable=resumable,
        titles=await chats.titles(),
        roles=Roles(visit.team.settings.home).all(),
        default=DEFAULT,
    )
    shown.headers["Content-Security-Policy"] = _SCRIPTED
    return shown


async def _act(visit: Visit, chats: Chats, conversation: Conversation | None) -> Response:
    action = visit.text("action")
    if conversation and action == "delete":
        await chats.delete(conversation)
        return redirect("/chat")
    question, names = None, []
    if conversation and action in ("approve", "reject"):
        await Approvals(visit.team, visit.person, visit.member).decide(
            visit.text("plan"), approve=action == "approve"
        )
        with suppress(GateError):  # the decision stands, though another tab's turn may keep this one waiting
            return await _followed(visit, conversation, await chats.begin(conversation, None, []))
        return redirect(f"/chat/{conversation.id}#end")
    if not (conversation and action == "resume"):
        check_question(question := visit.text("question"))
        files = [
            each for each in visit.form.getlist("file") if isinstance(each, UploadFile) and each.filename
        ]
        names = [await chats.keep(str(each.filename), await each.read()) for each in files]
        conversation = conversation or await chats.start(visit.text("role") or DEFAULT, question)
    assert conversation
    return await _followed(visit, conversation, await chats.begin(conversation, question, names))


async def _followed(visit: Visit, conversation: Conversation, events: Events) -> Response:
    if "json" in visit.request.headers.get("accept", ""):
        return StreamingResponse(
            _stream(visit, conversation, events),
            media_type="application/x-ndjson",
            headers={"X-Accel-Buffering": "no"},
        )
    while await events.get() is not None:  # a browser without script waits for the whole turn
        pass
    return redirect(f"/chat/{conversation.id}#end")


async def _stream(visit: Visit, conversation: Conversation, events: Events) -> AsyncIterator[str]:
    yield json.dumps({"address": f"/chat/{conversation.id}"}) + "\n"
    while (event := await events.get()) is not None:
        message = (
            {"words": event}
            if isinstance(event, str)
            else {"html": await _rendered(visit, conversation, event)}
        )
        yield json.dumps(message) + "\n"


async def _rendered(visit: Visit, conversation: Conversation, item: Item) -> Markup:
    """What changed is read from the plan as it is now, never from what was said about it."""
    plan = await _plan(visit, item.plan) if item.plan else None
    odoo = str(visit.team.settings.url)
    return fragment(
        visit,
        "item.html",
        item=item,
        plan=plan,
        address=f"/chat/{conversation.id}",
        prose=Markup(as_html(item.text)) if item.kind == "answer" else "",
        asked=json.dumps(item.arguments, ensure_ascii=False),
        bars=_bars(item),
        link=partial(record_link, odoo),
    )


async def _plan(visit: Visit, id_: str) -> Plan | None:
    plan = await visit.team.store.get(id_)
    if plan and plan.state in (State.PENDING, State.RUNNING, State.UNKNOWN):
        with suppress(GateError):  # it may have expired, or its runner have died
            plan = (await Approvals(visit.team, visit.person, visit.member).open(id_))[0].plan
    return plan


def _bars(item: Item) -> dict[str, list[tuple[str, str, float]]]:
    """For a grouped result, a chart per currency: each row's label, figure and share of the largest."""
    table = item.table
    if (
        not table
        or not (item.arguments.get("group_by") or item.tool == "odoo_report")
        or table["columns"][0] == "id"
    ):
        return {}
    charts: dict[str, list[tuple[str, str, float]]] = {}
    for row, cells in zip(table["rows"], item.cells, strict=True):
        figures = [i for i, cell in enumerate(row) if i and _figure(cell) is not None]
        if figures and row[0] != "Total":
            last = figures[-1]
            unit = row[last].get("currency") if isinstance(row[last], dict) else None
            label = ", ".join(filter(None, cells[: figures[0]])) or "(empty)"
            charts.setdefault(" ".join(filter(None, (table["columns"][last], unit))), []).append(
                (label, cells[last], _figure(row[last]) or 0)
            )
    return {
        title: [
            (label, text, abs(value) / (max(abs(bar[2]) for bar in bars) or 1)) for label, text, value in bars
        ]
        for title, bars in charts.items()
        if 1 < len(bars) <= _MOST_BARS
    }


def _figure(cell: Any) -> float | None:
    return cell.get("amount") if isinstance(cell, dict) else cell if type(cell) in (int, float) else None


ROUTES = [
    Route(path, page(_chat, files=_MOST_FILES), methods=["GET", "POST"]) for path in ("/chat", "/chat/{id}")
]
