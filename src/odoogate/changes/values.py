"""From the values that a caller typed to exactly what Odoo is sent.

Odoo takes almost anything without a word: "false" becomes true, 2.9 becomes 2, "2" empties a relation.
"""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any

from odoogate import limits
from odoogate.changes.records import fetch, not_found
from odoogate.changes.request import REFERENCE
from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.odoo.domains import Domain, all_of, among, leaf
from odoogate.odoo.schema import NUMBER, TEXT, TIME, Field, Model
from odoogate.policy.grants import writable
from odoogate.query.lookup import named, record_id
from odoogate.query.scope import Scope, Step
from odoogate.query.values import is_blank, number, selection_key, single, truth_of
from odoogate.tasks import together
from odoogate.text import visible

ADD, CHANGE, REMOVE, UNLINK, LINK, SET = 0, 1, 2, 3, 4, 6  # Odoo's commands for to-many fields
_YEARS = range(1001, 9998)  # the calendar moves a day beyond these to its own first or last one


@dataclass(frozen=True)
class Reading:
    """Reads values within one company. Faults go to the scope."""

    scope: Scope
    earlier: Callable[[int, str], Any]  # checks that step n gives a record of a model
    state_advice: str = ""
    narrow: Mapping[str, Domain] = field(default_factory=dict)  # which records of a model a name can mean
    _found: dict[tuple[str, str], int | GateError] = field(default_factory=dict)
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
        return _scalar(self.scope, found, single(found, value))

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
        active = leaf(related.active.name, "=", True) if related.active else []
        if isinstance(value, str) and not value.strip().lstrip("#").isdecimal():
            found = {ref.id: ref for ref in await named(scope, await scope.related(step), value.strip())}
            fitting = all_of(among("id", list(found)), active, self.narrow.get(related.name, []))
            if len(ids := await scope.reader.ids(related.name, fitting, 2)) == 1:
                scope.note(f"{step.field.name}: {quoted(value)} was read as {found[ids[0]]}")
                return ids[0]
        id_ = await record_id(scope, step, value)
        await self._look_for(related, [id_])
        if not self._live[related.name, id_]:
            company = scope.companies[0].name
            raise invalid(
                f"{step.field.name}: {not_found(related.name, id_).message} This change is in {company}."
            )
        return id_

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
            ids = [id_ for _, _, given in commands if given for id_ in ids_in(given.get(link.name))]
            if link.relation and ids:
                await self._look_for(await self.scope.session.model(link.relation), ids)
        # One after another, so that a name that many lines share is looked up once.
        return [
            [command, id_, given and await self.values(line, given, None, step.field)]
            for command, id_, given in commands
        ]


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


def as_html(text: str) -> str:
    return "<p>" + html.escape(text).replace("\n", "<br>") + "</p>"


def _scalar(scope: Scope, found: Field, value: Any) -> Any:
    if found.type == "boolean":
        return truth_of(scope, found, value)
    if found.type == "selection":
        return selection_key(scope, found, value)
    if found.type in TIME:
        return _moment(scope, found, value)
    if found.type in NUMBER:
        exact = number(found, value)
        if found.type == "integer" and (exact % 1 or abs(exact) >= 2**31):
            raise invalid(f"{found.name} is a whole number below 2147483648, not {quoted(value)}.")
        return int(exact) if found.type == "integer" else float(exact)
    if found.type not in TEXT or isinstance(value, bool):
        raise invalid(f"{found.name}, of type {found.type}, cannot take {quoted(value)}.")
    return _text(scope, found, value)


def _text(scope: Scope, found: Field, value: Any) -> str:
    # Some clients send every number with a decimal point.
    typed = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = visible(typed)  # what a person cannot see in a preview, they cannot consent to
    if text.split() != typed.split():
        scope.note(f"{found.name}: invisible characters were left out")
    if len(text) > (found.size or limits.ARGUMENT_CHARS):
        raise invalid(f"{found.name} holds {found.size or limits.ARGUMENT_CHARS} characters at most.")
    return as_html(text) if found.type == "html" else text


def _moment(scope: Scope, found: Field, value: Any) -> str:
    start, end = scope.calendar.span(value)
    if start.year not in _YEARS:
        raise invalid(f"{found.name} cannot be in the year of {quoted(value)}. Write it like 2026-07-28.")
    if (end - start).days > 1:
        raise invalid(f"{found.name} is one day, not the period {quoted(value)}. Write it like 2026-07-28.")
    if found.type == "datetime":
        return scope.calendar.instant(start)
    if isinstance(start, datetime) and start.time() != time.min:
        raise invalid(f"{found.name} holds days, not times. Write {start.date()} instead of {quoted(value)}.")
    return start.isoformat()[:10]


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
