"""A table for a program or a spreadsheet."""

import csv
import json
import sys
import unicodedata
from collections.abc import Callable
from enum import StrEnum
from typing import TextIO

from odoogate.query.table import Cell, Money, Row, Table, as_json, as_text, line
from odoogate.text import one_line


class Format(StrEnum):
    TABLE = "table"
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"


class Writer:
    """Writes pages of one table as they come, and keeps none."""

    def __init__(self, form: Format, out: TextIO) -> None:
        self._form = Format.TEXT if form is Format.TABLE else form
        self._out = out
        self._last: Table | None = None
        self._amounts: set[int] = set()
        self._separator = ""

    def write(self, page: Table) -> None:
        if self._last is None:
            self._begin(page)
        self._last = page
        write_row = self._row_writer()
        for row in page.rows:
            write_row(row)

    def close(self) -> None:
        if self._last is None:
            return
        if self._form is Format.JSON:
            last = self._last
            ending = {"notes": last.notes, "total": last.total, "next_offset": last.next_offset}
            self._out.write(f"\n], {json.dumps(ending, ensure_ascii=False)[1:]}\n")
            return
        # A note in a spreadsheet's file would be a row.
        out = self._out if self._form is Format.TEXT else sys.stderr
        out.writelines(f"# {one_line(note)}\n" for note in self._last.notes)

    def _begin(self, page: Table) -> None:
        if self._form is Format.JSON:
            self._out.write(f'{{"columns": {json.dumps(page.columns, ensure_ascii=False)}, "rows": [')
            return
        if self._form is not Format.TEXT:
            self._amounts = {i for i, name in enumerate(page.columns) if name in page.money_columns}
            self._amounts |= {i for row in page.rows for i, cell in enumerate(row) if isinstance(cell, Money)}
        titles = [
            (name, f"{name}.currency") if i in self._amounts else (name,)
            for i, name in enumerate(page.columns)
        ]
        self._text_writer()([title for some in titles for title in some])

    def _row_writer(self) -> Callable[[Row], object]:
        if self._form is Format.JSON:
            return self._json_row
        if self._form is Format.TEXT:
            return lambda row: self._out.write(line(row) + "\n")
        write = self._text_writer()
        return lambda row: write(
            [text for i, cell in enumerate(row) for text in _cells(cell, i in self._amounts)]
        )

    def _text_writer(self) -> Callable[[list[str]], object]:
        if self._form is Format.CSV:
            return csv.writer(self._out, lineterminator="\n").writerow
        # Quoting keeps a spreadsheet from reading "=1+1", quotes and all, as a formula.
        write = csv.writer(self._out, delimiter="\t", lineterminator="\n").writerow
        return lambda texts: write(map(one_line, texts))

    def _json_row(self, row: Row) -> None:
        self._out.write(
            f"{self._separator}\n{json.dumps([as_json(cell) for cell in row], ensure_ascii=False)}"
        )
        self._separator = ","


def _cells(cell: Cell, amount: bool) -> list[str]:
    """An amount and its currency get a column each, so that a spreadsheet can add the one by the other."""
    if isinstance(cell, Money):
        return [f"{cell.amount:f}", _inert(cell.currency or "")]
    text = as_text(cell) if isinstance(cell, int | float) else _inert(as_text(cell))
    return [text, ""] if amount else [text]


def _inert(text: str) -> str:
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return f"'{text}" if first.startswith(("=", "+", "-", "@")) or text.startswith("\t") else text
