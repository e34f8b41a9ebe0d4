"""The options that several commands share."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from odoogate.errors import Code, GateError
from odoogate.query.formats import Format

if TYPE_CHECKING:
    from odoogate.settings import Settings
    from odoogate.tools.gate import Gate

T = TypeVar("T")


AsFormat = Annotated[
    Format | None,
    typer.Option("--format", help="Default: table on a terminal, else text, as an agent reads it."),
]
Company = Annotated[str | None, typer.Option(help="A company's id or name. Default: all of the user's.")]
Home = Annotated[
    Path | None, typer.Option(help="The folder of the config file and the store. [ODOOGATE_HOME]")
]

# There is no flag for the key: other users of the machine can read a command line.
_SETTINGS: dict[str, Any] = {
    "url": Annotated[str | None, typer.Option(help="Odoo's address. [ODOO_URL]")],
    "db": Annotated[str | None, typer.Option(help="The database. [ODOO_DB]")],
    "username": Annotated[str | None, typer.Option(help="The login. [ODOO_USERNAME]")],
    "company_id": Annotated[int | None, typer.Option(help="Keep to one company. [ODOO_COMPANY_ID]")],
    "transport": Annotated[str | None, typer.Option(help="auto, json2 or jsonrpc. [ODOO_TRANSPORT]")],
    "policy": Annotated[str | None, typer.Option(help="A preset or a TOML file. [ODOOGATE_POLICY]")],
    "locale": Annotated[str | None, typer.Option(help="Tool descriptions: en, zh-TW, zh-CN or ja.")],
    "default_limit": Annotated[int | None, typer.Option(help="Rows when a search gives no limit.")],
    "timeout": Annotated[float | None, typer.Option(help="Seconds for one request to Odoo.")],
    "max_response_bytes": Annotated[int | None, typer.Option(help="The cap on Odoo's reply.")],
    "allow_write": Annotated[bool | None, typer.Option("--allow-write", help="Turn on the write tools.")],
    "workspace": Annotated[Path | None, typer.Option(help="The folder that files are attached from.")],
    "plan_lifetime": Annotated[float | None, typer.Option(help="Seconds that a plan waits for a person.")],
    "home": Home,
    "config": Annotated[Path | None, typer.Option(help="A config file, instead of the home's.")],
    "env_file": Annotated[Path | None, typer.Option(help="A .env file, instead of the home's.")],
    "verbose": Annotated[bool, typer.Option("--verbose", help="Log requests and Odoo's own error text.")],
}


_SERVING: dict[str, Any] = {
    "host": Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")],
    "port": Annotated[int | None, typer.Option(help="Default: 8080.")],
    "public_url": Annotated[
        str | None, typer.Option(help="Its address behind a TLS proxy. [ODOOGATE_PUBLIC_URL]")
    ],
}


_MODELS: dict[str, Any] = {
    "provider": Annotated[str | None, typer.Option(help="Default: simulated. [ODOOGATE_PROVIDER]")],
    "model": Annotated[
        str | None, typer.Option(help="Default: the one that fits the role. [ODOOGATE_MODEL]")
    ],
}


def with_server_settings(command: Callable[..., None]) -> Callable[..., None]:
    return with_settings(command, _SERVING | _MODELS | _SETTINGS)


def with_provider_settings(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that has no use for the user's Odoo."""
    files = {name: _SETTINGS[name] for name in ("home", "config", "env_file", "verbose")}
    return with_settings(command, _MODELS | files)


def with_model_settings(command: Callable[..., None]) -> Callable[..., None]:
    return with_settings(command, _MODELS | _SETTINGS)


def with_settings(command: Callable[..., None], options: dict[str, Any] = _SETTINGS) -> Callable[..., None]:
    """Gives a command the settings' options, and hands it the Settings as its first argument."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        from odoogate.settings import load_settings

        flags = {name: arguments.pop(name) for name in options}
        _log_to_stderr(verbose=flags.pop("verbose"))
        command(load_settings(**flags), **arguments)

    own = list(inspect.signature(command).parameters.values())[1:]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if name == "verbose" else None,
            annotation=kind,
        )
        for name, kind in options.items()
    ]
    vars(run)["__signature__"] = inspect.Signature([*own, *shared])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run


def through_gate(settings: "Settings", work: "Callable[[Gate], Awaitable[T]]") -> T:
    import asyncio

    from odoogate.api import open_gate

    async def run() -> T:
        async with open_gate(settings, "cli") as gate:
            return await work(gate)

    return asyncio.run(run())


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise GateError(
            Code.INVALID_CONFIG,
            f"this needs {error.name}. Install the extra: pip install 'odoogate[{extra}]'.",
        ) from None


def _log_to_stderr(*, verbose: bool) -> None:
    import logging

    logging.basicConfig(format="%(name)s: %(message)s")
    if verbose:
        logging.getLogger("odoogate").setLevel(logging.DEBUG)
        logging.getLogger("httpx2").setLevel(logging.INFO)
