"""The calls that changes are made of, with one meaning on every version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import MissingMethodError, RefusedError
from odoogate.odoo.reader import Reader


@dataclass(frozen=True)
class Writer:
    """Each call is one transaction in Odoo, and none that changes anything is ever sent twice."""

    reader: Reader

    def using(self, **context: Any) -> "Writer":
        return replace(self, reader=self.reader.using(**context))

    async def create(self, model: str, values: Mapping[str, Any]) -> int:
        made = await self._call(model, "create", {"vals_list": [values]})
        return int(made[0])

    async def write(self, model: str, ids: Sequence[int], values: Mapping[str, Any]) -> None:
        await self.run(model, "write", ids, vals=values)

    async def run(self, model: str, method: str, ids: Sequence[int], /, **named: Any) -> Any:
        return await self._call(model, method, {**named, "ids": list(ids)})

    async def post(self, model: str, id_: int, html: str, **named: Any) -> None:
        as_html = {"body_is_html": True} if self.reader.dialect.escapes_messages else {}
        await self.run(model, "message_post", [id_], body=html, message_type="comment", **as_html, **named)

    async def defaults(self, model: str, names: Sequence[str]) -> dict[str, Any]:
        """An addon that leaves @api.model off its default_get, as several of Odoo's do, makes it take ids."""
        take_ids, asked = self.reader.dialect.defaults_take_ids, {"fields": list(names)}
        if model not in take_ids:
            try:
                return dict(await self._call(model, "default_get", asked))
            except RefusedError as error:
                if error.code is not Code.ODOO_VALIDATION_ERROR:
                    raise
        found = dict(await self.run(model, "default_get", [], **asked))
        take_ids.add(model)
        return found

    async def in_group(self, model: str, group: str) -> bool:
        """As a model's own code asks it, up to Odoo 17."""
        return bool(await self._call(model, "user_has_groups", {"groups": group}))

    async def may(self, model: str, operation: str, ids: Sequence[int]) -> bool:
        """Whether the user has the right. A server that cannot say has not said yes."""
        try:
            return await self._has_access(model, operation, ids)
        except GateError as error:
            if error.code not in (Code.PERMISSION_DENIED, Code.TRANSPORT_UNSUPPORTED):
                raise
            return False

    async def _has_access(self, model: str, operation: str, ids: Sequence[int]) -> bool:
        dialect = self.reader.dialect
        if dialect.has_access:
            try:
                return await self.run(model, "has_access", ids, operation=operation) is True
            except MissingMethodError:
                dialect.has_access = False
        if await self._call(model, "check_access_rights", {"operation": operation}) is not True:
            return False
        if ids:
            await self.run(model, "check_access_rule", ids, operation=operation)
        return True

    async def _call(self, model: str, method: str, arguments: Mapping[str, Any]) -> Any:
        reader = self.reader
        # Bulk, since a reply that is refused for its size would hide whether the change was made.
        return await reader.backend.call(model, method, {**arguments, "context": reader.context}, bulk=True)
