"""The policy's TOML format, and how a policy extends another."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, near
from odoogate.files import parse_toml, read_toml

PRESETS = Path(__file__).with_name("presets")
MODEL_NAME = re.compile(r"[a-z0-9_]{1,64}(\.[a-z0-9_]{1,64}){0,8}")
EVERY_FIELD = "*"

Access = Literal["none", "names", "read"]
Grant = Literal["no", "approve", "auto", "drafts"]  # "drafts" is "auto" on a draft, and else "approve"
Ceiling = Annotated[float, Field(ge=0, allow_inf_nan=False)]
FieldName = Annotated[str, StringConstraints(pattern=r"^\w+$")]
Group = Annotated[str, StringConstraints(pattern=r"^\w+\.\w+$")]  # by its external id


class Rule(BaseModel):
    """What a policy says about one model."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    access: Access = "none"
    fields: list[Annotated[str, StringConstraints(pattern=r"^(\w+|\*)$")]] = [EVERY_FIELD]
    hide: list[FieldName] = []
    limit: Annotated[int, Field(ge=1, le=limits.ROWS)] | None = None  # records or groups in one result
    create: Grant = "no"
    write: Grant = "no"
    delete: Grant = "no"
    writable: list[FieldName] = []
    actions: dict[FieldName, Literal["read", "approve", "auto"]] = {}
    approve_above: Ceiling | dict[Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")], Ceiling] | None = (
        None
    )

    second_approver: Group | None = None

    @property
    def restricts(self) -> bool:
        return self.access != "read" or bool(self.hide) or EVERY_FIELD not in self.fields


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    extends: str | None = None
    follow_relations: bool | None = None
    archived: bool | None = None
    second_approver: Group | None = None
    models: dict[str, Rule] = {}


@dataclass(frozen=True)
class Policy:
    source: str  # a preset's name, or a file's whole path
    follow_relations: bool = True
    archived: bool = False
    second_approver: str | None = None
    rules: Mapping[str, Rule] = field(default_factory=dict)
    # The rules as a person typed them, whose names may be slips. Presets are tested, and span versions.
    typed: Mapping[str, Rule] = field(default_factory=dict)
    ceiling: "Policy | None" = None  # a field leaves only if this one lets it out too

    @property
    def name(self) -> str:
        return Path(self.source).name


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_policy(source: str) -> Policy:
    """A preset by its name, or a TOML file by its path."""
    if source in preset_names():
        return _build(source, read_toml(PRESETS / f"{source}.toml"), typed=False)
    path = Path(source).expanduser()
    if not re.search(r"[./\\]", source):
        raise _unknown_preset("ODOOGATE_POLICY", source)
    return _build(str(path.absolute()), read_toml(path), typed=True)


def parse_policy(source: str, text: str) -> Policy:
    return _build(source, parse_toml(text, f"policy {source}"), typed=True)


def _build(source: str, document: Mapping[str, Any], *, typed: bool) -> Policy:
    name = Path(source).name
    try:
        file = _File.model_validate(document)
    except ValidationError as error:
        raise _refuse(name, list(dict.fromkeys(map(_explain, error.errors())))) from None
    if file.extends is not None and file.extends not in preset_names():
        raise _unknown_preset(f"policy {name}: extends", file.extends)
    base = load_policy(file.extends) if file.extends else Policy(name)
    if faults := [fault for model, rule in file.models.items() if (fault := _fault_in(model, rule, base))]:
        raise _refuse(name, faults)
    return Policy(
        source=source,
        follow_relations=base.follow_relations if file.follow_relations is None else file.follow_relations,
        archived=base.archived if file.archived is None else file.archived,
        second_approver=file.second_approver,
        rules={
            **base.rules,
            **{model: _extend(base.rules.get(model), rule) for model, rule in file.models.items()},
        },
        typed=file.models if typed else {},
    )


def _extend(base: Rule | None, rule: Rule) -> Rule:
    """Keys that are left out keep the base's value, and hiding adds up, so nothing widens by omission."""
    if base is None:
        return rule
    changes = {key: getattr(rule, key) for key in rule.model_fields_set}
    return base.model_copy(update={**changes, "hide": [*base.hide, *rule.hide]})


def _fault_in(model: str, rule: Rule, base: Policy) -> str | None:
    hint = did_you_mean(near(model, base.rules))
    if not MODEL_NAME.fullmatch(model):
        return f'models."{model}" is not a technical model name, like res.partner.{hint}'
    if "access" not in rule.model_fields_set and model not in (*base.rules, "ir.attachment"):
        return f'models."{model}" has no access key ("none", "names" or "read").{hint}'
    return None


def _explain(fault: Mapping[str, Any]) -> str:
    place = fault["loc"]
    key = ".".join(f'"{part}"' if "." in str(part) else str(part) for part in place)
    if place[2:3] == ("approve_above",):
        return f'models."{place[1]}".approve_above is a number, like 500, or a table, like {{ USD = 500 }}.'
    if fault["type"] == "literal_error":
        valid = re.findall(r"'(\w+)'", fault["ctx"]["expected"])
        hint = did_you_mean(near(str(fault["input"]), valid))
        return f"{key} is {fault['input']!r}, but must be {fault['ctx']['expected']}.{hint}"
    if fault["type"] != "extra_forbidden":
        return f"{key}: {fault['msg']}."
    if len(place) == 3 and isinstance(fault["input"], dict) and not near(place[2], Rule.model_fields, 0.8):
        return f'{key}: put the model\'s name in quotes, as in [models."{place[1]}.{place[2]}"].'
    if len(place) == 3 and place[2] in _File.model_fields:
        return f"{key}: move {place[2]} to the top of the file, above the first [models] table."
    known = (Rule if len(place) > 1 else _File).model_fields
    hint = did_you_mean(near(place[-1], known)) or f" The keys are: {', '.join(known)}."
    return f"{key} is not a key.{hint}"


def _refuse(name: str, faults: list[str]) -> GateError:
    return GateError(Code.INVALID_CONFIG, f"policy {name}: {' '.join(faults)}")


def _unknown_preset(where: str, name: str) -> GateError:
    presets = preset_names()
    hint = did_you_mean(near(name, presets)) or f" The presets are: {', '.join(presets)}."
    return GateError(Code.INVALID_CONFIG, f"{where} names {name!r}, which is not a preset.{hint}")
