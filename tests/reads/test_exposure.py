"""The policy against a live Odoo."""

import re

import pytest
from support.checks import column, refusal

from odoogate import GateError
from odoogate.policy.rules import load_policy
from odoogate.query.defaults import CHOSEN

pytestmark = pytest.mark.on("19-json2", "14")
STANDARD = 'extends = "standard"\n'
NO_EMAIL = STANDARD + 'models."res.partner".hide = ["email", "phone"]\n'
GADGET = 'models.x_ledger_gadget.access = "read"\n'


def uses(gate, model, field):
    return [
        lambda: gate.search(model, fields=[field]),
        lambda: gate.search(model, [(field, "!=", False)]),
        lambda: gate.search(model, order=field),
        lambda: gate.aggregate(model, group_by=[field]),
        lambda: gate.aggregate(model, measures=[f"{field}:count"]),
    ]


@pytest.mark.parametrize(
    ("model", "field"),
    [
        ("sale.order", "access_token"),
        ("res.partner", "image_128"),
        ("res.partner", "email"),
        ("res.partner", "email_normalized"),
        ("res.partner", "email_formatted"),
        ("res.users", "email"),
        ("crm.lead", "email_from"),
        ("project.task", "partner_phone"),
    ],
)
async def test_one_decision_covers_every_use_of_a_field(as_user, model, field):
    gate = await as_user("admin", NO_EMAIL)
    for use in uses(gate, model, field):
        await refusal(use(), "NOT_EXPOSED")
    assert field not in column(await gate.describe(model, f"{field} id"), "field")
    suggested = await refusal(gate.search(model, fields=[field[:-1]]), "INVALID_INPUT")
    assert field not in re.findall(r"\w+", suggested)


async def test_names_stay_and_a_copy_can_be_readmitted(as_user):
    gate = await as_user("admin", NO_EMAIL + 'models."crm.lead".fields = ["*", "email_from"]')
    assert any(column(await gate.search("crm.lead", fields=["email_from"]), "email_from"))
    partners = await gate.search("res.partner")
    assert "email" not in partners.columns
    assert all(column(partners, "display_name"))


async def test_no_policy_lets_a_secret_out(as_user):
    listed = 'models."sale.order" = { access = "read", fields = ["name", "access_token", "signature"] }\n'
    gate = await as_user("admin", listed + 'models."ir.config_parameter".access = "read"')
    for field in ("access_token", "signature"):
        assert "never sent" in await refusal(gate.search("sale.order", fields=[field]), "NOT_EXPOSED")
    await refusal(gate.search("ir.config_parameter"), "NOT_EXPOSED")
    assert (await gate.info()).rows[-1] == ("models", "sale.order")


async def test_a_related_record_has_a_name_only_if_its_model_is_exposed(as_user):
    orders = 'models."sale.order".access = "read"\n'
    bare = await as_user("seller", orders)
    assert {partner.name for partner in column(await bare.search("sale.order"), "partner_id")} == {None}
    await refusal(bare.search("sale.order", order="partner_id"), "NOT_EXPOSED")
    await refusal(bare.search("sale.order", [("partner_id", "ilike", "a")]), "NOT_EXPOSED")
    named = await as_user("seller", orders + 'models."res.partner".access = "names"')
    assert all(
        partner.name for partner in column(await named.search("sale.order", order="partner_id"), "partner_id")
    )
    assert (await named.search("res.partner")).columns == ("id", "name")
    await refusal(named.search("sale.order", fields=["partner_id.city"]), "NOT_EXPOSED")


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        (
            'models."res.partner".hide = ["emial"]',
            "hide names emial, which is not a field. Did you mean email",
        ),
        ('models."res.partnr".access = "none"', "Did you mean res.partner"),
    ],
)
async def test_a_misspelt_restriction_stops_every_read(connect, rule, told):
    gate = await connect("seller", STANDARD + rule)
    assert told in await refusal(gate.search("res.partner"), "INVALID_CONFIG")
    assert told in str(await gate.check_policy())


async def test_hiding_a_field_that_only_other_users_have_is_no_slip(connect, odoo):
    assert "signup_type" not in odoo.call("res.partner", "fields_get", attributes=["type"], user="employee")
    gate = await connect("employee", STANDARD + 'models."res.partner".hide = ["signup_type"]')
    assert (await gate.search("res.partner")).rows


async def test_standard_names_only_what_odoo_has_and_each_model_can_be_read(admin, odoo):
    newer, older = (
        {"account_type", "warehouse_id", "state", "user_ids"},
        {"internal_type", "is_closed", "user_id"},
    )
    other_versions = {19: older, 14: newer}.get(odoo.version, older | newer)
    for model, rule in load_policy("standard").rules.items():
        named = {*rule.fields, *rule.hide, *CHOSEN.get(model, "").split()} - {"*"}
        assert named - odoo.call(model, "fields_get", attributes=["type"]).keys() <= other_versions, model
        table = await admin.search(model)
        assert table.total == odoo.call(model, "search_count", []), model
        assert len(table.columns) > 1, model


@pytest.mark.parametrize("model", ["res.partner", "sale.order", "sale.order.line", "product.product"])
async def test_each_described_field_can_be_read_or_is_named_in_one_error(seller, model):
    fields = [row["field"] for row in await seller.describe(model) if "2many" not in row["type"]]
    try:
        table = await seller.search(model, fields=fields, limit=1)
    except GateError as error:
        denied = re.search(r"may not read: (.*)\. Leave", str(error))[1].split(", ")
        table = await seller.search(model, fields=[name for name in fields if name not in denied], limit=1)
    assert len(table.rows[0]) > 0.8 * len(fields)


