"""The live resources. Each shows only what the policy exposes and this user can read."""

import re

from odoogate import limits
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.schema import Field, Model
from odoogate.policy.grants import grants, writable
from odoogate.query.aggregate import aggregate
from odoogate.query.defaults import PLUMBING, default_fields
from odoogate.query.describe import describe, in_brief, in_full, readable_model
from odoogate.query.scope import Scope
from odoogate.query.search import check_search
from odoogate.query.table import Document, Row, Table
from odoogate.reports import REPORTS, is_usable
from odoogate.tasks import together
from odoogate.text import visible
from odoogate.tools.finder import what_it_holds
from odoogate.tools.info import readable_models, server_info

_COMMON = ("res.partner", "sale.order", "account.move", "product.product")
_BUNDLE = 10
_CONSENT = {
    "auto": "runs at once",
    "drafts": "runs at once on a draft, else a person approves",
    "approve": "a person approves",
    "read": "changes nothing",
}


async def bootstrap(scope: Scope) -> Document:
    common = await scope.session.readable(name for name in _COMMON if scope.exposure.model(name))
    return Document((await server_info(scope), await reports(scope), *await _schemas(scope, common)))


async def models(scope: Scope) -> Table:
    rows: list[Row] = [(name, what_it_holds(name)) for name in await readable_models(scope)]
    return Table(("model", "holds"), rows)


async def quick_schema(scope: Scope, name: str) -> Table:
    model = await readable_model(scope, name)
    usual = await default_fields(scope, model)
    main = [
        field
        for field in await scope.exposure.usable(model)
        if field.name in usual
        or (field.stored and _is_main(scope, field) and not PLUMBING.fullmatch(field.name))
    ]
    return in_brief(model, main, "; odoo_describe_model has the other fields")


def _is_main(scope: Scope, field: Field) -> bool:
    known = field.relation and scope.exposure.model(field.relation)
    return (
        field.required
        or field.name in ("state", "user_id", "company_id")
        or bool(known and field.type == "one2many")
    )


async def fields(scope: Scope, name: str) -> Table:
    return await describe(scope, name)


async def schema(scope: Scope, name: str) -> Table:
    model = await readable_model(scope, name)
    return await in_full(scope, model, await scope.exposure.usable(model))


async def bundle(scope: Scope, names: str) -> Document:
    wanted = list(dict.fromkeys(name.strip() for name in names.split(",") if name.strip()))
    if not wanted:
        raise invalid("a bundle names its models, as in odoo://bundle/sale.order,res.partner.")
    if len(wanted) > _BUNDLE:
        raise GateError(Code.TOO_LARGE, f"a bundle holds up to {_BUNDLE} models. Split it.")
    for name in wanted:
        await scope.attempt(scope.model(name))
    scope.call.raise_faults()
    return Document(await _schemas(scope, wanted))


async def _schemas(scope: Scope, names: list[str]) -> tuple[str | Table, ...]:
    tables = await together(quick_schema(scope, name) for name in names)
    return tuple(part for name, table in zip(names, tables, strict=True) for part in (f"## {name}", table))


async def workflow(scope: Scope, name: str) -> Document:
    model = await readable_model(scope, name)
    markers = await scope.usable(
        model, ("state", "x_state", "x_studio_status", "stage_id", "x_studio_stage_id")
    )
    states = await together(
        _states(scope, model, field) for field in markers if field.choices or field.relation
    )
    nothing = [] if states else [f"{name} has no exposed state or stage."]
    return Document((*states, *nothing, await methods(scope, name)))


async def _states(scope: Scope, model: Model, field: Field) -> Table:
    counted = await aggregate(scope, model.name, group_by=[field.name])
    if not field.choices:
        return counted
    counts = {row[0]: row[1] for row in counted.rows}
    return Table(
        (field.name, "label", "count"),
        [(key, visible(label), counts.get(key, 0)) for key, label in field.choices.items()],
    )


