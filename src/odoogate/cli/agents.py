"""`odoogate ask`, `chat` and `roles`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from odoogate.cli.options import AsFormat, needing_extra, through_gate, with_model_settings, with_settings
from odoogate.errors import GateError

if TYPE_CHECKING:
    from odoogate.settings import Settings
    from odoogate.tools.gate import Gate

RoleName = Annotated[str, typer.Option("--role", help="`odoogate roles` lists them.")]
Files = Annotated[list[Path] | None, typer.Option("--file", help="An image, a PDF or text. Can be repeated.")]


@with_model_settings
def ask(
    settings: "Settings",
    question: Annotated[str, typer.Argument(help="In plain words.")],
    role: RoleName = "analyst",
    files: Files = None,
) -> None:
    """Put one question to an agent. Exits with 1 if the turn fails."""
    with needing_extra("agent"):
        from odoogate.cli.talk import Talk

    async def once(gate: "Gate") -> bool:
        return await Talk(settings, gate, role).turn(question, files or [])

    if not through_gate(settings, once):
        raise typer.Exit(1)


@with_model_settings
def chat(settings: "Settings", role: RoleName = "analyst") -> None:
    """Talk with an agent. `/file PATH` adds a file to the next message, and an empty line ends it."""
    with needing_extra("agent"):
        from odoogate.cli.talk import Talk

    async def converse(gate: "Gate") -> None:
        talk, files = Talk(settings, gate, role), []
        typer.echo(
            f"{role}, on {settings.provider}. /file PATH adds a file; an empty line ends it.", err=True
        )
        while line := await talk.read("> " if sys.stdin.isatty() else ""):
            if line.startswith("/file "):
                files.append(Path(line.removeprefix("/file ").strip("\"' ")))
                continue
            try:
                await talk.turn(line, files)
            except GateError as error:
                typer.echo(str(error), err=True)
            files = []

    through_gate(settings, converse)


@with_settings
def roles(settings: "Settings", form: AsFormat = None) -> None:
    """List the roles, and with a connection say which are usable and what is missing."""
    from odoogate.agents.readiness import missing
    from odoogate.agents.roles import Roles
    from odoogate.api import company_policy
    from odoogate.cli.output import show
    from odoogate.query.table import Row, Table

    async def listing(gate: "Gate") -> Table:
        connected = bool(settings.url and settings.api_key)
        rows: list[Row] = []
        for role in Roles(settings.home).all().values():
            gaps = (
                await missing(role, gate.under(role.policy(company_policy(settings)), "cli"))
                if connected
                else None
            )
            rows.append(
                (
                    role.name,
                    role.description,
                    role.tier,
                    role.writes,
                    None if gaps is None else not gaps,
                    "; ".join(gaps or ()),
                )
            )
        notes = [] if connected else ["with a connection, this also says which roles are usable"]
        return Table(("role", "does", "tier", "writes", "usable", "missing"), rows, notes)

    show(through_gate(settings, listing), form)
