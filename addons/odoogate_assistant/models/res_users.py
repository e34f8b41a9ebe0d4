from odoo import models


class ResUsers(models.Model):
    _inherit = "res.users"

    def _odoogate_may_ask(self) -> bool:
        """A chat belongs to a contact, so it is private only if no other login shares that contact."""
        user = self.sudo()
        alone = user.partner_id.user_ids == user
        return user.active and user._is_internal() and not user._is_superuser() and alone
