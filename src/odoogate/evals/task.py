"""A task as it is written in tasks.toml, and how one attempt at it is graded."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from odoogate.files import read_toml
from odoogate.odoo.backend import Backend

HERE = Path(__file__).parent
Step = dict[str, Any]  # a tool and its arguments, or `say` and the column whose values are the answer


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Given(_Data):
    """Makes a record and gives its id a name, finds one, or calls a method on those that match."""

    model: str
    name: str = ""
    values: dict[str, Any] | None = None
    domain: list[Any] = []
    method: str = ""


class Truth(_Data):
    """The number of matches, the `sum` of a field, or a field of the `first` in an order."""

    model: str
    domain: list[Any]
    sum: str = ""
    first: str = ""
    order: str = "id"


class Holds(_Data):
    model: str
    domain: list[Any]
    count: int = 1


class Task(_Data):
    name: str
    role: str = "analyst"
    user: str = "admin"
    given: list[Given] = []
    question: str
    file: str = ""
    text: str = ""  # the file's, unless it is one of this folder
    truth: Truth | None = None
    mentions: list[str] = []
    holds: list[Holds] = []
    right: list[Step]
    wrong: list[Step]

    @property
    def content(self) -> bytes:
        return self.text.encode() or (HERE / self.file).read_bytes()


@cache
def tasks() -> dict[str, Task]:
    return {name: Task(name=name, **entry) for name, entry in read_toml(HERE / "tasks.toml").items()}


@dataclass(frozen=True)
class Examiner:
    """It reads and writes Odoo directly, so no fault of the gateway can agree with itself."""

    admin: Backend
    user: Backend

    async def set_up(self, task: Task) -> Task:
        """Makes the task's own records, and fills in `<tag>` and their `<names>`."""
        names: dict[str, object] = {"tag": secrets.token_hex(3).upper()}
        for written in task.given:
            given = Given(**_filled(written.model_dump(), names))
            if given.values is not None:
                ids = await self.admin.call(given.model, "create", {"vals_list": [given.values]})
            else:
                ids = await self.admin.call(given.model, "search", {"domain": given.domain})
            if given.method and ids:
                await self.admin.call(given.model, given.method, {"ids": ids})
            if given.name:
                names[given.name] = ids[0]
        return Task(**_filled(task.model_dump(), names))

    async def fault(self, task: Task, answer: str) -> str | None:
        """Why the attempt fails, if it does."""
        for holds in task.holds:
            found = await self.admin.call(holds.model, "search_count", {"domain": holds.domain})
            if found != holds.count:
                return f"Odoo has {found} {holds.model} as asked for, not {holds.count}"
        truths = [await self._truth(task.truth)] if task.truth else []
        for wanted in [*truths, *task.mentions]:
            if not (wanted in answer if isinstance(wanted, str) else wanted in _figures(answer)):
                return f"the answer does not give {wanted}"
        return None

    async def _truth(self, truth: Truth) -> Decimal | str:
        asked = {"domain": truth.domain, "fields": [truth.sum or truth.first or "id"], "order": truth.order}
        rows = await self.user.call(truth.model, "search_read", asked, bulk=True)
        if truth.first:
            return str(rows[0][truth.first])
        return round(Decimal(sum(row[truth.sum] for row in rows)), 2) if truth.sum else Decimal(len(rows))


def _figures(answer: str) -> set[Decimal]:
    """Its numbers, less ids, dates and those that are part of a name."""
    bare = re.sub(r"#\d+|\d{4}-\d\d(-\d\d)?|\S+/\S+", " ", answer)
    return {
        Decimal(text.replace(",", "")) for text in re.findall(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?", bare)
    }


def _filled(value: Any, names: Mapping[str, object]) -> Any:
    if isinstance(value, dict):
        return {_filled(key, names): _filled(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, names) for each in value]
    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(r"<(\w+)>", value):
        return names[whole[1]]
    return re.sub(r"<(\w+)>", lambda found: str(names[found[1]]), value)
