"""The assistant addon in a sandbox. It goes into each instance, so the templates do not depend on it."""

import hashlib
import re
import shutil
from importlib import metadata
from pathlib import Path

from odoogate.sandbox.server import Server

NAME = "odoogate_assistant"
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the addons beside this file; a clone has them at its top.
_PLACES = (Path(__file__).with_name("addons"), _PACKAGE.parents[1] / "addons")
FOLDER = next((place for place in _PLACES if (place / NAME).is_dir()), _PLACES[0])

# Odoo's own jobs would send mail, reorder stock and post entries behind a test's back.
_ONLY_OWN_JOBS = f"""
own = env["ir.model.data"].search([("module", "=", "{NAME}"), ("model", "=", "ir.cron")]).mapped("res_id")
env["ir.cron"].search([("id", "not in", own)]).active = False
"""


def fingerprint() -> str:
    digest = hashlib.sha256(bytes(FOLDER))
    for file in sorted((FOLDER / NAME).rglob("*")):
        parts = file.relative_to(FOLDER).parts
        if file.is_file() and not {"__pycache__", "tests"} & set(parts):
            digest.update(repr(parts).encode() + file.read_bytes())
    return digest.hexdigest()[:8]


def requirements() -> str:
    """What `pip install 'odoogate[agent]'` would bring."""
    needs = (need.partition(";") for need in metadata.requires("odoogate") or ())
    own = [need for need, _, marker in needs if not marker or re.search(r"\bagent\b", marker)]
    # That raises cryptography beyond what Odoo's pins of these two for Python 3.11 can import.
    return "\n".join([*own, "pyopenssl>=24.1", "urllib3>=2.0.7", ""])


def lend_package(library: Path) -> None:
    """Lets one instance import this very odoogate. Several clones can share Odoo's environment."""
    shutil.rmtree(library, ignore_errors=True)
    record = library / "odoogate.dist-info"  # by which Odoo checks the manifest's dependency
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: odoogate\nVersion: {metadata.version('odoogate')}\n")
    (library / "odoogate").symlink_to(_PACKAGE)


def install(server: Server) -> None:
    """Installs it, or updates it and keeps its data."""
    server.run("install the assistant addon", "--init", NAME, "--update", NAME)
    server.shell(_ONLY_OWN_JOBS, "switch Odoo's own scheduled actions off")
