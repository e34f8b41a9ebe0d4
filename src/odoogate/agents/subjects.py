"""What the simulated provider takes a few words to be about. A spare word could be a condition."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from odoogate.changes.wording import everyday_words
from odoogate.policy.rules import MODEL_NAME
from odoogate.tools.finder import Term, terms

_UNPAID = [["state", "=", "posted"], ["amount_residual", "!=", 0]]
_ORDERS = ("sale.order", "purchase.order")
# For each word, its conditions on each model. They take the place of a term's own on the same fields.
QUALITIES: dict[str, dict[str, list[Any]]] = {
    "draft": {model: [["state", "=", "draft"]] for model in ("account.move", *_ORDERS)},
    "cancelled": {model: [["state", "=", "cancel"]] for model in ("account.move", *_ORDERS)},
    "posted": {"account.move": [["state", "=", "posted"]]},
    "unpaid": {"account.move": _UNPAID},
    "overdue": {"account.move": [*_UNPAID, ["invoice_date_due", "<", "today"]]},
}
OVERDUE_REPORTS = {
    "overdue tasks": "overdue_tasks",
    "overdue receivables": "aged_receivables",
    "overdue payables": "aged_payables",
}


def subject_called(words: str) -> Term | None:
    """Whatever is exposed: asking for a closed model then gets the policy's own refusal.

    The model of a report's term is the report's name.
    """
    if MODEL_NAME.fullmatch(technical := words.lower()) and re.search(r"[._]", words):
        return Term(technical, [f"{technical} records"], [])
    known = [*terms(), *(Term(report, [name], []) for name, report in OVERDUE_REPORTS.items())]
    for slips in (False, True):
        for term in known:
            if any(is_name(words, name, slips=slips) for name in term.names):
                return term
    first, _, rest = words.lower().replace("canceled", "cancelled").partition(" ")
    inner = subject_called(rest) if first in QUALITIES and rest.partition(" ")[0] not in QUALITIES else None
    if not inner or not (added := QUALITIES[first].get(inner.model)) or inner.names[0].startswith("unpaid"):
        return None
    kept = [each for each in inner.domain if each[0] not in {name for name, *_ in added}]
    return replace(inner, names=[f"{first} {inner.names[0]}"], domain=[*kept, *added])


def is_name(typed: str, name: str, *, slips: bool = True) -> bool:
    asked, known = (re.findall(r"[^\W_]+", each.casefold()) for each in (typed, name))
    return len(asked) == len(known) and all(
        singulars(word) & singulars(other) or (slips and _is_slip(word, other))
        for word, other in zip(asked, known, strict=True)
    )


def singulars(word: str) -> set[str]:
    """All that it could be the plural of, and itself."""
    endings = {"(?<=.)s$": "", "(?<=[sxh])es$": "", "ies$": "y"}
    return {word, *(re.sub(plural, singular, word) for plural, singular in endings.items())}


def _is_slip(word: str, other: str) -> bool:
    """A word in its own right is none: contracts are not contacts."""
    likeness = SequenceMatcher(None, word.removesuffix("s"), other.removesuffix("s")).ratio()
    return likeness >= 0.82 and not singulars(word) & everyday_words()
