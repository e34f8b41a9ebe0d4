import pytest

from odoogate import GateError
from odoogate.policy.rules import load_policy
from odoogate.policy.secrets import is_secret_model, why_secret

DESIGNED = """
extends = "standard"
follow_relations = false
archived = true

[models."res.partner"]
access = "read"
hide = ["vat"]

[models."account.move"]
access = "read"
create = "auto"
writable = ["partner_id", "ref"]
actions = { action_post = "approve" }
"""


@pytest.fixture
def load(policy_file):
    return lambda text: load_policy(str(policy_file(text)))


def test_a_file_extends_a_preset(load):
    policy = load(DESIGNED)
    assert (policy.follow_relations, policy.archived) == (False, True)
    assert policy.rules["res.partner"].hide == ["vat"]
    assert policy.rules["account.move"].actions == {"action_post": "approve"}
    assert policy.rules["sale.order"].access == "read"


def test_without_extends_nothing_is_exposed(load):
    assert load("archived = true").rules == {}


def test_leaving_a_key_out_never_widens_the_preset(load):
    policy = load(
        'extends = "standard"\nmodels."res.users".access = "read"\nmodels."account.move".hide = ["ref"]'
    )
    assert policy.rules["res.users"].fields == ["name", "login"]
    assert {"ref", "invoice_payments_widget"} <= set(policy.rules["account.move"].hide)


def test_standard_has_no_employees_bank_accounts_or_messages():
    names = load_policy("standard").rules
    assert not [
        name for name in names if name.startswith(("hr.", "mail.", "res.partner.bank", "res.bank", "ir."))
    ]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('extend = "standard"', "extend is not a key. Did you mean extends?"),
        ('extends = "standart"', "Did you mean standard?"),
        ("follow_relation = false", "Did you mean follow_relations?"),
        ('follow_relations = "false"', "follow_relations: Input should be a valid boolean"),
        ('[model."res.partner"]\naccess = "read"', "Did you mean models?"),
        (
            '[models."res.partner"]\naccess = "read"\nhdie = ["vat"]',
            'models."res.partner".hdie is not a key. Did you mean hide?',
        ),
        ('[models."res.partner"]\naccess = "name"', "Did you mean names?"),
        (
            '[models."res.partner"]\naccess = "read"\nhide = "vat"',
            'models."res.partner".hide: Input should be a valid list',
        ),
        ('[models."res.partner"]\naccess = "read"\nhide = ["vat, email"]', 'models."res.partner".hide.0'),
        ('[models."res.partner"]\naccess = "read"\narchived = false', "move archived to the top"),
        ('[models.res.partner]\naccess = "read"', '[models."res.partner"]'),
        ('extends = "standard"\n[models."res.partnr"]\nhide = ["vat"]', "Did you mean res.partner"),
        ('extends = "standard"\n[models."Res.Partner"]\naccess = "none"', "Did you mean res.partner"),
        ("extends = standard", "line 1"),
    ],
)
def test_a_typo_is_an_error_that_names_its_key(load, text, told):
    with pytest.raises(GateError, match=r"^INVALID_CONFIG") as caught:
        load(text)
    assert told in str(caught.value)


def test_a_file_saved_by_notepad_is_the_same_policy(load, tmp_path):
    path = tmp_path / "windows.toml"
    path.write_bytes(DESIGNED.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_policy(str(path)).rules == load(DESIGNED).rules
    path.write_bytes(DESIGNED.encode("utf-16"))
    with pytest.raises(GateError, match="Save it again as UTF-8"):
        load_policy(str(path))


def test_a_preset_is_never_shadowed_by_a_file_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "standard").write_text('models."hr.employee".access = "read"')
    monkeypatch.chdir(tmp_path)
    assert "hr.employee" not in load_policy("standard").rules


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "smtp_pass",
        "access_token",
        "x_studio_ApiKey",
        "x_clientsecret",
        "totp_secret",
        "l10n_sa_otp",
        "signature",
        "pin",
        "keys",
        "webhook_url",
        "invitation_url",
        "signup_url",
        "adyen_hmac_key",
        "authorize_transaction_key",
        "pem_key",
        "attendance_kiosk_key",
        "ssnid",
        "passport_id",
        "identification_id",
        "acc_number",
        "x_session_id",
        "x_credentials",
    ],
)
def test_text_named_like_a_secret_is_never_sent(name):
    assert why_secret("res.partner", name, "char")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("require_signature", "boolean"),
        ("payment_token_id", "many2one"),
        ("payment_token_count", "integer"),
        ("current_session_state", "selection"),
        ("x_footprint", "char"),
        ("x_secretary", "char"),
        ("x_shipping_note", "text"),
        ("barcode", "char"),
    ],
)
def test_a_name_that_merely_holds_such_a_word_is_ordinary(name, kind):
    assert why_secret("res.partner", name, kind) is None


def test_models_that_hold_secrets_are_known():
    assert all(
        map(is_secret_model, ["ir.config_parameter", "res.users.apikeys", "mail.push.device", "mail.mail"])
    )
    assert not any(map(is_secret_model, ["res.users", "mail.message", "res.company", "pos.session"]))
