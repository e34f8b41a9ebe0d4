"""The actions that odoogate knows, as data."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from odoogate.files import read_toml
from odoogate.policy.grants import grants
from odoogate.policy.rules import Policy

ANY_MODEL = "*"


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Wizard(_Data):
    model: str
    press: str
    values: dict[str, Any] = {}  # "$ids" is the records, and "$name" an option
    ask: str | None = None  # the option that must be given for it to be answered,
    question: str = ""  # what that option decides,
    otherwise: str | None = None  # and the button for false
    yes: str = ""  # each answer, as the person who approves reads it
    no: str = ""
    setting: str | None = None  # the path to Odoo's "always", "never" or "ask" for this question


class KnownAction(_Data):
    title: str
    effect: str
    undo: str = "It cannot be undone."
    mail: bool = False
    kind: str = "method"
    needs: str | None = None  # a field, where not every version or model has the action
    requires: dict[str, list[Any]] = {}
    expect: dict[str, list[Any]] = {}
    commits: bool = False  # to the record's total
    options: dict[str, str] = {}  # their types; a model's name means one of its records, and ! required
    context: dict[str, Any] = {}
    writes: dict[str, Any] = {}  # instead of calling a method
    opens: Wizard | None = None  # likewise
    wizards: list[Wizard] = []  # those that the method may return
    invoices: str | None = None  # the type of the drafts that it adds to the record's invoice_ids
    already: str | None = (
        None  # the path to what is true if there is nothing to do, where `expect` cannot tell
    )
    shows: list[str] = []  # fields for the preview, besides the record's usual ones
    remarks: dict[str, str] = {}  # for a state that is expected, but not the usual one
    family: list[str] = []  # the link, under each version's name, that a backorder shares with the record


@cache
def catalogue() -> dict[str, dict[str, KnownAction]]:
    entries = read_toml(Path(__file__).with_name("actions.toml"))
    return {
        model: {name: KnownAction(**data) for name, data in actions.items()}
        for model, actions in entries.items()
    }


def known_action(model: str, method: str) -> KnownAction | None:
    return catalogue().get(model, {}).get(method) or catalogue()[ANY_MODEL].get(method)


def state_advice(policy: Policy, model: str) -> str:
    moving = {name: action for name, action in catalogue().get(model, {}).items() if "state" in action.expect}
    listed = ", ".join(f"{name} ({action.expect['state'][0]})" for name, action in moving.items())
    if not listed:
        return ""
    usable = any(name in grants(policy, model) for name in moving)
    return f" Use odoo_execute_method with: {listed}." if usable else f" The policy grants none of: {listed}."
