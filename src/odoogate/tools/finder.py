"""From a business term to a model and its filter."""

import json
import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any

from odoogate.errors import Code, GateError, quoted
from odoogate.files import read_toml
from odoogate.query.scope import Call, Scope
from odoogate.query.table import Row, Table
from odoogate.query.where import where

_MOST = 5


@dataclass(frozen=True)
class Term:
    model: str
    names: list[str]
    domain: list[Any]


@cache
def terms() -> list[Term]:
    entries = read_toml(Path(__file__).with_name("terms.toml"))["terms"]
    return [Term(entry["model"], entry["names"], entry.get("domain", [])) for entry in entries]


def what_it_holds(model: str) -> str | None:
    return ", ".join(term.names[0] for term in terms() if term.model == model) or None


async def find_model(scope: Scope, words: str) -> Table:
    exposed = scope.exposure.models()
    candidates = [term for term in terms() if term.model in exposed] + [
        Term(name, [name], []) for name in exposed
    ]
    scored = [(max(_likeness(words, name) for name in term.names), term) for term in candidates]
    likely = [pair for pair in sorted(scored, key=lambda pair: -pair[0]) if pair[0] >= 0.3]
    readable = await scope.session.readable(dict.fromkeys(term.model for _, term in likely))
    rows: dict[tuple[str, str], Row] = {}
    best = 0.0
    for score, term in likely:
        if score >= 0.7 * best and len(rows) < _MOST and term.model in readable and await _fits(scope, term):
            best = max(best, score)
            domain = json.dumps(term.domain, separators=(",", ":"))
            rows.setdefault((term.model, domain), (term.model, domain, term.names[0]))
    if not rows:
        raise GateError(
            Code.NOT_FOUND, f"no model that you can read matches {quoted(words)}. odoo://models lists them."
        )
    return Table(("model", "domain", "holds"), list(rows.values()))


async def _fits(scope: Scope, term: Term) -> bool:
    """Whether this user can use the term's filter, on this version, under this policy."""
    trial = replace(scope, call=Call())
    await where(trial, await scope.model(term.model), term.domain)
    return not trial.call.faults


def _likeness(typed: str, name: str) -> float:
    """The share of words that the two have in common."""
    asked, known = _words(typed), _words(name)
    shared = sum(_is_among(word, known) for word in asked)
    return shared / max(len(asked) + len(known) - shared, 1)


def _is_among(word: str, known: list[str]) -> bool:
    """Forgives slips."""
    return any(SequenceMatcher(None, word, other).ratio() >= 0.82 for other in known)


def _words(text: str) -> list[str]:
    words = re.findall(r"[^\W_]{2,}", text[:200].casefold())
    return [re.sub("ies$", "y", word).removesuffix("s") for word in words]
