from typing import Any

from odoo import models


class BasePartnerMergeAutomaticWizard(models.TransientModel):
    _inherit = "base.partner.merge.automatic.wizard"

    def _merge(self, partner_ids: list[int], dst_partner: Any = None, extra_checks: bool = True) -> Any:
        # A merge moves chat members in SQL, past every rule and constraint.
        self.env["res.partner"].browse(partner_ids)._odoogate_refuse_assistant()
        return super()._merge(partner_ids, dst_partner, extra_checks)
