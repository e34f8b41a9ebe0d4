import asyncio
from typing import Any

from odoo import api, fields, models

from odoogate.policy.exposure import Exposure
from odoogate.policy.rules import Policy

from ..gateway.schemas import AllSchemas


class OdoogateExposureVerdict(models.TransientModel):
    _name = "odoogate.exposure.verdict"
    _description = "Assistant Field That Would Leave"
    _order = "model, field"
    _rec_name = "field"

    model = fields.Char(readonly=True)
    field = fields.Char(readonly=True)
    label = fields.Char(readonly=True)
    leaves = fields.Selection([("yes", "Yes"), ("no", "No"), ("never", "Never")], readonly=True)
    because = fields.Char(readonly=True)

    @api.model
    def _open(self, policy: Policy) -> dict[str, Any]:
        self.search([("create_uid", "=", self.env.uid)]).unlink()
        self.create(asyncio.run(_verdicts(policy, AllSchemas(self.env))))
        return self.env["ir.actions.act_window"]._for_xml_id("odoogate_assistant.action_exposure_verdict")


async def _verdicts(policy: Policy, schemas: AllSchemas) -> list[dict[str, str]]:
    exposure, rows = Exposure(policy, schemas), []
    for name in exposure.models():
        model = await schemas.model(name)
        for field in model.fields.values():
            decision = await exposure.field(model, field.name)
            verdict = {"leaves": decision.verdict, "because": decision.reason}
            rows.append({"model": name, "field": field.name, "label": field.label, **verdict})
    return rows
