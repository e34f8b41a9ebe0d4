"""A whole build from a source tree, cut down to Odoo's smallest apps so that it takes about a minute."""

import shutil
import tempfile
from pathlib import Path

import pytest

from odoogate.sandbox import Sandbox, templates
from odoogate.sandbox.postgres import Postgres

SEED = """
import json
key = env["res.users.apikeys"].with_user(2).sudo()._generate(None, "test", None)
print(json.dumps({"admin": {"login": "admin", "password": "admin", "key": key, "tz": "UTC"}}))
"""


@pytest.fixture
def checkout(tmp_path):
    """Odoo 19 laid out as its repository is, with a pin that cannot be installed."""
    packaged = Sandbox("19", name="test").server().source
    root = tmp_path / "checkout"
    shutil.copytree(packaged.root / "odoo", root / "odoo", ignore=shutil.ignore_patterns("addons"))
    for addon in packaged.root.glob("odoo/addons/*/__manifest__.py"):
        link = root / ("odoo/addons" if addon.parent.name == "base" else "addons") / addon.parent.name
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(addon.parent)
    (root / "requirements.txt").write_text("lxml==5.2.1\nlxml==4.9.3\n")
    return root


@pytest.mark.slow
@pytest.mark.odoo
def test_a_source_tree_is_built_once_and_a_new_seed_reuses_the_base(checkout, tmp_path, monkeypatch):
    seed = tmp_path / "seed.py"
    monkeypatch.setattr(templates, "APPS", ("web", "rpc"))
    monkeypatch.setattr(templates, "SEED", seed)
    steps = []
    with tempfile.TemporaryDirectory() as home:
        monkeypatch.setenv("ODOOGATE_SANDBOX_DIR", home)
        sandbox = Sandbox(source=checkout, progress=steps.append)
        try:
            seed.write_text(SEED)
            first = sandbox.up()
            seed.write_text(SEED + "# changed")
            second = sandbox.up()
        finally:
            sandbox.down()
        assert not Postgres(Path(home), print).daemon.alive()
    assert (second.version, second.url) == (19, first.url)
    assert second.accounts != first.accounts
    assert sum(step.startswith("Building") for step in steps) == 1
    assert sum(step.endswith("Trying newer releases") for step in steps) == 1
