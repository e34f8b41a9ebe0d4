"""What a user is in Odoo beyond their data: their groups, and their API keys. No tool shows any of it."""

from dataclasses import dataclass
from typing import Any

from odoogate.errors import Code, GateError
from odoogate.odoo.domains import leaf
from odoogate.odoo.reader import Reader
from odoogate.odoo.session import Session


@dataclass(frozen=True)
class Account:
    session: Session

    async def is_administrator(self) -> bool:
        return await self.in_group("base.group_system")

    async def in_group(self, external_id: str) -> bool:
        """False too if there is no such group."""
        uid = (await self.session.backend.server()).uid
        own = (
            {"ids": [uid]} if (await self.session.dialect()).has_access else {}
        )  # a record's method since 18
        return (
            await self.session.backend.call("res.users", "has_group", {**own, "group_ext_id": external_id})
            is True
        )

    async def is_group(self, external_id: str) -> bool:
        module, _, name = external_id.partition(".")
        try:
            found = await self.session.backend.call(
                "ir.model.data", "check_object_reference", {"module": module, "xml_id": name}
            )
        except GateError as error:
            if error.code is not Code.ODOO_VALIDATION_ERROR:
                raise
            return False
        return bool(found[0] == "res.groups")

    async def group_ids(self) -> set[int]:
        members = (await self.session.model("res.groups")).first("all_user_ids", "users")
        assert members, "every version's groups have users"
        uid = (await self.session.backend.server()).uid
        return set(await (await self.reader()).ids("res.groups", leaf(members.name, "in", [uid]), 10_000))

    async def groups(self) -> dict[int, str]:
        rows = await self._rows("res.groups", [], ["full_name"])
        return {row["id"]: row["full_name"] for row in sorted(rows, key=lambda row: row["full_name"])}

    async def users(self) -> dict[int, str]:
        rows = await self._rows("res.users", leaf("share", "=", False), ["name", "login"])
        return {row["id"]: f"{row['name']} ({row['login']})" for row in rows}

    async def key_expiries(self) -> list[tuple[str, str | None]]:
        """Each of the user's keys, by name. Odoo does not say which of them a request came with."""
        fields = (await self.session.model("res.users.apikeys")).fields.keys() & {"name", "expiration_date"}
        own = leaf("user_id", "=", (await self.session.backend.server()).uid)
        return [
            (row["name"], row.get("expiration_date") or None)
            for row in await self._rows("res.users.apikeys", own, sorted(fields))
        ]

    async def created(self) -> str:
        own = leaf("id", "=", (await self.session.backend.server()).uid)
        return str((await self._rows("res.users", own, ["create_date"]))[0]["create_date"])

    async def is_internal(self) -> bool:
        return await self.in_group("base.group_user")

    async def reader(self) -> Reader:
        lang = (await self.session.identity()).lang
        return Reader(self.session.backend, await self.session.dialect(), {"lang": lang}, bulk=True)

    async def _rows(self, model: str, domain: list[Any], fields: list[str]) -> list[dict[str, Any]]:
        arguments = {"domain": domain, "fields": fields, "context": (await self.reader()).context}
        return list(await self.session.backend.call(model, "search_read", arguments, bulk=True))
