"""Where settings come from, and what is made of them. No Odoo is needed."""

import re
from pathlib import Path

import pytest

from odoogate.errors import Code, GateError
from odoogate.settings import VARIABLES, load_settings, normalise_url

URL, OTHER = "https://acme.example", "https://other.example"


@pytest.fixture
def save(home):
    def write(name, content):
        home.mkdir(exist_ok=True)
        (home / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return home / name

    return write


def fault(**flags):
    with pytest.raises(GateError) as caught:
        load_settings(**flags).credentials()
    assert caught.value.code is Code.INVALID_CONFIG
    return caught.value.message


def test_a_flag_beats_the_config_file_then_the_environment_then_the_env_file(save, monkeypatch):
    assert load_settings().timeout == 30
    save(".env", "ODOOGATE_TIMEOUT=1")
    assert load_settings().timeout == 1
    monkeypatch.setenv("ODOOGATE_TIMEOUT", "2")
    assert load_settings().timeout == 2
    save("config.toml", "timeout = 3")
    assert load_settings().timeout == 3
    assert load_settings(timeout=4).timeout == 4


def test_an_empty_value_counts_as_absent(save, monkeypatch):
    save(".env", "ODOOGATE_TIMEOUT=1\nODOO_DB=\n")
    monkeypatch.setenv("ODOOGATE_TIMEOUT", " ")
    assert (load_settings().timeout, load_settings().db) == (1, None)


def test_nothing_is_read_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(f"ODOO_URL={OTHER}")
    (tmp_path / "config.toml").write_text(f'url = "{OTHER}"')
    monkeypatch.chdir(tmp_path)
    assert load_settings().url is None


def test_a_stored_policy_path_starts_at_its_file(save, home):
    save("config.toml", 'policy = "strict.toml"')
    assert load_settings().policy == str(home / "strict.toml")


def test_a_tilde_means_the_users_folder_without_a_shell(save, home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    save("mine.toml", "timeout = 3")
    save("mine.env", "ODOO_DB=acme")
    settings = load_settings(home=Path("~/gate"), config=Path("~/mine.toml"), env_file=Path("~/mine.env"))
    assert (settings.home, settings.timeout, settings.db) == (home / "gate", 3, "acme")


@pytest.mark.parametrize(
    ("name", "content"),
    [("config.toml", f'url = "{URL}"\napi_key = "stored"'), (".env", f"ODOO_URL={URL}\nODOO_API_KEY=stored")],
)
def test_a_stored_key_goes_only_to_its_stored_url(save, name, content):
    save(name, content)
    for same in (None, "ACME.example/odoo/sales", f"{URL}:443/"):
        assert load_settings(url=same).credentials() == (URL, "stored")
    for other in (OTHER, "http://acme.example", f"{URL}:8443", f"{URL}/staging", f"{URL}.other.example"):
        assert f"goes only to the URL beside it, which is {URL}." in fault(url=other)


def test_the_environment_cannot_send_a_stored_key_elsewhere(save, monkeypatch):
    monkeypatch.setenv("ODOO_URL", OTHER)
    save(".env", f"ODOO_URL={URL}\nODOO_API_KEY=stored")
    assert "goes only to" in fault()
    save("config.toml", 'api_key = "stored"')
    assert "goes only to" in fault()


def test_the_environments_login_does_not_go_to_the_config_files_server(save, monkeypatch):
    for name, value in {"ODOO_URL": OTHER, "ODOO_API_KEY": "theirs", "ODOO_DB": "other"}.items():
        monkeypatch.setenv(name, value)
    save("config.toml", f'url = "{URL}"')
    assert "goes only to" in fault()
    assert load_settings().db is None


def test_settings_do_not_print_the_key():
    assert "hunter2" not in repr(load_settings(api_key="hunter2"))


@pytest.mark.parametrize(
    ("typed", "root"),
    [
        (f" {URL}/ ", URL),
        ("acme.example", URL),
        ("HTTPS://Acme.Example:443/odoo/action-12/7", URL),
        (f"{URL}/web#action=1&cids=1", URL),
        (f"acme.example/web/login?redirect={OTHER}", URL),
        (f"{URL}/xmlrpc/2/common", URL),
        (f"{URL}/erp/web", f"{URL}/erp"),
        (f"{URL}/webshop", f"{URL}/webshop"),
        ("https://odoo/odoo", "https://odoo"),
        ("http://odoo_web:8069", "http://odoo_web:8069"),
        ("https://möbel.example", "https://möbel.example"),
        ("Localhost:8069", "http://localhost:8069"),
        ("[::1]:8069/web", "http://[::1]:8069"),
        ("localhost.example", "https://localhost.example"),
    ],
)
def test_an_address_is_cut_to_the_servers_root(typed, root):
    assert normalise_url(typed) == root


@pytest.mark.parametrize(
    "typed",
    [
        *("ftp://acme.example", "https://", "http:/acme.example", "https//acme.example", f'"{URL}"'),
        *("https://me:hunter2@acme.example", f"{URL}:99999", f"{URL}:0", "https://acme..example"),
        *("https://<your company>.example", "${ODOO_URL}", "https://[::1"),
    ],
)
def test_what_is_no_address_is_refused_with_its_source(typed, monkeypatch):
    monkeypatch.setenv("ODOO_URL", typed)
    text = fault()
    assert "must look like" in text
    assert "in the environment" in text
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("default_limit", [1, 100], [0, 101, 1.5, True]),
        ("timeout", [0.5, 300], [0, 301, "30s", "nan", "inf", True]),
        ("max_response_bytes", [1, 50 * 2**20], [0, 50 * 2**20 + 1, "1MB"]),
        ("company_id", [1], [0, "1,2", "Acme", True]),
        ("transport", ["auto", "json2", "jsonrpc"], ["xmlrpc"]),
        ("locale", ["ja", "zh-TW"], ["de"]),
        ("db", ["acme-2027"], ["a\nb"]),
    ],
)
def test_a_value_is_held_to_its_range(name, good, bad):
    assert [getattr(load_settings(**{name: value}), name) for value in good] == good
    for value in bad:
        assert f"{name} ({VARIABLES[name]}) in the options must be " in fault(**{name: value})


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ('polcy = "strict.toml"', "Did you mean policy?"),
        ('ODOO_API_KEY = "hunter2"', "Did you mean api_key"),
        ('password = "hunter2"', "The settings are url, api_key"),
        ('[odoo]\napi_key = "hunter2"', "no sections"),
        ("api_key = hunter2", "line 1"),
        ("api_key = \u201chunter2\u201d", "left double quotation mark"),
        ('api_key =\xa0"hunter2"', "no-break space"),
        (r'policy = "C:\Users\own.toml"', "single quotes"),
        (r'workspace = "C:\new\files"', "single quotes"),
        ('api_key = ["hunter2"]', "must be text"),
    ],
)
def test_a_slip_in_the_config_file_is_explained(save, content, hint):
    file = save("config.toml", content)
    text = fault()
    assert hint in text
    assert str(file) in text
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ODOOGATE_POLCY", "ODOOGATE_POLICY"),
        ("ODOO_POLICY", "ODOOGATE_POLICY"),
        ("odoogate_policy", "ODOOGATE_POLICY"),
        ("ODOO_COMPANY", "ODOO_COMPANY_ID"),
        ("ODOO_APIKEY", "ODOO_API_KEY"),
    ],
)
def test_a_misspelt_variable_is_not_passed_over(save, monkeypatch, typed, meant):
    file = save(".env", f"{typed}=2")
    assert f"Did you mean {meant}?" in fault()
    file.unlink()
    monkeypatch.setenv(typed, "2")
    assert f"Did you mean {meant}?" in fault()