async def methods(scope: Scope, name: str) -> Table:
    model = await readable_model(scope, name)
    rows: list[Row] = [("search", "odoo_search_read", None), ("count, total", "odoo_aggregate", None)]
    for method, grant in grants(scope.exposure.policy, name).items():
        if takes := await _takes(scope, model, method):
            rows.append((method, _CONSENT[grant], takes))
    off = ["changes are off: odoogate was started without --allow-write"] * (not scope.writes)
    return Table(("action", "how", "does"), rows, off)


async def _takes(scope: Scope, model: Model, method: str) -> str | None:
    from odoogate.changes.kinds.catalogue import known_action  # which loads every kind of change

    if method in ("create", "write"):
        return f"values: {await _writable(scope, model)}"
    action = known_action(model.name, method)
    if action is None:
        return {"unlink": "deletes", "attach": "odoo_attach_file"}.get(method, "a method of this Odoo")
    if action.needs and action.needs not in model.fields:
        return None
    options = ", ".join(
        f"{option} ({kind.replace('!', ', required')})" for option, kind in action.options.items()
    )
    return f"{action.title} it. {action.effect}" + (f" kwargs: {options}" if options else "")


async def _writable(scope: Scope, model: Model, *, lines: bool = True) -> str:
    names = []
    for field in await scope.usable(model, scope.exposure.rule(model.name).writable):
        if not await writable(scope.exposure, scope.session, model, field):
            continue
        if field.type != "one2many":
            names.append(field.name)
        elif lines and scope.exposure.model(field.relation):
            names.append(
                f"{field.name} [{await _writable(scope, await scope.model(field.relation), lines=False)}]"
            )
    return ", ".join(names)


async def record(scope: Scope, name: str, id_: str) -> Table:
    if not re.fullmatch(r"[1-9]\d{0,8}", id_):
        raise invalid(f"{quoted(id_)} is not a record's id.")
    model = await scope.model(name)
    usual = await default_fields(scope, model)
    stored = [
        field.name
        for field in await scope.exposure.usable(model)
        if field.column and not field.to_many and not PLUMBING.fullmatch(field.name)
    ]
    domain: list[object] = [("id", "=", int(id_))]
    if (
        model.active
        and scope.exposure.policy.archived
        and await scope.exposure.field(model, model.active.name)
    ):
        domain.append((model.active.name, "in", [True, False]))
    wanted = list(dict.fromkeys([*usual, *stored]))[: limits.COLUMNS]
    found = await (await check_search(scope, name, domain, wanted)).page(1, 0)
    if not found.rows:
        raise GateError(
            Code.NOT_FOUND,
            f"{name} #{id_} does not exist, is archived, or is hidden from you. Search for it.",
        )
    rows: list[Row] = [(field, value) for field, value in next(iter(found)).items() if value is not None]
    return Table(("field", "value"), rows, [*found.notes[1:], "empty fields are left out"])


async def reports(scope: Scope) -> Table:
    usable = await together(is_usable(scope, report) for report in REPORTS.values())
    rows: list[Row] = [
        (report.name, report.summary, report.usage)
        for report, ok in zip(REPORTS.values(), usable, strict=True)
        if ok
    ]
    return Table(("report", "shows", "takes"), rows)


async def policy(scope: Scope) -> Table:
    """Which fields are hidden is not said: their names are not the agent's to know either."""
    current = scope.exposure.policy
    rows: list[Row] = [(name, _access(scope, name)) for name in await readable_models(scope)]
    notes = [
        f"paths through relations: {f'up to {limits.HOPS} hops' if current.follow_relations else 'refused'}",
        f"archived records: {'found when a domain names active' if current.archived else 'left out'}",
        "never sent: files, images and secrets",
        f"limits: {limits.ROWS} rows, {limits.GROUPS} groups, {limits.CONDITIONS} conditions, "
        f"{limits.RESULT_CHARS} characters",
    ]
    return Table(("model", "access"), rows, notes)


def _access(scope: Scope, name: str) -> str:
    rule = scope.exposure.rule(name)
    return "read, some fields" if rule.access == "read" and rule.restricts else rule.access
