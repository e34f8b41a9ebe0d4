"""`odoogate audit`: read the log, and verify its chain."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from odoogate.cli.options import AsFormat, Format, Home
from odoogate.errors import Code, GateError

if TYPE_CHECKING:
    from odoogate.query.table import Table
    from odoogate.store.audit import AuditChain

app = typer.Typer(help="List the audit log, newest first, or verify it.")

When = Annotated[datetime | None, typer.Option(help="A day or a time, in this machine's time zone.")]
Exactly = Annotated[str | None, typer.Option(help="Only rows with this value.")]
_COLUMNS = (
    "id",
    "at",
    "user",
    "face",
    "tool",
    "model",
    "operation",
    "count",
    "duration_ms",
    "outcome",
    "plan",
    "ids",
)


@app.callback(invoke_without_command=True)
def rows(
    context: typer.Context,
    user: Exactly = None,
    tool: Exactly = None,
    model: Exactly = None,
    face: Exactly = None,
    outcome: Exactly = None,
    plan: Exactly = None,
    refused: Annotated[bool, typer.Option("--refused", help="Only calls that did not end in OK.")] = False,
    since: When = None,
    until: When = None,
    limit: Annotated[int, typer.Option(min=0, help="How many rows; 0 for all.")] = 50,
    form: AsFormat = None,
    home: Home = None,
) -> None:
    context.obj = home
    if context.invoked_subcommand:
        return
    from odoogate.cli.output import Writer, show

    equal = {
        "user": user,
        "tool": tool,
        "model": model,
        "face": face,
        "plan": plan,
        "outcome": outcome and outcome.upper(),
    }
    with _chain(home) as chain:
        found = chain.rows(limit or None, since=since, until=until, refused=refused, **equal)
        if limit:
            show(_page(found, limit), form)
            return
        writer = Writer(form or Format.TEXT)
        while True:
            writer.write(page := _page(found, 1_000))
            if not page.rows:
                break
        writer.close()


@app.command()
def verify(context: typer.Context, home: Home = None) -> None:
    """Check that no row was changed, inserted or removed. Exits with 1 if one was."""
    with _chain(home or context.obj) as chain:
        verdict = chain.verify()
    if verdict.fault:
        typer.echo(f"The audit chain is broken: {verdict.fault}. The first {verdict.rows} rows are intact.")
        raise typer.Exit(1)
    typer.echo(f"The audit chain is intact: {verdict.rows} rows, ending in {verdict.head or 'nothing'}.")


def _page(found: Iterator[Mapping[str, Any]], size: int) -> "Table":
    from odoogate.query.table import Table

    return Table(_COLUMNS, [tuple(row[name] for name in _COLUMNS) for row in islice(found, size)])


@contextmanager
def _chain(home: Path | None) -> Iterator["AuditChain"]:
    from odoogate.settings import default_home
    from odoogate.store.connection import FILE
    from odoogate.store.database import Database

    home = home or default_home()
    if not (home / FILE).exists():  # or a removed log would verify as an empty one
        raise GateError(Code.STORE_UNAVAILABLE, f"there is no audit log in {home}. Check ODOOGATE_HOME.")
    with closing(Database(home)) as database:
        yield database.audit
