"""A table on a terminal. An amount, a date or a document's number is never broken across lines."""

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from odoogate.query.table import Cell, Money, Ref, Table, as_text
from odoogate.text import one_line

_LONGEST_WORD = 32  # a longer one, such as an address on the web, may be folded
_GAP = 2


def draw(table: Table, console: Console | None = None) -> None:
    console = console or Console()
    columns = [[name, *(row[position] for row in table.rows)] for position, name in enumerate(table.columns)]
    widths = _fitting(columns, console.width)
    console.print(_grid(table, widths) if widths else _blocks(table))
    for note in table.notes:
        console.print(Text(one_line(note), style="dim"))


def _fitting(columns: list[list[Cell]], room: int) -> list[int] | None:
    widths = [max(_text(cell).cell_len for cell in column) for column in columns]
    least = [max(map(_least_width, column)) for column in columns]
    room -= _GAP * (len(columns) - 1)
    if sum(least) > room:
        return None
    widths = [min(width, room) for width in widths]
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda position: widths[position] - least[position])] -= 1
    return widths


def _least_width(cell: Cell) -> int:
    text = _text(cell).plain
    parts = text.split() if isinstance(cell, str | Ref | tuple) else [text]
    return min(_LONGEST_WORD, max(map(cell_len, parts), default=0))


def _grid(table: Table, widths: list[int]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for position, (name, width) in enumerate(zip(table.columns, widths, strict=True)):
        cells = [row[position] for row in table.rows if row[position] is not None]
        numeric = bool(cells) and all(type(cell) in (int, float, Money) for cell in cells)
        grid.add_column(Text(name), justify="right" if numeric else "left", overflow="fold", max_width=width)
    for row in table.rows:
        grid.add_row(*map(_text, row))
    return grid


def _blocks(table: Table) -> Grid | Text:
    """Where the columns do not fit side by side: a block for each row."""
    grid = Grid.grid(padding=(0, _GAP))
    grid.add_column(style="bold", overflow="fold")
    grid.add_column(overflow="fold")
    for row in table.rows:
        for name, cell in zip(table.columns, row, strict=True):
            if cell not in (None, ""):
                grid.add_row(Text(name), _text(cell))
        grid.add_row()
    return grid if table.rows else Text("  ".join(table.columns), style="bold")


def _text(cell: Cell) -> Text:
    return Text(one_line(as_text(cell)))
