"""Values and Odoo's own messages in words, for previews and outcomes."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from odoogate.changes.records import fetch, names
from odoogate.changes.values import ADD, CHANGE, ids_in, linked
from odoogate.odoo.schema import Field, Model
from odoogate.query.cells import plain_cell
from odoogate.query.scope import Scope
from odoogate.query.table import as_text

_TOKEN = re.compile(
    r"\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|[\w@][\w@'%/+-]*(?:[.,][\w@%/+-]+)*|[^\s.,:;!?()]"
)


class Wording:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._names: dict[tuple[str, int], str] = {}

    async def value(self, field: Field, value: Any) -> str:
        """A stored value, or one that is about to be sent. It is never cut: consent covers all of it."""
        if field.relation:
            ids = value if isinstance(value, list) else [value] if value else []
            await self._learn(field.relation, ids)
            return ", ".join(self._record(field.relation, id_) for id_ in ids) or "(empty)"
        text = as_text(plain_cell(self._scope, field, value))
        return field.choices.get(text, text) or "(empty)"

    async def changes(
        self, model: Model, values: Mapping[str, Any], before: Mapping[str, Any] | None
    ) -> list[str]:
        """A line per field, or per line of one: the new value, after the old one if there is one."""
        lines = []
        for name, value in values.items():
            field = model.fields[name]
            if field.type == "one2many":
                lines += [f"{field.label}: {line}" for line in await self._lines(field, value)]
                continue
            old = (before or {}).get(name, False)
            new = await self.value(field, linked(value, old or []) if field.to_many else value)
            lines.append(
                f"{field.label}: {new}"
                if before is None
                else f"{field.label}: {await self.value(field, old)} → {new}"
            )
        return lines

    async def _lines(self, field: Field, commands: list[Any]) -> list[str]:
        line = await self._scope.session.model(field.relation)
        given = [values for _, _, values in commands if values]
        touched = [id_ for command, id_, _ in commands if command != ADD]
        used = list(dict.fromkeys(name for values in given for name in values))
        before = await fetch(self._scope, line, touched, used)
        await self._learn(line.name, touched)
        for link in (line.fields[name] for name in used if line.fields[name].relation):
            held = [values.get(link.name) for values in (*given, *before.values())]
            await self._learn(link.relation, ids_in(held))
        return [await self._line(line, command, id_, values, before) for command, id_, values in commands]

    async def _line(self, line: Model, command: int, id_: int, values: Any, before: dict[int, Any]) -> str:
        if command == ADD:
            return f"add ({'; '.join(await self.changes(line, values, None))})"
        name = self._record(line.name, id_)
        if command != CHANGE:
            return f"remove {name}"
        return f"change {name} ({'; '.join(await self.changes(line, values, before.get(id_, {})))})"

    async def _learn(self, model: str, ids: Iterable[Any]) -> None:
        new = {id_ for id_ in ids if isinstance(id_, int) and (model, id_) not in self._names}
        found = await names(self._scope, model, sorted(new))
        self._names |= {(model, id_): name for id_, name in found.items()}

    def _record(self, model: str, id_: Any) -> str:
        return f"the record of step {id_['$']}" if isinstance(id_, dict) else self._names[model, id_]


def redacted(message: str, known: str) -> str:
    """Odoo's message with only its everyday words, and those that the agent already has in `known`.

    Odoo quotes other records in its errors, whatever the policy or the user's rights.
    """
    familiar = set(_TOKEN.findall(known))
    text = " ".join(message[:600].split())

    def keep(match: re.Match[str]) -> str:
        word, lead = match[0], text[: match.start()].rstrip()
        opens_sentence = not lead or lead[-1] in ".!?"
        plain = word[0].lower() + word[1:] if opens_sentence else word
        return word if word in familiar or plain in everyday_words() else "…"

    kept = re.sub(r"…([\s.,:;()]*…)+", "…", _TOKEN.sub(keep, text))
    return kept if len(re.findall(r"\w+", kept)) >= 3 else ""


@cache
def everyday_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split())
