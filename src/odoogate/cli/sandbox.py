"""`odoogate sandbox`: run a disposable real Odoo."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from odoogate.sandbox import Running, Sandbox

app = typer.Typer(
    help="Run a disposable real Odoo with demo data, on this machine only.", no_args_is_help=True
)

Version = Annotated[str, typer.Option("--version", help="Odoo's major version, 14 or newer.")]
Source = Annotated[
    Path | None,
    typer.Option("--source", metavar="DIR", help="Run this Odoo source tree, whatever its version."),
]
Name = Annotated[str, typer.Option("--name", help="The instance. Each has its own data and port.")]


@app.command()
def up(version: Version = "19", source: Source = None, name: Name = "demo") -> None:
    """Start Odoo in the background and print how to reach it. The first start builds it."""
    with opened(version, source, name) as sandbox:
        running = sandbox.up()
    _show(running, sandbox.folder)


@app.command()
def down(version: Version = "19", source: Source = None, name: Name = "demo") -> None:
    """Stop Odoo. Its data stays."""
    with opened(version, source, name) as sandbox:
        known = sandbox.folder.exists()
        sandbox.down()
    typer.echo(f"Sandbox {name} is stopped." if known else f"There is no sandbox {name} of that version.")


@app.command()
def reset(version: Version = "19", source: Source = None, name: Name = "demo") -> None:
    """Throw away every change and start again from the demo data."""
    with opened(version, source, name) as sandbox:
        running = sandbox.reset()
    _show(running, sandbox.folder)


@app.command()
def status(version: Version = "19", source: Source = None, name: Name = "demo") -> None:
    """Print how to reach Odoo, or exit with 1 if it is not running."""
    with opened(version, source, name) as sandbox:
        running = sandbox.status()
    if running is None:
        typer.echo(f"Sandbox {name} is not running. `odoogate sandbox up` with the same options starts it.")
        raise typer.Exit(1)
    _show(running, sandbox.folder)


@contextmanager
def opened(version: str, source: Path | None, name: str) -> Iterator["Sandbox"]:
    """A sandbox that reports its progress on standard error: as a spinner on a terminal, else in lines."""
    from rich.console import Console
    from rich.text import Text

    from odoogate.sandbox import Sandbox

    console = Console(stderr=True)
    if not console.is_terminal:
        yield Sandbox(version, source=source, name=name, progress=lambda step: typer.echo(step, err=True))
        return
    with console.status("") as spinner:
        yield Sandbox(version, source=source, name=name, progress=lambda step: spinner.update(Text(step)))


def _show(running: "Running", folder: Path) -> None:
    typer.echo(f"Odoo {running.version} is running at {running.url}")
    typer.echo(f"Database: {running.database}\nLogs and mail: {folder}\n")
    rows = [("Login", "Password", "API key", "Time zone")]
    rows += [(each.login, each.password, each.key, each.tz) for each in running.accounts.values()]
    for login, password, key, tz in rows:
        typer.echo(f"{login:<12}{password:<18}{key:<42}{tz}")
