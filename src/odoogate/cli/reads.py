"""The commands that run the read tools."""

from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from odoogate.cli.options import AsFormat, Company, through_gate, with_settings
from odoogate.query.formats import Format, Writer

if TYPE_CHECKING:
    from odoogate.query.table import Result
    from odoogate.settings import Settings
    from odoogate.tools.gate import Gate

Model = Annotated[str, typer.Argument(help="A technical name, like sale.order.")]
Domain = Annotated[str | None, typer.Argument(help="""A filter, like '[["state","=","sale"]]'.""")]
Order = Annotated[str | None, typer.Option(help="Like 'date_order desc'.")]
Limit = Annotated[int | None, typer.Option(help="How many rows.")]


@with_settings
def info(settings: "Settings", form: AsFormat = None) -> None:
    """Show the server, the user, their companies and the models that they can read."""
    _run(settings, form, "odoo_server_info")


@with_settings
def describe(
    settings: "Settings",
    model: Model,
    words: Annotated[list[str] | None, typer.Argument(help="Words to find fields by, shown in full.")] = None,
    form: AsFormat = None,
) -> None:
    """List a model's fields."""
    _run(settings, form, "odoo_describe_model", model=model, query=" ".join(words or ()))


@with_settings
def search(
    settings: "Settings",
    model: Model,
    domain: Domain = None,
    fields: Annotated[
        list[str] | None, typer.Option(help="Fields or paths, like name,partner_id.city.")
    ] = None,
    order: Order = None,
    limit: Limit = None,
    offset: Annotated[int | None, typer.Option(help="Rows to skip.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Export every match, uncut.")] = False,
    company: Company = None,
    form: AsFormat = None,
) -> None:
    """List records."""
    query: dict[str, Any] = {
        "model": model,
        "domain": domain,
        "fields": fields,
        "order": order,
        "company": company,
    }
    if not everything:
        _run(settings, form, "odoo_search_read", **query, limit=limit, offset=offset)
    elif limit is None and offset is None:
        through_gate(settings, lambda gate: _export(gate, query, form or Format.TEXT))
    else:
        raise typer.BadParameter("--all takes no --limit or --offset.")


@with_settings
def aggregate(
    settings: "Settings",
    model: Model,
    domain: Domain = None,
    group_by: Annotated[list[str] | None, typer.Option(help="Like date_order:month,partner_id.")] = None,
    measures: Annotated[list[str] | None, typer.Option(help="Like amount_total:sum,count.")] = None,
    order: Order = None,
    limit: Limit = None,
    company: Company = None,
    form: AsFormat = None,
) -> None:
    """Count or total records."""
    groups = {"group_by": group_by, "measures": measures, "order": order, "limit": limit}
    _run(settings, form, "odoo_aggregate", model=model, domain=domain, company=company, **groups)


@with_settings
def report(
    settings: "Settings",
    name: Annotated[str | None, typer.Argument(help="The report. Without one, they are listed.")] = None,
    date_from: Annotated[str | None, typer.Option(help="The first day.")] = None,
    date_to: Annotated[str | None, typer.Option(help="The last day.")] = None,
    as_of: Annotated[str | None, typer.Option(help="The day to age at.")] = None,
    group_by: Annotated[str | None, typer.Option(help="Like month or customer.")] = None,
    search: Annotated[str | None, typer.Option(help="Part of a partner's or product's name.")] = None,
    limit: Limit = None,
    company: Company = None,
    form: AsFormat = None,
) -> None:
    """Run a business report."""
    if name is None:
        _run(settings, form, "odoo_read_resource", uri="odoo://reports")
        return
    dates = {"date_from": date_from, "date_to": date_to, "as_of": as_of}
    _run(
        settings,
        form,
        "odoo_report",
        name=name,
        group_by=group_by,
        search=search,
        limit=limit,
        company=company,
        **dates,
    )


@with_settings
def resource(
    settings: "Settings",
    uri: Annotated[str, typer.Argument(help="Like odoo://models.")] = "odoo://templates",
    form: AsFormat = None,
) -> None:
    """Read a guide or look-up."""
    _run(settings, form, "odoo_read_resource", uri=uri)


def _run(settings: "Settings", form: Format | None, tool: str, /, **arguments: Any) -> None:
    from odoogate.cli.output import show

    show(cast("Result", through_gate(settings, lambda gate: gate.call(tool, arguments))), form)


async def _export(gate: "Gate", query: dict[str, Any], form: Format) -> None:
    import sys

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from odoogate.cli.output import stdout

    writer = Writer(form, stdout())
    # Rows that scroll by on the same terminal are their own progress, and would tear the bar.
    hidden = sys.stdout.isatty() or not sys.stderr.isatty()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=hidden) as progress:
        task = progress.add_task("Exporting", total=None)
        async for page in gate.export(**query):
            writer.write(page)
            progress.update(task, total=page.total, advance=len({row[0] for row in page.rows}))
    writer.close()
