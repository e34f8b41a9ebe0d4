"""Results on standard output: for a person, an agent, a program or a spreadsheet."""

import io
import json
import sys
from typing import TextIO

from odoogate.query.formats import Format, Writer
from odoogate.query.table import Document, Money, Result, Table, as_text
from odoogate.text import one_line


def show(result: Result, form: Format | None) -> None:
    if isinstance(result, Document) and form is Format.JSON:
        parts = [part if isinstance(part, str) else part.as_json() for part in result.parts]
        stdout().write(json.dumps({"parts": parts}, ensure_ascii=False) + "\n")
        return
    for part in result.parts if isinstance(result, Document) else (result,):
        if isinstance(part, str):
            stdout().write(part + "\n")
        elif form is Format.TABLE or (form is None and sys.stdout.isatty()):
            _draw(part)
        else:
            writer = Writer(form or Format.TEXT, stdout())
            writer.write(part)
            writer.close()


def _draw(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(table.columns):
        cells = [row[position] for row in table.rows if row[position] is not None]
        numeric = bool(cells) and all(type(cell) in (int, float, Money) for cell in cells)
        grid.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(one_line(as_text(cell))) for cell in row))
    console = Console()
    console.print(grid)
    for note in table.notes:
        console.print(Text(one_line(note), style="dim"))


def stdout() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # on Windows a redirected one is not
    return sys.stdout
