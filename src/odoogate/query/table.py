"""The typed result of every read, and its text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from itertools import accumulate
from types import NoneType
from typing import Any, TypeAlias

from odoogate import limits
from odoogate.text import is_plain, one_line

_CUT_NOTE_CHARS = 80


class Hidden(Enum):
    """A value of a record that the user cannot read. It is not the same as empty."""

    HIDDEN = "(hidden)"


HIDDEN = Hidden.HIDDEN


@dataclass(frozen=True)
class Ref:
    """A related record. It has no name if its model is not exposed, or if it is `hidden` from the user."""

    id: int
    name: str | None = None
    hidden: bool = False

    def __str__(self) -> str:
        name = HIDDEN.value if self.hidden else self.name
        return f"{name} #{self.id}" if name else f"#{self.id}"


@dataclass(frozen=True)
class Money:
    amount: Decimal
    currency: str | None

    def __str__(self) -> str:
        return f"{self.amount:f} {self.currency}" if self.currency else f"{self.amount:f}"


Cell: TypeAlias = bool | int | float | str | date | datetime | Ref | Money | Hidden | tuple[Ref, ...] | None
Row: TypeAlias = tuple[Cell, ...]


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    total: int | None = None  # records or groups that match, where known
    next_offset: int | None = None
    money_columns: tuple[str, ...] = ()  # set on the pages of an export, where a page may show no amount

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def __str__(self) -> str:
        notes = (f"# {one_line(note)}" for note in self.notes)
        return "\n".join([line(self.columns), *map(line, self.rows), *notes])

    def as_json(self) -> dict[str, Any]:
        return {
            "columns": list(self.columns),
            "rows": [[as_json(cell) for cell in row] for row in self.rows],
            "notes": self.notes,
            "total": self.total,
            "next_offset": self.next_offset,
        }


@dataclass(frozen=True)
class Document:
    """A result in several parts: prose, and tables under headings."""

    parts: tuple[str | Table, ...]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.parts))

    def fitted(self) -> "Document":
        """Within the limit of one result: the longest tables lose their last rows, and say so."""
        parts = list(self.parts)
        tables = {i: part for i, part in enumerate(parts) if isinstance(part, Table)}
        bare = Document(tuple(replace(p, rows=[]) if isinstance(p, Table) else p for p in parts))
        left = limits.RESULT_CHARS - len(str(bare)) - _CUT_NOTE_CHARS * len(tables)
        for done, (i, table) in enumerate(sorted(tables.items(), key=lambda item: len(str(item[1])))):
            share = left // (len(tables) - done)
            ends = [end for end in accumulate(len(line(row)) + 1 for row in table.rows) if end <= share]
            left -= max(ends, default=0)
            if len(ends) < len(table.rows):
                note = (
                    f"cut to {len(ends)} rows to fit {limits.RESULT_CHARS} characters; ask for less at once"
                )
                parts[i] = replace(table, rows=table.rows[: len(ends)], notes=[note, *table.notes])
        return Document(tuple(parts))


Result: TypeAlias = Table | Document


_TEXT: dict[type, Callable[[Any], str]] = {  # any other cell's is its str()
    NoneType: lambda _: "",
    bool: lambda cell: "true" if cell else "false",
    float: lambda cell: f"{Decimal(repr(cell)).normalize():f}",
    datetime: lambda cell: cell.replace(tzinfo=None).isoformat(" "),
    tuple: lambda cell: "; ".join(map(str, cell)),
    Hidden: lambda cell: cell.value,
}


def as_text(cell: Cell) -> str:
    return _TEXT.get(type(cell), str)(cell)


def as_json(cell: Cell) -> Any:
    match cell:
        case Ref():
            return {"id": cell.id, "name": cell.name} | ({"hidden": True} if cell.hidden else {})
        case Money():
            return {"amount": float(cell.amount), "currency": cell.currency}
        case date():
            return cell.isoformat()
        case tuple():
            return [as_json(ref) for ref in cell]
        case Hidden():
            return {"hidden": True}
    return cell


def line(row: Iterable[Cell]) -> str:
    return _joined(list(map(as_text, row)))


def _joined(texts: list[str]) -> str:
    text = "\t".join(texts if is_plain("".join(texts)) else map(one_line, texts))
    bare = text.lstrip()
    return f"\\{text}" if bare.startswith("#") and not bare[1:2].isdecimal() else text


class Room:
    """What still fits in a result. Values are cut, rows are kept whole or left out, and notes say so."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._left = limits.RESULT_CHARS - limits.NOTE_CHARS - len(line(columns))
        self.notes: list[str] = []

    def admit(self, row: Row) -> Row | None:
        kept, texts = row, list(map(as_text, row))
        if sum(map(len, texts)) > limits.VALUE_CHARS:
            kept = tuple(map(cut, row))
            texts = list(map(as_text, kept))
        self._left -= len(_joined(texts)) + 1
        if self._left < 0:
            return None
        if kept != row and not self.notes:
            self.notes.append(f"values ending in … are cut at {limits.VALUE_CHARS} characters")
        return kept

    def take(self, rows: Iterable[Row]) -> list[Row]:
        kept = []
        for row in rows:
            if (admitted := self.admit(row)) is None:
                break
            kept.append(admitted)
        return kept


def cut(cell: Cell) -> Cell:
    if isinstance(cell, Ref) and cell.name and len(cell.name) > limits.VALUE_CHARS:
        return Ref(cell.id, cell.name[: limits.VALUE_CHARS - 20] + "…")
    if isinstance(cell, str | tuple) and len(text := as_text(cell)) > limits.VALUE_CHARS:
        start = text[: limits.VALUE_CHARS - 1]
        # Half an id would name another record.
        return (start.rpartition(" ")[0] + " " if isinstance(cell, tuple) else start) + "…"
    return cell
