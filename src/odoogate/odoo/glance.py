"""One look at Odoo, for a pass that changes nothing: the same question is asked once."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json, to_json

from odoogate.odoo.backend import Backend, Server
from odoogate.odoo.faults import READS


class Glance:
    """A Backend. It must not outlive its pass, since it never asks again."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._replies: dict[bytes, bytes] = {}  # as JSON, since callers change what they are given

    async def server(self) -> Server:
        return await self._backend.server()

    async def call(self, model: str, method: str, arguments: Mapping[str, Any], *, bulk: bool = False) -> Any:
        if method not in READS:
            return await self._backend.call(model, method, arguments, bulk=bulk)
        question = to_json([model, method, arguments, bulk])
        if question not in self._replies:
            self._replies[question] = to_json(await self._backend.call(model, method, arguments, bulk=bulk))
        return from_json(self._replies[question])
