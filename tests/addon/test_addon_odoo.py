"""The addon's own tests, in Odoo's runner. ADDON_TESTS=:TestAudit chooses among them."""

import os
import re
import subprocess

import pytest

from odoogate.sandbox import addon
from odoogate.sandbox.process import free_port


@pytest.mark.on("19-jsonrpc")
def test_the_addons_odoo_tests_all_run_and_pass(odoo):
    server, chosen = odoo.sandbox.server(), os.environ.get("ADDON_TESTS", "")
    options = ["--stop-after-init", f"--http-port={free_port()}", f"--test-tags=/{addon.NAME}{chosen}"]
    done = subprocess.run(
        server.command("server", *options, "--max-cron-threads=0"),
        env=server.environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    faults = re.findall(
        r"^\S+ \S+ \d+ (?:ERROR|CRITICAL) .*?(?=^\d{4}-|\Z)", done.stderr, re.DOTALL | re.MULTILINE
    )
    if faults or done.returncode:
        pytest.fail("".join(faults) or done.stderr[-5000:], pytrace=False)
    written = sum(file.read_text().count("    def test_") for file in addon.FOLDER.glob("*/tests/test_*.py"))
    assert chosen or f"0 failed, 0 error(s) of {written} tests" in done.stderr
