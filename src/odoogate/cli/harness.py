"""The DeepSeek Harness plugin: a bundle whose one patch adds odoogate as an MCP server."""

import json
from pathlib import Path

from odoogate import __version__
from odoogate.cli.clients import SERVER_NAME, Entry, command_line, launch
from odoogate.cli.private import write_private
from odoogate.settings import VARIABLES

FOLDER = "deepseek-harness"
PATCH = "cordis.patch.yml"
NO_LOG_PATCH = "no-session-log.patch.yml"


def write_plugin(home: Path) -> None:
    manifest = {
        "name": "dsh-odoogate",
        "version": __version__,
        "description": "Odoo, through the odoogate MCP server.",
        "private": True,
        "dsh": {"bundle": {"patch": f"./{PATCH}"}},
    }
    # The harness passes on what it finds in the working folder's .env, where an agent can write.
    # So the home is always named, and each of our variables is set to empty, which counts as unset.
    server = {**launch(home), "env": dict.fromkeys(VARIABLES.values(), "")}
    row = {
        "id": "mcp-odoogate",
        "name": "@deepseek-ai/dsh-mcp-client",
        "config": {"serverName": SERVER_NAME, "transport": "stdio", **server},
    }
    documents = {
        "package.json": manifest,
        PATCH: [{"insert": [row]}],
        NO_LOG_PATCH: [{"id": "session-log-deepseek", "disabled": True}],
    }
    for name, document in documents.items():  # JSON is YAML too
        write_private(home, f"{FOLDER}/{name}", json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def plugin_entries(home: Path) -> list[Entry]:
    folder = home / FOLDER
    load = ["dsh", "--profile", "web", "--patch", str(folder / PATCH)]
    return [
        Entry("DeepSeek Harness", "start any profile with the plugin's patch", command_line(load)),
        Entry(
            "Warning",
            "by default the harness attaches its session log, Odoo's data in tool results included,\n"
            "to its requests to its default provider, DeepSeek. To stop that, start it this way instead",
            command_line([*load, "--patch", str(folder / NO_LOG_PATCH)]),
        ),
    ]