def test_the_variables_of_other_tools_are_left_alone(monkeypatch):
    for name in ("ODOO_RC", "ODOO_VERSION", "ODOO_USER", "ODOO_DB_HOST", "ODOO_TIMEOUT", "ODOO_LOCALE"):
        monkeypatch.setenv(name, "2")
    assert load_settings().timeout == 30


@pytest.mark.parametrize(
    "line",
    ['ODOOGATE_POLICY="strict', "ODOOGATE_POLICY: x", "set ODOOGATE_POLICY=x", "$env:ODOO_DB='x'", "x"],
)
def test_an_unreadable_line_of_the_env_file_is_not_passed_over(save, line):
    save(".env", f"ODOO_DB=acme\n\n{line}\n")
    assert "line 3 is not NAME=value" in fault()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", f"\ufeffODOO_URL = {URL}/ # live\r\n\r\n# mine\r\nexport ODOO_API_KEY='pä${{ss}} #1'"),
        ("config.toml", f"\ufeffurl = ' {URL}/' # live\r\n\r\napi_key='pä${{ss}} #1'"),
    ],
)
def test_files_are_read_as_windows_saves_them(save, name, content):
    save(name, content)
    assert load_settings().credentials() == (URL, "pä${ss} #1")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", [".env", "config.toml"])
def test_another_encoding_is_named_as_the_fault(save, name, encoding):
    save(name, ("# Müller" if encoding == "cp1252" else "ODOO_DB=acme").encode(encoding))
    assert "Save it again as UTF-8" in fault()


def test_a_named_file_must_exist(home):
    assert "cannot read" in fault(config=home / "absent.toml")
    assert "cannot read" in fault(env_file=home / "absent.env")


def test_every_setting_and_error_code_is_documented():
    pages = (Path(__file__).parents[2] / "docs" / name for name in ("settings.md", "team-server.md"))
    page = "".join(each.read_text(encoding="utf-8") for each in pages)
    documented = set(re.findall(r"`([\w-]+)`", page))
    assert {*VARIABLES, *VARIABLES.values(), *Code} - documented == set()
