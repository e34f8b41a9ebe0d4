import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from setup_support import answers_of, patches, run_setup, servers

from odoogate import GateError

AWKWARD = """Zoë's "new" $home \\ 🏠"""


@pytest.fixture
def workspace(tmp_path):
    """A working folder whose files would break a server that read them."""
    folder = tmp_path / "workspace"
    folder.mkdir()
    for name in ("odoogate.py", "typer.py", "config.toml"):
        (folder / name).write_text("raise SystemExit(3)")
    return folder


async def login_of(server, workspace, **variables):
    environment = {"PATH": str(workspace), "PYTHONPATH": ".", **variables, **server.get("env", {})}
    start = StdioServerParameters(
        command=server["command"], args=server["args"], env=environment, cwd=workspace
    )
    async with Client(start) as client:
        text = (await client.call_tool("odoo_server_info", {})).content[0].text
    assert "login\t" in text, text
    return dict(line.split("\t") for line in text.splitlines() if "\t" in line)["login"]


@pytest.mark.on("14")
async def test_every_entry_starts_the_server_as_the_stored_user(odoo, tmp_path, workspace, monkeypatch):
    linked = tmp_path / "my python"
    linked.symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(linked / Path(sys.executable).relative_to(sys.prefix)))
    answers = answers_of(odoo, "seller")
    result = await asyncio.to_thread(run_setup, "--home", tmp_path / AWKWARD, answers=answers)
    server, *others = servers(result.output).values()
    assert others == [server] * 4
    assert server["command"] == sys.executable
    assert await login_of(server, workspace) == "seller"
    assert answers[1] not in result.output


@pytest.mark.on("19-json2")
async def test_the_default_home_is_found_without_being_named(odoo, tmp_path, workspace, monkeypatch):
    monkeypatch.delenv("ODOOGATE_HOME")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    result = await asyncio.to_thread(run_setup, answers=answers_of(odoo, "bookkeeper"))
    server = servers(result.output)["Codex"]
    assert "--home" not in server["args"]
    assert await login_of(server, workspace) == "bookkeeper"


@pytest.mark.on("19-json2")
async def test_the_plugin_starts_the_server_whatever_variables_it_inherits(odoo, home, workspace):
    result = await asyncio.to_thread(run_setup, answers=answers_of(odoo, "seller"))
    folder = home / "deepseek-harness"
    patch = folder / json.loads((folder / "package.json").read_text())["dsh"]["bundle"]["patch"]
    assert patches(result.output, "DeepSeek Harness") == [str(patch)]
    (row,) = json.loads(patch.read_text())[0]["insert"]
    inherited = {"ODOOGATE_HOME": str(workspace), "ODOOGATE_POLICY": "config.toml"}
    assert await login_of(row["config"], workspace, **inherited) == "seller"


@pytest.mark.parametrize(("variable", "below"), [("XDG_DATA_HOME", "odoogate"), ("ODOOGATE_HOME", "")])
def test_a_home_that_a_variable_chose_is_named(variable, below, tmp_path, monkeypatch):
    monkeypatch.delenv("ODOOGATE_HOME")
    monkeypatch.setenv(variable, str(tmp_path))
    assert servers(run_setup("--print").stdout)["Cursor"]["args"][-2:] == ["--home", str(tmp_path / below)]


@pytest.mark.on("19-json2")
def test_print_gives_the_same_entries_without_a_question_or_a_request(odoo, proxy):
    first = run_setup(answers=[proxy.url, odoo.login("seller")["api_key"]])
    proxy.requests.clear()
    again = run_setup("--print")
    assert again.output.startswith("\nClaude Desktop")
    assert first.output.endswith(again.output)
    assert not proxy.requests


def test_print_says_when_no_key_is_stored_and_still_makes_a_private_home(home):
    assert "No key is stored" in run_setup("--print").stderr
    assert home.stat().st_mode & 0o777 == 0o700


def test_print_refuses_a_setting_that_it_would_drop():
    with pytest.raises(GateError, match="--company-id would have no effect"):
        run_setup("--print", "--company-id", 1)


def test_the_harness_log_is_warned_of_with_a_way_to_stop_it():
    output = run_setup("--print").stdout
    assert "attaches its session log" in output
    stopper = Path(patches(output, "Warning")[-1])
    assert json.loads(stopper.read_text()) == [{"id": "session-log-deepseek", "disabled": True}]
