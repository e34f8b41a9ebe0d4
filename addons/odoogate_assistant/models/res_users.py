from typing import Any

from odoo import api, models


class ResUsers(models.Model):
    _inherit = "res.users"

    @api.constrains("partner_id")
    def _check_odoogate_assistant(self) -> None:
        self.partner_id._odoogate_refuse_assistant()

    @api.model
    def _init_store_data(self, store: Any) -> None:
        super()._init_store_data(store)
        store.add_global_values(odoogate_assistant_id=self.env["discuss.channel"]._odoogate_assistant().id)

    def _odoogate_may_ask(self) -> bool:
        """A chat belongs to a contact, so it is private only if no other login shares that contact."""
        user = self.sudo()
        alone = user.partner_id.user_ids == user
        return user.active and user._is_internal() and not user._is_superuser() and alone
