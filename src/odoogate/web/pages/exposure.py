"""Where a manager says what may leave, and for whom."""

import re
from collections.abc import Callable
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.policy.rules import EVERY_FIELD, MODEL_NAME, Policy, parse_policy, preset_names
from odoogate.policy.slips import find_slips, refuse_slips
from odoogate.team.assignments import Assignment, Assignments
from odoogate.web.pages.page import Visit, page, redirect, with_forms


async def _overview(visit: Visit) -> Response:
    visit.require_manager()
    version, exposure = await visit.team.exposure()
    account = visit.member.account
    whom = {} if visit.team.fixed else {"group": await account.groups(), "user": await account.users()}
    return visit.render(
        "exposure.html", version=version, exposure=exposure, whom=whom, presets=preset_names()
    )


async def _arrange(visit: Visit) -> Response:
    visit.require_manager()
    action, policy = visit.text("action"), visit.text("policy")
    kind, _, id_ = visit.text("whom").partition(":")
    if action == "default":
        await _save(
            visit,
            f"default: {policy or 'nothing'}",
            lambda each: setattr(each, "default", each.choose(policy)),
        )
    elif action == "create":
        await _save(visit, f"policy {policy}: created", lambda each: each.create(policy, visit.text("base")))
        return redirect(f"/exposure/{policy}")
    elif kind not in ("user", "group") or not re.fullmatch("[0-9]{1,9}", id_):
        raise invalid("choose a person or a group.")
    elif action == "unassign":
        await _save(visit, f"{kind} {int(id_)}: unassigned", lambda each: each.unassign(kind, int(id_)))
    else:
        account = visit.member.account
        label = (await (account.users() if kind == "user" else account.groups())).get(int(id_))
        if label is None:
            raise invalid(f"Odoo has no such {kind}.")
        assignment = Assignment.model_validate({"kind": kind, "id": id_, "label": label, "policy": policy})
        await _save(visit, f"{kind} {int(id_)}: {policy or 'nothing'}", lambda each: each.assign(assignment))
    return redirect("/exposure?saved")


async def _policy(visit: Visit) -> Response:
    name, version, policy, text = await _open(visit)
    findings = await visit.member.console.under(policy, "console").check_policy()
    return visit.render(
        "policy.html", name=name, version=version, policy=policy, text=text, findings=findings.rows
    )


async def _change_policy(visit: Visit) -> Response:
    name, _, policy, text = await _open(visit)
    action = visit.text("action")
    if text is None:
        raise GateError(
            Code.PERMISSION_DENIED, "this policy cannot be changed. Make one of your own that starts from it."
        )
    if action == "delete":
        await _save(visit, f"policy {name}: deleted", lambda each: each.delete(name))
        return redirect("/exposure?saved")
    if action == "text":
        typed = parse_policy(name, visit.text("text"))
        refuse_slips(typed, await find_slips(typed, visit.member.session))
        await _save(visit, f"policy {name}: rewritten", lambda each: each.write(name, visit.text("text")))
    elif action == "add":
        model = visit.text("model")
        if not MODEL_NAME.fullmatch(model):
            raise invalid(f"{quoted(model)} is not a technical model name, like sale.order.")
        await visit.member.session.model(model)
        await _edit(
            visit,
            name,
            f"{model} added",
            lambda document: _rule(document, model).update(access=visit.text("access")),
        )
        return redirect(f"/exposure/{name}/{model}?saved")
    elif action == "access":
        await _edit(visit, name, "models and options", lambda document: _set_access(visit, policy, document))
    else:
        raise invalid("the form does not say what to do.")
    return redirect(f"/exposure/{name}?saved")


