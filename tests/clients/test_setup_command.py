import os
import stat
import subprocess
import sys

import pytest
from setup_support import answers_of, config, run_setup

from odoogate import GateError
from odoogate.cli.private import write_private

WRONG_KEY = "0123456789" * 4
on_19 = pytest.mark.on("19-json2")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def plant(home, text):
    home.mkdir(mode=0o755)
    (home / "config.toml").write_text(text)


@on_19
def test_a_key_is_all_that_odoo_19_needs(odoo, home):
    url, key, *_ = answers_of(odoo, "seller")
    result = run_setup(answers=[f"{url}/odoo/sales?view=list", key])
    assert config(home) == {"url": url, "api_key": key}
    assert "user: seller" in result.output
    assert "Database" not in result.output
    assert (mode(home), mode(home / "config.toml")) == (0o700, 0o600)
    holders = [path.name for path in home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]
    assert holders == ["config.toml"]


@pytest.mark.on("14")
def test_odoo_14_also_needs_the_database_and_the_login_piped_to_a_real_process(odoo, home):
    url, key, db, login = answers = answers_of(odoo, "seller")
    command = [sys.executable, "-m", "odoogate", "setup", "--verbose"]
    done = subprocess.run(command, input="\r\n".join(answers), text=True, capture_output=True, check=True)
    assert config(home) == {"url": url, "api_key": key, "db": db, "username": login}
    assert key not in done.stdout + done.stderr


@on_19
def test_a_password_brings_the_two_further_questions(odoo, home):
    url, _, db, login = answers_of(odoo, "seller")
    password = odoo.running.accounts["seller"].password
    result = run_setup(answers=[url, password, db, login])
    assert config(home) == {"url": url, "api_key": password, "db": db, "username": login}
    assert password not in result.output


@on_19
def test_a_server_that_cannot_choose_a_database_brings_them_too(odoo, proxy, home):
    _, key, db, _ = answers_of(odoo, "seller")
    proxy.fault(lambda exchange: exchange.reply(404), when=lambda request: request.method == "context_get")
    run_setup(answers=[proxy.url, key, db])
    assert config(home) == {"url": proxy.url, "api_key": key, "db": db}


@pytest.mark.on("14")
def test_flags_and_variables_are_the_defaults(odoo, home, monkeypatch):
    url, key, db, login = answers_of(odoo, "seller")
    monkeypatch.setenv("ODOO_API_KEY", key)
    monkeypatch.setenv("ODOO_DB", db)
    result = run_setup("--url", url, "--username", login)
    assert config(home) == {"url": url, "api_key": key, "db": db, "username": login}
    assert key not in result.output


@on_19
def test_a_second_run_changes_what_is_answered_and_keeps_the_rest(odoo, home):
    url, key, db, _ = answers_of(odoo, "seller")
    plant(
        home, f'url = "{url}"\napi_key = "old"\ndb = "{db}"\nusername = "x"\npolicy = "my.toml"\ntimeout = 99'
    )
    (home / "my.toml").write_text('extends = "standard"')
    run_setup(answers=["", key, "", "-"])
    assert config(home) == {"url": url, "api_key": key, "db": db, "policy": "my.toml", "timeout": 99}
    assert (mode(home), mode(home / "config.toml")) == (0o700, 0o600)


@on_19
def test_the_policy_and_company_that_were_tested_are_stored(odoo, home, policy_file, monkeypatch):
    policy = policy_file('[models."res.partner"]\naccess = "read"')
    company = odoo.id_of("res.company", "Lindenquell Handel GmbH")
    monkeypatch.chdir(policy.parent)
    monkeypatch.setenv("ODOO_COMPANY_ID", str(company))
    run_setup("--policy", policy.name, answers=answers_of(odoo, "bookkeeper"))
    assert (config(home)["policy"], config(home)["company_id"]) == (str(policy), company)


@on_19
def test_another_address_gets_nothing_of_the_old_server(odoo, proxy, home):
    url, key, *_ = answers_of(odoo, "seller")
    plant(home, f'url = "{url}"\napi_key = "{key}"\ndb = "old"\ncompany_id = 999\nlocale = "ja"')
    with pytest.raises(GateError, match="no key was given"):
        run_setup(answers=[proxy.url, ""])
    assert not proxy.requests
    run_setup(answers=[proxy.url, key])
    assert config(home) == {"url": proxy.url, "api_key": key, "locale": "ja"}


@on_19
def test_a_wrong_key_leaves_the_file_as_it_was(odoo, home):
    before = f'url = "{odoo.running.url}"  # ours\napi_key = "old"'
    plant(home, before)
    result = run_setup(answers=["", WRONG_KEY])
    assert result.exit_code == 1
    assert "AUTHENTICATION_FAILED" in result.output
    assert "Run `odoogate setup` again" in result.output
    assert WRONG_KEY not in result.output
    assert "mcpServers" not in result.output
    assert (home / "config.toml").read_text() == before


@on_19
def test_a_server_that_is_down_stores_nothing(odoo, proxy, home):
    proxy.fault(lambda exchange: exchange.reply(500), times=99)
    result = run_setup(answers=[proxy.url, WRONG_KEY])
    assert (result.exit_code, "ODOO_UNAVAILABLE" in result.output) == (1, True)
    assert not (home / "config.toml").exists()
    assert not (home / "deepseek-harness").exists()


@on_19
@pytest.mark.parametrize(
    ("answers", "fault"),
    [([WRONG_KEY], "looks like an API key"), (["-"], "no address"), (["", "secret", "données"], "db: ")],
)
def test_an_answer_that_cannot_be_right_is_refused_unsent_and_unquoted(odoo, proxy, home, answers, fault):
    with pytest.raises(GateError, match=fault) as caught:
        run_setup("--url", proxy.url, "--db", "any", answers=answers)
    assert answers[-1] not in str(caught.value)
    assert not proxy.requests
    assert not home.exists()


def test_a_failed_write_leaves_the_old_file_and_no_draft(home, monkeypatch):
    modes = []

    def disk_full(descriptor):
        modes.append(stat.S_IMODE(os.fstat(descriptor).st_mode))
        raise OSError(28, "No space left on device")

    plant(home, "old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(GateError, match="No space left"):
        write_private(home, "config.toml", "new")
    assert {path.name: path.read_text() for path in home.iterdir()} == {"config.toml": "old"}
    assert modes == [0o600]


def test_the_command_list_loads_nothing_heavy_for_setup():
    code = "import sys, odoogate.cli.setup; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pydantic", "httpx2", "mcp", "sqlalchemy", "tomli_w"} & set(loaded.split())
