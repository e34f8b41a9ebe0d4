"""What `odoogate setup` asks, of a person at a terminal or of lines piped in."""

import asyncio
import re
import sys
from collections.abc import Mapping
from typing import Any

import typer
from pydantic import SecretStr

from odoogate.errors import Code, GateError, invalid
from odoogate.odoo.rpc import RpcBackend
from odoogate.odoo.rpc.http import LayerError
from odoogate.settings import Settings, load_settings, normalise_url

_API_KEY = re.compile(r"[0-9a-f]{40}")
_NONE = "-"
_ORDER = "The answers are, one a line: address, key, database, login. An empty line keeps what is set."


def ask_connection(settings: Settings, flags: Mapping[str, Any]) -> Settings:
    url = normalise_url(_required("address", _ask("Odoo's address", settings.url)))
    key = settings.api_key
    if url != settings.url:
        key = None if settings.url else key  # one server's key is never offered to another
        settings = load_settings(**{**flags, "url": url})
    settings = settings.model_copy(update={"api_key": _ask_key(key)})
    if not (settings.db or settings.username or asyncio.run(_needs_login(settings))):
        return settings
    db, username = _ask("Database", settings.db), _ask("Login", settings.username)
    return settings.model_copy(update={"db": db, "username": username})


def _ask(question: str, default: str | None) -> str | None:
    answer = _read(f"{question} [{default}]" if default else question)
    if _API_KEY.fullmatch(answer):  # it would be printed, and looked up as a host's name
        raise invalid(f"that looks like an API key, which was not asked for here. {_ORDER}")
    return None if answer == _NONE else answer or default


def _ask_key(default: SecretStr | None) -> SecretStr:
    hint = "Enter keeps the one that is set" if default else "from Preferences > Security in Odoo"
    answer = _read(f"API key ({hint})", hidden=True)
    return default if default and not answer else SecretStr(_required("key", answer))


def _read(question: str, *, hidden: bool = False) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(question, default="", show_default=False, hide_input=hidden)).strip()
    # A hidden prompt would read the terminal and not the pipe. Past the last line, defaults apply.
    typer.echo(f"{question}:")
    try:
        return sys.stdin.buffer.readline().decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise invalid("the answers are not UTF-8 text. Save them again as UTF-8.") from None


def _required(name: str, answer: str | None) -> str:
    if not answer:
        raise invalid(f"no {name} was given, and nothing was stored. {_ORDER}")
    return answer


async def _needs_login(settings: Settings) -> bool:
    """Whether the key alone fails in a way that a database and a login may mend."""
    backend = RpcBackend(settings)
    try:
        await backend.server()
    except LayerError as error:
        return error.status == 404  # several databases, or a proxy that passes only JSON-RPC
    except GateError as error:
        is_password = not _API_KEY.fullmatch(settings.credentials()[1])
        return error.code is Code.INVALID_CONFIG or (error.code is Code.AUTHENTICATION_FAILED and is_password)
    finally:
        await backend.close()
    return False
