"""From the values that a caller typed to exactly what Odoo is sent.

Odoo takes almost anything without a word: "false" becomes true, 2.9 becomes 2, "2" empties a relation.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from odoogate.changes.records import fetch, not_found
from odoogate.changes.request import REFERENCE
from odoogate.changes.scalars import scalar
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.domains import Domain, all_of, among, leaf
from odoogate.odoo.schema import NUMBER, Field, Model
from odoogate.policy.grants import writable
from odoogate.query.lookup import named, named_each, record_id
from odoogate.query.scope import Scope, Step
from odoogate.query.table import Ref
from odoogate.query.values import is_blank, single
from odoogate.tasks import together
from odoogate.text import visible

ADD, CHANGE, REMOVE, UNLINK, LINK, SET = 0, 1, 2, 3, 4, 6  # Odoo's commands for to-many fields


@dataclass(frozen=True)
class Reading:
    """Reads values within one company. Faults go to the scope."""

    scope: Scope
    earlier: Callable[[int, str], Any]  # checks that step n gives a record of a model
    state_advice: str = ""
    narrow: Mapping[str, Domain] = field(default_factory=dict)  # which records of a model a name can mean
    _found: dict[tuple[str, str], int | GateError] = field(default_factory=dict)
    _called: dict[str, dict[str, list[Ref]]] = field(default_factory=dict)  # by model, then name
    _live: dict[tuple[str, int], bool] = field(default_factory=dict)  # readable, and not archived

    async def values(
        self,
        model: Model,
        given: Mapping[str, Any],
        record: Mapping[str, Any] | None,
        within: Field | None = None,
    ) -> dict[str, Any]:
        """`record` is the one that is written to, if any; `within` the field that these are a line of."""

        async def one(name: str, value: Any) -> dict[str, Any]:
            found = await self.writable_field(model, name)
            if within and (found.type == "one2many" or found.name == within.inverse):
                raise invalid(f"a line of {within.name} cannot set {name}.")
            if found.type == "one2many" and record is None and value == []:
                return {}
            if found.type == "one2many":
                return {name: await self._lines(Step(model, found), value, (record or {}).get(name) or [])}
            return {name: await self.value(Step(model, found), value)}

        read = await together(self.scope.attempt(one(name, value)) for name, value in given.items())
        return {name: value for part in read if part for name, value in part.items()}

    async def writable_field(self, model: Model, name: str) -> Field:
        scope = self.scope
        if name.startswith("default_") and name not in model.fields:
            raise invalid(f"{quoted(name)} is not a field, and defaults cannot be set.")
        model, found = await scope.step(model, name)
        if not (decision := await writable(scope.exposure, scope.session, model, found)):
            listed = ", ".join(
                each.name for each in await scope.usable(model, scope.exposure.rule(model.name).writable)
            )
            advice = self.state_advice if name == "state" else f" Writable are: {listed or 'no fields'}."
            raise GateError(
                Code.NOT_EXPOSED, f"{model.name}.{name} cannot be written: {decision.reason}.{advice}"
            )
        return found

    async def value(self, step: Step, value: Any) -> Any:
        found = step.field
        if found.type == "many2many":
            return await self._links(step, value)
        unseen = isinstance(value, str) and not visible(value).strip()
        if (is_blank(value) or unseen) and found.type != "boolean":
            if found.required:
                raise invalid(f"{found.name} cannot be empty.")
            return 0 if found.type in NUMBER else False
        if found.relation:
            return await self._record(step, value)
        return scalar(self.scope, found, single(found, value))

    async def _record(self, step: Step, value: Any) -> Any:
        if isinstance(value, list) and [type(item) for item in value] == [int, str]:
            value = value[0]
        if isinstance(value, str) and (reference := REFERENCE.fullmatch(value)):
            self.earlier(int(reference[1]), step.field.relation)
            return {"$": int(reference[1])}
        key = (step.field.relation, repr(single(step.field, value)))
        if key not in self._found:
            try:
                self._found[key] = await self._existing(step, value)
            except GateError as error:
                self._found[key] = error
        if isinstance(found := self._found[key], GateError):
            raise found
        return found

    async def _existing(self, step: Step, value: Any) -> int:
        """Odoo would take a hidden record's id, and then show its name."""
        scope, related = self.scope, await self.scope.session.model(step.field.relation)
        if _is_name(value):
            text = value.strip()
            if text not in self._called.get(related.name, ()):
                await self._fit(related, {text: await named(scope, await scope.related(step), text)})
            if len(fitting := self._called[related.name][text]) == 1:
                scope.note(f"{step.field.name}: {quoted(value)} was read as {fitting[0]}")
                return fitting[0].id
        id_ = await record_id(scope, step, value)
        await self._look_for(related, [id_])
        if not self._live[related.name, id_]:
            company = scope.companies[0].name
            raise invalid(
                f"{step.field.name}: {not_found(related.name, id_).message} This change is in {company}."
            )
        return id_

    async def _fit(self, model: Model, found: dict[str, list[Ref]]) -> None:
        """Of the records that bear each name, keep those that it can mean here."""
        ids = sorted({ref.id for refs in found.values() for ref in refs})
        active = leaf(model.active.name, "=", True) if model.active else []
        fitting = all_of(among("id", ids), active, self.narrow.get(model.name, []))
        kept = set(await self.scope.reader.ids(model.name, fitting, len(ids)) if ids else ())
        called = self._called.setdefault(model.name, {})
        called |= {text: [ref for ref in refs if ref.id in kept] for text, refs in found.items()}

    async def _look_ahead(self, link: Field, values: list[Any]) -> None:
        """The records that many lines name, in a few requests. A wrong name is told with its line."""
        related = await self.scope.session.model(link.relation)
        await self._look_for(related, ids_in(values))
        values = [value for value in values if isinstance(value, str) and value.isprintable()]
        names = sorted(
            {value.strip() for value in values if _is_name(value) and not REFERENCE.fullmatch(value)}
        )
        if len(names) > 1 and await self.scope.exposure.label(related):
            await self._fit(related, await named_each(self.scope, related, names))

    async def _look_for(self, model: Model, ids: Iterable[int]) -> None:
        new = sorted({id_ for id_ in ids if (model.name, id_) not in self._live})
        flags = [model.active.name] if model.active else []
        found = await fetch(self.scope, model, new, flags)
        for id_ in new:
            self._live[model.name, id_] = id_ in found and all(found[id_][flag] for flag in flags)

    async def _links(self, step: Step, value: Any) -> list[Any]:
        items = value if isinstance(value, list) else [] if is_blank(value) else [value]
        if not any(isinstance(item, list | dict) for item in items):
            items = [[SET, 0, items]]
        commands: list[Any] = []
        for item in items:
            match item:
                case [6, _, list(given)]:
                    commands.append([SET, 0, [await self._record(step, each) for each in given]])
                case [5] | [5, 0 | False, *_]:
                    commands.append([SET, 0, []])
                # [3,"Gold"] may as well be record 3 with its name, as Odoo shows it.
                case [4 as command, given, *_] | [3 as command, int(given), *_]:
                    commands.append([command, await self._record(step, given), 0])
                case _:
                    raise invalid(
                        f"{step.field.name} only links records that exist. Give a list of ids or names, "
                        "or [[4,id]] to add one and [[3,id]] to take one away."
                    )
        return commands

    async def _lines(self, step: Step, value: Any, own: list[int]) -> list[Any]:
        name = step.field.name
        if not isinstance(value, list) or not value:
            raise invalid(
                f'{name} is a list of lines, like [{{"name":"x"}}]. To remove a line, write [[2,id]].'
            )
        line = await self.scope.related(step)
        commands = [_command(name, item, own) for item in value]
        touched = [id_ for command, id_, _ in commands if command != ADD]
        if len(set(touched)) < len(touched):
            raise invalid(f"{name} has two entries for one line. Give each line once.")
        for link in await self.scope.usable(line, self.scope.exposure.rule(line.name).writable):
            values = [given[link.name] for _, _, given in commands if given and given.get(link.name)]
            if link.relation and values:
                await self._look_ahead(link, values)
        # One after another, so that a name that many lines share is looked up once.
        return [
            [command, id_, given and await self.values(line, given, None, step.field)]
            for command, id_, given in commands
            if not self.scope.call.has_enough_faults
        ]


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and not value.strip().lstrip("#").isdecimal()


