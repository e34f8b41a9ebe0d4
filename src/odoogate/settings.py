"""Settings: a flag beats the config file, which beats the environment, which beats `.env`.

Files are read from the home or from a flag, never from the working folder, where an agent can write.
"""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, near
from odoogate.files import BACKSLASHES, read_text, read_toml

CONFIG_FILE = "config.toml"
VARIABLES = {
    "url": "ODOO_URL",
    "api_key": "ODOO_API_KEY",
    "db": "ODOO_DB",
    "username": "ODOO_USERNAME",
    "company_id": "ODOO_COMPANY_ID",
    "transport": "ODOO_TRANSPORT",
    "policy": "ODOOGATE_POLICY",
    "locale": "ODOOGATE_LOCALE",
    "default_limit": "ODOOGATE_DEFAULT_LIMIT",
    "timeout": "ODOOGATE_TIMEOUT",
    "max_response_bytes": "ODOOGATE_MAX_RESPONSE_BYTES",
    "workspace": "ODOOGATE_WORKSPACE",
    "plan_lifetime": "ODOOGATE_PLAN_LIFETIME",
    "store_url": "ODOOGATE_STORE_URL",
    "host": "ODOOGATE_HOST",
    "port": "ODOOGATE_PORT",
    "public_url": "ODOOGATE_PUBLIC_URL",
    "mcp_api_key": "MCP_API_KEY",
    "master_key": "ODOOGATE_MASTER_KEY",
    "metrics_token": "ODOOGATE_METRICS_TOKEN",
    "calls_per_minute": "ODOOGATE_CALLS_PER_MINUTE",
    "odoo_concurrency": "ODOOGATE_ODOO_CONCURRENCY",
    "audit_days": "ODOOGATE_AUDIT_DAYS",
    "provider": "ODOOGATE_PROVIDER",
    "model": "ODOOGATE_MODEL",
}
# On purpose it has no variable: an environment is inherited by processes that nobody meant it for.
KEYS = (*VARIABLES, "allow_write")
_OF_ONE_SERVER = ("api_key", "db", "username", "company_id", "transport")
_EXPECTED = {
    "db": "the database's name, in plain ASCII",
    "company_id": "the id of one company, such as 1",
    "transport": "auto, json2 or jsonrpc",
    "locale": "en, zh-TW, zh-CN or ja",
    "default_limit": f"a whole number from 1 to {limits.ROWS}",
    "timeout": "a number of seconds, above 0 and up to 300",
    "max_response_bytes": f"a whole number from 1 to {limits.RESPONSE_BYTES}",
    "plan_lifetime": "a number of seconds, above 0 and up to 30 days",
    "allow_write": "true or false",
    "port": "a whole number from 1 to 65535",
    "calls_per_minute": "a whole number above 0",
    "odoo_concurrency": "a whole number from 1 to 256",
    "audit_days": "a whole number of days, or 0 for ever",
    "public_url": "an address with no path, like https://gate.example.com",
}
_SPELLINGS = {variable: name for name, variable in VARIABLES.items()} | {"ODOO_POLICY": "policy"}


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    home: Path
    url: str | None = None
    api_key: SecretStr | None = None
    db: str | None = Field(None, pattern=r"^[ -~]+$")
    username: str | None = None
    company_id: int | None = Field(None, gt=0)
    transport: Literal["auto", "json2", "jsonrpc"] = "auto"
    policy: str = "standard"
    locale: Literal["en", "zh-TW", "zh-CN", "ja"] = "en"
    default_limit: int = Field(20, ge=1, le=limits.ROWS)
    timeout: float = Field(30, gt=0, le=300)
    max_response_bytes: int = Field(1_000_000, ge=1, le=limits.RESPONSE_BYTES)
    workspace: Path | None = None
    plan_lifetime: float = Field(86_400, gt=0, le=30 * 86_400)
    allow_write: bool = Field(False, strict=True)
    store_url: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = Field(8080, ge=1, le=65_535)
    public_url: str | None = Field(None, pattern=r"^(?i:https?)://([\w.-]+|\[[\w:]+\])(:\d+)?/?$")
    mcp_api_key: SecretStr | None = None
    master_key: SecretStr | None = None
    metrics_token: SecretStr | None = None
    calls_per_minute: int = Field(600, ge=1)
    odoo_concurrency: int = Field(16, ge=1, le=256)
    audit_days: int = Field(0, ge=0, le=36_500)
    provider: str = "simulated"
    model: str | None = None
    env_file: Path | None = None
    overridden: str | None = None  # which variables lose to the config file
    withheld_key: str | None = None  # why a key that was found is not used

    @field_validator("company_id", "default_limit", "timeout", "max_response_bytes", mode="before")
    @classmethod
    def _no_boolean(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("true is not the number 1")
        return value

    @property
    def server(self) -> str:
        """Names one Odoo database in the store."""
        return f"{self.url} {self.db or ''}".strip()

    @property
    def store_address(self) -> str | None:
        return self.store_url.get_secret_value() if self.store_url else None

    @property
    def address(self) -> str:
        """Where people and their clients reach the team server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return normalise_url(self.public_url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}")

    @property
    def workspace_folder(self) -> Path:
        return self.workspace.expanduser().absolute() if self.workspace else self.home / "workspace"

    @property
    def has_policy(self) -> bool:
        """Whether someone has set one."""
        return "policy" in self.model_fields_set

    def variables(self) -> list[Mapping[str, str | None]]:
        """The environment's, then the .env file's."""
        return [os.environ, _read_env(self.env_file, self.home)[1]]

    def credentials(self) -> tuple[str, str]:
        if self.url and self.api_key:
            return self.url, self.api_key.get_secret_value()
        missing = " and ".join(VARIABLES[name] for name in ("url", "api_key") if not getattr(self, name))
        because = f" {self.withheld_key}" if self.withheld_key else ""
        raise GateError(Code.INVALID_CONFIG, f"{missing} must be set.{because} Run `odoogate setup`.")


@dataclass(frozen=True)
class _Layer:
    origin: str
    values: dict[str, Any]
    stored: bool = False
    strangers: tuple[str, ...] = ()  # variables that look like Odoo's and are no setting

    @property
    def url(self) -> str | None:
        try:
            return normalise_url(str(self.values["url"])) if "url" in self.values else None
        except GateError as error:
            raise GateError(error.code, f"{error.message} Correct it in {self.origin}.") from None


def is_loopback(host: str | None) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d{1,3}){3}|\[?::1\]?", host or ""))


def default_home() -> Path:
    return Path(os.environ.get("ODOOGATE_HOME") or user_data_path("odoogate", appauthor=False)).expanduser()


def load_settings(
    *, home: Path | None = None, config: Path | None = None, env_file: Path | None = None, **flags: Any
) -> Settings:
    home = (home or default_home()).expanduser().absolute()  # an MCP client starts no shell to expand ~
    layers = [
        _Layer("the options", _given(flags)),
        _config_layer(config, home),
        _Layer("the environment", _from_variables(os.environ), strangers=_strangers(os.environ)),
        _env_file_layer(env_file, home),
    ]
    _refuse_slips(layers)
    url = next((layer.url for layer in layers if layer.url), None)
    merged: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for layer in reversed(layers):
        usable = _for_server(layer, url, overridden=layers[0].url is not None)
        if "api_key" in layer.values and "api_key" not in usable:
            beside = f"which is {layer.url}" if layer.url else "and there is none"
            merged["withheld_key"] = f"The key in {layer.origin} goes only to the URL beside it, {beside}."
        merged |= usable
        origins |= dict.fromkeys(usable, layer.origin)
    merged["overridden"] = _overridden(*layers[:3])
    try:
        return Settings(**{**merged, "url": url, "home": home, "env_file": env_file})
    except ValidationError as error:
        faults = [_explain(fault, origins) for fault in error.errors(include_input=False)]
        raise GateError(Code.INVALID_CONFIG, " ".join(faults)) from None


def normalise_url(text: str) -> str:
    """The server's root, from any address that a person copies out of their browser."""
    text = text.strip()
    if not re.match(r"\w+://", text):
        is_local = re.match(r"(?i)(localhost|127(\.\d+){3}|\[::1\])([:/?#]|$)", text)
        text = ("http://" if is_local else "https://") + text
    try:
        parts = urlsplit(text)
        usable = (
            parts.scheme in ("http", "https") and parts.port != 0 and parts.hostname not in ("http", "https")
        )
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"([\w-]+(\.[\w-]+)*\.?|\[[\w:.]+\])(:\d+)?", parts.netloc):
        raise GateError(
            Code.INVALID_CONFIG,
            "ODOO_URL must look like https://mycompany.odoo.com, with no user or password in it.",
        )
    root = re.sub(r"/(odoo|web|json/2|jsonrpc|xmlrpc)(/.*)?$", "", parts.path).rstrip("/")
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{root}"


