"""`odoogate audit`: read the log, and verify its chain."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from odoogate.cli.options import AsFormat, with_settings
from odoogate.errors import Code, GateError
from odoogate.query.formats import Format, Writer

if TYPE_CHECKING:
    from odoogate.settings import Settings
    from odoogate.store.audit import AuditChain

app = typer.Typer(help="List the audit log, newest first, or verify it.")

When = Annotated[str | None, typer.Option(help="Like 2026-07-28, 2026-07 or yesterday, which is included.")]
Exactly = Annotated[str | None, typer.Option(help="Only rows with this value.")]


@app.callback(invoke_without_command=True)
@with_settings
def rows(
    settings: "Settings",
    context: typer.Context,
    user: Exactly = None,
    tool: Annotated[str | None, typer.Option(help="Like odoo_search_read.")] = None,
    model: Exactly = None,
    face: Annotated[str | None, typer.Option(help="Like mcp, http, cli or console.")] = None,
    outcome: Exactly = None,
    plan: Exactly = None,
    refused: Annotated[bool, typer.Option("--refused", help="Only calls that did not end in OK.")] = False,
    since: When = None,
    until: When = None,
    limit: Annotated[int, typer.Option(min=0, help="How many rows; 0 for all.")] = 50,
    form: AsFormat = None,
) -> None:
    if context.invoked_subcommand:
        context.default_map = {"verify": {"home": settings.home}}
        return
    from odoogate.cli.output import show, stdout
    from odoogate.store.audit import Filter, as_table

    equal = {
        "user": user,
        "tool": tool,
        "model": model,
        "face": face and face.lower(),
        "plan": plan,
        "outcome": outcome and outcome.upper(),
    }
    wanted = Filter(equal, _edge(since, "start"), _edge(until, "end"), refused)
    with _chain(settings) as chain:
        if limit:
            show(as_table(chain.page(wanted, limit)), form)
            return
        writer = Writer(form or Format.TEXT, stdout())
        for page in chain.pages(wanted):
            writer.write(as_table(page))
        writer.close()


@app.command()
@with_settings
def verify(settings: "Settings") -> None:
    """Check that no row was changed, inserted or removed. Exits with 1 if one was."""
    with _chain(settings) as chain:
        verdict = chain.verify()
    if verdict.fault:
        typer.echo(f"The audit chain is broken: {verdict.fault}. The first {verdict.rows} rows are intact.")
        raise typer.Exit(1)
    typer.echo(f"The audit chain is intact: {verdict.rows} rows, ending in {verdict.head or 'nothing'}.")


def _edge(typed: str | None, which: str) -> datetime | None:
    """In this machine's time zone."""
    from odoogate.query.calendar import Calendar

    if typed is None:
        return None
    moment = getattr(Calendar(None).span(typed), which)
    if which == "end" and typed.count(":") == 1:  # a minute, of which that span is the first second
        moment += timedelta(seconds=59)
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time.min)


@contextmanager
def _chain(settings: "Settings") -> Iterator["AuditChain"]:
    from odoogate.store.database import Database
    from odoogate.store.sqlite import FILE

    if not (settings.store_url or (settings.home / FILE).exists()):  # a removed log would verify as empty
        raise GateError(
            Code.STORE_UNAVAILABLE, f"there is no audit log in {settings.home}. Check ODOOGATE_HOME."
        )
    with closing(Database(settings.home, settings.store_address)) as database:
        yield database.audit
