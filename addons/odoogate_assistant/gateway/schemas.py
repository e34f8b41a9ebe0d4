"""Every field of this Odoo, for judging a policy. It describes models and reads no record."""

from dataclasses import dataclass, field

from odoo import api

from odoogate.errors import Code, GateError
from odoogate.odoo.schema import ATTRIBUTES, Model, parse_model


@dataclass(frozen=True)
class AllSchemas:
    """A manager's own rights would hide fields that leave for somebody who has more."""

    env: api.Environment
    _known: dict[str, Model] = field(default_factory=dict)

    async def model(self, name: str) -> Model:
        if name not in self.env:
            raise GateError(Code.MODEL_NOT_INSTALLED, f"this Odoo has no model {name}.")
        if name not in self._known:
            self._known[name] = parse_model(name, self.env[name].sudo().fields_get(attributes=ATTRIBUTES))
        return self._known[name]

    async def has_field(self, model: str, field: str) -> bool:
        return field in self.env[model]._fields
