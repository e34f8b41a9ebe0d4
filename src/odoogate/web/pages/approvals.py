"""The inbox, and a plan's page."""

import time
from urllib.parse import quote, urlencode

from starlette.responses import Response
from starlette.routing import Route

from odoogate.agents.uploads import media_type
from odoogate.changes.plan import Plan, State, Step
from odoogate.errors import invalid
from odoogate.team.approvals import Approvals
from odoogate.web.pages.page import Visit, page, redirect

# Only these are shown in the page. Any other file is a download, and cannot run in the console.
_PICTURES = ("image/png", "image/jpeg")


def _approvals(visit: Visit) -> Approvals:
    return Approvals(visit.team, visit.person, visit.member)


async def _inbox(visit: Visit) -> Response:
    cases = await _approvals(visit).inbox()
    waiting = [case for case in cases if _state(case.plan) is State.PENDING]
    earlier = [case for case in cases if _state(case.plan) is not State.PENDING and not case.second]
    _, exposure = await visit.team.exposure()
    unset = visit.is_manager and not (visit.team.fixed or exposure.default or exposure.assigned)
    return visit.render("approvals.html", unset=unset, waiting=waiting, earlier=earlier, state=_state)


async def _plan(visit: Visit) -> Response:
    plan_id = visit.request.path_params["plan"]
    if visit.request.method == "POST":
        if visit.text("decision") not in ("approve", "reject"):
            raise invalid("choose Approve or Reject.")
        await _approvals(visit).decide(plan_id, approve=visit.text("decision") == "approve")
        return redirect(f"/approvals/{quote(plan_id)}")
    case, view = await _approvals(visit).open(plan_id)
    links = [_links(str(visit.team.settings.url), step) for step in case.plan.steps]
    return visit.render("plan.html", case=case, plan=case.plan, view=view, links=links)


async def _file(visit: Visit) -> Response:
    name, content = await _approvals(visit).file(
        visit.request.path_params["plan"], visit.request.path_params["step"]
    )
    kind = media_type(content)
    return Response(
        content,
        media_type=kind if kind in _PICTURES else "application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"},
    )


def _state(plan: Plan) -> State:
    return State.EXPIRED if plan.state is State.PENDING and plan.expires_at <= time.time() else plan.state


def _links(odoo: str, step: Step) -> list[tuple[str, str]]:
    gone = step.method == "unlink" and step.status == "done"
    records = [(step.model, ref) for ref in step.ids if isinstance(ref, int) and not gone]
    records += [
        made for made in step.made if step.method != "write" and not made[0].startswith(("ir.", "mail."))
    ]
    return [(f"{model} #{id_}", record_link(odoo, model, id_, step.company)) for model, id_ in records]


def record_link(odoo: str, model: str, id_: int, company: int | None = None) -> str:
    """In the form that every version opens."""
    place = {"model": model, "id": id_, "view_type": "form"} | ({"cids": company} if company else {})
    return f"{odoo}/web#{urlencode(place)}"


ROUTES = [
    Route("/", page(_inbox)),
    Route("/approvals", page(_inbox)),
    Route("/approvals/{plan}", page(_plan), methods=["GET", "POST"]),
    Route("/approvals/{plan}/files/{step:int}", page(_file)),
]
