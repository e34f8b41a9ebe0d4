"""Resources, and every example that an agent is shown."""

import json
import re

import pytest
from support.checks import column, refusal

from odoogate.tools.finder import terms
from odoogate.tools.prompts import prompts
from odoogate.tools.registry import TOOLS
from odoogate.tools.resources import RESOURCES

pytestmark = pytest.mark.on("19-json2", "14")
PARTS = {"model": "res.partner", "models": "res.partner,product.product", "words": "contacts", "id": "1"}


def examples(text):
    calls = [line.split(" ", 1) for line in text.splitlines() if re.match(r"odoo_\w+ \{", line)]
    assert calls
    return [(tool, json.loads(arguments)) for tool, arguments in calls]


async def test_every_listed_resource_can_be_read_by_a_plain_employee(as_user):
    gate = await as_user("employee")
    listed = column(await gate.read_resource("odoo://templates"), "uri")
    assert listed == [resource.uri for resource in RESOURCES]
    for uri in listed:
        assert len(str(await gate.read_resource(uri.format(**PARTS))).splitlines()) > 1, uri


async def test_every_example_in_a_guide_or_prompt_runs(admin):
    guides = [each.uri for each in RESOURCES if each.description.startswith("Guide")]
    texts = [str(await admin.read_resource(uri)) for uri in guides] + [
        p.render({}) for p in prompts().values()
    ]
    for tool, arguments in (example for text in texts for example in examples(text)):
        assert str(await admin.call(tool, arguments)), (tool, arguments)


async def test_every_example_in_a_tool_description_runs(seller):
    for tool in TOOLS.values():
        arguments = {parameter.name: parameter.example for parameter in tool.parameters if parameter.example}
        if arguments and not tool.offered:
            assert (await seller.call(tool.name, arguments)).rows, tool.name


@pytest.mark.parametrize(
    ("words", "model", "domain"),
    [
        ("vendor bill", "account.move", [["move_type", "=", "in_invoice"]]),
        ("Supplier%20Invoices", "account.move", [["move_type", "=", "in_invoice"]]),
        ("our customer invoices", "account.move", [["move_type", "=", "out_invoice"]]),
        ("quotes", "sale.order", [["state", "in", ["draft", "sent"]]]),
        ("oportunities", "crm.lead", [["type", "=", "opportunity"]]),
    ],
)
async def test_a_business_term_finds_its_model_and_filter(admin, words, model, domain):
    found = (await admin.read_resource(f"odoo://find-model/{words}")).rows[0]
    assert (found[0], json.loads(found[1])) == (model, domain)


async def test_every_term_has_a_filter_that_runs(as_user):
    models = dict.fromkeys(term.model for term in terms())
    gate = await as_user("admin", "\n".join(f'models."{model}".access = "read"' for model in models))
    for term in terms():
        assert (await gate.search(term.model, term.domain, fields=["id"], limit=1)).total is not None


async def test_resources_show_nothing_that_the_user_or_the_policy_keeps_in(as_user):
    gate = await as_user("employee")
    for uri in ("models", "policy", "session-bootstrap", "server/info"):
        text = str(await gate.read_resource(f"odoo://{uri}"))
        assert "res.partner" in text
        assert not re.search(r"(^|[ \t])(purchase\.order|hr\.employee)\b", text, re.MULTILINE), uri
    assert "quotations" not in column(await gate.read_resource("odoo://reports"), "report")
    await refusal(gate.read_resource("odoo://find-model/employees"), "NOT_FOUND")
    for resource in RESOURCES:
        if "{model" in resource.path:
            for model, code in (("purchase.order", "PERMISSION_DENIED"), ("hr.employee", "NOT_EXPOSED")):
                await refusal(gate.read_resource(resource.uri.format(model=model, models=model, id=1)), code)


async def test_a_record_is_found_only_by_those_who_can_read_it(seller, admin, odoo):
    (order,) = odoo.call("sale.order", "search_read", [("user_id.login", "=", "admin")], ["name"], limit=1)
    uri = f"odoo://record/sale.order/{order['id']}"
    shown = dict((await admin.read_resource(uri)).rows)
    assert shown["name"] == order["name"]
    assert "access_token" not in shown
    hidden = await refusal(seller.read_resource(uri), "NOT_FOUND")
    absent = await refusal(seller.read_resource("odoo://record/sale.order/999999"), "NOT_FOUND")
    assert hidden.replace(f"#{order['id']}", "#999999") == absent


async def test_a_workflow_has_the_live_states_and_the_granted_actions(as_user, odoo):
    gate = await as_user(
        "seller", 'models."sale.order" = { access = "read", actions = { action_confirm = "approve" } }'
    )
    states, actions = (await gate.read_resource("odoo://model/sale.order/workflow")).parts
    drafts = odoo.call("sale.order", "search_count", [("state", "=", "draft")], user="seller")
    assert ("draft", "Quotation", drafts) in states.rows
    assert ("done" in column(states, "state")) == (odoo.version < 17)
    assert "action_confirm" in column(actions, "action")


async def test_an_unknown_address_points_to_the_list(seller):
    assert "odoo://domain-syntax" in await refusal(seller.read_resource("odoo://domain_syntax"), "NOT_FOUND")
    await refusal(seller.read_resource("odoo://../presets/standard"), "NOT_FOUND")
