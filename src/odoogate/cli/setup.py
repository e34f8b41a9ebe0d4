"""`odoogate setup`: ask, test, store, and say how to connect each client."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from odoogate.cli.doctor import examine
from odoogate.cli.options import through_gate, with_settings
from odoogate.errors import invalid

if TYPE_CHECKING:
    from odoogate.settings import Settings

PrintOnly = Annotated[bool, typer.Option("--print", help="Ask nothing: print the clients' entries again.")]


@with_settings
def setup(settings: "Settings", context: typer.Context, print_only: PrintOnly = False) -> None:
    """Ask for a connection, test it, store it for this user, and print each MCP client's entry."""
    flags = {name: value for name, value in context.params.items() if name not in ("print_only", "verbose")}
    flags |= {name: Path(flags[name]) for name in ("home", "config", "env_file") if flags[name]}
    if print_only:
        _check_printable(settings.home, flags)
    else:
        _connect(settings, flags)
    _show_entries(settings.home)


def _connect(settings: "Settings", flags: Mapping[str, Any]) -> None:
    from odoogate.cli import config_file
    from odoogate.cli.questions import ask_connection

    document = config_file.merged(ask_connection(settings, flags))
    tested = config_file.as_settings(document, settings.home)
    typer.echo()
    if not through_gate(tested, lambda gate: examine(tested, gate)):
        typer.echo("\nNo setting was stored. Run `odoogate setup` again, and give the corrected value there.")
        raise typer.Exit(1)
    file = config_file.store(document, settings.home)
    if not tested.workspace:
        tested.workspace_folder.mkdir(mode=0o700, exist_ok=True)
    typer.echo(f"\nStored in {file}, for this user alone: {', '.join(document)}.")


def _check_printable(home: Path, flags: Mapping[str, Any]) -> None:
    from odoogate.cli.config_file import stored

    if unused := [name for name, value in flags.items() if value is not None and name != "home"]:
        option = "--" + unused[0].replace("_", "-")
        raise invalid(f"--print stores nothing, so {option} would have no effect. Leave one of them out.")
    if "api_key" not in stored(home):
        typer.echo(f"No key is stored in {home} yet. `odoogate setup` stores one.", err=True)


def _show_entries(home: Path) -> None:
    from odoogate.cli.clients import entries
    from odoogate.cli.harness import plugin_entries, write_plugin

    write_plugin(home)
    for entry in (*entries(home), *plugin_entries(home)):
        typer.echo(f"\n{typer.style(entry.client, bold=True)}: {entry.place}:\n{entry.text}")
