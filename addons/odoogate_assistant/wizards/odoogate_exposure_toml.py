import base64
from typing import Any

from odoo import api, fields, models
from odoo.exceptions import UserError


class OdoogateExposureToml(models.TransientModel):
    _name = "odoogate.exposure.toml"
    _description = "Assistant Exposure as TOML"

    text = fields.Text("TOML")
    upload = fields.Binary("Read a File", attachment=False, store=False)
    download = fields.Binary(compute="_compute_download")

    @api.depends("text")
    def _compute_download(self) -> None:
        for wizard in self:
            wizard.download = base64.b64encode((wizard.text or "").encode())

    @api.onchange("upload")
    def _onchange_upload(self) -> None:
        if self.upload:
            try:
                self.text, self.upload = base64.b64decode(self.upload).decode("utf-8-sig"), False
            except UnicodeDecodeError:
                raise UserError(self.env._("The file is not UTF-8 text.")) from None

    def action_export(self) -> dict[str, Any]:
        url = f"/web/content/{self._name}/{self.id}/download/policy.toml?download=true"
        return {"type": "ir.actions.act_url", "url": url, "target": "download"}

    def action_import(self) -> dict[str, Any]:
        remarks = self.env["odoogate.exposure"]._current()._import(self.text or "")
        return {
            "type": "ir.actions.client",
            "tag": "display_notification",
            "params": {
                "type": "warning" if remarks else "success",
                "sticky": bool(remarks),
                "message": " ".join([self.env._("The exposure was replaced."), *remarks]),
                "next": {"type": "ir.actions.act_window_close"},
            },
        }
