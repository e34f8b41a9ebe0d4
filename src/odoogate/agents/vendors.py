"""A pydantic-ai model for the chosen provider. A vendor's library is imported only if it is used."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import httpx2
from pydantic_ai.models import Model

from odoogate.agents.catalogue import SIMULATED, Endpoint, endpoint
from odoogate.agents.roles import Role
from odoogate.agents.simulated import simulated_model

if TYPE_CHECKING:
    from odoogate.settings import Settings

_NO_KEY = "none"  # or a vendor's library would look for a key in the environment, and send it anywhere


@dataclass(frozen=True)
class Choice:
    """Without a place it is the simulated provider. Without a model the catalogue chooses one."""

    place: Endpoint | None = None
    model: str | None = None

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        if settings.provider == SIMULATED:
            return cls()
        return cls(endpoint(settings.provider, settings.home, settings.variables()), settings.model)

    @asynccontextmanager
    async def open(self, role: Role, needed: Collection[str]) -> AsyncIterator[Model]:
        place = self.place
        if place is None:
            yield simulated_model()
            return
        # As with Odoo: no redirect takes the key elsewhere, and no proxy sees it in the clear.
        waits = httpx2.Timeout(120, connect=10)
        async with httpx2.AsyncClient(timeout=waits, trust_env=place.url.startswith("https:")) as http:
            reported = (
                await _reported(http, place, self.model)
                if self.model and place.provider.api == "ollama"
                else ()
            )
            yield _model(place, place.choose(role, needed, self.model, reported), http)


async def _reported(http: httpx2.AsyncClient, place: Endpoint, model: str) -> list[str]:
    headers = {"Authorization": f"Bearer {place.key.get_secret_value()}"} if place.key else {}
    try:
        reply = await http.post(
            f"{place.url.rstrip('/').removesuffix('/v1')}/api/show", json={"model": model}, headers=headers
        )
        return [str(each) for each in reply.json()["capabilities"]]
    except (httpx2.HTTPError, ValueError, KeyError, TypeError):
        return []  # then only what is declared counts


def _model(place: Endpoint, name: str, http: httpx2.AsyncClient) -> Model:
    key = place.key.get_secret_value() if place.key else _NO_KEY
    build = {"anthropic": _anthropic, "google": _google, "openai": _openai}.get(place.provider.api)
    access = {"api_key": key, "base_url": place.url, "http_client": http}
    return build(name, access) if build else _openai_chat(name, access, place.provider.api)


def _drop_inherited(client: Any) -> None:
    """It takes headers from OPENAI_CUSTOM_HEADERS or the like, where another address's key may be."""
    client._custom_headers = {}


def _anthropic(name: str, access: dict[str, Any]) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(**access)
    _drop_inherited(provider.client)
    return AnthropicModel(name, provider=provider)


def _google(name: str, access: dict[str, Any]) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    # As often as the other vendors' libraries try by themselves.
    retries = HttpRetryOptions(attempts=3, initial_delay=0.5, jitter=0.1)
    return GoogleModel(name, provider=GoogleProvider(**access, retry_options=retries))


def _openai(name: str, access: dict[str, Any]) -> Model:
    """Its reasoning models call tools only over the Responses API, which keeps what it is sent by default."""
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    unkept = OpenAIResponsesModelSettings(openai_store=False)
    provider = OpenAIProvider(**access)
    _drop_inherited(provider.client)
    return OpenAIResponsesModel(name, provider=provider, settings=unkept)


def _openai_chat(name: str, access: dict[str, Any], api: str) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(**access)
    _drop_inherited(client)
    client.organization = client.project = None  # read from the environment, and meant for OpenAI alone
    kind = {"deepseek": DeepSeekProvider, "ollama": OllamaProvider}.get(api, OpenAIProvider)
    strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(name, provider=kind(openai_client=client), profile=strict)
