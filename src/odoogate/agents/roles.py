"""Roles are data: the package's own, and a user's in `roles/` under the home."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from odoogate.errors import Code, GateError, did_you_mean, invalid, near, quoted
from odoogate.files import read_text, read_toml
from odoogate.policy.grants import granted_methods
from odoogate.policy.narrow import narrowed, read_only
from odoogate.policy.rules import Policy, load_policy, preset_names
from odoogate.tools.prompts import Prompt

DEFAULT = "analyst"
_OWN = Path(__file__).with_name("roles")

Tier = Literal["fast", "balanced", "reasoning"]


class Role(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    description: str
    instructions: str
    preset: str | None = None  # without one it reads all that the company exposes, and changes nothing
    tier: Tier = "balanced"
    task: str = "general"
    capabilities: frozenset[Literal["tools", "vision"]] = frozenset({"tools"})
    needs: tuple[str, ...] = ()  # the models that its job cannot be done without

    @property
    def writes(self) -> bool:
        return bool(self.preset and granted_methods(_preset(self.preset)))

    @property
    def full_instructions(self) -> str:
        parts = [_section("common.md"), self.instructions]
        if self.writes:
            parts += [_section("changes.md"), _section("attachments.md")]
        return "\n\n".join(part.strip() for part in parts)

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.name, self.description, self.full_instructions.replace("$", "$$"))

    def policy(self, company: Policy | None) -> Policy:
        """`company` is None where nobody has set a policy, and the role's own preset is then all there is."""
        if not self.preset:
            return read_only(company or _preset("standard"))
        return narrowed(company, _preset(self.preset)) if company else _preset(self.preset)


@dataclass(frozen=True)
class Roles:
    home: Path | None = None

    def all(self) -> dict[str, Role]:
        """A user's role replaces the package's of the same name."""
        added = sorted((self.home / "roles").glob("[!.]*.toml")) if self.home else []
        return {**_packaged(), **{path.stem: _read(path) for path in added}}

    def find(self, name: str) -> Role:
        roles = self.all()
        if name not in roles:
            raise invalid(
                f"there is no role {quoted(name)}.{did_you_mean(near(name, roles))} The roles are: "
                f"{', '.join(roles)}."
            )
        return roles[name]


@cache
def _packaged() -> dict[str, Role]:
    return {path.stem: _read(path) for path in sorted(_OWN.glob("*.toml"))}


@cache
def _section(name: str) -> str:
    return read_text(_OWN / name)


@cache
def _preset(name: str) -> Policy:
    return load_policy(name)


def _read(path: Path) -> Role:
    try:
        role = Role.model_validate({**read_toml(path), "name": path.stem})
    except ValidationError as error:
        raise GateError(Code.INVALID_CONFIG, f"{path}: {' '.join(map(_explain, error.errors()))}") from None
    if role.preset and role.preset not in preset_names():
        raise GateError(Code.INVALID_CONFIG, f"{path}: preset must be one of: {', '.join(preset_names())}.")
    return role.model_copy(update={"capabilities": role.capabilities | {"vision"}}) if role.writes else role


def _explain(fault: Mapping[str, Any]) -> str:
    key = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        return f"{key} is not a key.{did_you_mean(near(key, Role.model_fields))}"
    return f"{key}: {fault['msg'].replace('tuple', 'list').replace('frozenset', 'list')}."
