"""Ready prompts. They are data, and hold nothing from Odoo."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template

from odoogate.errors import did_you_mean, invalid, near, quoted
from odoogate.files import read_toml


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    text: str
    arguments: Mapping[str, str] = field(default_factory=dict)  # with their defaults

    def render(self, given: Mapping[str, str]) -> str:
        if unknown := given.keys() - self.arguments.keys():
            raise invalid(
                f"{self.name} has no argument {quoted(min(unknown))}. It takes: {', '.join(self.arguments)}."
            )
        # Escaped, so that a value stays a value inside the example calls.
        values = {
            name: json.dumps(given.get(name) or default, ensure_ascii=False)[1:-1]
            for name, default in self.arguments.items()
        }
        return Template(self.text).substitute(values).strip()


@cache
def prompts() -> dict[str, Prompt]:
    entries = read_toml(Path(__file__).with_name("prompts.toml"))
    return {name: Prompt(name, **entry) for name, entry in entries.items()}


def find_prompt(name: str, among: Mapping[str, Prompt]) -> Prompt:
    if name not in among:
        raise invalid(f"there is no prompt {quoted(name)}.{did_you_mean(near(name, among))}")
    return among[name]
