"""Chooses a model: by what it must be able to do first, then by the type of task, then by tier."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, SecretStr, TypeAdapter, ValidationError, model_validator

from odoogate.agents.roles import Role, Tier
from odoogate.errors import Code, GateError, did_you_mean, near, quoted
from odoogate.files import read_toml

SIMULATED = "simulated"
FILE = "models.toml"
Capability = Literal["tools", "vision", "pdf"]
_IN_WORDS = {"tools": "call tools", "vision": "see images", "pdf": "read PDF files"}
_NEAREST = {
    "fast": ("fast", "balanced", "reasoning"),
    "balanced": ("balanced", "reasoning", "fast"),
    "reasoning": ("reasoning", "balanced", "fast"),
}


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Slots(_Data):
    text: str | None = None
    vision: str | None = None


class Provider(_Data):
    api: Literal["openai", "anthropic", "google", "deepseek", "ollama", "openai-chat"] = "openai-chat"
    url: str | None = None
    key: SecretStr | None = None
    key_variable: str | None = None
    key_optional: bool = False
    tiers: dict[Tier, Slots] = {}
    tasks: dict[str, list[str]] = {}  # the models to prefer for a type of task
    can: dict[str, frozenset[Capability]] = {}

    @property
    def needs_key(self) -> bool:
        return bool(self.key_variable and not self.key_optional)

    @model_validator(mode="after")
    def _each_model_is_declared(self) -> Self:
        """Or it would be passed over in silence, for one that was not asked for."""
        named = {name for slots in self.tiers.values() for name in (slots.text, slots.vision) if name}
        if unknown := named.union(*self.tasks.values()) - self.can.keys():
            raise ValueError(f'say what {min(unknown)} can do, as in can."{min(unknown)}" = ["tools"]')
        return self


@dataclass(frozen=True)
class Endpoint:
    name: str
    provider: Provider
    url: str
    key: SecretStr | None

    def choose(
        self, role: Role, needed: Collection[str], asked: str | None = None, reported: Collection[str] = ()
    ) -> str:
        """`reported` is what the provider itself says of the model that was `asked` for."""
        wanted = {*role.capabilities, *needed, "tools"}
        if asked:
            # Whoever names a model says that it can work the tools. Nobody's word makes it see.
            lacking = wanted - {*(self.provider.can.get(asked) or reported or {"tools"}), *reported}
            if lacking:
                raise GateError(
                    Code.INVALID_CONFIG,
                    f"{asked} is not known to {_listed(lacking)}, which this needs. Choose another, or "
                    f"declare it in {FILE}.",
                )
            return asked
        for model in self._candidates(role, "vision" if wanted - {"tools"} else "text"):
            if wanted <= self.provider.can.get(model, frozenset()):
                return model
        if not self.provider.can:
            raise GateError(Code.INVALID_CONFIG, f"{self.name} needs a model: --model, or tiers in {FILE}.")
        raise GateError(
            Code.INVALID_CONFIG,
            f"no model of {self.name} is known to {_listed(wanted)}, which the {role.name} role or its "
            "files need. "
            f"Choose another provider, or declare a model in {FILE}.",
        )

    def _candidates(self, role: Role, slot: str) -> Iterator[str]:
        yield from self.provider.tasks.get(role.task, ())
        for tier in _NEAREST[role.tier]:
            slots = next((slots for name, slots in self.provider.tiers.items() if name == tier), Slots())
            yield from filter(None, (getattr(slots, slot), slots.vision))


def providers(home: Path | None) -> dict[str, Provider]:
    packaged = read_toml(Path(__file__).with_name(FILE))
    added = read_toml(home / FILE, optional=True) if home else {}
    try:
        return TypeAdapter(dict[str, Provider]).validate_python(_merged(packaged, added))
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors(include_input=False)
        )
        raise GateError(Code.INVALID_CONFIG, f"{FILE}: {' '.join(faults)}") from None


def endpoint(name: str, home: Path | None, variables: Sequence[Mapping[str, str | None]] = ()) -> Endpoint:
    """A key goes only to the address that is given beside it, or else to the catalogue's.

    `variables` are the environment's and the .env file's, which come after the catalogue's own key.
    """
    provider, url_variable = find_provider(name, home), f"{name.upper().replace('-', '_')}_BASE_URL"
    given = [
        ((each.get(provider.key_variable or "") or "").strip(), (each.get(url_variable) or "").strip())
        for each in variables
    ]
    if provider.key:
        given.insert(0, (provider.key.get_secret_value().strip(), ""))
    key, url = next((pair for pair in given if pair[0]), None) or next(
        (pair for pair in given if pair[1]), ("", "")
    )
    if not url and any(address for _, address in given):
        raise GateError(
            Code.INVALID_CONFIG,
            f"{url_variable} is set, but not beside the key of {name}, so nothing is sent. Put both in the "
            f"environment, both in .env, or both in {FILE} as url and key.",
        )
    if not (url or provider.url):
        raise GateError(Code.INVALID_CONFIG, f"{name} needs an address: {url_variable}, or url in {FILE}.")
    if provider.needs_key and not (key or url):
        raise GateError(
            Code.INVALID_CONFIG, f"{name} needs a key: {provider.key_variable}, or key in {FILE}."
        )
    return checked_endpoint(name, provider, url or str(provider.url), key)


def checked_endpoint(name: str, provider: Provider, url: str, key: str) -> Endpoint:
    if not (key.isascii() and key.isprintable()):
        raise GateError(
            Code.INVALID_CONFIG, f"the key of {name} has a character that no key has. Copy it again."
        )
    return Endpoint(name, provider, _address(name, url), SecretStr(key) if key else None)


def _address(name: str, url: str) -> str:
    """A request's address is logged, so it must hold no secret. Nor is a wrong one repeated."""
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or not url.isprintable() or "@" in parts.netloc or parts.query:
        raise GateError(
            Code.INVALID_CONFIG,
            f"the address of {name} must look like https://llm.example.com/v1, with no secret in it.",
        )
    return url


def find_provider(name: str, home: Path | None) -> Provider:
    known = providers(home)
    if name not in known:
        names = [SIMULATED, *known]
        hint = did_you_mean(near(name, names)) or f" There are: {', '.join(names)}."
        raise GateError(Code.INVALID_CONFIG, f"there is no provider {quoted(name)}.{hint}")
    return known[name]


def _merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(own, Mapping)):
        return own
    return {**base, **{key: _merged(base.get(key), value) for key, value in own.items()}}


def _listed(capabilities: Collection[str]) -> str:
    return " and ".join(words for name, words in _IN_WORDS.items() if name in capabilities)
