"""The commands for the person who sets the policy."""

from typing import TYPE_CHECKING, Annotated

import typer

from odoogate.cli.options import AsFormat, through_gate, with_settings
from odoogate.cli.reads import Model

if TYPE_CHECKING:
    from odoogate.settings import Settings

app = typer.Typer(help="Check the policy against Odoo.", no_args_is_help=True)


@with_settings
def explain(
    settings: "Settings",
    model: Model,
    field: Annotated[str | None, typer.Argument(help="A field or path. Default: every field.")] = None,
    form: AsFormat = None,
) -> None:
    """Say whether a model or field can leave, and by which rule."""
    from odoogate.cli.output import show

    show(through_gate(settings, lambda gate: gate.explain(model, field)), form)


@app.command()
@with_settings
def check(settings: "Settings", form: AsFormat = None) -> None:
    """Probe each model that the policy names, as this user. Exits with 1 if the file has errors."""
    from odoogate.cli.output import show
    from odoogate.tools.review import ERROR

    findings = through_gate(settings, lambda gate: gate.check_policy())
    show(findings, form)
    if any(level == ERROR for level, _, _ in findings.rows):
        raise typer.Exit(1)
