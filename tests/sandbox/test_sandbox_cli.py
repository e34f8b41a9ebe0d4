import pytest
from typer.testing import CliRunner

from odoogate.cli.sandbox import app
from odoogate.errors import Code


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ODOOGATE_SANDBOX_DIR", str(tmp_path / "sandbox"))
    return tmp_path / "sandbox"


def invoke(*arguments):
    return CliRunner().invoke(app, arguments)


def test_status_and_down_of_a_sandbox_that_never_ran_create_nothing(folder):
    status = invoke("status")
    assert (status.exit_code, "not running" in status.stdout) == (1, True)
    assert invoke("down").exit_code == 0
    assert not folder.exists()


@pytest.mark.parametrize(
    "option",
    [("--name", "../x"), ("--name", 'a"b'), ("--version", "13"), ("--version", "x"), ("--source", "/")],
)
def test_a_bad_option_is_refused_before_anything_is_made(folder, option):
    assert invoke("up", *option).exception.code == Code.INVALID_INPUT
    assert not folder.exists()


def test_a_folder_that_cannot_be_used_is_a_clear_error(folder):
    folder.touch()
    assert "set ODOOGATE_SANDBOX_DIR" in invoke("up").exception.message


@pytest.mark.odoo
def test_status_prints_the_address_and_every_key(sandboxes, instance):
    _, running = sandboxes("19")
    printed = invoke("status", "--name", instance).stdout
    assert running.url in printed
    assert all(account.key in printed for account in running.accounts.values())