def _overridden(flags: _Layer, config: _Layer, environment: _Layer) -> str | None:
    def differs(name: str) -> bool:
        with suppress(GateError):  # an address that loses need not be a good one
            if name == "url":
                return config.url != environment.url
        return bool(str(config.values[name]) != environment.values[name])

    both = [name for name in environment.values if name in config.values and name not in flags.values]
    lost = ", ".join(VARIABLES[name] for name in both if differs(name))
    return f"{config.origin} beats the environment, so these are not used: {lost}." if lost else None


def _refuse_slips(layers: list[_Layer]) -> None:
    """A misspelt policy or company that was passed over would widen what is exposed.

    Other tools have ODOO_ variables too, so only a close miss of a setting that is given nowhere counts.
    """
    given = {name for layer in layers for name in layer.values}
    for layer in layers:
        for variable in layer.strangers:
            meant = [_SPELLINGS[match] for match in near(variable, _SPELLINGS, 0.88)]
            if meant and meant[0] not in given:
                hint = did_you_mean([VARIABLES[meant[0]]])
                raise GateError(Code.INVALID_CONFIG, f"{layer.origin}: there is no setting {variable}.{hint}")


def _for_server(layer: _Layer, url: str | None, *, overridden: bool) -> dict[str, Any]:
    """A layer's login belongs to that layer's server. A stored key goes nowhere else."""
    if layer.url == url or (not layer.stored and (layer.url is None or overridden)):
        return layer.values
    withheld = _OF_ONE_SERVER if layer.url else ("api_key",)
    return {name: value for name, value in layer.values.items() if name not in withheld}


