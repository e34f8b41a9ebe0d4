"""The presets and the catalogue of actions, held against the live servers."""

import pytest
from jobs_staff import GROUPS
from support.odoo import Odoo

from odoogate.changes.kinds.catalogue import ANY_MODEL, catalogue, known_action
from odoogate.policy.grants import grants
from odoogate.policy.rules import EVERY_FIELD, load_policy, preset_names

pytestmark = pytest.mark.on("19-json2")
POLICIES = {name: load_policy(name) for name in preset_names()}
SURVEY = """
import json
def methods(kind):
    return [name for name in dir(kind) if callable(getattr(kind, name, None))]
models = {name: env[name] for name in %r if name in env}
print(json.dumps({n: {"fields": list(m._fields), "methods": methods(type(m))} for n, m in models.items()}))
"""
LOOK_UPS = {
    "sales": "product.pricelist account.payment.term account.tax crm.stage crm.lost.reason crm.team uom.uom",
    "bookkeeper": "account.journal account.account account.tax account.payment.term account.payment "
    "res.currency account.fiscal.position sale.order purchase.order",
    "warehouse-operator": "stock.picking.type stock.location stock.warehouse stock.lot stock.move",
    "hr-operator": "hr.employee hr.department hr.leave.type product.product res.currency",
    "project-manager": "project.task.type project.tags project.milestone res.users res.partner",
    "production-operator": "mrp.bom mrp.bom.line mrp.workcenter stock.move stock.quant product.product",
    "approval-manager": "hr.employee hr.leave hr.leave.type hr.expense purchase.order.line sale.order.line",
}
_SURVEYS = {}


def wizards():
    actions = [action for each in catalogue().values() for action in each.values()]
    return [wizard for action in actions for wizard in (*action.wizards, action.opens) if wizard]


@pytest.fixture
def servers(odoo, sandboxes):
    """The fields and methods of every model that is named, on 19 and on 14."""
    if odoo.version != 19:
        pytest.skip("the names are held against Odoo 19 and 14 together")
    if not _SURVEYS:
        named = {model for policy in POLICIES.values() for model in policy.rules}
        models = sorted(named | catalogue().keys() | {wizard.model for wizard in wizards()})
        for each in (odoo, Odoo(*sandboxes("14"), "jsonrpc")):
            _SURVEYS[each.version] = each.compute(SURVEY % models)
    return _SURVEYS


def on_either(servers, model, part):
    return {name for server in servers.values() for name in server.get(model, {}).get(part, ())}


@pytest.mark.parametrize("preset", POLICIES)
def test_a_preset_names_only_what_odoo_has(servers, preset):
    for model, rule in POLICIES[preset].rules.items():
        assert model in servers[19]
        named = {*rule.fields, *rule.hide, *rule.writable} - {EVERY_FIELD}
        assert not named - on_either(servers, model, "fields"), model
        assert EVERY_FIELD in rule.fields or set(rule.writable) <= set(rule.fields), model
        for name in rule.actions:
            action = known_action(model, name)
            assert action, (model, name)
            assert action.needs in (None, *servers[19][model]["fields"]), (model, name)
            if not (action.opens or action.writes):
                owner = "stock.quant" if action.kind == "count" else model
                assert name in servers[19][owner]["methods"], (model, name)


def test_every_known_action_is_granted_by_a_preset_and_names_real_fields(servers):
    granted = {(model, name) for p in POLICIES.values() for model in p.rules for name in grants(p, model)}
    granted |= {(ANY_MODEL, name) for _, name in granted}
    for model, actions in catalogue().items():
        for name, action in actions.items():
            assert (model, name) in granted
            named = {*action.requires, *action.expect, *action.writes, *action.shows, *action.family}
            assert model == ANY_MODEL or not named - on_either(servers, model, "fields"), (model, name)


def test_every_wizard_has_its_buttons_and_fields(servers):
    for wizard in wizards():
        assert {wizard.press, wizard.otherwise} - {None} <= on_either(servers, wizard.model, "methods")
        assert set(wizard.values) <= on_either(servers, wizard.model, "fields")


@pytest.mark.parametrize("preset", GROUPS)
def test_drafts_and_files_go_at_once_and_what_commits_waits(preset):
    policy = POLICIES[preset]
    granted = [(name, how) for model in policy.rules for name, how in grants(policy, model).items()]
    assert {how for name, how in granted if name == "attach"} == {"auto"}
    assert {name for name, how in granted if how != "approve"} <= {
        *("create", "write", "attach", "create_invoices", "action_create_invoice", "mark_done"),
        *("message_post", "activity_schedule", "activity_feedback"),
    }


@pytest.mark.parametrize("preset", GROUPS)
async def test_a_job_can_read_its_look_ups_and_whatever_it_may_link_to(working_as, odoo, preset):
    gate, policy, needed = await working_as(preset), POLICIES[preset], set(LOOK_UPS[preset].split())
    for model, rule in policy.rules.items():
        if rule.writable and grants(policy, model):
            fields = odoo.call(model, "fields_get", rule.writable, user=preset, attributes=["relation"])
            needed |= {model, *(field["relation"] for field in fields.values() if field.get("relation"))}
    for model in sorted(needed):
        assert (await gate.search(model, limit=1)).columns[0] == "id"
