"""Compares what Odoo stored with what it was sent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from odoogate.changes.records import fetch
from odoogate.changes.values import ADD, CHANGE, linked
from odoogate.changes.wording import Wording
from odoogate.odoo.schema import NUMBER, Field, Model
from odoogate.query.cells import decimal
from odoogate.query.scope import Scope
from odoogate.text import from_html


@dataclass
class Comparison:
    scope: Scope
    differences: list[str] = field(default_factory=list)
    new_lines: list[tuple[str, int]] = field(default_factory=list)
    recognised: bool = True  # nothing differs but by rounding

    def __post_init__(self) -> None:
        self._words = Wording(self.scope)

    async def record(
        self,
        model: Model,
        sent: Mapping[str, Any],
        before: Mapping[str, Any],
        now: Mapping[str, Any],
        where: str = "",
    ) -> None:
        for name, value in sent.items():
            own = model.fields[name]
            if own.type == "one2many":
                await self._lines(own, value, before.get(name) or [], now[name])
                continue
            wanted = sorted(set(linked(value, before.get(name) or []))) if own.to_many else value
            if _comparable(own, wanted) != _comparable(own, now[name]):
                rounded = own.type in NUMBER and abs(decimal(wanted) - decimal(now[name])) <= decimal(
                    0.5
                ) / 10 ** (own.decimals or 0)
                self.recognised &= rounded and before.get(name) != now[name]
                words = self._words
                stored, asked = await words.value(own, now[name]), await words.value(own, wanted)
                self.differences.append(f"Odoo stored {where}{name} as {stored}, not {asked}")

    async def _lines(self, own: Field, commands: list[Any], before: list[int], now: list[int]) -> None:
        line = await self.scope.session.model(own.relation)
        added = [values for command, _, values in commands if command == ADD]
        fresh = sorted(set(now) - set(before))  # ids follow the order of the commands
        self.new_lines += [(line.name, id_) for id_ in fresh]
        pairs = [(id_, values) for command, id_, values in commands if command == CHANGE]
        if len(fresh) == len(added):
            pairs += zip(fresh, added, strict=True)
        else:
            self._differs(f"Odoo added {len(fresh)} lines to {own.name}, not {len(added)}")
        for id_ in (id_ for command, id_, _ in commands if command not in (ADD, CHANGE) and id_ in now):
            self._differs(f"Odoo kept line #{id_} of {own.name}")
        stored = await fetch(
            self.scope, line, [id_ for id_, _ in pairs], (name for _, values in pairs for name in values)
        )
        for id_, values in pairs:
            if id_ in stored:
                await self.record(
                    line, values, stored[id_] if id_ in before else {}, stored[id_], f"line #{id_} "
                )
            else:
                self._differs(f"line #{id_} of {own.name} is gone")

    def _differs(self, how: str) -> None:
        self.differences.append(how)
        self.recognised = False


def _comparable(own: Field, value: Any) -> Any:
    if own.type in NUMBER:
        return decimal(value)
    if own.type == "html":
        return from_html(value or "")
    return (value.strip() if isinstance(value, str) else value) or False
