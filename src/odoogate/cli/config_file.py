"""The home's config file, as `odoogate setup` rewrites it."""

from pathlib import Path
from typing import Any

import tomli_w
from pydantic import SecretStr, ValidationError

from odoogate.cli.private import write_private
from odoogate.errors import invalid
from odoogate.files import read_toml
from odoogate.settings import CONFIG_FILE, KEYS, Settings, normalise_url

_OF_ONE_SERVER = ("company_id", "transport")


def stored(home: Path) -> dict[str, Any]:
    file = home / CONFIG_FILE
    return read_toml(file) if file.exists() else {}


def merged(answers: Settings) -> dict[str, Any]:
    """The file's keys, under every setting that was given.

    A client does not see this shell's flags and variables. A policy or a company that was left out
    here would let it read more than the connection that was tested.
    """
    kept = stored(answers.home)
    if kept.get("url") and normalise_url(str(kept["url"])) != answers.url:
        kept = {name: value for name, value in kept.items() if name not in _OF_ONE_SERVER}
    given = answers.model_dump(include=answers.model_fields_set.intersection(KEYS))
    given |= {name: value.get_secret_value() for name, value in given.items() if isinstance(value, SecretStr)}
    if answers.workspace:
        given["workspace"] = str(answers.workspace_folder)
    given |= {"api_key": answers.credentials()[1], "db": answers.db, "username": answers.username}
    if "policy" in given:
        policy = _located(answers.policy, Path.cwd())
        as_written = "policy" in kept and _located(str(kept["policy"]), answers.home) == policy
        given["policy"] = kept["policy"] if as_written else policy
    return {name: value for name, value in (kept | given).items() if value not in (None, "")}


def as_settings(document: dict[str, Any], home: Path) -> Settings:
    """What a server will work with once the document is stored."""
    try:
        settings = Settings(home=home, **document)
    except ValidationError as error:
        faults = [f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors(include_input=False)]
        raise invalid(f"{' '.join(faults)} Correct it, and run `odoogate setup` again.") from None
    return settings.model_copy(update={"policy": _located(settings.policy, home)})


def store(document: dict[str, Any], home: Path) -> Path:
    write_private(home, CONFIG_FILE, tomli_w.dumps(document))
    return home / CONFIG_FILE


def _located(policy: str, folder: Path) -> str:
    is_path = any(mark in policy for mark in "./\\")
    return str(folder / Path(policy).expanduser()) if is_path else policy