async def test_a_custom_model_gets_derived_fields(connect, odoo):
    if not odoo.call("ir.model", "search", [("model", "=", "x_ledger_gadget")]):
        kinds = {
            "x_name": "char",
            "x_date": "date",
            "x_manual": "html",
            "x_photo": "binary",
            "x_api_key": "char",
        }
        fields = [
            (0, 0, {"name": name, "ttype": kind, "field_description": f"The {kind}"})
            for name, kind in kinds.items()
        ]
        access = [(0, 0, {"name": "gadgets", "perm_read": True, "perm_create": True})]
        odoo.call(
            "ir.model",
            "create",
            {"name": "Gadget", "model": "x_ledger_gadget", "field_id": fields, "access_ids": access},
        )
        odoo.call(
            "x_ledger_gadget", "create", {"x_name": "Sprocket", "x_date": "2026-03-04", "x_api_key": "k"}
        )
    gate = await connect("employee", GADGET)
    assert (
        str(await gate.search("x_ledger_gadget")) == "id\tx_name\tx_date\n1\tSprocket\t2026-03-04\n# total: 1"
    )
    assert ("x_date", "date", "(The date)") in (await gate.describe("x_ledger_gadget")).rows
    assert column(await gate.read_resource("odoo://find-model/gadgets"), "model") == ["x_ledger_gadget"]


async def test_describe_gives_selection_keys_in_brief_and_labels_on_request(seller):
    brief = {row["field"]: row for row in await seller.describe("sale.order")}
    assert brief["state"]["values"].startswith("draft|sent|sale|")
    assert brief["partner_id"] == {"field": "partner_id", "type": "many2one*", "values": "res.partner"}
    assert "message_ids" not in brief
    full = {row["field"]: row for row in await seller.describe("sale.order", "status")}
    assert "sale=Sales Order" in full["state"]["values"]
    assert "partner_id" not in full


async def test_explain_names_the_rule(as_user):
    gate = await as_user("employee", NO_EMAIL)

    async def verdict(*what):
        return (await gate.explain(*what)).rows[-1][1:]

    assert await verdict("res.partner", "city") == ("yes", 'the policy gives res.partner access = "read"')
    assert await verdict("res.partner", "email") == ("no", "the policy hides res.partner.email")
    assert await verdict("res.partner", "parent_id.email") == ("no", "the policy hides res.partner.email")
    assert "derived from email" in (await verdict("res.partner", "email_normalized"))[1]
    assert await verdict("res.partner", "image_128") == ("never", "files and images are never sent")
    assert await verdict("hr.employee") == ("no", "the policy does not name hr.employee")
    assert await verdict("sale.order", "name") == ("no", "this Odoo user has no right to read it")


async def test_policy_check_finds_each_kind_of_gap(connect):
    policy = """
        models."pos.order".access = "read"
        models."purchase.order".access = "read"
        models."sale.order" = { access = "read", fields = ["name", "stat", "partner_id", "access_token"] }
    """
    findings = [" ".join(row) for row in (await (await connect("seller", policy)).check_policy()).rows]
    for expected in (
        "error pos.order not installed",
        "notice purchase.order this Odoo user has no right",
        "error sale.order unknown field stat. Did you mean state",
        "error sale.order access_token is listed, but cannot leave",
        "notice sale.order look-up missing: partner_id",
    ):
        assert any(finding.startswith(expected) for finding in findings), findings


async def test_standard_has_no_gap_for_an_administrator(admin):
    assert (await admin.check_policy()).rows == []


async def test_a_models_row_limit_bounds_searches_groups_and_reports_and_says_so(as_user):
    gate = await as_user("admin", 'extends = "standard"\n[models."sale.order"]\nlimit = 2')
    asked = await gate.search("sale.order", limit=50)
    assert (len(asked.rows), asked.next_offset) == (2, 2)
    assert "limit 50 was read as 2" in asked.notes
    assert len((await gate.search("sale.order")).rows) == 2
    assert len((await gate.aggregate("sale.order", group_by=["name"])).rows) == 2
    assert len((await gate.report("quotations")).rows) == 2
    assert len((await gate.search("res.partner")).rows) == 20


async def test_explain_takes_a_field_as_it_names_one(seller):
    assert (await seller.explain("res.partner.email")).rows[0][:2] == ("res.partner.email", "yes")
    assert "does not name res.partner.bank" in str(await seller.explain("res.partner.bank"))
    assert "Did you mean email" in str(await seller.explain("res.partner", "emial"))


@pytest.mark.on("19-json2", "14")
async def test_the_check_finds_a_second_approver_that_is_no_group(connect, proxy):
    async def findings(group):
        gate = await connect("seller", f'extends = "standard"\nsecond_approver = "{group}"', url=proxy.url)
        return [row["finding"] for row in await gate.check_policy() if row["level"] == "error"]

    assert await findings("account.group_account_manager") == []
    for group in ("account.group_acount_manager", "base.main_company"):
        assert await findings(group) == [
            f"second_approver: this Odoo has no group {group}, so nobody could approve"
        ]


async def test_a_brief_description_leaves_out_captions_and_keeps_what_is_typed_in(admin):
    fields = {row["field"] for model in ("res.company", "sale.order") for row in await admin.describe(model)}
    assert {"street", "city", "order_line", "amount_total"} <= fields
    assert not {"partner_credit_warning", "message_ids", "company_price_include"} & fields
