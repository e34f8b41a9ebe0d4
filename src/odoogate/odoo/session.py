"""What is remembered about one user of one Odoo. None of it is business data."""

import math
from collections.abc import Iterable

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import Backend, RefusedError
from odoogate.odoo.dialect import Dialect
from odoogate.odoo.domains import NOTHING
from odoogate.odoo.identity import Identity, load_identity
from odoogate.odoo.schema import ATTRIBUTES, Model, parse_model
from odoogate.tasks import Memo, together

REMEMBER_SECONDS = 300


class Session:
    def __init__(self, backend: Backend, remember: float = REMEMBER_SECONDS) -> None:
        self.backend = backend
        self.remember = remember
        self.login: str | None = None  # known once Odoo has answered
        self._identity: Memo[None, Identity] = Memo(remember)
        self._dialect: Memo[None, Dialect] = Memo(math.inf)
        self._database: Memo[None, str] = Memo(math.inf)
        self._models: Memo[tuple[str, str], Model] = Memo(remember)

    async def identity(self) -> Identity:
        identity = await self._identity.get(None, lambda: load_identity(self.backend))
        self.login = identity.login
        return identity

    async def dialect(self) -> Dialect:
        async def load() -> Dialect:
            return Dialect.guess((await self.backend.server()).major)

        return await self._dialect.get(None, load)

    async def whole_name(self, server: str) -> str:
        """`Settings.server`, with the database's name even where the settings can do without it."""

        async def load() -> str:
            try:
                return str((await self.backend.call("ir.http", "session_info", {}, bulk=True))["db"])
            except RefusedError as error:  # an addon's part of it may need a browser's session
                if error.code in (Code.ODOO_UNAVAILABLE, Code.RATE_LIMITED, Code.AUTHENTICATION_FAILED):
                    raise
                return ""

        if (await self.backend.server()).database:
            return server
        return f"{server} {await self._database.get(None, load)}".strip()

    async def model(self, name: str, *, fresh: bool = False) -> Model:
        """The fields that this user has. Odoo describes a model even to a user who cannot read it."""
        lang = (await self.identity()).lang

        async def load() -> Model:
            arguments = {"attributes": ATTRIBUTES, "context": {"lang": lang}}
            return parse_model(name, await self.backend.call(name, "fields_get", arguments, bulk=True))

        if fresh:
            self._models.forget((name, lang), older_than=2)
        return await self._models.get((name, lang), load)

    async def help(self, model: str, fields: list[str]) -> dict[str, str]:
        lang = (await self.identity()).lang
        arguments = {"allfields": fields, "attributes": ["help"], "context": {"lang": lang}}
        described = await self.backend.call(model, "fields_get", arguments, bulk=True)
        return {name: described.get(name, {}).get("help") or "" for name in fields}

    async def require_readable(self, model: str) -> None:
        """The probe is a real read: every version has it, and only success counts as a right."""
        await self.backend.call(model, "search_count", {"domain": NOTHING})

    async def obstacle(self, model: str) -> GateError | None:
        """Why this user cannot read the model, if they cannot. A fault on the way is raised."""
        try:
            await self.require_readable(model)
        except GateError as error:
            if error.code not in (Code.PERMISSION_DENIED, Code.MODEL_NOT_INSTALLED):
                raise
            return error
        return None

    async def readable(self, models: Iterable[str]) -> list[str]:
        names = list(models)
        obstacles = await together(self.obstacle(name) for name in names)
        return [name for name, obstacle in zip(names, obstacles, strict=True) if obstacle is None]

    async def has_field(self, model: str, field: str) -> bool:
        """Whether the field exists at all, be it only for other users."""
        try:
            await self.backend.call(model, "search_count", {"domain": [*NOTHING, (field, "=", False)]})
        except GateError as error:
            if error.code not in (Code.PERMISSION_DENIED, Code.ODOO_VALIDATION_ERROR):
                raise
            return error.code is Code.PERMISSION_DENIED
        return True

    def close(self) -> None:
        for memo in (self._identity, self._dialect, self._database, self._models):
            memo.close()
