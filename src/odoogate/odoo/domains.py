"""Odoo's own prefix notation for filters, with the constants folded away."""

from typing import Any, TypeAlias

Domain: TypeAlias = list[Any]

EVERYTHING: Domain = []
NOTHING: Domain = [("id", "=", 0)]


def leaf(field: str, operator: str, value: Any) -> Domain:
    return [(field, operator, value)]


def among(field: str, ids: list[int], *, negate: bool = False) -> Domain:
    if not ids:
        return EVERYTHING if negate else NOTHING
    return leaf(field, "not in" if negate else "in", ids)


def all_of(*domains: Domain) -> Domain:
    return NOTHING if NOTHING in domains else _join("&", [domain for domain in domains if domain])


def any_of(*domains: Domain) -> Domain:
    if EVERYTHING in domains:
        return EVERYTHING
    return _join("|", [domain for domain in domains if domain != NOTHING]) or NOTHING


def explicit(domain: Domain) -> Domain:
    """A domain that Odoo wrote, with its implied ANDs spelt out so that it can be combined."""
    operands = sum(not isinstance(term, str) for term in domain)
    joins = sum(term in ("&", "|") for term in domain)
    return ["&"] * (operands - joins - 1) + list(domain)


def _join(operator: str, domains: list[Domain]) -> Domain:
    return [operator] * (len(domains) - 1) + [term for domain in domains for term in domain]
