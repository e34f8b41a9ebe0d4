from typing import Any, Self

from odoo import api, models
from odoo.exceptions import AccessError

_KEY = "odoogate_seal"
_SEAL = object()  # RPC carries only JSON, so no client can put this in a context


class OdoogateSealedMixin(models.AbstractModel):
    """Rows that only this module's code changes, whatever access rights an administrator grants."""

    _name = "odoogate.sealed.mixin"
    _description = "Assistant row that cannot be changed"

    def _unsealed(self) -> Self:
        return self.sudo().with_context(**{_KEY: _SEAL})

    def _check_seal(self) -> None:
        if self.env.context.get(_KEY) is not _SEAL:
            raise AccessError(self.env._("The assistant's records cannot be created, changed or deleted."))

    @api.model
    def default_get(self, fields: list[str]) -> dict[str, Any]:
        """Anybody could forge a value through a `default_` key in the context, or a default of their own."""
        return {}

    @api.model_create_multi
    def create(self, vals_list: list[dict[str, Any]]) -> Self:
        self._check_seal()
        return super().create(vals_list).with_context(**{_KEY: None})

    def write(self, vals: dict[str, Any]) -> bool:
        self._check_seal()
        return super().write(vals)

    def unlink(self) -> bool:
        self._check_seal()
        return super().unlink()
