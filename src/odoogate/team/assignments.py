"""The exposure that managers edit: their own policies, and who gets which."""

import re
import tomllib
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel

from odoogate.errors import invalid, quoted
from odoogate.policy.rules import Policy, load_policy, parse_policy, preset_names

NOTHING = Policy("none")


class Assignment(BaseModel):
    kind: Literal["user", "group"]
    id: int
    label: str
    policy: str  # "" is nothing


class Assignments(BaseModel):
    """Stored, so a field may be added with a default but never changed."""

    default: str = ""
    policies: dict[str, str] = {}  # each one's TOML, by name
    assigned: list[Assignment] = []

    @property
    def names(self) -> list[str]:
        return [*sorted(self.policies), *preset_names()]

    def policy(self, name: str) -> Policy:
        return _policy(name, self.policies.get(name)) if name else NOTHING

    def name_for(self, uid: int, groups: Container[int]) -> str:
        """A person's own policy, else that of the first of their groups in the list, else the default."""
        own = (each for each in self.assigned if each.kind == "user" and each.id == uid)
        shared = (each for each in self.assigned if each.kind == "group" and each.id in groups)
        return next((each.policy for found in (own, shared) for each in found), self.default)

    def choose(self, name: str) -> str:
        if name and name not in self.names:
            raise invalid(f"there is no policy {quoted(name)}.")
        return name

    def assign(self, assignment: Assignment) -> None:
        """One that is replaced keeps its place, which decides between a person's groups."""
        self.choose(assignment.policy)
        self.assigned = list({(each.kind, each.id): each for each in (*self.assigned, assignment)}.values())

    def unassign(self, kind: str, id_: int) -> None:
        self.assigned = [each for each in self.assigned if (each.kind, each.id) != (kind, id_)]

    def create(self, name: str, base: str) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", name) or name in (*self.names, NOTHING.name):
            raise invalid("a policy needs a new name of lower-case letters, digits and hyphens.")
        self.write(name, tomli_w.dumps({"extends": base} if base else {}))

    def write(self, name: str, text: str) -> None:
        _policy(name, text)
        self.policies[name] = text

    def edit(self, name: str, change: Callable[[dict[str, Any]], object]) -> None:
        document = tomllib.loads(self.policies[self.choose(name)])
        change(document)
        self.write(name, tomli_w.dumps(document))

    def delete(self, name: str) -> None:
        if name in (self.default, *(each.policy for each in self.assigned)):
            raise invalid(f"{name} is in use. Give those people another policy first.")
        del self.policies[self.choose(name)]


@lru_cache(maxsize=128)  # the same object for the same text, so that decisions made under it are kept
def _policy(name: str, text: str | None) -> Policy:
    return load_policy(name) if text is None else parse_policy(f"console:{name}", text)
