"""The simulated provider's grammar: a few forms of plain question."""

import re
from dataclasses import dataclass, field
from typing import Any

FORMS = (
    "how many quotations",
    "list vendor bills",
    "find contacts named Acme",
    "total of sales orders by month",
    "overdue invoices",
    "stock of desk",
    "attach it to sales order S00021",
)
_POLITE = (
    r"(?:(?:please|can you|could you|tell me|give me|what is|what's|what are|which|the|our|my|all|me) )*"
)
_TAIL = r"(?: (?:do (?:we|i) have|are there|exist|in total|in odoo|there are|we have|please))*"
_BY = r"(?: (?:by|per) (?P<by>.+?))?"
_NAMED = r" (?:named|called|matching|like) (?P<name>.+?)"
_OVERDUE = {
    "task": "overdue_tasks",
    "bill": "aged_payables",
    "payable": "aged_payables",
    "invoice": "aged_receivables",
    "receivable": "aged_receivables",
}


@dataclass(frozen=True)
class Question:
    kind: str  # count, total, list, find, attach, report, or this
    subject: str = ""  # the model, in words or by its technical name
    name: str = ""
    by: str = ""
    measure: str = ""
    limit: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


def understand(text: str) -> Question | None:
    plain = " ".join(text.split()).rstrip("?.! ")[:300]

    def form(pattern: str) -> dict[str, str] | None:
        match = re.fullmatch(_POLITE + pattern.replace("~", _POLITE) + _TAIL, plain, re.IGNORECASE)
        return {name: value.strip("\"'“” ") for name, value in match.groupdict("").items()} if match else None

    if form(r"(?:(?:show|describe|summari[sz]e|about|tell me about) )?this(?: \w+){0,2}") is not None:
        return Question("this")
    if found := form(r"(?:(?:list|show) )?~(?:overdue (?P<a>\w+?)s?|(?P<b>\w+?)s? (?:that )?are overdue)"):
        report = _OVERDUE.get((found["a"] or found["b"]).lower())
        return Question("report", arguments={"name": report}) if report else None
    if found := form(r"(?:(?:show|how much) )?~stock (?:of|for) ~(?P<name>.+?)"):
        return Question("report", arguments={"name": "stock", "search": found["name"]})
    if found := form(r"(?:total )?revenue(?: (?:by|per) (?P<by>\w+))?"):
        return Question("report", arguments={"name": "revenue", "group_by": found["by"].lower() or "month"})
    patterns = (
        ("count", r"(?:how many|count|number of) ~(?P<subject>.+?)" + _BY),
        (
            "total",
            r"(?:total|sum)(?: (?P<measure>\w+(?: \w+)?) of| of)? ~(?P<subject>.+?)" + _BY,
        ),
        (
            "find",
            r"(?:find|search(?: for)?|look up|list|show) ~(?P<subject>.+?)" + _NAMED,
        ),
        ("find", r"(?:find|look up) ~(?P<subject>[\w.]+) (?P<name>.+?)"),
        ("list", r"(?:list|show|find) ~(?:(?:first )?(?P<limit>[1-9]\d?) )?(?P<subject>.+?)"),
        ("attach", r"attach(?: .+?)? to ~(?P<subject>.+?)" + _NAMED),
        ("attach", r"attach(?: .+?)? to ~(?P<subject>.+?) (?P<name>\"[^\"]+\"|\S+)"),
    )
    for kind, pattern in patterns:
        if found := form(pattern):
            return Question(kind, **found)  # type: ignore[arg-type]
    return None
