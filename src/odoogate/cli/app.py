"""The commands, by name."""

from typing import Annotated

import typer

from odoogate import __version__
from odoogate.cli import agents, audit, demo, doctor, evals, plans, policy, reads, sandbox, serve, setup, team

app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False, rich_markup_mode=None
)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"odoogate {__version__}")
        raise typer.Exit


@app.callback()
def root(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A gateway between AI agents and Odoo. Start with `odoogate demo` or `odoogate setup`."""


for command in (
    demo.demo,
    setup.setup,
    doctor.doctor,
    serve.mcp,
    team.serve,
    reads.info,
    reads.describe,
    reads.search,
    reads.aggregate,
    reads.report,
    reads.resource,
    policy.explain,
    plans.plans,
    plans.approve,
    plans.reject,
    plans.undo,
    agents.ask,
    agents.chat,
    agents.roles,
):
    app.command()(command)
app.command("eval")(evals.evaluate)
app.add_typer(policy.app, name="policy")
app.add_typer(audit.app, name="audit")
app.add_typer(team.users, name="user")
app.add_typer(team.keys, name="key")
app.add_typer(sandbox.app, name="sandbox")
