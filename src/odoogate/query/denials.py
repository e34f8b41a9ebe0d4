"""Finds the fields behind a refused read.

A user can have a field that is computed from records they may not read. Odoo then refuses the whole
read, in words that cannot be passed on.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from odoogate.errors import Code, GateError
from odoogate.odoo.selection import Selection
from odoogate.query.scope import Scope
from odoogate.tasks import together

Read = Callable[[Selection], Awaitable[object]]


async def explain_denial(scope: Scope, selection: Selection, read: Read, denial: GateError) -> GateError:
    model = selection.model
    await scope.session.require_readable(model.name)
    if await _refused(read, selection, ["id"]):  # it is the domain or the order
        return denial
    suspects = [
        name for name in selection.fields if not model.fields[name].stored or model.fields[name].to_many
    ]
    culprits = await _refused(read, selection, list(dict.fromkeys(suspects))) if suspects else []
    if not culprits:
        return denial
    return GateError(
        Code.PERMISSION_DENIED,
        f"these fields of {model.name} come from records that this Odoo user may not read: "
        f"{', '.join(culprits)}. Leave them out.",
    )


async def _refused(read: Read, selection: Selection, names: list[str]) -> list[str]:
    try:
        await read(replace(selection, fields=names, labels={}, nested={}))
    except GateError as error:
        if error.code is not Code.PERMISSION_DENIED:
            raise
        if len(names) == 1:
            return names
        halves = await together(_refused(read, selection, names[start::2]) for start in (0, 1))
        return sorted(halves[0] + halves[1])
    return []
