"""`odoogate serve`, and the commands that look after a team."""

import sys
from collections.abc import Awaitable, Callable
from getpass import getpass
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from odoogate.cli import settle
from odoogate.cli.options import AsFormat, needing_extra, with_server_settings, with_settings
from odoogate.errors import Code, GateError, quoted

if TYPE_CHECKING:
    from odoogate.query.table import Row
    from odoogate.settings import Settings
    from odoogate.team.team import Team

T = TypeVar("T")
Login = Annotated[str, typer.Argument(help="The person's login in Odoo.")]

users = typer.Typer(help="The people of the team server.", no_args_is_help=True)
keys = typer.Typer(help="The master key that Odoo keys are encrypted under.", no_args_is_help=True)


@with_server_settings
def serve(settings: "Settings") -> None:
    """Serve a team: MCP over HTTP at /mcp, and the console."""
    import asyncio

    with needing_extra("server"):
        from odoogate.web.app import serve as run
    settle()
    asyncio.run(run(settings))


@users.command()
@with_settings
def add(settings: "Settings", login: Login) -> None:
    """Read a person's Odoo API key from standard input, verify it, and print a token for them."""
    if settings.mcp_api_key:
        raise GateError(
            Code.INVALID_CONFIG, "with MCP_API_KEY set the server has one user, and takes no other token."
        )
    key = (getpass(f"Odoo API key of {login}: ") if sys.stdin.isatty() else sys.stdin.readline(1000)).strip()

    async def enrol(team: "Team") -> str:
        from odoogate.team.tokens import Kind

        return await team.tokens.issue(await team.enrol(login, key, "cli"), Kind.GATEWAY, "odoogate user add")

    token = _with_team(settings, enrol)
    typer.echo(f"{login} can connect with this bearer token, which is not shown again:\n{token}")


@users.command("list")
@with_settings
def list_users(settings: "Settings", form: AsFormat = None) -> None:
    """List the people whose keys are stored."""
    from odoogate.cli.output import show
    from odoogate.query.table import Table

    async def rows(team: "Team") -> "list[Row]":
        return [
            (
                person.login,
                person.name,
                "stored" if person.sealed_key else "refused by Odoo",
                len(await team.tokens.connections(person)),
            )
            for person in await team.persons()
        ]

    show(Table(("login", "name", "key", "connections"), _with_team(settings, rows)), form)


@users.command()
@with_settings
def revoke(settings: "Settings", login: Login) -> None:
    """Remove a person's key, tokens, sessions, conversations and uploads, on every replica."""

    async def remove(team: "Team") -> None:
        found = [person for person in await team.persons() if person.login.casefold() == login.casefold()]
        if not found:
            raise GateError(
                Code.NOT_FOUND, f"nobody has the login {quoted(login)}. `odoogate user list` shows who has."
            )
        await team.store.write(lambda database: database.people.remove(found[0]))
        await team.record(found[0].login, "cli", "user", "revoke")

    _with_team(settings, remove)
    typer.echo(f"The key, tokens, sessions, conversations and uploads of {login} are removed.")


@keys.command()
@with_settings
def rotate(settings: "Settings") -> None:
    """Encrypt every stored key again: under a new key file, or the first key in ODOOGATE_MASTER_KEY."""

    async def reseal(team: "Team") -> int:
        await team.open()
        return await team.store.write(lambda database: team.vault.rotate(database.people.reseal))

    typer.echo(f"{_with_team(settings, reseal)} secrets are now encrypted under the new key.")


@keys.command()
@with_settings
def reset(settings: "Settings") -> None:
    """When the master key is lost: drop what was encrypted under it. Everyone then signs in again."""

    async def forget(team: "Team") -> int:
        await team.record("", "cli", "key", "reset")
        return await team.store.write(lambda database: database.people.forget_sealed())

    typer.confirm("Drop every stored Odoo key, and every assistant's registration?", abort=True)
    typer.echo(f"{_with_team(settings, forget)} keys are dropped. Their owners sign in again.")


def _with_team(settings: "Settings", work: "Callable[[Team], Awaitable[T]]") -> T:
    import asyncio

    with needing_extra("server"):
        from odoogate.team.team import open_team

    async def run() -> T:
        async with open_team(settings) as team:
            if warning := await team.strangers():
                typer.echo(warning, err=True)
            return await work(team)

    return asyncio.run(run())
