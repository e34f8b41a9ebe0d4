from odoo import api, fields, models

from odoogate.tools.audit import Entry


class OdoogateCall(models.Model):
    _name = "odoogate.call"
    _inherit = ["odoogate.sealed.mixin"]
    _description = "Assistant Tool Call"
    _order = "id desc"
    _rec_name = "tool"

    question_id = fields.Many2one(
        "odoogate.question", required=True, readonly=True, index=True, ondelete="cascade"
    )
    user_id = fields.Many2one("res.users", required=True, readonly=True, index=True, ondelete="restrict")
    create_date = fields.Datetime("Time", readonly=True)
    tool = fields.Char(readonly=True)
    model = fields.Char(readonly=True)
    operation = fields.Char(readonly=True)
    record_ids = fields.Char("Record IDs", readonly=True)
    row_count = fields.Integer("Rows", readonly=True)
    duration = fields.Integer("Duration (ms)", readonly=True, aggregator="avg")
    outcome = fields.Char(readonly=True, help="OK, CANCELLED, or the code of the refusal.")

    @api.model
    def _record(self, question_id: int, entry: Entry) -> None:
        self._unsealed().create(
            {
                "question_id": question_id,
                "user_id": self.env["odoogate.question"].browse(question_id).user_id.id,
                "tool": entry.tool,
                "model": entry.model or False,
                "operation": entry.operation or False,
                "record_ids": ", ".join(map(str, entry.ids)) or False,
                "row_count": entry.count,
                "duration": entry.duration_ms,
                "outcome": entry.outcome,
            }
        )
