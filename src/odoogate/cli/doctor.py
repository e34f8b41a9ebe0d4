"""`odoogate doctor`: what is wrong with a connection, and what to do."""

from collections.abc import AsyncIterator, Callable
from functools import wraps
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import typer

from odoogate.cli.options import through_gate, with_settings
from odoogate.errors import GateError

if TYPE_CHECKING:
    from odoogate.settings import Settings
    from odoogate.tools.gate import Gate


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    """Settings that cannot be loaded are a finding like any other."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except GateError as error:
            typer.echo(f"FAIL  {error}")
            raise typer.Exit(1) from None

    return run


@_reporting
@with_settings
def doctor(settings: "Settings") -> None:
    """Test the settings, the policy and the connection, and say what to do. Exits with 1 on a fault."""
    if not through_gate(settings, lambda gate: examine(settings, gate)):
        raise typer.Exit(1)


async def examine(settings: "Settings", gate: "Gate") -> bool:
    """Prints each check, and stops at the first that fails, since the later ones rest on it."""
    try:
        async for verdict, finding in _checks(settings, gate):
            typer.echo(f"{verdict:<5} {finding}")
            if verdict == "FAIL":
                return False
    except GateError as error:
        typer.echo(f"FAIL  {error}")
        return False
    return True


async def _checks(settings: "Settings", gate: "Gate") -> AsyncIterator[tuple[str, str]]:
    from odoogate.settings import is_loopback
    from odoogate.text import one_line

    url, _ = settings.credentials()
    yield "ok", f"settings: {url}, " + (f"database {settings.db}" if settings.db else "no database named")
    if settings.overridden:
        yield "warn", settings.overridden
    address = urlsplit(url)
    if address.scheme == "http" and not is_loopback(address.hostname):
        yield "warn", "the key travels unencrypted. Use an https:// address unless this network is private."
    yield "ok", f"policy: {gate.policy().name}"
    info = {row[0]: one_line(str(row[1] or "")) for row in (await gate.info()).rows}
    yield "ok", f"server: Odoo {info['version']} over {info['transport']}"
    yield "ok", f"user: {info['login']}, in {info['time_zone']}; companies: {info['companies']}"
    yield "ok", f"audit log: in {settings.home}"
    yield "ok", f"workspace: files to attach go in {settings.workspace_folder}"
    if readable := len(info["models"].split()):
        yield "ok", f"models: {readable} are exposed and readable. `odoogate policy check` lists the others."
    else:
        yield "FAIL", "this user can read no model that the policy exposes. Run `odoogate policy check`."
