"""Where the demo's Odoo has the assistant addon."""

import typer

from odoogate.sandbox import Running, Sandbox


def announce_assistant(sandbox: Sandbox, running: Running) -> None:
    if not sandbox.server().addons:
        return
    typer.secho("\nThe assistant inside Odoo:", bold=True)
    for user, page in (("admin", "assistant-exposure"), ("seller", "assistant")):
        account = running.accounts[user]
        typer.echo(f"{running.url}/odoo/{page}    login: {account.login}    password: {account.password}")
    typer.echo(
        'As admin, press "Load Standard Preset". Then press the wand in the top bar as either user, and ask '
        '"how many quotations".'
    )
