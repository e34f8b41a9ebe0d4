"""`make conformance`: the official MCP suite, in both eras. It needs Node 24 on PATH."""

import asyncio
import json
import re
import shutil
import subprocess
from fnmatch import fnmatch

import pytest
import uvicorn
from team import rig

from odoogate.sandbox.process import free_port, poll
from odoogate.team.team import Team
from odoogate.team.tokens import Kind
from odoogate.web.app import build_app

pytestmark = [pytest.mark.odoo, pytest.mark.slow]

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
# Scenarios, or ERA/scenarios. Some of them pass on an error's text, and those are not counted either.
NOT_APPLICABLE = {
    "call the suite's own test tools, prompts or resources": (
        "tools-call-* prompts-get-* resources-read-* resources-templates-read elicitation-* "
        "input-required-result-* json-schema-2020-12 http-custom-header-server-validation"
    ),
    "test a capability that is not declared": (
        "completion-complete logging-set-level resources-subscribe resources-unsubscribe tasks-*"
    ),
    "need a session": f"server-session-lifecycle server-sse-polling {rig.OLD}/server-sse-multiple-streams",
}
CHECKS_OF_A_TEST_TOOL = (
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
)


@pytest.fixture
async def address(odoo19, keys, home):
    """The team server's app. The suite cannot send a token, so a real one is added on the way in."""

    async def with_token(scope, receive, send):
        scope.get("headers", []).append((b"authorization", f"Bearer {token}".encode()))
        await app(scope, receive, send)

    team = Team(rig.settings_of(odoo19.running, home, port=free_port(), policy="sales", allow_write=True))
    token = await team.tokens.issue(await team.enrol("team-ana", keys["team-ana"], "cli"), Kind.GATEWAY)
    app, server = (
        build_app(team),
        uvicorn.Server(uvicorn.Config(with_token, port=team.settings.port, log_config=None)),
    )
    serving = asyncio.create_task(server.serve())
    assert await asyncio.to_thread(poll, lambda: server.started, 60)
    yield f"{team.settings.address}/mcp"
    server.should_exit = True
    await serving


def run_suite(address, era, folder):
    """Each scenario's checks."""
    version = subprocess.check_output(["node", "--version"], text=True) if shutil.which("node") else "v0"
    assert int(re.search(r"\d+", version)[0]) >= 24, "The conformance suite needs Node 24 or later on PATH."
    command = ["npx", "--yes", SUITE, "server", "--url", address, "--requirements", era, "-o", folder]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=1200, check=False)
    assert "Total:" in ran.stdout, ran.stdout + ran.stderr
    return {
        re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", file.parent.name)[1]: json.loads(file.read_text())
        for file in sorted(folder.glob("*/checks.json"))
    }


@pytest.mark.parametrize("era", rig.ERAS)
async def test_every_scenario_that_applies_passes(address, era, tmp_path):
    scenarios = await asyncio.to_thread(run_suite, address, era, tmp_path / "results")
    lines = [f"\n{era}: {len(scenarios)} scenarios"]
    for reason, patterns in NOT_APPLICABLE.items():
        own = [pattern.removeprefix(f"{era}/") for pattern in patterns.split()]
        aside = [scenarios.pop(name) for name in list(scenarios) if any(fnmatch(name, each) for each in own)]
        lines.append(f"  {len(aside)} {reason}")
    checks = [
        check for each in scenarios.values() for check in each if check["id"] not in CHECKS_OF_A_TEST_TOOL
    ]
    passed = sum(check["status"] == "SUCCESS" for check in checks)
    lines.append(f"  {len(scenarios)} apply, and pass {passed} checks: {', '.join(scenarios)}")
    assert not [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
    assert {"tools-list", "dns-rebinding-protection"} <= scenarios.keys()
    assert all("SUCCESS" in [check["status"] for check in each] for each in scenarios.values())
    print("\n".join(lines))  # noqa: T201