def _config_layer(path: Path | None, home: Path) -> _Layer:
    file = path.expanduser() if path else home / CONFIG_FILE
    values = read_toml(file, optional=not path)
    if unknown := [name for name in values if name not in KEYS]:
        hints = [f"{file}: there is no setting {name!r}.{_hint(name, values[name])}" for name in unknown]
        raise GateError(Code.INVALID_CONFIG, " ".join(hints))
    return _stored_layer(file, _given(values))


def _hint(name: str, value: object) -> str:
    if isinstance(value, dict):
        return f" Remove the [{name}] line: this file has no sections."
    bare = re.sub(r"(?i)^odoo(gate)?_", "", name)
    return did_you_mean(near(bare, KEYS)) or f" The settings are {', '.join(KEYS)}."


def _env_file_layer(path: Path | None, home: Path) -> _Layer:
    file, variables = _read_env(path, home)
    return _stored_layer(file, _from_variables(variables), _strangers(variables))


def _read_env(path: Path | None, home: Path) -> tuple[Path, dict[str, str | None]]:
    file = path.expanduser() if path else home / ".env"
    text = read_text(file, optional=not path)
    return file, _parse_env(file, text) if text else {}


def _parse_env(file: Path, text: str) -> dict[str, str | None]:
    from dotenv.parser import parse_stream  # dotenv_values would pass over a line that it cannot read

    bindings = list(parse_stream(io.StringIO(text)))
    for binding in bindings:
        if binding.error or (binding.key and (binding.value is None or not binding.key.isidentifier())):
            blank_lines = re.split(r"\S", binding.original.string)[0].count("\n")
            line = binding.original.line + blank_lines
            raise GateError(Code.INVALID_CONFIG, f"{file}: line {line} is not NAME=value. Correct that line.")
    return {binding.key: binding.value for binding in bindings if binding.key}


def _stored_layer(file: Path, values: dict[str, Any], strangers: tuple[str, ...] = ()) -> _Layer:
    for name in ("policy", "workspace"):
        if re.search(r"[\0-\x1f]", str(values.get(name))):  # "C:\new" has a line break in it
            raise GateError(Code.INVALID_CONFIG, f"{file}: {name} has a control character. {BACKSLASHES}")
    policy = values.get("policy")
    if isinstance(policy, str) and re.search(r"[./\\]", policy):  # a path, not a preset's name
        values["policy"] = str(file.absolute().parent / Path(policy).expanduser())
    if isinstance(values.get("workspace"), str):
        values["workspace"] = file.absolute().parent / Path(values["workspace"]).expanduser()
    return _Layer(str(file), values, stored=True, strangers=strangers)


def _from_variables(variables: Mapping[str, str | None]) -> dict[str, Any]:
    return _given({name: variables.get(variable) for name, variable in VARIABLES.items()})


def _strangers(variables: Mapping[str, str | None]) -> tuple[str, ...]:
    known = VARIABLES.values()
    return tuple(name for name in _given(variables) if name.upper().startswith("OD") and name not in known)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    return {name: value for name, value in trimmed.items() if value not in (None, "")}


def _explain(fault: Mapping[str, Any], origins: Mapping[str, str]) -> str:
    name = str(fault["loc"][0])
    if name not in VARIABLES:
        return f"there is no setting {name!r}."
    return f"{name} ({VARIABLES[name]}) in {origins[name]} must be {_EXPECTED.get(name, 'text, in quotes')}."
