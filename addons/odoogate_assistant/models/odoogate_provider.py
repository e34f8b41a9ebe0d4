import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from odoo import api, models
from odoo.tools import config
from pydantic import SecretStr

from odoogate.agents.catalogue import SIMULATED, Endpoint, checked_endpoint, find_provider
from odoogate.errors import Code, GateError
from odoogate.team.vault import Vault

PREFIX = "odoogate_assistant."


class Setting(NamedTuple):
    provider: str
    url: str
    model: str


class OdoogateProvider(models.AbstractModel):
    """The provider's settings, in system parameters, which only Settings administrators can reach."""

    _name = "odoogate.provider"
    _description = "Assistant Provider"

    def _parameters(self) -> Any:
        return self.env["ir.config_parameter"].sudo()

    @api.model
    def _setting(self) -> Setting:
        provider, url, model = (self._parameters().get_param(PREFIX + name, "") for name in Setting._fields)
        return Setting(provider or SIMULATED, url, model)

    @api.model
    def _store(self, setting: Setting, key: str | None) -> None:
        """Without a new key the old one stays, unless the provider or its address changes."""
        old, parameters = self._setting(), self._parameters()
        if key or (old.provider, old.url) != (setting.provider, setting.url):
            sealed = key and _vault().seal(json.dumps([setting.provider, setting.url, key]))
            parameters.set_param(f"{PREFIX}key", sealed or False)
        for name, value in setting._asdict().items():
            parameters.set_param(PREFIX + name, value or False)

    @api.model
    def _has_key(self) -> bool:
        return bool(self._parameters().get_param(f"{PREFIX}key"))

    @api.model
    def _choice(self) -> tuple[Endpoint | None, str | None]:
        """Where questions go, and the model that was asked for. No endpoint is the simulated provider."""
        setting = self._setting()
        if setting.provider == SIMULATED:
            return None, None
        provider, key = find_provider(setting.provider, None), self._key(setting)
        if not setting.url or (provider.needs_key and not key):
            raise _unusable("the provider lacks its address or its key")
        return checked_endpoint(setting.provider, provider, setting.url, key), setting.model or None

    def _key(self, setting: Setting) -> str:
        if not (sealed := self._parameters().get_param(f"{PREFIX}key")):
            return ""
        try:
            provider, url, key = json.loads(_vault().unseal(sealed))
        except (GateError, ValueError):
            raise _unusable("this server's secret does not open the stored key") from None
        # The address is sealed with the key, so editing the parameter cannot send the key elsewhere.
        if (provider, url) != (setting.provider, setting.url):
            raise _unusable("the stored key was given for another address")
        return key


def _vault() -> Vault:
    """The secret's file is beside the filestores, not in one: Odoo's backups hold the filestore."""
    given = os.environ.get("ODOOGATE_MASTER_KEY")
    return Vault(Path(config["data_dir"]) / "odoogate", SecretStr(given) if given else None)


def _unusable(problem: str) -> GateError:
    return GateError(
        Code.INVALID_CONFIG,
        f"{problem}. An administrator has to enter it again under Assistant > Configuration > Provider.",
    )
