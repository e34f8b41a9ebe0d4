import pytest
from mcp import Client
from support.checks import column, refusal

from odoogate import GateError
from odoogate.agents.readiness import missing
from odoogate.agents.roles import DEFAULT, Roles
from odoogate.api import open_gate
from odoogate.mcp.server import build_server
from odoogate.policy.grants import granted_methods, grants
from odoogate.policy.rules import load_policy, preset_names
from odoogate.settings import load_settings

ROLES = Roles().all()
WRITERS = sorted(ROLES.keys() - {DEFAULT})
CONSENT = [None, "approve", "drafts", "auto"]


def test_the_roles_are_the_presets_and_a_default_that_only_reads():
    assert sorted(set(preset_names()) - {"standard", "read-only"}) == WRITERS
    assert not granted_methods(ROLES[DEFAULT].policy(load_policy("bookkeeper")))
    assert not granted_methods(ROLES[DEFAULT].policy(None))


@pytest.mark.parametrize("name", WRITERS)
def test_a_writing_role_can_attach_can_see_and_is_told_when_and_how(name):
    role = ROLES[name]
    assert "attach" in granted_methods(role.policy(None))
    assert "vision" in role.capabilities
    assert all(words in role.full_instructions for words in ("When to attach", "What counts as success"))


@pytest.mark.parametrize("company", preset_names())
def test_no_role_gets_a_grant_that_the_company_or_the_role_lacks(company):
    ceiling = load_policy(company)
    for role in map(ROLES.get, WRITERS):
        both = role.policy(ceiling)
        for limit in (ceiling, role.policy(None)):
            for model, rule in both.rules.items():
                assert set(rule.writable) <= set(limit.rules[model].writable)
                for method, how in grants(both, model).items():
                    assert CONSENT.index(how) <= CONSENT.index(grants(limit, model).get(method))


def test_a_role_of_ones_own_is_read_as_notepad_saves_it(home):
    (home / "roles").mkdir(parents=True)
    text = 'description = "Mahnt"\r\npreset = "bookkeeper"\r\ninstructions = "Sei höflich, $5."\r\n'
    (home / "roles/collector.toml").write_text(text, encoding="utf-8-sig", newline="")
    role = Roles(home).find("collector")
    assert "vision" in role.capabilities
    assert "Sei höflich, $5." in role.prompt.render({})
    assert "When to attach" in role.full_instructions


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('presett = "sales"', "Did you mean preset?"),
        ('preset = "x.toml"', "one of"),
        ('tier = "best"', "tier:"),
    ],
)
def test_a_slip_in_a_role_is_named(home, line, said):
    (home / "roles").mkdir(parents=True)
    (home / "roles/own.toml").write_text(f'description = "d"\ninstructions = "i"\n{line}')
    with pytest.raises(GateError, match=r"own\.toml") as caught:
        Roles(home).all()
    assert said in str(caught.value)


async def test_each_role_is_an_mcp_prompt():
    settings = load_settings()
    async with open_gate(settings, "mcp"), Client(build_server(None, settings, dialogs=False)) as client:
        assert ROLES.keys() <= {prompt.name for prompt in (await client.list_prompts()).prompts}
        (message,) = (await client.get_prompt("bookkeeper")).messages
    assert "expected_total" in message.content.text


@pytest.mark.on("19-json2", "14")
async def test_a_role_sees_only_fields_that_both_policies_let_out(connect):
    company = await connect(
        policy="""
        extends = "read-only"
        [models]
        "res.partner" = { hide = ["email"] }
        "product.product" = { fields = ["name"] }
        "stock.location" = { fields = ["*"], hide = ["location_id"] }
        "res.country" = { fields = ["*"] }
        "hr.employee" = { access = "read" }
        """
    )
    gate = company.under(ROLES["bookkeeper"].policy(company.policy()), "agent")
    closed = [
        ("res.partner", "email_normalized"),
        ("product.product", "list_price"),
        (
            "stock.location",
            "complete_name",
        ),  # which the role lists, and is a copy of the hidden parent's name
        ("res.country", "phone_code"),
        ("hr.employee", "name"),
        ("account.payment", "amount"),
    ]
    for model, field in closed:
        await refusal(gate.search(model, fields=[field]), "NOT_EXPOSED")
    lines = await gate.search("sale.order.line", [("product_id", "=", "Office Lamp")], fields=["product_id"])
    assert {product.name for product in column(lines, "product_id")} == {"Office Lamp"}


@pytest.mark.on("19-json2")
async def test_what_a_role_lacks_is_named(connect):
    async def gaps(name, user="admin", company=None, **options):
        gate = await connect(user, **{"allow_write": True, **options})
        return " ".join(await missing(ROLES[name], gate.under(ROLES[name].policy(company), "cli")))

    assert [await gaps(name) for name in ROLES] == [""] * len(ROLES)
    assert "account.move" in await gaps("bookkeeper", "employee")
    assert "--allow-write" in await gaps("sales", allow_write=False)
    assert "action_confirm" in await gaps("sales", company=load_policy("standard"))
