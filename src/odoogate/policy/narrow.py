"""What two policies both allow."""

from dataclasses import replace
from typing import Any, TypeVar

from odoogate.policy.rules import Policy, Rule

T = TypeVar("T")
_ACCESS = ("none", "names", "read")
_GRANTS = ("no", "approve", "drafts", "auto")


def read_only(company: Policy) -> Policy:
    closed = {"create": "no", "write": "no", "delete": "no", "actions": {}}
    return replace(
        company, rules={name: rule.model_copy(update=closed) for name, rule in company.rules.items()}
    )


def narrowed(company: Policy, role: Policy) -> Policy:
    """Lists of fields are not merged, since listing a field can let a copy of a hidden one out.

    The result lists the role's, and has the company's policy as a ceiling that each field must pass too.
    """
    shared = company.rules.keys() & role.rules.keys()
    return replace(
        company,
        follow_relations=company.follow_relations and role.follow_relations,
        archived=company.archived and role.archived,
        rules={name: _both(company.rules[name], role.rules[name]) for name in sorted(shared)},
        ceiling=company,
    )


def _both(company: Rule, role: Rule) -> Rule:
    narrower: dict[str, Any] = {
        "access": _least(_ACCESS, company.access, role.access),
        "fields": role.fields,
        "hide": [*company.hide, *role.hide],
        "writable": [name for name in company.writable if name in role.writable],
        "actions": {
            name: how if how == role.actions[name] else "approve"
            for name, how in company.actions.items()
            if name in role.actions
        },
    }
    for key in ("create", "write", "delete"):
        narrower[key] = _least(_GRANTS, getattr(company, key), getattr(role, key))
    return company.model_copy(update=narrower)


def _least(order: tuple[T, ...], first: T, second: T) -> T:
    return min(first, second, key=order.index)
