"""How each MCP client is told to start odoogate."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from platformdirs import user_data_path

SERVER_NAME = "odoo"


@dataclass(frozen=True)
class Entry:
    client: str
    place: str
    text: str


def launch(home: Path | None = None) -> dict[str, Any]:
    """A command that imports nothing from the working folder, where an agent can write.

    -P keeps that folder off the import path, and -E keeps PYTHONPATH from putting it back. The
    interpreter's path is not resolved, since a virtual environment's is a link to the outside.
    """
    arguments = ["-E", "-P", "-m", "odoogate", "mcp", *(["--home", str(home)] if home else [])]
    return {"command": sys.executable, "args": arguments}


def entry_json(environment: Mapping[str, str]) -> str:
    return _json("mcpServers", {**launch(), "env": dict(environment)})


def entries(home: Path) -> list[Entry]:
    server = launch(None if _found_unaided(home) else home)
    typed = {"type": "stdio", **server}
    add = ["claude", "mcp", "add", "--scope", "user", "--transport", "stdio", SERVER_NAME, "--"]
    return [
        Entry(
            "Claude Desktop",
            "add to claude_desktop_config.json (Settings > Developer > Edit Config), and restart",
            _json("mcpServers", server),
        ),
        Entry("Claude Code", "run in a terminal", command_line([*add, server["command"], *server["args"]])),
        Entry("Cursor", "add to ~/.cursor/mcp.json", _json("mcpServers", typed)),
        Entry("VS Code", "add to mcp.json (command MCP: Open User Configuration)", _json("servers", typed)),
        Entry("Codex", "add to ~/.codex/config.toml", _toml("mcp_servers", server)),
    ]


def command_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _found_unaided(home: Path) -> bool:
    """Clients pass on few variables, so a home that any variable chose must be named in the entry."""
    return "XDG_DATA_HOME" not in os.environ and home == user_data_path("odoogate", appauthor=False)


def _json(section: str, server: Mapping[str, Any]) -> str:
    return json.dumps({section: {SERVER_NAME: server}}, indent=2)


def _toml(section: str, server: Mapping[str, Any]) -> str:
    return tomli_w.dumps({section: {SERVER_NAME: server}}).rstrip()
