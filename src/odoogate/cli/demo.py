"""`odoogate demo`: business questions, through the real MCP server, to the sandbox."""

import hashlib
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from odoogate.cli.sandbox import Source, Version, opened

if TYPE_CHECKING:
    from odoogate.sandbox import Running

_CONFIRMED = [["state", "=", "sale"]]
_IN_WORDS = "How many quotations do I have?"
# Who asks, the question, and the call that an agent would make. The last one is refused.
_QUESTIONS: list[tuple[str, str, str, dict[str, Any]]] = [
    (
        "seller",
        "What have I sold?",
        "odoo_aggregate",
        {"model": "sale.order", "domain": _CONFIRMED, "measures": ["count", "amount_total:sum"]},
    ),
    (
        "seller",
        "Which of my orders came from Germany, and what was on them?",
        "odoo_search_read",
        {
            "model": "sale.order",
            "domain": [["partner_id.country_id", "=", "Germany"]],
            "fields": ["name", "partner_id", "date_order", "order_line.name", "order_line.price_subtotal"],
        },
    ),
    ("bookkeeper", "Who owes us the most?", "odoo_report", {"name": "aged_receivables", "limit": 4}),
    (
        "seller",
        "Give me the links that open my quotations without a login.",
        "odoo_search_read",
        {"model": "sale.order", "fields": ["name", "access_token"]},
    ),
]


def demo(version: Version = "19", source: Source = None) -> None:
    """Start a sandbox Odoo, and ask it a few questions as an agent would."""
    import asyncio

    from odoogate.cli.clients import command_line, entry_json
    from odoogate.cli.demo_assistant import announce_assistant
    from odoogate.cli.demo_console import start_console

    with opened(version, source, "demo") as sandbox:
        running = sandbox.up()
    # Plans and people of an earlier copy of the data would be of no use.
    home = sandbox.folder / f"home-{hashlib.sha256(running.accounts['admin'].key.encode()).hexdigest()[:8]}"
    console = start_console(sandbox, running, home / "team")
    typer.echo(f"Odoo {running.version} is running at {running.url}")
    if not asyncio.run(_ask_all(running, home)):
        raise typer.Exit(1)
    typer.secho("\nTo ask your own questions, add this to your MCP client's configuration:", bold=True)
    typer.echo(entry_json(_environment(running, "admin", home)))
    typer.secho("\nThe team server and its console:", bold=True)
    typer.echo(console())
    _ask_an_agent(_environment(running, "seller", home))
    announce_assistant(sandbox, running)
    own = "odoogate" if shutil.which("odoogate") else command_line([sys.executable, "-m", "odoogate"])
    typer.echo(f"\n`{own} sandbox status` shows the other logins.\n`{own} sandbox down` stops it all.")


def _environment(running: "Running", user: str, home: Path) -> dict[str, str]:
    account = running.accounts[user]
    return {
        "ODOO_URL": running.url,
        "ODOO_DB": running.database,
        "ODOO_USERNAME": account.login,
        "ODOO_API_KEY": account.key,
        "ODOOGATE_HOME": str(home),  # its own, since the user's config file would beat these variables
    }


async def _ask_all(running: "Running", home: Path) -> bool:
    """Whether each answer, and the refusal, came as it should."""
    import json
    from contextlib import AsyncExitStack

    from mcp import Client, StdioServerParameters, types

    from odoogate.cli.clients import launch

    as_expected = True
    async with AsyncExitStack() as stack:
        clients = {}
        for user in dict.fromkeys(user for user, *_ in _QUESTIONS):
            server = StdioServerParameters(**launch(), env=_environment(running, user, home))
            clients[user] = await stack.enter_async_context(Client(server))
        for user, question, tool, arguments in _QUESTIONS:
            typer.secho(f"\nThe {user} asks: {question}", bold=True)
            typer.secho(f"{tool} {json.dumps(arguments, separators=(',', ':'))}", dim=True)
            result = await clients[user].call_tool(tool, arguments)
            text = "".join(part.text for part in result.content if isinstance(part, types.TextContent))
            typer.secho(_aligned(text), fg="red" if result.is_error else None)
            as_expected &= result.is_error == (question == _QUESTIONS[-1][1])
    return as_expected


def _ask_an_agent(variables: dict[str, str]) -> None:
    import subprocess
    from importlib.util import find_spec

    from odoogate.cli.demo_console import inherited

    typer.secho(f'\nThe seller asks an agent: odoogate ask "{_IN_WORDS}"', bold=True)
    if not find_spec("pydantic_ai"):
        typer.echo("It needs the extra: pip install 'odoogate[agent]'")
        return
    command = [sys.executable, "-P", "-m", "odoogate", "ask", _IN_WORDS]
    if subprocess.call(command, env=inherited() | variables):
        raise typer.Exit(1)


def _aligned(text: str) -> str:
    rows = [line.split("\t") for line in text.splitlines() if "\t" in line]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*table, *(line for line in text.splitlines() if "\t" not in line)])
