"""Open opportunities and what they may bring."""

from odoogate.query.aggregate import sortable
from odoogate.query.scope import Scope
from odoogate.query.table import Table
from odoogate.reports.figures import largest_first, lines_of, look_up, ranked, totals
from odoogate.reports.report import Need, Report, Request
from odoogate.tasks import together

_GROUPINGS = {
    "stage": ("stage_id", "crm.stage"),
    "salesperson": ("user_id", "res.users"),
    "team": ("team_id", "crm.team"),
    "month": ("date_deadline:month", ""),
}
_MEASURES = ("count", "expected_revenue:sum", "prorated_revenue:sum")


async def _pipeline(scope: Scope, request: Request) -> Table:
    key, relation = _GROUPINGS[request.group_by]
    stages = await look_up(scope, "crm.stage", [], ["sequence", "is_won"])
    won = [stage for stage, _, is_won in stages if is_won]
    domain = [
        ("type", "=", "opportunity"),
        *request.during("date_deadline"),
        *request.matching("name", "partner_id"),
    ]
    still_open, closed = await together(
        [
            totals(scope, "crm.lead", [*domain, ("stage_id", "not in", won)], [key], _MEASURES),
            totals(scope, "crm.lead", [*domain, ("stage_id", "in", won)], [], ["count"]),
        ]
    )
    lines = lines_of(still_open)
    if request.group_by == "stage":
        places = {stage: (sequence, stage) for stage, sequence, _ in stages}
        lines.sort(key=lambda line: places.get(line.key and line.key.id, ()))
    else:
        lines = largest_first(lines, 1) if relation else sorted(lines, key=lambda line: sortable(line.key))
    notes = [
        f"open opportunities; {sum(tally.size for tally in closed)} won and all lost ones are left out",
        "weighted is expected times probability; dates are expected closing dates",
    ]
    return await ranked(
        scope, (request.group_by, "count", "expected", "weighted"), lines, relation, request.limit, notes
    )


PIPELINE = Report(
    "pipeline",
    "Open opportunities: their number, expected and weighted revenue",
    ("date_from", "date_to", "search"),
    (
        Need(
            "crm.lead",
            "name type stage_id user_id team_id partner_id date_deadline expected_revenue "
            "prorated_revenue company_id",
            {"type": ("opportunity",)},
        ),
        Need("crm.stage", "sequence is_won"),
    ),
    _pipeline,
    tuple(_GROUPINGS),
)
