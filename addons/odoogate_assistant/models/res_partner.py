from odoo import api, models
from odoo.exceptions import UserError


class ResPartner(models.Model):
    _inherit = "res.partner"

    @api.ondelete(at_uninstall=False)
    def _unlink_except_odoogate_assistant(self) -> None:
        self._odoogate_refuse_assistant()

    def _odoogate_refuse_assistant(self) -> None:
        """Its contact is in everybody's chat, so whoever became that contact would read every answer."""
        if self & self.env["discuss.channel"]._odoogate_assistant():
            raise UserError(self.env._("The assistant's contact cannot be deleted, merged or given a login."))
