from odoo import api

from .models.odoogate_provider import PREFIX


def uninstall_hook(env: api.Environment) -> None:
    """Removes what Odoo does not know to be this module's: the settings, the key, and the chats."""
    env["ir.config_parameter"].search([("key", "=like", f"{PREFIX}%")]).unlink()
    channels = env["discuss.channel"].with_context(active_test=False)
    with_assistant = ("channel_member_ids.partner_id", "=", channels._odoogate_assistant().id)
    channels.search([("channel_type", "=", "chat"), with_assistant]).unlink()