def _command(name: str, item: Any, own: list[int]) -> tuple[int, int, Any]:
    command = item
    if isinstance(item, dict):
        rest = {key: value for key, value in item.items() if key != "id"}
        command = [ADD, 0, rest] if is_blank(item.get("id")) else [CHANGE, item["id"], rest]
    by_text = {str(id_): id_ for id_ in own}
    match command:
        case [0, _, dict(given)] if given:
            return ADD, 0, given
        case [1, id_, dict(given)] if str(id_) in by_text and given:
            return CHANGE, by_text[str(id_)], given
        case [2, id_, *_] if str(id_) in by_text:
            return REMOVE, by_text[str(id_)], 0
    raise invalid(
        f"{name}: {quoted(item)} is not a new line, or a change to one of this record's own lines. "
        'In the list, {"field":value} adds, {"id":7,"field":value} changes, and [2,7] removes.'
    )


def ids_in(value: Any) -> Iterator[int]:
    """Every number that could be an id."""
    if isinstance(value, list):
        for item in value:
            yield from ids_in(item)
    elif type(value) is int and 0 < value < 2**31:
        yield value


def substituted(value: Any, record_of: Callable[[int], Any]) -> Any:
    """With each earlier step's record in place of its placeholder."""
    if isinstance(value, dict):
        if set(value) == {"$"}:
            return record_of(value["$"])
        return {name: substituted(item, record_of) for name, item in value.items()}
    return [substituted(item, record_of) for item in value] if isinstance(value, list) else value


def linked(commands: list[Any], current: list[int]) -> list[Any]:
    """What a many2many holds after its commands."""
    ids: list[Any] = list(current)
    for command, given, members in commands:
        ids = (
            list(members)
            if command == SET
            else [id_ for id_ in ids if id_ != given] + [given] * (command == LINK)
        )
    return ids
