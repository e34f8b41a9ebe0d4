"""Settings: a flag beats the config file, which beats the environment, which beats `.env`.

Files are read from the home or from a flag, never from the working folder, where an agent can write.
"""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from odoogate import limits
from odoogate.errors import Code, GateError, did_you_mean, near
from odoogate.files import read_text, read_toml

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
}
_OF_ONE_SERVER = ("api_key", "db", "username", "company_id", "transport")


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
    withheld_key: str | None = None  # why a key that was found is not used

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

    @property
    def url(self) -> str | None:
        return normalise_url(str(self.values["url"])) if "url" in self.values else None


def default_home() -> Path:
    return Path(os.environ.get("ODOOGATE_HOME") or user_data_path("odoogate", appauthor=False)).expanduser()


def load_settings(
    *, home: Path | None = None, config: Path | None = None, env_file: Path | None = None, **flags: Any
) -> Settings:
    home = (home or default_home()).absolute()
    layers = [
        _Layer("the options", _given(flags)),
        _config_layer(config, home),
        _Layer("the environment", _from_variables(os.environ)),
        _env_file_layer(env_file, home),
    ]
    url = next((layer.url for layer in layers if layer.url), None)
    merged: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for layer in reversed(layers):
        usable = _for_server(layer, url, overridden=layers[0].url is not None)
        if "api_key" in layer.values and "api_key" not in usable:
            merged["withheld_key"] = f"The key in {layer.origin} goes only to the URL that is kept beside it."
        merged |= usable
        origins |= dict.fromkeys(usable, layer.origin)
    try:
        return Settings(**{**merged, "url": url, "home": home})
    except ValidationError as error:
        faults = [_explain(fault, origins) for fault in error.errors(include_input=False)]
        raise GateError(Code.INVALID_CONFIG, " ".join(faults)) from None


def normalise_url(text: str) -> str:
    """The server's root, from any address that a person copies out of their browser."""
    text = text.strip()
    if "://" not in text:
        text = (
            "http://" if re.match(r"(localhost|127(\.\d+){3}|\[::1\])([:/]|$)", text) else "https://"
        ) + text
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s\\@]", parts.netloc):
        raise GateError(
            Code.INVALID_CONFIG,
            "ODOO_URL must look like https://mycompany.odoo.com, with no user or password in it.",
        )
    root = re.sub(r"/(odoo|web|json/2|jsonrpc|xmlrpc)(/.*)?$", "", parts.path).rstrip("/")
    return f"{parts.scheme}://{parts.netloc.lower()}{root}"


def _for_server(layer: _Layer, url: str | None, *, overridden: bool) -> dict[str, Any]:
    """A layer's login belongs to that layer's server. A stored key goes nowhere else."""
    if layer.url == url or (not layer.stored and (layer.url is None or overridden)):
        return layer.values
    withheld = _OF_ONE_SERVER if layer.url else ("api_key",)
    return {name: value for name, value in layer.values.items() if name not in withheld}


def _config_layer(path: Path | None, home: Path) -> _Layer:
    file = path or home / CONFIG_FILE
    values = read_toml(file) if path or file.exists() else {}
    if unknown := [name for name in values if name not in VARIABLES]:
        hints = [
            f"{file}: there is no setting {name!r}.{did_you_mean(near(name, VARIABLES, 0.5))}"
            for name in unknown
        ]
        raise GateError(Code.INVALID_CONFIG, " ".join(hints))
    return _stored_layer(file, _given(values))


def _env_file_layer(path: Path | None, home: Path) -> _Layer:
    file = path or home / ".env"
    if not (path or file.exists()):
        return _stored_layer(file, {})
    from dotenv import dotenv_values

    return _stored_layer(
        file, _from_variables(dotenv_values(stream=io.StringIO(read_text(file)), interpolate=False))
    )


def _stored_layer(file: Path, values: dict[str, Any]) -> _Layer:
    policy = values.get("policy")
    if isinstance(policy, str) and re.search(r"[./\\]", policy):  # a path, not a preset's name
        values["policy"] = str(file.absolute().parent / Path(policy).expanduser())
    return _Layer(str(file), values, stored=True)


def _from_variables(variables: Mapping[str, str | None]) -> dict[str, Any]:
    return _given({name: variables.get(variable) for name, variable in VARIABLES.items()})


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    return {name: value for name, value in trimmed.items() if value not in (None, "")}


def _explain(fault: Mapping[str, Any], origins: Mapping[str, str]) -> str:
    name = str(fault["loc"][0])
    return f"{name} ({VARIABLES.get(name, 'unknown')}) in {origins.get(name, 'the options')}: {fault['msg']}."
