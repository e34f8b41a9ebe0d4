from typing import Any

from odoo import models


class IrCron(models.Model):
    _inherit = "ir.cron"

    def write(self, vals: dict[str, Any]) -> bool:
        result = super().write(vals)
        questions = self.env["odoogate.question"]
        if not vals.get("active", True) and questions._job() in self:
            questions._fail_waiting()
        return result
