from typing import Any, Self

from odoo import api, fields, models
from odoo.exceptions import AccessError, UserError

from odoogate.agents.catalogue import SIMULATED, checked_endpoint, providers
from odoogate.errors import GateError

from ..models.odoogate_provider import Setting


class OdoogateProviderWizard(models.TransientModel):
    """Saving the wizard applies it. That is the only moment at which the key is at hand."""

    _name = "odoogate.provider.wizard"
    _description = "Assistant Provider Settings"

    provider = fields.Selection("_providers", required=True, default=lambda self: self._setting().provider)
    url = fields.Char("Address", default=lambda self: self._setting().url)
    model = fields.Char(default=lambda self: self._setting().model, help="If empty, odoogate chooses one.")
    key = fields.Char("API Key", store=False)
    has_key = fields.Boolean(compute="_compute_has_key")

    def _providers(self) -> list[tuple[str, str]]:
        return [
            (SIMULATED, self.env._("Simulated (sends nothing)")),
            *((name, name) for name in providers(None)),
        ]

    def _setting(self) -> Setting:
        self._check_administrator()
        return self.env["odoogate.provider"]._setting()

    @api.depends("provider", "url")
    def _compute_has_key(self) -> None:
        stored = self._setting()
        for wizard in self:
            same = (wizard.provider, wizard.url) == (stored.provider, stored.url)
            wizard.has_key = same and self.env["odoogate.provider"]._has_key()

    @api.onchange("provider")
    def _onchange_provider(self) -> None:
        stored, known = self._setting(), providers(None).get(self.provider)
        if self.provider == stored.provider:
            self.url, self.model = stored.url, stored.model
        else:
            self.url, self.model = known and known.url, False
        self.key = False

    @api.model_create_multi
    def create(self, vals_list: list[dict[str, Any]]) -> Self:
        wizards = super().create([_without_key(vals) for vals in vals_list])
        for wizard, vals in zip(wizards, vals_list, strict=True):
            wizard._apply(vals.get("key"))
        return wizards

    def write(self, vals: dict[str, Any]) -> bool:
        result = super().write(_without_key(vals))
        for wizard in self:
            wizard._apply(vals.get("key"))
        return result

    def action_close(self) -> dict[str, str]:
        return {"type": "ir.actions.act_window_close"}

    def _check_administrator(self) -> None:
        if not self.env.is_system():
            raise AccessError(self.env._("Only a system administrator can set the assistant's provider."))

    def _apply(self, key: str | None) -> None:
        self._check_administrator()
        settings = self.env["odoogate.provider"]
        if self.provider == SIMULATED:
            settings._store(Setting(SIMULATED, "", ""), None)
            return
        known, key, model = providers(None)[self.provider], (key or "").strip(), (self.model or "").strip()
        if not (model or known.tiers):
            raise UserError(self.env._("Name the model: odoogate knows none of this provider's."))
        try:
            place = checked_endpoint(self.provider, known, (self.url or known.url or "").strip(), key)
            settings._store(Setting(self.provider, place.url, model), key)
        except GateError as error:
            raise UserError(error.message) from None
        except OSError as error:
            raise UserError(
                self.env._("The secret that protects the key cannot be kept: %s", error)
            ) from None
        if known.needs_key and not settings._has_key():
            raise UserError(
                self.env._("Enter the key. A stored key is used only at the address it was given for.")
            )


def _without_key(vals: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in vals.items() if name != "key"}
