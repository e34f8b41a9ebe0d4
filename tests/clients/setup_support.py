"""Runs `odoogate setup`, and reads what it prints as each client would."""

import json
import re
import shlex
import tomllib

from typer.testing import CliRunner

from odoogate.cli.app import app


def run_setup(*options, answers=()):
    piped = "".join(f"{answer}\n" for answer in answers)
    return CliRunner().invoke(app, ["setup", *map(str, options)], input=piped, catch_exceptions=False)


def answers_of(odoo, user):
    login = odoo.login(user)
    return [login["url"], login["api_key"], login["db"], login["username"]]


def config(home):
    return tomllib.loads((home / "config.toml").read_text())


def printed(output, client):
    return re.search(rf"^{client}: .*?:\n(.*?)(\n\n|\n\Z)", output, re.MULTILINE | re.DOTALL)[1]


def servers(output):
    """The command and the arguments that each client would start."""
    words = shlex.split(printed(output, "Claude Code"))
    assert words[:9] == ["claude", "mcp", "add", "--scope", "user", "--transport", "stdio", "odoo", "--"]
    found = {
        "Claude Desktop": json.loads(printed(output, "Claude Desktop"))["mcpServers"]["odoo"],
        "Claude Code": {"command": words[9], "args": words[10:]},
        "Cursor": json.loads(printed(output, "Cursor"))["mcpServers"]["odoo"],
        "VS Code": json.loads(printed(output, "VS Code"))["servers"]["odoo"],
        "Codex": tomllib.loads(printed(output, "Codex"))["mcp_servers"]["odoo"],
    }
    assert found["Cursor"].pop("type") == found["VS Code"].pop("type") == "stdio"
    return found


def patches(output, heading):
    words = shlex.split(printed(output, heading))
    return [words[place + 1] for place, word in enumerate(words) if word == "--patch"]
