import csv
import io
import json
import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from typer.testing import CliRunner

from odoogate.cli.app import app
from odoogate.store.sqlite import FILE

pytestmark = pytest.mark.on("19-json2")
COMMAND = [sys.executable, "-m", "odoogate"]


@pytest.fixture
def cli(odoo, monkeypatch):
    for name, value in odoo.environment("seller").items():
        monkeypatch.setenv(name, value)

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout

    return run


def on_a_terminal(*arguments, stream):
    """What the command writes to a terminal that is its standard output or error."""
    ours, theirs = pty.openpty()
    pipes = {"stdout": subprocess.DEVNULL, stream: theirs}
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *arguments], env={**os.environ, "TERM": "xterm", "COLUMNS": "150"}, **pipes
    ):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_search_gives_the_same_rows_in_each_format(cli, odoo):
    query = [
        "search",
        "sale.order",
        "[('state','=','sale')]",
        "--fields",
        "name,amount_total",
        "--order",
        "id",
        "--limit",
        2,
    ]
    truth = odoo.rows(
        "sale.order", [("state", "=", "sale")], ["name", "amount_total", "currency_id"], "seller"
    )[:2]
    assert json.loads(cli(*query, "--format", "json"))["rows"] == [
        [row["id"], row["name"], {"amount": row["amount_total"], "currency": row["currency_id"][1]}]
        for row in truth
    ]
    for form, delimiter in (("csv", ","), ("tsv", "\t")):
        rows = csv.DictReader(io.StringIO(cli(*query, "--format", form)), delimiter=delimiter)
        assert [(row["name"], float(row["amount_total"])) for row in rows] == [
            (r["name"], r["amount_total"]) for r in truth
        ]
    assert cli(*query).splitlines()[3].startswith("# total: ")


def test_each_other_command_reaches_its_tool(cli):
    assert "login\tseller" in cli("info")
    assert "sale=Sales Order" in cli("describe", "sale.order", "state")
    assert " JPY" in cli("aggregate", "sale.order", "--group-by", "state", "--measures", "amount_total:sum")
    assert "quotations" in cli("report")
    assert "Hoshizora" in cli("report", "quotations", "--search", "hoshi")
    assert "odoo://models" in cli("resource")
    assert "never" in cli("explain", "sale.order", "access_token")
    assert "notice\tpurchase.order" in cli("policy", "check")


def test_policy_check_fails_on_an_error_in_the_file(cli, policy_file):
    assert "not installed" in cli(
        "policy", "check", "--policy", policy_file('models."pos.order".access = "read"'), code=1
    )


@pytest.mark.parametrize("order", ["", "name desc"])
def test_all_exports_past_the_row_limit_in_pages(cli, odoo, monkeypatch, order):
    for module in ("odoo.reader", "query.search"):
        monkeypatch.setattr(f"odoogate.{module}.SCAN_PAGE", 300)
    monkeypatch.setattr("odoogate.query.search._EXPORT_WINDOW", 700)
    exported = json.loads(cli("search", "res.country.state", "--all", "--order", order, "--format", "json"))
    truth = odoo.call("res.country.state", "search", [], order=f"{order}, id desc" if order else "id")
    assert len(truth) > 700
    assert [row[0] for row in exported["rows"]] == truth


def test_an_export_is_uncut_and_holds_no_formula(cli, odoo):
    partner = odoo.call("res.partner", "create", {"name": "=HYPERLINK(1)", "function": "x" * 3000})
    text = cli(
        "search",
        "res.partner",
        f'[["id","=",{partner}]]',
        "--all",
        "--fields",
        "name,function",
        "--format",
        "csv",
    )
    assert list(csv.reader(io.StringIO(text)))[1] == [str(partner), "'=HYPERLINK(1)", "x" * 3000]
    assert (
        cli("search", "res.partner", '[["id","=",0]]', "--all", "--fields", "name", "--format", "csv")
        == "id,name\n"
    )


def test_a_terminal_gets_a_table_and_a_progress_bar(cli, odoo):
    partner = odoo.call("res.partner", "create", {"name": "[red]Markup[/red]"})
    table = on_a_terminal("search", "res.partner", f'[["id","=",{partner}]]', stream="stdout")
    assert "───" in table
    assert "[red]Markup[/red]" in table
    total = odoo.call("res.country", "search_count", [])
    assert f"{total}/{total}" in on_a_terminal("search", "res.country", "--all", stream="stderr")


def test_a_refusal_is_one_line_on_standard_error(cli):
    done = subprocess.run([*COMMAND, "search", "hr.employee"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert done.stderr.startswith("NOT_EXPOSED: ")


def test_audit_lists_filters_and_verifies(cli, home):
    cli("search", "sale.order")
    cli("describe", "res.partner")
    assert [line.split("\t")[5] for line in cli("audit").splitlines()] == [
        "model",
        "res.partner",
        "sale.order",
    ]
    assert (
        len(json.loads(cli("audit", "--model", "sale.order", "--limit", 0, "--format", "json"))["rows"]) == 1
    )
    assert len(cli("audit", "--until", "2020-01-01").splitlines()) == 1
    assert "intact: 2 rows" in cli("audit", "verify")
    with closing(sqlite3.connect(home / FILE)) as store:
        store.executescript("UPDATE audit SET user = 'admin' WHERE id = 2")
    assert "row 2 was changed" in cli("audit", "verify", code=1)


def test_help_loads_none_of_the_heavy_libraries():
    script = (
        "import sys, odoogate.cli.app; print({'mcp', 'sqlalchemy', 'pydantic', 'httpx2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_audit_of_a_day_includes_that_day(cli):
    cli("info")

    def rows(*options):
        return len(json.loads(cli("audit", *options, "--format", "json"))["rows"])

    assert rows("--since", "yesterday", "--until", "today", "--face", "CLI") == 1
    assert rows("--until", "-2d") == rows("--since", "tomorrow") == 0
