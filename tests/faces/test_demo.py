import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urljoin

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from support.server import Console

from odoogate.sandbox import Sandbox

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.odoo


@pytest.fixture
def demo_sandbox():
    sandbox = Sandbox("19")
    was_running = sandbox.status()
    yield
    if not was_running:
        sandbox.down()


async def check_demo(printed):
    assert re.search(r"\d+ JPY", printed)
    assert "/odoo/assistant-exposure" in printed
    assert "NOT_EXPOSED: sale.order.access_token" in printed
    entry = json.loads(re.search(r"^\{$.*^\}$", printed, re.MULTILINE | re.DOTALL)[0])["mcpServers"]["odoo"]
    async with Client(StdioServerParameters(**entry)) as client:
        assert "login\tadmin" in (await client.call_tool("odoo_server_info", {})).content[0].text


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.mark.usefixtures("demo_sandbox")
async def test_the_demo_answers_refuses_and_prints_an_entry_and_a_sign_in_that_work():
    await check_demo(printed := run(sys.executable, "-m", "odoogate", "demo"))
    assert re.search(r"Simulated provider.*there are \d+ quotations", printed)
    address, login, key = re.search(r"(http\S+) +login: (\S+) +API key: (\S+)", printed).groups()
    with Console(base_url=address, trust_env=False, timeout=120) as console:
        assert console.submit("/sign-in", login=login, key=key).status_code == 303
        assert "Policy for everyone" in console.get("/exposure").text
    address, login, password = re.search(r"(http\S+) +login: (\S+) +password: (\S+)", printed).groups()
    with httpx2.Client(trust_env=False, timeout=120) as client:
        params = {"db": "odoo19_demo", "login": login, "password": password}
        client.post(urljoin(address, "/web/session/authenticate"), json={"params": params})
        action = {"params": {"action_id": address.rpartition("/")[2]}}
        assert client.post(urljoin(address, "/web/action/load"), json=action).json()["result"]["res_id"]


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    addon = [f"odoogate/sandbox/{path}" for path in run("git", "ls-files", "addons", cwd=ROOT).split()]
    with zipfile.ZipFile(built) as archive:
        assert {*run("git", "ls-files", cwd=ROOT / "src").split(), *addon} <= set(archive.namelist())
    return built


@pytest.mark.slow
@pytest.mark.usefixtures("demo_sandbox")
@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
async def test_the_base_install_runs_the_demo_elsewhere_with_no_agent_or_postgresql_library(tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", source(tmp_path))
    assert not re.search("(?i)pydantic.ai|openai|anthropic|psycopg", run(tmp_path / "venv/bin/pip", "freeze"))
    await check_demo(run(tmp_path / "venv/bin/odoogate", "demo", cwd=tmp_path))
