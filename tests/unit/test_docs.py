"""The manual against the product. UPDATE_SNAPSHOTS=1 rewrites the generated page."""

import json
import os
import re
import tomllib
from pathlib import Path

import pytest
import typer

from odoogate import __version__
from odoogate.cli.app import app
from odoogate.errors import Code
from odoogate.policy.rules import load_policy
from odoogate.settings import VARIABLES
from odoogate.tools.prompts import prompts
from odoogate.tools.registry import TOOLS
from odoogate.tools.resources import RESOURCES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def tool_reference():
    lines = [
        "# Tools",
        "",
        "This page is generated from the registry. [Queries](queries.md) says what the arguments mean.",
        "`--locale` gives the descriptions in `zh-TW`, `zh-CN` or `ja`; those translations are model-made.",
    ]
    for tool in TOOLS.values():
        lines += ["", f"## `{tool.name}`", "", tool.description]
        lines += ["", "| Parameter | Type | |", "|---|---|---|"] if tool.parameters else []
        for parameter in tool.parameters:
            values = [f"`{value}`" for value in (*parameter.choices, parameter.example) if value]
            kind = parameter.schema(str)["type"] + ", required" * parameter.required
            lines.append(f"| `{parameter.name}` | {kind} | {' '.join([parameter.description, *values])} |")
    lines += ["", "## Resources", "", "| Address | |", "|---|---|"]
    lines += [f"| `{resource.uri}` | {resource.description} |" for resource in RESOURCES]
    lines += ["", "## Prompts", "", "Each of the [agents' roles](agents.md) is a prompt too."]
    lines += ["", "| Name | Arguments | |", "|---|---|---|"]
    lines += [f"| `{p.name}` | {', '.join(p.arguments)} | {p.description} |" for p in prompts().values()]
    return "\n".join(lines) + "\n"


def test_the_tool_reference_is_the_registry():
    page = ROOT / "docs/tools.md"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(tool_reference(), encoding="utf-8")
    assert page.read_text(encoding="utf-8") == tool_reference()


def test_every_command_is_documented():
    for name, command in typer.main.get_command(app).commands.items():
        assert f"odoogate {name}" in MANUAL
        for inner in getattr(command, "commands", ()):
            assert re.search(rf"odoogate {name}[^\n]*\b{inner}\b", MANUAL)


def test_every_setting_and_error_code_is_documented():
    assert [name for name in (*VARIABLES.values(), *Code) if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_policy_example_loads(policy_file):
    examples = [text for text in re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL) if "[models." in text]
    assert examples
    assert all(load_policy(str(policy_file(text))).rules for text in examples)


def test_every_dependency_has_an_upper_bound_and_the_lock_no_address():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [
        *project["dependencies"],
        *(need for extra in project["optional-dependencies"].values() for need in extra),
    ]
    assert [need for need in needs if "<" not in need] == []
    assert "://" not in (ROOT / "requirements.lock").read_text()


def test_one_version_is_named_everywhere_and_the_registry_entry_names_real_settings():
    entry = json.loads((ROOT / "server.json").read_text())
    (package,) = entry["packages"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    newest = re.search(r"^## (\d\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert {entry["version"], package["version"], project["version"], newest} == {__version__}
    assert {variable["name"] for variable in package["environmentVariables"]} <= set(VARIABLES.values())


def test_every_option_is_documented():
    groups = [root := typer.main.get_command(app), *root.commands.values()]
    commands = [command for group in groups for command in getattr(group, "commands", {}).values()]
    options = {
        name for command in commands for each in command.params for name in each.opts if name[:2] == "--"
    }
    assert [name for name in sorted(options) if not re.search(rf"{name}\b", MANUAL)] == []