async def _fields(visit: Visit) -> Response:
    name, version, policy, text = await _open(visit)
    model_name = visit.request.path_params["model"]
    if model_name not in policy.rules:
        raise GateError(Code.NOT_FOUND, f"the policy does not name {quoted(model_name)}.")
    rule, fields = policy.rules[model_name], (await visit.member.session.model(model_name)).fields
    whole, *verdicts = (await visit.member.console.under(policy, "console").explain(model_name)).rows
    rows = [
        (fields[str(what).removeprefix(f"{model_name}.")], leaves, because)
        for what, leaves, because in verdicts
    ]
    own = policy.typed.get(model_name)
    fixed = {
        "id",
        *(field.name for field, leaves, _ in rows if leaves == "never"),
        *set(rule.hide) - set(own.hide if own else ()),
    }
    offered = (
        {field.name for field, _, _ in rows} - fixed if text is not None and rule.access == "read" else set()
    )
    if visit.request.method == "POST" and not visit.problem:
        if not offered:
            raise GateError(Code.PERMISSION_DENIED, "these fields cannot be changed here.")
        ticked = offered & {value for value in visit.form.getlist("field") if isinstance(value, str)}
        await _edit(
            visit,
            name,
            f"{model_name} fields",
            lambda document: _set_fields(_rule(document, model_name), rule.fields, offered, ticked),
        )
        return redirect(f"/exposure/{name}/{model_name}?saved")
    ticked = {
        each
        for each in fields
        if each not in rule.hide and (EVERY_FIELD in rule.fields or each in rule.fields)
    }
    shown = {"model": model_name, "whole": whole, "rows": rows, "offered": offered, "ticked": ticked}
    return visit.render("fields.html", name=name, version=version, **shown)


async def _open(visit: Visit) -> tuple[str, int, Policy, str | None]:
    """The policy that the address names, and its text if it is one that can be edited."""
    visit.require_manager()
    name, (version, exposure) = visit.request.path_params["policy"], await visit.team.exposure()
    if visit.team.fixed and name == "current":
        return name, version, visit.team.fixed, None
    if visit.team.fixed or name not in exposure.names:
        raise GateError(Code.NOT_FOUND, "there is no such policy.")
    return name, version, exposure.policy(name), exposure.policies.get(name)


def _set_access(visit: Visit, policy: Policy, document: dict[str, Any]) -> None:
    document.update({option: bool(visit.text(option)) for option in ("follow_relations", "archived")})
    for model, rule in policy.rules.items():
        if (access := visit.text(f"access:{model}")) and access != rule.access:
            _rule(document, model)["access"] = access


def _set_fields(rule: dict[str, Any], listed: list[str], offered: set[str], ticked: set[str]) -> None:
    """Where all are exposed, unticking hides: listing the ticked would let copies of the rest out."""
    hidden = set(rule.get("hide", ())) - offered
    if EVERY_FIELD in listed:
        hidden |= offered - ticked
    else:
        rule["fields"] = sorted(set(listed) - offered | ticked)
    rule["hide"] = sorted(hidden)


def _rule(document: dict[str, Any], model: str) -> dict[str, Any]:
    rule: dict[str, Any] = document.setdefault("models", {}).setdefault(model, {})
    return rule


async def _edit(visit: Visit, name: str, what: str, change: Callable[[dict[str, Any]], object]) -> None:
    await _save(visit, f"policy {name}: {what}", lambda each: each.edit(name, change))


async def _save(visit: Visit, what: str, change: Callable[[Assignments], object]) -> None:
    if not visit.team.fixed and visit.number("version") != (await visit.team.exposure())[0]:
        raise invalid(
            "nothing was saved, because the exposure has changed since you opened this page. "
            "Look at how it is now, and make your change again."
        )
    await visit.team.expose(visit.person.login, visit.number("version"), what, change)


ROUTES = [
    Route("/exposure", page(with_forms(_overview, _arrange)), methods=["GET", "POST"]),
    Route("/exposure/{policy}", page(with_forms(_policy, _change_policy)), methods=["GET", "POST"]),
    Route("/exposure/{policy}/{model}", page(with_forms(_fields, _fields)), methods=["GET", "POST"]),
]
